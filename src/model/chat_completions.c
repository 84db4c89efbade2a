/* OpenAI's Chat Completions. Many servers bend it, so replies are read generously. */
#include "model/protocol.h"

#include <math.h>

#define MOST_CALLS 256

static json_t *encode_call(const ToolCall *call) {
    /* Servers parse the history, so arguments that were cut off or empty go back as {}. */
    g_autoptr(json_t) parsed = tool_call_arguments(call);
    const char *arguments = json_object_size(parsed) ? call->arguments->str : "{}";
    json_t *encoded = json_pack("{ss ss s{ss ss}}", "id", call->id, "type", "function", "function",
                                "name", call->name, "arguments", arguments);
    json_object_update_missing(encoded, call->opaque);
    return encoded;
}

static json_t *encode_message(const Message *message) {
    static const char *const roles[] = {"user", "assistant", "tool"};
    gboolean only_calls = message->calls->len && !message->text->len;
    json_t *encoded = json_pack("{ss so ss*}", "role", roles[message->role], "content",
                                json_text(only_calls ? NULL : message->text->str), "tool_call_id",
                                message->call_id);
    if (message->calls->len) {
        json_t *calls = json_array();
        for (guint i = 0; i < message->calls->len; i++)
            json_array_append_new(calls, encode_call(message->calls->pdata[i]));
        json_object_set_new(encoded, "tool_calls", calls);
    }
    json_object_update_missing(encoded, message->opaque);
    return encoded;
}

static json_t *encode(const char *model_name, const ModelRequest *request) {
    json_t *messages =
        json_pack("[{ss so}]", "role", "system", "content", json_text(request->system));
    for (guint i = 0; i < request->messages->len; i++)
        json_array_append_new(messages, encode_message(request->messages->pdata[i]));
    json_t *tools = json_array(), *tool;
    gsize i;
    json_array_foreach (request->tools, i, tool)
        json_array_append_new(
            tools, json_pack("{ss so}", "type", "function", "function", json_deep_copy(tool)));
    return json_pack("{ss sb s{sb} so so}", "model", model_name, "stream", TRUE, "stream_options",
                     "include_usage", TRUE, "tools", tools, "messages", messages);
}

static json_t *opaque_of(json_t **opaque) {
    return *opaque ? *opaque : (*opaque = json_object());
}

static void append_string_member(json_t *object, const char *key, const char *more) {
    g_autofree char *joined =
        g_strconcat(json_get_string(object, key) ? json_get_string(object, key) : "", more, NULL);
    json_object_set_new(object, key, json_text(joined));
}

/* A reasoning block's text comes in pieces and its signature last. It must go back whole. */
static void merge_reasoning_detail(json_t *details, json_t *piece) {
    json_t *last = json_array_get(details, json_array_size(details) - 1);
    const char *type = json_get_string(piece, "type");
    const char *text_key = !g_strcmp0(type, "reasoning.text")      ? "text"
                           : !g_strcmp0(type, "reasoning.summary") ? "summary"
                                                                   : NULL;
    const char *signature = json_get_string(last, "signature");
    if (!text_key || g_strcmp0(json_get_string(last, "type"), type) != 0 ||
        (signature && *signature) || json_get_int(last, "index") != json_get_int(piece, "index")) {
        json_array_append(details, piece);
        return;
    }
    const char *key;
    json_t *value;
    json_object_foreach (piece, key, value) {
        if (g_str_equal(key, text_key) && json_is_string(value))
            append_string_member(last, key, json_string_value(value));
        else if (!json_is_null(value))
            json_object_set(last, key, value);
    }
}

static void decode_reasoning(Message *message, const json_t *delta) {
    static const char *const plain_keys[] = {"reasoning_content", "reasoning"};
    for (gsize i = 0; i < G_N_ELEMENTS(plain_keys); i++) {
        const char *text = json_get_string(delta, plain_keys[i]);
        if (text && *text)
            append_string_member(opaque_of(&message->opaque), plain_keys[i], text);
    }
    gsize i;
    json_t *piece;
    json_array_foreach (json_get(delta, "reasoning_details"), i, piece) {
        if (!json_get(message->opaque, "reasoning_details"))
            json_object_set_new(opaque_of(&message->opaque), "reasoning_details", json_array());
        merge_reasoning_detail(json_get(message->opaque, "reasoning_details"), piece);
    }
    /* The details hold the same text, and sending both would bill it twice. */
    if (json_get(message->opaque, "reasoning_details"))
        json_object_del(message->opaque, "reasoning");
}

/* Fragments are joined by index. Some servers give every call index 0, or none, so a new id, or a
 * second name after whole arguments, also starts a call. */
