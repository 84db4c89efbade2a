/* What a conversation tells its subscribers, such as the store and the terminal. */
#pragma once

#include "base/usage.h"
#include "data/handles.h"

typedef enum {
    EVENT_PROMPT,     /* text: a user message */
    EVENT_REPLY,      /* text, usage, elapsed */
    EVENT_FAULT,      /* a failed request. text: why; usage; elapsed: the wait before a retry */
    EVENT_TOOL_START, /* tool, arguments */
    EVENT_TOOL_END,   /* tool, arguments, text: the output; failed, handle, elapsed */
} EventKind;

/* Everything in an event is lent for the length of the call. */
typedef struct {
    EventKind kind;
    const char *text, *tool;
    const json_t *arguments;
    const Handle *handle;
    gboolean failed;
    Usage usage;
    GTimeSpan elapsed;
} Event;

typedef struct {
    /* An error ends the conversation: work that cannot be recorded must not be paid for. */
    gboolean (*notify)(const Event *event, gpointer context, GError **error);
    gpointer context;
} Subscriber;
