#include "report/overview.h"

#include "base/text.h"
#include "report/findings.h"
#include "report/markdown.h"

#define MOST_SHARED 3
#define MOST_SINGLE 5

typedef struct {
    char *label;
    json_t *finding;
    double importance;
} Item;

struct Overview {
    guint entities, changed, untested;
    GArray *shared, *single; /* of Item, the most important first */
};

static void item_clear(gpointer data) {
    g_free(((Item *)data)->label);
    json_decref(((Item *)data)->finding);
}

static GArray *items_new(void) {
    GArray *items = g_array_new(FALSE, FALSE, sizeof(Item));
    g_array_set_clear_func(items, item_clear);
    return items;
}

Overview *overview_new(void) {
    Overview *overview = g_new(Overview, 1);
    *overview = (Overview){.shared = items_new(), .single = items_new()};
    return overview;
}

void overview_free(Overview *overview) {
    g_array_unref(overview->shared);
    g_array_unref(overview->single);
    g_free(overview);
}

static void keep_best(GArray *items, guint most, const char *label, json_t *finding) {
    double importance = json_get_number(finding, "importance");
    guint place = 0;
    while (place < items->len && g_array_index(items, Item, place).importance >= importance)
        place++;
    g_array_insert_vals(items, place, &(Item){g_strdup(label), json_incref(finding), importance},
                        1);
    g_array_set_size(items, MIN(items->len, most));
}

/* A shared change is told once, by the entity that it hit hardest. */
static void add_shared(GArray *items, const char *label, json_t *finding) {
    for (guint i = 0; i < items->len; i++) {
        const Item *item = &g_array_index(items, Item, i);
        if (!findings_are_alike(item->finding, finding))
            continue;
        if (item->importance >= json_get_number(finding, "importance"))
            return;
        g_array_remove_index(items, i);
        break;
    }
    keep_best(items, MOST_SHARED, label, finding);
}

void overview_add(Overview *overview, const char *label, const json_t *entity) {
    gsize i;
    json_t *finding;
    json_array_foreach (json_get(entity, "findings"), i, finding) {
        if (json_get(finding, "shared"))
            add_shared(overview->shared, label, finding);
        else
            keep_best(overview->single, MOST_SINGLE, label, finding);
    }
    overview->entities++;
    overview->changed += i > 0;
    overview->untested += !i && !json_get_bool(entity, "tested");
}

static void append_item(GString *out, const Item *item) {
    const json_t *shared = json_get(item->finding, "shared");
    g_string_append(out, "\n- ");
    if (shared) {
        g_string_append(out, "Shared by ");
        findings_append_sharers(out, shared);
        g_string_append(out, ", most of all ");
    }
    markdown_append_text(out, item->label);
    findings_append_gist(g_string_append(out, ": "), item->finding);
}

void overview_append(GString *out, const Overview *overview) {
    if (overview->entities < 2)
        return;
    g_string_append(out, "**Overview.** ");
    if (overview->changed)
        text_append_count(out, overview->changed, "of", "of");
    else
        g_string_append(out, "None of");
    text_append_count(g_string_append_c(out, ' '), overview->entities, "entity", "entities");
    g_string_append(out,
                    overview->changed > 1 ? " have something notable." : " has something notable.");
    if (overview->untested) {
        text_append_count(g_string_append_c(out, ' '), overview->untested, "has", "have");
        g_string_append(out, " too little history to tell.");
    }
    g_string_append_c(out, '\n');
    for (guint i = 0; i < overview->shared->len; i++)
        append_item(out, &g_array_index(overview->shared, Item, i));
    for (guint i = 0; i < overview->single->len; i++)
        append_item(out, &g_array_index(overview->single, Item, i));
}
