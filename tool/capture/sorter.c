#include "tool/capture/sorter.h"

#include <string.h>

#include "core/os/assert.h"
#include "tool/capture/scratch.h"

static constexpr size_t BLOCK_RECORDS = 16384;
static constexpr size_t BLOCK_BYTES = 1 << 20;
static constexpr size_t READ_BYTES = 8192;

typedef struct zoe_sort_entry {
    zoe_sort_key key;
    size_t offset;
} sort_entry;

/* Sorted pairs of key and record: first those in `bytes`, then the file's from `offset` to
 * `end`. */
typedef struct zoe_sort_block {
    zoe_sort_key key; /* of the record at `position` */
    zoe_buffer bytes;
    size_t position;
    uint64_t offset;
    uint64_t end;
} sort_block;

static int compare_keys(const zoe_sort_key *a, const zoe_sort_key *b) {
    if (a->group != b->group) {
        return ZOE_COMPARE(a->group, b->group);
    }
    if (a->time_ns != b->time_ns) {
        return ZOE_COMPARE(a->time_ns, b->time_ns);
    }
    return ZOE_COMPARE(a->rank, b->rank);
}

static int compare_entries(const void *left, const void *right) {
    const sort_entry *a = left;
    const sort_entry *b = right;
    int order = compare_keys(&a->key, &b->key);
    return order ? order : ZOE_COMPARE(a->offset, b->offset);
}

static void record_error(zoe_sorter *sorter, bool ok, zoe_os_error error) {
    if (!ok && !sorter->error) {
        sorter->error = error;
    }
}

static void sort_block_in_memory(zoe_sorter *sorter) {
    for (size_t i = 1; i < sorter->entries.count; i++) {
        if (compare_keys(&sorter->entries.items[i - 1].key, &sorter->entries.items[i].key) > 0) {
            zoe_array_sort(&sorter->entries, compare_entries);
            break;
        }
    }
    zoe_buffer_clear(&sorter->sorted);
    uint8_t *destination = zoe_buffer_reserve(
        &sorter->sorted, sorter->entries.count * sizeof(zoe_sort_key) + sorter->records.count);
    record_error(sorter, destination, ZOE_OS_ERROR_NO_MEMORY);
    for (size_t i = 0; destination && i < sorter->entries.count; i++) {
        const sort_entry *entry = &sorter->entries.items[i];
        memcpy(destination, &entry->key, sizeof entry->key);
        memcpy(destination + sizeof entry->key, sorter->records.items + entry->offset,
               entry->key.size);
        destination += sizeof entry->key + entry->key.size;
        sorter->sorted.count = (size_t)(destination - sorter->sorted.items);
    }
    sorter->entries.count = sorter->records.count = 0;
}

static void spill_block(zoe_sorter *sorter) {
    size_t count = sorter->entries.count;
    sort_block_in_memory(sorter);
    /* A block that continues the previous one's order extends it, so sorted input needs no
     * merging. */
    bool extends_last_block =
        sorter->blocks.count &&
        compare_keys(&sorter->last_spilled, &sorter->entries.items[0].key) <= 0;
    sorter->last_spilled = sorter->entries.items[count - 1].key;
    size_t size = sorter->sorted.count;
    sort_block block = {.offset = sorter->spill_size, .end = sorter->spill_size + size};
    sorter->spill = sorter->spill ? sorter->spill : zoe_os_open_stream(zoe_scratch_create(), "w+");
    bool written = sorter->spill && fwrite(sorter->sorted.items, 1, size, sorter->spill) == size &&
                   fflush(sorter->spill) == 0;
    record_error(sorter, written, zoe_os_get_last_io_error());
    sorter->spill_size += size;
    if (extends_last_block) {
        sorter->blocks.items[sorter->blocks.count - 1].end = block.end;
    } else {
        record_error(sorter, zoe_array_push(&sorter->blocks, block), ZOE_OS_ERROR_NO_MEMORY);
    }
}

void zoe_sorter_add(zoe_sorter *sorter, zoe_sort_key key, zoe_slice record) {
    ZOE_ASSERT(!sorter->reading);
    if (sorter->error) {
        return;
    }
    key.size = (uint32_t)record.size;
    sort_entry entry = {key, sorter->records.count};
    zoe_put_bytes(&sorter->records, record);
    record_error(sorter, !sorter->records.failed && zoe_array_push(&sorter->entries, entry),
                 ZOE_OS_ERROR_NO_MEMORY);
    if (!sorter->error &&
        (sorter->entries.count >= BLOCK_RECORDS || sorter->records.count >= BLOCK_BYTES)) {
        spill_block(sorter);
    }
}

