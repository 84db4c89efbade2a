#include "report/sparkline.h"

#include <math.h>

#define MOST_CELLS 48

void sparkline_append(GString *out, const Terminal *terminal, const json_t *history) {
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const json_t *values = json_get(history, "values");
    gint64 count = (gint64)json_array_size(values), window = json_get_int(history, "window");
    gint64 start = MAX(0, MIN(count - MOST_CELLS, window - 8));
    double low = INFINITY, high = -INFINITY;
    for (gint64 i = start; i < count; i++) {
        const json_t *value = json_array_get(values, i);
        low = json_is_number(value) ? MIN(low, json_number_value(value)) : low;
        high = json_is_number(value) ? MAX(high, json_number_value(value)) : high;
    }
    /* From zero, unless that would flatten a series that never comes near it. */
    low = low > 0 && low < 0.7 * high ? 0 : low;
    for (gint64 i = start; i < count; i++) {
        const json_t *value = json_array_get(values, i);
        gboolean is_finding =
            i >= json_get_int(history, "first") && i <= json_get_int(history, "last");
        long level = high > low && json_is_number(value)
                         ? lround(7 * (json_number_value(value) - low) / (high - low))
                         : 0;
        if (i == window)
            terminal_append(out, terminal, STYLE_DIM, "┊");
        terminal_append(out, terminal, is_finding ? "\033[33m" : STYLE_DIM,
                        json_is_number(value) ? blocks[level] : " ");
    }
}
