/* Private temporary folders. */
#pragma once

#include <glib.h>

/* Makes a folder that only this user can open, and returns its path. */
char *scratch_create(GError **error);
void scratch_remove(const char *folder);
