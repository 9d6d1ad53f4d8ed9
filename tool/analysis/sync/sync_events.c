#include "tool/analysis/sync/sync_events.h"

#include <zoe/locks.h>

#include "core/format/slices.h"
#include "tool/analysis/scan/time_order.h"

#define LOCK_RECORDS \
    (ZOE_RECORD_BIT(ZOE_RECORD_LOCK_ACQUIRED) | ZOE_RECORD_BIT(ZOE_RECORD_LOCK_RELEASED))
#define JOB_RECORDS                                                                   \
    (ZOE_RECORD_BIT(ZOE_RECORD_JOB_QUEUED) | ZOE_RECORD_BIT(ZOE_RECORD_JOB_STARTED) | \
     ZOE_RECORD_BIT(ZOE_RECORD_JOB_FINISHED) | ZOE_RECORD_BIT(ZOE_RECORD_JOB_AWAITED))
/* A drain pass over a queue of the default size has fewer, so this only bounds unusual files. */
constexpr size_t MAX_PENDING_EVENTS = (size_t)1 << 20;

typedef ZOE_ARRAY(zoe_sync_event) sync_event_list;

typedef struct sync_collector {
    const zoe_scope *scope;
    uint32_t stream;
    zoe_sync_event_visitor *visit;
    void *context;
    zoe_chunk_loader loader;
    zoe_zone_slices slices;
    sync_event_list pending;
} sync_collector;

static bool forward_event(void *context, const void *sync_event) {
    const sync_collector *self = context;
    return self->visit(self->context, sync_event);
}

static bool flush_events(sync_collector *self) {
    size_t count = self->pending.count;
    self->pending.count = 0;
    return zoe_visit_by_time(self->pending.items, count, sizeof(zoe_sync_event), forward_event,
                             self);
}

static zoe_sync_event parse_sync_event(const sync_collector *self, const zoe_run *run,
                                       const zoe_record *record) {
    bool is_lock = LOCK_RECORDS & ZOE_RECORD_BIT(record->type);
    zoe_sync_event sync_event = {
        .time_ns = record->time_ns,
        .call_start_ns = record->time_ns,
        .id = record->fields[is_lock ? ZOE_LOCK_MUTEX : 0],
        .stream = self->stream,
        .thread = run->thread,
        .lock = is_lock ? zoe_get_field_id(record, ZOE_LOCK_SITE) : 0,
        .type = (uint8_t)record->type,
        .ends_wait = is_lock ? record->fields[ZOE_LOCK_FLAGS] & ZOE_LOCK_WAITED
                             : record->type == ZOE_RECORD_JOB_AWAITED,
    };
    if (record->zone != ZOE_NO_ZONE) {
        size_t index = (size_t)run->first_zone + record->zone;
        const zoe_zone *zone = &self->loader.events.zones.items[index];
        zoe_zone_slice slice = self->slices.count ? self->slices.items[index] : (zoe_zone_slice){0};
        int64_t start_ns = ZOE_MIN(zone->start_ns, record->time_ns);
        sync_event.zone = zone->site;
        sync_event.call_start_ns = ZOE_MAX(start_ns - slice.earlier_ns - slice.waited_ns, 0);
        sync_event.resumed = slice.waited_ns > 0;
    }
    return sync_event;
}

static bool collect_chunk(sync_collector *self, const zoe_chunk_entry *entry) {
    zoe_events *events = &self->loader.events;
    bool ok = zoe_events_read_slices(events, entry->record_types, &self->slices);
    const zoe_run *run = nullptr;
    bool is_thread_in_scope = false;
    zoe_record_reader reader;
    zoe_record record;
    for (zoe_events_read_records(events, &reader);
         ok && zoe_record_read_next_of_types(&reader, LOCK_RECORDS | JOB_RECORDS, &record);) {
        if (run != &events->directory.runs.items[record.run]) {
            run = &events->directory.runs.items[record.run];
            is_thread_in_scope = zoe_scope_has_thread(self->scope, self->stream, run->thread);
        }
        zoe_sync_event sync_event = parse_sync_event(self, run, &record);
        sync_event.in_scope = is_thread_in_scope && zoe_scope_has_time(self->scope, record.time_ns);
        ok = zoe_array_push(&self->pending, sync_event);
    }
    return ok;
}

bool zoe_scan_sync_events(const zoe_scope *scope, uint32_t stream, int64_t lookback_ns,
                          zoe_sync_event_visitor *visit, void *context) {
    if (!(zoe_scope_get_stream(scope, stream)->record_types & (LOCK_RECORDS | JOB_RECORDS))) {
        return true;
    }
    sync_collector self = {scope, stream, visit, context};
    zoe_chunk_iterator iterator = {scope->capture, stream,
                                   ZOE_MAX(scope->start_ns - lookback_ns, 0),
                                   ZOE_MAX(scope->end_ns, 1)};
    int64_t pass_ns = 0;
    bool ok = true;
    for (zoe_chunk_entry entry; ok && zoe_chunk_iterator_next(&iterator, &entry);) {
        if (zoe_chunk_iterator_has_records(&iterator, LOCK_RECORDS | JOB_RECORDS) &&
            zoe_capture_load(scope->capture, &entry, ZOE_LOAD_RECORDS | ZOE_LOAD_ZONES,
                             &self.loader)) {
            int64_t start_ns = self.loader.events.directory.start_ns;
            bool continues_pass = start_ns == pass_ns && self.pending.count < MAX_PENDING_EVENTS;
            pass_ns = start_ns;
            ok = (continues_pass || flush_events(&self)) && collect_chunk(&self, &entry) &&
                 zoe_scan_report_progress(scope, entry.end_ns);
        }
    }
    ok = ok && flush_events(&self);
    zoe_chunk_iterator_free(&iterator);
    zoe_capture_cache_loader(scope->capture, &self.loader);
    zoe_array_free(&self.slices);
    zoe_array_free(&self.pending);
    return ok;
}
