#include "scan/candidates.h"

#include "scan/statistics.h"

#include <math.h>

#define FEWEST_ROWS 10

/* How an entity's allowance of false alarms is split: whole entity, single values, pairs. */
static const double level_share[] = {0.25, 0.6, 0.15};

void dossier_clear(Dossier *dossier) {
    g_clear_pointer(&dossier->candidates, g_array_unref);
    g_clear_pointer(&dossier->pairs, g_array_unref);
    g_clear_pointer(&dossier->marked, g_ptr_array_unref);
    g_clear_pointer(&dossier->joint, g_array_unref);
    g_clear_pointer(&dossier->findings, g_array_unref);
}

/* Bonferroni, weighted: each dimension has an equal share however many values it has, large values
 * get more of it, and the row count has as much as all other measures together. */
double candidates_p(const Scan *scan, const Dossier *dossier, const Candidate *candidate,
                    double z) {
    const Segment *segment = &candidate->segment;
    double tests = 1 / level_share[segment->count];
    for (guint i = 0; i < segment->count; i++) {
        const Series *part = segment->parts[i];
        double by_size = part->history_rows / MAX(dossier->entity->whole->history_rows, 1);
        double evenly = 1.0 / MAX(dossier->tests[part->dimension], 1);
        tests *= MAX(scan->dimension_count - i, 1) / (i + 1.0) / (0.6 * by_size + 0.4 * evenly);
    }
    if (scan->measure_count > 1)
        tests *= candidate->measure ? 2 * (scan->measure_count - 1) : 2;
    /* Runs overlap, so they are worth about two tests for each period. */
    guint window = scan->timeline.periods - scan->timeline.history;
    if (window > 1)
        tests *= change_length(&candidate->verdict.alone) + 1 >= window ? 3 : 2.5 * window;
    return two_sided_p(z) * tests;
}

static gboolean add_if_strong(const Judge *judge, Dossier *dossier, const Subject *subject,
                              const Track *track, Change change) {
    Candidate candidate = {subject->measure, subject->segment,
                           judge_weigh(judge, subject, track, change)};
    if (candidate.verdict.z < LEAST_Z)
        return FALSE;
    candidate.p = candidates_p(judge->scan, dossier, &candidate, candidate.verdict.z);
    g_array_append_val(dossier->candidates, candidate);
    return TRUE;
}

void candidates_add(const Judge *judge, Dossier *dossier, const Subject *subject) {
    const Timeline *timeline = &judge->scan->timeline;
    Track track;
    judge_fit(judge, subject, ALONE, &track);
    Change best = change_find(&track, timeline->history, timeline->periods - 1);
    if (!add_if_strong(judge, dossier, subject, &track, best))
        return;
    /* Another incident may lie on either side. One that touches this run is its own edge. */
    for (int side = -1; side <= 1; side += 2) {
        guint first = side < 0 ? timeline->history : best.last + 1;
        guint last = side < 0 ? best.first - 1 : timeline->periods - 1;
        Change other = first <= last ? change_find(&track, first, last) : (Change){0};
        gboolean touches = other.last + 1 == best.first || other.first == best.last + 1;
        if (other.direction && !track.never_seen && (other.direction != best.direction || !touches))
            add_if_strong(judge, dossier, subject, &track, other);
    }
}

static gboolean could_show_change(const Timeline *timeline, const Series *series) {
    double window = timeline->periods - timeline->history;
    /* A series of readings has few rows, and is tested for its values. */
    return series->window_rows >= MIN(FEWEST_ROWS, window) ||
           series->history_rows * window / timeline->history >= MIN(FEWEST_ROWS, window);
}

static void add_measures(const Judge *judge, Dossier *dossier, Segment segment, const double *cells,
                         double window_rows) {
    for (guint m = 0; m < (window_rows ? judge->scan->measure_count : 1); m++)
        candidates_add(judge, dossier, &(Subject){m, segment, cells, judge->whole.cells});
}

void candidates_find(const Judge *judge, Dossier *dossier) {
    const Scan *scan = judge->scan;
    const Entity *entity = judge->entity;
    *dossier = (Dossier){entity, judge_has_history(judge),
                         .candidates = g_array_new(FALSE, FALSE, sizeof(Candidate)),
                         .pairs = g_array_new(FALSE, FALSE, sizeof(Segment))};
    if (!dossier->is_tested) {
        if (scan->timeline.has_enough_history && !entity->whole->history_rows)
            candidates_add(judge, dossier, &(Subject){.cells = judge->whole.cells});
        return;
    }
    for (guint i = 0; i < entity->segment_count; i++)
        dossier->tests[entity->segments[i]->dimension] +=
            could_show_change(&scan->timeline, entity->segments[i]);
    add_measures(judge, dossier, (Segment){0}, judge->whole.cells, entity->whole->window_rows);
    g_autofree double *cells = cells_new(scan);
    for (guint i = 0; i < entity->segment_count; i++) {
        const Series *series = entity->segments[i];
        if (!could_show_change(&scan->timeline, series))
            continue;
        rollup_read(judge->norms->rollup, series, cells);
        add_measures(judge, dossier, (Segment){{series}, 1}, cells, series->window_rows);
    }
}
