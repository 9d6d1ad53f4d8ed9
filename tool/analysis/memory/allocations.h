/* Each pool's allocations: per frame, at the peak, and what was never freed. Bytes per zone are in
 * tool/analysis/zones/profile.h. The rules at the top of tool/analysis/scan/scope.h apply.
 */
#ifndef ZOE_TOOL_ANALYSIS_MEMORY_ALLOCATIONS_H
#define ZOE_TOOL_ANALYSIS_MEMORY_ALLOCATIONS_H

#include "tool/analysis/scan/scope.h"

typedef struct zoe_allocation_totals {
    uint64_t count;
    uint64_t bytes;
} zoe_allocation_totals;

typedef struct zoe_pool_row {
    const char *name;
    uint32_t stream;
    zoe_allocation_totals allocated;
    zoe_allocation_totals never_freed; /* of those, by the end of the scope */
    /* Of all its blocks, whichever thread or zone allocated them, and before the scope too. */
    uint64_t peak_bytes;
    int64_t peak_ns;
    /* Over the scope's timed frames, which only the pools of one process have. */
    uint64_t frames;
    zoe_allocation_totals in_frames;
    zoe_allocation_totals busiest; /* the frame with the most allocations */
    uint64_t busiest_frame;
} zoe_pool_row;

/* The blocks of one pool that one zone allocated, and nothing freed. */
typedef struct zoe_unfreed_row {
    const char *pool;
    uint32_t stream;
    uint32_t site; /* 0 outside all zones */
    zoe_allocation_totals blocks;
} zoe_unfreed_row;

typedef struct zoe_allocations {
    ZOE_ARRAY(zoe_pool_row) pools;      /* by bytes allocated */
    ZOE_ARRAY(zoe_unfreed_row) unfreed; /* by bytes */
} zoe_allocations;

/* It reads from the start of the capture, and holds up to 64 bytes for each block that is live. */
[[nodiscard]] bool zoe_analyze_allocations(const zoe_scope *scope, zoe_allocations *allocations);
void zoe_allocations_free(zoe_allocations *allocations);

#endif
