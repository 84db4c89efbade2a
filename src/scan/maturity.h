/* Finds the measures and dimensions in which recent rows always look different, because they have
 * had less time to finish. */
#pragma once

#include "scan/rollup.h"

/* Sets Measure.maturing and Dimension.is_maturing. */
void maturity_mark(Scan *scan, const Rollup *rollup);
