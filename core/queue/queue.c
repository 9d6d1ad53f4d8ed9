#include "core/queue/queue.h"

#include "core/format/definitions.h"
#include "core/os/memory.h"
#include "core/os/thread.h"

/* Change it with the layout, or with the meaning of a record. */
constexpr uint64_t LAYOUT_VERSION = UINT64_C(0x5a4f455155450004);
constexpr size_t SLOTS_OFFSET = sizeof(zoe_block);
constexpr size_t DEFINITIONS_OFFSET = 2 * SLOTS_OFFSET + ZOE_MAX_THREADS * sizeof(zoe_slot);
constexpr size_t BLOCKS_OFFSET = DEFINITIONS_OFFSET + ZOE_DEFINITION_BYTES;

static_assert(sizeof(zoe_queue_header) <= SLOTS_OFFSET, "the header fits in its page");
static_assert(BLOCKS_OFFSET % sizeof(zoe_block) == 0, "each block is one page");

static bool map_region(zoe_queue *queue, zoe_handle handle) {
    *queue = (zoe_queue){0};
    uint8_t *region = zoe_os_map_shared(handle, &queue->size);
    if (!region || queue->size < BLOCKS_OFFSET + sizeof(zoe_block)) {
        zoe_os_release(region, queue->size);
        return false;
    }
    queue->header = (zoe_queue_header *)region;
    queue->slots = (zoe_slot *)(region + SLOTS_OFFSET);
    queue->definitions = region + DEFINITIONS_OFFSET;
    queue->blocks = (zoe_block *)(region + BLOCKS_OFFSET);
    queue->block_count = (uint32_t)((queue->size - BLOCKS_OFFSET) / sizeof(zoe_block)) - 1;
    return true;
}

static bool commit_blocks(zoe_queue *queue, uint32_t count) {
    return zoe_os_commit(queue->blocks, 0, (1 + count) * sizeof(zoe_block));
}

zoe_handle zoe_queue_create(zoe_queue *queue, uint32_t mib, bool uses_counter) {
    uint32_t shared_blocks = mib * (uint32_t)((1 << 20) / sizeof(zoe_block));
    uint32_t pooled_blocks = shared_blocks + ZOE_RESERVED_BLOCKS;
    *queue = (zoe_queue){0};
    zoe_handle handle = zoe_os_create_shared(BLOCKS_OFFSET + (1 + pooled_blocks + ZOE_MAX_THREADS) *
                                                                 sizeof(zoe_block));
    if (!zoe_is_valid_handle(handle) || !map_region(queue, handle) ||
        !zoe_os_commit(queue->header, 0, DEFINITIONS_OFFSET) ||
        !commit_blocks(queue, pooled_blocks)) {
        zoe_queue_unmap(queue);
        zoe_os_close(handle);
        return ZOE_NO_HANDLE;
    }
    queue->header->layout = LAYOUT_VERSION;
    queue->header->shared_blocks = shared_blocks;
    queue->header->uses_counter = uses_counter;
    queue->header->free_block_count = (int32_t)pooled_blocks;
    return handle;
}

bool zoe_queue_map(zoe_queue *queue, zoe_handle handle) {
    if (map_region(queue, handle) && (!zoe_os_commit(queue->header, 0, queue->size) ||
                                      queue->header->layout != LAYOUT_VERSION)) {
        zoe_queue_unmap(queue);
    }
    return queue->header;
}

void zoe_queue_unmap(zoe_queue *queue) {
    zoe_os_release(queue->header, queue->size);
    *queue = (zoe_queue){0};
}

typedef uint32_t *link_getter(zoe_queue *queue, uint32_t index);

static uint32_t *get_block_link(zoe_queue *queue, uint32_t index) {
    return &queue->blocks[index].next;
}

static uint32_t *get_slot_link(zoe_queue *queue, uint32_t index) {
    return &queue->slots[index].next_free;
}

static uint64_t make_list_head(uint64_t list, uint32_t first) {
    return ((list >> 32) + 1) << 32 | first;
}

static uint32_t pop_index(zoe_queue *queue, zoe_free_list *pool, link_getter *get_link,
                          uint32_t limit) {
    uint64_t list = atomic_load(&pool->free_list);
    while ((uint32_t)list) {
        uint32_t second = ZOE_DETAIL_LOAD(get_link(queue, (uint32_t)list));
        if (atomic_compare_exchange_weak(&pool->free_list, &list, make_list_head(list, second))) {
            return (uint32_t)list;
        }
    }
    uint32_t high_water_mark = atomic_load(&pool->high_water_mark);
    while (high_water_mark < limit) {
        if (atomic_compare_exchange_weak(&pool->high_water_mark, &high_water_mark,
                                         high_water_mark + 1)) {
            return high_water_mark + 1;
        }
    }
    return 0;
}

/* Pushes the chain from `first` to the element that owns `last_link`. */
static void push_chain(zoe_free_list *pool, uint32_t first, uint32_t *last_link) {
    uint64_t list = atomic_load(&pool->free_list);
    do {
        ZOE_DETAIL_STORE(last_link, (uint32_t)list);
    } while (!atomic_compare_exchange_weak(&pool->free_list, &list, make_list_head(list, first)));
}

