#include "scan/baseline.h"

#include "scan/statistics.h"

#include <math.h>

#define OUTLYING 4.0 /* robust standard deviations */
#define OUTLYING_BLOCK 3.0
#define MAD_TO_SIGMA 1.4826
/* A silence in which this many rows were due is no accident. */
#define TELLING_SILENCE 12
#define TREND_EVIDENCE 6.0 /* the squared t at which a trend starts to count */

/* Both kinds of track are fitted as a rate for each unit of exposure: events as a multiple of the
 * parent's expectation, and means as a difference from it. */
typedef struct {
    Track *track;
    gboolean multiplies;
    guint history, blocks, slots;
    const guint8 *block, *slot;
    double net[MAX_PERIODS], exposure[MAX_PERIODS];
    gboolean kept[MAX_PERIODS];
    guint kept_count, first;

    double events, values, rate; /* over all kept periods */
    double season[MAX_SLOTS];    /* each slot's rate */
    double season_trust;         /* the share of their own pattern that the slots keep */
    double slots_used;
    double period_noise; /* the variance around the season, for each unit of exposure */
    double block_rate[MAX_BLOCKS], block_exposure[MAX_BLOCKS];
    double centre, slope, trend_trust, trend_error; /* the line through the blocks */
} Fit;

static double with_season(const Fit *fit, double level, guint t) {
    double season = fit->season[fit->slot[t]];
    return fit->multiplies ? level * season / fit->rate : level + season - fit->rate;
}

static double total(const Fit *fit, const double *values, guint first, guint end) {
    double sum = 0;
    for (guint t = first; t < end; t++)
        sum += fit->kept[t] ? values[t] : 0;
    return sum;
}

/* History begins when a segment did, and a segment that ended long ago does not end again. */
static void find_lifetime(Fit *fit) {
    Track *track = fit->track;
    guint first = 0, end = fit->history, length = track->timeline->block_length;
    while (first < end && !fit->net[first])
        first++;
    while (end > first && !fit->net[end - 1])
        end--;
    if (first == end)
        return;
    guint active = 0;
    for (guint t = first; t < end; t++)
        active += fit->net[t] > 0;
    double rate =
        total(fit, fit->net, first, end) / MAX(total(fit, fit->exposure, first, end), 1e-12);
    track->is_dormant = fit->history - end > length &&
                        rate * total(fit, fit->exposure, end, fit->history) > TELLING_SILENCE;
    gboolean is_steady =
        active >= 3 && 3 * active >= fit->history - first && fit->history - end < length;
    /* What began only just now is still news, so it is held against the time before it. */
    gboolean is_established = fit->history - first >= 2 * length || track->depth < DEPTH_SEGMENT;
    if (is_steady && is_established && first >= length / 2 &&
        rate * total(fit, fit->exposure, 0, first) > TELLING_SILENCE) {
        fit->first = first;
        memset(fit->kept, 0, first * sizeof *fit->kept);
    }
}

/* Deviations from each slot's median, on a scale on which chance alone gives a variance of 1. */
static void robust_residuals(const Fit *fit, double *residuals) {
    double rates[MAX_SLOTS][MAX_BLOCKS], all[MAX_PERIODS], medians[MAX_SLOTS];
    guint counts[MAX_SLOTS] = {0}, count = 0;
    for (guint t = 0; t < fit->history; t++) {
        if (fit->kept[t] && counts[fit->slot[t]] < MAX_BLOCKS)
            all[count++] = rates[fit->slot[t]][counts[fit->slot[t]]++] =
                fit->net[t] / fit->exposure[t];
    }
    double overall = NAN;
    for (guint s = 0; s < fit->slots; s++) {
        if (counts[s] && counts[s] < 3 && isnan(overall))
            overall = median(all, count);
        medians[s] = counts[s] >= 3 ? median(rates[s], counts[s]) : overall;
    }
    for (guint t = 0; t < fit->history; t++) {
        double usual = fit->kept[t] ? fit->exposure[t] * medians[fit->slot[t]] : 0;
        residuals[t] =
            !fit->kept[t] ? 0
            : fit->multiplies
                ? 2 * (sqrt(MAX(fit->net[t], 0) + 0.375) - sqrt(usual + 0.375))
                : (fit->net[t] - usual) / sqrt(fit->exposure[t] * fit->track->value_variance);
    }
}

