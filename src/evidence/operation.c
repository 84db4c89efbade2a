#include "evidence/operation.h"

#include <math.h>

const char *const operation_names[] = {"value", "difference", "sum",   "mean",
                                       "ratio", "change",     "share", "complement"};

double operation_apply(Operation operation, const double *terms, guint count, guint split) {
    double first = 0, rest = 0;
    for (guint i = 0; i < count; i++)
        *(i < split ? &first : &rest) += terms[i];
    double sum = first + rest;
    switch (operation) {
    case OPERATION_DIFFERENCE:
        return fabs(first - rest);
    case OPERATION_MEAN:
        return fabs(sum / count);
    case OPERATION_RATIO:
        return fabs(first / rest);
    case OPERATION_CHANGE:
        return fabs((first - rest) / rest);
    case OPERATION_SHARE:
        return fabs(first / sum);
    case OPERATION_COMPLEMENT:
        return fabs((first > 1 ? 100 : 1) - first);
    default:
        return fabs(sum);
    }
}
