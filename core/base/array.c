#include "core/base/array.h"

#include <string.h>

#include "core/base/allocator.h"

void *zoe_array_grow(void *items, size_t *capacity, size_t required_count, size_t item_size) {
    size_t new_capacity = ZOE_MAX(required_count, *capacity + *capacity / 2 + 4);
    void *new_items = new_capacity <= SIZE_MAX / item_size
                          ? zoe_reallocate(items, new_capacity * item_size)
                          : nullptr;
    if (!new_items) {
        return items;
    }
    *capacity = new_capacity;
    return new_items;
}

bool zoe_array_set_count(void *items, size_t *count, size_t required_count, size_t item_size) {
    if (required_count > *count) {
        memset((char *)items + *count * item_size, 0, (required_count - *count) * item_size);
    }
    *count = required_count;
    return true;
}

void zoe_array_remove_items(void *items, size_t *count, size_t index, size_t removed_count,
                            size_t item_size) {
    if (removed_count > 0) {
        char *gap = (char *)items + index * item_size;
        *count -= removed_count;
        memmove(gap, gap + removed_count * item_size, (*count - index) * item_size);
    }
}
