/* The sampled threads: their timers, and the weights of their samples.
 *
 * Each has a timer on its CPU clock, which works everywhere, but fires only at the kernel's ticks.
 * Where the system allows it, a perf event provides the full rate, but excludes time in the kernel;
 * the ticks then account for that. Neither fires while the thread sleeps, so no call gets EINTR. */
#ifndef ZOE_SAMPLING_THREADS_H
#define ZOE_SAMPLING_THREADS_H

#include "core/base/map.h"
#include "probes/sampling/snapshots.h"

/* Zero it and set `period_ns`. One thread at a time may use it. */
typedef struct zoe_sampled_threads {
    int64_t period_ns;
    zoe_map threads; /* by the system's id */
    uint64_t scan_count;
    bool has_new_threads; /* some threads may still set their names */
    bool has_warned;
} zoe_sampled_threads;

/* Starts sampling new threads, and releases those that have exited. */
void zoe_sampled_threads_update(zoe_sampled_threads *set);
void zoe_sampled_threads_free(zoe_sampled_threads *set);

/* Sets the `weight_ns` and `thread_name` of `snapshot`. False if it should be discarded. Each
 * thread's snapshots must be passed in order. It allocates nothing. */
bool zoe_sampled_threads_assign_weight(zoe_sampled_threads *set, zoe_snapshot *snapshot);

#endif
