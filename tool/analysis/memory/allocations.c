/* Another thread may free a block, so the records of each drain pass are sorted by time and then
 * replayed against the set of live blocks. */
#include "tool/analysis/memory/allocations.h"

#include "core/format/probe_records.h"
#include "tool/analysis/scan/keyed_array.h"
#include "tool/analysis/scan/scan.h"
#include "tool/analysis/scan/time_order.h"

/* A live block is packed into 64 bits: BLOCK_IS_LIVE, BLOCK_IN_SCOPE, its site and its size. */
constexpr uint64_t BLOCK_IS_LIVE = 1u;
constexpr uint64_t BLOCK_IN_SCOPE = 2u;
constexpr int SITE_SHIFT = 2;
constexpr int BYTES_SHIFT = SITE_SHIFT + ZOE_DEFINITION_ID_BITS;

#define MEMORY_RECORDS                                                       \
    (ZOE_RECORD_BIT(ZOE_RECORD_ALLOCATE) | ZOE_RECORD_BIT(ZOE_RECORD_FREE) | \
     ZOE_RECORD_BIT(ZOE_RECORD_FREE_ALL))

typedef struct pool_state {
    zoe_pool_row row;
    zoe_map live; /* by address */
    uint64_t live_bytes;
    uint64_t frame; /* the frame that `in_frame` covers */
    zoe_allocation_totals in_frame;
} pool_state;

typedef struct memory_event {
    int64_t time_ns;
    uint64_t address;
    uint64_t block; /* 0 for a free */
    uint32_t pool_index;
    bool frees_all;
} memory_event;

typedef struct pending_pass {
    int64_t pass_ns; /* the start of the drain pass that produced `events` */
    ZOE_ARRAY(memory_event) events;
} pending_pass;

typedef struct replay_state {
    const zoe_scope *scope;
    ZOE_ARRAY(pool_state) pools;
    zoe_map pool_index; /* by stream and name; the index + 1 */
    ZOE_ARRAY(pending_pass) streams;

    /* Cached for the latest record. */
    uint32_t stream;
    uint64_t chunk; /* identified by its `events_before` */
    bool has_zones;
    uint32_t thread;
    bool is_thread_in_scope;

    zoe_frame_iterator iterator;
    zoe_frame frame; /* the first that has not ended yet */
    uint64_t frame_count;
} replay_state;

static uint64_t get_block_bytes(uint64_t block) {
    return block >> BYTES_SHIFT;
}

static void add_block(zoe_allocation_totals *blocks, uint64_t block) {
    blocks->count++;
    blocks->bytes += get_block_bytes(block);
}

static void advance_to_frame(replay_state *self, int64_t time_ns) {
    while (self->frame.end_ns < time_ns) {
        if (zoe_scope_next_timed_frame(self->scope, &self->iterator, &self->frame)) {
            self->frame_count++;
        } else {
            self->frame.start_ns = self->frame.end_ns = INT64_MAX;
        }
    }
}

static void count_in_frame(replay_state *self, pool_state *pool, const memory_event *event) {
    advance_to_frame(self, event->time_ns);
    if (event->time_ns < self->frame.start_ns) {
        return;
    }
    if (pool->frame != self->frame.number) {
        pool->frame = self->frame.number;
        pool->in_frame = (zoe_allocation_totals){0};
    }
    add_block(&pool->in_frame, event->block);
    add_block(&pool->row.in_frames, event->block);
    if (pool->in_frame.count > pool->row.busiest.count) {
        pool->row.busiest = pool->in_frame;
        pool->row.busiest_frame = pool->frame;
    }
}

static void update_peak(const replay_state *self, pool_state *pool, int64_t time_ns) {
    if (time_ns > self->scope->start_ns && pool->live_bytes > pool->row.peak_bytes) {
        pool->row.peak_bytes = pool->live_bytes;
        pool->row.peak_ns = time_ns;
    }
}

