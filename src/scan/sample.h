/* What a sample of recent rows shows about each column of the scanned table. */
#pragma once

#include "scan/context.h"

typedef struct {
    const Column *column;
    double *numbers;   /* of each row, for numbers and times; NAN for NULL */
    guint *codes;      /* of each row: 0 for NULL, and one number for each distinct value */
    GPtrArray *values; /* the text of each code; NULL for 0 */
    guint distinct, known, singletons;
    double mean_length;
} Sampled;

typedef struct {
    guint rows;
    double *times;   /* in the time column's own microseconds */
    GArray *columns; /* of Sampled: all of simple type but the time itself */
} Sample;

Sample *sample_take(const Scan *scan, GError **error);
void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

/* NULL if the column was not sampled. */
const Sampled *sample_find(const Sample *sample, const Column *column);

/* The share of rows whose code in `b` is the one last seen with their code in `a`, among the rows
 * whose `a` was seen before. It is 1 when `a` determines `b`. Codes of `a` are at most `a_codes`.
 */
double sample_dependence(const Sample *sample, const guint *a, guint a_codes, const guint *b);
