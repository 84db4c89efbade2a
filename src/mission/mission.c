#include "mission/mission.h"

#include "base/error.h"
#include "base/text.h"
#include "base/units.h"
#include "data/source.h"
#include "data/sql_text.h"
#include "mission/front_matter.h"

#include <stdlib.h>

typedef enum { AS_TEXT, AS_COUNT, AS_DOLLARS, AS_DURATION, AS_SIZE, AS_SWITCH, AS_NODE } ValueKind;

/* One key of the front matter, and the field that it sets. */
typedef struct {
    const char *name;
    ValueKind kind;
    gsize offset;
    guint min, max;
    EntryHandler read_node;
} Key;

typedef struct {
    const Key *keys;
    gpointer target;
    const char *prefix;
} Section;

Mission *mission_new(void) {
    Mission *mission = g_new(Mission, 1);
    *mission = (Mission){.sources = sources_new(),
                         .concurrency = 4,
                         .max_requests = 25,
                         .max_tokens = 500000,
                         .budget_usd = 5,
                         .query_timeout = QUERY_DEFAULT_TIMEOUT};
    return mission;
}

void mission_free(Mission *mission) {
    g_free(mission->path);
    g_free(mission->name);
    g_free(mission->instructions);
    g_free(mission->prompt);
    g_ptr_array_unref(mission->sources);
    g_free(mission->model);
    if (mission->scan)
        scan_spec_clear(mission->scan);
    g_free(mission->scan);
    g_strfreev(mission->entities);
    g_free(mission->entity_query);
    g_free(mission);
}

static gboolean set_value(const Key *key, gpointer target, const char *text, GError **error) {
    gpointer field = G_STRUCT_MEMBER_P(target, key->offset);
    switch (key->kind) {
    case AS_COUNT:
        return units_parse_count(text, key->min, key->max, field, error);
    case AS_DOLLARS:
        return units_parse_dollars(text, field, error);
    case AS_DURATION:
        return units_parse_duration(text, field, error);
    case AS_SIZE:
        return units_parse_size(text, field, error);
    case AS_SWITCH:
        *(gboolean *)field = !g_ascii_strcasecmp(text, "true") || !g_ascii_strcasecmp(text, "yes");
        return *(gboolean *)field || !g_ascii_strcasecmp(text, "false") ||
               !g_ascii_strcasecmp(text, "no") ||
               fail(error, ERROR_USAGE, "\"%s\" is neither true nor false.", text);
    default:
        g_set_str(field, text);
        return TRUE;
    }
}

static const Key *find_key(const Section *section, const char *name, GError **error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (const Key *key = section->keys; key->name; key++) {
        if (g_str_equal(key->name, name))
            return key;
        g_ptr_array_add(names, (char *)key->name);
    }
    return fail_null(error, ERROR_USAGE, "Unknown key \"%s%s\". The nearest known key is \"%s%s\".",
                     section->prefix, name, section->prefix,
                     text_nearest(name, (const char *const *)names->pdata));
}

static gboolean read_entry(FrontMatter *front, const char *name, const yaml_node_t *name_node,
                           const yaml_node_t *value, gpointer context, GError **error) {
    const Section *section = context;
    const Key *key = find_key(section, name, error);
    if (!key)
        return front_matter_locate(front, name_node, error);
    if (front_matter_is_null(value))
        return TRUE;
    if (key->kind == AS_NODE)
        return key->read_node(front, name, name_node, value, section->target, error);
    g_autofree char *text = front_matter_text(front, value, name, error);
    if (!text)
        return FALSE;
    /* So that ${VAR:-} leaves the default. */
    if (text_is_blank(text) || set_value(key, section->target, g_strstrip(text), error))
        return TRUE;
    g_prefix_error(error, "%s: ", name);
    return front_matter_locate(front, value, error);
}

static gboolean add_source(FrontMatter *front, const char *name, const yaml_node_t *node,
                           const char *location, Mission *mission, GError **error) {
    g_autofree char *folder = g_path_get_dirname(front->path);
    g_autofree char *absolute = g_canonicalize_filename(folder, NULL);
    return sources_add(mission->sources, name, location, absolute, error) ||
           front_matter_locate(front, node, error);
}

static gboolean read_source(FrontMatter *front, const char *name,
                            G_GNUC_UNUSED const yaml_node_t *name_node, const yaml_node_t *value,
                            gpointer mission, GError **error) {
    g_autofree char *location = front_matter_text(front, value, name, error);
    return location && add_source(front, name, value, location, mission, error);
}

static gboolean read_sources(FrontMatter *front, const char *key,
                             G_GNUC_UNUSED const yaml_node_t *key_node, const yaml_node_t *value,
                             gpointer mission, GError **error) {
    if (value->type == YAML_MAPPING_NODE)
        return front_matter_each(front, value, key, read_source, mission, error);
    g_auto(GStrv) locations = front_matter_list(front, value, key, error);
    for (GStrv location = locations; location && *location; location++) {
        if (!add_source(front, NULL, value, *location, mission, error))
            return FALSE;
    }
    return locations != NULL;
}

static GStrv split_at_commas(const char *text) {
    GStrv parts = g_strsplit(text, ",", -1);
    for (GStrv part = parts; *part; part++)
        g_strstrip(*part);
    return parts;
}

