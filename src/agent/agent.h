/* The one loop: ask the model, run its tools, repeat until it answers or meets a cap. */
#pragma once

#include "agent/budget.h"
#include "agent/event.h"
#include "evidence/trace.h"
#include "model/model.h"
#include "tools/toolset.h"

/* What conversations share. All of it is borrowed. */
typedef struct {
    const Model *model;
    const char *system;
    const Toolset *const *toolsets; /* NULL-terminated */
    Engine *engine;
    Budget *budget;
    guint max_requests, max_tokens; /* for each conversation */
    GTimeSpan query_timeout;
} Agent;

typedef struct Conversation Conversation;

Conversation *conversation_new(const Agent *agent, Subscriber subscriber, Cancel *cancel);
void conversation_free(Conversation *conversation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Conversation, conversation_free)

/* Lends the record of what the model was shown. Note there what the prompts hold. */
Ledger *conversation_ledger(Conversation *conversation);

/* Sends a user message, and sets `answer` to the model's whole answer with its figures checked. */
gboolean conversation_ask(Conversation *conversation, const char *prompt, Tracing *answer,
                          GError **error);
