#include "scan/fading.h"

#include <math.h>

/* Ages are counted in bins that grow by this factor, from a minute to over a year. */
#define BIN_GROWTH 1.25
#define BINS 64
#define LEAST_EVIDENCE 12.0 /* log-likelihood, over a share that never changes */
#define LEAST_LEAD 2.0      /* and over the best step */

typedef struct {
    double age, rows, events;
} Bin;

static double log_likelihood(double events, double rows, double share) {
    share = CLAMP(share, 1e-4, 1 - 1e-4);
    return events * log(share) + (rows - events) * log1p(-share);
}

static double fit_constant(double events, double rows) {
    return rows ? log_likelihood(events, rows, events / rows) : 0;
}

static double fit_step(const Bin *bins, const Bin *all) {
    double best = -INFINITY, events = 0, rows = 0;
    for (const Bin *bin = bins; bin < bins + BINS; bin++) {
        events += bin->events;
        rows += bin->rows;
        best = fmax(best, fit_constant(events, rows) +
                              fit_constant(all->events - events, all->rows - rows));
    }
    return best;
}

/* The share falls from `top` at age zero, towards whatever level makes the events add up. */
static double fit_decay(const Bin *bins, const Bin *all, double top, double lifetime) {
    double left[BINS], young = 0, sum = 0;
    for (guint i = 0; i < BINS; i++)
        young += bins[i].rows * (left[i] = exp(-bins[i].age / lifetime));
    double level = (all->events - top * young) / MAX(all->rows - young, 1);
    if (level > top / 2)
        return -INFINITY;
    level = MAX(level, 0);
    for (guint i = 0; i < BINS; i++)
        sum += log_likelihood(bins[i].events, bins[i].rows, level + (top - level) * left[i]);
    return sum;
}

gboolean fades_with_age(const Scan *scan, const Sample *sample, const Sampled *sampled,
                        guint code) {
    static const double tops[] = {0.55, 0.7, 0.85, 1};
    const Timeline *timeline = &scan->timeline;
    double newest = (double)clock_to_own(&scan->clock, timeline->newest);
    /* A row that has only a date is half a day old, on average, when that day ends. */
    newest += timeline->has_times ? 0 : G_TIME_SPAN_DAY / 2.0;
    Bin bins[BINS] = {0}, all = {0};
    for (guint row = 0; row < sample->rows; row++) {
        double minutes = MAX(newest - sample->times[row], 0) / G_TIME_SPAN_MINUTE;
        Bin *bin = &bins[(guint)fmin(log1p(minutes) / log(BIN_GROWTH), BINS - 1)];
        bin->age += (minutes - bin->age) / ++bin->rows;
        bin->events += sampled->codes[row] == code;
        all.events += sampled->codes[row] == code;
    }
    all.rows = sample->rows;
    double decay = -INFINITY;
    for (guint i = 0; i < BINS * G_N_ELEMENTS(tops); i++)
        decay = fmax(decay, fit_decay(bins, &all, tops[i / BINS], pow(BIN_GROWTH, i % BINS)));
    return decay >= fit_constant(all.events, all.rows) + LEAST_EVIDENCE &&
           decay >= fit_step(bins, &all) + LEAST_LEAD;
}
