#include "report/markdown.h"

#include "base/text.h"

#include <cmark-gfm-extension_api.h>
#include <string.h>

/* The header that declares these includes a config.h that is not installed. */
void cmark_gfm_core_extensions_ensure_registered(void);
uint16_t cmark_gfm_extensions_get_table_columns(cmark_node *node);
uint8_t *cmark_gfm_extensions_get_table_alignments(cmark_node *node);

static gpointer find_table_extension(G_GNUC_UNUSED gpointer data) {
    cmark_gfm_core_extensions_ensure_registered();
    return cmark_find_syntax_extension("table");
}

cmark_node *markdown_parse(const char *text) {
    static GOnce once = G_ONCE_INIT;
    /* The parser keeps tables of special characters in globals. */
    static GMutex lock;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&lock);
    cmark_parser *parser = cmark_parser_new(CMARK_OPT_VALIDATE_UTF8);
    cmark_parser_attach_syntax_extension(parser, g_once(&once, find_table_extension, NULL));
    cmark_parser_feed(parser, text, strlen(text));
    cmark_node *document = cmark_parser_finish(parser);
    cmark_parser_free(parser);
    return document;
}

gboolean markdown_node_is(cmark_node *node, const char *kind) {
    return g_str_equal(cmark_node_get_type_string(node), kind);
}

char markdown_table_alignment(cmark_node *table, guint column) {
    return column < cmark_gfm_extensions_get_table_columns(table)
               ? (char)cmark_gfm_extensions_get_table_alignments(table)[column]
               : 0;
}

void markdown_append_text(GString *out, const char *text) {
    g_autofree char *line = text_one_line(text, G_MAXINT);
    for (const char *c = line; *c; c++) {
        gboolean inside_word = c > line && g_ascii_isalnum(c[-1]) && g_ascii_isalnum(c[1]);
        gboolean opens_block = c == line && strchr("#>-+=", *c);
        if (strchr("\\`*[]<|~", *c) || (*c == '_' && !inside_word) || opens_block ||
            (*c == '&' && c[1] != ' '))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *c);
    }
}
