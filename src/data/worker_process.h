/* One life of the smew-engine process, as smew sees it. */
#pragma once

#include "base/json.h"

#define WORKER_MAX_CHANNELS 16
/* In the scratch folder. Once DuckDB is locked, it can make files nowhere else. */
#define WORKER_SPILL_FOLDER "spill"

typedef struct {
    GPid pid;
    int control, channels[WORKER_MAX_CHANNELS];
    guint channel_count;
    char *scratch;
    gint killed; /* atomic */
} WorkerProcess;

/* Starts the process with none of smew's keys, and sends it `setup`. */
WorkerProcess *worker_process_start(json_t *setup, guint channel_count, GError **error);
WorkerProcess *worker_process_ref(WorkerProcess *worker);
/* The last reference kills the process and removes its files. */
void worker_process_unref(WorkerProcess *worker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WorkerProcess, worker_process_unref)

void worker_process_kill(WorkerProcess *worker);
gboolean worker_process_is_dead(WorkerProcess *worker);
/* Resident bytes that no file backs. */
guint64 worker_process_memory(const WorkerProcess *worker);

/* Where the worker leaves the Parquet file that a request asked for. */
static inline char *worker_parquet_path(const char *scratch, gint64 serial) {
    return g_strdup_printf("%s/" WORKER_SPILL_FOLDER "/export-%" G_GINT64_FORMAT ".parquet",
                           scratch, serial);
}
