#include "probes/sampling/sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <zoe/probes.h>

#include "core/client/client.h"
#include "core/format/probe_records.h"
#include "core/os/cancellation.h"
#include "core/os/clock.h"
#include "core/os/demangle.h"
#include "core/os/error_state.h"
#include "core/os/handle.h"
#include "core/os/isolation.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "core/os/sanitizers.h"
#include "core/os/signals.h"
#include "core/os/thread.h"
#include "probes/common/startup.h"
#include "probes/elfutils/loader.h"
#include "probes/sampling/signal_stacks.h"
#include "probes/sampling/stacks.h"
#include "probes/sampling/threads.h"

ZOE_NEEDS_PROCESS_HOOKS;

static constexpr int DEFAULT_RATE_HZ = 1000;
/* Under Valgrind a sample costs about a millisecond, so at the default rate only the handler would
 * run. */
static constexpr int MAX_VALGRIND_RATE_HZ = 20;
static constexpr int64_t EXEC_GRACE_NS = 20 * ZOE_NS_PER_MS;
static constexpr int64_t FLUSH_TIMEOUT_NS = ZOE_NS_PER_S;
static constexpr int WARNING_SIZE = 256;
static constexpr int64_t SCAN_INTERVAL_NS = 400 * ZOE_NS_PER_MS;
static constexpr int64_t SHORT_SCAN_INTERVAL_NS = 50 * ZOE_NS_PER_MS;
/* Only the shared library can interpose pthread_create. */
#if defined(ZOE_BUILDING_STATIC)
#define INTERCEPTS_PTHREAD_CREATE false
#else
#define INTERCEPTS_PTHREAD_CREATE true
#endif

/* The parent's sampler state, in a forked child. It may be inconsistent, so it cannot be freed; it
 * stays reachable so that a leak checker does not report it. */
typedef struct inherited_state {
    zoe_os_thread *thread;
    zoe_sampled_threads threads;
    zoe_stacks stacks;
    struct inherited_state *previous;
} inherited_state;

static struct {
    zoe_mutex control_lock;
    /* Held during zoe_modules_update, where a fork would leave the loader's list locked in the
     * child. */
    zoe_mutex loader_lock;
    uint64_t fork_signal_mask; /* of the thread that is forking */
    bool is_prepared;
    zoe_os_thread *thread;
    _Atomic uint32_t process;
    bool has_file;
    bool was_interrupted; /* by the profiler's stop, which may be for a restart */
    _Atomic bool is_running;
    _Atomic bool is_stopping;
    _Atomic bool has_new_threads;
    /* Sequence numbers of the latest request for a pass, and of the latest that has completed. */
    _Atomic uint32_t last_request;
    _Atomic uint32_t completed_request;
    /* The sampler's thread holds this during a pass. Between passes, a signal handler may acquire
     * it, and record a sample through `writer`. */
    zoe_mutex tables_lock;
    zoe_thread *writer;
    zoe_sampled_threads threads;
    zoe_stacks stacks;
    inherited_state *volatile inherited;
} sampler;

