#include "scan/sample.h"

#include "scan/queries.h"

#include <math.h>

#define MOST_COLUMNS 200

static void sampled_clear(gpointer data) {
    Sampled *sampled = data;
    g_free(sampled->numbers);
    g_free(sampled->codes);
    g_ptr_array_unref(sampled->values);
}

static Sampled read_column(const Result *result, guint index, const Column *column) {
    guint rows = result_row_count(result);
    gboolean numeric = column->kind == TYPE_TIME || column_is_numeric(column);
    Sampled sampled = {column, numeric ? g_new(double, rows + 1) : NULL, g_new0(guint, rows + 1),
                       g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(sampled.values, NULL);
    g_autoptr(GHashTable) codes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree guint *counts = g_new0(guint, rows + 1);
    for (guint row = 0; row < rows; row++) {
        char digits[G_ASCII_DTOSTR_BUF_SIZE];
        const char *text = numeric ? NULL : result_text(result, row, index);
        if (numeric && isfinite(sampled.numbers[row] = result_number(result, row, index)))
            text = g_ascii_dtostr(digits, sizeof digits, sampled.numbers[row]);
        if (!text)
            continue;
        guint code = GPOINTER_TO_UINT(g_hash_table_lookup(codes, text));
        if (!code) {
            g_ptr_array_add(sampled.values, g_strdup(text));
            code = ++sampled.distinct;
            g_hash_table_insert(codes, sampled.values->pdata[code], GUINT_TO_POINTER(code));
        }
        sampled.codes[row] = code;
        counts[code]++;
        sampled.mean_length += ((double)strlen(text) - sampled.mean_length) / ++sampled.known;
    }
    for (guint code = 1; code <= sampled.distinct; code++)
        sampled.singletons += counts[code] == 1;
    return sampled;
}

Sample *sample_take(const Scan *scan, GError **error) {
    g_autoptr(GPtrArray) columns = g_ptr_array_new();
    for (guint i = 0; i < scan->table->columns->len && columns->len < MOST_COLUMNS; i++) {
        Column *column = &g_array_index(scan->table->columns, Column, i);
        if (column != scan->time && (column->kind != TYPE_OTHER || column == scan->by))
            g_ptr_array_add(columns, column);
    }
    g_autofree char *sql = queries_sample_columns(scan, columns);
    g_autoptr(Result) result = scan_query(scan, sql, error);
    if (!result)
        return NULL;
    Sample *sample = g_new(Sample, 1);
    *sample = (Sample){result_row_count(result), g_new(double, result_row_count(result) + 1),
                       g_array_new(FALSE, FALSE, sizeof(Sampled))};
    g_array_set_clear_func(sample->columns, sampled_clear);
    for (guint row = 0; row < sample->rows; row++)
        sample->times[row] = result_number(result, row, 0);
    for (guint i = 0; i < columns->len; i++) {
        Sampled sampled = read_column(result, i + 1, columns->pdata[i]);
        g_array_append_val(sample->columns, sampled);
    }
    return sample;
}

void sample_free(Sample *sample) {
    g_free(sample->times);
    g_array_unref(sample->columns);
    g_free(sample);
}

const Sampled *sample_find(const Sample *sample, const Column *column) {
    for (guint i = 0; i < sample->columns->len; i++) {
        if (g_array_index(sample->columns, Sampled, i).column == column)
            return &g_array_index(sample->columns, Sampled, i);
    }
    return NULL;
}

double sample_dependence(const Sample *sample, const guint *a, guint a_codes, const guint *b) {
    g_autofree guint *last_seen = g_new0(guint, a_codes + 1);
    double repeats = 0, agreements = 0;
    for (guint row = 0; row < sample->rows; row++) {
        repeats += last_seen[a[row]] != 0;
        agreements += last_seen[a[row]] == b[row] + 1;
        last_seen[a[row]] = b[row] + 1;
    }
    return repeats >= 10 ? agreements / repeats : 0;
}
