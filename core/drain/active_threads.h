/* Records the scheduler times of the threads that had events, except the one that marks frames.
 * Only the drain thread may call these. */
#ifndef ZOE_CORE_DRAIN_ACTIVE_THREADS_H
#define ZOE_CORE_DRAIN_ACTIVE_THREADS_H

#include "core/base/map.h"
#include "core/drain/queue_reader.h"

/* A zeroed set is empty. Its owner frees `ids`. */
typedef struct zoe_active_threads {
    zoe_map ids;
    int64_t emitted_ns;
} zoe_active_threads;

void zoe_active_threads_add(zoe_active_threads *threads, const zoe_directory *directory);
/* At the start of a drain pass: encodes the threads' times if they are due, and clears the set. */
void zoe_active_threads_emit_times(zoe_active_threads *threads, zoe_queue_reader *queue_reader);

#endif