void zoe_sampler_warn(const char *format, ...) {
    char text[WARNING_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    zoe_log("sampling: %s", text);
    zoe_messagef(ZOE_LEVEL_WARNING, "sampling: %s", text);
}

typedef struct sample {
    uint64_t fields[ZOE_SAMPLE_FIELDS];
} sample;

static sample make_sample(const zoe_snapshot *snapshot, uint32_t stack) {
    return (sample){{[ZOE_SAMPLE_THREAD] = snapshot->thread,
                     [ZOE_SAMPLE_TIME_NS] = (uint64_t)snapshot->time_ns,
                     [ZOE_SAMPLE_CPU_NS] = (uint64_t)snapshot->weight_ns,
                     [ZOE_SAMPLE_STACK] = stack,
                     [ZOE_SAMPLE_THREAD_NAME] = snapshot->thread_name}};
}

/* The fast path, in the signal handler. The sample is then in the queue, where it survives a crash.
 */
static bool record_in_handler(zoe_snapshot *snapshot) {
    if (!zoe_mutex_try_lock(&sampler.tables_lock)) {
        return false;
    }
    bool is_done =
        sampler.writer && (!zoe_sampled_threads_assign_weight(&sampler.threads, snapshot) ||
                           ZOE_DETAIL_LOAD(&zoe_detail_gate.ignoring));
    uint32_t stack = sampler.writer && !is_done ? zoe_stacks_find(&sampler.stacks, snapshot) : 0;
    if (stack) {
        is_done = zoe_emit_for_thread(sampler.writer, ZOE_RECORD_SAMPLE,
                                      make_sample(snapshot, stack).fields, ZOE_SAMPLE_FIELDS);
    }
    zoe_mutex_unlock(&sampler.tables_lock);
    return is_done;
}

static void record_pending_snapshots(void) {
    zoe_snapshot *snapshots[ZOE_MAX_SNAPSHOTS];
    size_t count = zoe_snapshots_acquire(snapshots);
    zoe_mutex_lock(&sampler.loader_lock);
    zoe_stacks_update(&sampler.stacks);
    zoe_mutex_unlock(&sampler.loader_lock);
    for (size_t i = 0; i < count; i++) {
        if (zoe_sampled_threads_assign_weight(&sampler.threads, snapshots[i])) {
            uint32_t stack = zoe_stacks_define(&sampler.stacks, snapshots[i]);
            zoe_emit(ZOE_RECORD_SAMPLE, make_sample(snapshots[i], stack).fields, ZOE_SAMPLE_FIELDS,
                     (zoe_slice){0}, ZOE_SKIP_IF_PAUSED);
        }
        zoe_snapshot_release(snapshots[i]);
    }
}

static void complete_request(uint32_t request) {
    if (atomic_exchange(&sampler.completed_request, request) != request) {
        zoe_os_wake_all(&sampler.completed_request);
    }
}

static bool can_continue(void) {
    if (!zoe_snapshots_is_handler_installed()) {
        zoe_sampler_warn("stopped, because the program now handles SIGURG itself");
        return false;
    }
    return !zoe_os_have_host_threads_exited();
}

static void sample_until_stopped([[maybe_unused]] void *unused) {
    zoe_mutex_lock(&sampler.tables_lock);
    sampler.writer = &zoe_detail_thread;
    for (int64_t due_ns = 0;;) {
        uint32_t request = sampler.last_request;
        bool is_last = sampler.is_stopping;
        int64_t now_ns = zoe_os_get_time_ns();
        zoe_os_apply_descriptor_limit();
        if (!is_last && (atomic_exchange(&sampler.has_new_threads, false) || now_ns >= due_ns)) {
            zoe_sampled_threads_update(&sampler.threads);
            is_last = !can_continue();
            due_ns = now_ns + (INTERCEPTS_PTHREAD_CREATE && !sampler.threads.has_new_threads
                                   ? SCAN_INTERVAL_NS
                                   : SHORT_SCAN_INTERVAL_NS);
        }
        record_pending_snapshots();
        complete_request(request);
        if (is_last) {
            break;
        }
        zoe_mutex_unlock(&sampler.tables_lock);
        zoe_os_wait(&sampler.last_request, request, due_ns - now_ns);
        zoe_mutex_lock(&sampler.tables_lock);
    }
    sampler.writer = nullptr;
    zoe_mutex_unlock(&sampler.tables_lock);
    uint64_t dropped_count = zoe_snapshots_consume_dropped_count();
    if (dropped_count) {
        zoe_sampler_warn(
            "%llu samples were dropped because the snapshot buffer was full; lower the rate",
            (unsigned long long)dropped_count);
    }
    sampler.is_running = false;
    complete_request(sampler.last_request);
    zoe_sampled_threads_free(&sampler.threads);
    zoe_stacks_release(&sampler.stacks);
}

/* Sampling opens files continually, which must not affect the host's descriptor table. */
static void run_sampler(void *unused) {
    if (!zoe_os_run_isolated("sampler", sample_until_stopped, unused, ZOE_NO_HANDLE)) {
        zoe_sampler_warn("cannot start the sampler thread: %s", strerrordesc_np(errno));
        zoe_snapshots_stop();
        zoe_sampled_threads_free(&sampler.threads);
        sampler.is_running = false;
    }
}

/* A child made by _Fork, clone or vfork has the sampler's state, but not its threads. */
static bool is_own_process(void) {
    return sampler.process == zoe_os_get_process_id();
}

static uint32_t request_pass(void) {
    uint32_t request = ++sampler.last_request;
    zoe_os_wake_all(&sampler.last_request);
    return request;
}

static void wake_sampler_thread(void) {
    request_pass();
}

static const zoe_snapshot_consumer snapshot_consumer = {record_in_handler, wake_sampler_thread};

void zoe_sampler_request_thread_scan(void) {
    if (sampler.is_running) {
        sampler.has_new_threads = true;
        request_pass();
    }
}

void zoe_sampler_flush(void) {
    if (!sampler.is_running || !is_own_process()) {
        return;
    }
    uint32_t request = request_pass();
    int64_t deadline_ns = zoe_os_get_time_ns() + FLUSH_TIMEOUT_NS;
    for (int64_t remaining_ns = FLUSH_TIMEOUT_NS; remaining_ns > 0;
         remaining_ns = deadline_ns - zoe_os_get_time_ns()) {
        uint32_t completed_request = sampler.completed_request;
        if ((int32_t)(completed_request - request) >= 0 || !sampler.is_running) {
            return;
        }
        zoe_os_wait(&sampler.completed_request, completed_request, remaining_ns);
    }
}

void zoe_sampling_stop(void) {
    if (!is_own_process()) {
        return;
    }
    zoe_mutex_lock(&sampler.control_lock);
    if (sampler.thread) {
        zoe_snapshots_stop();
        sampler.is_stopping = true;
        request_pass();
        /* The last thread to end runs the exit handlers, and that may be the sampler's own. */
        (zoe_os_have_host_threads_exited() ? zoe_os_thread_detach
                                           : zoe_os_thread_join)(sampler.thread);
        sampler.thread = nullptr;
    }
    if (sampler.has_file) {
        sampler.has_file = false;
        zoe_capture_end();
    }
    zoe_mutex_unlock(&sampler.control_lock);
}

static void start_sampler_thread(void (*body)(void *)) {
    sampler.is_stopping = false;
    sampler.is_running = true;
    sampler.thread = zoe_os_thread_start("sampling", body, nullptr);
    if (!sampler.thread) {
        sampler.is_running = false;
    }
}

/* Most children exec at once, and should not start a profiler first. */
static void run_in_child(void *unused) {
    int64_t due_ns = zoe_os_get_time_ns() + EXEC_GRACE_NS;
    for (int64_t remaining_ns = EXEC_GRACE_NS; remaining_ns > 0 && !sampler.is_stopping;
         remaining_ns = due_ns - zoe_os_get_time_ns()) {
        zoe_os_wait(&sampler.last_request, sampler.last_request, remaining_ns);
    }
    if (!sampler.is_stopping) {
        zoe_is_recording();
    }
    sampler.has_new_threads = true;
    run_sampler(unused);
}

/* Signals are blocked, since a handler that forks would deadlock on `loader_lock`. */
static void lock_before_fork(void) {
    uint64_t signal_mask = zoe_os_block_signals();
    zoe_mutex_lock(&sampler.loader_lock);
    sampler.fork_signal_mask = signal_mask;
}

static void unlock_in_parent(void) {
    uint64_t signal_mask = sampler.fork_signal_mask;
    zoe_mutex_unlock(&sampler.loader_lock);
    zoe_os_set_signal_mask(signal_mask);
}

/* The child inherits no timer, perf event, sampler thread or capture file. */
static void restart_in_child(void) {
    bool should_restart = sampler.is_running && !sampler.is_stopping && !sampler.has_file;
    zoe_snapshots_stop();
    sampler.control_lock = sampler.loader_lock = sampler.tables_lock = (zoe_mutex){0};
    sampler.writer = nullptr;
    if (sampler.thread) {
        inherited_state *state = malloc(sizeof *state);
        if (state) {
            *state = (inherited_state){sampler.thread, sampler.threads, sampler.stacks,
                                       sampler.inherited};
            sampler.inherited = state;
        }
        sampler.stacks = (zoe_stacks){0};
        sampler.threads = (zoe_sampled_threads){.period_ns = sampler.threads.period_ns};
    }
    sampler.thread = nullptr;
    sampler.process = zoe_os_get_process_id();
    sampler.completed_request = sampler.last_request;
    sampler.is_running = sampler.has_file = false;
    if (should_restart && zoe_snapshots_start(&snapshot_consumer)) {
        zoe_prepare_child();
        start_sampler_thread(run_in_child);
    }
    zoe_os_set_signal_mask(sampler.fork_signal_mask);
}

static void stop_with_profiler(void) {
    sampler.was_interrupted = sampler.is_running && !sampler.has_file;
    zoe_sampling_stop();
}

static void restart_with_profiler(void) {
    if (sampler.was_interrupted) {
        zoe_sampling_start(nullptr, (uint32_t)(ZOE_NS_PER_S / sampler.threads.period_ns));
    }
}

static void register_callbacks(void) {
    sampler.process = zoe_os_get_process_id();
    if (!sampler.is_prepared) {
        sampler.is_prepared = true;
        zoe_add_stop_callback(stop_with_profiler);
        zoe_add_restart_callback(restart_with_profiler);
        zoe_os_add_fork_handlers(lock_before_fork, unlock_in_parent, restart_in_child);
    }
    /* A library's destructor may stop sampling, while the sampler waits for the loader. */
    ZOE_PRESERVE_LOADER_ERROR();
    if (dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD)) {
        free(zoe_os_demangle("_Z1fv", false));
    }
}

