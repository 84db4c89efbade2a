/* Blocking HTTP. Each thread keeps its own connections open between requests. */
#pragma once

#include "base/cancel.h"

typedef struct {
    const char *url;
    const char *const *headers; /* "Name: value", NULL-terminated */
    const GString *body;
    GTimeSpan stall_timeout; /* the longest silence */
    GTimeSpan total_timeout;
    /* Takes the body of a 2xx reply as it arrives. */
    gboolean (*on_body)(const char *bytes, gsize size, gpointer context, GError **error);
    gpointer context;
} HttpRequest;

typedef struct {
    long status;
    GTimeSpan retry_after; /* 0 when the server named none */
    GString *error_body;   /* the start of the body of any other reply */
} HttpResponse;

void http_response_clear(HttpResponse *response);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HttpResponse, http_response_clear)

/* Any status counts as success. Redirects are not followed, since they could take a key or data
 * elsewhere. Fails with ERROR_UNREACHABLE, ERROR_TRANSIENT, ERROR_CANCELLED or on_body's error. */
gboolean http_post(const HttpRequest *request, HttpResponse *response, Cancel *cancel,
                   GError **error);

gboolean http_status_is_transient(long status);

/* How long to wait after the given number of failures: doubling, with jitter. */
GTimeSpan http_backoff(guint failures);
