#include "scan/statistics.h"

#include <math.h>

#define CLUSTERED_SHARE 0.45
#define FEW_VALUES 16

Moments moments_of(const double *values, gsize count) {
    Moments moments = {0};
    for (gsize i = 0; i < count; i++) {
        if (isfinite(values[i]))
            moments.mean += (values[i] - moments.mean) / ++moments.count;
    }
    for (gsize i = 0; i < count; i++) {
        double deviation = isfinite(values[i]) ? values[i] - moments.mean : 0;
        moments.variance += deviation * deviation / MAX(moments.count, 1);
        moments.skewness += deviation * deviation * deviation / MAX(moments.count, 1);
    }
    moments.skewness = moments.variance > 0 ? moments.skewness / pow(moments.variance, 1.5) : 0;
    return moments;
}

double correlation(const double *a, const double *b, gsize count) {
    double pairs = 0, mean_a = 0, mean_b = 0, aa = 0, bb = 0, ab = 0;
    for (gsize i = 0; i < count; i++) {
        if (!isfinite(a[i]) || !isfinite(b[i]))
            continue;
        double step_a = a[i] - mean_a, step_b = b[i] - mean_b;
        mean_a += step_a / ++pairs;
        mean_b += step_b / pairs;
        aa += step_a * (a[i] - mean_a);
        bb += step_b * (b[i] - mean_b);
        ab += step_a * (b[i] - mean_b);
    }
    return aa > 0 && bb > 0 ? ab / sqrt(aa * bb) : 0;
}

/* Hoare's selection: afterwards no value before `rank` is greater than the one at it. */
static double select_rank(double *values, gssize count, gssize rank) {
    for (gssize low = 0, high = count - 1; low < high;) {
        double pivot = values[rank];
        gssize i = low, j = high;
        while (i <= j) {
            while (values[i] < pivot)
                i++;
            while (values[j] > pivot)
                j--;
            if (i > j)
                break;
            double held = values[i];
            values[i++] = values[j];
            values[j--] = held;
        }
        low = j < rank ? i : low;
        high = rank < i ? j : high;
    }
    return values[rank];
}

double quantile(double *values, gsize count, double share) {
    return select_rank(values, (gssize)count, (gssize)(share * (double)(count - 1)));
}

/* An insertion sort with no branch that depends on the values. */
static void sort_few(double *values, gsize count) {
    for (gsize i = 1; i < count; i++) {
        double carried = values[i];
        for (gsize j = 0; j < i; j++) {
            double held = values[j];
            values[j] = MIN(held, carried);
            carried = MAX(held, carried);
        }
        values[i] = carried;
    }
}

double median(double *values, gsize count) {
    if (count <= FEW_VALUES) {
        sort_few(values, count);
        return (values[(count - 1) / 2] + values[count / 2]) / 2;
    }
    double upper = select_rank(values, (gssize)count, (gssize)count / 2);
    double lower = count % 2 ? upper : values[0];
    for (gsize i = 1; count % 2 == 0 && i < count / 2; i++)
        lower = MAX(lower, values[i]);
    return (lower + upper) / 2;
}

double poisson_deviance(double observed, double expected) {
    double deviance =
        2 * ((observed > 0 ? observed * log(observed / expected) : 0) - observed + expected);
    return MAX(deviance, 0);
}

double count_deviance(double observed, double expected, double variance) {
    double clustered = poisson_deviance(observed, expected) * expected / variance;
    if (variance <= 1.001 * expected)
        return clustered;
    double shape = expected * expected / (variance - expected);
    double deviance = 2 * ((observed > 0 ? observed * log(observed / expected) : 0) -
                           (observed + shape) * log((observed + shape) / (expected + shape)));
    /* Where little is expected, one large cluster is the usual false alarm, so the long tail stays.
     */
    double share = CLUSTERED_SHARE * expected / (expected + 12);
    return pow(MAX(deviance, 0), 1 - share) * pow(clustered, share);
}

double t_to_normal(double t, double degrees_of_freedom) {
    return sqrt((degrees_of_freedom - 0.5) * log1p(t * t / degrees_of_freedom));
}

double two_sided_p(double z) {
    return erfc(fabs(z) / G_SQRT2);
}