/* The libraries that the sampler uses are finalized before libzoe stops. */
__attribute__((destructor)) static void stop_at_exit(void) {
    zoe_sampling_stop();
#if defined(ZOE_BUILDING_STATIC)
    /* Unlike the shared library, a plugin that links this one can be unloaded. */
    zoe_snapshots_restore_host_action();
    zoe_signal_stack_remove_exit_hook();
#endif
}

static zoe_status start_sampling(const char *path, uint32_t rate_hz) {
    /* Like an event, this starts the profiler, so that no sample is older than the capture. */
    zoe_is_recording();
    if (sampler.thread || !zoe_is_running()) {
        zoe_log("zoe_sampling_start: %s",
                sampler.thread ? "sampling is already running; call zoe_sampling_stop first"
                               : "the profiler is stopped; call zoe_start first");
        return ZOE_ERROR_STATE;
    }
    zoe_status status = path ? zoe_capture_begin(path) : ZOE_OK;
    if (status != ZOE_OK) {
        return status;
    }
    register_callbacks();
    if (!zoe_snapshots_can_copy_stacks()) {
        zoe_sampler_warn("process_vm_readv is forbidden here, so samples have no callers");
    }
    if (zoe_is_under_valgrind()) {
        rate_hz = ZOE_MIN(rate_hz, MAX_VALGRIND_RATE_HZ);
    }
    sampler.threads = (zoe_sampled_threads){.period_ns = ZOE_NS_PER_S / rate_hz};
    if (zoe_snapshots_start(&snapshot_consumer)) {
        zoe_sampled_threads_update(&sampler.threads);
        start_sampler_thread(run_sampler);
    }
    if (!sampler.thread) {
        zoe_snapshots_stop();
        zoe_sampled_threads_free(&sampler.threads);
        if (path) {
            zoe_capture_end();
        }
        zoe_log(
            "zoe_sampling_start: cannot allocate the snapshot buffer or start the sampler thread");
        return ZOE_ERROR_SYSTEM;
    }
    sampler.has_file = path != nullptr;
    return ZOE_OK;
}

zoe_status zoe_sampling_start(const char *path, uint32_t rate_hz) {
    if (rate_hz > ZOE_MAX_SAMPLING_HZ) {
        zoe_log("zoe_sampling_start: rate_hz is %u; the maximum is %d", rate_hz,
                ZOE_MAX_SAMPLING_HZ);
        return ZOE_ERROR_ARGUMENT;
    }
    if (!zoe_elfutils_check_loaded()) {
        return ZOE_ERROR_SYSTEM;
    }
    ZOE_DISABLE_CANCELLATION();
    zoe_mutex_lock(&sampler.control_lock);
    zoe_status status = start_sampling(path, rate_hz ? rate_hz : DEFAULT_RATE_HZ);
    zoe_mutex_unlock(&sampler.control_lock);
    return status;
}
