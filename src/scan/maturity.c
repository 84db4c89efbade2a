#include "scan/maturity.h"

#include <math.h>

#define MOST_STATUSES 12
#define MATURE_AFTER (45 * G_TIME_SPAN_DAY)

/* How many of each period's rows have some property. */
typedef struct {
    double events[MAX_PERIODS], rows[MAX_PERIODS];
} Share;

/* By how much the share in these periods exceeds that of old history; 0 if chance could do that. */
static double lean(const Timeline *timeline, const Share *share, guint first, guint last) {
    double events[2] = {0}, rows[2] = {0};
    for (guint t = 0; t <= last; t++) {
        if (t < timeline->history / 2 || t >= first) {
            events[t >= first] += share->events[t];
            rows[t >= first] += share->rows[t];
        }
    }
    if (!rows[0] || !rows[1])
        return 0;
    double usual = (events[0] + 0.5) / (rows[0] + 1), excess = events[1] / rows[1] - usual;
    return fabs(excess) > MAX(3 * sqrt(usual * (1 - usual) / rows[1]), 0.01) ? excess : 0;
}

static int last_lean(const Timeline *timeline, const Share *share) {
    guint last = timeline_last(timeline);
    double excess = lean(timeline, share, last, last) + lean(timeline, share, last - 1, last) +
                    lean(timeline, share, timeline->history, last);
    return (excess > 0) - (excess < 0);
}

/* An incident is a step. Unfinished rows make a slope that steepens right up to the end. */
static int ramp(const Timeline *timeline, const Share *share) {
    guint last = timeline_last(timeline), steps = 0;
    gboolean is_steep = TRUE;
    double later = lean(timeline, share, last, last);
    double latest = later, usual = share->events[last] / MAX(share->rows[last], 1) - later;
    int direction = (later > 0) - (later < 0);
    if (fabs(later) < MAX(0.05, MIN(usual, 1 - usual) / 2))
        return 0;
    for (; steps < 4; steps++) {
        double earlier = lean(timeline, share, last - steps - 1, last - steps - 1);
        if (earlier * direction <= 0 || fabs(earlier) >= fabs(later))
            break;
        is_steep &= steps >= 2 || fabs(earlier) < 0.6 * fabs(later);
        later = earlier;
    }
    return (steps == 4 && fabs(later) < fabs(latest) / 2) || (steps >= 2 && is_steep) ? direction
                                                                                      : 0;
}

static void read_share(Share *share, const Scan *scan, const double *events, guint events_at,
                       const double *rows, guint rows_at) {
    for (guint t = 0; t < scan->timeline.periods; t++) {
        share->events[t] = events[t * scan->cell_width + events_at];
        share->rows[t] = rows[t * scan->cell_width + rows_at];
    }
}

static void mark_measure(const Scan *scan, Measure *measure, const double *cells) {
    const Timeline *timeline = &scan->timeline;
    Share share = {0};
    if (measure->is_censored && !measure->reads_status)
        return;
    if (measure->family == FAMILY_SHARE) {
        read_share(&share, scan, cells, measure->sum_at, cells, measure->count_at);
        int direction =
            measure->reads_status ? last_lean(timeline, &share) : ramp(timeline, &share);
        measure->maturing = measure->is_flipped ? -direction : direction;
    } else if (measure->family == FAMILY_MEAN) {
        /* A value that is filled in at the finish shows only its quick rows at first. */
        read_share(&share, scan, cells, measure->count_at, cells, 0);
        measure->maturing =
            (measure->reads_status ? last_lean(timeline, &share) : ramp(timeline, &share)) < 0 ? -1
                                                                                               : 0;
    }
}

/* The whole table's cells for each value of a dimension. */
static GHashTable *cells_by_value(const Scan *scan, const Rollup *rollup, int dimension) {
    GHashTable *values = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const GArray *entities = rollup_entities(rollup);
    for (guint e = 0; e < entities->len && g_hash_table_size(values) <= 4 * MOST_STATUSES; e++) {
        const Entity *entity = &g_array_index(entities, Entity, e);
        for (guint i = 0; i < entity->segment_count; i++) {
            const Series *series = entity->segments[i];
            if (series->dimension != dimension)
                continue;
            if (!g_hash_table_contains(values, series->value))
                g_hash_table_insert(values, (gpointer)series->value, cells_new(scan));
            rollup_add(rollup, series, g_hash_table_lookup(values, series->value));
        }
    }
    return values;
}

static void mark_dimension(const Scan *scan, Dimension *dimension, GHashTable *values,
                           const double *cells) {
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, values);
    for (gpointer value, value_cells; g_hash_table_iter_next(&iterator, &value, &value_cells);) {
        Share share = {0};
        read_share(&share, scan, value_cells, 0, cells, 0);
        g_autofree char *key = value_key(value);
        gboolean is_pending = g_hash_table_contains(dimension->pending, key);
        if ((is_pending ? last_lean(&scan->timeline, &share) : ramp(&scan->timeline, &share)) > 0) {
            dimension->is_maturing = TRUE;
            g_hash_table_add(dimension->pending, g_steal_pointer(&key));
        }
    }
}

void maturity_mark(Scan *scan, const Rollup *rollup) {
    const Timeline *timeline = &scan->timeline;
    if (!timeline->has_enough_history || timeline->newest > timeline->end + MATURE_AFTER)
        return;
    g_autofree double *cells = rollup_total(rollup);
    for (guint m = 1; m < scan->measure_count; m++)
        mark_measure(scan, &scan->measures[m], cells);
    for (guint d = 0; d < scan->dimension_count; d++) {
        if (scan->dimensions[d].distinct > MOST_STATUSES)
            continue;
        g_autoptr(GHashTable) values = cells_by_value(scan, rollup, (int)d);
        mark_dimension(scan, &scan->dimensions[d], values, cells);
    }
}