static double robust_scale(const double *values, const gboolean *kept, guint count, double floor) {
    double sizes[MAX_PERIODS];
    guint used = 0;
    for (guint i = 0; i < count; i++) {
        if (kept[i])
            sizes[used++] = fabs(values[i]);
    }
    /* Residuals from a median of few values run small. */
    double scale = 1.2 * MAD_TO_SIGMA * median(sizes, used);
    return MAX(scale, floor);
}

/* Leaves out up to two blocks' outlying periods, and one block that is off as a whole. What happens
 * more often than that is part of the usual. */
static void leave_out_incidents(Fit *fit) {
    double residuals[MAX_PERIODS] = {0}, shift[MAX_BLOCKS] = {0}, periods[MAX_BLOCKS] = {0},
           worst[MAX_BLOCKS] = {0};
    gboolean has_block[MAX_BLOCKS] = {0};
    robust_residuals(fit, residuals);
    double scale = robust_scale(residuals, fit->kept, fit->history, fit->multiplies ? 1 : 0.3);
    guint outliers = 0, disturbed = 0, most_disturbed = 0, most_shifted = 0, blocks = 0;
    for (guint t = 0; t < fit->history; t++) {
        gboolean outlying = fabs(residuals[t]) > OUTLYING * scale;
        outliers += outlying;
        worst[fit->block[t]] += outlying ? fabs(residuals[t]) : 0;
        shift[fit->block[t]] += residuals[t];
        periods[fit->block[t]] += fit->kept[t];
    }
    for (guint k = 0; k < fit->blocks; k++) {
        blocks += has_block[k] = periods[k] > 0;
        shift[k] /= sqrt(MAX(periods[k], 1));
        disturbed += worst[k] > 0;
        most_disturbed = worst[k] > worst[most_disturbed] ? k : most_disturbed;
        most_shifted = fabs(shift[k]) > fabs(shift[most_shifted]) ? k : most_shifted;
    }
    if (blocks < 4)
        return;
    gboolean block_is_off = fabs(shift[most_shifted]) >
                            OUTLYING_BLOCK * robust_scale(shift, has_block, fit->blocks, scale);
    gboolean are_rare =
        disturbed <= 2 + fit->blocks / 10 && outliers <= 1.3 * fit->track->timeline->block_length;
    for (guint t = 0; t < fit->history; t++) {
        gboolean outlying =
            fabs(residuals[t]) > OUTLYING * scale && (are_rare || fit->block[t] == most_disturbed);
        fit->kept[t] &= !outlying && !(block_is_off && fit->block[t] == most_shifted);
    }
}

/* James-Stein: slots keep their own pattern only as far as it stands out from their noise. */
static void fit_season(Fit *fit) {
    double net[MAX_SLOTS] = {0}, exposure[MAX_SLOTS] = {0}, between = 0, within = 0;
    for (guint t = 0; t < fit->history; t++) {
        net[fit->slot[t]] += fit->kept[t] ? fit->net[t] : 0;
        exposure[fit->slot[t]] += fit->kept[t] ? fit->exposure[t] : 0;
    }
    for (guint s = 0; s < fit->slots; s++) {
        fit->season[s] = exposure[s] > 0 ? net[s] / exposure[s] : fit->rate;
        fit->slots_used += exposure[s] > 0;
        between += exposure[s] * (fit->season[s] - fit->rate) * (fit->season[s] - fit->rate);
    }
    for (guint t = 0; t < fit->history; t++) {
        double residual = fit->net[t] - fit->exposure[t] * fit->season[fit->slot[t]];
        within += fit->kept[t] ? residual * residual / fit->exposure[t] : 0;
    }
    double df = fit->kept_count - fit->slots_used;
    double noise = df >= 3 ? MAX(within / df, fit->multiplies ? fit->rate / 2 : 0) : INFINITY;
    fit->period_noise = noise;
    fit->season_trust = between > 0 ? MAX(0, 1 - (fit->slots_used - 1) * noise / between) : 0;
    for (guint s = 0; s < fit->slots; s++) {
        fit->season[s] = fit->rate + fit->season_trust * (fit->season[s] - fit->rate);
        if (fit->multiplies && exposure[s] > 0)
            fit->season[s] = MAX(fit->season[s], MIN(fit->rate / 10, 0.5 / exposure[s]));
    }
}

