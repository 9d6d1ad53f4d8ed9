/* The state that the threads of `zoe view` share. The server's threads run queries; the main thread
 * updates the model as the capture is read or grows. */
#ifndef ZOE_TOOL_VIEWER_SERVER_VIEWER_H
#define ZOE_TOOL_VIEWER_SERVER_VIEWER_H

#include <stdatomic.h>

#include "core/os/desktop.h"
#include "core/os/handle.h"
#include "tool/viewer/queries/view_model.h"
#include "tool/viewer/server/worker.h"

typedef struct zoe_viewer {
    /* Guards the next three. It favours writers, so queries cannot starve updates. */
    zoe_rwlock *lock;
    zoe_view_model model;
    zoe_query_input input;
    zoe_handle uploaded_baseline; /* the file of an uploaded baseline, or ZOE_NO_HANDLE */

    _Atomic uint32_t version;       /* a copy of model.version, for zoe_os_wait */
    _Atomic uint32_t requested_pid; /* the process that the page asked to attach to, or 0 */
    zoe_worker *workers[2];         /* indexed by zoe_query.scans_capture */
} zoe_viewer;

/* `settings` is a model with no capture. Failure sets the last error; free the viewer even then. */
[[nodiscard]] bool zoe_viewer_init(zoe_viewer *viewer, const zoe_view_model *settings);
void zoe_viewer_free(zoe_viewer *viewer);

/* ---- For the main thread ---- */

/* Replaces the viewed capture. False, with a message in `error`, if `path` cannot be opened. */
[[nodiscard]] bool zoe_viewer_open(zoe_viewer *viewer, const char *path,
                                   char error[ZOE_CAPTURE_ERROR_SIZE]);
/* Reads a live capture's new index entries, then unread records for a few milliseconds. Returns
 * whether unread records remain. */
bool zoe_viewer_update(zoe_viewer *viewer);
void zoe_viewer_set_status(zoe_viewer *viewer, const zoe_live_status *status);

/* ---- For any thread ---- */

/* Sets the capture to compare with. It takes ownership of `handle`, which keeps a temporary `path`
 * valid and may be ZOE_NO_HANDLE. False, with a message in `error`, if `path` is not a capture. */
[[nodiscard]] bool zoe_viewer_set_baseline(zoe_viewer *viewer, const char *path, const char *name,
                                           zoe_handle handle, char error[ZOE_CAPTURE_ERROR_SIZE]);

/* Replaces `out` with the response, as zoe_execute_query or zoe_worker_request does. With the
 * parameter "unless", it first waits up to 1 s for the model's version to differ from that
 * value. */
void zoe_viewer_execute_query(zoe_viewer *viewer, zoe_request *request, zoe_buffer *out);

#endif
