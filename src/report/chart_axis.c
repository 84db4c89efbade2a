#include "report/chart_axis.h"

#include "report/chart.h"

#include <math.h>

#define TICK_STEPS 4

void axis_include(Axis *axis, const json_t *values) {
    for (gsize i = 0; i < json_array_size(values); i++) {
        axis->low = fmin(axis->low, chart_number(values, i));
        axis->high = fmax(axis->high, chart_number(values, i));
    }
}

void axis_include_series(Axis *axis, const json_t *chart) {
    gsize i;
    const json_t *series;
    json_array_foreach (json_get(chart, "series"), i, series)
        axis_include(axis, json_get(series, "values"));
}

void axis_prefer_zero(Axis *axis) {
    if (axis->low > 0 && axis->low < 0.7 * axis->high)
        axis->low = 0;
}

void axis_round(Axis *axis) {
    if (axis->low > axis->high)
        *axis = (Axis){0, 1};
    double size = fmax(fabs(axis->low), fabs(axis->high));
    /* Ticks closer than this could not be told apart. */
    if (axis->high - axis->low <= fmax(1e-9 * size, 1e-100))
        *axis = size > 1e-100 ? (Axis){fmin(axis->low, 0), fmax(axis->high, 0)} : (Axis){0, 1};
    double rough = (axis->high - axis->low) / TICK_STEPS, power = pow(10, floor(log10(rough)));
    double digit = rough / power;
    axis->step = power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
    axis->low = axis->step * floor(axis->low / axis->step + 1e-9);
    axis->high = axis->step * ceil(axis->high / axis->step - 1e-9);
}

double axis_fraction(const Axis *axis, double value) {
    return axis->high > axis->low ? (value - axis->low) / (axis->high - axis->low) : 0.5;
}

int axis_count_ticks(const Axis *axis) {
    return 1 + (int)lround((axis->high - axis->low) / axis->step);
}

double axis_tick_value(const Axis *axis, int tick) {
    return (round(axis->low / axis->step) + tick) * axis->step;
}

char *axis_tick_label(const Axis *axis, int tick, gboolean in_percent) {
    static const char *const suffixes[] = {"", "k", "M", "B", "T"};
    double value = axis_tick_value(axis, tick), size = fmax(fabs(axis->low), fabs(axis->high));
    if (in_percent)
        return g_strdup_printf("%.10g%%", 100 * value);
    int thousands = value && size >= 1e4 && size < 1e15 ? (int)(log10(size) / 3) : 0;
    return g_strdup_printf("%.10g%s", value / pow(1000, thousands), suffixes[thousands]);
}
