#include "tool/analysis/zones/self_times.h"

#include "core/os/memory.h"
#include "core/statistics/zone_accumulator.h"
#include "tool/analysis/scan/scan.h"

typedef struct self_time_worker {
    const zoe_scope *scope;
    const size_t *first_sum; /* by stream */
    zoe_zone_sums *sums[2];  /* by kind */
    zoe_zone_level *levels;
    zoe_zone_slices slices;
    uint64_t sign; /* 1 or UINT64_MAX (-1), for the scope boundary being added */
    uint64_t lost_gpu_spans;
} self_time_worker;

/* All sites that the file does not define are site 0. */
static zoe_zone_sums *get_site_sums(const self_time_worker *self, uint32_t kind, uint32_t stream,
                                    uint32_t site) {
    size_t index = self->first_sum[stream] + site;
    return &self->sums[kind][index < self->first_sum[stream + 1] ? index : self->first_sum[stream]];
}

/* ---- Zones that end in the scope ---- */

typedef struct self_time_run_state {
    zoe_zone_level *top;
    zoe_zone_sums *sums; /* of one stream */
    size_t site_count;
    int64_t first_ns;  /* the first time in the scope, relative to the run's start */
    uint64_t range_ns; /* the length of the scope; 0 for an excluded thread */
} self_time_run_state;

ZOE_ALWAYS_INLINE zoe_zone_sums *get_run_sums(const self_time_run_state *self, uint32_t site) {
    return &self->sums[site < self->site_count ? site : 0];
}

ZOE_ALWAYS_INLINE bool is_in_scope(const self_time_run_state *self, int64_t end_ns) {
    return !ZOE_UNLIKELY((uint64_t)(end_ns - self->first_ns) >= self->range_ns);
}

ZOE_ALWAYS_INLINE bool visit_begin(void *context, size_t, uint32_t site, int64_t start_ns) {
    self_time_run_state *self = context;
    zoe_push_zone(&self->top, start_ns)->sums = get_run_sums(self, site);
    return true;
}

ZOE_ALWAYS_INLINE bool visit_end(void *context, size_t, int64_t end_ns) {
    self_time_run_state *self = context;
    zoe_zone_time time = zoe_pop_zone(&self->top, end_ns);
    if (is_in_scope(self, end_ns)) {
        zoe_zone_sums_add_call(self->top->sums, time);
    }
    return true;
}

ZOE_ALWAYS_INLINE bool visit_leaf(void *context, size_t, uint32_t site, int64_t start_ns,
                                  int64_t end_ns) {
    const self_time_run_state *self = context;
    zoe_zone_time time = zoe_finish_leaf_zone(self->top, start_ns, end_ns);
    if (is_in_scope(self, end_ns)) {
        zoe_zone_sums_add_call(get_run_sums(self, site), time);
    }
    return true;
}

static bool add_run(const self_time_worker *self, uint32_t stream, const zoe_directory *directory,
                    const zoe_run *run, zoe_zone_streams *zone_streams) {
    const zoe_scope *scope = self->scope;
    bool has_thread = zoe_scope_has_thread(scope, stream, run->thread);
    self_time_run_state state = {
        self->levels, get_site_sums(self, ZOE_KIND_CPU, stream, 0),
        self->first_sum[stream + 1] - self->first_sum[stream], scope->start_ns + 1 - run->start_ns,
        has_thread ? (uint64_t)scope->end_ns - (uint64_t)scope->start_ns : 0};
    return zoe_classify_deltas(zone_streams) == ZOE_DELTAS_SHORT
               ? zoe_accumulate_run(directory, run, zone_streams, ZOE_DELTAS_SHORT, &state.top,
                                    &state, visit_begin, visit_end, visit_leaf)
               : zoe_accumulate_run(directory, run, zone_streams, ZOE_DELTAS_LONG, &state.top,
                                    &state, visit_begin, visit_end, visit_leaf);
}

