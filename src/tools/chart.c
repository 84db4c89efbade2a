/* Turns a handle's columns into a chart. It takes no title, which could hold an unchecked figure.
 */
#include "report/chart.h"
#include "base/error.h"
#include "base/text.h"
#include "tools/tool.h"

#include <math.h>

/* The tool's description states these. */
enum { MOST_POINTS = 500, MOST_BARS = 31, MOST_SERIES = 6 };
#define LONGEST_LABEL 60
/* Beyond this, the arithmetic of an axis could overflow. */
#define LARGEST_VALUE 1e100

typedef struct {
    const Handle *handle;
    const char *kind;
    guint x, by, ys[MOST_SERIES], y_count;
    gboolean is_split; /* into one series for each value of `by` */
} Request;

typedef struct {
    gsize row;
    double position;
} Point;

static const char *name_of(const Request *request, guint column) {
    return result_column(request->handle->result, column)->name;
}

static gboolean find_column(const Request *request, const char *name, guint *column,
                            GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (*column = 0; *column < result_column_count(request->handle->result); ++*column) {
        if (!g_ascii_strcasecmp(name_of(request, *column), name))
            return TRUE;
        text_separate(names, ", ");
        g_string_append(names, name_of(request, *column));
    }
    g_autofree char *list = text_shorten(names->str, 500);
    return fail(error, ERROR_QUERY, "%s has no column \"%s\". It has: %s.", request->handle->name,
                name, list);
}

