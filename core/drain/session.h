/* One stream, from a start to a stop: the drain thread, its loop and its outputs. One thread at a
 * time may call these, and never the drain thread. */
#ifndef ZOE_CORE_DRAIN_SESSION_H
#define ZOE_CORE_DRAIN_SESSION_H

#include "core/drain/queue_reader.h"
#include "core/os/error.h"
#include "core/os/isolation.h"

typedef struct zoe_session zoe_session;

typedef struct zoe_session_config {
    const zoe_options *settings;    /* it must last as long as the session */
    zoe_queue_reader *queue_reader; /* borrowed until the session stops; zeroed at first */
    zoe_exposed_handle queue_file;
    zoe_clock_pair start;
    bool is_continuation; /* an earlier stream already uses the settings' file and port */
} zoe_session_config;

/* Starts the drain, which then opens the outputs. nullptr, with the last error set, if there is no
 * memory or no thread. */
zoe_session *zoe_session_start(const zoe_session_config *config);
/* Logs why the start failed. A signal handler may call it. */
void zoe_log_start_failure(zoe_os_error error);
/* Waits until the outputs are open and the drain has its own copy of `queue_file`. Returns the
 * first error, or ZOE_ERROR_TIMEOUT once the drain has been idle for `timeout_ns`. */
zoe_status zoe_session_wait_for_start(zoe_session *session, int64_t timeout_ns);
/* Whether the drain has exited without a stop: it failed to start, or no host thread remains. */
bool zoe_session_has_ended(const zoe_session *session);
/* Opens the queue's file in the caller's descriptor table, for a later session. */
zoe_exposed_handle zoe_session_export_queue_file(const zoe_session *session);

typedef enum zoe_drain_request {
    ZOE_REQUEST_FLUSH,
    ZOE_REQUEST_BEGIN_CAPTURE,
    ZOE_REQUEST_END_CAPTURE,
} zoe_drain_request;

/* The drain encodes all earlier events, and then executes `request`. */
zoe_status zoe_session_send_request(zoe_session *session, zoe_drain_request request,
                                    const char *path);

/* Ends the stream and frees `session`. False, with `session` still valid, if the drain is stalled.
 */
bool zoe_session_stop(zoe_session *session);

/* The number of attached recorders and viewers. Any thread may read it, or pass it to zoe_os_wait.
 */
extern _Atomic uint32_t zoe_reader_count;

#endif
