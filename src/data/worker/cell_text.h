/* The SQL that turns a value into a result's text, and that text back into the same value.
 *
 * DuckDB's own text serves, except for a list, struct or map that holds strings: its parser
 * misreads some of what it prints, such as [{'a': ']'}]. Those values are written as JSON. */
#pragma once

#include <glib.h>

/* Each appends an expression over the column at `position`, counted from 1. */
void cell_text_append_writer(GString *sql, guint position, const char *type);
/* A type that text cannot carry stays text rather than change: a UNION or VARIANT would lose its
 * tag, and a struct without field names has no name as a type. */
void cell_text_append_reader(GString *sql, guint position, const char *type);
