/* Checks each figure of an answer against what the model was shown. docs/figures.md has the rules.
 */
#pragma once

#include "evidence/ledger.h"

typedef struct {
    char *markdown; /* with each figure that is not traced marked as such */
    json_t *figures;
    guint untraced;
} Tracing;

void tracing_clear(Tracing *tracing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tracing, tracing_clear)

Tracing trace_answer(Ledger *ledger, const char *markdown);

/* For text that smew wrote itself from the ledger's values: links its figures, and marks nothing.
 */
Tracing trace_own_text(Ledger *ledger, const char *markdown);

/* Lists the untraced figures and their reasons, a line each. */
void tracing_append_faults(GString *out, const Tracing *tracing);
