/* Prints a scan's findings for a person. */
#pragma once

#include "base/json.h"

/* The whole result of smew scan. */
void scan_view_print(const json_t *scan);

/* One line for each finding: its number, its history as a sparkline, and what it is. */
void scan_view_append_sparklines(GString *out, const json_t *findings);
