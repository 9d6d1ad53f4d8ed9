#include "core/format/probe_records.h"
#include "core/os/assert.h"
#include "core/os/memory.h"
#include "tool/analysis/zones/accumulator_steps.h"

constexpr int NODES_IN_CACHE = 32768;
constexpr int PREFETCH_DISTANCE = 6;
constexpr int MAX_BUCKETS = 3 << 19; /* 12 MiB; past it, only the first rows retain a histogram */

bool zoe_accumulator_init(zoe_accumulator *accumulator, zoe_shared_context *shared) {
    /* Past the tree's limit there is still a node for each site, and a root for each track. */
    size_t node_limit = ZOE_TREE_NODES + 4 * shared->site_limit + shared->profile->groups.count;
    *accumulator = (zoe_accumulator){
        .shared = shared,
        .rows = zoe_os_reserve(shared->name_limit * sizeof *accumulator->rows),
        .nodes = zoe_os_reserve(node_limit * sizeof *accumulator->nodes),
        .levels = zoe_os_reserve(ZOE_ZONE_LEVEL_COUNT * sizeof *accumulator->levels),
        .cache = zoe_os_reserve(ZOE_MAX_DEFINITIONS * sizeof *accumulator->cache),
        .short_call_counts =
            zoe_os_reserve(ZOE_SHORT_DURATION_TABLES * sizeof *accumulator->short_call_counts),
        .pending_counter = &accumulator->dummy_counter,
        .node_limit = node_limit,
        .node_count = 1,
    };
    return accumulator->rows && accumulator->nodes && accumulator->levels && accumulator->cache &&
           accumulator->short_call_counts;
}

void zoe_accumulator_free_lookups(zoe_accumulator *accumulator) {
    zoe_os_release(accumulator->cache, ZOE_MAX_DEFINITIONS * sizeof *accumulator->cache);
    accumulator->cache = nullptr;
    zoe_map_free(&accumulator->children);
}

void zoe_accumulator_free(zoe_accumulator *accumulator) {
    if (!accumulator->shared) {
        return;
    }
    for (size_t id = 1; accumulator->rows && id <= accumulator->shared->histograms &&
                        id < accumulator->shared->name_limit;
         id++) {
        zoe_histogram_free(&accumulator->rows[id].times);
    }
    zoe_os_release(accumulator->rows, accumulator->shared->name_limit * sizeof *accumulator->rows);
    zoe_os_release(accumulator->nodes, accumulator->node_limit * sizeof *accumulator->nodes);
    zoe_os_release(accumulator->levels, ZOE_ZONE_LEVEL_COUNT * sizeof *accumulator->levels);
    zoe_os_release(accumulator->short_call_counts,
                   ZOE_SHORT_DURATION_TABLES * sizeof *accumulator->short_call_counts);
    zoe_accumulator_free_lookups(accumulator);
    zoe_array_free(&accumulator->node_by_zone);
    zoe_array_free(&accumulator->slices);
    *accumulator = (zoe_accumulator){0};
}

static zoe_accumulator_node *add_node(zoe_accumulator *accumulator, uint64_t key,
                                      zoe_accumulator_node node) {
    zoe_accumulator_node *added = &accumulator->nodes[accumulator->node_count];
    if (accumulator->node_count == accumulator->node_limit ||
        !zoe_map_put_pointer(&accumulator->children, key, added)) {
        return nullptr;
    }
    *added = node;
    added->id = node.parent & ZOE_OFF_TREE ? node.parent : accumulator->node_count;
    accumulator->node_count++;
    return added;
}

zoe_accumulator_node *zoe_accumulator_get_root(zoe_accumulator *accumulator, uint32_t group) {
    zoe_accumulator_node *root = zoe_map_get_pointer(&accumulator->children, group);
    return root ? root : add_node(accumulator, group, (zoe_accumulator_node){.merged = group + 1});
}

static zoe_accumulator_row *find_or_add_row(zoe_accumulator *accumulator, uint32_t name,
                                            zoe_row_kind kind) {
    zoe_shared_context *shared = accumulator->shared;
    zoe_mutex_lock(&shared->mutex);
    uint32_t *stored_id = &shared->row_by_key[zoe_make_row_key(name, kind)];
    uint32_t id = *stored_id = *stored_id ? *stored_id : ++shared->row_count;
    zoe_mutex_unlock(&shared->mutex);
    zoe_accumulator_row *row = &accumulator->rows[id];
    if (!row->recursion.outermost) {
        row->recursion.outermost = accumulator->levels;
        row->kind = (uint8_t)kind;
        row->times.coarse = true;
        row->has_histogram = id <= shared->histograms;
    }
    return row;
}