static void fit_blocks(Fit *fit) {
    for (guint t = 0; t < fit->history; t++) {
        if (!fit->kept[t])
            continue;
        double season = fit->season[fit->slot[t]];
        fit->block_rate[fit->block[t]] +=
            fit->net[t] - (fit->multiplies ? 0 : fit->exposure[t] * (season - fit->rate));
        fit->block_exposure[fit->block[t]] +=
            fit->exposure[t] * (fit->multiplies ? season / fit->rate : 1);
    }
    for (guint k = 0; k < fit->blocks; k++)
        fit->block_rate[k] /= fit->block_exposure[k] > 0 ? fit->block_exposure[k] : 1;
}

static void fit_trend(Fit *fit) {
    double weight = 0, spread = 0, covariance = 0, scatter = 0, blocks = 0;
    for (guint k = 0; k < fit->blocks; k++) {
        blocks += fit->block_exposure[k] > 0;
        weight += fit->block_exposure[k];
        fit->centre += fit->block_exposure[k] * k;
    }
    fit->centre /= weight;
    for (guint k = 0; k < fit->blocks; k++) {
        double x = k - fit->centre, y = fit->block_rate[k] - fit->rate;
        spread += fit->block_exposure[k] * x * x;
        covariance += fit->block_exposure[k] * x * y;
        scatter += fit->block_exposure[k] * y * y;
    }
    if (blocks < 3 || covariance == 0)
        return;
    double explained = covariance * covariance / spread;
    double noise = MAX((scatter - explained) / (blocks - 2), fit->multiplies ? fit->rate : 0);
    /* Three blocks often lie on a line by luck, so the periods must bear that line out. */
    if (blocks == 3)
        noise = MAX(noise, fit->period_noise);
    fit->trend_trust = MAX(0, 1 - TREND_EVIDENCE * noise / explained);
    fit->slope = fit->trend_trust * covariance / spread;
    fit->trend_error =
        fit->trend_trust * pow(fit->blocks - fit->centre, 2) * weight / blocks / spread;
}

static double trend_at(const Fit *fit, double level, double block) {
    double value = level + fit->slope * (block - fit->centre);
    /* A falling line must not take what has always been positive below zero. */
    gboolean is_own_level = fit->multiplies || (fit->track->depth == DEPTH_TABLE && level > 0 &&
                                                fit->track->measure->log_scale > 0);
    return is_own_level ? MAX(value, level / 3) : value;
}

static void set_expected(const Fit *fit, guint t, double level) {
    Track *track = fit->track;
    double own = with_season(fit, level, t);
    track->expected[t] = fit->multiplies ? track->expected[t] * own : track->expected[t] + own;
    if (track->measure->family == FAMILY_SHARE)
        track->expected[t] = MIN(track->expected[t], 1 - 0.5 / MAX(fit->values, 1));
}

static void measure_noise(const Fit *fit) {
    Track *track = fit->track;
    double block_residual[MAX_BLOCKS] = {0}, block_variance[MAX_BLOCKS] = {0};
    double squares = 0, block_squares = 0, largest = 0, blocks = 0, weight = 0, variance = 0;
    for (guint t = 0; t < fit->history; t++) {
        double residual = track->sum[t] - track->size[t] * track->expected[t];
        double chance = fit->kept[t] ? track_chance_variance(track, t) : 0;
        if (chance <= 0)
            continue;
        /* In a nearly empty period one stray event would otherwise count for hundreds. */
        double floor = fit->multiplies ? MIN(fit->events / fit->kept_count, 1) / 2 : 0;
        squares += residual * residual / MAX(chance, floor);
        block_residual[fit->block[t]] += residual;
        block_variance[fit->block[t]] += chance;
        variance += chance;
        weight += track->size[t] * (fit->multiplies ? track->expected[t] : 1);
    }
    for (guint k = 0; k < fit->blocks; k++) {
        blocks += block_variance[k] > 0;
        double square =
            block_variance[k] > 0 ? block_residual[k] * block_residual[k] / block_variance[k] : 0;
        block_squares += square;
        largest = MAX(largest, square);
    }
    /* One odd block that was not odd enough to be left out still does not set the scale. */
    if (blocks >= 5)
        block_squares -= MAX(0, largest - 6 * (block_squares - largest) / (blocks - 1));
    track->weight = MAX(weight / fit->kept_count, 1e-9);
    track->block_variance = variance / MAX(blocks, 1);
    double df = MAX(fit->kept_count - 1 -
                        fit->season_trust * (2 - fit->season_trust) * (fit->slots_used - 1) -
                        fit->trend_trust,
                    1);
    double block_df = MAX(blocks - 1 - fit->trend_trust, 0);
    double dispersion = squares / df, least = fit->multiplies ? 1 : 1e-3;
    /* Rare events say less about their variance than their number of periods suggests. */
    double rarity = fit->multiplies ? 1 + 0.5 / track->weight : 1;
    track->noise = (Noise){dispersion, df / rarity,
                           block_df > 0 ? block_squares / block_df / MAX(dispersion, least) : 1,
                           block_df / (1 + (rarity - 1) / track->timeline->block_length)};
    if (fit->multiplies && !fit->events)
        track->noise = (Noise){1, 0, 1, 0};
    track->slot_error = fit->season_trust * fit->slots_used / fit->kept_count;
}

