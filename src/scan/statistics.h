/* Textbook statistics. */
#pragma once

#include <glib.h>

typedef struct {
    double count, mean, variance, skewness;
} Moments;

/* These two skip values that are not finite. */
Moments moments_of(const double *values, gsize count);
double correlation(const double *a, const double *b, gsize count);

/* These two reorder the values, of which there must be some. */
double quantile(double *values, gsize count, double share);
double median(double *values, gsize count);

/* Twice the log-likelihood ratio of a Poisson count against its expectation. */
double poisson_deviance(double observed, double expected);
/* The same for a count of this variance. Its square root is close to normal. The tail lies between
 * that of a rate that varies (negative binomial) and that of events in clusters (quasi-Poisson). */
double count_deviance(double observed, double expected, double variance);

/* The normal score with the same tail as Student's t. */
double t_to_normal(double t, double degrees_of_freedom);
/* The chance of a normal score at least this far from zero, on either side. */
double two_sided_p(double z);
