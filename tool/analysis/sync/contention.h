/* How long locks were waited for and held, and how long jobs waited in their queues. The rules at
 * the top of tool/analysis/scan/scope.h apply. */
#ifndef ZOE_TOOL_ANALYSIS_SYNC_CONTENTION_H
#define ZOE_TOOL_ANALYSIS_SYNC_CONTENTION_H

#include "tool/analysis/sync/waits.h"

/* The holder during the longest wait is resolved for this many of the first locks. */
#define ZOE_LOCKS_WITH_CAUSE 32

typedef struct zoe_lock_row {
    zoe_wait_row waits;
    uint64_t acquisitions;
    /* A recursive hold counts once, and each reader's hold counts. */
    int64_t held_ns;
    int64_t longest_hold_ns;
} zoe_lock_row;

/* The jobs that one zone queued and another ran. */
typedef struct zoe_job_row {
    uint32_t stream;
    uint32_t site;
    uint32_t queued_in; /* a site; either is 0 outside all zones */
    uint64_t count;
    int64_t delay_ns; /* from queueing to start */
    int64_t longest_delay_ns;
} zoe_job_row;

typedef struct zoe_contention {
    ZOE_ARRAY(zoe_lock_row) locks; /* by time waited, then by time held */
    ZOE_ARRAY(zoe_job_row) jobs;   /* by delay */
} zoe_contention;

[[nodiscard]] bool zoe_analyze_contention(const zoe_scope *scope, zoe_contention *contention);
void zoe_contention_free(zoe_contention *contention);

#endif
