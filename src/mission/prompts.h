/* What the model is told. All that entities share is in the system prompt. */
#pragma once

#include "evidence/ledger.h"
#include "mission/mission.h"
#include "store/store.h"

/* Adds to the list `profile` what it tells of the tables, for ledger_note_profile(). */
char *prompts_system(const Mission *mission, const Run *run, json_t *profile, Engine *engine,
                     Cancel *cancel, GError **error);
char *prompts_request(const Mission *mission, const Run *run, const Brief *brief);
/* Notes the words in both prompts that are the user's own. */
void prompts_note_stated(Ledger *ledger, const Mission *mission, const Run *run,
                         const Brief *brief);
