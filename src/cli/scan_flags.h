/* The flags that describe a scan. */
#pragma once

#include "cli/command.h"

extern const Flag time_flag, by_flag, window_flag, until_flag, dimensions_flag, measure_flag,
    where_flag, table_flag, timezone_flag;

#define SCAN_FLAGS                                                                                 \
    &time_flag, &by_flag, &window_flag, &until_flag, &dimensions_flag, &measure_flag, &where_flag, \
        &table_flag, &timezone_flag

gboolean scan_flags_read(const Invocation *invocation, ScanSpec *spec, GError **error);
