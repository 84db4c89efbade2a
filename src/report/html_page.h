/* A stored run as one web page, which loads nothing. Briefs are read and written one at a time. */
#pragma once

#include "base/cancel.h"
#include "store/store.h"

/* Writes the file whole, or leaves what was there. */
gboolean html_page_save(const char *path, Store *store, const Run *run, Cancel *cancel,
                        GError **error);
