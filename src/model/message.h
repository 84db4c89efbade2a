/* A conversation's messages, in no provider's format. */
#pragma once

#include "base/json.h"

typedef enum { ROLE_USER, ROLE_ASSISTANT, ROLE_TOOL } Role;

typedef struct {
    char *id, *name;
    GString *arguments; /* as the model wrote them, so perhaps no JSON */
    json_t *opaque;     /* see Message.opaque */
} ToolCall;

typedef struct {
    Role role;
    GString *text;
    GPtrArray *calls; /* the assistant's ToolCall entries */
    char *call_id;    /* the call that a ROLE_TOOL message answers */
    json_t *opaque;   /* reasoning and signatures, which go back to the provider unchanged */
} Message;

Message *message_new(Role role, const char *text);
void message_free(Message *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Message, message_free)

/* Appends an empty call, and lends it. */
ToolCall *message_add_call(Message *message);

/* The arguments as an object, with none at all read as {}. NULL when they are no JSON object. */
json_t *tool_call_arguments(const ToolCall *call);
