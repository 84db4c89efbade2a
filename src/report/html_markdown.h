/* Hostile Markdown as HTML. Raw HTML stays text, no image loads, and a link shows its target. */
#pragma once

#include "base/json.h"

/* Each of `figures`, which may be NULL, becomes a button that holds its place in that list. */
void html_append_markdown(GString *out, const char *markdown, const json_t *figures);
