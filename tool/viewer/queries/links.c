/* The "links" query: the jobs that a zone queued or ran, what it waited for, and its fiber. */
#include <string.h>

#include "core/base/map.h"
#include "core/os/clock.h"
#include "tool/analysis/sync/sync_events.h"
#include "tool/analysis/sync/waits.h"
#include "tool/viewer/queries/query_executor.h"
#include "tool/viewer/queries/record_iterator.h"

static constexpr size_t MAX_LINKS = 64;
/* A search starts this close to the zone, and widens fourfold up to MAX_SEARCH_NS. */
static constexpr int64_t MIN_SEARCH_NS = 50 * ZOE_NS_PER_MS;
static constexpr int64_t MAX_SEARCH_NS = 13 * ZOE_NS_PER_S;

/* A timestamp on a thread, and the site of the innermost zone that was open then. */
typedef struct link_end {
    uint32_t thread;
    uint32_t site; /* or 0 */
    int64_t time_ns;
} link_end;

typedef struct link_finder {
    const zoe_scope *scope;
    zoe_json *json;
    zoe_track track;
    const char *name;
    int64_t start_ns;
    int64_t end_ns;
    ZOE_ARRAY(zoe_sync_event) zone_events; /* the zone's job and wait events */
    size_t unstarted_job_count;            /* among the jobs that the zone queued */
    zoe_map queued_ns; /* by id: 1 + the time, if the zone was the last to queue it */
} link_finder;

static const zoe_capture_stream *get_stream(const link_finder *self) {
    return zoe_scope_get_stream(self->scope, self->track.stream);
}

static const char *get_site_name(const link_finder *self, uint32_t site) {
    return zoe_scope_get_site(self->scope, self->track.stream, site).name;
}

static void write_link(link_finder *self, const char *kind, int64_t source_ns, link_end target,
                       const char *name) {
    int64_t origin_ns = self->scope->capture->start_ns;
    zoe_json *json = self->json;
    zoe_json_begin_object(json, nullptr);
    zoe_json_write_string(json, "kind", kind);
    zoe_json_write_int(json, "here", source_ns - origin_ns);
    zoe_json_write_track(json, "track",
                         (zoe_track){ZOE_TRACK_THREAD, self->track.stream, target.thread});
    zoe_json_write_int(json, "time", target.time_ns - origin_ns);
    zoe_json_write_string(json, "name", name ? name : get_site_name(self, target.site));
    zoe_json_end_object(json);
}

static link_end make_link_end(const zoe_sync_event *sync_event) {
    return (link_end){sync_event->thread, sync_event->zone, sync_event->time_ns};
}

static bool scan_sync_events(const link_finder *self, int64_t start_ns, int64_t end_ns,
                             zoe_sync_event_visitor *visit, void *context) {
    zoe_scope range = zoe_scope_from_times(self->scope, ZOE_MAX(start_ns, 0) - 1, end_ns);
    return zoe_scan_sync_events(&range, self->track.stream, 0, visit, context);
}

/* call_start_ns excludes events of a nested zone with the same name. */
static bool is_in_zone(const link_finder *self, const zoe_sync_event *sync_event) {
    return sync_event->thread == self->track.id && sync_event->time_ns >= self->start_ns &&
           sync_event->time_ns <= self->end_ns && sync_event->call_start_ns <= self->start_ns &&
           strcmp(get_site_name(self, sync_event->zone), self->name) == 0;
}

static bool collect_zone_event(void *context, const zoe_sync_event *sync_event) {
    link_finder *self = context;
    bool is_relevant = sync_event->ends_wait || sync_event->type == ZOE_RECORD_JOB_QUEUED ||
                       sync_event->type == ZOE_RECORD_JOB_STARTED;
    return !is_relevant || self->zone_events.count >= MAX_LINKS || !is_in_zone(self, sync_event) ||
           zoe_array_push(&self->zone_events, *sync_event);
}

/* ---- Jobs and locks ---- */

typedef struct enqueue_search {
    const zoe_sync_event *start;
    link_end found; /* `thread` is 0 until a match is found */
} enqueue_search;

static bool match_enqueue(void *context, const zoe_sync_event *sync_event) {
    enqueue_search *search = context;
    if (sync_event->type == ZOE_RECORD_JOB_QUEUED && sync_event->id == search->start->id &&
        sync_event->time_ns <= search->start->time_ns) {
        search->found = make_link_end(sync_event);
    }
    return true;
}

static bool link_to_enqueue(link_finder *self, const zoe_sync_event *start) {
    enqueue_search search = {start};
    bool ok = true;
    for (int64_t search_ns = MIN_SEARCH_NS;
         ok && !search.found.thread && search_ns <= MAX_SEARCH_NS; search_ns *= 4) {
        ok = scan_sync_events(self, start->time_ns - search_ns, start->time_ns, match_enqueue,
                              &search);
    }
    if (search.found.thread) {
        write_link(self, "queued_by", start->time_ns, search.found, nullptr);
    }
    return ok;
}

/* Stops the scan once all the zone's jobs have started. */
static bool link_to_job_start(void *context, const zoe_sync_event *sync_event) {
    link_finder *self = context;
    uint64_t queued = zoe_map_get(&self->queued_ns, sync_event->id);
    if (sync_event->type == ZOE_RECORD_JOB_STARTED && queued) {
        write_link(self, "queued", (int64_t)queued - 1, make_link_end(sync_event), nullptr);
        self->unstarted_job_count--;
    } else if (sync_event->type == ZOE_RECORD_JOB_QUEUED && is_in_zone(self, sync_event)) {
        self->json->failed |=
            !zoe_map_put(&self->queued_ns, sync_event->id, (uint64_t)sync_event->time_ns + 1);
    } else if (sync_event->type == ZOE_RECORD_JOB_QUEUED) {
        zoe_map_remove(&self->queued_ns, sync_event->id);
    }
    return self->unstarted_job_count > 0 &&
           (self->queued_ns.count > 0 || sync_event->time_ns <= self->end_ns);
}

