/* The CPU and GPU zones with the most self time. */
#include "core/base/allocator.h"
#include "core/client/emit.h"
#include "core/live/components.h"
#include "core/os/assert.h"
#include "core/os/clock.h"

constexpr int64_t RECENT_NS = 500 * ZOE_NS_PER_MS;

static zoe_snapshot_buffer snapshots[2][2]; /* by kind and period */
static _Atomic bool is_requested;

bool zoe_live_zones_are_requested(void) {
    return atomic_load(&is_requested);
}

static zoe_live_zone_row *add_site(zoe_zone_table *table, uint32_t site) {
    const zoe_interner_entry *definition = zoe_get_definition(site, ZOE_DEFINITION_SITE);
    size_t site_count = ZOE_MAX(table->row_by_site.count, (size_t)site + 1);
    if (!definition || !zoe_array_resize(&table->row_by_site, site_count) ||
        !zoe_array_reserve(&table->rows, table->rows.count + 1) ||
        !(table->names.arena ||
          zoe_interner_init(&table->names, ZOE_DEFINITION_ID_BITS, ZOE_DEFINITION_BYTES))) {
        return &table->fallback_row;
    }
    /* Allocated before the insertion, so that every id in `names` has a row. */
    zoe_live_zone_row *row = zoe_allocate(sizeof *row);
    zoe_interner_key key = {{0}, zoe_slice_from_text(definition->text, definition->length)};
    uint32_t id = row ? zoe_interner_insert(&table->names, &key) : 0;
    ZOE_ASSERT(id <= table->rows.count + 1);
    if (id > table->rows.count) {
        *row = (zoe_live_zone_row){.recursion.outermost = table->levels, .site = site};
        table->rows.items[table->rows.count++] = row;
    } else {
        zoe_deallocate(row);
    }
    return id ? table->row_by_site.items[site] = table->rows.items[id - 1] : &table->fallback_row;
}

ZOE_ALWAYS_INLINE zoe_live_zone_row *find_row(const zoe_zone_table *table, uint32_t site) {
    return ZOE_UNLIKELY(site >= table->row_by_site.count) ? nullptr
                                                          : table->row_by_site.items[site];
}

ZOE_ALWAYS_INLINE zoe_live_zone_row *find_or_add_row(zoe_zone_table *table, uint32_t site) {
    zoe_live_zone_row *row = find_row(table, site);
    return ZOE_UNLIKELY(!row) ? add_site(table, site) : row;
}

ZOE_ALWAYS_INLINE void add_call(zoe_live_zone_row *row, zoe_zone_time time, bool is_recursive) {
    zoe_add_recursive_time(&row->recursion, is_recursive, time.duration_ns);
    zoe_zone_sums_add_call(&row->sums, time);
    if (ZOE_UNLIKELY((int64_t)time.duration_ns > row->max_ns)) {
        row->max_ns = (int64_t)time.duration_ns;
    }
}

typedef struct live_run_state {
    zoe_zone_table *table;
    zoe_zone_level *top;
    int64_t window_ns; /* relative to the run's start, like the visitors' times */
} live_run_state;

ZOE_ALWAYS_INLINE bool visit_begin(void *context, size_t, uint32_t site, int64_t start_ns) {
    live_run_state *self = context;
    zoe_live_zone_row *row = find_or_add_row(self->table, site);
    zoe_zone_level_set_name(zoe_push_zone(&self->top, start_ns), &row->recursion);
    return true;
}

ZOE_ALWAYS_INLINE bool visit_end(void *context, size_t, int64_t end_ns) {
    live_run_state *self = context;
    zoe_zone_time time = zoe_pop_zone(&self->top, end_ns);
    if (!ZOE_UNLIKELY(end_ns <= self->window_ns)) {
        add_call((zoe_live_zone_row *)self->top->recursion, time, self->top->is_recursive);
    }
    return true;
}

ZOE_ALWAYS_INLINE bool visit_leaf(void *context, size_t, uint32_t site, int64_t start_ns,
                                  int64_t end_ns) {
    live_run_state *self = context;
    zoe_live_zone_row *row = find_or_add_row(self->table, site);
    zoe_zone_time time = zoe_finish_leaf_zone(self->top, start_ns, end_ns);
    if (!ZOE_UNLIKELY(end_ns <= self->window_ns)) {
        add_call(row, time, zoe_detect_recursion(&row->recursion, self->top));
    }
    return true;
}

