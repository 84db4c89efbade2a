/* The scan's results in words. `scan` is its JSON without the entities, and `entity` one of them.
 */
#pragma once

#include "base/json.h"

/* What to call an entity, whose value may be NULL. */
char *findings_entity_label(const json_t *scan, const char *entity);

/* "Mon 4 Feb to Sun 10 Feb 2013", from an object's "start" and "end". */
void findings_append_dates(GString *out, const json_t *span, gboolean with_year);

/* What a finding is about, as plain text: "rows where channel = 'phone'". */
void findings_append_subject(GString *out, const json_t *finding);
/* What happened, when and by how much, in Markdown. */
void findings_append_gist(GString *out, const json_t *finding);
/* "all 3 entities" or "4 of 5 entities", from a finding's "shared". */
void findings_append_sharers(GString *out, const json_t *shared);

/* The same measure of the same segment, moving the same way. */
gboolean findings_are_alike(const json_t *a, const json_t *b);

/* A short summary and the ranked findings, in Markdown. */
void findings_append_list(GString *out, const json_t *entity);
/* The Markdown brief that stands when no model writes one. */
char *findings_brief(const json_t *entity);

/* What a model is told of the scan as a whole, and of one entity. */
void findings_append_method_for_model(GString *out, const json_t *scan);
void findings_append_for_model(GString *out, const json_t *entity);

/* A Markdown line with the window, the baseline and the age of the newest row at time `now`. */
void findings_append_window(GString *out, const json_t *scan, gint64 now);
