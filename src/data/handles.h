/* A conversation's results, named Out[1], Out[2] and so on, which later queries can read. */
#pragma once

#include "data/engine.h"

typedef struct {
    char *name;
    char *sql; /* as its author wrote it */
    Result *result;
    GPtrArray *inputs; /* the earlier handles that it reads */
} Handle;

typedef struct Handles Handles;

Handles *handles_new(void);
void handles_free(Handles *handles);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Handles, handles_free)

/* Runs SQL that may name earlier handles, and lends the handle of its result. */
const Handle *handles_query(Handles *handles, Engine *engine, const char *sql, GTimeSpan timeout,
                            Cancel *cancel, GError **error);

/* The same under a given name, for running a stored query again. */
const Handle *handles_query_as(Handles *handles, const char *name, Engine *engine, const char *sql,
                               GTimeSpan timeout, Cancel *cancel, GError **error);

/* Lends the handle called "Out[3]", or just "3". Fails with ERROR_QUERY. */
const Handle *handles_find(const Handles *handles, const char *name, GError **error);
