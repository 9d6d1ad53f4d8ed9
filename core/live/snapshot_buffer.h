/* A double-buffered list that one thread publishes and any thread copies, without locks. The writer
 * fills the inactive page, and a reader retries if its page was overwritten during the copy. */
#ifndef ZOE_CORE_LIVE_SNAPSHOT_BUFFER_H
#define ZOE_CORE_LIVE_SNAPSHOT_BUFFER_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#define ZOE_SNAPSHOT_BUFFER_WORDS 2304

typedef struct zoe_snapshot_buffer_page {
    _Atomic int64_t generation;
    _Atomic size_t count;
    _Atomic uint64_t words[ZOE_SNAPSHOT_BUFFER_WORDS];
} zoe_snapshot_buffer_page;

/* A zeroed one is empty. */
typedef struct zoe_snapshot_buffer {
    _Atomic uint64_t begun;
    _Atomic uint64_t finished;
    zoe_snapshot_buffer_page pages[2];
} zoe_snapshot_buffer;

/* `item_size` must be a multiple of 8. Items beyond the capacity of a page are dropped. */
void zoe_snapshot_buffer_publish(zoe_snapshot_buffer *buffer, int64_t generation, const void *items,
                                 size_t count, size_t item_size);

typedef enum zoe_snapshot_buffer_end {
    ZOE_SNAPSHOT_BUFFER_FIRST,
    ZOE_SNAPSHOT_BUFFER_LAST
} zoe_snapshot_buffer_end;

/* Copies up to `capacity` items from `end` of the list, and returns their count: 0 unless the list
 * was published with this `generation`. */
size_t zoe_snapshot_buffer_read(zoe_snapshot_buffer *buffer, int64_t generation,
                                zoe_snapshot_buffer_end end, void *items, size_t capacity,
                                size_t item_size);

#endif
