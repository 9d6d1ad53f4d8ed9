#include "core/drain/session.h"

#include <stdio.h>
#include <string.h>

#include "core/base/allocator.h"
#include "core/client/client.h"
#include "core/drain/active_threads.h"
#include "core/drain/thread_names.h"
#include "core/live/live.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "core/os/signals.h"
#include "core/os/thread.h"
#include "core/queue/stall_timer.h"
#include "core/server/output.h"
#include "core/server/server.h"

constexpr int64_t PASS_INTERVAL_NS = 50 * ZOE_NS_PER_MS;
constexpr int64_t POLLED_PASS_INTERVAL_NS = 20 * ZOE_NS_PER_MS;
constexpr int64_t IDLE_PASS_INTERVAL_NS = 90 * ZOE_NS_PER_MS;
/* Short, so that a busy program touches few more pages of the queue than it needs. */
constexpr int64_t FIRST_PASS_DELAY_NS = 4 * ZOE_NS_PER_MS;
constexpr int64_t MIN_PASS_INTERVAL_NS = ZOE_NS_PER_MS;
constexpr int64_t HEARTBEAT_NS = ZOE_NS_PER_S;

_Atomic uint32_t zoe_reader_count;

struct zoe_session {
    zoe_session_config config;
    zoe_queue_reader *queue_reader;
    zoe_chunk_history history;
    zoe_server server;
    zoe_capture_output output;  /* ZOE_OUTPUT */
    zoe_capture_output capture; /* zoe_capture_begin */
    bool has_capture;
    zoe_live *live;
    zoe_active_threads active_threads;
    zoe_thread_names thread_names;
    uint32_t reported_loss_causes;

    zoe_os_thread *proxy_thread; /* it has the host's descriptor table, and starts the drain */
    _Atomic uint32_t proxy_thread_id;
    _Atomic uint32_t drain_thread_id;
    zoe_status start_status;
    _Atomic uint32_t has_started;
    _Atomic bool is_stop_requested;
    _Atomic uint32_t has_stopped;

    /* The requesting thread owns these three while `has_response` is set, and otherwise the drain.
     */
    zoe_drain_request request;
    char path[ZOE_PATH_SIZE];
    zoe_status response;
    _Atomic uint32_t has_response;
};

static void update_reader_counts(zoe_session *session) {
    zoe_reader_counts counts = zoe_server_count_readers(&session->server);
    atomic_store(&session->history.queue->header->lossless,
                 counts.recorders || session->output.writer || session->capture.writer);
    if (atomic_exchange(&zoe_reader_count, counts.readers) != counts.readers) {
        zoe_os_wake_all(&zoe_reader_count);
    }
}

static void add_chunk(void *context, const zoe_encoded_chunk *encoded) {
    zoe_session *session = context;
    zoe_chunk_history_add(&session->history, encoded);
    zoe_live_add(session->live, encoded);
    zoe_active_threads_add(&session->active_threads, encoded->directory);
}

static bool deliver_chunks(void *context) {
    zoe_session *session = context;
    zoe_capture_output_write_pending(&session->output, &session->history);
    zoe_capture_output_write_pending(&session->capture, &session->history);
    zoe_server_deliver(&session->server);
    update_reader_counts(session);
    session->history.delivered = session->history.progress.chunks;
    return !zoe_server_count_readers(&session->server).stalled_recorders;
}

static void report_loss_causes(zoe_session *session) {
    static const struct {
        zoe_loss_cause cause;
        const char *text;
    } messages[] = {
        {ZOE_LOSS_REAL_TIME, "events of a real-time thread were lost, since the queue was full and "
                             "such a thread never waits; raise ZOE_QUEUE_MIB"},
        {ZOE_LOSS_RAW_FORK, "events of a child made by _Fork or clone were lost; only a child made "
                            "by fork, or one that calls exec, can be recorded"},
        {ZOE_LOSS_SIGNAL_HANDLER,
         "events were lost, since they interrupted another call of the profiler on their thread"},
    };
    zoe_queue_reader *queue_reader = session->queue_reader;
    uint32_t causes = atomic_load(&queue_reader->queue->header->loss_causes);
    for (size_t i = 0; i < ZOE_COUNT_OF(messages); i++) {
        bool is_new = causes & ~session->reported_loss_causes & messages[i].cause;
        zoe_encoder_thread *encoder_thread =
            is_new ? zoe_encoder_get_thread(queue_reader->encoder, 0) : nullptr;
        if (encoder_thread) {
            zoe_encoder_add_record(queue_reader->encoder, encoder_thread,
                                   queue_reader->calibration.timebase.ticks, ZOE_RECORD_MESSAGE,
                                   &(uint64_t){ZOE_LEVEL_WARNING}, 1,
                                   zoe_slice_from_text(messages[i].text, ZOE_STRLEN));
        }
    }
    session->reported_loss_causes = causes;
}

