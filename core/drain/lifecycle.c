/* Starting, pausing, stopping and forking. */
#include <string.h>

#include "core/base/allocator.h"
#include "core/client/producer.h"
#include "core/drain/session.h"
#include "core/drain/settings.h"
#include "core/os/cancellation.h"
#include "core/os/credentials.h"
#include "core/os/error_state.h"
#include "core/os/log.h"
#include "core/os/log_sink.h"
#include "core/os/memory.h"
#include "core/os/process.h"
#include "core/os/sanitizers.h"
#include "core/os/signals.h"
#include "core/queue/stall_timer.h"

constexpr int RETRY_TIMEOUT_MS = 200;
constexpr uint32_t MAX_WAKE_BLOCKS = 2048u;
/* The first event may come from inside the host's allocator, whose lock the drain then needs. */
constexpr int64_t FIRST_EVENT_TIMEOUT_NS = 5 * ZOE_WAIT_SLICE_NS;

/* The state that outlives each stream. It is mapped, since a signal handler may create it. */
typedef struct drain_state {
    zoe_queue_reader queue_reader;
    zoe_session *session;
    /* Valid only while no drain runs. The drain's own copy closes when the drain exits. */
    zoe_exposed_handle queue_file;
    zoe_clock_pair start;
} drain_state;

static struct {
    zoe_priority_mutex mutex;
    zoe_settings settings;
    drain_state *drain;
    bool is_running;
    bool is_paused;
    bool is_autostart_disabled; /* events do not start it */
    /* The queue accepts events, but the drain has not started, because the first event came where
     * no thread can be created. Each later event retries. */
    bool is_drain_deferred;
    bool is_continuation; /* it inherits the settings of a parent's or an earlier stream */
    bool has_exited;
    /* Other threads wait for the start, so that a recorder has their events even if the program
     * crashes at once. A real-time thread reads this and does not take the lock. */
    _Atomic uint32_t phase_during_start;
} lifecycle;

/* The calling thread's state, which lock_lifecycle saves and unlock_lifecycle restores. */
typedef struct caller_state {
    uint32_t mode;
    zoe_saved_error error;
    int cancel_state;
} caller_state;

/* False in a raw child, and in a signal handler that interrupted the lock's holder. */
static bool lock_lifecycle(caller_state *saved) {
    if (zoe_is_raw_child()) {
        return false;
    }
    caller_state state = {zoe_thread_set_mode(ZOE_THREAD_BUSY), zoe_os_save_last_error()};
    if (!zoe_priority_mutex_lock(&lifecycle.mutex)) {
        zoe_thread_set_mode(state.mode);
        return false;
    }
    state.cancel_state = zoe_os_disable_cancellation();
    zoe_sanitizer_suspend_checks(true);
    *saved = state;
    return true;
}

static zoe_phase get_phase(void) {
    if (lifecycle.is_running || lifecycle.is_drain_deferred) {
        return lifecycle.is_paused ? ZOE_PHASE_PAUSED : ZOE_PHASE_RECORDING;
    }
    return lifecycle.is_autostart_disabled || lifecycle.is_paused ? ZOE_PHASE_STOPPED
                                                                  : ZOE_PHASE_UNSTARTED;
}

static void publish_phase(void) {
    zoe_phase phase = lifecycle.is_drain_deferred ? ZOE_PHASE_UNSTARTED : get_phase();
    zoe_write_access *access = zoe_global_client.access;
    atomic_store(&zoe_global_client.phase, phase);
    if (access && access->owns_queue) {
        bool is_inline = phase == ZOE_PHASE_RECORDING && zoe_global_client.uses_counter;
        ZOE_DETAIL_STORE(&access->block_limit, is_inline ? ZOE_BLOCK_WORDS : 0);
        ZOE_DETAIL_STORE(&access->is_recording, phase == ZOE_PHASE_RECORDING);
    }
    ZOE_DETAIL_STORE(&zoe_detail_gate.ignoring, phase >= ZOE_PHASE_PAUSED);
}

static void restore_caller(caller_state saved) {
    zoe_sanitizer_suspend_checks(false);
    zoe_thread_set_mode(saved.mode);
    zoe_os_restore_cancellation(&saved.cancel_state);
    zoe_os_restore_last_error(&saved.error);
}

static void unlock_lifecycle(caller_state saved) {
    publish_phase();
    zoe_priority_mutex_unlock(&lifecycle.mutex);
    restore_caller(saved);
}

