/* The length of a union of intervals that arrive in any order. A zeroed one is empty. */
#ifndef ZOE_CORE_FRAMES_INTERVAL_UNION_H
#define ZOE_CORE_FRAMES_INTERVAL_UNION_H

#include "core/base/array.h"
#include "core/base/bytes.h"

typedef struct zoe_interval {
    int64_t start_ns;
    int64_t end_ns;
} zoe_interval;

/* To bound the memory, old intervals are folded into the sum `folded_ns`. Intervals that are added
 * later are clipped to start at or after `floor_ns`. */
typedef struct zoe_interval_union {
    ZOE_ARRAY(zoe_interval) intervals;
    int64_t folded_ns;
    int64_t floor_ns;
} zoe_interval_union;

/* Returns false when memory runs out. */
[[nodiscard]] bool zoe_interval_union_add(zoe_interval_union *interval_union, int64_t start_ns,
                                          int64_t end_ns);
/* Adds all of `source`. Returns false when memory runs out. */
[[nodiscard]] bool zoe_interval_union_add_all(zoe_interval_union *interval_union,
                                              const zoe_interval_union *source);
/* Folds the intervals that end by `time_ns`. */
void zoe_interval_union_fold(zoe_interval_union *interval_union, int64_t time_ns);
/* Folds the oldest intervals, so that at most `max_count` remain. */
void zoe_interval_union_compact(zoe_interval_union *interval_union, size_t max_count);
/* Returns the length of the union, and frees the intervals. */
int64_t zoe_interval_union_finish(zoe_interval_union *interval_union);

void zoe_interval_union_save(const zoe_interval_union *interval_union, zoe_buffer *out);
void zoe_interval_union_load(zoe_interval_union *interval_union, zoe_cursor *cursor);

#endif
