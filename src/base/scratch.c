#include "base/scratch.h"

#include "base/error.h"

#include <ftw.h>
#include <unistd.h>

char *scratch_create(GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autofree char *folder = g_dir_make_tmp("smew-XXXXXX", &cause);
    if (!folder)
        return fail_null(error, ERROR_FAILED, "%s. Set TMPDIR to a folder that you can write to.",
                         cause->message);
    return g_canonicalize_filename(folder, NULL);
}

/* Not remove(), which tries unlink() on a folder and gives up when Landlock refuses that. */
static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, int type,
                        G_GNUC_UNUSED struct FTW *position) {
    (type == FTW_DP ? rmdir : unlink)(path);
    return 0;
}

void scratch_remove(const char *folder) {
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
