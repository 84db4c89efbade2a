/* Checks whether a stored run's figures still hold, with no model. */
#pragma once

#include "data/engine.h"
#include "store/store.h"

typedef struct Verifier Verifier;

/* Borrows the engine. Scans are run once, and shared among the briefs. */
Verifier *verifier_new(Engine *engine, GTimeSpan timeout, Cancel *cancel);
void verifier_free(Verifier *verifier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verifier, verifier_free)

/* For each figure: {"entity", "label", "text", "result", "status"}, where the status is "holds",
 * "changed" (with "was" and "now"), "failed" (with "error"), "quoted" or "untraced". */
json_t *verifier_check(Verifier *verifier, const Brief *brief, GError **error);
