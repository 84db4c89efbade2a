/* Text for a web page. Nothing in the input can become markup, or reorder what is around it. */
#pragma once

#include "base/json.h"

/* Appends text, with known secrets masked, for an element or a quoted attribute. NULL is empty. */
void html_append_text(GString *out, const char *text);
/* Appends trusted markup, with each %s replaced by untrusted text. It takes no other conversion. */
void html_append(GString *out, const char *markup, ...) G_GNUC_PRINTF(2, 3);
/* A fold that opens to a query. */
void html_append_sql(GString *out, const char *summary, const char *sql);
/* An element that holds data for the page's script. */
void html_append_data(GString *out, const json_t *data);
