/* Describes tables to the model, so that it spends no request on finding its way. */
#pragma once

#include "data/engine.h"

/* Appends profiles (row count, columns, usual values, time range) of the tables that best match the
 * words of `topic`, and then the names of the others, all within about `max_bytes`. */
gboolean profile_append(GString *out, Engine *engine, const char *topic, gsize max_bytes,
                        GTimeSpan timeout, Cancel *cancel, GError **error);
