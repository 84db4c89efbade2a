#include "base/error.h"
#include "tools/preview.h"
#include "tools/tool.h"

static gboolean run(const json_t *arguments, const ToolContext *context, ToolOutput *output,
                    GError **error) {
    const Handle *handle =
        handles_find(context->handles, json_get_string(arguments, "handle"), error);
    if (!handle)
        return FALSE;
    gint64 offset = json_get_int(arguments, "offset"), limit = json_get_int(arguments, "limit");
    gsize rows = result_row_count(handle->result);
    if (offset < 0 || (offset && (gsize)offset >= rows))
        return fail(error, ERROR_QUERY, "%s has %zu rows. Give an offset from 0 and below that.",
                    handle->name, rows);
    preview_append(output->text, context->ledger, handle,
                   &(PreviewLimits){offset, limit > 0 ? MIN(limit, 200) : 100, .max_bytes = 8000,
                                    .max_cell_characters = 4000});
    return TRUE;
}

const Tool display_tool = {
    "display",
    "Show more rows of a handle, or its long cells.",
    (const Parameter[]){{"handle", "string", .required = TRUE},
                        {"offset", "integer"},
                        {"limit", "integer"},
                        {NULL}},
    run,
};
