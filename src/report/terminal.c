#include "report/terminal.h"

#include "base/text.h"

#include <string.h>

/* One long cell should not push every other row's cells off the screen. */
#define WIDEST_PADDING 80

void terminal_append(GString *out, const Terminal *terminal, const char *style, const char *text) {
    gboolean styled = terminal->colour && style && *style;
    g_string_append(out, styled ? style : "");
    text_append_inert(out, text, -1);
    g_string_append(out, styled ? STYLE_RESET : "");
}

gsize terminal_width(const char *styled) {
    gsize width = 0;
    while (*styled) {
        gsize length = strcspn(styled, "\033");
        width += text_width(styled, length);
        styled += length;
        if (*styled)
            styled += strcspn(styled, "m") + 1;
    }
    return width;
}

struct Grid {
    guint columns;
    gboolean *right_aligned;
    gsize *widths;
    GStringChunk *text;
    GPtrArray *cells;
};

Grid *grid_new(guint columns) {
    Grid *grid = g_new(Grid, 1);
    *grid = (Grid){columns, g_new0(gboolean, columns), g_new0(gsize, columns),
                   g_string_chunk_new(1 << 16), g_ptr_array_new()};
    return grid;
}

void grid_free(Grid *grid) {
    g_free(grid->right_aligned);
    g_free(grid->widths);
    g_string_chunk_free(grid->text);
    g_ptr_array_unref(grid->cells);
    g_free(grid);
}

void grid_align_right(Grid *grid, guint column) {
    grid->right_aligned[column] = TRUE;
}

void grid_add_styled(Grid *grid, const char *styled) {
    gsize *widest = &grid->widths[grid->cells->len % grid->columns];
    gsize width = terminal_width(styled);
    *widest = MAX(*widest, MIN(width, WIDEST_PADDING));
    g_ptr_array_add(grid->cells, g_string_chunk_insert(grid->text, styled));
}

void grid_add(Grid *grid, const char *text, gssize length) {
    g_autoptr(GString) cell = g_string_new(NULL);
    text_append_inert(cell, text, length);
    if (strpbrk(cell->str, "\n\t")) {
        g_string_replace(cell, "\n", "\\n", 0);
        g_string_replace(cell, "\t", "\\t", 0);
    }
    grid_add_styled(grid, cell->str);
}

static void append_repeated(GString *out, const char *text, gsize times) {
    while (times--)
        g_string_append(out, text);
}

static void append_rule(GString *out, const Terminal *terminal, const Grid *grid) {
    g_autoptr(GString) rule = g_string_new(NULL);
    for (guint i = 0; i < grid->columns; i++) {
        g_string_append(rule, i ? "  " : "");
        append_repeated(rule, "─", grid->widths[i]);
    }
    terminal_append(out, terminal, STYLE_DIM, rule->str);
    g_string_append_c(out, '\n');
}

void grid_print(GString *out, const Terminal *terminal, const Grid *grid) {
    for (guint i = 0; i < grid->cells->len; i++) {
        guint column = i % grid->columns;
        gboolean last = column + 1 == grid->columns, bold = i < grid->columns && terminal->colour;
        const char *cell = grid->cells->pdata[i];
        gsize width = terminal_width(cell);
        gsize padding = grid->widths[column] - MIN(width, grid->widths[column]);
        append_repeated(out, " ", grid->right_aligned[column] ? padding : 0);
        g_string_append(out, bold ? STYLE_BOLD : "");
        g_string_append(out, cell);
        g_string_append(out, bold ? STYLE_RESET : "");
        append_repeated(out, " ", grid->right_aligned[column] || last ? 0 : padding);
        g_string_append(out, last ? "\n" : "  ");
        if (i + 1 == grid->columns)
            append_rule(out, terminal, grid);
    }
}