static void begin_pass(void *context) {
    zoe_session *session = context;
    report_loss_causes(session);
    zoe_active_threads_emit_times(&session->active_threads, session->queue_reader);
}

static zoe_status begin_capture(zoe_session *session) {
    if (session->has_capture) {
        return ZOE_ERROR_STATE;
    }
    session->has_capture =
        zoe_capture_output_create(&session->capture, session->path, ZOE_IF_EXISTS_FAIL);
    session->capture.cursor.sequence = session->history.progress.chunks;
    zoe_capture_output_write_pending(&session->capture, &session->history);
    update_reader_counts(session);
    return session->has_capture ? ZOE_OK : ZOE_ERROR_SYSTEM;
}

static zoe_status end_capture(zoe_session *session) {
    if (!session->has_capture) {
        return ZOE_ERROR_STATE;
    }
    session->has_capture = false;
    zoe_buffer *end = &session->capture.chunk;
    if (session->capture.writer && zoe_chunk_history_write_detach(&session->history, end)) {
        zoe_capture_output_write(&session->capture, zoe_buffer_to_slice(end));
    }
    return zoe_capture_output_finish(&session->capture) ? ZOE_OK : ZOE_ERROR_SYSTEM;
}

static zoe_status execute_request(zoe_session *session) {
    switch (session->request) {
    case ZOE_REQUEST_BEGIN_CAPTURE:
        return begin_capture(session);
    case ZOE_REQUEST_END_CAPTURE:
        return end_capture(session);
    default:
        zoe_live_flush(session->live);
        return zoe_server_count_readers(&session->server).stalled_recorders ? ZOE_ERROR_TIMEOUT
                                                                            : ZOE_OK;
    }
}

static void close_stream(zoe_session *session) {
    /* Includes the lost events for which no chunk could be allocated. */
    session->history.progress.events =
        zoe_encoder_get_progress(session->queue_reader->encoder).events;
    session->history.has_ended = true;
    zoe_capture_output_write_pending(&session->output, &session->history);
    zoe_capture_output_finish(&session->output);
    end_capture(session);
    zoe_live_finish(session->live);
    zoe_map_free(&session->active_threads.ids);
    zoe_server_close(&session->server);
    update_reader_counts(session);
}

/* Waking the drain costs a producer a system call, so the next pass is timed for when about a
 * quarter of `wake_block_count` blocks will be full. */
static int64_t compute_pass_interval_ns(const zoe_queue_reader *queue_reader,
                                        int64_t last_interval_ns, int64_t idle_ns) {
    int64_t max_interval_ns = idle_ns > HEARTBEAT_NS ? IDLE_PASS_INTERVAL_NS
                              : zoe_live_is_polled() ? POLLED_PASS_INTERVAL_NS
                                                     : PASS_INTERVAL_NS;
    int64_t blocks = zoe_global_client.wake_block_count / 4;
    int64_t interval_ns = ZOE_MIN(last_interval_ns, max_interval_ns) * blocks /
                          ZOE_MAX(queue_reader->claimed_blocks, blocks / 2);
    return ZOE_MIN(ZOE_MAX(interval_ns, MIN_PASS_INTERVAL_NS), max_interval_ns);
}

static void set_flag(_Atomic uint32_t *flag) {
    atomic_store(flag, true);
    zoe_os_wake_all(flag);
}

static void drain_until_stopped(zoe_session *session) {
    _Atomic uint32_t *wake_flag = &zoe_global_client.is_wake_requested;
    int64_t last_pass_ns = session->history.process.start_ns, checked_ns = last_pass_ns;
    int64_t last_event_ns = last_pass_ns, due_ns = last_pass_ns + FIRST_PASS_DELAY_NS;
    for (bool is_last = false; !is_last;) {
        int64_t wait_ns = ZOE_MAX(due_ns - zoe_os_get_time_ns(), 0);
        zoe_server_serve(&session->server, wake_flag, wait_ns);
        update_reader_counts(session);
        int64_t now_ns = zoe_os_get_time_ns();
        if (!atomic_exchange(wake_flag, false) && now_ns < due_ns) {
            continue;
        }
        zoe_os_apply_descriptor_limit();
        is_last = atomic_load(&session->is_stop_requested);
        if (now_ns >= checked_ns + HEARTBEAT_NS) {
            checked_ns = now_ns;
            is_last = is_last || zoe_os_have_host_threads_exited();
        }
        bool has_request = !atomic_load(&session->has_response);
        bool is_needed = zoe_live_before_pass(session->live, now_ns) ||
                         now_ns >= session->history.progress.time_ns + HEARTBEAT_NS;
        zoe_thread_names_update(&session->thread_names, session->queue_reader->queue, now_ns,
                                is_last);
        uint64_t events = session->history.progress.events;
        zoe_queue_reader_run_pass(session->queue_reader, is_last || has_request || is_needed);
        last_event_ns = session->history.progress.events == events ? last_event_ns : now_ns;
        due_ns = now_ns + compute_pass_interval_ns(session->queue_reader, now_ns - last_pass_ns,
                                                   now_ns - last_event_ns);
        last_pass_ns = now_ns;
        zoe_live_after_pass(session->live);
        if (has_request) {
            session->response = execute_request(session);
            set_flag(&session->has_response);
        }
    }
}

