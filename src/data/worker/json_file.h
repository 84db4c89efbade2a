/* Reads a JSON file into a table, with the types that a CSV file's columns get. */
#pragma once

#include "data/source.h"
#include "data/worker/duck.h"

/* `file` is the source's path in a form that DuckDB will not take for a pattern. */
gboolean json_file_load(duckdb_connection connection, const Source *source, const char *file,
                        GError **error);
