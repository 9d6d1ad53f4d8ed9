/* Follows the system's names of threads, which may be set after their first event. */
#ifndef ZOE_CORE_DRAIN_THREAD_NAMES_H
#define ZOE_CORE_DRAIN_THREAD_NAMES_H

#include "core/queue/queue.h"

/* Only the drain uses it. A zeroed one is ready. */
typedef struct zoe_thread_names {
    uint32_t next_slot;
    uint32_t threads_seen; /* as of the last update */
    int64_t due_ns;
} zoe_thread_names;

/* Before a drain pass: reads the names of new threads, and those of a few others in round-robin
 * order. With `is_final` it reads all. */
void zoe_thread_names_update(zoe_thread_names *names, zoe_queue *queue, int64_t now_ns,
                             bool is_final);

#endif
