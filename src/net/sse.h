/* Splits a server-sent event stream into its events, however the bytes arrive. */
#pragma once

#include <glib.h>

/* `data` holds the event's data lines, joined by line feeds. */
typedef gboolean (*SseHandler)(const char *data, gpointer context, GError **error);

typedef struct SseParser SseParser;

SseParser *sse_parser_new(SseHandler handler, gpointer context);
void sse_parser_free(SseParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SseParser, sse_parser_free)

gboolean sse_parser_feed(SseParser *parser, const char *bytes, gsize size, GError **error);
/* Delivers a last event that the server did not end with a blank line. */
gboolean sse_parser_finish(SseParser *parser, GError **error);