/* It makes only system calls, so a signal handler may call it. */
static bool create_queue(void) {
    zoe_client *client = &zoe_global_client;
    const zoe_options *options = &lifecycle.settings.options;
    client->uses_counter =
        zoe_os_get_counter_name() && !(options->clock && strcmp(options->clock, "os") == 0);
    drain_state *drain = zoe_os_reserve(sizeof *drain);
    zoe_write_access *access = zoe_os_reserve_wiped_on_fork(sizeof *access);
    zoe_exposed_handle file = zoe_os_expose_handle(
        zoe_queue_create(&client->queue, options->queue_mib, client->uses_counter));
    if (!drain || !access || !zoe_is_valid_handle(zoe_os_validate_handle(&file)) ||
        !zoe_names_attach_queue(&client->queue)) {
        ZOE_PRESERVE_LAST_ERROR();
        zoe_os_release(drain, sizeof *drain);
        zoe_os_release(access, sizeof *access);
        zoe_queue_unmap(&client->queue);
        zoe_os_close_exposed_handle(&file);
        return false;
    }
    zoe_sanitizer_add_root(drain, sizeof *drain);
    drain->queue_file = file;
    lifecycle.drain = drain;
    access->owns_queue = true;
    client->access = access;
    client->wake_block_count = ZOE_MIN(MAX_WAKE_BLOCKS, client->queue.header->shared_blocks / 2);
    client->waiting_site = zoe_site_create(&(zoe_site_desc){
        .name = "zoe: waiting for the queue", .name_length = ZOE_STRLEN, .wait = ZOE_WAIT_WORK});
    return true;
}

static bool end_session(void) {
    if (lifecycle.drain && lifecycle.drain->session && zoe_session_stop(lifecycle.drain->session)) {
        lifecycle.drain->session = nullptr;
    }
    return !lifecycle.drain || !lifecycle.drain->session;
}

/* Prepares the queue for a new stream, and sets `is_drain_deferred`. */
static zoe_status prepare_stream(const zoe_options *options, bool is_explicit) {
    zoe_status status = ZOE_OK;
    bool was_deferred = lifecycle.is_drain_deferred;
    lifecycle.is_autostart_disabled = true;
    lifecycle.is_drain_deferred = false;
    if (!end_session()) {
        zoe_log(
            "cannot start: the previous stream is still blocked on a write to its capture file");
        return ZOE_ERROR_TIMEOUT;
    }
    lifecycle.is_continuation &= !options;
    if (!lifecycle.is_continuation) {
        status = zoe_settings_read(&lifecycle.settings, options);
        if (lifecycle.settings.options.manual && !is_explicit) {
            return status;
        }
        lifecycle.is_paused |= lifecycle.settings.options.paused;
    }
    if (!lifecycle.drain && !create_queue()) {
        zoe_log_start_failure(zoe_os_get_last_error());
        return ZOE_ERROR_SYSTEM;
    }
    if (!was_deferred) {
        lifecycle.drain->start = zoe_read_clock_pair(zoe_global_client.uses_counter);
    }
    lifecycle.is_drain_deferred = true;
    return status;
}

/* With a `timeout_ns` of 0, it does not wait for the outputs to open. */
static zoe_status start_drain(int64_t timeout_ns) {
    drain_state *drain = lifecycle.drain;
    drain->session = zoe_session_start(
        &(zoe_session_config){&lifecycle.settings.options, &drain->queue_reader, drain->queue_file,
                              drain->start, lifecycle.is_continuation});
    lifecycle.is_drain_deferred = lifecycle.is_continuation = false;
    lifecycle.is_running = drain->session;
    if (!lifecycle.is_running) {
        zoe_log_start_failure(zoe_os_get_last_error());
        return ZOE_ERROR_SYSTEM;
    }
    lifecycle.phase_during_start = get_phase();
    zoe_status status = zoe_session_wait_for_start(drain->session, timeout_ns);
    lifecycle.phase_during_start = ZOE_PHASE_UNSTARTED;
    lifecycle.is_running = !zoe_session_has_ended(drain->session);
    if (lifecycle.is_running && status != ZOE_ERROR_TIMEOUT) {
        zoe_os_close_exposed_handle(&drain->queue_file);
    }
    return status;
}

/* Ignores the events that the start causes, for example through the host's allocator. Signals are
 * blocked, since their handlers' events would be ignored too. */
