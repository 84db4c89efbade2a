#include "data/source.h"

#include "base/error.h"
#include "base/secret.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct {
    const char *suffix;
    SourceFormat format;
} formats[] = {
    {".parquet", FORMAT_PARQUET}, {".pq", FORMAT_PARQUET},  {".csv", FORMAT_CSV},
    {".tsv", FORMAT_CSV},         {".txt", FORMAT_CSV},     {".json", FORMAT_JSON},
    {".jsonl", FORMAT_JSON},      {".ndjson", FORMAT_JSON}, {".duckdb", FORMAT_DUCKDB},
    {".ddb", FORMAT_DUCKDB},      {".db", FORMAT_DUCKDB},
};

static void source_free(gpointer data) {
    Source *source = data;
    g_free(source->name);
    g_free(source->path);
    g_free(source);
}

GPtrArray *sources_new(void) {
    return g_ptr_array_new_with_free_func(source_free);
}

/* Sets the format from the file's name, and returns the rest of that name. */
static char *split_file_name(const char *path, SourceFormat *format) {
    g_autofree char *name = g_path_get_basename(path);
    const char *suffix = strrchr(name, '.');
    for (gsize i = 0; suffix && suffix != name && i < G_N_ELEMENTS(formats); i++) {
        if (!g_ascii_strcasecmp(suffix, formats[i].suffix)) {
            *format = formats[i].format;
            return g_strndup(name, suffix - name);
        }
    }
    return NULL;
}

static char *resolve_path(const char *location, const char *folder) {
    if (g_str_has_prefix(location, "~/"))
        return g_canonicalize_filename(location + 2, g_get_home_dir());
    return g_canonicalize_filename(location, folder);
}

gboolean sources_add(GPtrArray *sources, const char *name, const char *location, const char *folder,
                     GError **error) {
    if (strstr(location, "://")) {
        secret_register_url(location);
        return fail(error, ERROR_USAGE,
                    "A source must be a local file, not a URL. Download it, and give its path.");
    }
    g_autofree char *path = resolve_path(location, folder);
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return fail(error, ERROR_USAGE, "Cannot read the source %s: %s. Check the path.", path,
                    g_strerror(errno));
    SourceFormat format = FORMAT_PARQUET;
    g_autofree char *stem = split_file_name(path, &format);
    if (!stem || !S_ISREG(status.st_mode))
        return fail(error, ERROR_USAGE,
                    "Cannot tell how to read %s. A source is a file that ends in .parquet, .csv, "
                    ".tsv, .json, .jsonl or .duckdb.",
                    path);
    name = name ? name : stem;
    for (guint i = 0; i < sources->len; i++) {
        const Source *other = sources->pdata[i];
        if (!g_ascii_strcasecmp(other->name, name))
            return fail(error, ERROR_USAGE,
                        "%s and %s would both be called \"%s\". Name one, as in other=%s.",
                        other->path, path, name, location);
    }
    Source source = {g_strdup(name), g_steal_pointer(&path), format};
    g_ptr_array_add(sources, g_memdup2(&source, sizeof source));
    return TRUE;
}

gboolean sources_add_argument(GPtrArray *sources, const char *argument, GError **error) {
    gsize length = strcspn(argument, "=/");
    /* A file's own name can hold "=", as in day=1.csv. */
    gboolean named =
        length && argument[length] == '=' && !g_file_test(argument, G_FILE_TEST_EXISTS);
    g_autofree char *name = named ? g_strndup(argument, length) : NULL;
    return sources_add(sources, name, named ? argument + length + 1 : argument, NULL, error);
}

json_t *sources_to_json(const GPtrArray *sources) {
    json_t *list = json_array();
    for (guint i = 0; i < sources->len; i++) {
        const Source *source = sources->pdata[i];
        json_array_append_new(list, json_pack("{so so}", "name", json_text(source->name), "path",
                                              json_text(source->path)));
    }
    return list;
}

GPtrArray *sources_from_json(const json_t *list, GError **error) {
    g_autoptr(GPtrArray) sources = sources_new();
    gsize i;
    const json_t *entry;
    json_array_foreach (list, i, entry) {
        if (!sources_add(sources, json_get_string(entry, "name"), json_get_string(entry, "path"),
                         NULL, error))
            return NULL;
    }
    return g_steal_pointer(&sources);
}
