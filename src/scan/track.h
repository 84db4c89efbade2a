/* One measure of one segment over time, and what its history leads us to expect.
 *
 * A track starts from its parent's expectation (a segment from its entity's, an entity from the
 * table's), and departs from that only as far as its own history gives reason to. */
#pragma once

#include "scan/context.h"

typedef struct Track Track;

typedef struct {
    const double *cells;
    const Track *parent; /* NULL for the whole table */
    /* If set, the cells of the segment and the rest of its entity together. The segment is then
     * expected to move as that rest did, period by period. */
    const double *with_rest;
    gboolean as_shown; /* fit the values that readers see, not the form that is tested */
} TrackSource;

/* Noise, as multiples of the variance that chance alone would give. */
typedef struct {
    double dispersion, dispersion_df;   /* of one period */
    double persistence, persistence_df; /* of a whole block, against as many unrelated periods */
} Noise;

struct Track {
    const Measure *measure;
    const Timeline *timeline;
    /* For each period: the sum of the values, how many there are (1 for a count), the sum of
     * their squared deviations, and what each one is expected to be. */
    double sum[MAX_PERIODS], size[MAX_PERIODS], scatter[MAX_PERIODS], expected[MAX_PERIODS];
    double value_variance; /* of one value, for a mean */
    double fewest_rows;    /* that make a mean worth testing */

    enum { DEPTH_TABLE, DEPTH_ENTITY, DEPTH_SEGMENT } depth;
    gboolean is_fitted; /* there is history to go by */
    gboolean has_rest;  /* `with_rest` held enough besides the segment */
    gboolean never_seen, starts_late, is_young, is_dormant;
    gboolean is_clockwork; /* its rows come by schedule, as in a table of daily totals */
    double weight;         /* the typical events, or values, in a period */
    Noise noise;
    double level_error,
        slot_error;        /* variances of the fit, against those of a block and a period */
    double block_variance; /* by chance alone */
};

void track_fit(Track *track, const Scan *scan, const Measure *measure, const TrackSource *source);

static inline gboolean track_counts_events(const Track *track) {
    return track->measure->family <= FAMILY_SHARE;
}

/* The variance of a period's sum by chance alone. */
static inline double track_chance_variance(const Track *track, guint t) {
    if (!track_counts_events(track))
        return track->size[t] * track->value_variance;
    double not_event = track->measure->family == FAMILY_SHARE ? 1 - track->expected[t] : 1;
    return track->size[t] * track->expected[t] * not_event;
}

/* The variance of a period's sum, with the track's noise. */
double track_variance(const Track *track, guint t);