/* Recent blocks count for more, and the more so if the level wanders. */
static void forecast(const Fit *fit) {
    Track *track = fit->track;
    const Timeline *timeline = track->timeline;
    double decay = 0.92 - 0.3 * CLAMP((track->noise.persistence - 1.5) / 3, 0, 1);
    double level = 0, weights = 0, squares = 0, exposure = 0, blocks = 0, recency = 1;
    for (guint k = fit->blocks; k--; recency *= decay) {
        double weight = recency * fit->block_exposure[k];
        level += weight * (fit->block_rate[k] - fit->slope * (k - fit->centre));
        weights += weight;
        squares += weight * recency;
        exposure += fit->block_exposure[k];
        blocks += weight > 0;
    }
    level = fit->multiplies ? MAX(level / weights, fit->rate / 3) : level / weights;
    track->level_error = squares / (weights * weights) * exposure / blocks + fit->trend_error;
    for (guint t = timeline->history; t < timeline->periods; t++) {
        double ahead = floor((double)(t - timeline->history) / timeline->block_length);
        set_expected(fit, t, trend_at(fit, level, fit->blocks + ahead));
    }
}

static void count_kept(Fit *fit) {
    fit->kept_count = 0;
    for (guint t = 0; t < fit->history; t++)
        fit->kept_count += fit->kept[t] != FALSE;
}

void baseline_fit(Track *track) {
    const Timeline *timeline = track->timeline;
    gboolean by_age = track->measure->is_censored;
    Fit fit;
    memset(&fit.kept_count, 0, sizeof fit - offsetof(Fit, kept_count));
    fit.track = track;
    fit.multiplies = track_counts_events(track);
    fit.history = timeline->history;
    fit.blocks = timeline->blocks;
    fit.block = timeline->block;
    fit.slot = by_age ? timeline->age_slot : timeline->slot;
    fit.slots = by_age ? timeline->age_slots : timeline->slots;
    for (guint t = 0; t < fit.history; t++) {
        double guess = track->size[t] * track->expected[t];
        fit.exposure[t] = fit.multiplies ? guess : track->size[t];
        fit.net[t] = fit.multiplies ? track->sum[t] : track->sum[t] - guess;
        fit.kept[t] = fit.exposure[t] > 0;
    }
    track->is_dormant = FALSE;
    track->never_seen = fit.multiplies && !total(&fit, fit.net, 0, fit.history);
    if (track->measure->family == FAMILY_COUNT)
        find_lifetime(&fit);
    count_kept(&fit);
    track->starts_late = fit.first > 0;
    track->is_young = fit.history - fit.first < timeline->fewest_periods;
    if (!(track->is_fitted = fit.kept_count >= 3))
        return;
    leave_out_incidents(&fit);
    count_kept(&fit);

    fit.events = total(&fit, fit.net, 0, fit.history);
    fit.values = total(&fit, track->size, 0, fit.history);
    /* What never happened is taken to have nearly happened once. */
    fit.rate = (fit.multiplies ? MAX(fit.events, 0.5) : fit.events) /
               total(&fit, fit.exposure, 0, fit.history);
    if (fit.multiplies && !fit.events) {
        for (guint t = 0; t < fit.history; t++)
            fit.net[t] = fit.rate * fit.exposure[t];
    }
    fit_season(&fit);
    fit_blocks(&fit);
    /* The slope of unfinished rows is no trend that could be carried on. */
    if (!track->measure->maturing)
        fit_trend(&fit);
    for (guint t = 0; t < fit.history; t++) {
        set_expected(&fit, t, trend_at(&fit, fit.rate, fit.block[t]));
        track->expected[t] *= t >= fit.first;
    }
    measure_noise(&fit);
    forecast(&fit);
}
