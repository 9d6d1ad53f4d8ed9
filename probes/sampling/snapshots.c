#include "probes/sampling/snapshots.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <time.h>

#include "core/base/array.h"
#include "core/os/assert.h"
#include "core/os/clock.h"
#include "core/os/process.h"
#include "core/os/sanitizers.h"
#include "core/os/thread.h"
#include "probes/sampling/signal_context.h"
#include "probes/sampling/signal_stacks.h"

enum {
    SLOT_FREE,
    SLOT_FILLING,
    SLOT_FILLED
};

static struct {
    /* Never freed, since a handler may be running. Usually only the first few are committed. */
    zoe_snapshot *snapshots;
    _Atomic uint8_t states[ZOE_MAX_SNAPSHOTS];
    _Atomic bool is_enabled;
    _Atomic uint32_t process;
    _Atomic uint64_t dropped_count;
    _Atomic int32_t pending_count;
    const zoe_snapshot_consumer *_Atomic consumer;
    _Atomic size_t committed_count;
    /* The host's action for the signal, double-buffered because a handler may be reading it. */
    struct sigaction host_actions[2];
    const struct sigaction *_Atomic host_action;
} store = {.host_action = store.host_actions};

/* NOLINTNEXTLINE(bugprone-reserved-identifier): glibc's alias, which is not interposed */
int __sigaction(int signal, const struct sigaction *action, struct sigaction *previous);

/* ThreadSanitizer must see the handler installed, or the handler would interrupt its runtime. */
static int change_action(const struct sigaction *action, struct sigaction *previous) {
    return (zoe_is_under_thread_sanitizer() ? sigaction : __sigaction)(ZOE_SAMPLING_SIGNAL, action,
                                                                       previous);
}

/* The thread's own stack is known to be readable from this address to its top. */
static thread_local uintptr_t readable_from __attribute__((tls_model("initial-exec")));

/* The extent of a fiber's stack is unknown, so the copy must stop at unmapped memory without a
 * fault. */
static void copy_stack(zoe_snapshot *snapshot) {
    snapshot->stack.size =
        zoe_os_copy_memory_safely(snapshot->copy, snapshot->stack.bytes, snapshot->stack.size);
    snapshot->stack.bytes = snapshot->copy;
}

/* Directly above its stack, a thread has its pthread descriptor, and the main thread has
 * AT_RANDOM's bytes. */
static void find_stack(zoe_snapshot *snapshot) {
    uintptr_t start = snapshot->registers.values[ZOE_STACK_POINTER] - ZOE_RED_ZONE;
    bool is_main_thread = snapshot->thread == store.process;
    size_t size_to_top =
        (is_main_thread ? getauxval(AT_RANDOM) : (uintptr_t)pthread_self()) - start;
    snapshot->stack.start = start;
    snapshot->stack.size = ZOE_MIN(size_to_top, ZOE_MAX_SAFE_COPY);
    snapshot->stack.bytes =
        (const uint8_t *)start; /* NOLINT(performance-no-int-to-ptr): it came from a register */
    if (readable_from && start >= readable_from && snapshot->stack.size == size_to_top) {
        return;
    }
    copy_stack(snapshot);
    if (snapshot->stack.size == size_to_top) {
        readable_from = start;
    }
}

static void fill_snapshot(zoe_snapshot *snapshot, bool is_tick, const ucontext_t *context) {
    snapshot->time_ns = zoe_os_get_time_ns();
    snapshot->thread = zoe_os_get_thread_id();
    snapshot->weight_ns = 0;
    snapshot->trigger = ZOE_TRIGGER_EVENT;
    struct timespec cpu = {0};
    if (is_tick) {
        snapshot->trigger =
            zoe_is_leaving_system_call(context) ? ZOE_TRIGGER_TICK_IN_CALL : ZOE_TRIGGER_TICK;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    }
    snapshot->cpu_ns = cpu.tv_sec * ZOE_NS_PER_S + cpu.tv_nsec;
    zoe_registers_read(&snapshot->registers, context);
    find_stack(snapshot);
}

/* While any snapshot is pending, later ones are queued too, which keeps each thread's snapshots in
 * order. */
static void submit_snapshot(size_t slot) {
    zoe_snapshot *snapshot = &store.snapshots[slot];
    if (!zoe_snapshots_are_pending() && store.consumer->consume_in_handler(snapshot)) {
        atomic_store_explicit(&store.states[slot], SLOT_FREE, memory_order_release);
        return;
    }
    if (snapshot->stack.bytes != snapshot->copy) {
        copy_stack(snapshot);
    }
    store.pending_count++;
    atomic_store_explicit(&store.states[slot], SLOT_FILLED, memory_order_release);
    store.consumer->on_pending();
}

static bool commit_snapshots(size_t count) {
    if (count <= store.committed_count) {
        return true;
    }
    bool is_committed = zoe_os_commit(store.snapshots, 0, count * sizeof *store.snapshots);
    store.committed_count = is_committed ? count : 0;
    return is_committed;
}