static gboolean read_for_each(FrontMatter *front, const char *key,
                              G_GNUC_UNUSED const yaml_node_t *key_node, const yaml_node_t *value,
                              gpointer context, GError **error) {
    static const char *const query_openers[] = {"select", "with", "from", "values", "(", NULL};
    Mission *mission = context;
    if (value->type != YAML_SCALAR_NODE)
        return (mission->entities = front_matter_list(front, value, key, error)) != NULL;
    g_autofree char *text = front_matter_text(front, value, key, error);
    if (text_is_blank(text))
        return text != NULL;
    g_autoptr(GArray) tokens = sql_tokenize(text);
    if (token_is_any((const Token *)tokens->data, query_openers))
        mission->entity_query = g_strdup(text);
    else
        mission->entities = split_at_commas(text);
    return TRUE;
}

static gboolean read_dimensions(FrontMatter *front, const char *key,
                                G_GNUC_UNUSED const yaml_node_t *key_node, const yaml_node_t *value,
                                gpointer spec, GError **error) {
    return (((ScanSpec *)spec)->dimensions = front_matter_list(front, value, key, error)) != NULL;
}

static gboolean read_measure(FrontMatter *front, const char *name,
                             G_GNUC_UNUSED const yaml_node_t *name_node, const yaml_node_t *value,
                             gpointer measures, GError **error) {
    g_autofree char *sql = front_matter_text(front, value, name, error);
    if (sql)
        json_object_set_new(measures, name, json_text(g_strstrip(sql)));
    return sql != NULL;
}

static gboolean read_measures(FrontMatter *front, const char *key,
                              G_GNUC_UNUSED const yaml_node_t *key_node, const yaml_node_t *value,
                              gpointer context, GError **error) {
    ScanSpec *spec = context;
    spec->measures = json_object();
    return front_matter_each(front, value, key, read_measure, spec->measures, error);
}

static gboolean read_scan(FrontMatter *front, const char *key, const yaml_node_t *key_node,
                          const yaml_node_t *value, gpointer context, GError **error) {
    static const Key keys[] = {
        {"table", AS_TEXT, offsetof(ScanSpec, table)},
        {"time", AS_TEXT, offsetof(ScanSpec, time)},
        {"by", AS_TEXT, offsetof(ScanSpec, by)},
        {"window", AS_TEXT, offsetof(ScanSpec, window)},
        {"until", AS_TEXT, offsetof(ScanSpec, until)},
        {"timezone", AS_TEXT, offsetof(ScanSpec, time_zone)},
        {"where", AS_TEXT, offsetof(ScanSpec, where)},
        {"dimensions", AS_NODE, .read_node = read_dimensions},
        {"measures", AS_NODE, .read_node = read_measures},
        {NULL},
    };
    ScanSpec *spec = ((Mission *)context)->scan = g_new0(ScanSpec, 1);
    if (!front_matter_each(front, value, key, read_entry, &(Section){keys, spec, "scan."}, error))
        return FALSE;
    if (spec->time)
        return TRUE;
    error_set(error, ERROR_USAGE, "The scan needs a time column. Add \"time: COLUMN\" under it.");
    return front_matter_locate(front, key_node, error);
}

static const Key mission_keys[] = {
    {"name", AS_TEXT, offsetof(Mission, name)},
    {"sources", AS_NODE, .read_node = read_sources},
    {"model", AS_TEXT, offsetof(Mission, model)},
    {"scan", AS_NODE, .read_node = read_scan},
    {"for_each", AS_NODE, .read_node = read_for_each},
    {"max_entities", AS_COUNT, offsetof(Mission, max_entities), 0, MISSION_MOST_ENTITIES},
    {"brief_quiet", AS_SWITCH, offsetof(Mission, brief_quiet_entities)},
    {"prompt", AS_TEXT, offsetof(Mission, prompt)},
    {"concurrency", AS_COUNT, offsetof(Mission, concurrency), 1, MISSION_MOST_CONCURRENCY},
    {"budget_usd", AS_DOLLARS, offsetof(Mission, budget_usd)},
    {"max_requests", AS_COUNT, offsetof(Mission, max_requests), 1, 1000},
    {"max_tokens", AS_COUNT, offsetof(Mission, max_tokens), 1, 1000000000},
    {"query_timeout", AS_DURATION, offsetof(Mission, query_timeout)},
    {"model_timeout", AS_DURATION, offsetof(Mission, model_timeout)},
    {"memory_limit", AS_SIZE, offsetof(Mission, memory_limit)},
    {NULL},
};

gboolean mission_set(Mission *mission, const char *name, const char *value, GError **error) {
    const Key *key = find_key(&(Section){mission_keys, mission, ""}, name, error);
    return key && set_value(key, mission, value, error);
}

/* The file's stem, or its folder's name when the stem says nothing. */
static char *default_name(const char *path) {
    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_str_equal(file, "mission.md"))
        return g_path_get_basename(folder);
    return g_strndup(file, strlen(file) - (g_str_has_suffix(file, ".md") ? 3 : 0));
}

Mission *mission_load(const char *path, GError **error) {
    g_autoptr(Mission) mission = mission_new();
    g_auto(FrontMatter) front = {0};
    if (!(mission->instructions = front_matter_read(&front, path, error)))
        return NULL;
    const yaml_node_t *root = front_matter_root(&front);
    if (root && !front_matter_each(&front, root, "The front matter", read_entry,
                                   &(Section){mission_keys, mission, ""}, error))
        return NULL;
    mission->path = g_canonicalize_filename(path, NULL);
    if (!mission->name)
        mission->name = default_name(mission->path);
    return g_steal_pointer(&mission);
}
