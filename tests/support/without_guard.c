/* Takes the place of guard.c, so that every query reaches the locked engine. */
#include "data/worker/guard.h"

gboolean guard_check(G_GNUC_UNUSED duckdb_connection connection, G_GNUC_UNUSED const char *sql,
                     G_GNUC_UNUSED const json_t *tables, G_GNUC_UNUSED const json_t *inputs,
                     G_GNUC_UNUSED GError **error) {
    return TRUE;
}
