/* Buffers the allocations of libraries' constructors, which run before the profiler can start. Any
 * thread may call these, and none of them calls malloc. */
#ifndef ZOE_INJECT_MALLOC_EARLY_H
#define ZOE_INJECT_MALLOC_EARLY_H

#include <zoe/memory.h>

#define ZOE_EARLY_POOL UINT32_MAX

/* As zoe_allocated and zoe_freed, for the pool that zoe_early_replay receives. */
void zoe_early_record_allocation(zoe_pool unused, const void *block, size_t bytes);
void zoe_early_record_free(zoe_pool unused, const void *block);
/* Records the buffered calls in `pool`, or discards them if `pool` is 0. */
void zoe_early_replay(zoe_pool pool);

#endif
