/* Guesses what a column is for, from its name, its type and a sample of its values. */
#pragma once

#include "scan/sample.h"

typedef enum {
    ROLE_NONE, /* an id, free text, a coordinate, a part of the date: only its nulls can matter */
    ROLE_CATEGORY,
    ROLE_QUANTITY,
    ROLE_FLAG,
    ROLE_LATER_TIME,
    ROLE_EARLIER_TIME,
} ColumnRole;

ColumnRole role_of(const Sample *sample, const Sampled *sampled);

/* Whether a name such as "hours_to_close" says that the column is settled when its row ends. */
gboolean role_names_outcome(const Sampled *sampled);
/* Whether a value such as "In Progress" says that its row is not finished. */
gboolean role_value_is_pending(const char *value);
