/* The first layer of defence: an allow-list over DuckDB's own parse tree. It admits one query that
 * reads known tables through known functions, and it must hold with the engine's locks off. */
#pragma once

#include "data/worker/duck.h"

/* `tables` maps each allowed spelling of a table, as guard_table_key() writes it, to the name that
 * errors suggest. `inputs` lists the names of this query's handles. Fails with ERROR_QUERY. */
gboolean guard_check(duckdb_connection connection, const char *sql, const json_t *tables,
                     const json_t *inputs, GError **error);

/* Absent parts are NULL or empty. */
static inline char *guard_table_key(const char *catalog, const char *schema, const char *name) {
    g_autofree char *key =
        g_strdup_printf("%zu:%s%zu:%s%s", catalog ? strlen(catalog) : 0, catalog ? catalog : "",
                        schema ? strlen(schema) : 0, schema ? schema : "", name ? name : "");
    return g_ascii_strdown(key, -1);
}
