#include "data/handles.h"

#include "base/error.h"
#include "data/sql_text.h"

#include <string.h>

struct Handles {
    GPtrArray *list;
};

static void handle_free(gpointer data) {
    Handle *handle = data;
    g_free(handle->name);
    g_free(handle->sql);
    result_unref(handle->result);
    g_ptr_array_unref(handle->inputs);
    g_free(handle);
}

Handles *handles_new(void) {
    Handles *handles = g_new(Handles, 1);
    handles->list = g_ptr_array_new_with_free_func(handle_free);
    return handles;
}

void handles_free(Handles *handles) {
    g_ptr_array_unref(handles->list);
    g_free(handles);
}

const Handle *handles_find(const Handles *handles, const char *name, GError **error) {
    guint count = handles->list->len;
    guint64 number = g_ascii_strtoull(name + strcspn(name, "0123456789"), NULL, 10);
    g_autofree char *wanted = g_strdup_printf("Out[%" G_GUINT64_FORMAT "]", number);
    for (guint i = 0; i < count; i++) {
        if (g_str_equal(((const Handle *)handles->list->pdata[i])->name, wanted))
            return handles->list->pdata[i];
    }
    if (!count)
        return fail_null(error, ERROR_QUERY, "There is no %s: no query has returned yet.", name);
    return fail_null(error, ERROR_QUERY, "There is no %s. The newest result is Out[%u].", name,
                     count);
}

/* A place where the SQL spells a handle's name. */
typedef struct {
    const char *start, *end;
    const char *number;   /* its digits, in the SQL */
    gboolean names_table; /* else it may be a qualifier, as in Out[1].total */
} Mention;

static gboolean read_mention(const Token *token, Mention *mention) {
    if (token_is(token, "out") && token_is(token + 1, "[") && token[2].kind == TOKEN_NUMBER &&
        token_is(token + 3, "]")) {
        *mention = (Mention){token->start, token[3].start + 1, token[2].start};
        return TRUE;
    }
    gboolean quoted = token->kind == TOKEN_QUOTED_NAME || token->kind == TOKEN_STRING;
    if (!quoted || token->length < 8 || g_ascii_strncasecmp(token->start + 1, "out[", 4) != 0)
        return FALSE;
    *mention = (Mention){token->start, token->start + token->length, token->start + 5};
    return mention->number + strspn(mention->number, "0123456789") == mention->end - 2;
}

/* What the tokens so far say about one level of brackets. */
typedef struct {
    gboolean in_from_clause;
    gboolean from_is_argument; /* as in extract(year FROM x) */
} Level;

/* Whether a table's name can follow this token. Out[1] anywhere else indexes a list column. */
static gboolean precedes_table(const Token *token, const Token *previous, gboolean was_table_place,
                               GArray *levels) {
    static const char *const openers[] = {"join",  "describe", "desc",  "summarize", "show",
                                          "pivot", "unpivot",  "table", NULL};
    static const char *const later_clauses[] = {"select", "where",  "group",   "having", "order",
                                                "limit",  "window", "qualify", "values", NULL};
    static const char *const take_from[] = {"extract", "substring", "trim", "overlay", NULL};
    Level *level = &g_array_index(levels, Level, levels->len - 1);
    if (token_is_any(token, (const char *[]){"(", "[", "{", NULL})) {
        Level inner = {was_table_place, token_is_any(previous, take_from)};
        g_array_append_val(levels, inner);
        return was_table_place;
    }
    if (token_is_any(token, (const char *[]){")", "]", "}", NULL}) && levels->len > 1)
        g_array_set_size(levels, levels->len - 1);
    else if (token_is(token, "from") && !level->from_is_argument && !token_is(previous, "distinct"))
        return level->in_from_clause = TRUE;
    else if (token_is_any(token, later_clauses))
        level->in_from_clause = FALSE;
    else if (token_is(token, ",") || token_is(token, ":"))
        return level->in_from_clause;
    return token_is_any(token, openers);
}

