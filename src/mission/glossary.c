/* Reads the glossary from a mission. */
#include "mission/glossary.h"

#include "base/error.h"
#include "mission/keys.h"

/* How one kind of term is written. */
typedef struct {
    const Key *keys;
    gboolean is_sql; /* it needs SQL, and a lone value is that SQL. Otherwise it is a description */
    GPtrArray *terms;
} TermList;

static void term_free(gpointer data) {
    Term *term = data;
    placed_text_clear(&term->name);
    placed_text_clear(&term->table);
    placed_text_clear(&term->sql);
    g_free(term->description);
    g_free(term->unit);
    g_ptr_array_unref(term->columns);
    g_free(term);
}

static GPtrArray *terms_new(void) {
    return g_ptr_array_new_with_free_func(term_free);
}

Glossary *glossary_new(void) {
    Glossary *glossary = g_new(Glossary, 1);
    *glossary = (Glossary){terms_new(), terms_new(), terms_new(), terms_new()};
    return glossary;
}

void glossary_free(Glossary *glossary) {
    g_ptr_array_unref(glossary->tables);
    g_ptr_array_unref(glossary->metrics);
    g_ptr_array_unref(glossary->queries);
    g_ptr_array_unref(glossary->scanned_metrics);
    g_free(glossary);
}

/* Lends the new term. */
static Term *add_term(GPtrArray *terms, FrontMatter *front, const yaml_node_t *name,
                      GError **error) {
    Term *term = g_new0(Term, 1);
    term->columns = terms_new();
    g_ptr_array_add(terms, term);
    if (!front_matter_placed_text(front, name, "A name", &term->name, error))
        return NULL;
    return term->name.text ? term
                           : fail_null(error, ERROR_USAGE, "%s: The name is empty. Write one.",
                                       term->name.place);
}

static gboolean read_term_value(const TermList *list, Term *term, FrontMatter *front,
                                const yaml_node_t *value, GError **error) {
    const char *name = term->name.text;
    if (front_matter_is_null(value))
        return TRUE;
    if (value->type != YAML_SCALAR_NODE)
        return keys_read(front, value, name, "", list->keys, term, error);
    if (list->is_sql)
        return front_matter_placed_text(front, value, name, &term->sql, error);
    return (term->description = front_matter_text(front, value, name, error)) != NULL;
}

static gboolean read_term(FrontMatter *front, const char *name, const yaml_node_t *name_node,
                          const yaml_node_t *value, gpointer context, GError **error) {
    const TermList *list = context;
    Term *term = add_term(list->terms, front, name_node, error);
    return term && read_term_value(list, term, front, value, error) &&
           (!list->is_sql || term->sql.text ||
            fail(error, ERROR_USAGE, "%s: %s has no SQL. Add \"sql:\" under it.", term->name.place,
                 name));
}

static gboolean read_columns(FrontMatter *front, const char *key,
                             G_GNUC_UNUSED const yaml_node_t *key_node, const yaml_node_t *value,
                             gpointer table, GError **error) {
    static const Key keys[] = {
        {"description", AS_TEXT, offsetof(Term, description)},
        {"unit", AS_TEXT, offsetof(Term, unit)},
        {NULL},
    };
    return front_matter_each(front, value, key, read_term,
                             &(TermList){keys, FALSE, ((Term *)table)->columns}, error);
}

gboolean glossary_read(Glossary *glossary, FrontMatter *front, const char *key,
                       const yaml_node_t *value, GError **error) {
    static const Key table_keys[] = {
        {"description", AS_TEXT, offsetof(Term, description)},
        {"columns", AS_NODE, .read_node = read_columns},
        {NULL},
    };
    static const Key metric_keys[] = {
        {"sql", AS_PLACED_TEXT, offsetof(Term, sql)},
        {"table", AS_PLACED_TEXT, offsetof(Term, table)},
        {"unit", AS_TEXT, offsetof(Term, unit)},
        {"description", AS_TEXT, offsetof(Term, description)},
        {NULL},
    };
    static const Key query_keys[] = {
        {"sql", AS_PLACED_TEXT, offsetof(Term, sql)},
        {"description", AS_TEXT, offsetof(Term, description)},
        {NULL},
    };
    TermList list = g_str_equal(key, "tables")    ? (TermList){table_keys, FALSE, glossary->tables}
                    : g_str_equal(key, "metrics") ? (TermList){metric_keys, TRUE, glossary->metrics}
                                                  : (TermList){query_keys, TRUE, glossary->queries};
    return front_matter_each(front, value, key, read_term, &list, error);
}

gboolean glossary_read_scanned_metrics(Glossary *glossary, FrontMatter *front,
                                       const yaml_node_t *list, GError **error) {
    const yaml_node_t *name;
    for (gsize i = 0; (name = front_matter_item(front, list, i)); i++) {
        if (!add_term(glossary->scanned_metrics, front, name, error))
            return FALSE;
    }
    return TRUE;
}

void glossary_set_default_table(Glossary *glossary, const char *table) {
    for (guint i = 0; i < glossary->metrics->len; i++) {
        Term *metric = glossary->metrics->pdata[i];
        if (metric->table.text)
            continue;
        metric->table.text = g_strdup(table);
        g_set_str(&metric->table.place, metric->name.place);
    }
}
