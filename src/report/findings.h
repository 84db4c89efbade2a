/* The scan's results in words. `scan` is its JSON without the entities, and `entity` one of them.
 */
#pragma once

#include "base/json.h"

/* What to call an entity, whose value may be NULL. */
char *findings_entity_label(const json_t *scan, const char *entity);

/* "Mon 4 Feb to Sun 10 Feb 2013", from an object's "start" and "end". */
void findings_append_dates(GString *out, const json_t *span, gboolean with_year);

/* One finding as a sentence: in Markdown for a reader, or as plain text with ISO dates for a model.
 */
void findings_append_sentence(GString *out, const json_t *finding, gboolean for_reader);

/* The Markdown brief that stands when no model writes one. */
char *findings_brief(const json_t *entity);

/* What a model is told of the scan as a whole, and of one entity. */
void findings_append_method_for_model(GString *out, const json_t *scan);
void findings_append_for_model(GString *out, const json_t *entity);

/* A Markdown line with the window, the baseline and the age of the newest row at time `now`. */
void findings_append_window(GString *out, const json_t *scan, gint64 now);
