#include "report/html_markdown.h"

#include "report/html.h"
#include "report/markdown.h"

/* Inline nodes do not know their place in the source. So each figure is swapped for a token before
 * parsing: `stem`, its index and a "z". The stem is random, so that no author can forge one. */
typedef struct {
    GString *out;
    const json_t *figures;
    char stem[20];
    guint column; /* of the next table cell */
} Renderer;

/* In "**3.4** GB" the figure runs across markup, which has to stay for the parser. */
static gsize button_length(const char *figure_text) {
    return strcspn(figure_text, "*_`");
}

/* Masking a secret in the store moves what follows it, so an offset is checked before use. */
static const char *locate(const json_t *figure, const char *markdown, const char *rest,
                          gsize length) {
    const char *text = json_get_string(figure, "text");
    gsize start = json_get_int(figure, "start");
    gboolean in_place =
        start < length && markdown + start >= rest && g_str_has_prefix(markdown + start, text);
    return in_place ? markdown + start : strstr(rest, text);
}

static char *with_tokens(const Renderer *renderer, const char *markdown) {
    GString *out = g_string_new(NULL);
    const char *rest = markdown;
    gsize i, length = strlen(markdown);
    const json_t *figure;
    json_array_foreach (renderer->figures, i, figure) {
        const char *at = locate(figure, markdown, rest, length);
        if (!at)
            continue;
        gboolean escaped = at > rest && at[-1] == '\\' && g_ascii_ispunct(*at);
        g_string_append_len(out, rest, at - rest - escaped);
        g_string_append_printf(out, "%s%zuz", renderer->stem, i);
        rest = at + button_length(json_get_string(figure, "text"));
        /* The button carries this mark instead. */
        g_autofree char *mark = g_strdup_printf(" (%s)", json_get_string(figure, "status"));
        rest += g_str_has_prefix(rest, mark) ? strlen(mark) : 0;
    }
    return g_string_free(g_string_append(out, rest), FALSE);
}

static void append_literal(const Renderer *renderer, const char *literal, gboolean with_buttons) {
    GString *out = renderer->out;
    for (const char *token; (token = strstr(literal, renderer->stem));) {
        g_autofree char *before = g_strndup(literal, token - literal);
        html_append_text(out, before);
        char *end;
        gsize index = g_ascii_strtoull(token + strlen(renderer->stem), &end, 10);
        literal = end + (*end == 'z');
        const json_t *figure = json_array_get(renderer->figures, index);
        if (!figure)
            continue;
        const char *status = json_get_string(figure, "status");
        const char *written = json_get_string(figure, "text");
        g_autofree char *text = g_strndup(written, button_length(written));
        if (!with_buttons) {
            html_append_text(out, text);
            continue;
        }
        g_string_append_printf(out, "<button data-figure=\"%zu\"", index);
        html_append(out, " class=\"figure %s\">%s", status, text);
        if (!g_str_equal(status, "traced"))
            html_append(out, " <small>%s</small>", status);
        g_string_append(out, "</button>");
    }
    html_append_text(out, literal);
}

static gboolean is_followable(const char *url) {
    return g_regex_match_simple("^(https?://|mailto:)[!-~]+\\z", url, G_REGEX_CASELESS, 0);
}

/* Only the target itself is a link, so that no words can stand in for it. */
static void append_target(const Renderer *renderer, cmark_node *node) {
    const char *url = cmark_node_get_url(node);
    if (cmark_node_get_type(node) == CMARK_NODE_LINK && is_followable(url)) {
        g_string_append(renderer->out, "<a rel=\"noopener noreferrer nofollow\" href=\"");
        append_literal(renderer, url, FALSE);
        g_string_append(renderer->out, "\">");
        append_literal(renderer, url, FALSE);
        g_string_append(renderer->out, "</a>");
    } else {
        append_literal(renderer, url, TRUE);
    }
}

static void append_link(const Renderer *renderer, cmark_iter *iterator, gboolean entering) {
    cmark_node *link = cmark_iter_get_node(iterator), *words = cmark_node_first_child(link);
    const char *url = cmark_node_get_url(link);
    if (entering &&
        (!words || (!cmark_node_next(words) && !g_strcmp0(cmark_node_get_literal(words), url)))) {
        append_target(renderer, link);
        cmark_iter_reset(iterator, link, CMARK_EVENT_EXIT);
    } else if (!entering && *url) {
        g_string_append(renderer->out, " <span class=\"target\">(");
        append_target(renderer, link);
        g_string_append(renderer->out, ")</span>");
    }
}

