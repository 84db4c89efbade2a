/* Lets a query read earlier results, without copying them into tables. */
#pragma once

#include "data/result.h"
#include "data/worker/duck.h"

/* Registers the table function behind inputs_expose(). Once for each database. */
void inputs_register(duckdb_connection connection);

/* Makes a temporary view of each result under its name. They last until the transaction is rolled
 * back, and `results` must live as long. The query must start on the calling thread. */
gboolean inputs_expose(duckdb_connection connection, const json_t *names, const GPtrArray *results,
                       GError **error);
