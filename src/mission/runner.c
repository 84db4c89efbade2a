#include "mission/runner.h"

#include "agent/agent.h"
#include "base/error.h"
#include "base/secret.h"
#include "mission/plan.h"
#include "mission/prompts.h"
#include "mission/steps.h"
#include "report/findings.h"

/* After this many entities in a row could not reach the model, the server counts as down. */
#define MOST_UNREACHABLE 8

/* What the threads of one run share. */
typedef struct {
    const RunRequest *request;
    const Run *run;
    const Agent *agent;    /* NULL without a model */
    const json_t *profile; /* what its system prompt says of the tables */

    GMutex lock; /* guards the rest */
    guint next_position;
    gboolean model_answered;
    guint unreachable;
    GError *fatal;
} FanOut;

typedef struct {
    FanOut *fan_out;
    Brief *brief;
    gboolean store_failed;
} Task;

static gboolean record_event(const Event *event, gpointer context, GError **error) {
    Task *task = context;
    FanOut *fan_out = task->fan_out;
    const RunObserver *observer = &fan_out->request->observer;
    if (observer->event)
        observer->event(task->brief, event, observer->context);
    if (event->kind == EVENT_REPLY) {
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fan_out->lock);
        fan_out->model_answered = TRUE;
        fan_out->unreachable = 0;
    }
    g_autoptr(json_t) step = step_from_event(event);
    task->store_failed = step && !store_add_step(fan_out->request->store, fan_out->run,
                                                 task->brief->position, step, &event->usage, error);
    return !task->store_failed;
}

/* Whether this failure would befall every other entity too. */
static gboolean stops_run(const Task *task, const GError *cause) {
    FanOut *fan_out = task->fan_out;
    if (task->store_failed || error_is(cause, ERROR_CANCELLED))
        return TRUE;
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fan_out->lock);
    if (!error_is_lockout(cause))
        return FALSE;
    return !fan_out->model_answered || ++fan_out->unreachable >= MOST_UNREACHABLE;
}

static void keep_answer(Brief *brief, const Ledger *ledger, Tracing *answer) {
    brief->markdown = g_steal_pointer(&answer->markdown);
    brief->figures = g_steal_pointer(&answer->figures);
    brief->evidence = ledger_evidence(ledger, brief->figures);
    brief->untraced = answer->untraced;
}

static void write_from_scan(const FanOut *fan_out, Brief *brief) {
    g_autoptr(Ledger) ledger = ledger_new(NULL, NULL);
    ledger_note_findings(ledger, brief->scan, json_get(fan_out->run->plan, "pinned_scan"));
    /* Masked first, so that the figures keep their offsets in the store. */
    g_autofree char *raw = findings_brief(brief->scan), *text = secret_masked(raw);
    g_auto(Tracing) answer = trace_own_text(ledger, text);
    keep_answer(brief, ledger, &answer);
}

static gboolean write_with_model(FanOut *fan_out, Brief *brief, GError **error) {
    const RunRequest *request = fan_out->request;
    Task task = {fan_out, brief};
    g_autoptr(Conversation) conversation =
        conversation_new(fan_out->agent, (Subscriber){record_event, &task}, request->cancel);
    g_autofree char *prompt = prompts_request(request->mission, fan_out->run, brief);
    g_autoptr(GError) cause = NULL;
    Ledger *ledger = conversation_ledger(conversation);
    prompts_note_stated(ledger, request->mission, fan_out->run, brief);
    ledger_note_profile(ledger, fan_out->profile);
    ledger_note_findings(ledger, brief->scan, json_get(fan_out->run->plan, "pinned_scan"));
    g_auto(Tracing) answer = {0};
    if (conversation_ask(conversation, prompt, &answer, &cause))
        keep_answer(brief, ledger, &answer);
    if (cause && stops_run(&task, cause))
        return error_forward(error, &cause);
    brief->status = !cause                          ? BRIEF_OK
                    : error_is(cause, ERROR_BUDGET) ? BRIEF_SKIPPED
                                                    : BRIEF_FAILED;
    brief->error = cause ? g_strdup(cause->message) : NULL;
    return TRUE;
}

static gboolean write_brief(FanOut *fan_out, guint position, GError **error) {
    const RunRequest *request = fan_out->request;
    g_autoptr(Brief) brief = store_read_brief(request->store, fan_out->run, position, error);
    if (!brief)
        return FALSE;
    if (brief->status == BRIEF_OK || brief->status == BRIEF_QUIET)
        return TRUE;
    g_clear_pointer(&brief->error, g_free);

    gboolean quiet =
        json_get_bool(brief->scan, "tested") && !json_array_size(json_get(brief->scan, "findings"));
    gboolean asked_anyway =
        request->mission->brief_quiet_entities || json_get(fan_out->run->plan, "prompt");
    gboolean by_model = fan_out->agent && (!quiet || asked_anyway);
    if (!by_model) {
        write_from_scan(fan_out, brief);
        brief->status = quiet ? BRIEF_QUIET : BRIEF_OK;
    } else if (!write_with_model(fan_out, brief, error)) {
        return FALSE;
    }
    if (!store_finish_brief(request->store, fan_out->run, brief, error))
        return FALSE;
    if (request->observer.finished)
        request->observer.finished(brief, by_model, request->observer.context);
    return TRUE;
}

