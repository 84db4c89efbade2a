/* Reading a scan's result, and pinning its window and choices so that it can be run again. */
#pragma once

#include "scan/scan.h"

json_t *scan_pin(const ScanSpec *spec, const json_t *scan);
ScanSpec scan_spec_from_pinned(const json_t *pinned);

/* The entities of a scan's result, by value_key(). */
json_t *scan_index_entities(const json_t *scan);

/* A finding's value in each of its own periods. Empty if it has just one, or too many to list. */
json_t *finding_periods(const json_t *finding);
