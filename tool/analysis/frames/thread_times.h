/* Whether a thread was running, preempted or blocked, from the scheduler's running totals. */
#ifndef ZOE_TOOL_ANALYSIS_FRAMES_THREAD_TIMES_H
#define ZOE_TOOL_ANALYSIS_FRAMES_THREAD_TIMES_H

#include "tool/analysis/scan/scope.h"

typedef enum zoe_run_state : uint32_t {
    ZOE_STATE_UNKNOWN,
    ZOE_STATE_RUNNING,
    ZOE_STATE_PREEMPTED,
    ZOE_STATE_BLOCKED,
} zoe_run_state;

typedef struct zoe_scheduler_sample {
    int64_t time_ns;
    int64_t running_ns;
    int64_t preempted_ns;
    uint64_t major_faults;
} zoe_scheduler_sample;

/* The time that a thread spent in each state between two samples. */
typedef struct zoe_thread_time {
    bool known;
    int64_t running_ns;
    int64_t preempted_ns;
    int64_t blocked_ns;
    uint64_t major_faults;
} zoe_thread_time;

zoe_scheduler_sample zoe_scheduler_sample_from_record(const zoe_record *thread_times);
zoe_thread_time zoe_subtract_scheduler_samples(const zoe_scheduler_sample *first,
                                               const zoe_scheduler_sample *last);

/* A thread that marks no frames is sampled periodically, so `time` covers more than a frame. */
typedef struct zoe_thread_interval {
    zoe_thread_time time;
    zoe_run_state state; /* the state that accounts for the growth */
} zoe_thread_interval;

/* `thread` is a zoe_run thread of the scope's stream, and `growth_ns` its excess time in `scope`.
 * False when cancelled, or when memory runs out. */
bool zoe_find_thread_interval(const zoe_scope *scope, uint32_t thread, int64_t growth_ns,
                              zoe_thread_interval *interval);

#endif
