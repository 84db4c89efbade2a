/* Writes a result to a CSV or Parquet file. */
#pragma once

#include "data/engine.h"

/* Fails with ERROR_USAGE unless the path ends in .csv or .parquet, lies in a folder that exists,
 * and is none of the sources by any name. */
gboolean export_check_path(const char *path, const GPtrArray *sources, GError **error);

/* Writes to a checked path. The file appears whole, or is left as it was. */
gboolean export_result(const Result *result, Engine *engine, const char *path, Cancel *cancel,
                       GError **error);
