/* Runs a mission: plans it, fans out one conversation for each entity, and stores each brief. */
#pragma once

#include "agent/budget.h"
#include "agent/event.h"
#include "mission/mission.h"
#include "store/store.h"

/* A front end's view of a run. Any member may be NULL. The last two are called from many threads.
 */
typedef struct {
    ScanProgress scan;
    void (*started)(const Run *run, guint unfinished, gpointer context);
    void (*event)(const Brief *brief, const Event *event, gpointer context);
    void (*finished)(const Brief *brief, gboolean by_model, gpointer context);
    gpointer context;
} RunObserver;

typedef struct {
    const Mission *mission;
    const char *prompt;      /* in place of the mission's */
    const char *const *only; /* in place of the mission's entities */
    gboolean resume;
    Store *store;
    RunObserver observer;
    Cancel *cancel;
    /* For runs that share them. If NULL, the run has its own. */
    Engine *engine;
    Budget *budget;
} RunRequest;

/* An entity's failure is part of the result. An error means that the run as a whole stopped; what
 * it had finished is stored. `run_id` is set as soon as there is a run, in either case. */
gboolean mission_run(const RunRequest *request, char **run_id, GError **error);