static ToolCall *call_for_fragment(Decoding *decoding, const json_t *fragment) {
    GPtrArray *calls = decoding->reply->message->calls;
    const char *id = json_get_string(fragment, "id");
    gboolean has_id = id && *id;
    for (guint i = 0; has_id && !json_get(fragment, "index") && i < calls->len; i++) {
        if (!g_strcmp0(((ToolCall *)calls->pdata[i])->id, id))
            return calls->pdata[i];
    }
    char index[24];
    g_snprintf(index, sizeof index, "%" G_GINT64_FORMAT, json_get_int(fragment, "index"));
    if (json_get(decoding->state, index)) {
        ToolCall *call = calls->pdata[json_get_int(decoding->state, index)];
        const char *name = json_get_string(json_get(fragment, "function"), "name");
        g_autoptr(json_t) whole = name && *name ? json_parse(call->arguments->str) : NULL;
        if (has_id ? !call->id || g_str_equal(call->id, id) : !whole)
            return call;
    }
    json_object_set_new(decoding->state, index, json_integer(calls->len));
    return message_add_call(decoding->reply->message);
}

static void keep_first(char **field, const char *value) {
    if (!*field && value && *value)
        *field = g_strdup(value);
}

static void decode_call(Decoding *decoding, const json_t *fragment) {
    ToolCall *call = call_for_fragment(decoding, fragment);
    const json_t *function = json_get(fragment, "function");
    const json_t *arguments = json_get(function, "arguments");
    keep_first(&call->id, json_get_string(fragment, "id"));
    keep_first(&call->name, json_get_string(function, "name"));
    if (json_is_string(arguments))
        g_string_append(call->arguments, json_string_value(arguments));
    else if (arguments)
        json_append(call->arguments, arguments);
    /* Gemini's compatible endpoint puts its thought signature here. */
    if (json_get(fragment, "extra_content"))
        json_object_set(opaque_of(&call->opaque), "extra_content",
                        json_get(fragment, "extra_content"));
}

/* A NUL is replaced, since it would end the text early. */
static void append_string(GString *text, const json_t *string) {
    if (!json_is_string(string))
        return;
    g_autofree char *valid =
        g_utf8_make_valid(json_string_value(string), (gssize)json_string_length(string));
    g_string_append(text, valid);
}

static void decode_content(GString *text, const json_t *content) {
    append_string(text, content);
    gsize i;
    const json_t *part;
    json_array_foreach (content, i, part)
        append_string(text, json_get(part, "text"));
}

static void decode_usage(Usage *usage, const json_t *reported) {
    if (!json_is_object(reported))
        return;
    usage->input_tokens = CLAMP(json_get_int(reported, "prompt_tokens"), 0, G_MAXINT);
    usage->output_tokens = CLAMP(json_get_int(reported, "completion_tokens"), 0, G_MAXINT);
    double cost = json_get_number(reported, "cost");
    if (cost >= 0) {
        usage->cost_usd = cost;
        usage->unpriced = 0;
    }
}

static void note_failure(Decoding *decoding, json_t *failure) {
    if (failure && !decoding->failure)
        decoding->failure = json_incref(failure);
}

static void decode_finish(Decoding *decoding, const char *reason) {
    /* Servers differ in their words for these, and none of them may pass for a whole reply. */
    static const char *const cut[] = {"length", "model_length", "max_tokens", NULL};
    static const char *const refused[] = {"content_filter", "refusal", "safety", NULL};
    static const char *const failed[] = {"error", "abort", "insufficient_system_resource", NULL};
    if (!reason || !*reason)
        return;
    decoding->finished = TRUE;
    g_autofree char *word = g_ascii_strdown(reason, -1);
    if (g_strv_contains(cut, word))
        decoding->reply->stop = STOP_LENGTH;
    else if (g_strv_contains(refused, word))
        decoding->reply->stop = STOP_REFUSED;
    else if (g_strv_contains(failed, word) && !decoding->failure)
        decoding->failure = json_sprintf("the reply ended with finish reason \"%s\"", word);
}

static gboolean decode(Decoding *decoding, const char *data) {
    if (g_str_has_prefix(data, "[DONE]")) {
        decoding->finished = TRUE;
        return TRUE;
    }
    g_autoptr(json_t) event = json_parse(data);
    if (!json_is_object(event))
        return FALSE;
    ModelReply *reply = decoding->reply;
    const json_t *choice = json_array_get(json_get(event, "choices"), 0);
    const json_t *delta = json_get(choice, json_get(choice, "delta") ? "delta" : "message");
    decode_usage(&reply->usage, json_get(event, "usage"));
    note_failure(decoding, json_get(event, "error"));
    note_failure(decoding, json_get(choice, "error"));
    decode_content(reply->message->text, json_get(delta, "content"));
    decode_reasoning(reply->message, delta);
    if (json_string_length(json_get(delta, "refusal"))) {
        decode_content(reply->message->text, json_get(delta, "refusal"));
        reply->stop = STOP_REFUSED;
    }
    gsize i;
    const json_t *fragment;
    json_array_foreach (json_get(delta, "tool_calls"), i, fragment) {
        if (reply->message->calls->len > MOST_CALLS)
            return FALSE;
        decode_call(decoding, fragment);
    }
    decode_finish(decoding, json_get_string(choice, "finish_reason"));
    return TRUE;
}

const Protocol chat_completions_protocol = {"/chat/completions", encode, decode};
