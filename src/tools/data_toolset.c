#include "base/error.h"
#include "tools/tool.h"

static const Tool *const tools[] = {&sql_tool, &display_tool, &schema_tool, &scan_tool,
                                    &chart_tool};

static json_t *describe(const Tool *tool) {
    json_t *properties = json_object(), *required = json_array();
    for (const Parameter *parameter = tool->parameters; parameter->name; parameter++) {
        json_object_set_new(
            properties, parameter->name,
            json_pack("{ss ss*}", "type", parameter->type, "description", parameter->description));
        if (parameter->required)
            json_array_append_new(required, json_string(parameter->name));
    }
    return json_pack("{ss ss s{ss so so}}", "name", tool->name, "description", tool->description,
                     "parameters", "type", "object", "properties", properties, "required",
                     required);
}

static void list(G_GNUC_UNUSED const Toolset *toolset, json_t *out) {
    for (gsize i = 0; i < G_N_ELEMENTS(tools); i++)
        json_array_append_new(out, describe(tools[i]));
}

/* The value in the declared type, or NULL. Small models swap "3" and 3, so both are taken. */
static json_t *coerce(json_t *value, const char *type) {
    if (g_str_equal(type, "string")) {
        g_autofree char *digits = json_is_number(value) ? json_to_text(value) : NULL;
        return digits ? json_string(digits) : json_is_string(value) ? json_incref(value) : NULL;
    }
    g_autoptr(json_t) number =
        json_is_string(value) ? json_parse(json_string_value(value)) : json_incref(value);
    return json_is_number(number) ? g_steal_pointer(&number) : NULL;
}

static json_t *checked_arguments(const Tool *tool, const json_t *arguments, GError **error) {
    g_autoptr(json_t) checked = json_object();
    for (const Parameter *parameter = tool->parameters; parameter->name; parameter++) {
        json_t *given = json_get(arguments, parameter->name);
        if (!given && !parameter->required)
            continue;
        json_t *value = coerce(given, parameter->type);
        if (!value)
            return fail_null(error, ERROR_QUERY, "%s needs the argument \"%s\", of type %s.",
                             tool->name, parameter->name, parameter->type);
        json_object_set_new(checked, parameter->name, value);
    }
    return g_steal_pointer(&checked);
}

static gboolean call(G_GNUC_UNUSED const Toolset *toolset, const char *name,
                     const json_t *arguments, const ToolContext *context, ToolOutput *output,
                     GError **error) {
    const Tool *const *tool = tools;
    while (tool < tools + G_N_ELEMENTS(tools) - 1 && !g_str_equal((*tool)->name, name))
        tool++;
    g_autoptr(json_t) checked = checked_arguments(*tool, arguments, error);
    return checked && (*tool)->run(checked, context, output, error);
}

const Toolset data_toolset = {list, call};