static bool allocate_levels(zoe_zone_table *table) {
    if (!table->levels) {
        table->levels = zoe_allocate_zeroed(ZOE_ZONE_LEVEL_COUNT, sizeof *table->levels);
        table->fallback_row.recursion.outermost = table->levels;
    }
    return table->levels;
}

void zoe_live_zones_add(zoe_live_zones *zones, zoe_events *events, int64_t window_ns) {
    zoe_zone_table *table = &zones->tables[ZOE_ZONES_CPU];
    const zoe_directory *directory = &events->directory;
    zoe_zone_streams streams;
    if (!allocate_levels(table) || !zoe_events_open_zone_streams(events, &streams)) {
        return;
    }
    for (size_t i = 0; i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        live_run_state self = {table, table->levels, window_ns - run->start_ns};
        zoe_accumulate_run(directory, run, &streams, ZOE_DELTAS_SHORT, &self.top, &self,
                           visit_begin, visit_end, visit_leaf);
    }
}

/* Spans arrive in pre-order, each with its depth. */
static void add_span(zoe_zone_table *table, const uint64_t *fields, int64_t window_ns) {
    if (!allocate_levels(table)) {
        return;
    }
    size_t depth = ZOE_MIN(table->span_depth, fields[ZOE_SPAN_DEPTH]);
    table->span_depth = ZOE_MIN(depth + 1, ZOE_MAX_DEPTH);
    zoe_live_zone_row *row = find_or_add_row(table, (uint32_t)fields[ZOE_SPAN_SITE]);
    zoe_zone_level_set_name(&table->levels[depth], &row->recursion);
    if ((int64_t)(fields[ZOE_SPAN_START_NS] + fields[ZOE_SPAN_DURATION_NS]) > window_ns) {
        add_call(row, (zoe_zone_time){fields[ZOE_SPAN_DURATION_NS], fields[ZOE_SPAN_CHILDREN_NS]},
                 table->levels[depth].is_recursive);
    }
}

static void join_slice(zoe_zone_table *table, zoe_events *events, const zoe_record *record) {
    if (!events->zones.count && !zoe_events_read_zones(events)) {
        return;
    }
    size_t index = (size_t)events->directory.runs.items[record->run].first_zone + record->zone;
    const zoe_zone *zone = index < events->zones.count ? &events->zones.items[index] : nullptr;
    zoe_live_zone_row *row = zone ? find_row(table, zone->site) : nullptr;
    if (row) {
        zoe_zone_slice slice = zoe_zone_slice_from_record(record);
        int64_t call_ns =
            zoe_zone_sums_join_slice(&row->sums, &slice, zone->end_ns - zone->start_ns);
        row->max_ns = ZOE_MAX(row->max_ns, call_ns);
    }
}

void zoe_live_zones_add_record(zoe_live_zones *zones, zoe_events *events, const zoe_record *record,
                               int64_t window_ns) {
    const uint64_t *fields = record->fields;
    if (record->type == ZOE_RECORD_GPU_SPAN) {
        add_span(&zones->tables[ZOE_ZONES_GPU], fields, window_ns);
    } else if (record->type == ZOE_RECORD_SLICE && record->time_ns > window_ns) {
        join_slice(&zones->tables[ZOE_ZONES_CPU], events, record);
    } else if ((record->type == ZOE_RECORD_FRAME_MARK || record->type == ZOE_RECORD_FRAME_END) &&
               fields[ZOE_MARK_SET] == ZOE_MAIN_FRAMES && record->time_ns > window_ns) {
        zones->frames[ZOE_PERIOD_WINDOW]++;
        zones->frames[ZOE_PERIOD_RECENT]++;
    }
}

static void clear_period(zoe_live_zones *zones, zoe_period period) {
    zones->frames[period] = 0;
    for (size_t kind = 0; kind < ZOE_COUNT_OF(zones->tables); kind++) {
        for (size_t i = 0; i < zones->tables[kind].rows.count; i++) {
            zones->tables[kind].rows.items[i]->periods[period] = (zoe_period_totals){0};
        }
    }
}

