#include "tools/preview.h"
#include "tools/tool.h"

static gboolean run(const json_t *arguments, const ToolContext *context, ToolOutput *output,
                    GError **error) {
    output->handle =
        handles_query(context->handles, context->engine, json_get_string(arguments, "query"),
                      context->query_timeout, context->cancel, error);
    if (!output->handle)
        return FALSE;
    /* A result that is too long to show whole is there to be queried, so a taste of it will do. */
    gboolean fits = result_row_count(output->handle->result) <= 60;
    preview_append(output->text, context->ledger, output->handle,
                   &(PreviewLimits){.max_rows = fits ? 60 : 20,
                                    .max_bytes = fits ? 5000 : 2500,
                                    .max_cell_characters = 200});
    return TRUE;
}

const Tool sql_tool = {
    "sql",
    "Run one read-only SELECT. Returns a preview and a handle, such as Out[1], which later "
    "queries can use as a table.",
    (const Parameter[]){{"query", "string", .required = TRUE}, {NULL}},
    run,
};
