#include "cli/eval_view.h"

#include "base/text.h"
#include "cli/console.h"

#include <math.h>

static char *case_label(const Case *item) {
    return text_one_line(item->name ? item->name : item->question.text, 80);
}

void eval_view_print_progress(const char *model, const Outcome *outcome, guint count, guint of) {
    g_autofree char *label = case_label(outcome->item);
    if (outcome->run_id)
        console_note(outcome->status == OUTCOME_RIGHT ? STYLE_DIM : STYLE_RED, "[%u/%u] %s %s: %s",
                     count, of, model, outcome_status_names[outcome->status], label);
}

static json_t *case_to_json(const Case *item) {
    json_t *expected = json_array();
    for (guint i = 0; i < item->expected->len; i++)
        json_array_append_new(expected,
                              json_text(((const Expected *)item->expected->pdata[i])->text));
    return json_pack("{ss? ss so}", "name", item->name, "question", item->question.text, "expected",
                     expected);
}

static double in_seconds(GTimeSpan elapsed) {
    return round((double)elapsed / G_TIME_SPAN_MILLISECOND) / 1000;
}

static json_t *outcome_to_json(const Outcome *outcome) {
    json_t *object = case_to_json(outcome->item);
    json_object_update_new(object, json_pack("{ss so ss? so si si so sf}", "status",
                                             outcome_status_names[outcome->status], "reason",
                                             json_text(outcome->reason), "run", outcome->run_id,
                                             "answer", json_text(outcome->answer), "figures",
                                             outcome->figures, "traced", outcome->traced, "usage",
                                             usage_to_json(&outcome->usage), "seconds",
                                             in_seconds(outcome->elapsed)));
    return object;
}

static json_t *trial_to_json(const Trial *trial) {
    json_t *counts = json_object(), *cases = json_array();
    for (OutcomeStatus status = 0; status < OUTCOME_STATUS_COUNT; status++)
        json_object_set_new(counts, outcome_status_names[status],
                            json_integer(trial->by_status[status]));
    for (guint i = 0; i < trial->outcomes->len; i++)
        json_array_append_new(cases, outcome_to_json(&g_array_index(trial->outcomes, Outcome, i)));
    return json_pack("{so so so so so sf so}", "model", json_text(trial->model), "accuracy",
                     json_quantity(trial_accuracy(trial)), "traced_share",
                     json_quantity(trial_traced_share(trial)), "counts", counts, "usage",
                     usage_to_json(&trial->usage), "seconds", in_seconds(trial->elapsed), "cases",
                     cases);
}

void eval_view_print_json(const GPtrArray *trials) {
    g_autoptr(json_t) document = json_pack("{s[]}", "models");
    for (guint i = 0; i < trials->len; i++)
        json_array_append_new(json_get(document, "models"), trial_to_json(trials->pdata[i]));
    console_write_json(document);
}

static void add_cell(Grid *grid, const char *format, ...) G_GNUC_PRINTF(2, 3);
static void add_cell(Grid *grid, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    grid_add(grid, text, -1);
}

static void add_share(Grid *grid, guint part, guint whole) {
    if (whole)
        add_cell(grid, "%.1f%% (%u/%u)", 100.0 * part / whole, part, whole);
    else
        add_cell(grid, "no figures");
}

static void add_row(Grid *grid, const Trial *trial) {
    const Usage *usage = &trial->usage;
    grid_add(grid, trial->model, -1);
    add_share(grid, trial->by_status[OUTCOME_RIGHT], trial->outcomes->len);
    add_share(grid, trial->traced, trial->figures);
    const gint64 counts[] = {usage->requests, usage->input_tokens, usage->output_tokens};
    for (gsize i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autoptr(GString) count = g_string_new(NULL);
        text_append_number(count, (double)counts[i]);
        grid_add(grid, count->str, -1);
    }
    if (usage->unpriced)
        add_cell(grid, "unknown");
    else
        add_cell(grid, "$%.4f", usage->cost_usd);
    add_cell(grid, "%.1f s", in_seconds(trial->elapsed));
}

static void append_misses(GString *out, const Trial *trial) {
    g_autoptr(GString) text = g_string_new(NULL);
    const char *why_unasked = NULL;
    guint unasked = 0;
    for (guint i = 0; i < trial->outcomes->len; i++) {
        const Outcome *outcome = &g_array_index(trial->outcomes, Outcome, i);
        if (!outcome->run_id) {
            unasked++;
            why_unasked = outcome->reason;
        } else if (outcome->status != OUTCOME_RIGHT) {
            g_autofree char *label = case_label(outcome->item),
                            *reason = text_one_line(outcome->reason, 300);
            g_autofree char *answer =
                text_one_line(outcome->answer ? outcome->answer : "none", 160);
            g_string_append_printf(text, "  %s  %s: %s\n    %s\n    Answer: %s\n", outcome->run_id,
                                   outcome_status_names[outcome->status], label, reason, answer);
        }
    }
    if (unasked)
        g_string_append_printf(text, "  %u not asked: %s\n", unasked, why_unasked);
    if (!text->len)
        return;
    g_autofree char *heading =
        g_strdup_printf("\nMissed by %s (smew show RUN has the steps)\n", trial->model);
    terminal_append(out, console_terminal(), STYLE_BOLD, heading);
    terminal_append(out, console_terminal(), NULL, text->str);
}

void eval_view_print_table(const GPtrArray *trials) {
    static const char *const headers[] = {"model",     "accuracy",   "traced", "requests",
                                          "tokens in", "tokens out", "cost",   "time"};
    g_autoptr(Grid) grid = grid_new(G_N_ELEMENTS(headers));
    for (guint i = 0; i < G_N_ELEMENTS(headers); i++) {
        grid_add(grid, headers[i], -1);
        if (i)
            grid_align_right(grid, i);
    }
    for (guint i = 0; i < trials->len; i++)
        add_row(grid, trials->pdata[i]);
    g_autoptr(GString) out = g_string_new(NULL);
    grid_print(out, console_terminal(), grid);
    for (guint i = 0; i < trials->len; i++)
        append_misses(out, trials->pdata[i]);
    console_write(out);
}

void eval_view_print_cases(const Suite *suite, gboolean as_json) {
    g_autoptr(json_t) document = json_pack("{s[]}", "cases");
    g_autoptr(Grid) grid = grid_new(2);
    grid_add(grid, "case", -1);
    grid_add(grid, "expects", -1);
    for (guint i = 0; i < suite->cases->len; i++) {
        const Case *item = suite->cases->pdata[i];
        json_array_append_new(json_get(document, "cases"), case_to_json(item));
        g_autofree char *label = case_label(item);
        g_autoptr(GString) values = g_string_new(NULL);
        for (guint e = 0; e < item->expected->len; e++)
            g_string_append_printf(values, "%s%s", e ? "; " : "",
                                   ((const Expected *)item->expected->pdata[e])->text);
        grid_add(grid, label, -1);
        grid_add(grid, values->str, -1);
    }
    if (as_json) {
        console_write_json(document);
        return;
    }
    g_autoptr(GString) out = g_string_new(NULL);
    grid_print(out, console_terminal(), grid);
    console_write(out);
}
