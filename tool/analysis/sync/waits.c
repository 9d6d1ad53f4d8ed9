#include "tool/analysis/sync/waits.h"

#include "core/os/clock.h"
#include "core/statistics/histogram.h"
#include "tool/analysis/scan/keyed_array.h"
#include "tool/analysis/sync/sync_events.h"

/* A release that is recorded after the unlock is delayed if the woken thread preempts the holder.
 */
constexpr int64_t LATE_RELEASE_NS = 20 * ZOE_NS_PER_MS;

void zoe_wait_row_add(zoe_wait_row *row, const zoe_sync_event *end) {
    int64_t time_ns = end->time_ns - end->call_start_ns;
    if (!row->count || time_ns > row->longest.end_ns - row->longest.start_ns) {
        row->longest.thread = end->thread;
        row->longest.id = end->id;
        row->longest.start_ns = end->call_start_ns;
        row->longest.end_ns = end->time_ns;
    }
    row->count++;
    row->total_ns = zoe_add_saturating(row->total_ns, time_ns);
}

typedef struct cause_search {
    zoe_wait_row *row;
    zoe_map acquired; /* by thread: 1 + the time at which it acquired the mutex, while held */
} cause_search;

static void set_cause(zoe_wait_row *row, const zoe_sync_event *sync_event, int64_t start_ns) {
    row->cause.known = true;
    row->cause.thread = sync_event->thread;
    row->cause.zone = sync_event->zone;
    row->cause.start_ns = ZOE_MAX(start_ns, row->longest.start_ns);
    row->cause.end_ns = ZOE_MIN(sync_event->time_ns, row->longest.end_ns);
}

static bool match_job(void *context, const zoe_sync_event *sync_event) {
    zoe_wait_row *row = ((cause_search *)context)->row;
    if (sync_event->type == ZOE_RECORD_JOB_FINISHED && sync_event->id == row->longest.id &&
        sync_event->time_ns >= row->longest.start_ns &&
        sync_event->time_ns <= row->longest.end_ns) {
        set_cause(row, sync_event, sync_event->call_start_ns);
    }
    return true;
}

static bool match_lock_holder(void *context, const zoe_sync_event *sync_event) {
    cause_search *self = context;
    zoe_wait_row *row = self->row;
    uint64_t acquired = zoe_map_get(&self->acquired, sync_event->thread);
    if (sync_event->id != row->longest.id || sync_event->time_ns < row->longest.start_ns) {
        return true;
    }
    if (sync_event->type == ZOE_RECORD_LOCK_ACQUIRED) {
        return acquired ||
               zoe_map_put(&self->acquired, sync_event->thread, (uint64_t)sync_event->time_ns + 1);
    }
    if (sync_event->type == ZOE_RECORD_LOCK_RELEASED) {
        zoe_map_remove(&self->acquired, sync_event->thread);
        int64_t start_ns = acquired ? (int64_t)acquired - 1 : row->longest.start_ns;
        int64_t held_ns = ZOE_MIN(sync_event->time_ns, row->longest.end_ns) - start_ns;
        bool late = sync_event->time_ns > row->longest.end_ns;
        if (held_ns > row->cause.end_ns - row->cause.start_ns &&
            !(late && !acquired && row->cause.known)) {
            set_cause(row, sync_event, start_ns);
        }
    }
    return true;
}

typedef struct covering_zone_search {
    zoe_wait_row *row;
    int64_t longest_ns;
} covering_zone_search;

/* The outermost zone in which the cause spent the most of its time. */
static bool match_zone(void *context, const zoe_chunk_entry *entry, zoe_events *events) {
    covering_zone_search *self = context;
    zoe_wait_row *row = self->row;
    for (size_t i = 0; entry->stream == row->stream && i < events->directory.runs.count; i++) {
        const zoe_run *run = &events->directory.runs.items[i];
        for (uint32_t j = 0; run->thread == row->cause.thread && j < run->before_count + run->begun;
             j++) {
            const zoe_zone *zone = &events->zones.items[run->first_zone + j];
            int64_t end_ns = zone->end_ns == ZOE_STILL_OPEN ? run->end_ns : zone->end_ns;
            int64_t covered_ns =
                ZOE_MIN(end_ns, row->cause.end_ns) - ZOE_MAX(zone->start_ns, row->cause.start_ns);
            if (!zone->depth && covered_ns > self->longest_ns) {
                self->longest_ns = covered_ns;
                row->cause.zone = zone->site;
            }
        }
    }
    return true;
}

/* A lock guard that is constructed before its zone releases the lock after the zone has ended. */
static bool find_zone_of_cause(const zoe_scope *scope, zoe_wait_row *row) {
    zoe_scope range_scope = zoe_scope_from_times(scope, row->cause.start_ns, row->cause.end_ns);
    range_scope.progress.report = nullptr;
    return zoe_scan_zones(&range_scope,
                          &(zoe_zone_scan){match_zone, .contexts = {&(covering_zone_search){row}}});
}

