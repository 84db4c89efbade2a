#include "eval/expected.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>

#define MOST_VALUES 50

static void expected_free(gpointer data) {
    Expected *expected = data;
    g_free(expected->text);
    g_hash_table_unref(expected->rivals);
    g_free(expected);
}

GPtrArray *expected_list_new(void) {
    return g_ptr_array_new_with_free_func(expected_free);
}

/* Lends the new entry, which is a date or a name. */
static Expected *add_text(GPtrArray *list, const char *text) {
    Expected *expected = g_new0(Expected, 1);
    gboolean is_date =
        g_regex_match_simple("^\\d{4}-\\d\\d-\\d\\d( 00:00:00([-+][\\d:]+)?)?$", text, 0, 0);
    expected->kind = is_date ? EXPECT_DATE : EXPECT_NAME;
    expected->text = is_date ? g_strndup(text, strlen("2000-01-01")) : g_strstrip(g_strdup(text));
    if (g_strv_contains((const char *[]){"true", "false", NULL}, text))
        g_set_str(&expected->text, *text == 't' ? "yes" : "no");
    expected->rivals = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_add(list, expected);
    return expected;
}

double quantity_last_digit(const Quantity *quantity, const char *text) {
    g_autoptr(GString) digits = g_string_new(NULL);
    for (const char *c = text + quantity->start; c < text + quantity->end && *c != ' '; c++) {
        if (g_ascii_isdigit(*c) || *c == '.')
            g_string_append_c(digits, *c);
    }
    const char *point = strchr(digits->str, '.');
    double step = point ? pow(10, -(double)strlen(point + 1)) : 1;
    double scale = log10(quantity->value / g_ascii_strtod(digits->str, NULL));
    /* Zero, words and forms such as "1 in 30" or "2e-5" are left to the quantity's own range. */
    return fabs(scale - round(scale)) < 1e-9 ? step * pow(10, round(scale))
                                             : quantity->high - quantity->low;
}

void expected_add_written(GPtrArray *list, const char *text, gboolean is_quoted) {
    Expected *expected = add_text(list, text);
    text = expected->text;
    g_autoptr(GArray) quantities = quantities_find(text);
    if (quantities->len != 1 || (is_quoted && !text[strspn(text, "0123456789")]))
        return;
    const Quantity *quantity = &g_array_index(quantities, Quantity, 0);
    if (quantity->start || !g_regex_match_simple("^( [a-z]+)*$", text + quantity->end, 0, 0))
        return;
    expected->kind = EXPECT_NUMBER;
    expected->value = quantity->sign < 0 ? -quantity->value : quantity->value;
    expected->last_digit = quantity_last_digit(quantity, text);
    expected->unit = quantity->unit;
    expected->unit_size = quantity->unit_size;
}

static void set_computed_number(Expected *expected, const Column *column, const char *unit) {
    expected->kind = EXPECT_NUMBER;
    expected->value = g_ascii_strtod(expected->text, NULL);
    expected->is_whole = column->kind == TYPE_INTEGER;
    if (!unit)
        return;
    /* Read as an answer would write it, so that both know the same units. */
    g_autofree char *sample =
        g_str_equal(unit, "$") ? g_strdup("$1") : g_strconcat("1 ", unit, NULL);
    g_autoptr(GArray) quantities = quantities_find(sample);
    if (quantities->len) {
        expected->unit = g_array_index(quantities, Quantity, 0).unit;
        expected->unit_size = g_array_index(quantities, Quantity, 0).unit_size;
    }
    g_autofree char *bare = expected->text;
    expected->text = g_strconcat(bare, " ", unit, NULL);
}

gboolean expected_add_result(GPtrArray *list, const Result *result, const char *unit,
                             GError **error) {
    gsize rows = result_row_count(result);
    guint columns = result_column_count(result);
    if (!rows || (rows > 1 && columns > 1) || rows * columns > MOST_VALUES)
        return fail(error, ERROR_USAGE,
                    "The reference query gives %zu rows of %u columns. Make it give one row or one "
                    "column, of 1 to %d values.",
                    rows, columns, MOST_VALUES);
    for (gsize i = 0; i < rows * columns; i++) {
        const Column *column = result_column(result, i % columns);
        const char *text = result_text(result, i / columns, i % columns);
        if (text_is_blank(text) ||
            (column_is_numeric(column) && !isfinite(g_ascii_strtod(text, NULL))))
            return fail(
                error, ERROR_USAGE,
                "The reference query gives %s, which no answer can state. Check it with smew sql.",
                !text                 ? "NULL"
                : text_is_blank(text) ? "blank text"
                                      : text);
        Expected *expected = add_text(list, text);
        if (column_is_numeric(column))
            set_computed_number(expected, column, unit);
    }
    return TRUE;
}
