#include "net/sse.h"

#include <string.h>

struct SseParser {
    SseHandler handler;
    gpointer context;
    GString *line, *data;
    gboolean after_carriage_return;
};

SseParser *sse_parser_new(SseHandler handler, gpointer context) {
    SseParser *parser = g_new(SseParser, 1);
    *parser = (SseParser){handler, context, g_string_new(NULL), g_string_new(NULL)};
    return parser;
}

void sse_parser_free(SseParser *parser) {
    g_string_free(parser->line, TRUE);
    g_string_free(parser->data, TRUE);
    g_free(parser);
}

static gboolean end_line(SseParser *parser, GError **error) {
    gboolean handled = TRUE;
    const char *line = parser->line->str;
    if (!strncmp(line, "\xef\xbb\xbf", 3))
        line += 3;
    if (!strncmp(line, "data:", 5)) {
        if (parser->data->len)
            g_string_append_c(parser->data, '\n');
        g_string_append(parser->data, line + 5 + (line[5] == ' '));
    } else if (!*line && parser->data->len) {
        handled = parser->handler(parser->data->str, parser->context, error);
        g_string_truncate(parser->data, 0);
    }
    g_string_truncate(parser->line, 0);
    return handled;
}

gboolean sse_parser_feed(SseParser *parser, const char *bytes, gsize size, GError **error) {
    for (gsize i = 0; i < size; i++) {
        gboolean completes_crlf = parser->after_carriage_return && bytes[i] == '\n';
        parser->after_carriage_return = bytes[i] == '\r';
        if (bytes[i] != '\r' && bytes[i] != '\n')
            g_string_append_c(parser->line, bytes[i]);
        else if (!completes_crlf && !end_line(parser, error))
            return FALSE;
    }
    return TRUE;
}

gboolean sse_parser_finish(SseParser *parser, GError **error) {
    return sse_parser_feed(parser, "\n\n\n", 3, error);
}
