/* Drafts a commented mission from the data. */
#pragma once

#include "scan/scan.h"

/* Fills in what `spec` leaves open, and tries it. `path` is where the mission will be kept,
 * if that is known. */
char *draft_mission(const GPtrArray *sources, Engine *engine, ScanSpec *spec, const char *path,
                    ScanProgress progress, Cancel *cancel, GError **error);
