#include "model/model.h"

#include "base/error.h"
#include "base/secret.h"
#include "base/text.h"
#include "model/provider.h"
#include "net/http.h"
#include "net/sse.h"

#define DEFAULT_TIMEOUT (5 * G_TIME_SPAN_MINUTE)
/* Keep-alive comments can hold a dead reply open for ever, so the whole has a limit too. */
#define TIMEOUTS_PER_REPLY 6
#define BYTES_PER_TOKEN 4

struct Model {
    char *spec;
    Endpoint endpoint;
    GTimeSpan timeout;
};

Model *model_new(const char *spec, GTimeSpan timeout, GError **error) {
    g_autoptr(Model) model = g_new0(Model, 1);
    model->spec = g_strdup(spec);
    model->timeout = timeout ? timeout : DEFAULT_TIMEOUT;
    return endpoint_resolve(&model->endpoint, spec, error) ? g_steal_pointer(&model) : NULL;
}

void model_free(Model *model) {
    endpoint_clear(&model->endpoint);
    g_free(model->spec);
    g_free(model);
}

const char *model_spec(const Model *model) {
    return model->spec;
}

void model_reply_clear(ModelReply *reply) {
    g_clear_pointer(&reply->message, message_free);
}

GString *model_encode(const Model *model, const ModelRequest *request) {
    const Endpoint *endpoint = &model->endpoint;
    g_autoptr(json_t) encoded = endpoint->provider->protocol->encode(endpoint->model_name, request);
    GString *body = g_string_new(NULL);
    json_append(body, encoded);
    secret_mask(body);
    return body;
}

typedef struct {
    const Protocol *protocol;
    Decoding decoding;
    SseParser *events;
    gboolean started;
    GString *whole; /* a body that is JSON and no stream */
} Reader;

