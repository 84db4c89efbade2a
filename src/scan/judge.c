#include "scan/judge.h"

#define LEARNT_ENTITIES 400
#define LEARNT_SEGMENTS 800 /* for each dimension */
#define FEWEST_ROWS 8

static void fit_baselines(Baselines *baselines, const Scan *scan, const Baselines *parent) {
    for (guint m = 0; m < scan->measure_count; m++) {
        const Measure *measure = &scan->measures[m];
        track_fit(&baselines->tested[m], scan, measure,
                  &(TrackSource){baselines->cells, parent ? &parent->tested[m] : NULL});
    }
}

Judge *judge_new(const Norms *norms) {
    Judge *judge = g_new(Judge, 1);
    judge->norms = norms;
    judge->scan = norms->scan;
    judge->whole.cells = cells_new(norms->scan);
    return judge;
}

void judge_free(Judge *judge) {
    g_free(judge->whole.cells);
    g_free(judge);
}

void judge_open(Judge *judge, const Entity *entity) {
    judge->entity = entity;
    rollup_read(judge->norms->rollup, entity->whole, judge->whole.cells);
    fit_baselines(&judge->whole, judge->scan, &judge->norms->table);
}

gboolean judge_has_history(const Judge *judge) {
    const Track *rows = &judge->whole.tested[0];
    return judge->scan->timeline.has_enough_history && rows->is_fitted && !rows->is_young &&
           !rows->never_seen;
}

static const Baselines *parent_of(const Judge *judge, const Subject *subject) {
    return subject->segment.count ? &judge->whole : &judge->norms->table;
}

static void fit_without_prior(const Judge *judge, const Subject *subject, TestMode mode,
                              Track *track) {
    track_fit(track, judge->scan, &judge->scan->measures[subject->measure],
              &(TrackSource){subject->cells, &parent_of(judge, subject)->tested[subject->measure],
                             mode == BESIDE_REST ? subject->with_rest : NULL});
}

/* A pair is as noisy as the finer of its dimensions. */
static guint prior_index(const Scan *scan, const Segment *segment) {
    if (!segment->count)
        return 0;
    int first = segment->parts[0]->dimension, last = segment->parts[segment->count - 1]->dimension;
    return 1 + (scan->dimensions[first].distinct > scan->dimensions[last].distinct ? first : last);
}

void judge_fit(const Judge *judge, const Subject *subject, TestMode mode, Track *track) {
    fit_without_prior(judge, subject, mode, track);
    if (track->is_fitted)
        noise_apply(track, &judge->norms->priors[prior_index(judge->scan, &subject->segment)]
                                                [subject->measure][mode]);
}

typedef struct {
    GArray *samples[MAX_DIMENSIONS + 1][MAX_MEASURES][TEST_MODE_COUNT];
    double comings_and_goings[MAX_DIMENSIONS];
} Evidence;

static void gather(Evidence *evidence, const Judge *judge, Segment segment, const double *cells,
                   guint represents) {
    guint index = prior_index(judge->scan, &segment);
    for (guint m = 0; m < judge->scan->measure_count; m++) {
        for (TestMode mode = ALONE; mode <= (segment.count ? BESIDE_REST : ALONE); mode++) {
            Track track;
            fit_without_prior(judge, &(Subject){m, segment, cells, judge->whole.cells}, mode,
                              &track);
            if (!track.is_fitted || (mode == BESIDE_REST && !track.has_rest))
                continue;
            GArray **samples = &evidence->samples[index][m][mode];
            *samples = *samples ? *samples : g_array_new(FALSE, FALSE, sizeof(NoiseSample));
            g_array_append_vals(*samples, &(NoiseSample){track.weight, track.noise}, 1);
            if (segment.count && !m && mode == ALONE && (track.starts_late || track.is_dormant))
                evidence->comings_and_goings[index - 1] += represents;
        }
    }
}

/* Looks at an even spread of the entities, and of each dimension's segments in them. Returns how
 * many entities that was. */
static guint gather_evidence(Evidence *evidence, const Norms *norms) {
    const GArray *entities = rollup_entities(norms->rollup);
    guint entity_step = entities->len / LEARNT_ENTITIES + 1, opened = 0;
    guint total[MAX_DIMENSIONS] = {0}, seen[MAX_DIMENSIONS] = {0};
    for (guint e = 0; e < entities->len; e += entity_step) {
        const Entity *entity = &g_array_index(entities, Entity, e);
        for (guint i = 0; i < entity->segment_count; i++)
            total[entity->segments[i]->dimension] +=
                entity->segments[i]->history_rows >= FEWEST_ROWS;
    }
    g_autoptr(Judge) judge = judge_new(norms);
    g_autofree double *cells = cells_new(norms->scan);
    for (guint e = 0; e < entities->len; e += entity_step, opened++) {
        judge_open(judge, &g_array_index(entities, Entity, e));
        gather(evidence, judge, (Segment){0}, judge->whole.cells, 1);
        for (guint i = 0; i < judge->entity->segment_count; i++) {
            const Series *series = judge->entity->segments[i];
            guint step = total[series->dimension] / LEARNT_SEGMENTS + 1;
            if (series->history_rows < FEWEST_ROWS || seen[series->dimension]++ % step)
                continue;
            rollup_read(norms->rollup, series, cells);
            gather(evidence, judge, (Segment){{series}, 1}, cells, step);
        }
    }
    return opened;
}

Norms *norms_learn(const Scan *scan, const Rollup *rollup) {
    Norms *norms = g_new0(Norms, 1);
    norms->scan = scan;
    norms->rollup = rollup;
    norms->table.cells = rollup_total(rollup);
    fit_baselines(&norms->table, scan, NULL);

    Evidence evidence = {0};
    guint opened = gather_evidence(&evidence, norms);
    for (guint d = 0; d <= scan->dimension_count; d++) {
        for (guint m = 0; m < scan->measure_count; m++) {
            for (TestMode mode = ALONE; mode < TEST_MODE_COUNT; mode++) {
                g_autoptr(GArray) samples = evidence.samples[d][m][mode];
                norms->priors[d][m][mode] = noise_learn(samples);
            }
        }
        if (d)
            norms->churns[d - 1] =
                evidence.comings_and_goings[d - 1] >= 0.75 * opened * scan->timeline.blocks;
    }
    return norms;
}

void norms_free(Norms *norms) {
    g_free(norms->table.cells);
    g_free(norms);
}
