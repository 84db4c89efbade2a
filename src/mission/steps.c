#include "mission/steps.h"

json_t *step_from_event(const Event *event) {
    json_int_t milliseconds = event->elapsed / G_TIME_SPAN_MILLISECOND;
    switch (event->kind) {
    case EVENT_PROMPT:
        return json_pack("{ss so}", "kind", "prompt", "text", json_text(event->text));
    case EVENT_REPLY:
        return json_pack("{ss so so sI}", "kind", "reply", "text", json_text(event->text), "usage",
                         usage_to_json(&event->usage), "ms", milliseconds);
    case EVENT_FAULT:
        return json_pack("{ss so}", "kind", "fault", "text", json_text(event->text));
    case EVENT_TOOL_END:
        return json_pack("{ss so so so sb ss* sI}", "kind", "tool", "tool", json_text(event->tool),
                         "arguments",
                         event->arguments ? json_deep_copy(event->arguments) : json_null(), "text",
                         json_text(event->text), "failed", event->failed, "result",
                         event->handle ? event->handle->name : NULL, "ms", milliseconds);
    default:
        return NULL;
    }
}