static bool replay_event(void *context, const void *item) {
    replay_state *self = context;
    const memory_event *event = item;
    pool_state *pool = &self->pools.items[event->pool_index];
    /* The bytes that were live at the start of the scope may be the peak. */
    if (!pool->row.peak_bytes && event->time_ns > self->scope->start_ns) {
        update_peak(self, pool, self->scope->start_ns + 1);
    }
    if (event->frees_all) {
        zoe_map_free(&pool->live);
        pool->live_bytes = 0;
        return true;
    }
    /* An address that is allocated again was freed, even if that was not recorded. */
    pool->live_bytes +=
        get_block_bytes(event->block) - get_block_bytes(zoe_map_get(&pool->live, event->address));
    if (!event->block) {
        zoe_map_remove(&pool->live, event->address);
        return true;
    }
    update_peak(self, pool, event->time_ns);
    if (event->block & BLOCK_IN_SCOPE) {
        add_block(&pool->row.allocated, event->block);
        if (pool->row.stream == self->scope->stream) {
            count_in_frame(self, pool, event);
        }
    }
    return zoe_map_put(&pool->live, event->address, event->block);
}

static bool replay_pass(replay_state *self, pending_pass *state) {
    size_t count = state->events.count;
    state->events.count = 0;
    return zoe_visit_by_time(state->events.items, count, sizeof(memory_event), replay_event, self);
}

/* The index + 1, or 0 when memory runs out. */
static uint32_t find_or_add_pool(replay_state *self, uint32_t stream, uint32_t name) {
    uint64_t pool_number = zoe_map_get(&self->pool_index, zoe_pack_u32_pair(stream, name));
    if (pool_number) {
        return (uint32_t)pool_number;
    }
    const zoe_capture_stream *capture_stream = zoe_scope_get_stream(self->scope, stream);
    pool_state added = {
        {zoe_get_definition_text(capture_stream, name, ZOE_DEFINITION_TEXT), stream}};
    bool ok = zoe_array_push(&self->pools, added) &&
              zoe_map_put(&self->pool_index, zoe_pack_u32_pair(stream, name), self->pools.count);
    return ok ? (uint32_t)self->pools.count : 0;
}

static uint64_t encode_block(replay_state *self, const zoe_record_context *source,
                             const zoe_record *record) {
    const zoe_scope *scope = self->scope;
    uint64_t bytes = ZOE_MIN(record->fields[ZOE_MEMORY_BYTES], UINT64_MAX >> BYTES_SHIFT);
    uint64_t block = bytes << BYTES_SHIFT | BLOCK_IS_LIVE;
    if (record->time_ns <= scope->start_ns) {
        return block;
    }
    zoe_events *events = source->events;
    if (source->stream != self->stream || source->run->thread != self->thread) {
        self->is_thread_in_scope = zoe_scope_has_thread(scope, source->stream, source->run->thread);
    }
    if (source->stream != self->stream || events->directory.events_before != self->chunk) {
        self->has_zones = true;
    }
    /* `chunk` may not be unique, so it only avoids decoding a corrupt chunk again. */
    self->has_zones = self->has_zones && zoe_events_ensure_zones(events);
    self->stream = source->stream;
    self->thread = source->run->thread;
    self->chunk = events->directory.events_before;

    uint32_t site = self->has_zones && record->zone != ZOE_NO_ZONE
                        ? events->zones.items[source->run->first_zone + record->zone].site
                        : 0;
    const zoe_capture_stream *stream = zoe_scope_get_stream(scope, source->stream);
    bool is_in_scope =
        self->is_thread_in_scope &&
        (!scope->name || zoe_matches_pattern(scope->name, zoe_get_definition_text(
                                                              stream, site, ZOE_DEFINITION_SITE)));
    return block | (site % ZOE_MAX_DEFINITIONS) << SITE_SHIFT | (is_in_scope ? BLOCK_IN_SCOPE : 0);
}