static void join_slices(const self_time_worker *self, uint32_t stream, const zoe_events *events) {
    for (size_t i = 0; self->slices.count && i < events->directory.runs.count; i++) {
        const zoe_run *run = &events->directory.runs.items[i];
        bool has_thread = zoe_scope_has_thread(self->scope, stream, run->thread);
        for (size_t k = 0; has_thread && k < (size_t)run->before_count + run->begun; k++) {
            const zoe_zone *zone = &events->zones.items[run->first_zone + k];
            if (zoe_scope_has_time(self->scope, zone->end_ns)) {
                zoe_zone_sums_join_slice(get_site_sums(self, ZOE_KIND_CPU, stream, zone->site),
                                         &self->slices.items[run->first_zone + k], 0);
            }
        }
    }
}

static bool add_chunk(void *context, const zoe_chunk_entry *entry, zoe_events *events) {
    self_time_worker *self = context;
    const zoe_directory *directory = &events->directory;
    zoe_zone_streams zone_streams;
    bool intact = (!(entry->record_types & ZOE_RECORD_BIT(ZOE_RECORD_SLICE)) ||
                   zoe_events_ensure_zones(events)) &&
                  zoe_events_open_zone_streams(events, &zone_streams);
    for (size_t i = 0; intact && i < directory->runs.count; i++) {
        intact = add_run(self, entry->stream, directory, &directory->runs.items[i], &zone_streams);
    }
    if (!intact) {
        zoe_capture_count_damage(self->scope->capture, entry);
        return true;
    }
    if (!zoe_events_read_slices(events, entry->record_types, &self->slices)) {
        return false;
    }
    join_slices(self, entry->stream, events);
    return true;
}

/* ---- Scope boundaries and GPU spans ---- */

static bool add_open_zones(void *context, uint32_t stream, uint32_t thread, const zoe_zone *zones,
                           size_t count) {
    const self_time_worker *self = context;
    bool has_thread = zoe_scope_has_thread(self->scope, stream, thread);
    for (const zoe_zone *zone = zones; has_thread && zone < zones + count; zone++) {
        zoe_zone_sums_add_time(
            get_site_sums(self, ZOE_KIND_CPU, stream, zone->site),
            (zoe_zone_time){self->sign * (uint64_t)(zone->end_ns - zone->start_ns),
                            self->sign * (uint64_t)zone->children_ns});
    }
    return true;
}

static bool add_boundary(self_time_worker *self, int64_t time_ns, uint64_t sign) {
    self->sign = sign;
    return time_ns < 0 || zoe_scan_open_zones(self->scope, time_ns, add_open_zones, self);
}

static bool add_gpu_record(void *context, const zoe_record_context *source,
                           const zoe_record *record) {
    self_time_worker *self = context;
    const zoe_scope *scope = self->scope;
    if (record->type == ZOE_RECORD_GPU_LOSS) {
        if (zoe_scope_has_loss(scope, source->stream, record) &&
            zoe_scope_has_queue(scope, source->stream,
                                zoe_get_field_id(record, ZOE_GPU_LOSS_TRACK))) {
            self->lost_gpu_spans += record->fields[ZOE_GPU_LOSS_COUNT];
        }
    } else if (zoe_scope_has_span(scope, source->stream, record) &&
               zoe_scope_has_queue(scope, source->stream,
                                   zoe_get_field_id(record, ZOE_SPAN_TRACK))) {
        zoe_zone_sums *sum = get_site_sums(self, ZOE_KIND_GPU, source->stream,
                                           zoe_get_field_id(record, ZOE_SPAN_SITE));
        int64_t duration_ns = zoe_get_field_ns(record, ZOE_SPAN_DURATION_NS);
        int64_t children_ns = ZOE_MIN(zoe_get_field_ns(record, ZOE_SPAN_CHILDREN_NS), duration_ns);
        zoe_zone_sums_add_call(sum, (zoe_zone_time){(uint64_t)duration_ns, (uint64_t)children_ns});
    }
    return true;
}