static uint64_t mute_events(void) {
    uint64_t mask = zoe_os_block_signals();
    zoe_thread_set_mode(ZOE_THREAD_MUTED);
    return mask;
}

static void unlock_and_unmute(caller_state saved, uint64_t mask) {
    unlock_lifecycle(saved);
    zoe_os_set_signal_mask(mask);
}

zoe_phase zoe_start_on_first_event(void) {
    caller_state saved;
    if (zoe_is_raw_child()) {
        return ZOE_PHASE_RECORDING; /* its parent's drain was deferred */
    }
    zoe_scheduling_class scheduling = zoe_os_get_scheduling_class();
    zoe_phase phase = lifecycle.phase_during_start;
    if (phase != ZOE_PHASE_UNSTARTED && scheduling != ZOE_SCHEDULING_NORMAL &&
        !zoe_is_inside_profiler()) {
        return phase;
    }
    if (zoe_is_inside_profiler() || !lock_lifecycle(&saved)) {
        return ZOE_PHASE_STOPPED;
    }
    bool can_create_threads =
        scheduling != ZOE_SCHEDULING_DEADLINE && !zoe_os_is_in_signal_handler();
    uint64_t mask = mute_events();
    if (get_phase() == ZOE_PHASE_UNSTARTED) {
        prepare_stream(nullptr, false);
    }
    if (lifecycle.is_drain_deferred && can_create_threads) {
        start_drain(scheduling == ZOE_SCHEDULING_NORMAL ? FIRST_EVENT_TIMEOUT_NS : 0);
    }
    phase = get_phase();
    unlock_and_unmute(saved, mask);
    return phase;
}

void zoe_prepare_child(void) {
    caller_state saved;
    if (lock_lifecycle(&saved)) {
        if (lifecycle.is_continuation && !lifecycle.drain) {
            create_queue();
        }
        unlock_lifecycle(saved);
    }
}

static zoe_status set_host_callbacks(const zoe_options *options) {
    const zoe_allocator *allocator = &options->allocator;
    zoe_set_log_callback(options->log, options->log_context);
    if (!allocator->allocate != !allocator->reallocate ||
        !allocator->allocate != !allocator->deallocate) {
        zoe_log("zoe_start: options.allocator is ignored, since it needs all of allocate, "
                "reallocate and deallocate");
        return ZOE_ERROR_ARGUMENT;
    }
    if (allocator->allocate && !zoe_set_allocator(allocator)) {
        zoe_log(
            "zoe_start: options.allocator is ignored, since another allocator is already in use; "
            "pass it to the first zoe_start, before any event or collector");
        return ZOE_ERROR_ARGUMENT;
    }
    return ZOE_OK;
}

zoe_status zoe_start(const zoe_options *options) {
    caller_state saved;
    if (!lock_lifecycle(&saved)) {
        return ZOE_ERROR_STATE;
    }
    uint64_t mask = mute_events();
    zoe_status status = ZOE_ERROR_STATE;
    if (lifecycle.is_running) {
        zoe_log("zoe_start: the profiler is already running; call it before the first event, or "
                "call zoe_stop first");
    } else if (!lifecycle.has_exited) {
        zoe_status callback_status = options ? set_host_callbacks(options) : ZOE_OK;
        status = prepare_stream(options, true);
        status = status == ZOE_OK ? callback_status : status;
        if (lifecycle.is_drain_deferred) {
            zoe_status drain_status = start_drain(ZOE_STALL_TIMEOUT_NS);
            status = status == ZOE_OK || !lifecycle.is_running ? drain_status : status;
        }
    }
    unlock_and_unmute(saved, mask);
    return status;
}

