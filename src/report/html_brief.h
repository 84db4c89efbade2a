/* One brief on the page, with its charts and the evidence for its figures. */
#pragma once

#include "store/store.h"

/* A quiet brief comes folded to its name. */
void html_append_brief(GString *out, const Run *run, const Brief *brief);
/* Its entry in the index, which links to it. */
void html_append_index_entry(GString *out, const Brief *brief);

/* How many of its figures have this status. */
guint html_count_figures(const Brief *brief, const char *status);
/* "failed" or "not finished": a status in the reader's words. */
const char *html_status_words(BriefStatus status);