bool zoe_find_wait_cause(const zoe_scope *scope, zoe_wait_row *row) {
    cause_search self = {row};
    zoe_scope range_scope = zoe_scope_from_times(
        scope, row->longest.start_ns, row->longest.end_ns + (row->for_lock ? LATE_RELEASE_NS : 0));
    range_scope.progress.report = nullptr;
    bool ok = zoe_scan_sync_events(&range_scope, row->stream, 0,
                                   row->for_lock ? match_lock_holder : match_job, &self);
    zoe_map_free(&self.acquired);
    return ok && (!row->cause.known || row->cause.zone || find_zone_of_cause(scope, row));
}

/* The waits of `thread` that end in (`start_ns`, `end_ns`]. */
typedef struct wait_range {
    uint32_t thread;
    int64_t start_ns;
    int64_t end_ns;
    ZOE_ARRAY(zoe_wait_row) rows;
    zoe_map row_by_site; /* the index + 1 */
} wait_range;

static bool collect_wait(void *context, const zoe_sync_event *sync_event) {
    wait_range *self = context;
    bool is_in_range = sync_event->time_ns > self->start_ns && sync_event->time_ns <= self->end_ns;
    /* A fiber's wait may end on one thread, and the fiber migrate to another. */
    bool belongs_to_thread = sync_event->resumed ? sync_event->call_start_ns >= self->start_ns
                                                 : sync_event->thread == self->thread;
    if (!sync_event->ends_wait || !is_in_range || !belongs_to_thread) {
        return true;
    }
    bool for_lock = sync_event->type != ZOE_RECORD_JOB_AWAITED;
    uint32_t site = for_lock ? sync_event->lock : sync_event->zone;
    uint64_t key = zoe_pack_u32_pair(for_lock, site);
    zoe_wait_row *row = zoe_array_find_or_add(&self->rows, &self->row_by_site, key,
                                              (zoe_wait_row){sync_event->stream, site, for_lock});
    if (row) {
        zoe_wait_row_add(row, sync_event);
    }
    return row;
}

static int compare_rows(const void *left, const void *right) {
    return ZOE_COMPARE(((const zoe_wait_row *)right)->total_ns,
                       ((const zoe_wait_row *)left)->total_ns);
}

static bool collect_waits(const zoe_scope *scope, wait_range *self) {
    zoe_scope range_scope = zoe_scope_from_times(scope, self->start_ns, self->end_ns);
    bool ok = zoe_scan_sync_events(&range_scope, scope->stream, 0, collect_wait, self);
    zoe_map_free(&self->row_by_site);
    zoe_array_sort(&self->rows, compare_rows);
    return ok;
}

static bool is_listed(const zoe_waits *waits, const zoe_wait_row *row) {
    for (size_t i = 0; i < waits->count; i++) {
        if (waits->rows[i].site == row->site && waits->rows[i].for_lock == row->for_lock) {
            return true;
        }
    }
    return false;
}

/* Appends `row`, then repeatedly the longest wait of its cause, while that exceeds half of the
 * wait. */
static bool list_chain(const zoe_scope *scope, zoe_wait_row row, zoe_waits *waits) {
    bool ok = true;
    for (bool has_next = true;
         has_next && waits->count < ZOE_MAX_WAITS && !is_listed(waits, &row);) {
        ok = zoe_find_wait_cause(scope, &row);
        waits->rows[waits->count++] = row;
        wait_range inner = {row.cause.thread, row.cause.start_ns, row.cause.end_ns};
        ok = ok && (!row.cause.known || collect_waits(scope, &inner));
        has_next = ok && inner.rows.count &&
                   inner.rows.items[0].total_ns > (row.longest.end_ns - row.longest.start_ns) / 2;
        if (has_next) {
            inner.rows.items[0].depth = row.depth + 1;
            row = inner.rows.items[0];
        }
        zoe_array_free(&inner.rows);
    }
    return ok;
}

bool zoe_trace_wait_chain(const zoe_scope *scope, const zoe_frame *frame, int64_t min_ns,
                          zoe_waits *waits) {
    waits->count = 0;
    wait_range frame_range = {frame->thread, frame->start_ns, frame->end_ns};
    bool ok = collect_waits(scope, &frame_range);
    for (size_t i = 0;
         ok && i < frame_range.rows.count && frame_range.rows.items[i].total_ns >= min_ns; i++) {
        ok = list_chain(scope, frame_range.rows.items[i], waits);
    }
    zoe_array_free(&frame_range.rows);
    return ok;
}