zoe_accumulator_node *zoe_accumulator_get_child(zoe_accumulator *accumulator, uint32_t parent,
                                                uint32_t depth, uint32_t stream, uint32_t site,
                                                zoe_row_kind kind) {
    const zoe_capture_stream *capture_stream =
        zoe_scope_get_stream(accumulator->shared->scope, stream);
    /* All undefined sites map to site 0, which bounds the number of nodes. */
    site = site < capture_stream->site_names.count ? site : 0;
    uint32_t keyed_site = site + (kind == ZOE_KIND_GPU ? ZOE_MAX_DEFINITIONS : 0);
    zoe_accumulator_node *node =
        zoe_map_get_pointer(&accumulator->children, zoe_pack_u32_pair(parent, keyed_site));
    if (!node && (depth >= ZOE_TREE_DEPTH || accumulator->node_count >= ZOE_TREE_NODES)) {
        parent = ZOE_OFF_TREE | stream;
        node = zoe_map_get_pointer(&accumulator->children, zoe_pack_u32_pair(parent, keyed_site));
    }
    if (node) {
        return node;
    }
    zoe_accumulator_row *row =
        find_or_add_row(accumulator, zoe_get_site_name_index(capture_stream, site), kind);
    zoe_accumulator_node new_node = {.row = row, .parent = parent, .site = site, .stream = stream};
    return add_node(accumulator, zoe_pack_u32_pair(parent, keyed_site), new_node);
}

bool zoe_accumulator_add_duration(zoe_accumulator *accumulator, zoe_accumulator_row *row,
                                  int64_t time_ns, zoe_zone_instance instance) {
    zoe_histogram *times = &row->times;
    if (!row->seen || time_ns > times->max ||
        (time_ns == times->max && instance.start_ns < row->worst.start_ns)) {
        row->worst = instance;
    }
    if (!row->has_histogram) {
        times->min = row->seen ? ZOE_MIN(times->min, time_ns) : time_ns;
        times->max = ZOE_MAX(times->max, time_ns);
    }
    row->seen = true;
    uint32_t size = times->size;
    if (row->has_histogram && !zoe_histogram_add(times, time_ns)) {
        return false;
    }
    accumulator->buckets += times->size - size;
    if (times->size > size && accumulator->buckets > MAX_BUCKETS &&
        row - accumulator->rows > ZOE_PROFILE_HISTOGRAMS) {
        accumulator->buckets -= times->size;
        row->has_histogram = false;
        zoe_histogram_drop_buckets(times);
    }
    return true;
}

static bool has_thread(const zoe_accumulator *accumulator, uint32_t stream, uint32_t thread) {
    return zoe_map_get(&accumulator->shared->group_by_thread, zoe_pack_u32_pair(stream, thread));
}

bool zoe_accumulator_enter_thread(zoe_accumulator *accumulator, uint32_t stream, uint32_t thread) {
    uint64_t group =
        zoe_map_get(&accumulator->shared->group_by_thread, zoe_pack_u32_pair(stream, thread));
    ZOE_ASSERT(group != 0);
    zoe_accumulator_node *root = zoe_accumulator_get_root(accumulator, (uint32_t)group - 1);
    accumulator->levels[0].parent_id = root ? root->id : 0;
    accumulator->stream = stream;
    accumulator->thread = thread;
    accumulator->origin_ns = 0;
    accumulator->failed |= !root;
    return root;
}

zoe_accumulator_node *zoe_accumulator_find_uncached_node(zoe_accumulator *accumulator,
                                                         const zoe_zone_level *level,
                                                         uint32_t site) {
    zoe_accumulator_node *node =
        zoe_map_get_pointer(&accumulator->children, zoe_pack_u32_pair(level->parent_id, site));
    node = node ? node
                : zoe_accumulator_get_child(accumulator, level->parent_id,
                                            (uint32_t)(level - accumulator->levels),
                                            accumulator->stream, site, ZOE_KIND_CPU);
    accumulator->cache[site] =
        (zoe_accumulator_cache_entry){.parent = node ? level->parent_id : 0, .node = node};
    accumulator->failed |= !node;
    return node;
}

bool zoe_accumulator_add_extreme(zoe_accumulator *accumulator, zoe_accumulator_node *node,
                                 int64_t start_ns, int64_t time_ns) {
    zoe_zone_instance instance = {accumulator->origin_ns + start_ns, accumulator->stream,
                                  accumulator->thread, node->site};
    /* Flushes `pending_counter`, since the buckets may be reallocated. */
    zoe_increment_deferred(&accumulator->pending_counter, &accumulator->dummy_counter);
    accumulator->failed |=
        !zoe_accumulator_add_duration(accumulator, node->row, ZOE_MAX(time_ns, 0), instance);
    return !accumulator->failed;
}

