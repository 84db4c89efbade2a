#include "scan/noise.h"

#include <math.h>

#define ITERATIONS 8
#define WILDEST 6.0 /* times the line: no one track pulls it further */
#define FEWEST_DF 2.0
#define MOST_DF 60.0
/* A few blocks cannot show that tracks differ in how they wander, yet real ones do. */
#define MOST_PERSISTENCE_DF 12.0
#define USUAL_PERSISTENCE 1.3

typedef struct {
    double x, y, df;
} Point;

static double line_at(const NoiseLine *line, double x) {
    return MAX(line->intercept + line->slope * x, 1e-6);
}

/* One step of a gamma regression whose two terms cannot be negative. */
static void refit(NoiseLine *line, const Point *points, guint count) {
    double w = 0, wx = 0, wy = 0, wxx = 0, wxy = 0;
    for (const Point *point = points; point < points + count; point++) {
        double fitted = line_at(line, point->x), y = MIN(point->y, WILDEST * fitted);
        double weight = point->df / (fitted * fitted);
        w += weight;
        wx += weight * point->x;
        wy += weight * y;
        wxx += weight * point->x * point->x;
        wxy += weight * point->x * y;
    }
    double spread = wxx - wx * wx / w;
    line->slope = spread > 1e-9 * wxx ? CLAMP((wxy - wx * wy / w) / spread, 0, 0.98 * wy / wx) : 0;
    line->intercept = (wy - line->slope * wx) / w;
}

static NoiseLine fit_line(const Point *points, guint count) {
    NoiseLine line = {1, 0, 0};
    if (count < 3)
        return line;
    for (int i = 0; i < ITERATIONS; i++)
        refit(&line, points, count);
    /* An estimate with df degrees of freedom varies by 2 / df. Any more is real difference. */
    double excess = 0, weights = 0, df = 0;
    for (const Point *point = points; point < points + count; point++) {
        double ratio = MIN(point->y / line_at(&line, point->x), WILDEST);
        excess += point->df * ((ratio - 1) * (ratio - 1) - 2 / point->df);
        weights += point->df;
        df += point->df;
    }
    line.df = CLAMP(2 * weights / MAX(excess, 1e-9), FEWEST_DF, MOST_DF);
    line.df = MIN(line.df, df / 2);
    return line;
}

static double unexplained_share(double dispersion) {
    return MAX(0, 1 - 1 / dispersion);
}

NoisePrior noise_learn(const GArray *samples) {
    guint total = samples ? samples->len : 0;
    g_autofree Point *points = g_new(Point, total + 1);
    const NoiseSample *all = samples ? (const NoiseSample *)samples->data : NULL;
    guint count = 0;
    for (guint i = 0; i < total; i++) {
        if (all[i].noise.dispersion_df >= 2)
            points[count++] =
                (Point){all[i].weight, all[i].noise.dispersion, all[i].noise.dispersion_df};
    }
    NoisePrior prior = {fit_line(points, count)};
    count = 0;
    for (guint i = 0; i < total; i++) {
        if (all[i].noise.persistence_df >= 1)
            points[count++] = (Point){unexplained_share(line_at(&prior.dispersion, all[i].weight)),
                                      all[i].noise.persistence, all[i].noise.persistence_df};
    }
    prior.persistence = fit_line(points, count);
    if (!prior.persistence.df)
        prior.persistence = (NoiseLine){USUAL_PERSISTENCE, 0, FEWEST_DF};
    return prior;
}

static double blend(double own, double own_df, double prior, double prior_df) {
    return own_df + prior_df > 0 ? (own * own_df + prior * prior_df) / (own_df + prior_df) : 1;
}

void noise_apply(Track *track, const NoisePrior *prior) {
    Noise *noise = &track->noise;
    double usual = line_at(&prior->dispersion, track->weight);
    double dispersion = blend(noise->dispersion, noise->dispersion_df, usual, prior->dispersion.df);
    double persistence = blend(noise->persistence, noise->persistence_df,
                               line_at(&prior->persistence, unexplained_share(usual)),
                               MIN(prior->persistence.df, MOST_PERSISTENCE_DF));
    /* Counts that are steadier than chance, as on a timetable, still get the benefit of it. Means
     * can really be steadier, when every period holds the same mix. */
    double least = track_counts_events(track) ? 1 : MIN(1, 1.3 * dispersion + 1e-4);
    *noise = (Noise){MAX(dispersion, least), noise->dispersion_df + prior->dispersion.df,
                     CLAMP(persistence, 1, MAX(track->timeline->block_length, 1)),
                     noise->persistence_df + prior->persistence.df};
}
