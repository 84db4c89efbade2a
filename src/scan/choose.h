/* Settles what a scan looks at: the user's dimensions and measures, or ones chosen from the data.
 */
#pragma once

#include "scan/context.h"

gboolean choose_columns(Scan *scan, GError **error);
