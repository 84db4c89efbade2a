/* Fits level, trend and season to a track's history, leaving out earlier incidents. */
#pragma once

#include "scan/track.h"

/* On entry `expected` holds the parent's expectation. On return it holds the track's own, and the
 * noise is as its own history shows it. */
void baseline_fit(Track *track);
