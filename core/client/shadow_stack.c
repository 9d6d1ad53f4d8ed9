#include "core/client/shadow_stack.h"

/* It has no branch on the kind of zone event, which would be hard to predict. */
static void apply_words(zoe_shadow_stack *shadow_stack, const uint64_t *word, const uint64_t *end) {
    int64_t depth = shadow_stack->depth;
    int64_t min_depth = depth;
    while (word < end) {
        uint32_t tag = *word & ZOE_TAG_MASK;
        if (!tag) {
            zoe_record_header header;
            memcpy(&header, word + 1, sizeof header);
            word += zoe_count_record_words(header);
            continue;
        }
        depth -= tag & ZOE_TAG_END;
        min_depth = ZOE_MIN(min_depth, depth);
        *zoe_shadow_stack_get_word(shadow_stack, depth) = *word++;
        depth += tag > ZOE_TAG_END;
    }
    shadow_stack->depth = depth;
    shadow_stack->base_depth = ZOE_MIN(shadow_stack->base_depth, min_depth);
    shadow_stack->resumed_depth = ZOE_MIN(shadow_stack->resumed_depth, min_depth);
}

void zoe_shadow_stack_scan_block(zoe_shadow_stack *shadow_stack, const zoe_block *block) {
    size_t used = __atomic_load_n(&block->used, __ATOMIC_RELAXED);
    if (used != shadow_stack->scanned_words) {
        apply_words(shadow_stack, block->words + shadow_stack->scanned_words, block->words + used);
        shadow_stack->scanned_words = used;
    }
}

static void apply_skip(zoe_shadow_stack *shadow_stack, uint64_t ended_count, uint64_t begun_count) {
    shadow_stack->resumed_depth =
        ZOE_MIN(shadow_stack->resumed_depth, shadow_stack->depth - (int64_t)ended_count);
    shadow_stack->depth += (int64_t)begun_count - (int64_t)ended_count;
    shadow_stack->base_depth = ZOE_MIN(shadow_stack->base_depth, shadow_stack->depth);
    for (int64_t offset = 1; offset <= (int64_t)ZOE_MIN(begun_count, ZOE_MAX_DEPTH); offset++) {
        *zoe_shadow_stack_get_word(shadow_stack, shadow_stack->depth - offset) = 0;
    }
}

void zoe_shadow_stack_add_event(zoe_shadow_stack *shadow_stack, const zoe_queue_event *event,
                                const zoe_block *block) {
    shadow_stack->scanned_words = __atomic_load_n(&block->used, __ATOMIC_RELAXED);
    if (event->tag) {
        const uint64_t *word = &block->words[shadow_stack->scanned_words - 1];
        apply_words(shadow_stack, word, word + 1);
    } else if (event->header.type == ZOE_RECORD_SKIP) {
        apply_skip(shadow_stack, event->fields[0], event->fields[1]);
    }
}
