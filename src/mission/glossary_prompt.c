/* The glossary as the model reads it: one line for each term. */
#include "mission/glossary.h"

#include "base/text.h"
#include "data/sql_text.h"

static void append_meaning(GString *out, const Term *term) {
    if (term->unit)
        g_string_append_printf(out, ", in %s", term->unit);
    if (!text_is_blank(term->description)) {
        g_autofree char *line = text_one_line(term->description, G_MAXINT);
        g_string_append_printf(out, ": %s", line);
    }
}

static void append_table(GString *out, const Term *table) {
    append_meaning(g_string_append(out, table->name.text), table);
    for (guint i = 0; i < table->columns->len; i++) {
        const Term *column = table->columns->pdata[i];
        sql_append_name(g_string_append(out, "\n  "), column->name.text);
        append_meaning(out, column);
    }
}

static void append_metric(GString *out, const Term *metric) {
    g_autofree char *sql = sql_without_comments(metric->sql.text);
    g_string_append_printf(out, "%s = %s", metric->name.text, sql);
    if (metric->table.text)
        g_string_append_printf(out, " FROM %s", metric->table.text);
    append_meaning(out, metric);
}

static void append_query(GString *out, const Term *query) {
    g_autofree char *sql = sql_without_comments(query->sql.text);
    append_meaning(g_string_append(out, query->name.text), query);
    g_string_append_printf(out, "\n  %s", sql);
}

static void append_section(GString *out, const char *heading, const GPtrArray *terms,
                           void (*append)(GString *, const Term *)) {
    if (terms->len)
        g_string_append_printf(out, "\n%s:\n", heading);
    for (guint i = 0; i < terms->len; i++) {
        append(out, terms->pdata[i]);
        g_string_append_c(out, '\n');
    }
}

void glossary_append_for_model(GString *out, const Glossary *glossary) {
    append_section(out, "What the data means", glossary->tables, append_table);
    append_section(out, "Metrics (use these definitions)", glossary->metrics, append_metric);
    append_section(out, "Known-good queries", glossary->queries, append_query);
}
