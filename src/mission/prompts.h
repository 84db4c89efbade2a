/* What the model is told. All that entities share is in the system prompt. */
#pragma once

#include "mission/mission.h"
#include "store/store.h"

char *prompts_system(const Mission *mission, const Run *run, Engine *engine, Cancel *cancel,
                     GError **error);
char *prompts_request(const Mission *mission, const Run *run, const Brief *brief);
