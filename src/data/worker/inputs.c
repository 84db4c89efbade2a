#include "data/worker/inputs.h"

#include "data/sql_text.h"
#include "data/worker/cell_text.h"

/* DuckDB binds on the thread that starts a query, so a query can reach only its own inputs. */
static _Thread_local const GPtrArray *exposed;

static void bind_input(duckdb_bind_info info) {
    duckdb_value parameter = duckdb_bind_get_parameter(info, 0);
    guint64 index = duckdb_get_uint64(parameter);
    duckdb_destroy_value(&parameter);
    if (!exposed || index >= exposed->len) {
        duckdb_bind_set_error(info, "no such result");
        return;
    }
    Result *result = exposed->pdata[index];
    g_auto(duckdb_logical_type) text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    for (guint i = 0; i < result_column_count(result); i++)
        duckdb_bind_add_result_column(info, result_column(result, i)->name, text);
    duckdb_bind_set_cardinality(info, result_row_count(result), TRUE);
    duckdb_bind_set_bind_data(info, result_ref(result), (duckdb_delete_callback_t)result_unref);
}

static void start_scan(duckdb_init_info info) {
    duckdb_init_set_init_data(info, g_new0(guint, 1), g_free);
}

static void scan_chunk(duckdb_function_info info, duckdb_data_chunk output) {
    const Result *result = duckdb_function_get_bind_data(info);
    guint *next_chunk = duckdb_function_get_init_data(info);
    if (*next_chunk == result_chunk_count(result))
        return;
    const Chunk *chunk = result_chunk(result, (*next_chunk)++);
    for (guint column = 0; column < result_column_count(result); column++) {
        duckdb_vector vector = duckdb_data_chunk_get_vector(output, column);
        duckdb_vector_ensure_validity_writable(vector);
        for (guint row = 0; row < chunk->rows; row++) {
            gsize length;
            const char *text = chunk_cell(chunk, row, column, &length);
            if (text)
                duckdb_vector_assign_string_element_len(vector, row, text, length);
            else
                duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
        }
    }
    duckdb_data_chunk_set_size(output, chunk->rows);
}

void inputs_register(duckdb_connection connection) {
    duckdb_table_function function = duckdb_create_table_function();
    g_auto(duckdb_logical_type) index = duckdb_create_logical_type(DUCKDB_TYPE_UBIGINT);
    duckdb_table_function_set_name(function, "smew_input");
    duckdb_table_function_add_parameter(function, index);
    duckdb_table_function_set_bind(function, bind_input);
    duckdb_table_function_set_init(function, start_scan);
    duckdb_table_function_set_function(function, scan_chunk);
    duckdb_register_table_function(connection, function);
    duckdb_destroy_table_function(&function);
}

gboolean inputs_expose(duckdb_connection connection, const json_t *names, const GPtrArray *results,
                       GError **error) {
    exposed = results;
    for (guint i = 0; i < results->len; i++) {
        const Result *result = results->pdata[i];
        g_autoptr(GString) sql = g_string_new("CREATE TEMP VIEW ");
        sql_append_name(sql, json_string_value(json_array_get(names, i)));
        for (guint c = 0; c < result_column_count(result); c++) {
            const Column *column = result_column(result, c);
            g_string_append(sql, c ? ", " : " AS SELECT ");
            cell_text_append_reader(sql, c + 1, column->type);
            sql_append_name(g_string_append(sql, " AS "), column->name);
        }
        if (!duck_run(connection, error, "%s FROM smew_input(%u::UBIGINT)", sql->str, i))
            return FALSE;
    }
    return TRUE;
}