static void take_snapshot(bool is_tick, const ucontext_t *context) {
    for (size_t i = 0; i < ZOE_MAX_SNAPSHOTS; i++) {
        uint8_t state = atomic_load_explicit(&store.states[i], memory_order_relaxed);
        if (state == SLOT_FREE &&
            atomic_compare_exchange_strong(&store.states[i], &state, SLOT_FILLING)) {
            if (!commit_snapshots(i + 1)) {
                atomic_store(&store.states[i], SLOT_FREE);
                break;
            }
            fill_snapshot(&store.snapshots[i], is_tick, context);
            submit_snapshot(i);
            return;
        }
    }
    store.dropped_count++;
}

static bool has_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void forward_signal(int signal, siginfo_t *info, void *context) {
    struct sigaction action = *store.host_action;
    if (has_handler(&action) && action.sa_flags & SA_SIGINFO) {
        action.sa_sigaction(signal, info, context);
    } else if (has_handler(&action)) {
        action.sa_handler(signal);
    }
}

static void handle_signal(int signal, siginfo_t *info, void *context) {
    bool is_tick = info->si_code == SI_TIMER && info->si_value.sival_int == ZOE_SAMPLING_COOKIE;
    if (!is_tick && info->si_code != POLL_IN) {
        forward_signal(signal, info, context);
    } else if (store.is_enabled) {
        int saved_errno = errno;
        if (((ucontext_t *)context)->uc_stack.ss_flags & SS_DISABLE) {
            zoe_signal_stack_install(nullptr, context);
        }
        take_snapshot(is_tick, context);
        errno = saved_errno;
    }
}

bool zoe_snapshots_is_handler_installed(void) {
    struct sigaction current;
    return change_action(nullptr, &current) == 0 && current.sa_sigaction == handle_signal;
}

bool zoe_snapshots_is_signal_exclusive(void) {
    return store.is_enabled && !has_handler(store.host_action) &&
           zoe_snapshots_is_handler_installed();
}

void zoe_snapshots_swap_host_action(const struct sigaction *action, struct sigaction *previous) {
    const struct sigaction *current = store.host_action;
    if (action) {
        struct sigaction *spare = &store.host_actions[current == store.host_actions];
        *spare = *action;
        store.host_action = spare;
    }
    if (previous) {
        *previous = *current;
    }
}

bool zoe_snapshots_can_copy_stacks(void) {
    int original = 0, copy;
    return zoe_os_copy_memory_safely(&copy, &original, sizeof copy) > 0;
}

bool zoe_snapshots_start(const zoe_snapshot_consumer *consumer) {
    store.consumer = consumer;
    store.process = zoe_os_get_process_id();
    if (!store.snapshots) {
        store.snapshots = zoe_os_reserve_addresses(ZOE_MAX_SNAPSHOTS * sizeof *store.snapshots);
    }
    if (!store.snapshots) {
        return false;
    }
    /* Discards the snapshots of an earlier run, or of a parent process. */
    for (size_t i = 0; i < ZOE_MAX_SNAPSHOTS; i++) {
        atomic_compare_exchange_strong(&store.states[i], &(uint8_t){SLOT_FILLED}, SLOT_FREE);
    }
    store.pending_count = 0;
    if (!zoe_snapshots_is_handler_installed()) {
        struct sigaction action = {.sa_sigaction = handle_signal,
                                   .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
        /* A nested handler that called longjmp would leave a slot in SLOT_FILLING. */
        sigfillset(&action.sa_mask);
        struct sigaction previous;
        change_action(nullptr, &previous);
        zoe_snapshots_swap_host_action(&previous, nullptr);
        change_action(&action, nullptr);
    }
    zoe_signal_stack_install(nullptr, nullptr);
    store.is_enabled = true;
    return true;
}

void zoe_snapshots_stop(void) {
    store.is_enabled = false;
}

void zoe_snapshots_restore_host_action(void) {
    if (zoe_snapshots_is_handler_installed()) {
        change_action(store.host_action, nullptr);
    }
}

static int compare_times(const void *left, const void *right) {
    int64_t a = (*(zoe_snapshot *const *)left)->time_ns;
    int64_t b = (*(zoe_snapshot *const *)right)->time_ns;
    return ZOE_COMPARE(a, b);
}

size_t zoe_snapshots_acquire(zoe_snapshot *snapshots[ZOE_MAX_SNAPSHOTS]) {
    size_t count = 0;
    for (size_t i = 0; i < ZOE_MAX_SNAPSHOTS; i++) {
        if (atomic_load_explicit(&store.states[i], memory_order_acquire) == SLOT_FILLED) {
            snapshots[count++] = &store.snapshots[i];
        }
    }
    qsort(snapshots, count, sizeof *snapshots, compare_times);
    return count;
}

bool zoe_snapshots_are_pending(void) {
    return store.is_enabled && store.pending_count > 0;
}

void zoe_snapshot_release(zoe_snapshot *snapshot) {
    ZOE_ASSERT(snapshot >= store.snapshots && snapshot < store.snapshots + ZOE_MAX_SNAPSHOTS);
    atomic_store_explicit(&store.states[snapshot - store.snapshots], SLOT_FREE,
                          memory_order_release);
    store.pending_count--;
}

uint64_t zoe_snapshots_consume_dropped_count(void) {
    return atomic_exchange(&store.dropped_count, 0);
}
