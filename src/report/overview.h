/* What opens a run: how many entities changed, what they share, and the largest changes of the
 * rest. */
#pragma once

#include "base/json.h"

typedef struct Overview Overview;

Overview *overview_new(void);
void overview_free(Overview *overview);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Overview, overview_free)

/* `entity` is one of the scan's. */
void overview_add(Overview *overview, const char *label, const json_t *entity);
/* Appends Markdown, or nothing if there is only one entity. */
void overview_append(GString *out, const Overview *overview);
