/* How an answer is built: its lines, sentences, clauses, lists and tables. */
#pragma once

#include <glib.h>

typedef struct {
    gsize start, end;
} Span;

typedef struct {
    Span span;
    int parent;  /* the heading, lead-in or outer list item that it stands under, or -1 */
    int header;  /* for a row of a table, the table's first line; else -1 */
    guint block; /* its paragraph, list or table */
} Line;

/* In a table, a row is a sentence and a cell is a clause. */
typedef struct {
    char *text;                          /* see quantity_plain_text() */
    GArray *lines, *sentences, *clauses; /* of Line, Span and Span, in order */
} Layout;

Layout *layout_new(const char *markdown);
void layout_free(Layout *layout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Layout, layout_free)

const Line *layout_line(const Layout *layout, gsize position);
Span layout_sentence(const Layout *layout, gsize position);
Span layout_clause(const Layout *layout, gsize position);
/* The header cell above a position in a table. Empty elsewhere. */
Span layout_column_header(const Layout *layout, gsize position);

static inline gboolean span_holds(Span span, gsize position) {
    return position >= span.start && position < span.end;
}