static void flush_sums(zoe_live_zones *zones) {
    for (size_t kind = 0; kind < ZOE_COUNT_OF(zones->tables); kind++) {
        for (size_t i = 0; i < zones->tables[kind].rows.count; i++) {
            zoe_live_zone_row *row = zones->tables[kind].rows.items[i];
            if (!row->sums.call_count && !row->max_ns) {
                continue;
            }
            for (size_t period = 0; period < ZOE_COUNT_OF(row->periods); period++) {
                zoe_period_totals *totals = &row->periods[period];
                totals->count += row->sums.call_count;
                totals->total_ns += (int64_t)(row->sums.total_ns - row->recursion.recursive_ns);
                totals->self_ns += (int64_t)zoe_zone_sums_get_self_ns(&row->sums);
                totals->max_ns = ZOE_MAX(totals->max_ns, row->max_ns);
            }
            row->sums = (zoe_zone_sums){0};
            row->recursion.recursive_ns = 0;
            row->max_ns = 0;
        }
    }
}

static void publish_period(const zoe_live_zones *zones, zoe_period period, int64_t generation) {
    for (size_t kind = 0; kind < ZOE_COUNT_OF(zones->tables); kind++) {
        zoe_zone_stats top[ZOE_STATS_MAX_ZONES + 1];
        size_t count = 0;
        for (size_t i = 0; i < zones->tables[kind].rows.count; i++) {
            const zoe_live_zone_row *row = zones->tables[kind].rows.items[i];
            const zoe_period_totals *sums = &row->periods[period];
            size_t index = count;
            for (; sums->count && index && top[index - 1].self_ns < sums->self_ns; index--) {
                top[index] = top[index - 1];
            }
            if (sums->count && index < ZOE_STATS_MAX_ZONES) {
                const zoe_interner_entry *site = zoe_get_definition(row->site, ZOE_DEFINITION_SITE);
                top[index] = (zoe_zone_stats){
                    site->text,  site->numbers[2], site->numbers[3], zones->frames[period],
                    sums->count, sums->total_ns,   sums->self_ns,    sums->max_ns};
                count = ZOE_MIN(count + 1, ZOE_STATS_MAX_ZONES);
            }
        }
        zoe_snapshot_buffer_publish(&snapshots[kind][period], generation, top, count, sizeof *top);
    }
}

void zoe_live_zones_reset(zoe_live_zones *zones) {
    flush_sums(zones);
    clear_period(zones, ZOE_PERIOD_WINDOW);
}

void zoe_live_zones_publish(zoe_live_zones *zones, int64_t window_ns, int64_t now_ns) {
    flush_sums(zones);
    publish_period(zones, ZOE_PERIOD_WINDOW, window_ns);
    if (now_ns - zones->recent_start_ns >= RECENT_NS) {
        publish_period(zones, ZOE_PERIOD_RECENT, 0);
        clear_period(zones, ZOE_PERIOD_RECENT);
        zones->recent_start_ns = now_ns;
    }
}

void zoe_live_zones_free(zoe_live_zones *zones) {
    for (size_t kind = 0; kind < ZOE_COUNT_OF(zones->tables); kind++) {
        for (size_t i = 0; i < zones->tables[kind].rows.count; i++) {
            zoe_deallocate(zones->tables[kind].rows.items[i]);
        }
        zoe_array_free(&zones->tables[kind].rows);
        zoe_array_free(&zones->tables[kind].row_by_site);
        zoe_deallocate(zones->tables[kind].levels);
        zoe_interner_free(&zones->tables[kind].names);
    }
}

size_t zoe_stats_zones(zoe_zone_kind kind, zoe_period period, zoe_zone_stats *zones,
                       size_t capacity) {
    int64_t window_ns = zoe_live_mark_polled();
    if (!atomic_load(&is_requested)) {
        atomic_store(&is_requested, true);
    }
    bool is_recent = period == ZOE_PERIOD_RECENT;
    return zoe_snapshot_buffer_read(&snapshots[kind == ZOE_ZONES_GPU][is_recent],
                                    is_recent ? 0 : window_ns, ZOE_SNAPSHOT_BUFFER_FIRST, zones,
                                    capacity, sizeof *zones);
}
