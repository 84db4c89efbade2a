#include "cli/scan_flags.h"

#include "base/error.h"

const Flag time_flag = {"time", "COLUMN", "When each row happened"};
const Flag by_flag = {"by", "COLUMN", "The entities, such as customer or region"};
const Flag window_flag = {"window", "TIME", "Such as 1h, 24h or 4w (default: 7d)"};
const Flag until_flag = {"until", "DATE",
                         "The window's last day, or now (default: the newest row)"};
const Flag dimensions_flag = {"dimensions", "A,B",
                              "Columns to break changes down by, or none (default: chosen)"};
const Flag measure_flag = {"measure", "NAME=SQL",
                           "An aggregate to watch, or none. Repeatable (default: chosen)"};
const Flag where_flag = {"where", "SQL", "Scan only these rows"};
const Flag table_flag = {"table", "NAME", "The table, when there are several"};
const Flag timezone_flag = {"timezone", "ZONE",
                            "Whose days to use for TIMESTAMPTZ values (default: TZ)"};

static gboolean read_measures(const Invocation *invocation, ScanSpec *spec, GError **error) {
    gsize i;
    const json_t *value;
    json_array_foreach (json_get(invocation->flags, "measure"), i, value) {
        spec->measures = spec->measures ? spec->measures : json_object();
        g_auto(GStrv) parts = g_strsplit(json_string_value(value), "=", 2);
        if (!g_strcmp0(json_string_value(value), "none"))
            continue;
        if (g_strv_length(parts) != 2 || !*g_strstrip(parts[0]) || strchr(parts[0], '('))
            return fail(error, ERROR_USAGE,
                        "Write --measure as NAME=SQL, as in --measure 'revenue=sum(amount)'.");
        json_object_set_new(spec->measures, parts[0], json_string(g_strstrip(parts[1])));
    }
    return TRUE;
}

gboolean scan_flags_read(const Invocation *invocation, ScanSpec *spec, GError **error) {
    *spec = (ScanSpec){
        .table = g_strdup(invocation_value(invocation, "table")),
        .time = g_strdup(invocation_value(invocation, "time")),
        .by = g_strdup(invocation_value(invocation, "by")),
        .where = g_strdup(invocation_value(invocation, "where")),
        .until = g_strdup(invocation_value(invocation, "until")),
        .time_zone = g_strdup(invocation_value(invocation, "timezone")),
        .window = g_strdup(invocation_value(invocation, "window")),
        .dimensions = invocation_list(invocation, "dimensions"),
    };
    if (!g_strcmp0(invocation_value(invocation, "dimensions"), "none"))
        g_clear_pointer(&spec->dimensions[0], g_free);
    return read_measures(invocation, spec, error);
}
