#include "model/provider.h"

#include "base/error.h"
#include "base/secret.h"
#include "base/text.h"

static const Provider providers[] = {
    {"openrouter", &chat_completions_protocol, "OPENROUTER_BASE_URL",
     "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", .needs_key = TRUE},
    {"ollama", &chat_completions_protocol, "OLLAMA_HOST", "localhost", "OLLAMA_API_KEY",
     .bare_host_port = 11434},
    {"compatible", &chat_completions_protocol, "SMEW_BASE_URL", NULL, "SMEW_API_KEY"},
};

static const Provider *find_provider(const char *spec, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(providers); i++) {
        gsize length = strlen(providers[i].name);
        if (!strncmp(spec, providers[i].name, length) && spec[length] == ':' && spec[length + 1])
            return &providers[i];
        text_separate(names, ", ");
        g_string_append(names, providers[i].name);
    }
    return fail_null(error, ERROR_USAGE,
                     "\"%s\" names no model. Write provider:name, as in ollama:qwen3. The "
                     "providers are %s.",
                     spec, names->str);
}

static gboolean resolve_url(Endpoint *endpoint, GError **error) {
    const Provider *provider = endpoint->provider;
    const char *setting = secret_getenv(provider->url_variable);
    setting = setting ? setting : provider->default_url;
    gboolean bare = setting && provider->bare_host_port && !strstr(setting, "://");
    g_autofree char *base = g_strstrip(g_strconcat(bare ? "http://" : "", setting, NULL));
    g_autoptr(GUri) uri = g_uri_parse(base, G_URI_FLAGS_ENCODED, NULL);
    const char *scheme = uri ? g_uri_get_scheme(uri) : "";
    if (!g_strv_contains((const char *[]){"http", "https", NULL}, scheme) ||
        text_is_blank(g_uri_get_host(uri)))
        return fail(error, ERROR_USAGE,
                    "Set %s to the server's address, as in http://localhost:8080/v1.",
                    provider->url_variable);
    int port = bare && g_uri_get_port(uri) < 0 ? provider->bare_host_port : g_uri_get_port(uri);
    g_autoptr(GString) path = g_string_new(g_uri_get_path(uri));
    while (g_str_has_suffix(path->str, "/"))
        g_string_truncate(path, path->len - 1);
    if (provider->bare_host_port && !path->len)
        g_string_append(path, "/v1");
    if (!g_str_has_suffix(path->str, provider->protocol->path))
        g_string_append(path, provider->protocol->path);
    endpoint->url = g_uri_join(G_URI_FLAGS_ENCODED, scheme, g_uri_get_userinfo(uri),
                               g_uri_get_host(uri), port, path->str, g_uri_get_query(uri), NULL);
    endpoint->shown_url =
        g_uri_join(G_URI_FLAGS_ENCODED, scheme, NULL, g_uri_get_host(uri), port, "", NULL, NULL);
    return TRUE;
}

static gboolean resolve_key(Endpoint *endpoint, GError **error) {
    const Provider *provider = endpoint->provider;
    const char *key = g_getenv(provider->key_variable);
    if (text_is_blank(key))
        return !provider->needs_key || fail(error, ERROR_USAGE, "Set %s to your key for %s.",
                                            provider->key_variable, provider->name);
    endpoint->key = g_strstrip(g_strdup(key));
    secret_register(endpoint->key);
    return !strpbrk(endpoint->key, "\r\n") ||
           fail(error, ERROR_USAGE, "%s holds a line break. Set it to the key alone.",
                provider->key_variable);
}

gboolean endpoint_resolve(Endpoint *endpoint, const char *spec, GError **error) {
    if (!(endpoint->provider = find_provider(spec, error)))
        return FALSE;
    endpoint->model_name = g_strdup(strchr(spec, ':') + 1);
    return resolve_url(endpoint, error) && resolve_key(endpoint, error);
}

void endpoint_clear(Endpoint *endpoint) {
    g_free(endpoint->model_name);
    g_free(endpoint->url);
    g_free(endpoint->shown_url);
    g_free(endpoint->key);
}
