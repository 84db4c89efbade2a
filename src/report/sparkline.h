/* A finding's history in one line of block characters. */
#pragma once

#include "base/json.h"
#include "report/terminal.h"

/* A bar parts the baseline from the window. With colour, the finding's own periods stand out. */
void sparkline_append(GString *out, const Terminal *terminal, const json_t *history);
