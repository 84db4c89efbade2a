/* Where a user's data is, and what to call it. */
#pragma once

#include "base/json.h"

typedef enum { FORMAT_PARQUET, FORMAT_CSV, FORMAT_JSON, FORMAT_DUCKDB } SourceFormat;

typedef struct {
    char *name; /* of the table, or of the database for a DuckDB file */
    char *path; /* absolute */
    SourceFormat format;
    json_t *options; /* valid names and values, all strings; see docs/sources.md */
} Source;

/* Lends an option's value, or NULL if the user did not give it. */
const char *source_option(const Source *source, const char *name);

/* An empty list that owns its Source entries. */
GPtrArray *sources_new(void);

/* Adds the file at `location`, which is relative to `folder` (NULL: the current one).
 * Options may follow it: "sales.csv?dates=dmy&decimal=comma". Without a name, the file's stem is
 * used. */
gboolean sources_add(GPtrArray *sources, const char *name, const char *location, const char *folder,
                     GError **error);
/* Adds a command line's "[name=]location". */
gboolean sources_add_argument(GPtrArray *sources, const char *argument, GError **error);

json_t *sources_to_json(const GPtrArray *sources);
GPtrArray *sources_from_json(const json_t *list, GError **error);
