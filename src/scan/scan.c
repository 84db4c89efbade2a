#include "scan/scan.h"

#include "base/error.h"

void scan_spec_clear(ScanSpec *spec) {
    g_free(spec->table);
    g_free(spec->time);
    g_free(spec->by);
    g_free(spec->where);
    g_free(spec->until);
    g_free(spec->time_zone);
    g_free(spec->window);
    g_strfreev(spec->dimensions);
    json_decref(spec->measures);
}

json_t *scan_run(G_GNUC_UNUSED Engine *engine, G_GNUC_UNUSED const ScanSpec *spec,
                 G_GNUC_UNUSED GTimeSpan timeout, G_GNUC_UNUSED ScanProgress progress,
                 G_GNUC_UNUSED Cancel *cancel, GError **error) {
    return fail_null(error, ERROR_FAILED, "This build has no scan.");
}