static bool add_boundaries_and_spans(void *context) {
    self_time_worker *self = context;
    uint64_t types = ZOE_RECORD_BIT(ZOE_RECORD_GPU_SPAN) | ZOE_RECORD_BIT(ZOE_RECORD_GPU_LOSS);
    return add_boundary(self, self->scope->end_ns, 1) &&
           add_boundary(self, self->scope->start_ns, UINT64_MAX) &&
           zoe_scan_gpu_records(self->scope, types, add_gpu_record, self);
}

/* ---- Results ---- */

static bool visit_sites(const self_time_worker *workers, uint32_t kind, uint32_t stream,
                        zoe_self_time_visitor *visit, void *context) {
    const zoe_scope *scope = workers->scope;
    const zoe_capture_stream *capture_stream = zoe_scope_get_stream(scope, stream);
    for (uint32_t site = 0; site < ZOE_MAX(capture_stream->site_names.count, 1); site++) {
        zoe_self_time time = {stream, site, kind};
        uint64_t self_ns = 0;
        for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
            const zoe_zone_sums *sums = get_site_sums(&workers[i], kind, stream, site);
            time.calls += sums->call_count;
            self_ns += zoe_zone_sums_get_self_ns(sums);
        }
        time.self_ns = ZOE_MAX((int64_t)self_ns, 0);
        if ((time.calls || time.self_ns) &&
            zoe_matches_pattern(
                scope->name,
                scope->capture->names.items[zoe_get_site_name_index(capture_stream, site)]) &&
            !visit(context, &time)) {
            return false;
        }
    }
    return true;
}

bool zoe_analyze_self_times(const zoe_scope *scope, zoe_self_time_visitor *visit, void *context,
                            uint64_t *lost_gpu_spans) {
    size_t stream_count = scope->capture->streams.count;
    size_t *first_sum = calloc(stream_count + 1, sizeof *first_sum);
    if (!first_sum) {
        return false;
    }
    for (uint32_t i = 0; i < stream_count; i++) {
        first_sum[i + 1] = first_sum[i] + zoe_scope_get_stream(scope, i)->site_names.count + 1;
    }
    /* Reserved, since most levels and most sums of GPU spans are never touched. */
    size_t site_count = first_sum[stream_count];
    size_t bytes =
        2 * site_count * sizeof(zoe_zone_sums) + ZOE_ZONE_LEVEL_COUNT * sizeof(zoe_zone_level);
    self_time_worker workers[ZOE_SCAN_WORKERS];
    zoe_zone_scan scan = {
        .visit = add_chunk, .prelude = add_boundaries_and_spans, .undecoded = true};
    bool ok = true;
    for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
        zoe_zone_sums *memory = zoe_os_reserve(bytes);
        workers[i] = memory ? (self_time_worker){scope,
                                                 first_sum,
                                                 {memory, memory + site_count},
                                                 (zoe_zone_level *)(memory + 2 * site_count)}
                            : (self_time_worker){0};
        scan.contexts[i] = &workers[i];
        ok = ok && memory;
    }
    ok = ok && zoe_scan_zones(scope, &scan);
    for (uint32_t i = 0; ok && i < stream_count; i++) {
        ok = visit_sites(workers, ZOE_KIND_CPU, i, visit, context) &&
             (!(zoe_scope_get_stream(scope, i)->record_types &
                ZOE_RECORD_BIT(ZOE_RECORD_GPU_SPAN)) ||
              visit_sites(workers, ZOE_KIND_GPU, i, visit, context));
    }
    *lost_gpu_spans += workers[0].lost_gpu_spans;
    for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
        zoe_os_release(workers[i].sums[0], bytes);
        zoe_array_free(&workers[i].slices);
    }
    free(first_sum);
    return ok;
}