static bool refill_block(zoe_sorter *sorter, sort_block *block, size_t size) {
    size_t fair_size = ZOE_MAX(READ_BYTES, 16 * READ_BYTES / sorter->blocks.count);
    size_t read_size = ZOE_MIN(ZOE_MAX(size, fair_size), block->end - block->offset);
    if (read_size == 0) {
        return false;
    }
    zoe_array_remove(&block->bytes, 0, block->position);
    block->position = 0;
    uint8_t *destination = zoe_buffer_reserve(&block->bytes, read_size);
    bool filled = destination && zoe_os_read_at(zoe_os_get_stream_handle(sorter->spill),
                                                block->offset, destination, read_size) == read_size;
    record_error(sorter, filled, destination ? zoe_os_get_last_io_error() : ZOE_OS_ERROR_NO_MEMORY);
    block->bytes.count += filled ? read_size : 0;
    block->offset += read_size;
    return filled;
}

/* Ensures that `size` bytes from `block->position` on are in memory. */
static inline bool ensure_buffered(zoe_sorter *sorter, sort_block *block, size_t size) {
    return block->bytes.count - block->position >= size || refill_block(sorter, block, size);
}

static inline bool read_key(zoe_sorter *sorter, sort_block *block) {
    if (!ensure_buffered(sorter, block, sizeof block->key)) {
        zoe_array_free(&block->bytes);
        return false;
    }
    memcpy(&block->key, block->bytes.items + block->position, sizeof block->key);
    block->position += sizeof block->key;
    return true;
}

static bool is_ordered_before(const sort_block *a, const sort_block *b) {
    int order = compare_keys(&a->key, &b->key);
    return order ? order < 0 : a < b;
}

static inline void sift_down(zoe_sorter *sorter, size_t index) {
    sort_block **heap = sorter->heap.items;
    for (size_t child; (child = 2 * index + 1) < sorter->heap.count; index = child) {
        child += child + 1 < sorter->heap.count && is_ordered_before(heap[child + 1], heap[child]);
        if (!is_ordered_before(heap[child], heap[index])) {
            break;
        }
        sort_block *parent = heap[index];
        heap[index] = heap[child];
        heap[child] = parent;
    }
}

static void begin_reading(zoe_sorter *sorter) {
    sorter->reading = true;
    sort_block_in_memory(sorter);
    zoe_array_free(&sorter->entries);
    zoe_array_free(&sorter->records);
    if (sorter->error || !zoe_array_push(&sorter->blocks, (sort_block){.bytes = sorter->sorted})) {
        record_error(sorter, false, ZOE_OS_ERROR_NO_MEMORY);
        return;
    }
    sorter->sorted = (zoe_buffer){0};
    for (size_t i = 0; i < sorter->blocks.count; i++) {
        sort_block *block = &sorter->blocks.items[i];
        record_error(sorter, !read_key(sorter, block) || zoe_array_push(&sorter->heap, block),
                     ZOE_OS_ERROR_NO_MEMORY);
    }
    for (size_t index = sorter->heap.count / 2; index-- > 0;) {
        sift_down(sorter, index);
    }
}

bool zoe_sorter_read_next(zoe_sorter *sorter, zoe_sort_key *key, zoe_slice *record) {
    if (!sorter->reading) {
        begin_reading(sorter);
    } else if (!sorter->error && sorter->heap.count > 0) {
        sort_block *consumed = sorter->heap.items[0];
        consumed->position += consumed->key.size;
        if (!read_key(sorter, consumed)) {
            sorter->heap.items[0] = sorter->heap.items[--sorter->heap.count];
        }
        sift_down(sorter, 0);
    }
    sort_block *first = sorter->error || sorter->heap.count == 0 ? nullptr : sorter->heap.items[0];
    if (!first || !ensure_buffered(sorter, first, first->key.size)) {
        return false;
    }
    *key = first->key;
    *record = (zoe_slice){first->bytes.items + first->position, key->size};
    return true;
}

void zoe_sorter_free(zoe_sorter *sorter) {
    for (size_t i = 0; i < sorter->blocks.count; i++) {
        zoe_array_free(&sorter->blocks.items[i].bytes);
    }
    if (sorter->spill) {
        fclose(sorter->spill);
    }
    zoe_array_free(&sorter->entries);
    zoe_array_free(&sorter->records);
    zoe_array_free(&sorter->sorted);
    zoe_array_free(&sorter->blocks);
    zoe_array_free(&sorter->heap);
    *sorter = (zoe_sorter){0};
}
