#include "core/live/snapshot_buffer.h"

#include <string.h>

#include "core/base/array.h"
#include "core/os/assert.h"
#include "core/os/sanitizers.h"

/* Every access to a page is a release or an acquire, so a reader that sees any part of a later list
 * also sees that `begun` was incremented. */

void zoe_snapshot_buffer_publish(zoe_snapshot_buffer *buffer, int64_t generation, const void *items,
                                 size_t count, size_t item_size) {
    ZOE_ASSERT(item_size % sizeof(uint64_t) == 0);
    uint64_t sequence = atomic_load(&buffer->finished) + 1;
    zoe_snapshot_buffer_page *page = &buffer->pages[sequence % 2];
    count = ZOE_MIN(count, sizeof page->words / item_size);
    atomic_store(&buffer->begun, sequence);
    atomic_store_explicit(&page->generation, generation, memory_order_release);
    atomic_store_explicit(&page->count, count, memory_order_release);
    for (size_t i = 0; i < count * item_size / sizeof(uint64_t); i++) {
        uint64_t word;
        memcpy(&word, (const char *)items + i * sizeof word, sizeof word);
        atomic_store_explicit(&page->words[i], word, memory_order_release);
    }
    atomic_store(&buffer->finished, sequence);
}

size_t zoe_snapshot_buffer_read(zoe_snapshot_buffer *buffer, int64_t generation,
                                zoe_snapshot_buffer_end end, void *items, size_t capacity,
                                size_t item_size) {
    size_t item_words = item_size / sizeof(uint64_t);
    for (;;) {
        uint64_t sequence = atomic_load(&buffer->finished);
        zoe_snapshot_buffer_page *page = &buffer->pages[sequence % 2];
        size_t published_count =
            atomic_load(&page->generation) == generation ? atomic_load(&page->count) : 0;
        size_t count = items ? ZOE_MIN(published_count, capacity) : 0;
        _Atomic uint64_t *words =
            page->words +
            (end == ZOE_SNAPSHOT_BUFFER_LAST ? (published_count - count) * item_words : 0);
        for (size_t i = 0; i < count * item_words; i++) {
            uint64_t word = atomic_load_explicit(&words[i], memory_order_acquire);
            memcpy((char *)items + i * sizeof word, &word, sizeof word);
        }
        if (atomic_load(&buffer->begun) < sequence + 2) {
            zoe_sanitizer_mark_initialized(items, count * item_size);
            return count;
        }
    }
}
