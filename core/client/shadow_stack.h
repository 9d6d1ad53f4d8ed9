/* The zones that a thread has open while it runs a fiber.
 *
 * Zone events maintain no stack, so that they stay a few instructions. A fiber needs one, to resume
 * its zones on another thread. The shadow stack is rebuilt from the words that the thread wrote: at
 * each switch, and before the thread leaves a block. */
#ifndef ZOE_CORE_CLIENT_SHADOW_STACK_H
#define ZOE_CORE_CLIENT_SHADOW_STACK_H

#include "core/client/producer.h"
#include "core/format/events.h"

typedef struct zoe_shadow_stack {
    struct zoe_fiber_state *fiber; /* nullptr outside a fiber; the rest is then unused */
    size_t scanned_words;          /* words of the thread's block */
    /* Depths are relative to the last switch, and can be negative. */
    int64_t depth;         /* according to the recorded events */
    int64_t base_depth;    /* of the fiber's outermost zone */
    int64_t resumed_depth; /* the top of the resumed zones that are still open */
    /* A ring buffer of the begin word of each zone above `resumed_depth`; 0 if it is unrecorded. */
    uint64_t words[ZOE_MAX_DEPTH];
} zoe_shadow_stack;

static inline uint64_t *zoe_shadow_stack_get_word(zoe_shadow_stack *shadow_stack, int64_t depth) {
    return &shadow_stack->words[(uint64_t)depth % ZOE_MAX_DEPTH];
}

static inline zoe_shadow_stack *zoe_get_active_shadow_stack(const zoe_thread *thread) {
    return thread->shadow_stack && thread->shadow_stack->fiber ? thread->shadow_stack : nullptr;
}

/* Applies the words that were appended to `block` since the last scan. */
void zoe_shadow_stack_scan_block(zoe_shadow_stack *shadow_stack, const zoe_block *block);
/* Applies `event`, which was just written. The next scan starts at the end of `block`. */
void zoe_shadow_stack_add_event(zoe_shadow_stack *shadow_stack, const zoe_queue_event *event,
                                const zoe_block *block);

/* Resets it to the thread's current depth, with `resumed` open zones that belong to the fiber. */
static inline void zoe_shadow_stack_reset(zoe_shadow_stack *shadow_stack, const zoe_thread *thread,
                                          size_t resumed) {
    const zoe_block *block = thread->state.block;
    shadow_stack->scanned_words =
        thread->slot ? __atomic_load_n(&block->used, __ATOMIC_RELAXED) : 0;
    shadow_stack->depth = (int64_t)resumed;
    shadow_stack->base_depth = (int64_t)thread->state.unrecorded - thread->skipped_ends;
    shadow_stack->resumed_depth = shadow_stack->base_depth + (int64_t)resumed;
}

#endif
