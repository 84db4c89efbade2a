/* The arithmetic that may lie between values and a figure. */
#pragma once

#include <glib.h>

typedef enum {
    OPERATION_VALUE,
    OPERATION_DIFFERENCE,
    OPERATION_SUM,
    OPERATION_MEAN,
    OPERATION_RATIO,
    OPERATION_CHANGE,     /* (a - b) / b */
    OPERATION_SHARE,      /* a / (a + b) */
    OPERATION_COMPLEMENT, /* 1 - a, or for a percentage 100 - a */
    OPERATION_COUNT,
} Operation;

extern const char *const operation_names[OPERATION_COUNT];

/* Its absolute value, where a is the sum of the first `split` terms and b that of the rest. */
double operation_apply(Operation operation, const double *terms, guint count, guint split);
