/* What smew export and smew sql --output share. */
#pragma once

#include "cli/command.h"

/* Writes the file, and says what it holds. */
ExitStatus export_and_report(const Invocation *invocation, const Result *result, Engine *engine,
                             const char *path, GError **error);
