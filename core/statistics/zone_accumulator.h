/* The zone accumulator: call counts, total and self time, recursion and fiber slices, for the live
 * statistics and the tool alike.
 *
 * It runs once per zone, so it is a set of steps that are inlined into each caller's visitors. The
 * caller maps sites to sums and names, and selects which calls count. The caller owns all memory,
 * and uses it from one thread at a time. No step allocates or fails.
 * Sums are unsigned, so that corrupt input and negative corrections wrap instead of overflowing. */
#ifndef ZOE_CORE_STATISTICS_ZONE_ACCUMULATOR_H
#define ZOE_CORE_STATISTICS_ZONE_ACCUMULATOR_H

#include "core/format/slices.h"
#include "core/format/zone_decoder.h"

/* ---- Sums ---- */

typedef struct zoe_zone_time {
    uint64_t duration_ns;
    uint64_t children_ns; /* the part of `duration_ns` in direct children */
} zoe_zone_time;

typedef struct zoe_zone_sums {
    uint64_t call_count;
    uint64_t total_ns; /* includes recursive calls; see zoe_zone_recursion */
    uint64_t children_ns;
} zoe_zone_sums;

ZOE_ALWAYS_INLINE void zoe_zone_sums_add_time(zoe_zone_sums *sums, zoe_zone_time time) {
    sums->total_ns += time.duration_ns;
    sums->children_ns += time.children_ns;
}

ZOE_ALWAYS_INLINE void zoe_zone_sums_add_call(zoe_zone_sums *sums, zoe_zone_time time) {
    sums->call_count++;
    zoe_zone_sums_add_time(sums, time);
}

/* Corrects `sums` for a fiber slice that was added as a call: only a call's last slice counts as
 * one. Returns the call's running time up to the end of this slice. */
ZOE_ALWAYS_INLINE int64_t zoe_zone_sums_join_slice(zoe_zone_sums *sums, const zoe_zone_slice *slice,
                                                   int64_t duration_ns) {
    if (slice->suspended) {
        sums->call_count--;
    }
    return slice->earlier_ns + duration_ns;
}

ZOE_ALWAYS_INLINE uint64_t zoe_zone_sums_get_self_ns(const zoe_zone_sums *sums) {
    return sums->total_ns - sums->children_ns;
}

/* ---- The stack of open zones ---- */

/* One depth of the stack. `top` below points to the level at which the next zone begins. */
typedef struct zoe_zone_level {
    uint64_t finished_ns; /* in finished zones at this depth, inside the current parent */
    int64_t start_ns;
    zoe_zone_sums *sums;                  /* for the caller to set */
    struct zoe_zone_recursion *recursion; /* set by zoe_zone_level_set_name */
    bool is_recursive;                    /* likewise */
    uint32_t parent_id;                   /* for a caller that builds a call tree */
} zoe_zone_level;

/* The number of levels that a stack needs. */
constexpr size_t ZOE_ZONE_LEVEL_COUNT = ZOE_MAX_DEPTH + 2;

/* Returns the new zone's level. */
ZOE_ALWAYS_INLINE zoe_zone_level *zoe_push_zone(zoe_zone_level **top, int64_t start_ns) {
    zoe_zone_level *level = (*top)++;
    level->start_ns = start_ns;
    level[1].finished_ns = 0;
    return level;
}

/* The same as a push and a pop, for a zone with no children. */
ZOE_ALWAYS_INLINE zoe_zone_time zoe_finish_leaf_zone(zoe_zone_level *level, int64_t start_ns,
                                                     int64_t end_ns) {
    uint64_t duration_ns = (uint64_t)(end_ns - start_ns);
    level->finished_ns += duration_ns;
    return (zoe_zone_time){duration_ns, 0};
}

/* Afterwards `*top` is the level of the zone that ended. */
ZOE_ALWAYS_INLINE zoe_zone_time zoe_pop_zone(zoe_zone_level **top, int64_t end_ns) {
    zoe_zone_level *level = --*top;
    zoe_zone_time time = zoe_finish_leaf_zone(level, level->start_ns, end_ns);
    time.children_ns = level[1].finished_ns;
    return time;
}

/* Pushes the zones that are open before `run`, then decodes it as zoe_walk_zones does. `*top` must
 * be the bottom of the stack, and `begin` must push on it. False if the run is corrupt or a visitor
 * returns false. */
ZOE_ALWAYS_INLINE bool
zoe_accumulate_run(const zoe_directory *directory, const zoe_run *run, zoe_zone_streams *streams,
                   zoe_delta_distribution distribution, zoe_zone_level *const *top, void *context,
                   zoe_begin_visitor *begin, zoe_end_visitor *end, zoe_leaf_visitor *leaf) {
    for (size_t depth = 0; depth < run->before_count; depth++) {
        const zoe_open_zone *zone = &directory->open.items[run->before_first + depth];
        if (!begin(context, depth, zone->site, zone->start_ns - run->start_ns)) {
            return false;
        }
        (*top)->finished_ns = (uint64_t)zone->children_ns;
    }
    size_t open_count;
    return zoe_walk_zones(run, directory->tick_scale, streams, distribution, &open_count, context,
                          begin, end, leaf);
}

/* ---- Recursion ---- */

/* One per zone name and stack. The name's total time is its `total_ns` minus `recursive_ns`. */
typedef struct zoe_zone_recursion {
    uint64_t recursive_ns; /* in calls inside another call of the same name */
    /* The level of the outermost open call; initialize it to the bottom of the stack. A pop leaves
     * it stale, which saves a store per zone. */
    const zoe_zone_level *outermost;
} zoe_zone_recursion;

/* Whether the zone at `level` is inside another zone of its name. Updates `outermost`. */
ZOE_ALWAYS_INLINE bool zoe_detect_recursion(zoe_zone_recursion *recursion,
                                            const zoe_zone_level *level) {
    const zoe_zone_level *outermost = recursion->outermost;
    if (!ZOE_UNLIKELY(outermost != level)) {
        return false;
    }
    if (outermost < level && outermost->recursion == recursion) {
        return true;
    }
    recursion->outermost = level;
    return false;
}

/* A caller that detects recursion calls this for every zone that may have children. */
ZOE_ALWAYS_INLINE void zoe_zone_level_set_name(zoe_zone_level *level,
                                               zoe_zone_recursion *recursion) {
    level->is_recursive = zoe_detect_recursion(recursion, level);
    level->recursion = recursion;
}

ZOE_ALWAYS_INLINE void zoe_add_recursive_time(zoe_zone_recursion *recursion, bool is_recursive,
                                              uint64_t duration_ns) {
    if (ZOE_UNLIKELY(is_recursive)) {
        recursion->recursive_ns += duration_ns;
    }
}

#endif