static bool collect_event(void *context, const zoe_record_context *source,
                          const zoe_record *record) {
    replay_state *self = context;
    if (record->time_ns > self->scope->end_ns) {
        return true;
    }
    pending_pass *state = &self->streams.items[source->stream];
    if (state->pass_ns != source->events->directory.start_ns && !replay_pass(self, state)) {
        return false;
    }
    state->pass_ns = source->events->directory.start_ns;
    uint32_t pool_number =
        find_or_add_pool(self, source->stream, zoe_get_field_id(record, ZOE_MEMORY_POOL));
    memory_event event = {record->time_ns, record->fields[ZOE_MEMORY_ADDRESS],
                          record->type == ZOE_RECORD_ALLOCATE ? encode_block(self, source, record)
                                                              : 0,
                          pool_number - 1, record->type == ZOE_RECORD_FREE_ALL};
    return pool_number && zoe_array_push(&state->events, event);
}

static bool list_unfreed(pool_state *pool, zoe_allocations *allocations) {
    zoe_map rows = {0}; /* by site; the index + 1 */
    bool ok = true;
    for (size_t i = 0; ok && i < pool->live.capacity; i++) {
        uint64_t block = pool->live.slots[i].value;
        uint32_t site = (block >> SITE_SHIFT) % ZOE_MAX_DEFINITIONS;
        if (!(block & BLOCK_IN_SCOPE)) {
            continue;
        }
        zoe_unfreed_row *row =
            zoe_array_find_or_add(&allocations->unfreed, &rows, site,
                                  (zoe_unfreed_row){pool->row.name, pool->row.stream, site});
        ok = row != nullptr;
        if (ok) {
            add_block(&row->blocks, block);
            add_block(&pool->row.never_freed, block);
        }
    }
    zoe_map_free(&rows);
    return ok;
}

static int compare_pools(const void *left, const void *right) {
    const zoe_pool_row *a = left;
    const zoe_pool_row *b = right;
    return ZOE_COMPARE(b->allocated.bytes, a->allocated.bytes);
}

static int compare_unfreed(const void *left, const void *right) {
    const zoe_unfreed_row *a = left;
    const zoe_unfreed_row *b = right;
    return a->blocks.bytes != b->blocks.bytes ? ZOE_COMPARE(b->blocks.bytes, a->blocks.bytes)
                                              : ZOE_COMPARE(a->site, b->site);
}

static bool finish_replay(replay_state *self, zoe_allocations *allocations) {
    bool ok = true;
    for (uint32_t i = 0; ok && i < self->streams.count; i++) {
        ok = replay_pass(self, &self->streams.items[i]);
    }
    if (self->pools.count) {
        advance_to_frame(self, INT64_MAX);
    }
    for (size_t i = 0; ok && i < self->pools.count; i++) {
        pool_state *pool = &self->pools.items[i];
        pool->row.frames = pool->row.stream == self->scope->stream ? self->frame_count : 0;
        ok = !pool->row.allocated.count ||
             (list_unfreed(pool, allocations) && zoe_array_push(&allocations->pools, pool->row));
    }
    zoe_array_sort(&allocations->pools, compare_pools);
    zoe_array_sort(&allocations->unfreed, compare_unfreed);
    return ok;
}

bool zoe_analyze_allocations(const zoe_scope *scope, zoe_allocations *allocations) {
    *allocations = (zoe_allocations){0};
    replay_state self = {scope, .stream = ZOE_ALL_STREAMS,
                         .iterator = zoe_scope_iterate_frames(scope), .frame.end_ns = -1};
    zoe_scope from_start = *scope;
    from_start.start_ns = -1;
    bool ok = zoe_array_resize(&self.streams, scope->capture->streams.count) &&
              zoe_scan_records(&from_start, &(zoe_record_scan){MEMORY_RECORDS, collect_event,
                                                               .context = &self}) &&
              finish_replay(&self, allocations);
    for (size_t i = 0; i < self.pools.count; i++) {
        zoe_map_free(&self.pools.items[i].live);
    }
    for (size_t i = 0; i < self.streams.count; i++) {
        zoe_array_free(&self.streams.items[i].events);
    }
    zoe_array_free(&self.pools);
    zoe_array_free(&self.streams);
    zoe_map_free(&self.pool_index);
    zoe_frame_iterator_free(&self.iterator);
    return ok;
}

void zoe_allocations_free(zoe_allocations *allocations) {
    zoe_array_free(&allocations->pools);
    zoe_array_free(&allocations->unfreed);
}
