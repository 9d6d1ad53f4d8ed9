/* Writes the flight recorder's captures on a background thread, so that a slow disk never blocks
 * the drain, and limits the total size of a run's spike files. Only the drain thread may use it. */
#ifndef ZOE_CORE_LIVE_ASYNC_WRITER_H
#define ZOE_CORE_LIVE_ASYNC_WRITER_H

#include "core/os/thread.h"
#include "core/server/output.h"

typedef enum zoe_save_reason {
    ZOE_SAVE_REQUESTED,
    ZOE_SAVE_SPIKE,
    ZOE_SAVE_HANG
} zoe_save_reason;

typedef struct zoe_save_job {
    zoe_save_reason reason;
    uint64_t frame;  /* the number of the first slow frame */
    int64_t cost_ns; /* of the slowest frame */
    char *path;      /* nullptr generates a name in `directory` */
    zoe_buffer chunks;
} zoe_save_job;

typedef struct zoe_saved_file {
    char *path;
    uint64_t size;
    uint64_t frame;
    int64_t cost_ns;
    zoe_save_reason reason;
} zoe_saved_file;

typedef struct zoe_async_writer {
    ZOE_ARRAY(zoe_save_job) pending;
    zoe_os_thread *thread;
    _Atomic bool is_done;

    /* Owned by `thread` while it runs. */
    zoe_save_job current;
    char directory[ZOE_PATH_SIZE];
    char program[64];
    uint32_t pid;
    uint64_t limit;
    ZOE_ARRAY(zoe_saved_file) spikes;
    bool has_logged_error;
    zoe_capture_output output;
} zoe_async_writer;

void zoe_async_writer_init(zoe_async_writer *writer, const zoe_process *process,
                           const zoe_options *settings);
/* Takes ownership of the `path` and `chunks` of `job`. */
void zoe_async_writer_add(zoe_async_writer *writer, zoe_save_job job);
/* Starts the next job if the current one has finished. With `wait_for_all`, completes every job. */
void zoe_async_writer_poll(zoe_async_writer *writer, bool wait_for_all);
void zoe_async_writer_free(zoe_async_writer *writer);

#endif