static gboolean find_ys(Request *request, const char *list, GError **error) {
    /* A name such as "round(x, 1)" has a comma of its own. */
    if (find_column(request, list, &request->ys[0], NULL)) {
        request->y_count = 1;
        return TRUE;
    }
    g_auto(GStrv) names = g_strsplit(*list ? list : " ", ",", -1);
    if (g_strv_length(names) > (request->is_split ? 1 : MOST_SERIES))
        return fail(error, ERROR_QUERY, "Give at most %d y columns, or one together with by.",
                    MOST_SERIES);
    for (char **name = names; *name; name++) {
        if (!find_column(request, g_strstrip(*name), &request->ys[request->y_count++], error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_request(Request *request, const json_t *arguments, const Handles *handles,
                             GError **error) {
    const char *by = json_get_string(arguments, "by");
    request->kind = json_get_string(arguments, "kind");
    request->is_split = !text_is_blank(by);
    if (!g_strv_contains((const char *[]){"line", "bar", "scatter", NULL}, request->kind))
        return fail(error, ERROR_QUERY, "kind must be line, bar or scatter.");
    request->handle = handles_find(handles, json_get_string(arguments, "handle"), error);
    return request->handle &&
           find_column(request, json_get_string(arguments, "x"), &request->x, error) &&
           find_ys(request, json_get_string(arguments, "y"), error) &&
           (!request->is_split || find_column(request, by, &request->by, error));
}

static gboolean check_measure(const Request *request, guint column, Ledger *ledger,
                              GError **error) {
    const Result *result = request->handle->result;
    const char *name = name_of(request, column);
    if (!column_is_numeric(result_column(result, column)))
        return fail(error, ERROR_QUERY, "%s is not a column of numbers.", name);
    gsize known = 0;
    for (gsize row = 0; row < result_row_count(result); row++) {
        double value = result_number(result, row, column);
        known += !isnan(value);
        if (fabs(value) > LARGEST_VALUE)
            return fail(error, ERROR_QUERY, "%s has a value that is too large to draw.", name);
    }
    if (!known)
        return fail(error, ERROR_QUERY, "%s has no values to draw.", name);
    return !ledger_column_is_typed(ledger, request->handle, column) ||
           fail(error, ERROR_QUERY,
                "%s holds numbers that were typed into the SQL. Compute them from the data.", name);
}

static gboolean too_many(const Request *request, guint most, const char *what, GError **error) {
    return fail(error, ERROR_QUERY, "A %s chart takes at most %u %s. Aggregate or filter %s first.",
                request->kind, most, what, request->handle->name);
}

static gboolean check_data(const Request *request, Ledger *ledger, GError **error) {
    if (result_row_count(request->handle->result) > (gsize)MOST_POINTS * MOST_SERIES)
        return too_many(request, g_str_equal(request->kind, "bar") ? MOST_BARS : MOST_POINTS,
                        "x values", error);
    for (guint i = 0; i < request->y_count; i++) {
        if (!check_measure(request, request->ys[i], ledger, error))
            return FALSE;
    }
    return !g_str_equal(request->kind, "scatter") ||
           check_measure(request, request->x, ledger, error);
}

static gboolean x_is_number(const Request *request) {
    return column_is_numeric(result_column(request->handle->result, request->x));
}

/* NAN for a value that has no place on a scale. */
static double position_of(const Request *request, gsize row) {
    const char *text = result_text(request->handle->result, row, request->x);
    if (x_is_number(request)) {
        double value = result_number(request->handle->result, row, request->x);
        return fabs(value) <= LARGEST_VALUE ? value : NAN;
    }
    g_autoptr(GDateTime) moment = text ? chart_parse_time(text) : NULL;
    return moment ? (double)g_date_time_to_unix_usec(moment) / G_USEC_PER_SEC : NAN;
}

static int leftmost_first(gconstpointer a, gconstpointer b) {
    double first = ((const Point *)a)->position, second = ((const Point *)b)->position;
    return (first > second) - (first < second);
}

/* The rows to draw. On a scale of numbers or times they are sorted, and those with no x are left
 * out. Bars and names keep the query's order, and have no positions. */
static GArray *order_points(const Request *request) {
    GArray *points = g_array_new(FALSE, FALSE, sizeof(Point));
    const Result *result = request->handle->result;
    gboolean has_scale = !g_str_equal(request->kind, "bar");
    for (gsize row = 0; has_scale && row < result_row_count(result); row++) {
        Point point = {row, position_of(request, row)};
        if (!isnan(point.position))
            g_array_append_val(points, point);
        else if (!x_is_number(request) && result_text(result, row, request->x))
            has_scale = FALSE;
    }
    if (has_scale && points->len) {
        g_array_sort(points, leftmost_first);
        return points;
    }
    g_array_set_size(points, result_row_count(result));
    for (gsize row = 0; row < points->len; row++)
        g_array_index(points, Point, row) = (Point){row, NAN};
    return points;
}

static json_t *label_of(const char *text) {
    g_autofree char *line = text_one_line(text ? text : "(null)", LONGEST_LABEL);
    return json_text(line);
}

/* The place of `key` among those met so far, to which it is added if new. */
static guint place_of(GPtrArray *keys, const char *key) {
    guint place = 0;
    while (place < keys->len && g_strcmp0(keys->pdata[place], key))
        place++;
    if (place == keys->len)
        g_ptr_array_add(keys, (gpointer)key);
    return place;
}

/* Lends a series' values, padded with gaps to `count`. Adds the series if it is the next one. */
static json_t *series_values(json_t *all, guint index, const char *name, gsize count) {
    if (index == json_array_size(all))
        json_array_append_new(all, json_pack("{so s[]}", "name", label_of(name), "values"));
    json_t *values = json_get(json_array_get(all, index), "values");
    while (json_array_size(values) < count)
        json_array_append_new(values, json_null());
    return values;
}

static gboolean fill(json_t *chart, const Request *request, const GArray *points, GError **error) {
    const Result *result = request->handle->result;
    json_t *labels = json_get(chart, "labels"), *all = json_get(chart, "series");
    guint most = chart_is(chart, "bar") ? MOST_BARS : MOST_POINTS;
    g_autoptr(GPtrArray) xs = g_ptr_array_new(), groups = g_ptr_array_new();
    gboolean taken[MOST_POINTS][MOST_SERIES] = {0};
    for (guint i = 0; i < points->len; i++) {
        const Point *point = &g_array_index(points, Point, i);
        const char *x = result_text(result, point->row, request->x);
        const char *group = request->is_split ? result_text(result, point->row, request->by) : NULL;
        guint place = chart_is(chart, "scatter") ? i : place_of(xs, x);
        guint series = place_of(groups, group);
        if (place >= most || series >= MOST_SERIES)
            return place >= most ? too_many(request, most, "x values", error)
                                 : too_many(request, MOST_SERIES, "series", error);
        if (taken[place][series])
            return fail(error, ERROR_QUERY,
                        "Several rows share one %s. Aggregate them, or tell them apart with by.",
                        name_of(request, request->x));
        taken[place][series] = TRUE;
        if (place == json_array_size(labels)) {
            json_array_append_new(labels, label_of(x));
            json_array_append_new(json_get(chart, "positions"),
                                  json_quantity(isnan(point->position) ? place : point->position));
        }
        for (guint y = 0; y < request->y_count; y++) {
            const char *name = request->is_split ? group : name_of(request, request->ys[y]);
            json_array_set_new(series_values(all, series + y, name, place + 1), place,
                               json_quantity(result_number(result, point->row, request->ys[y])));
        }
    }
    for (guint series = 0; series < json_array_size(all); series++)
        series_values(all, series, NULL, json_array_size(labels));
    return TRUE;
}

static char *make_title(const Request *request, gsize left_out) {
    g_autoptr(GString) title = g_string_new(NULL);
    for (guint i = 0; i < request->y_count; i++)
        g_string_append_printf(title, "%s%s", i ? ", " : "", name_of(request, request->ys[i]));
    g_string_append_printf(title, " %s %s",
                           g_str_equal(request->kind, "scatter") ? "against" : "by",
                           name_of(request, request->x));
    if (request->is_split)
        g_string_append_printf(title, ", for each %s", name_of(request, request->by));
    g_autofree char *line = text_one_line(title->str, 160);
    g_string_assign(title, line);
    if (left_out) {
        text_append_count(g_string_append(title, ", without "), left_out, "row", "rows");
        g_string_append(title, " with no x");
    }
    return g_strdup(title->str);
}

static gboolean run(const json_t *arguments, const ToolContext *context, ToolOutput *output,
                    GError **error) {
    Request request = {0};
    if (!read_request(&request, arguments, context->handles, error) ||
        !check_data(&request, context->ledger, error))
        return FALSE;
    g_autoptr(GArray) points = order_points(&request);
    gboolean on_numbers = x_is_number(&request) && !isnan(g_array_index(points, Point, 0).position);
    gsize left_out = result_row_count(request.handle->result) - points->len;
    g_autofree char *title = make_title(&request, left_out);
    g_autoptr(json_t) chart = json_pack("{ss so ss sb s[] s[] s[]}", "kind", request.kind, "title",
                                        json_text(title), "result", request.handle->name,
                                        "x_is_number", on_numbers, "labels", "positions", "series");
    if (!fill(chart, &request, points, error))
        return FALSE;
    g_string_append_printf(output->text, "Chart %u, \"%s\", will appear below your answer.",
                           ledger_add_chart(context->ledger, g_steal_pointer(&chart)), title);
    return TRUE;
}

const Tool chart_tool = {
    "chart",
    "Draw a handle below the answer. At most 500 x values (31 bars) and 6 series. "
    "Call in the same turn as its sql.",
    (const Parameter[]){{"handle", "string", .required = TRUE},
                        {"kind", "string", "line, bar or scatter", .required = TRUE},
                        {"x", "string", .required = TRUE},
                        {"y", "string", "Columns: a,b", .required = TRUE},
                        {"by", "string", "Series column"},
                        {NULL}},
    run,
};
