/* Chunks that lie entirely inside the scope are accumulated as they are decoded, with no
 * intermediate list of zones. This is nearly all of a report's time. */
#include "tool/analysis/zones/accumulator_steps.h"

constexpr int MIN_CALLS_FOR_TABLE = 256;

typedef struct chunk_run_state {
    zoe_zone_level *top;
    const zoe_accumulator_cache_entry *cache;
    uint64_t (*short_call_counts)[ZOE_SHORT_DURATION_NS];
    zoe_accumulator *accumulator;
    uint64_t *pending_counter; /* in `short_call_counts` */
} chunk_run_state;

ZOE_ALWAYS_INLINE bool visit_begin(void *context, size_t, uint32_t site, int64_t start_ns) {
    chunk_run_state *self = context;
    return zoe_accumulator_begin_zone(self->accumulator, self->cache,
                                      zoe_push_zone(&self->top, start_ns), site);
}

/* Adds a call that no table counts, and enables a table for the node's later calls if possible. */
ZOE_ALWAYS_INLINE bool add_call(zoe_accumulator *accumulator, zoe_accumulator_node *node,
                                bool is_recursive, int64_t start_ns, int64_t time_ns) {
    /* Under ZOE_OFF_TREE, whether a node is recursive may change from one call to the next. */
    if (ZOE_UNLIKELY(node->sums.call_count >= MIN_CALLS_FOR_TABLE && !node->table) &&
        time_ns < ZOE_SHORT_DURATION_NS && !is_recursive && !(node->parent & ZOE_OFF_TREE) &&
        accumulator->table_count + 1 < ZOE_SHORT_DURATION_TABLES) {
        node->table = ++accumulator->table_count;
    }
    if (node->table && ZOE_UNLIKELY(time_ns < ZOE_SHORT_DURATION_NS)) {
        /* A call that may be the new maximum must take this path, to update `worst`. */
        node->short_duration_ns = (uint16_t)ZOE_MIN(node->row->times.max, ZOE_SHORT_DURATION_NS);
        accumulator->cache[node->site] =
            (zoe_accumulator_cache_entry){node->parent, node->short_duration_ns, node->table, node};
    }
    zoe_accumulator_add_call(node, (zoe_zone_time){(uint64_t)time_ns, 0}, is_recursive);
    return zoe_accumulator_add_to_histogram(accumulator, node, start_ns, time_ns);
}

__attribute__((noinline)) static bool add_parent(zoe_accumulator *accumulator,
                                                 const zoe_zone_level *level, int64_t time_ns) {
    return add_call(accumulator, zoe_get_level_node(level), level->is_recursive, level->start_ns,
                    time_ns);
}

ZOE_ALWAYS_INLINE bool visit_end(void *context, size_t, int64_t end_ns) {
    chunk_run_state *self = context;
    zoe_zone_time time = zoe_pop_zone(&self->top, end_ns);
    zoe_accumulator_node *node = zoe_get_level_node(self->top);
    uint64_t time_ns = time.duration_ns;
    node->sums.children_ns += time.children_ns;
    if (ZOE_UNLIKELY(time_ns >= node->short_duration_ns)) {
        return add_parent(self->accumulator, self->top, (int64_t)time_ns);
    }
    zoe_increment_deferred(&self->pending_counter, &self->short_call_counts[node->table][time_ns]);
    return true;
}

__attribute__((noinline)) static bool add_leaf(zoe_accumulator *accumulator, zoe_zone_level *level,
                                               uint32_t site, int64_t start_ns, int64_t time_ns) {
    zoe_accumulator_node *node =
        zoe_accumulator_find_node(accumulator, accumulator->cache, level, site);
    return node && add_call(accumulator, node, zoe_detect_recursion(&node->row->recursion, level),
                            start_ns, time_ns);
}

ZOE_ALWAYS_INLINE bool visit_leaf(void *context, size_t, uint32_t site, int64_t start_ns,
                                  int64_t end_ns) {
    chunk_run_state *self = context;
    const zoe_accumulator_cache_entry *cached = &self->cache[site];
    uint64_t time_ns = zoe_finish_leaf_zone(self->top, start_ns, end_ns).duration_ns;
    if (ZOE_UNLIKELY(cached->parent != self->top->parent_id) ||
        ZOE_UNLIKELY(time_ns >= cached->short_duration_ns)) {
        return add_leaf(self->accumulator, self->top, site, start_ns, (int64_t)time_ns);
    }
    zoe_increment_deferred(&self->pending_counter,
                           &self->short_call_counts[cached->table][time_ns]);
    return true;
}

