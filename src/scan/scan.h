/* Finds what is notable in a table's latest window, for all its entities at once.
 * docs/scan.md explains the method and the result's JSON. */
#pragma once

#include "data/engine.h"

typedef struct {
    char *table; /* may be NULL when there is only one */
    char *time, *by, *where;
    char *until;      /* "data" (or NULL), "now", or a date or time */
    char *time_zone;  /* of the days, for times that are instants */
    char *window;     /* such as "24h"; NULL is "7d" */
    GStrv dimensions; /* NULL: choose from the data */
    json_t *measures; /* {name: aggregate SQL}; NULL: choose from the data */
} ScanSpec;

void scan_spec_clear(ScanSpec *spec);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ScanSpec, scan_spec_clear)

typedef struct {
    void (*report)(const char *stage, guint step, guint steps, gpointer context);
    gpointer context;
} ScanProgress;

#define SCAN_DEFAULT_TIMEOUT (30 * G_TIME_SPAN_MINUTE)

/* `timeout` is for each query. A wrong name or expression is ERROR_USAGE. */
json_t *scan_run(Engine *engine, const ScanSpec *spec, GTimeSpan timeout, ScanProgress progress,
                 Cancel *cancel, GError **error);

/* A string under which NULL and every value are distinct. */
static inline char *value_key(const char *value) {
    return g_strconcat(value ? "=" : "", value, NULL);
}
