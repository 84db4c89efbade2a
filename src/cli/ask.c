#include "base/error.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/run_progress.h"
#include "cli/run_view.h"

static const Flag mission_flag = {
    "mission", "FILE", "Take the sources, descriptions, instructions and limits from a mission"};

static ExitStatus run(const Invocation *invocation, GError **error) {
    const char *question = invocation->arguments[0];
    if (text_is_blank(question))
        return fail(error, ERROR_USAGE,
                    "The question is empty. Give it in quotes, before the sources.");
    const char *path = invocation_value(invocation, "mission");
    g_autoptr(Mission) mission = path ? mission_load_for_questions(path, error) : mission_new();
    if (!mission)
        return EXIT_USAGE;
    g_set_str(&mission->name, question);
    g_autoptr(Store) store = NULL;
    if (!invocation_configure(invocation, mission, 1, error) || !(store = store_open(error)))
        return EXIT_FAILED;

    RunProgress progress = {.shows_calls = TRUE};
    RunRequest request = {mission, question, .store = store,
                          .observer = run_progress_observer(&progress),
                          .cancel = invocation->cancel};
    g_autofree char *id = NULL;
    g_autoptr(Run) stored = NULL;
    g_autoptr(Brief) answer = NULL;
    if (!mission_run(&request, &id, error) || !(stored = store_find_run(store, id, error)) ||
        !(answer = store_read_brief(store, stored, 0, error)))
        return EXIT_FAILED;
    if (answer->error)
        return fail(error, ERROR_FAILED, "%s", answer->error);
    if (!run_view_print(store, stored, (RunViewOptions){invocation_has(invocation, "json")}, error))
        return EXIT_FAILED;
    run_view_print_summary(stored);
    return stored->untraced ? EXIT_PARTIAL : EXIT_DONE;
}

const Command ask_command = {
    "ask",
    "QUESTION [SOURCE...]",
    "Answer one question",
    1,
    G_MAXUINT,
    (const Flag *[]){&model_flag, &mission_flag, &json_flag, &budget_flag, &max_requests_flag,
                     &query_timeout_flag, &model_timeout_flag, &memory_limit_flag, NULL},
    run,
};