static void describe_process(zoe_process *process, const zoe_options *settings, int64_t start_ns) {
    process->pid = zoe_os_get_process_id();
    process->parent_pid = zoe_os_get_parent_id();
    process->cores = zoe_os_get_core_count();
    process->start_ns = start_ns;
    process->start_unix_ns = zoe_os_get_unix_time_ns() - (zoe_os_get_time_ns() - start_ns);
    zoe_os_get_property(ZOE_OS_PROGRAM, process->program, ZOE_METADATA_SIZE);
    zoe_os_get_property(ZOE_OS_HOST, process->host, ZOE_METADATA_SIZE);
    zoe_os_get_property(ZOE_OS_SYSTEM, process->system, ZOE_METADATA_SIZE);
    zoe_os_get_property(ZOE_OS_CPU, process->cpu, ZOE_METADATA_SIZE);
    zoe_slice build =
        zoe_truncate_utf8(zoe_slice_from_text(settings->build, ZOE_STRLEN), ZOE_METADATA_SIZE - 1);
    memcpy(process->build, build.data, build.size);
    snprintf(process->clock, ZOE_METADATA_SIZE, "%s",
             zoe_global_client.uses_counter ? zoe_os_get_counter_name() : "os");
}

static void record_first_error(zoe_status *status, zoe_status result) {
    *status = *status == ZOE_OK ? result : *status;
}

static void open_outputs(zoe_session *session, zoe_status *status) {
    const zoe_session_config *config = &session->config;
    const zoe_options *settings = config->settings;
    zoe_server *server = &session->server;
    zoe_server_init(server, &session->history, zoe_os_validate_handle(&config->queue_file));
    const char *recorder = zoe_os_get_variable(ZOE_RECORDER_VARIABLE);
    if (recorder) {
        record_first_error(status, zoe_server_connect_to_recorder(server, recorder));
    }
    zoe_if_exists if_exists = config->is_continuation ? ZOE_ALWAYS_RENAME
                              : settings->overwrite   ? ZOE_IF_EXISTS_REPLACE
                                                      : ZOE_IF_EXISTS_RENAME;
    if (settings->output &&
        !(zoe_capture_output_create(&session->output, settings->output, if_exists) &&
          zoe_capture_output_write_pending(&session->output, &session->history))) {
        record_first_error(status, ZOE_ERROR_SYSTEM);
    }
    session->output.cursor.from_start = true;
    if (!settings->no_server) {
        record_first_error(status, zoe_server_listen_local(server, settings->socket_dir));
    }
    if (settings->listen && !config->is_continuation) {
        record_first_error(status,
                           zoe_server_listen_tcp(server, settings->listen, settings->token));
    }
    update_reader_counts(session);
}

static bool open_stream(zoe_session *session) {
    const zoe_session_config *config = &session->config;
    if (!session->queue_reader->queue &&
        !zoe_queue_reader_init(session->queue_reader, &zoe_global_client.queue, true)) {
        return false;
    }
    session->history.stream = zoe_os_generate_random_id();
    session->history.queue = session->queue_reader->queue;
    session->history.max_bytes = (size_t)config->settings->history_mib << 20;
    session->history.progress.time_ns = config->start.ns;
    describe_process(&session->history.process, config->settings, config->start.ns);
    session->live = zoe_live_create(&session->history, config->settings);
    if (!session->live) {
        return false;
    }
    zoe_queue_reader_start(session->queue_reader, session->history.stream, config->start,
                           (zoe_chunk_consumer){add_chunk, deliver_chunks, begin_pass, session});
    open_outputs(session, &session->start_status);
    return true;
}

static void run_drain(void *context) {
    zoe_session *session = context;
    zoe_thread_set_mode(ZOE_THREAD_MUTED);
    zoe_os_register_profiler_thread();
    atomic_store(&session->drain_thread_id, zoe_os_get_thread_id());
    if (open_stream(session)) {
        set_flag(&session->has_started);
        drain_until_stopped(session);
        close_stream(session);
    }
    zoe_chunk_history_free(&session->history);
}