static bool link_to_cause(link_finder *self, const zoe_sync_event *end) {
    zoe_wait_row row = {end->stream, .for_lock = end->type != ZOE_RECORD_JOB_AWAITED};
    zoe_wait_row_add(&row, end);
    bool ok = zoe_find_wait_cause(self->scope, &row);
    if (row.cause.known) {
        write_link(self, row.for_lock ? "held_by" : "waited_for", end->time_ns,
                   (link_end){row.cause.thread, row.cause.zone, row.cause.end_ns}, nullptr);
    }
    return ok;
}

static bool link_sync_events(link_finder *self) {
    bool ok = scan_sync_events(self, self->start_ns, self->end_ns, collect_zone_event, self);
    for (size_t i = 0; ok && i < self->zone_events.count; i++) {
        const zoe_sync_event *sync_event = &self->zone_events.items[i];
        if (sync_event->type == ZOE_RECORD_JOB_QUEUED) {
            self->unstarted_job_count++;
        } else {
            ok = (sync_event->ends_wait ? link_to_cause : link_to_enqueue)(self, sync_event);
        }
    }
    if (ok && self->unstarted_job_count > 0) {
        (void)scan_sync_events(self, self->start_ns, self->end_ns + MAX_SEARCH_NS,
                               link_to_job_start, self);
    }
    return ok;
}

/* ---- Fibers ---- */

typedef struct fiber_switch {
    link_end position; /* `thread` is 0 for no switch */
    uint64_t fiber;
    uint32_t name;
} fiber_switch;

/* The first switch to `fiber` in the range or, if `fiber` is 0, the last switch on the zone's
 * thread. */
static fiber_switch find_switch(const link_finder *self, int64_t start_ns, int64_t end_ns,
                                uint64_t fiber) {
    zoe_record_iterator iterator = {
        {self->scope->capture, self->track.stream, ZOE_MAX(start_ns, 0), ZOE_MAX(end_ns, 1)},
        ZOE_RECORD_BIT(ZOE_RECORD_FIBER_SWITCH)};
    fiber_switch found = {0};
    for (zoe_record record; zoe_record_iterator_next(&iterator, &record);) {
        fiber_switch candidate = {
            {zoe_record_iterator_get_run(&iterator, &record)->thread, 0, record.time_ns},
            record.fields[ZOE_FIBER_ID],
            zoe_get_field_id(&record, ZOE_FIBER_NAME)};
        bool is_better_match = fiber ? candidate.fiber == fiber &&
                                           (!found.fiber || record.time_ns < found.position.time_ns)
                                     : candidate.position.thread == self->track.id;
        if (is_better_match && record.time_ns >= start_ns && record.time_ns <= end_ns) {
            found = candidate;
        }
    }
    zoe_record_iterator_free(&iterator);
    return found;
}

/* Returns the name of the zone's fiber, or "". */
static const char *link_fiber(link_finder *self, bool suspended) {
    fiber_switch entry = {0}, next = {0};
    for (int64_t search_ns = MIN_SEARCH_NS; !entry.position.thread && search_ns <= MAX_SEARCH_NS;
         search_ns *= 4) {
        entry = find_switch(self, self->start_ns - search_ns, self->start_ns, 0);
    }
    for (int64_t search_ns = MIN_SEARCH_NS;
         suspended && entry.fiber && !next.fiber && search_ns <= MAX_SEARCH_NS; search_ns *= 4) {
        next = find_switch(self, ZOE_MAX(self->end_ns, entry.position.time_ns + 1),
                           self->end_ns + search_ns, entry.fiber);
    }
    if (next.fiber) {
        write_link(self, "resumes", self->end_ns, next.position, self->name);
    }
    return entry.fiber ? zoe_get_definition_text(get_stream(self), entry.name, ZOE_DEFINITION_TEXT)
                       : "";
}

bool zoe_query_links(zoe_query_executor *executor, zoe_request *request, zoe_json *json) {
    zoe_scope scope;
    link_finder self = {&scope, json, .name = zoe_request_get_text(request, "name"),
                        zoe_request_get_time(request, "start", executor->capture, 0),
                        zoe_request_get_time(request, "end", executor->capture, 0)};
    bool suspended = zoe_request_get_number(request, "suspended", 0, 1, 0);
    if (!zoe_request_get_track(request, executor->capture, &self.track) ||
        !zoe_query_executor_get_scope(executor, request, &scope)) {
        return false;
    }
    if (!self.name || self.end_ns < self.start_ns) {
        return zoe_request_fail(request,
                                "The query needs 'name', and an 'end' that is at least 'start'.");
    }
    zoe_json_begin_array(json, "links");
    bool ok = link_sync_events(&self);
    bool has_fibers = get_stream(&self)->record_types & ZOE_RECORD_BIT(ZOE_RECORD_FIBER_SWITCH);
    const char *fiber = has_fibers ? link_fiber(&self, suspended) : "";
    zoe_json_end_array(json);
    zoe_json_write_string(json, "fiber", fiber);
    zoe_array_free(&self.zone_events);
    zoe_map_free(&self.queued_ns);
    return ok;
}
