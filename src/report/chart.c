#include "report/chart.h"

#include "base/text.h"

#include <math.h>

#define LONGEST_AXIS_LABEL 14

double chart_number(const json_t *values, gsize index) {
    const json_t *value = json_array_get(values, index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

GDateTime *chart_parse_time(const char *text) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    g_autofree char *full = g_strconcat(text, strchr(text, ':') ? "" : "T00:00:00", NULL);
    return strlen(text) >= strlen("2000-01-01") && text[4] == '-'
               ? g_date_time_new_from_iso8601(full, utc)
               : NULL;
}

static const char *label_at(const json_t *labels, gsize index) {
    return json_string_value(json_array_get(labels, index));
}

char *chart_axis_label(const json_t *labels, gsize index) {
    gsize count = json_array_size(labels);
    g_autoptr(GDateTime) moment = chart_parse_time(label_at(labels, index));
    g_autoptr(GDateTime) first = chart_parse_time(label_at(labels, 0));
    g_autoptr(GDateTime) last = chart_parse_time(label_at(labels, count - 1));
    if (!moment || !first || !last)
        return text_one_line(label_at(labels, index), LONGEST_AXIS_LABEL);
    GTimeSpan days = llabs(g_date_time_difference(last, first)) / G_TIME_SPAN_DAY;
    gboolean needs_clock = days < 6 && days + 1 < (GTimeSpan)count;
    return g_date_time_format(moment, days > 200 ? "%b %Y" : needs_clock ? "%-d %b %R" : "%-d %b");
}

gboolean chart_is(const json_t *chart, const char *kind) {
    return !g_strcmp0(json_get_string(chart, "kind"), kind);
}
