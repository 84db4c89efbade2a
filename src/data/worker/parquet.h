/* Writes a result that smew sent back as a Parquet file, in the worker's own folder. */
#pragma once

#include "data/wire.h"
#include "data/worker/duck.h"

/* The request has one input, and no SQL or path, so nothing that a model wrote is run. The answer
 * is an empty result, once the file is at worker_parquet_path(). */
gboolean parquet_write(duckdb_connection connection, const json_t *request, const GPtrArray *inputs,
                       Wire *wire, GError **error);
