#include "cli/scan_view.h"

#include "base/text.h"
#include "cli/console.h"
#include "report/findings.h"
#include "report/markdown.h"
#include "report/overview.h"
#include "report/sparkline.h"

#define MOST_NAMED_QUIET 20

void scan_view_append_sparklines(GString *out, const json_t *findings) {
    gsize i;
    const json_t *finding;
    json_array_foreach (findings, i, finding) {
        g_string_append_printf(out, "%s%zu. ", i ? "" : "\n", i + 1);
        sparkline_append(out, console_terminal(), json_get(finding, "history"));
        g_autoptr(GString) subject = g_string_new("  ");
        findings_append_subject(subject, finding);
        terminal_append(out, console_terminal(), STYLE_DIM, subject->str);
        g_string_append_c(out, '\n');
    }
}

static void append_choices(GString *markdown, const json_t *scan) {
    g_string_append(markdown, "\n\n- Dimensions: ");
    gsize i;
    json_t *value;
    json_array_foreach (json_get(scan, "dimensions"), i, value)
        markdown_append_text(g_string_append(markdown, i ? ", " : ""), json_string_value(value));
    g_string_append(markdown, i ? "\n- Measures: rows" : "none\n- Measures: rows");
    const char *name;
    json_object_foreach (json_get(scan, "measures"), name, value)
        markdown_append_text(g_string_append(markdown, ", "), name);
}

static void print_entity(const json_t *scan, const json_t *entity) {
    g_autoptr(GString) markdown = g_string_new("## ");
    g_autofree char *label = findings_entity_label(scan, json_get_string(entity, "entity"));
    markdown_append_text(markdown, label);
    findings_append_list(g_string_append(markdown, "\n\n"), entity);
    g_autoptr(GString) out = g_string_new("\n");
    terminal_append_markdown(out, console_terminal(), markdown->str);
    scan_view_append_sparklines(out, json_get(entity, "findings"));
    console_write(out);
}

void scan_view_print(const json_t *scan) {
    const json_t *entities = json_get(scan, "entities"), *entity;
    g_autoptr(Overview) overview = overview_new();
    g_autoptr(GString) quiet = g_string_new(NULL);
    g_autoptr(GPtrArray) printed = g_ptr_array_new();
    gsize i, quiet_count = 0;
    json_array_foreach (entities, i, entity) {
        g_autofree char *label = findings_entity_label(scan, json_get_string(entity, "entity"));
        overview_add(overview, label, entity);
        if (json_array_size(json_get(entity, "findings")) || json_array_size(entities) <= 12)
            g_ptr_array_add(printed, (gpointer)entity);
        else if (json_get_bool(entity, "tested") && quiet_count++ < MOST_NAMED_QUIET)
            markdown_append_text(g_string_append(quiet, quiet->len ? ", " : "Nothing notable: "),
                                 label);
    }
    g_autoptr(GString) head = g_string_new("# ");
    markdown_append_text(head, json_get_string(scan, "table"));
    findings_append_window(g_string_append(head, "\n\n"), scan, g_get_real_time());
    append_choices(head, scan);
    overview_append(g_string_append(head, "\n\n"), overview);
    console_write_markdown(head->str);
    for (guint p = 0; p < printed->len; p++)
        print_entity(scan, printed->pdata[p]);
    if (quiet_count > MOST_NAMED_QUIET)
        g_string_append_printf(quiet, " and %zu more", quiet_count - MOST_NAMED_QUIET);
    if (quiet_count) {
        g_autoptr(GString) out = g_string_new("\n");
        terminal_append_markdown(out, console_terminal(), g_string_append_c(quiet, '.')->str);
        console_write(out);
    }
}
