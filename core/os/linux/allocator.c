#include "core/base/allocator.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>
#include <zoe/zoe.h>

#include "core/os/error_state.h"

typedef enum allocator_state : uint8_t {
    ALLOCATOR_UNSET,
    ALLOCATOR_SYSTEM,
    ALLOCATOR_HOST
} allocator_state;

/* It changes only once, so a block is always freed by the allocator that it came from. */
static _Atomic allocator_state state;
static zoe_allocator host;

bool zoe_set_allocator(const zoe_allocator *allocator) {
    if (atomic_load(&state) == ALLOCATOR_HOST) {
        return memcmp(&host, allocator, sizeof host) == 0;
    }
    host = *allocator;
    return atomic_compare_exchange_strong(&state, &(allocator_state){ALLOCATOR_UNSET},
                                          ALLOCATOR_HOST);
}

static bool uses_host_allocator(void) {
    allocator_state current = atomic_load_explicit(&state, memory_order_acquire);
    if (current == ALLOCATOR_UNSET) {
        atomic_compare_exchange_strong(&state, &current, ALLOCATOR_SYSTEM);
    }
    return current == ALLOCATOR_HOST;
}

/* The host's functions need not set errno, by which callers tell this failure from others. */
static void *check_host_block(void *block) {
    if (!block) {
        errno = ENOMEM;
    }
    return block;
}

void *zoe_allocate(size_t size) {
    size += !size;
    return uses_host_allocator() ? check_host_block(host.allocate(size, host.context))
                                 : malloc(size);
}

void *zoe_allocate_zeroed(size_t count, size_t size) {
    if (!uses_host_allocator()) {
        return calloc(count, size); /* it leaves fresh pages untouched */
    }
    size_t total_size;
    void *block = ckd_mul(&total_size, count, size) ? nullptr : zoe_allocate(total_size);
    return check_host_block(block) ? memset(block, 0, total_size) : nullptr;
}

void *zoe_reallocate(void *block, size_t size) {
    if (!block) {
        return zoe_allocate(size);
    }
    size += !size;
    return uses_host_allocator() ? check_host_block(host.reallocate(block, size, host.context))
                                 : realloc(block, size);
}

void zoe_deallocate(void *block) {
    if (block && uses_host_allocator()) {
        ZOE_PRESERVE_LAST_ERROR();
        host.deallocate(block, host.context);
    } else {
        free(block);
    }
}

char *zoe_duplicate_string(const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = zoe_allocate(size);
    return copy ? memcpy(copy, text, size) : nullptr;
}
