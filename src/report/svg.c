#include "report/svg.h"

#include "base/text.h"
#include "report/chart.h"
#include "report/html.h"

#include <math.h>

/* In pixels, from the top of the image. */
enum { PLOT_TOP = 20, PLOT_HEIGHT = 150, LABEL_LINE = 188, IMAGE_HEIGHT = 194 };
/* Paths are drawn this wide, and stretched to fit. */
#define PATH_WIDTH 1000
/* Of the width, so that labels stay apart on a phone. */
#define LABEL_SPACING 0.195
#define CHARACTER_WIDTH 0.027

void svg_open(GString *out, const char *description, guint height) {
    html_append(out, "<svg class=\"plot\" role=\"img\" aria-label=\"%s\"", description);
    g_string_append_printf(out, " height=\"%u\">", height);
}

void svg_close(GString *out) {
    g_string_append(out, "</svg>");
}

void svg_text(GString *out, const char *class, double x, guint y, const char *text) {
    g_string_append_printf(out, "<text class=\"%s\" x=\"%.1f%%\" y=\"%u\">", class, 100 * x, y);
    html_append(out, "%s</text>", text);
}

static double pixel_y(const Plot *plot, double y) {
    return PLOT_TOP + PLOT_HEIGHT * (1 - axis_fraction(&plot->y, y));
}

void plot_open(const Plot *plot, const char *description) {
    svg_open(plot->out, description, IMAGE_HEIGHT);
    for (int tick = 0; tick < axis_count_ticks(&plot->y); tick++) {
        guint y = lround(pixel_y(plot, axis_tick_value(&plot->y, tick)));
        g_autofree char *label = axis_tick_label(&plot->y, tick, plot->in_percent);
        g_string_append_printf(plot->out, "<line x2=\"100%%\" y1=\"%u.5\" y2=\"%u.5\"/>", y, y);
        svg_text(plot->out, "y", 0, y + 4, label);
    }
}

static void label_x(const Plot *plot, double x, const char *label) {
    double fraction = axis_fraction(&plot->x, x);
    svg_text(plot->out, fraction > 0.95 ? "end" : "x", fraction, LABEL_LINE, label);
}

void plot_label_ticks(const Plot *plot) {
    for (int tick = 0; tick < axis_count_ticks(&plot->x); tick++) {
        g_autofree char *label = axis_tick_label(&plot->x, tick, FALSE);
        label_x(plot, axis_tick_value(&plot->x, tick), label);
    }
}

static double x_at(const json_t *xs, gsize index) {
    return xs ? chart_number(xs, index) : (double)index;
}

void plot_label_points(const Plot *plot, const json_t *xs, const json_t *labels, gsize anchor) {
    gsize count = json_array_size(labels);
    Axis span = {x_at(xs, 0), x_at(xs, count - 1)};
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    double spacing = LABEL_SPACING;
    for (gsize i = 0; i < count; i++) {
        char *text = chart_axis_label(labels, i);
        g_ptr_array_add(texts, text);
        spacing = fmax(spacing, CHARACTER_WIDTH * (double)g_utf8_strlen(text, -1));
    }
    for (int direction = -1; direction <= 1; direction += 2) {
        double last = direction < 0 ? INFINITY : axis_fraction(&span, x_at(xs, anchor));
        /* Going down, the index wraps around to beyond the count. */
        for (gsize i = anchor; i < count; i += direction) {
            double at = axis_fraction(&span, x_at(xs, i));
            if (fabs(at - last) < spacing * (fmax(at, last) > 0.95 ? 1.25 : 1))
                continue;
            label_x(plot, x_at(xs, i), texts->pdata[i]);
            last = at;
        }
    }
}

void plot_span(const Plot *plot, const char *class, double from, double to, const char *label) {
    double left = axis_fraction(&plot->x, from), right = axis_fraction(&plot->x, to);
    g_string_append_printf(
        plot->out, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"%d\" height=\"%d\"/>",
        class, 100 * left, 100 * (right - left), PLOT_TOP, PLOT_HEIGHT);
    if (label)
        svg_text(plot->out, "end", right, PLOT_TOP - 7, label);
}

static void open_path(const Plot *plot, const char *class) {
    g_string_append_printf(
        plot->out,
        "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\"><path class=\"%s\" d=\"",
        PATH_WIDTH, IMAGE_HEIGHT, class);
}

static void append_vertex(const Plot *plot, gboolean starts, double x, double y) {
    g_string_append_printf(plot->out, "%c%.0f %.1f", starts ? 'M' : ' ',
                           PATH_WIDTH * axis_fraction(&plot->x, x), pixel_y(plot, y));
}

static void close_path(const Plot *plot) {
    g_string_append(plot->out, "\"/></svg>");
}

void plot_line(const Plot *plot, const char *class, const json_t *xs, const json_t *ys) {
    open_path(plot, class);
    for (gsize i = 0; i < json_array_size(ys); i++) {
        if (isnan(chart_number(ys, i)))
            continue;
        gboolean starts = !i || isnan(chart_number(ys, i - 1));
        append_vertex(plot, starts, x_at(xs, i), chart_number(ys, i));
        /* A value between two gaps would leave no mark. */
        if (starts && isnan(chart_number(ys, i + 1)))
            g_string_append(plot->out, "h1");
    }
    close_path(plot);
}

void plot_band(const Plot *plot, const char *class, const json_t *lows, const json_t *highs) {
    open_path(plot, class);
    for (gsize start = 0, end; start < json_array_size(highs); start = end + 1) {
        for (end = start; !isnan(chart_number(highs, end)); end++)
            append_vertex(plot, end == start, (double)end, chart_number(highs, end));
        for (gsize i = end; i-- > start;)
            append_vertex(plot, FALSE, (double)i, chart_number(lows, i));
    }
    close_path(plot);
}

void plot_dot(const Plot *plot, const char *class, double x, double y, const char *label) {
    if (isnan(y))
        return;
    g_string_append_printf(plot->out, "<circle class=\"%s\" cx=\"%.2f%%\" cy=\"%.1f\" r=\"3.5\">",
                           class, 100 * axis_fraction(&plot->x, x), pixel_y(plot, y));
    html_append(plot->out, "<title>%s: ", label);
    text_append_number(plot->out, plot->in_percent ? 100 * y : y);
    g_string_append_printf(plot->out, "%s</title></circle>", plot->in_percent ? "%" : "");
}
