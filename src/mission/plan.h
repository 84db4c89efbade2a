/* The first half of a run: fix the window, scan, and choose the entities. */
#pragma once

#include "mission/runner.h"

/* Stores a new run with one pending brief for each entity. Its plan holds:
 *   sources   as sources_to_json() writes them
 *   prompt    the request from the command line, if any
 *   scan      the scan's result without its entities, if the mission has one
 *   pinned_scan  what it takes to run that scan again
 *   overview  Markdown, if the scan covers several entities
 *   fans_out  whether its briefs are about entities */
Run *plan_run(const RunRequest *request, Engine *engine, GError **error);