/* Returns the level of `zone`, or nullptr when memory runs out. */
static inline const zoe_zone_level *enter_zone(zoe_accumulator *accumulator, const zoe_zone *zone) {
    zoe_zone_level *level = &accumulator->levels[zone->depth];
    return zoe_accumulator_begin_zone(accumulator, accumulator->cache, level, zone->site) ? level
                                                                                          : nullptr;
}

/* Each of the three loads from a site to its row may miss the cache, so they are prefetched. GCC
 * drops a call to a function that only prefetches, unless it is inlined first. */
ZOE_ALWAYS_INLINE void prefetch_nodes(const zoe_accumulator *accumulator, const zoe_zone *zone) {
    __builtin_prefetch(&accumulator->cache[zone[3 * PREFETCH_DISTANCE].site]);
    __builtin_prefetch(accumulator->cache[zone[2 * PREFETCH_DISTANCE].site].node);
    const zoe_accumulator_node *node = accumulator->cache[zone[PREFETCH_DISTANCE].site].node;
    if (node) {
        __builtin_prefetch(&node->id);
        __builtin_prefetch(node->row);
        __builtin_prefetch(&node->row->recursion.outermost);
    }
}

__attribute__((noinline)) static bool add_decoded_run(zoe_accumulator *accumulator,
                                                      const zoe_run *run, const zoe_zone *zones) {
    /* Ends are compared as unsigned, which puts ZOE_STILL_OPEN after every scope. */
    uint64_t first_ns = (uint64_t)accumulator->shared->scope->start_ns + 1;
    int64_t last_ns = accumulator->shared->scope->end_ns;
    size_t end = (size_t)run->first_zone + run->before_count + run->begun;
    for (size_t i = run->first_zone; i < end && zones[i].start_ns <= last_ns; i++) {
        const zoe_zone *zone = &zones[i];
        if ((uint64_t)zone->end_ns < first_ns) {
            continue;
        }
        if (accumulator->node_count > NODES_IN_CACHE && end - i > 3 * PREFETCH_DISTANCE) {
            prefetch_nodes(accumulator, zone);
        }
        const zoe_zone_level *level = enter_zone(accumulator, zone);
        if (!level) {
            return false;
        }
        if ((uint64_t)zone->end_ns > (uint64_t)last_ns) {
            continue;
        }
        int64_t time_ns = ZOE_MAX(zone->end_ns - zone->start_ns, 0);
        zoe_accumulator_node *node = zoe_get_level_node(level);
        zoe_accumulator_add_call(node,
                                 (zoe_zone_time){(uint64_t)time_ns, (uint64_t)zone->children_ns},
                                 level->is_recursive);
        if (accumulator->slices.count) {
            const zoe_zone_slice *slice = &accumulator->slices.items[i];
            time_ns = zoe_zone_sums_join_slice(&node->sums, slice, time_ns);
            if (slice->suspended) {
                continue;
            }
            node->suspended_ns += (uint64_t)slice->waited_ns;
        }
        if (!zoe_accumulator_add_to_histogram(accumulator, node, zone->start_ns, time_ns)) {
            return false;
        }
    }
    return true;
}

/* Fills `node_by_zone` for `run`, for records that refer to a zone by index. */
static bool find_nodes(zoe_accumulator *accumulator, const zoe_run *run, const zoe_zone *zones) {
    size_t count = (size_t)run->before_count + run->begun;
    bool found = zoe_array_resize(&accumulator->node_by_zone, count);
    for (size_t i = 0; found && i < count; i++) {
        const zoe_zone_level *level = enter_zone(accumulator, &zones[run->first_zone + i]);
        accumulator->node_by_zone.items[i] = level ? zoe_get_level_node(level) : nullptr;
        found = level != nullptr;
    }
    return found;
}

static bool add_allocations(zoe_accumulator *accumulator, uint32_t stream, zoe_events *events) {
    zoe_record_reader reader;
    zoe_record record;
    const zoe_run *indexed_run = nullptr;
    bool is_in_scope = false;
    bool readable = zoe_events_read_records(events, &reader);
    while (readable &&
           zoe_record_read_next_of_types(&reader, ZOE_RECORD_BIT(ZOE_RECORD_ALLOCATE), &record)) {
        if (!zoe_scope_has_time(accumulator->shared->scope, record.time_ns)) {
            continue;
        }
        const zoe_run *run = &events->directory.runs.items[record.run];
        if (run != indexed_run) {
            indexed_run = run;
            is_in_scope = has_thread(accumulator, stream, run->thread);
            if (is_in_scope && !(zoe_accumulator_enter_thread(accumulator, stream, run->thread) &&
                                 find_nodes(accumulator, run, events->zones.items))) {
                return false;
            }
        }
        if (is_in_scope) {
            zoe_accumulator_node *node =
                record.zone < accumulator->node_by_zone.count
                    ? accumulator->node_by_zone.items[record.zone]
                    : &accumulator->nodes[accumulator->levels[0].parent_id];
            node->allocations++;
            node->allocated_bytes += record.fields[ZOE_MEMORY_BYTES];
        }
    }
    return true;
}

