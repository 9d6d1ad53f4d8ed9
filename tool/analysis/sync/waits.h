/* Following a wait to the job that it was for, or to the holder of its lock. The rules at the top
 * of tool/analysis/scan/scope.h apply. */
#ifndef ZOE_TOOL_ANALYSIS_SYNC_WAITS_H
#define ZOE_TOOL_ANALYSIS_SYNC_WAITS_H

#include "tool/analysis/scan/scope.h"

#define ZOE_MAX_WAITS 4

struct zoe_sync_event;

/* The waits for one lock, or those for jobs in one zone. */
typedef struct zoe_wait_row {
    uint32_t stream;
    uint32_t site; /* the lock, or the zone */
    bool for_lock;
    uint32_t depth; /* in a chain: 1 + the depth of the wait whose cause waited here */
    uint64_t count;
    int64_t total_ns;

    struct {
        uint32_t thread;
        uint64_t id; /* of the job or the mutex */
        int64_t start_ns;
        int64_t end_ns;
    } longest;

    /* Of the longest: the job that finished last, or who held the lock for the most of it. */
    struct {
        bool known;
        uint32_t thread;
        uint32_t zone; /* a site, or 0 outside all zones */
        int64_t start_ns;
        int64_t end_ns; /* both within the wait */
    } cause;
} zoe_wait_row;

typedef struct zoe_waits {
    zoe_wait_row rows[ZOE_MAX_WAITS];
    uint32_t count;
} zoe_waits;

/* Adds the wait that `end` terminates. */
void zoe_wait_row_add(zoe_wait_row *row, const struct zoe_sync_event *end);
bool zoe_find_wait_cause(const zoe_scope *scope, zoe_wait_row *row);

/* The waits of at least `min_ns` in `frame`, the longest first, each followed by the waits that
 * blocked its cause. */
bool zoe_trace_wait_chain(const zoe_scope *scope, const zoe_frame *frame, int64_t min_ns,
                          zoe_waits *waits);

#endif
