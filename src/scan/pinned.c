#include "scan/pinned.h"

#define MOST_LISTED_PERIODS 8

json_t *scan_pin(const ScanSpec *spec, const json_t *scan) {
    /* A time that the user gave may cut the last period short, so it is kept as it is. */
    gboolean is_fixed = spec->until && g_ascii_isdigit(*spec->until);
    return json_pack("{sO sO sO* ss* ss* ss* ss sO sO}", "table", json_get(scan, "table"), "time",
                     json_get(scan, "time"), "by", json_get(scan, "by"), "where", spec->where,
                     "timezone", spec->time_zone, "window", spec->window, "until",
                     is_fixed ? spec->until : json_get_string(json_get(scan, "window"), "end"),
                     "dimensions", json_get(scan, "dimensions"), "measures",
                     json_get(scan, "measures"));
}

ScanSpec scan_spec_from_pinned(const json_t *pinned) {
    g_autoptr(GStrvBuilder) dimensions = g_strv_builder_new();
    gsize i;
    const json_t *name;
    json_array_foreach (json_get(pinned, "dimensions"), i, name)
        g_strv_builder_add(dimensions, json_string_value(name));
    return (ScanSpec){
        .table = g_strdup(json_get_string(pinned, "table")),
        .time = g_strdup(json_get_string(pinned, "time")),
        .by = g_strdup(json_get_string(pinned, "by")),
        .where = g_strdup(json_get_string(pinned, "where")),
        .until = g_strdup(json_get_string(pinned, "until")),
        .time_zone = g_strdup(json_get_string(pinned, "timezone")),
        .window = g_strdup(json_get_string(pinned, "window")),
        .dimensions = g_strv_builder_end(dimensions),
        .measures = json_incref(json_get(pinned, "measures")),
    };
}

json_t *scan_index_entities(const json_t *scan) {
    json_t *index = json_object(), *entity;
    gsize i;
    json_array_foreach (json_get(scan, "entities"), i, entity) {
        g_autofree char *key = value_key(json_get_string(entity, "entity"));
        json_object_set(index, key, entity);
    }
    return index;
}

json_t *finding_periods(const json_t *finding) {
    const json_t *history = json_get(finding, "history");
    gint64 first = json_get_int(history, "first"), last = json_get_int(history, "last");
    json_t *values = json_array();
    for (gint64 i = first; last > first && last - first < MOST_LISTED_PERIODS && i <= last; i++)
        json_array_append(values, json_array_get(json_get(history, "values"), i));
    return values;
}
