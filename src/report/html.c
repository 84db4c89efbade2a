#include "report/html.h"

#include "base/secret.h"
#include "base/text.h"

void html_append_text(GString *out, const char *text) {
    /* Masked first, since escaping would disguise a secret. */
    g_autofree char *masked = secret_masked(text ? text : "");
    g_autoptr(GString) inert = g_string_new(NULL);
    text_append_inert(inert, masked, -1);
    g_autofree char *escaped = g_markup_escape_text(inert->str, (gssize)inert->len);
    g_string_append(out, escaped);
}

void html_append(GString *out, const char *markup, ...) {
    va_list texts;
    va_start(texts, markup);
    for (const char *slot; (slot = strstr(markup, "%s")); markup = slot + 2) {
        g_string_append_len(out, markup, slot - markup);
        html_append_text(out, va_arg(texts, const char *));
    }
    va_end(texts);
    g_string_append(out, markup);
}

void html_append_sql(GString *out, const char *summary, const char *sql) {
    html_append(out, "<details class=\"sql\"><summary>%s</summary><pre>%s</pre></details>", summary,
                sql);
}

void html_append_data(GString *out, const json_t *data) {
    char *ascii = json_dumps(data, JSON_COMPACT | JSON_ENSURE_ASCII);
    g_autoptr(GString) text = g_string_new(ascii);
    free(ascii);
    secret_mask(text);
    g_string_replace(text, "<", "\\u003c", 0);
    g_string_append_printf(out, "<script type=\"application/json\">%s</script>", text->str);
}
