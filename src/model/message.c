#include "model/message.h"

#include "base/text.h"

static void tool_call_free(gpointer data) {
    ToolCall *call = data;
    g_free(call->id);
    g_free(call->name);
    g_string_free(call->arguments, TRUE);
    json_decref(call->opaque);
    g_free(call);
}

Message *message_new(Role role, const char *text) {
    Message *message = g_new(Message, 1);
    *message = (Message){role, g_string_new(text), g_ptr_array_new_with_free_func(tool_call_free)};
    return message;
}

void message_free(Message *message) {
    g_string_free(message->text, TRUE);
    g_ptr_array_unref(message->calls);
    g_free(message->call_id);
    json_decref(message->opaque);
    g_free(message);
}

ToolCall *message_add_call(Message *message) {
    ToolCall *call = g_new0(ToolCall, 1);
    call->arguments = g_string_new(NULL);
    g_ptr_array_add(message->calls, call);
    return call;
}

json_t *tool_call_arguments(const ToolCall *call) {
    if (text_is_blank(call->arguments->str))
        return json_object();
    g_autoptr(json_t) value = json_loads(call->arguments->str, JSON_DECODE_ANY, NULL);
    if (json_is_null(value))
        return json_object();
    return json_is_object(value) ? g_steal_pointer(&value) : NULL;
}