static void append_table_part(Renderer *renderer, cmark_node *node, gboolean entering) {
    GString *out = renderer->out;
    if (markdown_node_is(node, "table")) {
        g_string_append(out, entering ? "<div class=\"scrolls\"><table>" : "</table></div>");
    } else if (!markdown_node_is(node, "table_cell")) {
        g_string_append(out, entering ? "<tr>" : "</tr>");
        renderer->column = 0;
    } else {
        cmark_node *row = cmark_node_parent(node);
        g_string_append_printf(out, "<%s%s", entering ? "" : "/",
                               cmark_node_previous(row) ? "td" : "th");
        gboolean right =
            entering && markdown_table_alignment(cmark_node_parent(row), renderer->column++) == 'r';
        g_string_append(out, right ? " class=\"number\">" : ">");
    }
}

/* The element that stands for a node, or NULL if it needs none. */
static const char *element_of(cmark_node *node) {
    /* The page keeps the two highest levels for itself. */
    static const char *const headings[] = {"h3", "h3", "h3", "h4", "h5", "h6"};
    switch (cmark_node_get_type(node)) {
    case CMARK_NODE_PARAGRAPH:
        return cmark_node_get_list_tight(cmark_node_parent(cmark_node_parent(node))) ? NULL : "p";
    case CMARK_NODE_HEADING:
        return headings[cmark_node_get_heading_level(node) - 1];
    case CMARK_NODE_LIST:
        return cmark_node_get_list_type(node) == CMARK_ORDERED_LIST ? "ol" : "ul";
    case CMARK_NODE_ITEM:
        return "li";
    case CMARK_NODE_BLOCK_QUOTE:
        return "blockquote";
    case CMARK_NODE_CODE_BLOCK:
    case CMARK_NODE_HTML_BLOCK:
        return "pre";
    case CMARK_NODE_CODE:
        return "code";
    case CMARK_NODE_STRONG:
        return "strong";
    case CMARK_NODE_EMPH:
        return "em";
    default:
        return NULL;
    }
}

static void append_element(const Renderer *renderer, cmark_node *node, gboolean entering) {
    const char *element = element_of(node), *literal = cmark_node_get_literal(node);
    if (entering && !g_strcmp0(element, "ol"))
        g_string_append_printf(renderer->out, "<ol start=\"%d\">", cmark_node_get_list_start(node));
    else if (entering && element)
        g_string_append_printf(renderer->out, "<%s>", element);
    if (literal)
        append_literal(renderer, literal, TRUE);
    /* A node with a literal is a leaf, which the iterator never leaves. */
    if (element && (literal || !entering))
        g_string_append_printf(renderer->out, "</%s>", element);
}

void html_append_markdown(GString *out, const char *markdown, const json_t *figures) {
    Renderer renderer = {out, figures};
    g_snprintf(renderer.stem, sizeof renderer.stem, "z%08x%08x", g_random_int(), g_random_int());
    g_autofree char *source = with_tokens(&renderer, markdown);
    g_autoptr(cmark_node) document = markdown_parse(source);
    cmark_iter *iterator = cmark_iter_new(document);
    for (cmark_event_type event; (event = cmark_iter_next(iterator)) != CMARK_EVENT_DONE;) {
        cmark_node *node = cmark_iter_get_node(iterator);
        cmark_node_type type = cmark_node_get_type(node);
        gboolean entering = event == CMARK_EVENT_ENTER;
        if (type == CMARK_NODE_SOFTBREAK || type == CMARK_NODE_LINEBREAK)
            g_string_append(out, "<br>");
        else if (type == CMARK_NODE_THEMATIC_BREAK)
            g_string_append(out, "<hr>");
        else if (type == CMARK_NODE_LINK || type == CMARK_NODE_IMAGE)
            append_link(&renderer, iterator, entering);
        else if (g_str_has_prefix(cmark_node_get_type_string(node), "table"))
            append_table_part(&renderer, node, entering);
        else
            append_element(&renderer, node, entering);
    }
    cmark_iter_free(iterator);
}