static void run_proxy(void *context) {
    zoe_session *session = context;
    zoe_thread_set_mode(ZOE_THREAD_MUTED);
    atomic_store(&session->proxy_thread_id, zoe_os_get_thread_id());
    bool has_run = zoe_os_run_isolated("drain", run_drain, session,
                                       zoe_os_validate_handle(&session->config.queue_file));
    if (!atomic_load(&session->has_started)) {
        zoe_log_start_failure(has_run ? ZOE_OS_ERROR_NO_MEMORY : zoe_os_get_last_error());
        session->start_status = ZOE_ERROR_SYSTEM;
        atomic_store(&zoe_global_client.queue.header->lossless, false);
    }
    set_flag(&session->has_stopped);
    set_flag(&session->has_started);
}

void zoe_log_start_failure(zoe_os_error error) {
    zoe_log("cannot start: %s; %s", zoe_os_describe_error_safely(error),
            error == ZOE_OS_ERROR_NOT_PERMITTED || error == ZOE_OS_ERROR_NOT_IMPLEMENTED
                ? "allow memfd_create, clone, and close_range or unshare in the seccomp filter"
                : "raise the limits on memory, threads and open files");
}

zoe_session *zoe_session_start(const zoe_session_config *config) {
    zoe_session *session = zoe_allocate_zeroed(1, sizeof *session);
    if (!session) {
        return nullptr;
    }
    session->config = *config;
    session->queue_reader = config->queue_reader;
    session->has_response = true;
    /* Any output may need every event, so producers wait until the outputs are open. */
    atomic_store(&zoe_global_client.queue.header->lossless, true);
    session->proxy_thread = zoe_os_thread_start("proxy", run_proxy, session);
    if (!session->proxy_thread) {
        atomic_store(&zoe_global_client.queue.header->lossless, false);
        zoe_deallocate(session);
        return nullptr;
    }
    return session;
}

/* Waits for the drain to set a flag, until it has been idle for `timeout_ns`. If a signal handler
 * forks meanwhile, the child sees the progress of its parent's drain, but never the flag. */
static bool wait_for_flag(_Atomic uint32_t *flag, int64_t timeout_ns) {
    _Atomic uint32_t *progress = &zoe_global_client.queue.header->progress;
    for (zoe_stall_timer timer = {0};
         !atomic_load(flag) && timer.idle_ns < timeout_ns && !zoe_is_raw_child();) {
        zoe_wait_for_progress(&timer, progress, flag, false);
    }
    return atomic_load(flag);
}

static bool wake_and_wait_for_flag(_Atomic uint32_t *flag) {
    zoe_wake_drain();
    return wait_for_flag(flag, ZOE_STALL_TIMEOUT_NS);
}

zoe_status zoe_session_wait_for_start(zoe_session *session, int64_t timeout_ns) {
    return wait_for_flag(&session->has_started, timeout_ns) ? session->start_status
                                                            : ZOE_ERROR_TIMEOUT;
}

bool zoe_session_has_ended(const zoe_session *session) {
    return atomic_load(&session->has_stopped);
}

zoe_exposed_handle zoe_session_export_queue_file(const zoe_session *session) {
    return zoe_os_reopen_handle(atomic_load(&session->drain_thread_id),
                                &session->config.queue_file);
}

zoe_status zoe_session_send_request(zoe_session *session, zoe_drain_request request,
                                    const char *path) {
    /* The drain exits once it is the program's last thread. */
    if (atomic_load(&session->has_stopped)) {
        return ZOE_ERROR_STATE;
    }
    if (!atomic_load(&session->has_response) && !wake_and_wait_for_flag(&session->has_response)) {
        return ZOE_ERROR_TIMEOUT;
    }
    session->request = request;
    snprintf(session->path, sizeof session->path, "%s", path ? path : "");
    atomic_store(&session->has_response, false);
    return wake_and_wait_for_flag(&session->has_response) ? session->response : ZOE_ERROR_TIMEOUT;
}

bool zoe_session_stop(zoe_session *session) {
    atomic_store(&session->is_stop_requested, true);
    if (!wake_and_wait_for_flag(&session->has_stopped)) {
        return false;
    }
    /* The last thread of a process to end runs the exit handlers, and that may be the proxy. */
    if (atomic_load(&session->proxy_thread_id) == zoe_os_get_thread_id()) {
        zoe_os_thread_detach(session->proxy_thread);
    } else {
        zoe_os_thread_join(session->proxy_thread);
    }
    if (!zoe_os_is_in_signal_handler()) {
        zoe_deallocate(session);
    }
    return true;
}