/* Each slot that has ever been used adds one block to the pool. */
static uint32_t get_pool_size(const zoe_queue *queue) {
    return queue->block_count - ZOE_MAX_THREADS +
           atomic_load(&queue->header->slots.high_water_mark);
}

/* The caller has reserved a block, so pop_index can fail only by a race between its reads of the
 * free list and of the high-water mark. */
static uint32_t pop_block(zoe_queue *queue, uint32_t next) {
    uint32_t index = 0;
    while (!index) {
        index = pop_index(queue, &queue->header->blocks, get_block_link, get_pool_size(queue));
    }
    ZOE_DETAIL_STORE(&queue->blocks[index].used, 0);
    ZOE_DETAIL_STORE(&queue->blocks[index].next, next);
    queue->blocks[index].first_word = 0;
    /* This thread will probably get the next free block too, and that is in the drain core's cache.
     */
    uint64_t list = atomic_load_explicit(&queue->header->blocks.free_list, memory_order_relaxed);
    for (size_t line = 0; line < 5; line++) {
        zoe_inline_prefetch(&queue->blocks[(uint32_t)list], 8 * line);
    }
    return index;
}

uint32_t zoe_queue_claim_blocks(zoe_queue *queue, uint32_t count, bool may_use_reserve) {
    uint32_t required = count + (may_use_reserve ? 0 : ZOE_RESERVED_BLOCKS);
    int32_t free_count = atomic_load(&queue->header->free_block_count);
    do {
        if (free_count < (int32_t)required) {
            return 0;
        }
    } while (!atomic_compare_exchange_weak(&queue->header->free_block_count, &free_count,
                                           free_count - (int32_t)count));
    uint32_t first = 0;
    for (; count; count--) {
        first = pop_block(queue, first);
    }
    return first;
}

bool zoe_queue_is_nearly_full(const zoe_queue *queue) {
    return atomic_load_explicit(&queue->header->free_block_count, memory_order_relaxed) <
           (int32_t)(ZOE_RESERVED_BLOCKS + queue->header->shared_blocks / 4);
}

uint32_t zoe_queue_claim_slot(zoe_queue *queue) {
    /* A new slot's block is committed before the slot counts towards the pool's size. */
    uint32_t index = pop_index(queue, &queue->header->slots, get_slot_link, 0);
    for (uint32_t limit = 0; !index && limit < ZOE_MAX_THREADS;) {
        limit = ZOE_MIN(atomic_load(&queue->header->slots.high_water_mark) + 1, ZOE_MAX_THREADS);
        if (!commit_blocks(queue, queue->block_count - ZOE_MAX_THREADS + limit)) {
            return 0;
        }
        index = pop_index(queue, &queue->header->slots, get_slot_link, limit);
    }
    if (index) {
        zoe_slot *slot = &queue->slots[index];
        slot->thread = atomic_fetch_add(&queue->header->threads_seen, 1) + 1;
        slot->first_block = pop_block(queue, 0);
        slot->delivered = 0;
    }
    return index;
}

bool zoe_queue_has_exited_slot(const zoe_queue *queue) {
    for (uint32_t index = atomic_load(&queue->header->slots.high_water_mark); index; index--) {
        if (atomic_load(&queue->slots[index].state) == ZOE_SLOT_EXITED) {
            return true;
        }
    }
    return false;
}

void zoe_queue_release_blocks(zoe_queue *queue, zoe_slot *slot, uint32_t block) {
    uint32_t first = slot->first_block;
    uint32_t *last_link = nullptr;
    int32_t count = 0;
    for (uint32_t index = first; index != block; index = ZOE_DETAIL_LOAD(last_link), count++) {
        last_link = get_block_link(queue, index);
    }
    if (count) {
        ZOE_DETAIL_STORE(&slot->first_block, block);
        push_chain(&queue->header->blocks, first, last_link);
        atomic_fetch_add(&queue->header->free_block_count, count);
    }
}

void zoe_queue_release_slot(zoe_queue *queue, uint32_t index) {
    zoe_slot *slot = &queue->slots[index];
    atomic_store(&slot->state, ZOE_SLOT_FREE);
    push_chain(&queue->header->blocks, slot->first_block, get_block_link(queue, slot->first_block));
    push_chain(&queue->header->slots, index, &slot->next_free);
}

void zoe_queue_wake_waiters(zoe_queue *queue) {
    atomic_fetch_add(&queue->header->releases, 1);
    if (atomic_load(&queue->header->waiters)) {
        zoe_os_wake_all(&queue->header->releases);
    }
}

zoe_slice zoe_queue_get_definitions(const zoe_queue *queue) {
    uint64_t size = atomic_load_explicit(&queue->header->definitions_size, memory_order_acquire);
    return (zoe_slice){queue->definitions, ZOE_MIN(size, ZOE_DEFINITION_BYTES)};
}
