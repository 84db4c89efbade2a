#include "data/worker/csv.h"

#include "data/sql_text.h"

gboolean csv_load(duckdb_connection connection, const Source *source, GError **error) {
    g_autofree char *name = sql_name(source->name);
    g_autofree char *path = sql_string(source->path);
    return duck_run(connection, error, "CREATE TABLE %s AS FROM read_csv(%s, sample_size = -1)",
                    name, path);
}