static void stop_stream(bool is_exiting) {
    if (zoe_is_running() && !zoe_is_raw_child()) {
        zoe_run_callbacks(ZOE_ON_STOP);
    }
    /* A zone that is open after main has returned has lost its end, for example to a longjmp.
     * Marking the thread as exited makes the drain report it. */
    if (is_exiting && zoe_get_own_slot(&zoe_detail_thread) && zoe_os_has_main_returned()) {
        zoe_leave_queue();
    }
    caller_state saved;
    if (!lock_lifecycle(&saved)) {
        return;
    }
    if (lifecycle.is_drain_deferred && zoe_os_is_in_signal_handler()) {
        zoe_log("nothing was recorded: the program made all its events in signal handlers, and "
                "exited from one; call zoe_start first");
    } else if (lifecycle.is_drain_deferred) {
        start_drain(ZOE_STALL_TIMEOUT_NS);
    }
    bool was_running = lifecycle.is_running;
    lifecycle.is_running = lifecycle.is_paused = lifecycle.is_continuation =
        lifecycle.is_drain_deferred = false;
    lifecycle.is_autostart_disabled = true;
    lifecycle.has_exited |= is_exiting;
    publish_phase();
    if (was_running && !is_exiting &&
        !zoe_is_valid_handle(zoe_os_validate_handle(&lifecycle.drain->queue_file))) {
        lifecycle.drain->queue_file = zoe_session_export_queue_file(lifecycle.drain->session);
    }
    if (was_running && !end_session()) {
        zoe_log("zoe_stop: writing the capture file timed out after 2 s; its END chunk is missing");
    }
    unlock_lifecycle(saved);
}

void zoe_stop(void) {
    stop_stream(false);
    caller_state saved;
    if (lock_lifecycle(&saved)) {
        if (!lifecycle.is_running) {
            zoe_set_log_callback(nullptr, nullptr);
        }
        unlock_lifecycle(saved);
    }
}

static bool retry_call(bool (*call)(void *argument), void *argument) {
    for (int attempt = 0; attempt < RETRY_TIMEOUT_MS; attempt++) {
        if (call(argument)) {
            return true;
        }
        zoe_os_sleep(ZOE_NS_PER_MS);
    }
    return false;
}

static bool has_one_host_thread(void *) {
    return zoe_os_count_host_threads() == 1;
}

static void start_deferred_drain(void) {
    if (atomic_load(&zoe_global_client.phase) == ZOE_PHASE_UNSTARTED && zoe_global_client.access) {
        zoe_start_on_first_event();
    }
}

/* In a forked child the sampler's threads exist before the drain does. They end only with it. */
static bool prepare_restart(void) {
    start_deferred_drain();
    return zoe_is_running() && !zoe_is_raw_child();
}

/* `call`, which may be nullptr, runs while the profiler has no threads. */
static void restart_profiler(bool (*call)(void *argument), void *argument) {
    bool is_paused = atomic_load(&zoe_global_client.phase) == ZOE_PHASE_PAUSED;
    stop_stream(false);
    if (call) {
        retry_call(call, argument);
    }
    lifecycle.is_continuation = true;
    lifecycle.is_paused = is_paused;
    zoe_start(nullptr);
    zoe_run_callbacks(ZOE_ON_RESTART);
}

void zoe_run_single_threaded(bool (*call)(void *argument), void *argument) {
    if (!prepare_restart()) {
        return;
    }
    uint32_t mode = zoe_thread_set_mode(ZOE_THREAD_MUTED);
    /* A profiler thread counts as the host's until it has set its name, and remains listed shortly
     * after it is joined. */
    if (retry_call(has_one_host_thread, nullptr)) {
        restart_profiler(call, argument);
    }
    zoe_thread_set_mode(mode);
}

void zoe_match_capabilities(void) {
    if (zoe_global_client.access && zoe_os_do_capabilities_differ() && prepare_restart()) {
        ZOE_PRESERVE_LAST_ERROR();
        uint32_t mode = zoe_thread_set_mode(ZOE_THREAD_MUTED);
        restart_profiler(nullptr, nullptr);
        zoe_thread_set_mode(mode);
    }
}

static void set_paused(bool is_paused) {
    caller_state saved;
    if (lock_lifecycle(&saved)) {
        lifecycle.is_paused = is_paused;
        unlock_lifecycle(saved);
    }
}

void zoe_pause(void) {
    set_paused(true);
}

void zoe_resume(void) {
    /* ZOE_PAUSED applies at the start, which must therefore come first. */
    zoe_get_phase_for_event();
    set_paused(false);
}

static zoe_status send_drain_request(zoe_drain_request request, const char *path) {
    start_deferred_drain();
    caller_state saved;
    if (!lock_lifecycle(&saved)) {
        return ZOE_ERROR_STATE;
    }
    zoe_status status = lifecycle.is_running
                            ? zoe_session_send_request(lifecycle.drain->session, request, path)
                            : ZOE_ERROR_STATE;
    unlock_lifecycle(saved);
    return status;
}

zoe_status zoe_flush(void) {
    return send_drain_request(ZOE_REQUEST_FLUSH, nullptr);
}

