/* The timeout for waits on the drain. It counts only the time without progress. */
#ifndef ZOE_CORE_QUEUE_STALL_TIMER_H
#define ZOE_CORE_QUEUE_STALL_TIMER_H

#include "core/os/clock.h"
#include "core/os/thread.h"

#define ZOE_STALL_TIMEOUT_NS (2 * ZOE_NS_PER_S)
#define ZOE_WAIT_SLICE_NS (100 * ZOE_NS_PER_MS)

/* The time since `started_ns`, capped at two slices. A longer wait means that the process was
 * stopped, as by a debugger, which is no stall. */
static inline int64_t zoe_get_slice_duration_ns(int64_t started_ns) {
    int64_t waited_ns = zoe_os_get_time_ns() - started_ns;
    return waited_ns < 2 * ZOE_WAIT_SLICE_NS ? waited_ns : 2 * ZOE_WAIT_SLICE_NS;
}

/* The state of one wait. Zero it before the first slice. */
typedef struct zoe_stall_timer {
    int64_t idle_ns;
    uint64_t cpu_ns;
} zoe_stall_timer;

/* Waits for at most one slice, while `*word` equals `expected`. False once neither `*progress` nor
 * the CPU time of the profiler's threads has changed for ZOE_STALL_TIMEOUT_NS. A thread that is
 * only slow still uses CPU time. */
static inline bool zoe_wait_for_progress(zoe_stall_timer *timer, const _Atomic uint32_t *progress,
                                         _Atomic uint32_t *word, uint32_t expected) {
    uint32_t previous_progress = atomic_load(progress);
    int64_t started_ns = zoe_os_get_time_ns();
    zoe_os_wait(word, expected, ZOE_WAIT_SLICE_NS);
    if (atomic_load(progress) != previous_progress) {
        *timer = (zoe_stall_timer){0};
        return true;
    }
    uint64_t cpu_ns = zoe_os_get_profiler_cpu_ns();
    int64_t idle_ns =
        cpu_ns == timer->cpu_ns ? timer->idle_ns + zoe_get_slice_duration_ns(started_ns) : 0;
    *timer = (zoe_stall_timer){idle_ns, cpu_ns};
    return idle_ns < ZOE_STALL_TIMEOUT_NS;
}

#endif
