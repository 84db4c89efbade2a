/* Events as the store keeps them. */
#pragma once

#include "agent/event.h"

/* NULL for an event that is not kept. */
json_t *step_from_event(const Event *event);
