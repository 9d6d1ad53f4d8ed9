#include "tool/analysis/zones/budgets.h"

#include <string.h>

#include "core/format/slices.h"
#include "tool/analysis/scan/scan.h"

/* Frames are summed a window at a time, so that memory does not grow with their number. */
constexpr int MAX_WINDOW_SUMS = 262144;

typedef struct window_frame {
    uint64_t number;
    int64_t start_ns;
    int64_t end_ns;
} window_frame;

typedef struct frame_window {
    zoe_scope scope;
    const zoe_zone_budget *budgets;
    size_t budget_count;
    uint32_t *first_budget; /* by zoe_make_row_key: 1 + the first budget with that name and kind */
    ZOE_ARRAY(window_frame) frames; /* none if calls are checked one by one */
} frame_window;

typedef struct budget_worker {
    const frame_window *window;
    zoe_zone_budget *calls;  /* results for individual calls */
    int64_t *open_end_ns;    /* by budget: the end of its latest outermost call */
    ZOE_ARRAY(int64_t) sums; /* by frame and budget */
    zoe_zone_slices slices;
    const window_frame *latest; /* the next call is probably in it too */
} budget_worker;

static uint32_t get_budget_slot(const frame_window *self, uint32_t stream, uint32_t site,
                                uint32_t kind) {
    return self->first_budget[zoe_get_site_row_key(&self->scope, stream, site, kind)];
}

static bool matches_budget(const zoe_zone_budget *budget, const char *name, uint32_t kind) {
    return budget->kind == kind && strcmp(budget->name, name) == 0;
}

static bool index_budgets(frame_window *self) {
    const zoe_capture *capture = self->scope.capture;
    self->first_budget = calloc(zoe_count_row_keys(capture), sizeof *self->first_budget);
    for (size_t i = self->budget_count; self->first_budget && i--;) {
        uint32_t name = zoe_capture_find_name(capture, self->budgets[i].name);
        if (name != ZOE_NO_NAME) {
            self->first_budget[zoe_make_row_key(name, self->budgets[i].kind)] = (uint32_t)i + 1;
        }
    }
    return self->first_budget;
}

static void check_limit(zoe_zone_budget *budget, int64_t time_ns, uint64_t frame) {
    budget->checked++;
    budget->over += time_ns > budget->limit_ns;
    if (time_ns > budget->worst_ns) {
        budget->worst_ns = time_ns;
        budget->worst_frame = frame;
    }
}

static int compare_to_time(const void *key, const void *element) {
    const window_frame *frame = element;
    int64_t time_ns = *(const int64_t *)key;
    return (time_ns > frame->end_ns) - (time_ns <= frame->start_ns);
}

static int compare_to_number(const void *key, const void *element) {
    return ZOE_COMPARE(*(const uint64_t *)key, ((const window_frame *)element)->number);
}

/* `number` is the frame of a submit, or nullptr to find the frame by `end_ns`. */
static void add_call(budget_worker *self, size_t first, int64_t time_ns, int64_t end_ns,
                     const uint64_t *number) {
    const frame_window *shared = self->window;
    const zoe_zone_budget *budget = &shared->budgets[first];
    if (shared->frames.count) {
        const void *key = number ? (const void *)number : &end_ns;
        const window_frame *frame = self->latest;
        if (number || !frame || compare_to_time(key, frame)) {
            frame = self->latest =
                bsearch(key, shared->frames.items, shared->frames.count, sizeof *frame,
                        number ? compare_to_number : compare_to_time);
        }
        if (frame) {
            size_t row = (size_t)(frame - shared->frames.items) * shared->budget_count;
            self->sums.items[row + first] =
                zoe_add_saturating(self->sums.items[row + first], time_ns);
        }
        return;
    }
    for (size_t i = first; i < shared->budget_count; i++) {
        if (zoe_scope_has_time(&shared->scope, end_ns) &&
            matches_budget(&shared->budgets[i], budget->name, budget->kind)) {
            check_limit(&self->calls[i], time_ns, 0);
        }
    }
}

static bool visit_chunk(void *context, const zoe_chunk_entry *entry, zoe_events *events) {
    budget_worker *self = context;
    const frame_window *shared = self->window;
    /* Per-frame sums add each slice separately; per-call checks join the slices of a call. */
    if (!zoe_events_read_slices(events, shared->frames.count ? 0 : entry->record_types,
                                &self->slices)) {
        return false;
    }
    for (size_t i = 0; i < events->directory.runs.count; i++) {
        const zoe_run *run = &events->directory.runs.items[i];
        if (!zoe_scope_has_thread(&shared->scope, entry->stream, run->thread)) {
            continue;
        }
        memset(self->open_end_ns, 0, shared->budget_count * sizeof *self->open_end_ns);
        for (size_t j = 0; j < (size_t)run->before_count + run->begun; j++) {
            const zoe_zone *zone = &events->zones.items[run->first_zone + j];
            uint32_t slot = get_budget_slot(shared, entry->stream, zone->site, ZOE_KIND_CPU);
            if (!slot || zone->start_ns < self->open_end_ns[slot - 1]) {
                continue;
            }
            bool has_ended = zone->end_ns != ZOE_STILL_OPEN;
            self->open_end_ns[slot - 1] = has_ended ? zone->end_ns : INT64_MAX;
            zoe_zone_slice slice =
                self->slices.count ? self->slices.items[run->first_zone + j] : (zoe_zone_slice){0};
            if (has_ended && !slice.suspended) {
                add_call(self, slot - 1,
                         ZOE_MAX(zone->end_ns - zone->start_ns, 0) + slice.earlier_ns, zone->end_ns,
                         nullptr);
            }
        }
    }
    return true;
}

