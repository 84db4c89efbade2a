#include "agent/conversation.h"

#include "base/error.h"
#include "base/text.h"

#define MOST_CALLS_PER_TURN 16

static gboolean call_tool(Conversation *conversation, const char *name, const json_t *arguments,
                          ToolOutput *output, GError **error) {
    g_autoptr(GString) names = g_string_new(NULL);
    gsize i;
    const json_t *tool;
    json_array_foreach (conversation->tools, i, tool) {
        if (g_str_equal(json_get_string(tool, "name"), name)) {
            const Toolset *owner = conversation->tool_owners->pdata[i];
            if (!arguments)
                return fail(error, ERROR_QUERY, "The arguments are not a valid JSON object.");
            return owner->call(owner, name, arguments, &conversation->context, output, error);
        }
        text_separate(names, ", ");
        g_string_append(names, json_get_string(tool, "name"));
    }
    return fail(error, ERROR_QUERY, "There is no tool \"%.64s\". The tools are %s.", name,
                names->str);
}

static gboolean run_call(Conversation *conversation, const ToolCall *call, const char *refusal,
                         GError **error) {
    g_autoptr(json_t) arguments = tool_call_arguments(call);
    Event event = {EVENT_TOOL_START, .tool = call->name, .arguments = arguments};
    if (!conversation_emit(conversation, &event, error))
        return FALSE;

    Message *answer = message_new(ROLE_TOOL, "");
    answer->call_id = g_strdup(call->id);
    g_ptr_array_add(conversation->messages, answer);
    ToolOutput output = {answer->text};
    g_autoptr(GError) cause = NULL;
    gint64 start = g_get_monotonic_time();
    event.failed = refusal || !call_tool(conversation, call->name, arguments, &output, &cause);
    if (error_is(cause, ERROR_CANCELLED))
        return error_forward(error, &cause);
    if (event.failed)
        g_string_printf(answer->text, "Error: %s", refusal ? refusal : cause->message);

    event.kind = EVENT_TOOL_END;
    event.text = answer->text->str;
    event.handle = output.handle;
    event.elapsed = g_get_monotonic_time() - start;
    return conversation_emit(conversation, &event, error);
}

gboolean conversation_run_calls(Conversation *conversation, const Message *message,
                                const char *refusal, GError **error) {
    for (guint i = 0; i < message->calls->len; i++) {
        if (!refusal && i == MOST_CALLS_PER_TURN)
            refusal = "Not run: a turn can have " G_STRINGIFY(MOST_CALLS_PER_TURN) " calls.";
        if (!run_call(conversation, message->calls->pdata[i], refusal, error))
            return FALSE;
    }
    return TRUE;
}