static gboolean take_position(FanOut *fan_out, guint *position) {
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fan_out->lock);
    *position = fan_out->next_position++;
    return !fan_out->fatal && *position < fan_out->run->briefs &&
           cancel_check(fan_out->request->cancel, &fan_out->fatal);
}

static gpointer work(gpointer context) {
    FanOut *fan_out = context;
    for (guint position; take_position(fan_out, &position);) {
        g_autoptr(GError) cause = NULL;
        if (write_brief(fan_out, position, &cause))
            continue;
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&fan_out->lock);
        if (!fan_out->fatal)
            fan_out->fatal = g_steal_pointer(&cause);
    }
    return NULL;
}

static gboolean fan_out_briefs(const RunRequest *request, const Run *run, const Agent *agent,
                               const json_t *profile, GError **error) {
    guint unfinished = run->briefs - run->by_status[BRIEF_OK] - run->by_status[BRIEF_QUIET];
    if (request->observer.started)
        request->observer.started(run, unfinished, request->observer.context);
    FanOut fan_out = {request, run, agent, profile};
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    while (agent && threads->len + 1 < MIN(request->mission->concurrency, unfinished))
        g_ptr_array_add(threads, g_thread_new("brief", work, &fan_out));
    work(&fan_out);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    return !fan_out.fatal || error_forward(error, &fan_out.fatal);
}

static gboolean fan_out_with_model(const RunRequest *request, const Run *run, const Model *model,
                                   Engine *engine, GError **error) {
    const Mission *mission = request->mission;
    g_autoptr(json_t) profile = json_array();
    g_autofree char *system = prompts_system(mission, run, profile, engine, request->cancel, error);
    if (!system || !store_set_model(request->store, run, model_spec(model), system, error))
        return FALSE;
    g_autoptr(Budget) budget = budget_new(mission->budget_usd, &run->usage);
    Agent agent = {.model = model,
                   .system = system,
                   .toolsets = (const Toolset *[]){&data_toolset, NULL},
                   .engine = engine,
                   .budget = request->budget ? request->budget : budget,
                   .max_requests = mission->max_requests,
                   .max_tokens = mission->max_tokens,
                   .query_timeout = mission->query_timeout};
    return fan_out_briefs(request, run, &agent, profile, error);
}

/* The last unfinished run, or else the last run, so that resuming twice does no harm. */
static Run *claim_run_to_resume(const RunRequest *request, GError **error) {
    for (int unfinished = TRUE; unfinished >= FALSE; unfinished--) {
        RunFilter filter = {
            .mission = request->mission->path, .unfinished = unfinished, .limit = 1};
        g_autoptr(GPtrArray) runs = store_list_runs(request->store, &filter, error);
        if (!runs)
            return NULL;
        if (!runs->len)
            continue;
        const Run *run = runs->pdata[0];
        /* Read again, since its last owner may have spent more before letting go. */
        return store_claim_run(request->store, run, error)
                   ? store_find_run(request->store, run->id, error)
                   : NULL;
    }
    return fail_null(error, ERROR_USAGE, "This mission has no run to resume. Leave out --resume.");
}

static gboolean needs_model(GError **error) {
    return fail(error, ERROR_USAGE,
                "This needs a model. Give --model or set SMEW_MODEL, as in ollama:qwen3 or "
                "openrouter:anthropic/claude-sonnet-4.6.");
}

gboolean mission_run(const RunRequest *request, char **run_id, GError **error) {
    const Mission *mission = request->mission;
    g_autoptr(Model) model = NULL;
    if (mission->model && !(model = model_new(mission->model, mission->model_timeout, error)))
        return FALSE;
    if (!model && (!mission->scan || request->prompt))
        return needs_model(error);
    g_autoptr(Engine) own =
        request->engine ? NULL : duckdb_engine_new(mission->sources, mission->memory_limit, error);
    Engine *engine = own ? own : request->engine;
    if (!engine || !engine->catalog(engine, request->cancel, error))
        return FALSE;
    g_autoptr(Run) run =
        request->resume ? claim_run_to_resume(request, error) : plan_run(request, engine, error);
    if (!run)
        return FALSE;
    *run_id = g_strdup(run->id);
    if (model)
        return fan_out_with_model(request, run, model, engine, error);
    /* A run that a model began is not finished by the scan alone. */
    if (run->model || !json_get(run->plan, "scan"))
        return needs_model(error);
    return fan_out_briefs(request, run, NULL, NULL, error);
}
