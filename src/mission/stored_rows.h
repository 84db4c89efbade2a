/* Tells whether a replayed result is still the one that a brief rested on. */
#pragma once

#include "data/result.h"

/* `stored` is an entry of evidence.results. Its columns and row count must be the result's, and
 * each of its rows must be in the result, in any place. */
gboolean stored_rows_match(const json_t *stored, const Result *result, GError **error);
