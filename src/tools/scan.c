#include "base/text.h"
#include "report/findings.h"
#include "scan/pinned.h"
#include "tools/tool.h"

#define MOST_BYTES 5000

static char *argument(const json_t *arguments, const char *name) {
    const char *value = json_get_string(arguments, name);
    return text_is_blank(value) ? NULL : g_strdup(value);
}

static double top_importance(const json_t *entity) {
    const json_t *first = json_array_get(json_get(entity, "findings"), 0);
    return first ? json_get_number(first, "importance") : 0;
}

static int most_important_first(gconstpointer a, gconstpointer b) {
    return (top_importance(a) < top_importance(b)) - (top_importance(a) > top_importance(b));
}

static void append_entities(GString *out, Ledger *ledger, const json_t *scan, json_t *pinned) {
    g_autoptr(GPtrArray) entities = g_ptr_array_new();
    gsize i;
    json_t *entity;
    json_array_foreach (json_get(scan, "entities"), i, entity)
        g_ptr_array_add(entities, entity);
    g_ptr_array_sort_values(entities, most_important_first);
    guint shown = 0, changed = 0;
    for (; shown < entities->len && out->len < MOST_BYTES; shown++) {
        findings_append_for_model(g_string_append(out, "\n\n"), entities->pdata[shown]);
        ledger_note_findings(ledger, entities->pdata[shown], pinned);
    }
    for (guint rest = shown; rest < entities->len; rest++)
        changed += top_importance(entities->pdata[rest]) > 0;
    if (shown < entities->len)
        g_string_append_printf(
            out, "\n\n[cut: %u more entities, %u of them with findings. Narrow it with where.]",
            entities->len - shown, changed);
}

static gboolean run(const json_t *arguments, const ToolContext *context, ToolOutput *output,
                    GError **error) {
    g_autofree char *measure = argument(arguments, "measure");
    g_auto(ScanSpec) spec = {
        .table = argument(arguments, "table"),
        .time = argument(arguments, "time"),
        .by = argument(arguments, "by"),
        .where = argument(arguments, "where"),
        .until = argument(arguments, "until"),
        .window = argument(arguments, "window"),
        .measures = measure ? json_pack("{ss}", measure, measure) : NULL,
    };
    g_autoptr(json_t) scan = scan_run(context->engine, &spec, context->query_timeout,
                                      (ScanProgress){0}, context->cancel, error);
    if (!scan)
        return FALSE;
    findings_append_method_for_model(output->text, scan);
    g_autoptr(json_t) pinned = scan_pin(&spec, scan);
    append_entities(output->text, context->ledger, scan, pinned);
    return TRUE;
}

const Tool scan_tool = {
    "scan",
    "Find what changed in a time window against earlier weeks, and which segments drove it.",
    (const Parameter[]){{"table", "string", .required = TRUE},
                        {"time", "string", "Time column", .required = TRUE},
                        {"by", "string", "Entity column"},
                        {"window", "string", "1h, 24h, 7d (default), 4w"},
                        {"until", "string", "Last day, YYYY-MM-DD (default: newest)"},
                        {"where", "string"},
                        {"measure", "string", "Aggregate SQL (default: chosen)"},
                        {NULL}},
    run,
};
