/* Reads a CSV file into a table. */
#pragma once

#include "data/source.h"
#include "data/worker/duck.h"

gboolean csv_load(duckdb_connection connection, const Source *source, GError **error);