static bool visit_span(void *context, const zoe_record_context *source, const zoe_record *record) {
    budget_worker *self = context;
    const zoe_scope *scope = &self->window->scope;
    uint32_t stream = source->stream;
    uint32_t slot = get_budget_slot(self->window, stream, zoe_get_field_id(record, ZOE_SPAN_SITE),
                                    ZOE_KIND_GPU);
    uint32_t parent = zoe_get_field_id(record, ZOE_SPAN_PARENT_SITE);
    if (slot && (!parent || slot != get_budget_slot(self->window, stream, parent, ZOE_KIND_GPU)) &&
        zoe_scope_has_queue(scope, stream, zoe_get_field_id(record, ZOE_SPAN_TRACK))) {
        int64_t time_ns = zoe_get_field_ns(record, ZOE_SPAN_DURATION_NS);
        bool is_by_frame = zoe_span_counts_by_frame(scope, stream, record);
        if (is_by_frame && scope->gpu_by_submit_time) {
            add_call(self, slot - 1, time_ns, zoe_get_field_ns(record, ZOE_SPAN_SUBMIT_NS),
                     nullptr);
        } else {
            add_call(self, slot - 1, time_ns, zoe_get_field_ns(record, ZOE_SPAN_START_NS) + time_ns,
                     is_by_frame ? &record->fields[ZOE_SPAN_FRAME] : nullptr);
        }
    }
    return true;
}

static bool read_spans(void *context) {
    return zoe_scan_gpu_records(&((budget_worker *)context)->window->scope,
                                ZOE_RECORD_BIT(ZOE_RECORD_GPU_SPAN), visit_span, context);
}

static void merge_workers(const frame_window *self, const budget_worker *workers,
                          zoe_zone_budget *budget, size_t index) {
    size_t first = 0;
    while (!matches_budget(&self->budgets[first], budget->name, budget->kind)) {
        first++;
    }
    for (size_t i = 0; i < self->frames.count; i++) {
        int64_t time_ns = 0;
        for (size_t worker = 0; worker < ZOE_SCAN_WORKERS; worker++) {
            time_ns = zoe_add_saturating(
                time_ns, workers[worker].sums.items[i * self->budget_count + first]);
        }
        check_limit(budget, time_ns, self->frames.items[i].number);
    }
    for (size_t worker = 0; worker < ZOE_SCAN_WORKERS; worker++) {
        const zoe_zone_budget *worker_result = &workers[worker].calls[index];
        budget->checked += worker_result->checked;
        budget->over += worker_result->over;
        budget->worst_ns = ZOE_MAX(budget->worst_ns, worker_result->worst_ns);
    }
    budget->per_frame = self->frames.count;
}

static bool measure_window(const frame_window *self, zoe_zone_budget *budgets, size_t count) {
    budget_worker workers[ZOE_SCAN_WORKERS];
    zoe_zone_scan scan = {.visit = visit_chunk, .prelude = read_spans};
    bool ok = true;
    for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
        workers[i] =
            (budget_worker){self, calloc(count, sizeof *budgets), calloc(count, sizeof(int64_t))};
        scan.contexts[i] = &workers[i];
        ok = ok && workers[i].calls && workers[i].open_end_ns &&
             zoe_array_resize(&workers[i].sums, self->frames.count * count);
        for (size_t j = 0; ok && j < count; j++) {
            workers[i].calls[j].limit_ns = budgets[j].limit_ns;
        }
    }
    ok = ok && zoe_scan_zones(&self->scope, &scan);
    for (size_t i = 0; ok && i < count; i++) {
        merge_workers(self, workers, &budgets[i], i);
    }
    for (size_t i = 0; i < ZOE_SCAN_WORKERS; i++) {
        free(workers[i].calls);
        free(workers[i].open_end_ns);
        zoe_array_free(&workers[i].sums);
        zoe_array_free(&workers[i].slices);
    }
    return ok;
}

static bool fill_window(frame_window *self, const zoe_scope *scope, zoe_frame_iterator *iterator) {
    zoe_frame frame;
    self->frames.count = 0;
    while (self->frames.count * self->budget_count < MAX_WINDOW_SUMS &&
           zoe_scope_next_timed_frame(scope, iterator, &frame)) {
        if (self->frames.count) {
            zoe_scope_add_frame(&self->scope, &frame);
        } else {
            self->scope = zoe_scope_from_frame(scope, &frame);
        }
        if (!zoe_array_push(&self->frames,
                            (window_frame){frame.number, frame.start_ns, frame.end_ns})) {
            return false;
        }
    }
    return true;
}

bool zoe_check_zone_budgets(const zoe_scope *scope, zoe_zone_budget *budgets, size_t count) {
    if (!count) {
        return true;
    }
    frame_window self = {.scope = *scope, .budgets = budgets, .budget_count = count};
    zoe_frame_iterator iterator = zoe_scope_iterate_frames(scope);
    bool ok = index_budgets(&self) && fill_window(&self, scope, &iterator);
    do {
        ok = ok && measure_window(&self, budgets, count) && fill_window(&self, scope, &iterator);
    } while (ok && self.frames.count);
    zoe_frame_iterator_free(&iterator);
    zoe_array_free(&self.frames);
    free(self.first_budget);
    return ok;
}
