#include "scan/change.h"

#include "scan/statistics.h"

#include <math.h>

/* Estimates of noise from so short a history would otherwise hide even a vast change. */
#define FEWEST_DF 14.0
/* A change is likelier to fill the window, or to last to its end, than to have any one other run.
 */
#define WHOLE_WINDOW_BONUS 3.0
#define LASTING_BONUS 1.0
#define FEWEST_MISSED 2
#define FAINT_EDGE 0.2
#define FAINT_EDGE_SIGMAS 5.0

typedef struct {
    double observed, expected, values, variance, chance, scatter, periods;
} Sums;

static void add_period(Sums *sums, const Track *track, guint t) {
    sums->observed += track->sum[t];
    sums->expected += track->size[t] * track->expected[t];
    sums->values += track->size[t];
    sums->variance += track_variance(track, t);
    sums->chance += track_chance_variance(track, t);
    sums->scatter += track->scatter[t];
    sums->periods += track->size[t] > 0;
}

static double deviance(const Track *track, const Sums *sums, double variance) {
    if (variance <= 0 ||
        (track->measure->family == FAMILY_MEAN && sums->values < track->fewest_rows))
        return 0;
    if (!track_counts_events(track))
        return (sums->observed - sums->expected) * (sums->observed - sums->expected) / variance;
    if (track->measure->family == FAMILY_SHARE && 2 * sums->expected > sums->values)
        return count_deviance(sums->values - sums->observed, sums->values - sums->expected,
                              variance);
    return count_deviance(sums->observed, sums->expected, variance);
}

/* Noise that lasts, the error of the fit, and for a mean any wild values in the run itself. */
static double full_variance(const Track *track, const Sums *sums, double reach) {
    const Noise *noise = &track->noise;
    double variance =
        sums->variance * (pow(noise->persistence, reach) + (reach < 1 ? track->slot_error : 0));
    if (track->block_variance > 0)
        variance += sums->chance * sums->chance / track->block_variance * noise->dispersion *
                    noise->persistence * track->level_error;
    if (sums->values > sums->periods + 1 && track->fewest_rows > 1)
        variance += sums->values *
                    MAX(0, sums->scatter / (sums->values - sums->periods) - track->value_variance);
    return variance;
}

static double effect_of(const Track *track, const Sums *sums) {
    if (!track_counts_events(track))
        return fabs(sums->observed - sums->expected) / sums->values;
    if (sums->observed < sums->expected)
        return 1 - sums->observed / sums->expected;
    return log((sums->observed + 0.5) / (sums->expected + 0.5));
}

/* Each period that had rows one block before the window was due, and missing one is about as rare
 * as history is long. A single one may only be late. */
static void weigh_silence(const Track *track, Change *change) {
    const Timeline *timeline = track->timeline;
    guint missed = 0, length = timeline->block_length;
    for (guint t = change->first; t <= change->last; t++)
        missed += track->sum[timeline->history - length + (t - timeline->history) % length] > 0;
    change->breaks_schedule = missed >= FEWEST_MISSED;
    if (change->breaks_schedule)
        change->z = fmax(change->z, sqrt(2 * missed * log(2.0 * timeline->history)));
}

Change change_over(const Track *track, guint first, guint last) {
    Change change = {first, last};
    if (!track->is_fitted)
        return change;
    Sums sums = {0};
    for (guint t = first; t <= last; t++)
        add_period(&sums, track, t);
    change.observed = sums.observed;
    change.expected = sums.expected;
    change.values = sums.values;
    if (sums.variance <= 0)
        return change;
    /* From 0 for one period to 1 for a whole block. */
    double reach = log(change_length(&change)) / log(MAX(track->timeline->block_length, 2));
    const Noise *noise = &track->noise;
    double lasting_share =
        MIN(reach, 1) * (1 - 1 / MAX(noise->dispersion * noise->persistence, 1.5));
    double df = 1 / ((1 - lasting_share) / MAX(noise->dispersion_df, FEWEST_DF) +
                     lasting_share / MAX(noise->persistence_df, FEWEST_DF));
    change.direction = sums.observed > sums.expected ? 1 : -1;
    double variance = full_variance(track, &sums, reach);
    change.z = t_to_normal(sqrt(deviance(track, &sums, variance)), df);
    change.error = sqrt(variance) / sums.values;
    change.effect = effect_of(track, &sums);
    if (track->is_clockwork && track->measure->family == FAMILY_COUNT && !sums.observed)
        weigh_silence(track, &change);
    return change;
}

/* For rows, a silence that lasts is the news, not the part of a day on which it began. */
static void trim_to_silence(const Track *track, guint *first, guint *last) {
    guint end = track->timeline->periods, start = end;
    double silent = 0, missing = 0;
    while (start > track->timeline->history && !track->sum[start - 1])
        silent += track->expected[--start];
    for (guint t = *first; t <= *last; t++)
        missing += track->expected[t] - track->sum[t];
    if (start <= *last && missing > 0 && silent >= 0.6 * missing) {
        *first = MAX(*first, start);
        *last = end - 1;
    }
}

/* Whether a period at one end of a run has little of the change that the other periods have. */
static gboolean is_faint(const Track *track, guint edge, guint first, guint last) {
    Sums own = {0}, rest = {0};
    for (guint t = first; t <= last; t++)
        add_period(t == edge ? &own : &rest, track, t);
    if (!track_counts_events(track) || own.expected <= 0 || rest.observed <= rest.expected ||
        rest.expected <= 0)
        return FALSE;
    double due = own.expected * rest.observed / rest.expected;
    return own.observed - own.expected < FAINT_EDGE * (due - own.expected) &&
           due - own.observed > FAINT_EDGE_SIGMAS * sqrt(due);
}

/* The day after a storm is still unusual, but would only water down the storm's figures. */
static void trim_faint_edges(const Track *track, guint *first, guint *last) {
    while (*first < *last && is_faint(track, *last, *first, *last))
        --*last;
    while (*first < *last && is_faint(track, *first, *first, *last))
        ++*first;
}

Change change_find(const Track *track, guint from, guint to) {
    const Timeline *timeline = track->timeline;
    gboolean is_count = track->measure->family == FAMILY_COUNT;
    Sums each[MAX_PERIODS];
    for (guint t = from; track->is_fitted && t <= to; t++) {
        each[t] = (Sums){0};
        add_period(&each[t], track, t);
    }
    double best = 0;
    guint best_first = 0, best_last = 0;
    for (guint first = from; track->is_fitted && first <= to; first++) {
        Sums sums = {0};
        for (guint last = first; last <= to; last++) {
            sums.observed += each[last].observed;
            sums.expected += each[last].expected;
            sums.values += each[last].values;
            sums.variance += each[last].variance;
            double gap = sums.observed - sums.expected;
            gboolean lasts = last + 1 == timeline->periods;
            /* A deviance is never much above twice the squared score, which is far cheaper. */
            if ((gap * gap < 2 * sums.variance && !(is_count && track->is_clockwork)) ||
                (gap < 0 && is_count && lasts && timeline->last_is_thin))
                continue;
            double score = deviance(track, &sums, sums.variance);
            if (score > 0 && lasts)
                score += first == timeline->history ? WHOLE_WINDOW_BONUS : LASTING_BONUS;
            if (score > best) {
                best = score;
                best_first = first;
                best_last = last;
            }
        }
    }
    if (!best)
        return (Change){from, to};
    if (is_count)
        trim_to_silence(track, &best_first, &best_last);
    trim_faint_edges(track, &best_first, &best_last);
    return change_over(track, best_first, best_last);
}
