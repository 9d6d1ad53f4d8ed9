#include "tool/analysis/scan/scan.h"

#include "core/os/thread.h"

/* The other workers start once the first has visited this many events. */
constexpr int PARALLEL_EVENT_THRESHOLD = 200000;

bool zoe_scan_report_progress(const zoe_scope *scope, int64_t time_ns) {
    if (!scope->progress.report) {
        return true;
    }
    double start = (double)zoe_scope_get_covered_start_ns(scope);
    double fraction =
        ((double)time_ns - start) / ((double)zoe_scope_get_covered_end_ns(scope) - start + 1);
    return scope->progress.report(scope->progress.context, ZOE_MAX(0, ZOE_MIN(fraction, 1)));
}

static zoe_chunk_iterator make_chunk_iterator(const zoe_scope *scope) {
    return (zoe_chunk_iterator){.capture = scope->capture,
                                .stream = ZOE_ALL_STREAMS,
                                .start_ns = ZOE_MAX(scope->start_ns, 0),
                                .end_ns = ZOE_MAX(scope->end_ns, 1)};
}

typedef struct shared_scan {
    const zoe_scope *scope;
    const zoe_zone_scan *scan;
    zoe_mutex mutex;
    zoe_chunk_iterator iterator;
    atomic_bool stopped;
} shared_scan;

typedef struct scan_worker {
    shared_scan *shared;
    unsigned index;
    zoe_chunk_loader loader;
    zoe_os_thread *thread;
} scan_worker;

static bool claim_next_chunk(shared_scan *shared, zoe_chunk_entry *entry) {
    bool found = false;
    zoe_mutex_lock(&shared->mutex);
    while (!found && !shared->stopped && zoe_chunk_iterator_next(&shared->iterator, entry)) {
        found = entry->events && zoe_scope_has_stream(shared->scope, entry->stream) &&
                zoe_chunk_iterator_has_events(&shared->iterator);
    }
    zoe_mutex_unlock(&shared->mutex);
    return found;
}

/* Visits chunks until it has seen `event_limit` events. False if no chunks remain. */
static bool visit_chunks(scan_worker *self, uint64_t event_limit) {
    shared_scan *shared = self->shared;
    const zoe_scope *scope = shared->scope;
    for (uint64_t events = 0; events < event_limit;) {
        zoe_chunk_entry entry;
        if (!claim_next_chunk(shared, &entry)) {
            return false;
        }
        if (!zoe_capture_load(scope->capture, &entry, shared->scan->undecoded ? 0 : ZOE_LOAD_ZONES,
                              &self->loader)) {
            continue;
        }
        events += entry.events;
        const zoe_zone_scan *scan = shared->scan;
        if (!scan->visit(scan->contexts[self->index], &entry, &self->loader.events) ||
            (self->index == 0 && !zoe_scan_report_progress(scope, entry.end_ns))) {
            shared->stopped = true;
        }
    }
    return true;
}

static void run_worker(void *self) {
    visit_chunks(self, UINT64_MAX);
}

bool zoe_scan_zones(const zoe_scope *scope, const zoe_zone_scan *scan) {
    shared_scan shared = {.scope = scope, .scan = scan, .iterator = make_chunk_iterator(scope)};
    scan_worker workers[ZOE_SCAN_WORKERS];
    for (unsigned i = 0; i < ZOE_SCAN_WORKERS; i++) {
        workers[i] = (scan_worker){.shared = &shared, .index = i};
    }
    if (visit_chunks(&workers[0], PARALLEL_EVENT_THRESHOLD)) {
        for (unsigned i = 1; i < ZOE_SCAN_WORKERS && scan->contexts[i]; i++) {
            workers[i].thread = zoe_os_thread_start("analysis", run_worker, &workers[i]);
        }
    }
    if (scan->prelude && !shared.stopped && !scan->prelude(scan->contexts[0])) {
        shared.stopped = true;
    }
    run_worker(&workers[0]);
    for (unsigned i = 0; i < ZOE_SCAN_WORKERS; i++) {
        if (workers[i].thread) {
            zoe_os_thread_join(workers[i].thread);
        }
        zoe_capture_cache_loader(scope->capture, &workers[i].loader);
    }
    zoe_chunk_iterator_free(&shared.iterator);
    return !shared.stopped;
}

static bool check_sections(void *context, const zoe_chunk_entry *entry, zoe_events *events) {
    for (unsigned section = 0; section < ZOE_EVENT_SECTIONS; section++) {
        if (!zoe_events_load(events, section)) {
            zoe_capture_count_damage(((const zoe_scope *)context)->capture, entry);
        }
    }
    return true;
}

void zoe_scan_for_damage(const zoe_capture *capture) {
    zoe_scope capture_scope = {.capture = capture, .start_ns = -1, .end_ns = INT64_MAX};
    zoe_zone_scan scan = {.visit = check_sections, .undecoded = true};
    for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
        scan.contexts[i] = &capture_scope;
    }
    zoe_scan_zones(&capture_scope, &scan);
}

static bool visit_records(const zoe_record_scan *scan, uint32_t stream, zoe_events *events) {
    zoe_record_reader reader;
    zoe_record record;
    bool readable = zoe_events_read_records(events, &reader);
    while (readable && zoe_record_read_next_of_types(&reader, scan->types, &record)) {
        zoe_record_context source = {stream, &events->directory.runs.items[record.run], events};
        if (!scan->visit(scan->context, &source, &record)) {
            return false;
        }
    }
    return true;
}

bool zoe_capture_has_any_records(const zoe_capture *capture, uint64_t types) {
    for (size_t i = 0; i < capture->streams.count; i++) {
        if (capture->streams.items[i].record_types & types) {
            return true;
        }
    }
    return false;
}

bool zoe_scan_records(const zoe_scope *scope, const zoe_record_scan *scan) {
    const zoe_capture *capture = scope->capture;
    if (!zoe_capture_has_any_records(capture, scan->types)) {
        return true;
    }
    zoe_chunk_iterator iterator = make_chunk_iterator(scope);
    zoe_chunk_loader loader = {0};
    zoe_chunk_entry entry;
    bool ok = true;
    while (ok && zoe_chunk_iterator_next(&iterator, &entry)) {
        if (zoe_chunk_iterator_has_records(&iterator, scan->types) &&
            zoe_scope_has_stream(scope, entry.stream) &&
            zoe_capture_load(capture, &entry, ZOE_LOAD_RECORDS, &loader)) {
            ok = visit_records(scan, entry.stream, &loader.events) &&
                 zoe_scan_report_progress(scope, entry.end_ns);
        }
    }
    zoe_capture_cache_loader(capture, &loader);
    zoe_chunk_iterator_free(&iterator);
    return ok;
}

bool zoe_scan_gpu_records(const zoe_scope *scope, uint64_t types, zoe_record_visitor *visit,
                          void *context) {
    zoe_scope scan_scope = *scope;
    if (scope->gpu_end_frame) {
        scan_scope.start_ns = ZOE_MIN(scope->start_ns, scope->gpu_start_ns);
        scan_scope.end_ns = ZOE_MAX(scope->end_ns, scope->gpu_end_ns);
    }
    return zoe_scan_records(&scan_scope, &(zoe_record_scan){types, visit, context});
}
