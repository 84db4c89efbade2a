/* Tells unfinished rows from an incident by their shape in time. Nearly all of the newest rows are
 * unfinished, and ever fewer of the older ones. An incident starts at some moment and then holds.
 */
#pragma once

#include "scan/sample.h"

/* Whether the rows that have this code in the column (0 for NULL) fade with age in that way. */
gboolean fades_with_age(const Scan *scan, const Sample *sample, const Sampled *sampled, guint code);