static void reader_clear(Reader *reader) {
    json_decref(reader->decoding.failure);
    json_decref(reader->decoding.state);
    sse_parser_free(reader->events);
    if (reader->whole)
        g_string_free(reader->whole, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reader, reader_clear)

static gboolean read_event(const char *data, gpointer context, GError **error) {
    Reader *reader = context;
    return reader->protocol->decode(&reader->decoding, data) ||
           fail(error, ERROR_TRANSIENT, "the reply is malformed");
}

static gboolean read_body(const char *bytes, gsize size, gpointer context, GError **error) {
    Reader *reader = context;
    for (; !reader->started && size && g_ascii_isspace(*bytes); size--)
        bytes++;
    if (!reader->started && size) {
        reader->started = TRUE;
        reader->whole = *bytes == '{' ? g_string_new(NULL) : NULL;
    }
    if (!reader->whole)
        return sse_parser_feed(reader->events, bytes, size, error);
    g_string_append_len(reader->whole, bytes, (gssize)size);
    return TRUE;
}

static gboolean read_end(Reader *reader, GError **error) {
    if (!reader->whole)
        return sse_parser_finish(reader->events, error);
    reader->decoding.finished = TRUE;
    return read_event(reader->whole->str, reader, error);
}

/* Reports a failure in the provider's own words. `failure` is its error object or string. */
static gboolean report_failure(const Model *model, long status, const json_t *failure,
                               GTimeSpan retry_after, GError **error) {
    const Endpoint *endpoint = &model->endpoint;
    const char *message =
        json_is_string(failure) ? json_string_value(failure) : json_get_string(failure, "message");
    const char *upstream = json_get_string(json_get(failure, "metadata"), "raw");
    g_autofree char *raw =
        message ? g_strjoin(" ", message, upstream, NULL) : json_to_text(failure);
    g_autofree char *masked = secret_masked(raw);
    g_autofree char *words = text_one_line(masked, 400);
    /* A 403 with details is about this one prompt: moderation, or a guardrail. */
    if (status == 401 || (status == 403 && !json_get(failure, "metadata")))
        return fail(error, ERROR_DENIED, "%s refused the key (HTTP %ld: %s). Check %s.",
                    endpoint->shown_url, status, words, endpoint->provider->key_variable);
    if (status == 402 && !retry_after)
        return fail(error, ERROR_DENIED, "%s wants payment (HTTP 402: %s). Add credit there.",
                    endpoint->shown_url, words);
    if (status == 404 || status == 405 || status / 100 == 3)
        return fail(error, ERROR_DENIED,
                    "%s does not serve %s (HTTP %ld: %s). Check the model's name and %s.",
                    endpoint->shown_url, endpoint->model_name, status, words,
                    endpoint->provider->url_variable);
    if (status == 200)
        return fail(error, ERROR_TRANSIENT, "The model failed: %s", words);
    gboolean transient = http_status_is_transient(status) || status == 402;
    return fail(error, transient ? ERROR_TRANSIENT : ERROR_FAILED,
                "The model failed (HTTP %ld): %s", status, words);
}

static gboolean report_status(const Model *model, const HttpResponse *response, GError **error) {
    g_autoptr(json_t) body = json_parse(response->error_body->str);
    g_autoptr(json_t) text = json_text(response->error_body->str);
    const json_t *failure = json_get(body, "error") ? json_get(body, "error") : body ? body : text;
    return report_failure(model, response->status, failure, response->retry_after, error);
}

static gboolean report_transport(const Model *model, GError **cause, GError **error) {
    if (error_is(*cause, ERROR_CANCELLED))
        return error_forward(error, cause);
    if (error_is(*cause, ERROR_UNREACHABLE))
        return fail(error, ERROR_UNREACHABLE,
                    "Cannot reach the model at %s: %s. Check that the server is up, and %s.",
                    model->endpoint.shown_url, (*cause)->message,
                    model->endpoint.provider->url_variable);
    return fail(error, (*cause)->code, "The model's reply broke off: %s.", (*cause)->message);
}

/* Fills in what a lax server left out, so that the history stays valid and the token cap holds. */
static void complete_reply(ModelReply *reply, const GString *body) {
    gsize written = reply->message->text->len;
    for (guint i = 0; i < reply->message->calls->len; i++) {
        ToolCall *call = reply->message->calls->pdata[i];
        if (!call->id)
            call->id = g_strdup_printf("call_%08x", g_random_int());
        if (!call->name)
            call->name = g_strdup("unnamed");
        written += call->arguments->len;
    }
    if (!reply->usage.input_tokens) {
        reply->usage.input_tokens = (gint64)body->len / BYTES_PER_TOKEN;
        reply->usage.output_tokens = (gint64)written / BYTES_PER_TOKEN;
    }
    secret_mask(reply->message->text);
}

static gboolean exchange(const Model *model, const GString *body, Reader *reader, Cancel *cancel,
                         GError **error) {
    const char *key = model->endpoint.key;
    g_autofree char *authorization = key ? g_strconcat("Authorization: Bearer ", key, NULL) : NULL;
    HttpRequest request = {
        .url = model->endpoint.url,
        .headers = (const char *[]){"Content-Type: application/json", authorization, NULL},
        .body = body,
        .stall_timeout = model->timeout,
        .total_timeout = TIMEOUTS_PER_REPLY * model->timeout,
        .on_body = read_body,
        .context = reader,
    };
    g_auto(HttpResponse) response = {0};
    g_autoptr(GError) cause = NULL;
    gboolean arrived = http_post(&request, &response, cancel, &cause);
    reader->decoding.reply->retry_after = response.retry_after;
    if (arrived && response.status / 100 != 2)
        return report_status(model, &response, error);
    arrived = arrived && read_end(reader, &cause);
    if (reader->decoding.failure) {
        gint64 code = json_get_int(reader->decoding.failure, "code");
        return report_failure(model, code >= 400 && code < 600 ? code : 200,
                              reader->decoding.failure, response.retry_after, error);
    }
    if (arrived && !reader->decoding.finished)
        arrived = fail(&cause, ERROR_TRANSIENT, "the stream has no end marker");
    return arrived || report_transport(model, &cause, error);
}

gboolean model_send(const Model *model, const GString *body, ModelReply *reply, Cancel *cancel,
                    GError **error) {
    *reply = (ModelReply){message_new(ROLE_ASSISTANT, ""), .usage = {.requests = 1, .unpriced = 1}};
    g_auto(Reader) reader = {model->endpoint.provider->protocol, {reply, .state = json_object()}};
    reader.events = sse_parser_new(read_event, &reader);
    if (!exchange(model, body, &reader, cancel, error)) {
        reply->usage.unpriced = 0;
        return FALSE;
    }
    complete_reply(reply, body);
    return TRUE;
}
