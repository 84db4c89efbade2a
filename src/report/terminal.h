/* Text for a terminal. Nothing in the input can steer it. */
#pragma once

#include <glib.h>

typedef struct {
    gboolean colour;
    guint width; /* at which paragraphs wrap; 0 for never */
} Terminal;

#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
#define STYLE_RED "\033[31m"
#define STYLE_RESET "\033[0m"

/* Appends the text, made inert, in the style if the terminal has colour. */
void terminal_append(GString *out, const Terminal *terminal, const char *style, const char *text);

void terminal_append_markdown(GString *out, const Terminal *terminal, const char *markdown);

/* Columns that text takes, leaving out its styles. */
gsize terminal_width(const char *styled);

/* Rows of cells, printed in aligned columns. The first row is the header. */
typedef struct Grid Grid;

Grid *grid_new(guint columns);
void grid_free(Grid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Grid, grid_free)

void grid_align_right(Grid *grid, guint column);
/* Adds the next cell, made inert and kept to one line. */
void grid_add(Grid *grid, const char *text, gssize length);
/* Adds the next cell from text that terminal_append() made. */
void grid_add_styled(Grid *grid, const char *styled);
void grid_print(GString *out, const Terminal *terminal, const Grid *grid);