static GArray *find_mentions(const char *sql) {
    GArray *mentions = g_array_new(FALSE, FALSE, sizeof(Mention));
    g_autoptr(GArray) tokens = sql_tokenize(sql);
    g_autoptr(GArray) levels = g_array_new(FALSE, TRUE, sizeof(Level));
    g_array_set_size(levels, 1);
    gboolean table_place = FALSE;
    const Token *previous = &(Token){0};
    for (const Token *token = (Token *)tokens->data; token->length; previous = token++) {
        Mention mention;
        if (read_mention(token, &mention) && !token_is(previous, ".")) {
            mention.names_table = table_place;
            if (table_place || (token->kind == TOKEN_WORD && token_is(token + 4, ".")))
                g_array_append_val(mentions, mention);
        }
        table_place = precedes_table(token, previous, table_place, levels);
    }
    return mentions;
}

static gboolean has_input(const GArray *inputs, const Handle *handle) {
    for (guint i = 0; i < inputs->len; i++) {
        if (g_array_index(inputs, QueryInput, i).result == handle->result)
            return TRUE;
    }
    return FALSE;
}

static const Handle *mentioned_handle(const Handles *handles, const Mention *mention,
                                      GError **error) {
    int digits = (int)strspn(mention->number, "0123456789");
    g_autofree char *name = g_strdup_printf("Out[%.*s]", digits, mention->number);
    return handles_find(handles, name, error);
}

/* Returns the SQL with each handle's name quoted, and lists those handles in `inputs`. */
static char *quote_handles(const Handles *handles, const char *sql, GArray *inputs,
                           GError **error) {
    g_autoptr(GArray) mentions = find_mentions(sql);
    for (guint i = 0; i < mentions->len; i++) {
        const Mention *mention = &g_array_index(mentions, Mention, i);
        if (!mention->names_table)
            continue;
        const Handle *handle = mentioned_handle(handles, mention, error);
        if (!handle)
            return NULL;
        if (!has_input(inputs, handle))
            g_array_append_vals(inputs, &(QueryInput){handle->name, handle->result}, 1);
    }
    GString *quoted = g_string_new(NULL);
    for (guint i = 0; i < mentions->len; i++) {
        const Mention *mention = &g_array_index(mentions, Mention, i);
        const Handle *handle = mentioned_handle(handles, mention, NULL);
        if (!handle || !has_input(inputs, handle))
            continue;
        g_string_append_len(quoted, sql, mention->start - sql);
        sql_append_name(quoted, handle->name);
        sql = mention->end;
    }
    return g_string_free(g_string_append(quoted, sql), FALSE);
}

const Handle *handles_query_as(Handles *handles, const char *name, Engine *engine, const char *sql,
                               GTimeSpan timeout, Cancel *cancel, GError **error) {
    g_autoptr(GArray) inputs = g_array_new(FALSE, FALSE, sizeof(QueryInput));
    g_autofree char *quoted = quote_handles(handles, sql, inputs, error);
    Result *result =
        quoted ? engine->query(engine, &(Query){quoted, inputs, timeout}, cancel, error) : NULL;
    if (!result)
        return NULL;
    Handle *handle = g_new(Handle, 1);
    *handle = (Handle){g_strdup(name), g_strdup(sql), result, g_ptr_array_new()};
    for (guint i = 0; i < inputs->len; i++)
        g_ptr_array_add(
            handle->inputs,
            (gpointer)handles_find(handles, g_array_index(inputs, QueryInput, i).name, NULL));
    g_ptr_array_add(handles->list, handle);
    return handle;
}

const Handle *handles_query(Handles *handles, Engine *engine, const char *sql, GTimeSpan timeout,
                            Cancel *cancel, GError **error) {
    g_autofree char *name = g_strdup_printf("Out[%u]", handles->list->len + 1);
    return handles_query_as(handles, name, engine, sql, timeout, cancel, error);
}
