/* The model seam: one request and its reply. A model can be used from many threads at once. */
#pragma once

#include "base/cancel.h"
#include "base/usage.h"
#include "model/message.h"

typedef struct {
    const char *system;
    const json_t *tools; /* [{"name", "description", "parameters"}] */
    const GPtrArray *messages;
} ModelRequest;

typedef enum { STOP_FINISHED, STOP_LENGTH, STOP_REFUSED } StopReason;

typedef struct {
    Message *message;
    StopReason stop;
    Usage usage;           /* set after a failure too, since failures can be billed */
    GTimeSpan retry_after; /* after a failure, what the server asked for */
} ModelReply;

void model_reply_clear(ModelReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ModelReply, model_reply_clear)

typedef struct Model Model;

/* `spec` is provider:name. `timeout` is the longest silence to sit through; 0 picks the default. */
Model *model_new(const char *spec, GTimeSpan timeout, GError **error);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

const char *model_spec(const Model *model);

/* The body of a request, with any known secret masked. */
GString *model_encode(const Model *model, const ModelRequest *request);

/* One attempt. ERROR_TRANSIENT and ERROR_UNREACHABLE are worth another. */
gboolean model_send(const Model *model, const GString *body, ModelReply *reply, Cancel *cancel,
                    GError **error);
