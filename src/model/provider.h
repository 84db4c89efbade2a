/* Who serves a model: where, over which protocol, and with which key. */
#pragma once

#include "model/protocol.h"

typedef struct {
    const char *name;
    const Protocol *protocol;
    const char *url_variable, *default_url;
    const char *key_variable;
    gboolean needs_key;
    /* The variable holds host[:port], as Ollama's own clients read it, and the API is under /v1. */
    guint16 bare_host_port;
} Provider;

typedef struct {
    const Provider *provider;
    char *model_name;
    char *url;       /* of the request */
    char *shown_url; /* its scheme, host and port: safe to print */
    char *key;       /* or NULL */
} Endpoint;

/* Reads "provider:name" and that provider's variables. Fails with ERROR_USAGE. */
gboolean endpoint_resolve(Endpoint *endpoint, const char *spec, GError **error);
void endpoint_clear(Endpoint *endpoint);
