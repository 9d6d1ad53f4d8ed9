/* A table of a stream's threads, built from its chunks' directories. A zeroed table is empty. */
#ifndef ZOE_CORE_FILE_THREADS_H
#define ZOE_CORE_FILE_THREADS_H

#include "core/format/events.h"

typedef struct zoe_capture_thread {
    uint32_t thread; /* as in zoe_run */
    uint32_t os_thread;
    uint32_t name; /* a TEXT definition, or 0 */
    bool ended;
    bool has_zones;
    int64_t start_ns; /* the times of its first and last events */
    int64_t end_ns;
    ZOE_ARRAY(zoe_open_zone) open; /* unfinished after its last event, outermost first */
} zoe_capture_thread;

/* Sorted by `thread`, ascending. */
typedef ZOE_ARRAY(zoe_capture_thread) zoe_thread_table;

/* Returns nullptr if `thread` is not in `table`. */
const zoe_capture_thread *zoe_threads_find(const zoe_thread_table *table, uint32_t thread);
/* `directory` and `update` must be newer than `table`. Both return false when memory runs out. */
bool zoe_threads_add_runs(zoe_thread_table *table, const zoe_directory *directory);
bool zoe_threads_merge(zoe_thread_table *table, const zoe_thread_table *update);
/* Removes the threads that have ended or have no open zone. */
void zoe_threads_retain_open(zoe_thread_table *table);
void zoe_threads_free(zoe_thread_table *table);

void zoe_threads_write(const zoe_thread_table *table, zoe_buffer *out);
/* `table` must be empty. */
void zoe_threads_read(zoe_thread_table *table, zoe_cursor *cursor);

#endif
