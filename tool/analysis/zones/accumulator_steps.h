/* The per-zone steps of zoe_accumulator. */
#ifndef ZOE_TOOL_ANALYSIS_ZONES_ACCUMULATOR_STEPS_H
#define ZOE_TOOL_ANALYSIS_ZONES_ACCUMULATOR_STEPS_H

#include "tool/analysis/zones/accumulator.h"

/* Selects the thread, which must be in the scope, whose zones are added next. This and the
 * following functions fail when memory runs out. */
bool zoe_accumulator_enter_thread(zoe_accumulator *accumulator, uint32_t stream, uint32_t thread);

zoe_accumulator_node *zoe_accumulator_find_uncached_node(zoe_accumulator *accumulator,
                                                         const zoe_zone_level *level,
                                                         uint32_t site);
bool zoe_accumulator_add_extreme(zoe_accumulator *accumulator, zoe_accumulator_node *node,
                                 int64_t start_ns, int64_t time_ns);

/* `cache` is `accumulator->cache`, passed separately so that a loop keeps it in a register. */
static inline zoe_accumulator_node *
zoe_accumulator_find_node(zoe_accumulator *accumulator, const zoe_accumulator_cache_entry *cache,
                          const zoe_zone_level *level, uint32_t site) {
    if (ZOE_UNLIKELY(cache[site].parent != level->parent_id)) {
        return zoe_accumulator_find_uncached_node(accumulator, level, site);
    }
    if (!cache[site].node) {
        __builtin_unreachable();
    }
    return cache[site].node;
}

static inline zoe_accumulator_node *zoe_get_level_node(const zoe_zone_level *level) {
    return (zoe_accumulator_node *)level->sums;
}

/* Opens a zone that may have children. */
static inline bool zoe_accumulator_begin_zone(zoe_accumulator *accumulator,
                                              const zoe_accumulator_cache_entry *cache,
                                              zoe_zone_level *level, uint32_t site) {
    zoe_accumulator_node *node = zoe_accumulator_find_node(accumulator, cache, level, site);
    if (ZOE_UNLIKELY(!node)) {
        return false;
    }
    zoe_zone_level_set_name(level, &node->row->recursion);
    level->sums = &node->sums;
    level[1].parent_id = node->id;
    return true;
}

static inline void zoe_accumulator_add_call(zoe_accumulator_node *node, zoe_zone_time time,
                                            bool is_recursive) {
    zoe_add_recursive_time(&node->row->recursion, is_recursive, time.duration_ns);
    zoe_zone_sums_add_call(&node->sums, time);
}

/* Increments `**pending_counter` and defers the increment of `counter`. Loads may stall on the
 * address of an earlier store, and a counter's address has a long dependency chain. */
static inline void zoe_increment_deferred(uint64_t **pending_counter, uint64_t *counter) {
    ++**pending_counter;
    *pending_counter = counter;
}

/* `start_ns` is relative to `accumulator->origin_ns`. */
static inline bool zoe_accumulator_add_to_histogram(zoe_accumulator *accumulator,
                                                    zoe_accumulator_node *node, int64_t start_ns,
                                                    int64_t time_ns) {
    zoe_histogram *times = &node->row->times;
    if (ZOE_UNLIKELY(time_ns < times->min) || ZOE_UNLIKELY(time_ns >= times->max)) {
        return zoe_accumulator_add_extreme(accumulator, node, start_ns, time_ns);
    }
    if (times->buckets) {
        uint32_t bucket = zoe_histogram_get_bucket((uint64_t)time_ns, ZOE_HISTOGRAM_COARSE_BITS);
        zoe_increment_deferred(&accumulator->pending_counter,
                               &times->buckets[bucket - times->first]);
    }
    return true;
}

/* Also false if the chunk is corrupt. It must have no slices, and only threads in the scope. */
bool zoe_accumulator_add_complete_chunk(zoe_accumulator *accumulator, uint32_t stream,
                                        zoe_events *events);

#endif
