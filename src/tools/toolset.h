/* The toolset seam: something that lists tools and runs them. */
#pragma once

#include "evidence/ledger.h"

/* What a call may touch: the engine, and its own conversation's results. */
typedef struct {
    Engine *engine;
    Handles *handles;
    GTimeSpan query_timeout;
    Cancel *cancel;
    Ledger *ledger; /* a tool notes here what it shows the model */
} ToolContext;

typedef struct {
    GString *text;        /* what the model sees */
    const Handle *handle; /* the result that the call made, if any */
} ToolOutput;

typedef struct Toolset Toolset;

struct Toolset {
    /* Appends {"name", "description", "parameters"} for each tool. */
    void (*list)(const Toolset *toolset, json_t *tools);
    /* Called only with a name that it listed. An error's message goes back to the model. */
    gboolean (*call)(const Toolset *toolset, const char *name, const json_t *arguments,
                     const ToolContext *context, ToolOutput *output, GError **error);
};

/* The tools that work on the user's data. */
extern const Toolset data_toolset;
