/* The event queue: one region of shared memory that holds indexes and never pointers, so that a
 * recorder can read it after the program has died.
 *
 * Each thread has a slot, which leads to a chain of blocks. The thread appends to the last block
 * and links new ones; the drain reads from the first and frees those it has delivered. */
#ifndef ZOE_QUEUE_QUEUE_H
#define ZOE_QUEUE_QUEUE_H

#include <stdatomic.h>
#include <zoe/zoe.h>

#include "core/base/bytes.h"
#include "core/os/handle.h"

#define ZOE_MAX_THREADS 16384u
/* In addition to the shared blocks. Only real-time threads use them, since they must not wait. */
#define ZOE_RESERVED_BLOCKS 256u

/* A word with tag 0 begins a typed record: a header word, the fields, then the text. Its type is a
 * zoe_record_type, or one of these three. The first word of a zone attribute may be 0, since it
 * needs no timestamp.
 *
 * The fields of SKIP are the numbers of unrecorded ends and begins, and whether the cause was a
 * loss and not a pause. */
#define ZOE_RECORD_SKIP 0u
/* A switch of fibers, whose fields and text are the arguments of zoe_encoder_add_fiber_switch. */
#define ZOE_RECORD_SWITCH 255u
/* Many GPU spans, likewise for zoe_encoder_add_spans. */
#define ZOE_RECORD_SPANS 254u

typedef struct zoe_record_header {
    uint8_t type;
    uint8_t field_count;
    uint16_t unused;
    uint32_t text_size;
} zoe_record_header;

static inline size_t zoe_count_record_words(zoe_record_header header) {
    return 2 + (size_t)header.field_count + ((size_t)header.text_size + 7) / 8;
}

typedef enum zoe_slot_state {
    ZOE_SLOT_FREE,
    ZOE_SLOT_LIVE,
    ZOE_SLOT_EXITED
} zoe_slot_state;

typedef struct zoe_slot {
    _Atomic uint32_t state;
    union {
        uint32_t next_free;
        uint32_t has_system_name; /* the drain updates `name` from the system's */
    };
    uint32_t thread;
    uint32_t os_thread;
    _Atomic uint32_t name;
    uint32_t first_block;
    uint64_t delivered; /* words */
} zoe_slot;

/* Allocates indexes from 1. Freed ones are reused first, which keeps few pages resident. */
typedef struct zoe_free_list {
    _Atomic uint64_t free_list; /* an ABA counter above the first index */
    _Atomic uint32_t high_water_mark;
} zoe_free_list;

typedef struct zoe_clock_pair {
    uint64_t ticks;
    int64_t ns;
} zoe_clock_pair;

/* Why events were lost, where that is not simply a slow reader. */
typedef enum zoe_loss_cause {
    ZOE_LOSS_REAL_TIME = 1,
    ZOE_LOSS_RAW_FORK = 2,
    ZOE_LOSS_SIGNAL_HANDLER = 4,
} zoe_loss_cause;

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): it keeps writers on separate lines. */
typedef struct zoe_queue_header {
    uint64_t layout;
    uint32_t shared_blocks; /* each thread adds one more */
    uint32_t uses_counter;  /* otherwise ticks are the system's nanoseconds */
    _Atomic uint64_t definitions_size;

    alignas(64) zoe_free_list blocks;
    _Atomic int32_t free_block_count;
    _Atomic uint32_t claimed_since_pass;
    zoe_free_list slots;
    _Atomic uint32_t threads_seen;
    _Atomic uint64_t lost;

    alignas(64) _Atomic uint32_t releases; /* the futex of threads that wait for a block */
    _Atomic uint32_t waiters;
    _Atomic uint32_t progress; /* changes unless the drain is stalled */
    _Atomic uint32_t lossless; /* an output needs every event, so threads wait */

    /* How far the drain has delivered. */
    uint64_t stream;
    uint64_t chunks;
    uint64_t events;
    uint64_t lost_delivered;
    _Atomic uint64_t chunks_sending, lost_sending; /* the values after the batch in flight */
    zoe_clock_pair pass_clocks[2];
    uint64_t latest_pass_clock;
    _Atomic uint64_t disconnected_stream; /* it continues, but lost its recorder */
    _Atomic uint32_t loss_causes;         /* zoe_loss_cause bits */
} zoe_queue_header;

/* One process's view of a region. */
typedef struct zoe_queue {
    zoe_queue_header *header;
    zoe_slot *slots; /* by index, as are the blocks */
    zoe_block *blocks;
    uint8_t *definitions;
    uint32_t block_count;
    size_t size;
} zoe_queue;

/* Returns the region's handle, or ZOE_NO_HANDLE with the last error set. The caller must commit the
 * definitions that it writes, by zoe_os_commit. */
zoe_handle zoe_queue_create(zoe_queue *queue, uint32_t mib, bool uses_counter);
/* False unless the handle is a region with this layout. */
bool zoe_queue_map(zoe_queue *queue, zoe_handle handle);
void zoe_queue_unmap(zoe_queue *queue);

/* The rest is lock-free, and any thread may call it. */

/* Returns the first of `count` empty blocks, linked in order, or 0 if there are not that many. */
uint32_t zoe_queue_claim_blocks(zoe_queue *queue, uint32_t count, bool may_use_reserve);
/* Whether three quarters of the shared blocks are in use. */
bool zoe_queue_is_nearly_full(const zoe_queue *queue);
/* Returns a slot with one empty block, for the caller to fill in and mark live, or 0. */
uint32_t zoe_queue_claim_slot(zoe_queue *queue);
/* Whether the drain has yet to free the slot of an exited thread. It scans every slot. */
bool zoe_queue_has_exited_slot(const zoe_queue *queue);
/* Frees the slot's blocks up to, and not including, `block`. */
void zoe_queue_release_blocks(zoe_queue *queue, zoe_slot *slot, uint32_t block);
void zoe_queue_release_slot(zoe_queue *queue, uint32_t index);
void zoe_queue_wake_waiters(zoe_queue *queue);

zoe_slice zoe_queue_get_definitions(const zoe_queue *queue);

#endif
