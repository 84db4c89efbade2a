/* The model's charts in a terminal. */
#include "base/text.h"
#include "report/chart.h"
#include "report/chart_axis.h"

#include <math.h>

enum { BAR_CELLS = 30, PLOT_CELLS = 48, SCATTER_LINES = 8, LONGEST_LABEL = 24 };

static void append_padded(GString *out, const Terminal *terminal, const char *text, gsize width) {
    g_autofree char *line = text_one_line(text, LONGEST_LABEL);
    gsize start = out->len;
    terminal_append(out, terminal, NULL, line);
    gsize used = terminal_width(out->str + start);
    g_string_append_printf(out, "%*s", (int)(width - MIN(used, width) + 2), "");
}

/* Of a list of strings, or of series. */
static gsize widest_name(const json_t *list) {
    gsize i, widest = 0;
    const json_t *item;
    json_array_foreach (list, i, item) {
        const json_t *name = json_is_string(item) ? item : json_get(item, "name");
        widest = MAX(widest, text_width(json_string_value(name), json_string_length(name)));
    }
    return MIN(widest, LONGEST_LABEL + 1);
}

static void append_range(GString *out, const Axis *axis) {
    if (axis->low > axis->high)
        return;
    text_append_number(out, axis->low);
    text_append_number(g_string_append(out, " to "), axis->high);
}

static void append_bar(GString *out, const Axis *axis, double value) {
    if (isnan(value)) {
        g_string_append(out, "no value\n");
        return;
    }
    long zero = axis->low < 0 ? lround(BAR_CELLS * axis_fraction(axis, 0)) : 0;
    long tip = value ? lround(BAR_CELLS * axis_fraction(axis, value)) : zero;
    for (long cell = 0; cell < MAX(zero, tip); cell++)
        g_string_append(out, cell < MIN(zero, tip) ? " " : "▇");
    text_append_number(g_string_append_c(out, ' '), value);
    g_string_append_c(out, '\n');
}

static void append_bars(GString *out, const Terminal *terminal, const json_t *chart, Axis y) {
    const json_t *labels = json_get(chart, "labels"), *all = json_get(chart, "series");
    const json_t *label, *series;
    Axis from_zero = {fmin(y.low, 0), fmax(y.high, 0)};
    gsize i, s;
    json_array_foreach (labels, i, label) {
        json_array_foreach (all, s, series) {
            append_padded(out, terminal, s ? "" : json_string_value(label), widest_name(labels));
            if (json_array_size(all) > 1)
                append_padded(out, terminal, json_get_string(series, "name"), widest_name(all));
            append_bar(out, &from_zero, chart_number(json_get(series, "values"), i));
        }
    }
}

/* Where points share a cell, it shows their mean. */
static void append_lines(GString *out, const Terminal *terminal, const json_t *chart, Axis y) {
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const json_t *all = json_get(chart, "series"), *series;
    gsize s, count = json_array_size(json_get(chart, "labels")), cells = MIN(count, PLOT_CELLS);
    axis_prefer_zero(&y);
    json_array_foreach (all, s, series) {
        const json_t *values = json_get(series, "values");
        append_padded(out, terminal, json_get_string(series, "name"), widest_name(all));
        for (gsize cell = 0; cell < cells; cell++) {
            double sum = 0, known = 0;
            for (gsize i = cell * count / cells; i < (cell + 1) * count / cells; i++) {
                sum += json_number_value(json_array_get(values, i));
                known += !isnan(chart_number(values, i));
            }
            long level = known ? lround(7 * axis_fraction(&y, sum / known)) : 0;
            g_string_append(out, known ? blocks[CLAMP(level, 0, 7)] : " ");
        }
        Axis own = AXIS_EMPTY;
        axis_include(&own, values);
        append_range(g_string_append(out, "  "), &own);
        g_string_append_c(out, '\n');
    }
}

static void append_scatter(GString *out, const Terminal *terminal, const json_t *chart, Axis y) {
    static const char marks[] = "o+x*#@";
    const json_t *xs = json_get(chart, "positions"), *series;
    Axis x = AXIS_EMPTY;
    axis_include(&x, xs);
    char grid[SCATTER_LINES][PLOT_CELLS + 1] = {0};
    for (gsize line = 0; line < SCATTER_LINES; line++)
        memset(grid[line], ' ', PLOT_CELLS);
    g_autoptr(GString) key = g_string_new(NULL);
    gsize s;
    json_array_foreach (json_get(chart, "series"), s, series) {
        char mark = marks[s % strlen(marks)];
        g_autofree char *name = text_one_line(json_get_string(series, "name"), LONGEST_LABEL);
        g_string_append_printf(key, "%c %s  ", mark, name);
        for (gsize i = 0; i < json_array_size(xs); i++) {
            double value = chart_number(json_get(series, "values"), i);
            if (!isnan(value))
                grid[lround((SCATTER_LINES - 1) * (1 - axis_fraction(&y, value)))]
                    [lround((PLOT_CELLS - 1) * axis_fraction(&x, chart_number(xs, i)))] = mark;
        }
    }
    for (gsize line = 0; line < SCATTER_LINES; line++)
        g_string_append_printf(out, "│%s\n", g_strchomp(grid[line]));
    append_range(key, &y);
    terminal_append(out, terminal, NULL, g_string_append_c(key, '\n')->str);
}

static void append_chart(GString *out, const Terminal *terminal, const json_t *chart) {
    const json_t *labels = json_get(chart, "labels");
    g_autoptr(GString) head = g_string_new(json_get_string(chart, "title"));
    Axis x = AXIS_EMPTY;
    axis_include(&x, json_get(chart, "positions"));
    if (json_get_bool(chart, "x_is_number"))
        append_range(g_string_append(head, ", "), &x);
    else if (!chart_is(chart, "bar"))
        g_string_append_printf(
            head, ", %s to %s", json_string_value(json_array_get(labels, 0)),
            json_string_value(json_array_get(labels, json_array_size(labels) - 1)));
    g_string_append_printf(head, " (%s)", json_get_string(chart, "result"));
    g_autofree char *line = text_one_line(head->str, 300);
    terminal_append(g_string_append_c(out, '\n'), terminal, STYLE_DIM, line);
    g_string_append_c(out, '\n');
    Axis y = AXIS_EMPTY;
    axis_include_series(&y, chart);
    if (chart_is(chart, "bar"))
        append_bars(out, terminal, chart, y);
    else if (chart_is(chart, "line"))
        append_lines(out, terminal, chart, y);
    else
        append_scatter(out, terminal, chart, y);
}

void chart_append_all_as_text(GString *out, const Terminal *terminal, const json_t *evidence) {
    gsize i;
    const json_t *chart;
    json_array_foreach (json_get(evidence, "charts"), i, chart)
        append_chart(out, terminal, chart);
}