/* Whether every zone of the chunk is in the scope, with no slices or allocations to attribute. */
static bool is_fast_path_chunk(const zoe_accumulator *accumulator, const zoe_chunk_entry *entry,
                               const zoe_directory *directory) {
    const zoe_scope *scope = accumulator->shared->scope;
    bool is_fast_path = !(entry->record_types &
                          (ZOE_RECORD_BIT(ZOE_RECORD_SLICE) | ZOE_RECORD_BIT(ZOE_RECORD_ALLOCATE)));
    for (size_t i = 0; is_fast_path && i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        is_fast_path =
            !run->zone_events || (run->start_ns > scope->start_ns && run->end_ns <= scope->end_ns &&
                                  has_thread(accumulator, entry->stream, run->thread));
    }
    return is_fast_path;
}

bool zoe_accumulator_add_chunk(void *context, const zoe_chunk_entry *entry, zoe_events *events) {
    zoe_accumulator *accumulator = context;
    bool is_fast_path = accumulator->node_count <= NODES_IN_CACHE &&
                        is_fast_path_chunk(accumulator, entry, &events->directory);
    bool intact = is_fast_path
                      ? zoe_accumulator_add_complete_chunk(accumulator, entry->stream, events)
                      : zoe_events_ensure_zones(events);
    if (!intact && !accumulator->failed) {
        zoe_capture_count_damage(accumulator->shared->scope->capture, entry);
    }
    if (is_fast_path || !intact) {
        return !accumulator->failed;
    }
    bool ok = zoe_events_read_slices(events, entry->record_types, &accumulator->slices);
    for (size_t i = 0; ok && i < events->directory.runs.count; i++) {
        const zoe_run *run = &events->directory.runs.items[i];
        if (run->zone_events && has_thread(accumulator, entry->stream, run->thread)) {
            ok = zoe_accumulator_enter_thread(accumulator, entry->stream, run->thread) &&
                 add_decoded_run(accumulator, run, events->zones.items);
        }
    }
    return ok && (!(entry->record_types & ZOE_RECORD_BIT(ZOE_RECORD_ALLOCATE)) ||
                  add_allocations(accumulator, entry->stream, events));
}

typedef struct scope_boundary {
    zoe_accumulator *accumulator;
    bool is_start;
} scope_boundary;

static bool add_boundary_zones(void *context, uint32_t stream, uint32_t thread,
                               const zoe_zone *zones, size_t count) {
    const scope_boundary *boundary = context;
    zoe_accumulator *accumulator = boundary->accumulator;
    if (!has_thread(accumulator, stream, thread) ||
        !zoe_accumulator_enter_thread(accumulator, stream, thread)) {
        return !accumulator->failed;
    }
    uint64_t sign = boundary->is_start ? UINT64_MAX : 1;
    for (size_t i = 0; i < ZOE_MIN(count, ZOE_MAX_DEPTH); i++) {
        const zoe_zone_level *level = enter_zone(accumulator, &zones[i]);
        if (!level) {
            return false;
        }
        zoe_accumulator_node *node = zoe_get_level_node(level);
        uint64_t time_ns = (uint64_t)(zones[i].end_ns - zones[i].start_ns);
        node->open += !boundary->is_start && time_ns;
        node->clipped_ns += sign * time_ns;
        node->sums.children_ns += sign * (uint64_t)zones[i].children_ns;
        zoe_add_recursive_time(level->recursion, level->is_recursive, sign * time_ns);
        if (!node->row->seen) {
            node->row->worst =
                (zoe_zone_instance){zones[i].start_ns, stream, thread, zones[i].site};
        }
    }
    return true;
}

bool zoe_accumulator_clip_to_scope(zoe_accumulator *accumulator) {
    const zoe_scope *scope = accumulator->shared->scope;
    return zoe_scan_open_zones(scope, scope->end_ns, add_boundary_zones,
                               &(scope_boundary){accumulator, false}) &&
           (scope->start_ns < 0 || zoe_scan_open_zones(scope, scope->start_ns, add_boundary_zones,
                                                       &(scope_boundary){accumulator, true}));
}