/* Where most calls are long, the tables rarely apply, and the fallback costs a function call. */
ZOE_ALWAYS_INLINE bool visit_long_leaf(void *context, size_t, uint32_t site, int64_t start_ns,
                                       int64_t end_ns) {
    chunk_run_state *self = context;
    zoe_zone_time time = zoe_finish_leaf_zone(self->top, start_ns, end_ns);
    zoe_accumulator_node *node =
        zoe_accumulator_find_node(self->accumulator, self->cache, self->top, site);
    if (ZOE_UNLIKELY(!node)) {
        return false;
    }
    zoe_accumulator_add_call(node, time, zoe_detect_recursion(&node->row->recursion, self->top));
    return zoe_accumulator_add_to_histogram(self->accumulator, node, start_ns,
                                            (int64_t)time.duration_ns);
}

ZOE_ALWAYS_INLINE bool add_run(zoe_accumulator *accumulator, const zoe_directory *directory,
                               const zoe_run *run, zoe_zone_streams *streams,
                               zoe_delta_distribution distribution) {
    chunk_run_state self = {accumulator->levels, accumulator->cache, accumulator->short_call_counts,
                            accumulator, &accumulator->dummy_counter};
    bool intact = zoe_accumulate_run(
        directory, run, streams, distribution, &self.top, &self, visit_begin, visit_end,
        distribution == ZOE_DELTAS_LONG ? visit_long_leaf : visit_leaf);
    zoe_increment_deferred(&self.pending_counter, nullptr);
    return intact;
}

__attribute__((noinline)) static bool add_short_run(zoe_accumulator *accumulator,
                                                    const zoe_directory *directory,
                                                    const zoe_run *run, zoe_zone_streams *streams) {
    return add_run(accumulator, directory, run, streams, ZOE_DELTAS_SHORT);
}

__attribute__((noinline)) static bool add_mixed_run(zoe_accumulator *accumulator,
                                                    const zoe_directory *directory,
                                                    const zoe_run *run, zoe_zone_streams *streams) {
    return add_run(accumulator, directory, run, streams, ZOE_DELTAS_MIXED);
}

__attribute__((noinline)) static bool add_long_run(zoe_accumulator *accumulator,
                                                   const zoe_directory *directory,
                                                   const zoe_run *run, zoe_zone_streams *streams) {
    return add_run(accumulator, directory, run, streams, ZOE_DELTAS_LONG);
}

bool zoe_accumulator_add_complete_chunk(zoe_accumulator *accumulator, uint32_t stream,
                                        zoe_events *events) {
    const zoe_directory *directory = &events->directory;
    zoe_zone_streams streams;
    bool ok = zoe_events_open_zone_streams(events, &streams);
    for (size_t i = 0; ok && i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        if (run->zone_events) {
            ok = zoe_accumulator_enter_thread(accumulator, stream, run->thread);
            accumulator->origin_ns = run->start_ns;
            zoe_delta_distribution distribution = zoe_classify_deltas(&streams);
            ok = ok && (distribution == ZOE_DELTAS_LONG ? add_long_run
                        : distribution == ZOE_DELTAS_MIXED
                            ? add_mixed_run
                            : add_short_run)(accumulator, directory, run, &streams);
        }
    }
    return ok;
}

bool zoe_accumulator_finalize(zoe_accumulator *accumulator) {
    zoe_increment_deferred(&accumulator->pending_counter, &accumulator->dummy_counter);
    for (uint32_t id = 1; id < accumulator->node_count; id++) {
        zoe_accumulator_node *node = &accumulator->nodes[id];
        for (int64_t time_ns = 0; node->table && time_ns < ZOE_SHORT_DURATION_NS; time_ns++) {
            uint64_t calls = accumulator->short_call_counts[node->table][time_ns];
            zoe_histogram *times = &node->row->times;
            if (!calls) {
                continue;
            }
            node->sums.call_count += calls;
            node->sums.total_ns += calls * (uint64_t)time_ns;
            times->min = ZOE_MIN(times->min, time_ns);
            if (times->buckets && !zoe_histogram_add_many(times, time_ns, calls)) {
                return false;
            }
        }
    }
    return true;
}
