/* The growable array. A zeroed one is empty. */
#ifndef ZOE_BASE_ARRAY_H
#define ZOE_BASE_ARRAY_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "core/base/allocator.h"

#define ZOE_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define ZOE_MIN(a, b) ((a) < (b) ? (a) : (b))
#define ZOE_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for sorting. */
#define ZOE_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Binary search. Advances the variable `index` to the first position at which `is_before`, an
 * expression of `index`, is false, or else to `end`. */
#define ZOE_BISECT(index, end, is_before)           \
    do {                                            \
        size_t low_ = (index);                      \
        for (size_t high_ = (end); low_ < high_;) { \
            (index) = low_ + (high_ - low_) / 2;    \
            if (is_before) {                        \
                low_ = (index) + 1;                 \
            } else {                                \
                high_ = (index);                    \
            }                                       \
        }                                           \
        (index) = low_;                             \
    } while (0)

#define ZOE_ARRAY(type)                                       \
    struct {                                                  \
        type *items; /* NOLINT(bugprone-macro-parentheses) */ \
        size_t count;                                         \
        size_t capacity;                                      \
    }

/* These evaluate `array` and sizes more than once. They are false, and leave the array as it was,
 * when memory runs out. */
#define zoe_array_reserve(array, required_count)                                          \
    ((required_count) <= (array)->capacity ||                                             \
     ((array)->items = zoe_array_grow((array)->items, &(array)->capacity, required_count, \
                                      sizeof *(array)->items),                            \
      (required_count) <= (array)->capacity))

#define zoe_array_push(array, ...)                   \
    (zoe_array_reserve(array, (array)->count + 1) && \
     ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count))

/* Sets the count. New items are zero. */
#define zoe_array_resize(array, required_count)  \
    (zoe_array_reserve(array, required_count) && \
     zoe_array_set_count((array)->items, &(array)->count, required_count, sizeof *(array)->items))

/* Removes `removed_count` items from `index` on, and keeps the order of the rest. */
#define zoe_array_remove(array, index, removed_count)                             \
    zoe_array_remove_items((array)->items, &(array)->count, index, removed_count, \
                           sizeof *(array)->items)

#define zoe_array_sort(array, compare)                                                           \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) \
                        : (void)0)

#define zoe_array_free(array)                                  \
    (zoe_deallocate((array)->items), (array)->items = nullptr, \
     (void)((array)->count = (array)->capacity = 0))

static inline int zoe_compare_int64(const void *a, const void *b) {
    return ZOE_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

void *zoe_array_grow(void *items, size_t *capacity, size_t required_count, size_t item_size);
bool zoe_array_set_count(void *items, size_t *count, size_t required_count, size_t item_size);
void zoe_array_remove_items(void *items, size_t *count, size_t index, size_t removed_count,
                            size_t item_size);

#endif
