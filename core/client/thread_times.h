/* Records how long the thread that marks the main frames ran, was preempted and was blocked.
 * core/drain/active_threads.h does the same for the other threads. */
#ifndef ZOE_CORE_CLIENT_THREAD_TIMES_H
#define ZOE_CORE_CLIENT_THREAD_TIMES_H

#include <stdatomic.h>

#include "core/format/probe_records.h"
#include "core/os/clock.h"
#include "core/os/schedule.h"

/* Reading the times takes a few microseconds, so this interval keeps the cost under 1%. */
constexpr int64_t ZOE_OWN_THREAD_TIMES_INTERVAL_NS = 2 * ZOE_NS_PER_MS;

typedef struct zoe_thread_times_schedule {
    _Atomic uint64_t emitted_ticks;
    _Atomic uint64_t interval_ticks; /* the drain updates it from the counter's frequency */
    _Atomic uint32_t marking_thread; /* the system's id of the thread that last emitted */
} zoe_thread_times_schedule;

extern zoe_thread_times_schedule zoe_own_thread_times_schedule;

static inline bool zoe_own_thread_times_are_due(uint64_t ticks) {
    return ticks - atomic_load(&zoe_own_thread_times_schedule.emitted_ticks) >=
           atomic_load(&zoe_own_thread_times_schedule.interval_ticks);
}

/* Call it just before a main frame mark, so that the times are those of the frame boundary. */
void zoe_emit_own_thread_times(void);

typedef struct zoe_thread_times_record {
    uint64_t fields[ZOE_THREAD_TIMES_FIELDS];
} zoe_thread_times_record;

zoe_thread_times_record zoe_make_thread_times_record(uint32_t thread, zoe_thread_times times);

#endif
