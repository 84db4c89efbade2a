/* The numbers that a model typed into its SQL. A result cell that equals one of them proves
 * nothing, whether it got there directly, through a handle, or through arithmetic that cancels the
 * data. */
#pragma once

#include "data/handles.h"

typedef enum {
    CONSTANT_VALUE,     /* it can reach the result */
    CONSTANT_THRESHOLD, /* it only chooses rows, as in WHERE delay > 15 */
    CONSTANT_ALL,       /* the query reads no table at all */
} ConstantKind;

typedef struct {
    ConstantKind kind;
    double value;
    char *column; /* if set, the only column that it makes */
} Constant;

/* Of the handle's query and of those that it reads. */
GArray *constants_find(const Handle *handle, Engine *engine, Cancel *cancel);

gboolean constants_explain(const GArray *constants, double value, const char *column);
