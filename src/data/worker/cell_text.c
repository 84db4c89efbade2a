#include "data/worker/cell_text.h"

#include "data/sql_text.h"

typedef struct {
    GString *carrier; /* the same shape, with VARCHAR for each part that JSON would change */
    gboolean nested, holds_strings, irreversible;
} Shape;

static void shape_clear(Shape *shape) {
    g_string_free(shape->carrier, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Shape, shape_clear)

static gboolean ends_name(const Token *token) {
    return !token->length || token_is_any(token, (const char *[]){",", ")", "[", NULL});
}

/* Each read_ function returns the token after what it read. */

static const Token *read_type(Shape *shape, const Token *token);

static const Token *read_scalar(Shape *shape, const Token *token) {
    static const char *const exact_in_json[] = {"BOOLEAN", "TINYINT", "SMALLINT", "INTEGER",
                                                "BIGINT",  "DOUBLE",  NULL};
    shape->holds_strings |=
        token_is_any(token, (const char *[]){"VARCHAR", "BLOB", "ENUM", "JSON", NULL});
    shape->irreversible |=
        token_is_any(token, (const char *[]){"UNION", "VARIANT", "\"NULL\"", NULL});
    if (token_is_any(token, exact_in_json))
        g_string_append_len(shape->carrier, token->start, (gssize)token->length);
    else
        g_string_append(shape->carrier, "VARCHAR");
    for (int depth = 0; depth ? token->length != 0 : !ends_name(token); token++)
        depth += token_is(token, "(") - token_is(token, ")");
    return token;
}

static const Token *read_field_name(Shape *shape, const Token *token) {
    if (ends_name(token) || ends_name(token + 1) ||
        token_is_any(token + 1, (const char *[]){"(", "WITH", NULL})) {
        shape->irreversible = TRUE;
        return token;
    }
    shape->holds_strings |= token->kind == TOKEN_QUOTED_NAME;
    g_string_append_printf(shape->carrier, "%.*s ", (int)token->length, token->start);
    return token + 1;
}

static const Token *read_members(Shape *shape, const Token *token) {
    gboolean named = token_is(token++, "STRUCT");
    shape->nested = TRUE;
    g_string_append(shape->carrier, named ? "STRUCT" : "MAP");
    while (token_is(token, "(") || token_is(token, ",")) {
        g_string_append_c(shape->carrier, *token++->start);
        token = read_type(shape, named ? read_field_name(shape, token) : token);
    }
    g_string_append_c(shape->carrier, ')');
    return token + token_is(token, ")");
}

static const Token *read_type(Shape *shape, const Token *token) {
    token = token_is(token, "STRUCT") || token_is(token, "MAP") ? read_members(shape, token)
                                                                : read_scalar(shape, token);
    for (; token_is(token, "["); token += token[1].kind == TOKEN_NUMBER ? 3 : 2) {
        shape->nested = TRUE;
        g_string_append(shape->carrier, "[]");
    }
    return token;
}

static Shape shape_of(const char *type) {
    Shape shape = {g_string_new(NULL)};
    g_autoptr(GArray) tokens = sql_tokenize(type);
    read_type(&shape, (const Token *)tokens->data);
    return shape;
}

static gboolean goes_as_json(const Shape *shape) {
    return shape->nested && shape->holds_strings && !shape->irreversible;
}

/* Until 1972 a zone's offset could have seconds, which DuckDB leaves out. UTC is exact. */
static void append_instant_writer(GString *sql, guint position) {
    g_string_append_printf(sql,
                           "CASE WHEN #%u < '1973-01-01' AND #%u::VARCHAR::TIMESTAMPTZ <> #%u "
                           "THEN timezone('UTC', #%u) || '+00' ELSE #%u::VARCHAR END",
                           position, position, position, position, position);
}

void cell_text_append_writer(GString *sql, guint position, const char *type) {
    g_auto(Shape) shape = shape_of(type);
    if (g_str_equal(type, "TIMESTAMP WITH TIME ZONE"))
        append_instant_writer(sql, position);
    else if (goes_as_json(&shape))
        g_string_append_printf(sql, "to_json(#%u::%s)::VARCHAR", position, shape.carrier->str);
    else
        g_string_append_printf(sql, "#%u::VARCHAR", position);
}

void cell_text_append_reader(GString *sql, guint position, const char *type) {
    g_auto(Shape) shape = shape_of(type);
    g_string_append_printf(sql, "#%u", position);
    if (goes_as_json(&shape))
        g_string_append_printf(sql, "::JSON::%s", shape.carrier->str);
    if (!shape.irreversible)
        g_string_append_printf(sql, "::%s", type);
}
