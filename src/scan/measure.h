/* Turns aggregate SQL into measures that the scan can add up and test. */
#pragma once

#include "scan/context.h"

/* Adds the row count, and then the measures of {name: SQL}. With `are_guesses`, those that are
 * constant or repeat another are left out. */
gboolean measures_set(Scan *scan, const json_t *declared, gboolean are_guesses, GError **error);
void measure_clear(Measure *measure);
