/* The action for each instrumented function, by its address.
 *
 * It is separate from zoe_map because every call on every thread reads it with no lock, even while
 * it grows, and because it must not call a malloc that may itself be instrumented. Writers must
 * hold a common lock. */
#ifndef ZOE_TRACKING_FUNCTIONS_H
#define ZOE_TRACKING_FUNCTIONS_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

/* Any other action is the site of the function's zone. */
#define ZOE_FUNCTION_UNKNOWN 0u
#define ZOE_FUNCTION_UNTRACKED UINT32_MAX

typedef struct zoe_function_slot {
    _Atomic uintptr_t address;
    _Atomic uint32_t action;
} zoe_function_slot;

typedef struct zoe_function_table {
    size_t mask;
    size_t count;
    zoe_function_slot slots[];
} zoe_function_table;

/* nullptr until tracking first starts. */
extern __attribute__((visibility("hidden"))) zoe_function_table *_Atomic zoe_functions;

/* The slot that has `address`, or the free slot for it. */
static inline zoe_function_slot *zoe_function_probe(zoe_function_table *table, uintptr_t address) {
    size_t index = address * 0x9e3779b97f4a7c15u >> 32;
    for (;; index++) {
        zoe_function_slot *slot = &table->slots[index & table->mask];
        uintptr_t slot_address = atomic_load_explicit(&slot->address, memory_order_acquire);
        if (__builtin_expect(slot_address == address, 1) || !slot_address) {
            return slot;
        }
    }
}

static inline uint32_t zoe_function_get_action(zoe_function_table *table, uintptr_t address) {
    zoe_function_slot *slot = zoe_function_probe(table, address);
    uint32_t action = atomic_load_explicit(&slot->action, memory_order_acquire);
    /* A free slot may just have been given to another function. */
    bool is_same_function = atomic_load_explicit(&slot->address, memory_order_relaxed) == address;
    return __builtin_expect(is_same_function, 1) ? action : ZOE_FUNCTION_UNKNOWN;
}

/* False when memory runs out. */
bool zoe_functions_set(uintptr_t address, uint32_t action);
/* Makes the functions from `start` up to `end` unknown. */
void zoe_functions_evict_range(uintptr_t start, uintptr_t end);

#endif
