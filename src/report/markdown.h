/* Reading and writing GitHub's Markdown. */
#pragma once

#include <cmark-gfm.h>
#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cmark_node, cmark_node_free)

/* With tables. */
cmark_node *markdown_parse(const char *text);
/* Tests for the kinds that extensions add, such as "table". */
gboolean markdown_node_is(cmark_node *node, const char *kind);
/* 'l', 'c', 'r' or 0. */
char markdown_table_alignment(cmark_node *table, guint column);

/* Appends text so that it renders as itself, on one line. */
void markdown_append_text(GString *out, const char *text);
