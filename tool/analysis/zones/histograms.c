/* With very many names, those with the most self time are known only after the first pass. A second
 * pass builds their histograms. */
#include "tool/analysis/zones/accumulator.h"

typedef ZOE_ARRAY(zoe_zone_row *) row_list;

typedef struct histogram_collector {
    const zoe_scope *scope;
    const uint16_t *slots;     /* by zoe_make_row_key: 1 + an index, or 0 */
    zoe_histogram *histograms; /* by that index */
    zoe_zone_slices slices;
} histogram_collector;

static uint16_t get_histogram_slot(const histogram_collector *self, uint32_t stream, uint32_t site,
                                   uint32_t kind) {
    return self->slots[zoe_get_site_row_key(self->scope, stream, site, kind)];
}

static bool add_zones(void *context, const zoe_chunk_entry *entry, zoe_events *events) {
    histogram_collector *self = context;
    bool ok = zoe_events_read_slices(events, entry->record_types, &self->slices);
    for (size_t i = 0; ok && i < events->directory.runs.count; i++) {
        const zoe_run *run = &events->directory.runs.items[i];
        if (!zoe_scope_has_thread(self->scope, entry->stream, run->thread)) {
            continue;
        }
        size_t end = (size_t)run->first_zone + run->before_count + run->begun;
        for (size_t j = run->first_zone; ok && j < end; j++) {
            const zoe_zone *zone = &events->zones.items[j];
            uint16_t slot = get_histogram_slot(self, entry->stream, zone->site, ZOE_KIND_CPU);
            if (!slot || zone->end_ns == ZOE_STILL_OPEN ||
                !zoe_scope_has_time(self->scope, zone->end_ns)) {
                continue;
            }
            zoe_zone_slice slice = self->slices.count ? self->slices.items[j] : (zoe_zone_slice){0};
            int64_t time_ns = ZOE_MAX(zone->end_ns - zone->start_ns, 0) + slice.earlier_ns;
            ok = slice.suspended || zoe_histogram_add(&self->histograms[slot - 1], time_ns);
        }
    }
    return ok;
}

static bool add_span(void *context, const zoe_record_context *source, const zoe_record *record) {
    histogram_collector *self = context;
    uint16_t slot = get_histogram_slot(self, source->stream,
                                       zoe_get_field_id(record, ZOE_SPAN_SITE), ZOE_KIND_GPU);
    return !slot || !zoe_scope_has_span(self->scope, source->stream, record) ||
           !zoe_scope_has_queue(self->scope, source->stream,
                                zoe_get_field_id(record, ZOE_SPAN_TRACK)) ||
           zoe_histogram_add(&self->histograms[slot - 1],
                             zoe_get_field_ns(record, ZOE_SPAN_DURATION_NS));
}

static bool add_spans(void *context) {
    return zoe_scan_gpu_records(((histogram_collector *)context)->scope,
                                ZOE_RECORD_BIT(ZOE_RECORD_GPU_SPAN), add_span, context);
}

static bool read_calls(const zoe_scope *scope, const row_list *rows, const uint16_t *slots) {
    histogram_collector collectors[ZOE_SCAN_WORKERS];
    zoe_zone_scan scan = {.visit = add_zones, .prelude = add_spans};
    bool ok = true;
    for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
        collectors[i] =
            (histogram_collector){scope, slots, calloc(rows->count, sizeof(zoe_histogram))};
        scan.contexts[i] = &collectors[i];
        ok = ok && collectors[i].histograms;
        for (size_t j = 0; ok && j < rows->count; j++) {
            collectors[i].histograms[j].coarse = true;
        }
    }
    ok = ok && zoe_scan_zones(scope, &scan);
    for (size_t j = 0; ok && j < rows->count; j++) {
        rows->items[j]->times = (zoe_histogram){.coarse = true};
    }
    for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
        for (size_t j = 0; collectors[i].histograms && j < rows->count; j++) {
            zoe_histogram *worker_histogram = &collectors[i].histograms[j];
            ok = ok && zoe_histogram_merge(&rows->items[j]->times, worker_histogram);
            zoe_histogram_free(worker_histogram);
        }
        free(collectors[i].histograms);
        zoe_array_free(&collectors[i].slices);
    }
    return ok;
}

bool zoe_complete_histograms(const zoe_scope *scope, zoe_profile *profile) {
    row_list incomplete_rows = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < ZOE_MIN(profile->rows.count, ZOE_PROFILE_HISTOGRAMS); i++) {
        zoe_zone_row *row = &profile->rows.items[i];
        ok = !row->times.count || row->times.buckets || zoe_array_push(&incomplete_rows, row);
    }
    if (ok && incomplete_rows.count) {
        uint16_t *slots = calloc(zoe_count_row_keys(scope->capture), sizeof *slots);
        for (size_t i = 0; slots && i < incomplete_rows.count; i++) {
            slots[incomplete_rows.items[i]->key] = (uint16_t)(i + 1);
        }
        ok = slots && read_calls(scope, &incomplete_rows, slots);
        free(slots);
    }
    zoe_array_free(&incomplete_rows);
    return ok;
}
