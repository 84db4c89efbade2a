#include "agent/conversation.h"

#include "base/error.h"
#include "base/text.h"
#include "net/http.h"

#define MOST_ATTEMPTS 5
/* An empty reply is billed, and a refused connection rarely mends in seconds. */
#define MOST_FUTILE_ATTEMPTS 3
#define LONGEST_RETRY_AFTER (5 * G_TIME_SPAN_MINUTE)

static gboolean is_empty(const ModelReply *reply) {
    return reply->stop == STOP_FINISHED && !reply->message->calls->len &&
           text_is_blank(reply->message->text->str);
}

/* The wait before another attempt, or 0 to give up. */
static GTimeSpan retry_delay(const GError *cause, const ModelReply *reply, gboolean answered,
                             guint attempts) {
    gboolean futile = answered || error_is(cause, ERROR_UNREACHABLE);
    if ((!futile && !error_is(cause, ERROR_TRANSIENT)) ||
        attempts >= (futile ? MOST_FUTILE_ATTEMPTS : MOST_ATTEMPTS) ||
        reply->retry_after > LONGEST_RETRY_AFTER)
        return 0;
    GTimeSpan backoff = http_backoff(attempts);
    return MAX(backoff, reply->retry_after);
}

gboolean conversation_request(Conversation *conversation, ModelReply *reply, GError **error) {
    const Agent *agent = conversation->agent;
    Cancel *cancel = conversation->context.cancel;
    g_autoptr(GString) body = model_encode(
        agent->model, &(ModelRequest){agent->system, conversation->tools, conversation->messages});
    for (guint attempts = 1;; attempts++) {
        if (!cancel_check(cancel, error) ||
            !budget_reserve(agent->budget, &conversation->claim, body->len, cancel, error))
            return FALSE;
        g_autoptr(GError) cause = NULL;
        gint64 start = g_get_monotonic_time();
        model_reply_clear(reply);
        gboolean answered = model_send(agent->model, body, reply, cancel, &cause);
        budget_settle(agent->budget, &conversation->claim, &reply->usage, answered);
        conversation->tokens += reply->usage.input_tokens + reply->usage.output_tokens;
        if (answered && !is_empty(reply)) {
            conversation->requests++;
            return conversation_emit(conversation,
                                     &(Event){EVENT_REPLY, reply->message->text->str,
                                              .usage = reply->usage,
                                              .elapsed = g_get_monotonic_time() - start},
                                     error);
        }
        if (answered)
            error_set(&cause, ERROR_TRANSIENT, "The model's reply was empty.");
        GTimeSpan delay = retry_delay(cause, reply, answered, attempts);
        Event fault = {EVENT_FAULT, cause->message, .usage = reply->usage, .elapsed = delay};
        if (!conversation_emit(conversation, &fault, error))
            return FALSE;
        if (!delay)
            return error_forward(error, &cause);
        if (!cancel_sleep(cancel, delay, error))
            return FALSE;
    }
}
