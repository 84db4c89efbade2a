#include "data/worker/load.h"

#include "assets.h"
#include "base/error.h"
#include "data/source.h"
#include "data/sql_text.h"
#include "data/worker/csv.h"
#include "data/worker/guard.h"

#define OWN_CATALOG "memory"

static gboolean open_source(duckdb_connection connection, const Source *source, GError **error) {
    g_autofree char *name = sql_name(source->name);
    g_autofree char *path = sql_string(source->path);
    switch (source->format) {
    case FORMAT_PARQUET:
        return duck_run(connection, error, "CREATE VIEW %s AS FROM read_parquet(%s)", name, path);
    case FORMAT_CSV:
        return csv_load(connection, source, error);
    case FORMAT_JSON:
        return duck_run(connection, error,
                        "CREATE TABLE %s AS FROM read_json(%s, sample_size = -1)", name, path);
    case FORMAT_DUCKDB:
        return duck_run(connection, error, "ATTACH %s AS %s (READ_ONLY, TYPE duckdb)", path, name);
    }
    g_return_val_if_reached(FALSE);
}

static gboolean explain_failure(const Source *source, GError **cause, GError **error) {
    if (error_is(*cause, ERROR_MEMORY))
        return error_forward(error, cause);
    const char *message = (*cause)->message;
    gboolean from_duckdb = error_is(*cause, ERROR_QUERY) || error_is(*cause, ERROR_CRASHED);
    if (!from_duckdb)
        return fail(error, ERROR_FAILED, "Cannot read %s: %s", source->path, message);
    return fail(error, ERROR_FAILED, "Cannot read %s: %.*s\n%s", source->path,
                (int)strcspn(message, "\n"), message,
                strstr(message, "lock on file")
                    ? "Close the program that is writing to it, or use a copy."
                    : "Check that the file is whole, and of the kind that its name says.");
}

static void allow_spelling(Loaded *loaded, const char *catalog, const char *schema,
                           const char *name, const char *suggestion) {
    g_autofree char *key = guard_table_key(catalog, schema, name);
    if (!json_get(loaded->spellings, key))
        json_object_set_new(loaded->spellings, key, json_string(suggestion));
}

/* Adds a table under its shortest name that no earlier table has. Lends its list of columns. */
static json_t *add_table(Loaded *loaded, const char *catalog, const char *schema,
                         const char *name) {
    gboolean in_main = g_str_equal(schema, "main");
    g_autofree char *bare_key = guard_table_key(NULL, NULL, name);
    gboolean bare = in_main && !json_get(loaded->spellings, bare_key);
    const char *parts[] = {bare ? NULL : catalog, in_main ? NULL : schema, name};
    g_autoptr(GString) plain = g_string_new(NULL);
    g_autoptr(GString) sql = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (!parts[i])
            continue;
        g_string_append_printf(plain, "%s%s", plain->len ? "." : "", parts[i]);
        g_string_append(sql, sql->len ? "." : "");
        sql_append_name(sql, parts[i]);
    }
    allow_spelling(loaded, catalog, schema, name, sql->str);
    allow_spelling(loaded, NULL, schema, name, sql->str);
    if (in_main) {
        allow_spelling(loaded, NULL, catalog, name, sql->str);
        allow_spelling(loaded, NULL, NULL, name, sql->str);
    }
    json_t *columns = json_array();
    json_array_append_new(loaded->tables, json_pack("{ss ss so}", "name", plain->str, "sql",
                                                    sql->str, "columns", columns));
    return columns;
}

static gboolean list_file(duckdb_connection connection, const Source *source, Loaded *loaded,
                          GError **error) {
    g_autofree char *name = sql_name(source->name);
    g_autofree char *sql = g_strconcat("FROM ", name, NULL);
    g_autoptr(json_t) columns = duck_describe(connection, sql, error);
    if (columns)
        json_array_extend(add_table(loaded, OWN_CATALOG, "main", source->name), columns);
    return columns != NULL;
}

static gboolean list_database(duckdb_connection connection, const Source *source, Loaded *loaded,
                              GError **error) {
    g_autoptr(json_t) rows =
        duck_rows(connection, asset_sql_database_columns_sql, source->name, error);
    json_t *columns = NULL, *row;
    gsize i;
    json_array_foreach (rows, i, row) {
        if (json_get(row, "starts_table"))
            columns = add_table(loaded, source->name, json_get_string(row, "schema_name"),
                                json_get_string(row, "table_name"));
        json_array_append_new(columns, json_pack("{sO sO}", "name", json_get(row, "column_name"),
                                                 "type", json_get(row, "data_type")));
    }
    g_autofree char *name = sql_name(source->name);
    g_autofree char *earlier = g_steal_pointer(&loaded->search_path);
    loaded->search_path =
        g_strdup_printf("%s,%s.main", earlier ? earlier : OWN_CATALOG ".main", name);
    return rows != NULL;
}

gboolean load_sources(duckdb_connection connection, const GPtrArray *sources, Loaded *loaded,
                      GError **error) {
    *loaded = (Loaded){json_array(), json_object()};
    /* Files go first, as they do in the search path, so a file's table keeps its bare name. */
    for (int databases = FALSE; databases <= TRUE; databases++) {
        for (guint i = 0; i < sources->len; i++) {
            const Source *source = sources->pdata[i];
            if ((source->format == FORMAT_DUCKDB) != databases)
                continue;
            g_autoptr(GError) cause = NULL;
            if (!open_source(connection, source, &cause) ||
                !(databases ? list_database : list_file)(connection, source, loaded, &cause))
                return explain_failure(source, &cause, error);
        }
    }
    return TRUE;
}