zoe_status zoe_capture_begin(const char *path) {
    zoe_get_phase_for_event();
    return path && *path ? send_drain_request(ZOE_REQUEST_BEGIN_CAPTURE, path) : ZOE_ERROR_ARGUMENT;
}

zoe_status zoe_capture_end(void) {
    return send_drain_request(ZOE_REQUEST_END_CAPTURE, nullptr);
}

bool zoe_is_connected(void) {
    return zoe_is_running() && atomic_load(&zoe_reader_count);
}

bool zoe_wait_for_reader(uint32_t timeout_ms) {
    zoe_get_phase_for_event();
    int64_t remaining_ns = timeout_ms * ZOE_NS_PER_MS;
    int64_t deadline_ns = zoe_os_get_time_ns() + remaining_ns;
    for (; remaining_ns > 0 && zoe_is_running() && !zoe_is_connected();
         remaining_ns = deadline_ns - zoe_os_get_time_ns()) {
        zoe_os_wait(&zoe_reader_count, 0, ZOE_MIN(remaining_ns, ZOE_WAIT_SLICE_NS));
    }
    return zoe_is_connected();
}

/* A crash reporter may fork in a signal handler, while its thread holds the lock. */
static thread_local struct {
    bool is_locked;
    bool is_in_signal_handler;
    uint64_t signal_mask;
    caller_state saved;
} fork_state __attribute__((tls_model("initial-exec")));

/* Signals stay blocked until the fork has ended, since their handlers may record, or fork too. */
static void prepare_fork(void) {
    bool is_in_signal_handler = zoe_global_client.access && zoe_os_is_in_signal_handler();
    uint64_t signal_mask = zoe_os_block_signals();
    fork_state.is_in_signal_handler = is_in_signal_handler;
    fork_state.signal_mask = signal_mask;
    fork_state.is_locked = lock_lifecycle(&fork_state.saved);
    if (fork_state.is_locked) {
        zoe_names_before_fork();
    }
}

static void finish_fork_in_parent(void) {
    if (fork_state.is_locked) {
        zoe_names_after_fork(false);
        unlock_lifecycle(fork_state.saved);
    }
    zoe_os_set_signal_mask(fork_state.signal_mask);
}

/* The child unmaps its parent's queue, and its next event starts a new stream. The state of the
 * parent's drain may be inconsistent, so it is not freed. */
static void reset_child(void) {
    zoe_names_after_fork(true);
    zoe_producer_after_fork();
    /* If the handler returns, the event that it interrupted still writes to these addresses. */
    zoe_queue *queue = &zoe_global_client.queue;
    if (!fork_state.is_in_signal_handler || !zoe_os_replace_mapping(queue->header, queue->size)) {
        zoe_queue_unmap(queue);
    }
    zoe_global_client.access = nullptr;
    atomic_store(&zoe_global_client.is_wake_requested, false);
    atomic_store(&zoe_reader_count, 0);
    if (lifecycle.drain) {
        zoe_os_close_exposed_handle(&lifecycle.drain->queue_file);
        lifecycle.drain = nullptr;
    }
    if (lifecycle.is_running || lifecycle.is_drain_deferred) {
        lifecycle.is_continuation = true;
        lifecycle.is_running = lifecycle.is_drain_deferred = lifecycle.is_autostart_disabled =
            false;
    }
    publish_phase();
    lifecycle.mutex = (zoe_priority_mutex){0};
    caller_state saved = fork_state.saved;
    saved.mode = saved.mode == ZOE_THREAD_READY ? ZOE_THREAD_SLOW : saved.mode;
    restore_caller(saved);
    zoe_run_callbacks(ZOE_ON_FORK);
}

/* Without the lock, it continues as a raw child. */
static void finish_fork_in_child(void) {
    if (fork_state.is_locked) {
        reset_child();
    }
    zoe_os_set_signal_mask(fork_state.signal_mask);
}

/* The lowest priority runs first at start-up and last at exit, also in a static build. */
__attribute__((constructor(101))) static void initialize_at_load(void) {
    zoe_os_add_fork_handlers(prepare_fork, finish_fork_in_parent, finish_fork_in_child);
    zoe_settings_make_variables_absolute();
    /* glibc stores its first 32 keys without calling malloc, which a signal handler cannot do. */
    zoe_os_set_thread_exit_callback(zoe_leave_queue);
}

__attribute__((destructor(101))) static void stop_at_exit(void) {
    stop_stream(true);
}
