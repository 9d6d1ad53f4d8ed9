#include "tool/analysis/sync/contention.h"

#include "core/os/clock.h"
#include "core/statistics/histogram.h"
#include "tool/analysis/scan/keyed_array.h"
#include "tool/analysis/sync/sync_events.h"

/* A queued job is retained until at least this many others have been queued. */
constexpr size_t JOBS_PER_GENERATION = (size_t)1 << 17;
/* These bound memory and time for a program that never records its releases. */
constexpr size_t MAX_HOLDS = (size_t)1 << 20;
constexpr int MAX_HOLDERS = 1024;
/* How far before the scope to search for a job's queueing or a lock's acquisition. */
constexpr int64_t LOOKBACK_NS = ZOE_NS_PER_S;

/* The holds of one mutex are a list, the latest first. Links are an index + 1. */
typedef struct lock_hold {
    int64_t start_ns;
    uint32_t thread;
    uint32_t next;
} lock_hold;

typedef struct queued_job {
    int64_t time_ns;
    uint32_t zone;
} queued_job;

typedef struct job_generation {
    zoe_map by_job; /* the index + 1 */
    ZOE_ARRAY(queued_job) jobs;
} job_generation;

/* The state of one stream. */
typedef struct contention_state {
    zoe_contention *result;
    zoe_map lock_rows, job_rows; /* the index + 1 */
    zoe_map holds_by_mutex;
    ZOE_ARRAY(lock_hold) holds;
    uint32_t free_holds;
    job_generation newer, older;
} contention_state;

static zoe_lock_row *find_or_add_lock_row(contention_state *self,
                                          const zoe_sync_event *sync_event) {
    zoe_contention *result = self->result;
    uint64_t found = zoe_map_get(&self->lock_rows, sync_event->lock);
    if (!found &&
        zoe_array_push(&result->locks,
                       (zoe_lock_row){{sync_event->stream, sync_event->lock, true}}) &&
        zoe_map_put(&self->lock_rows, sync_event->lock, result->locks.count)) {
        found = result->locks.count;
    }
    return found ? &result->locks.items[found - 1] : nullptr;
}

static bool acquire_lock(contention_state *self, const zoe_sync_event *sync_event) {
    if (sync_event->in_scope) {
        zoe_lock_row *row = find_or_add_lock_row(self, sync_event);
        if (!row) {
            return false;
        }
        row->acquisitions++;
        if (sync_event->ends_wait) {
            zoe_wait_row_add(&row->waits, sync_event);
        }
    }
    if (!self->free_holds) {
        if (self->holds.count == MAX_HOLDS) {
            return true;
        }
        if (!zoe_array_push(&self->holds, (lock_hold){0})) {
            return false;
        }
        self->free_holds = (uint32_t)self->holds.count;
    }
    uint32_t link = self->free_holds;
    lock_hold *added = &self->holds.items[link - 1];
    self->free_holds = added->next;
    *added = (lock_hold){sync_event->time_ns, sync_event->thread,
                         (uint32_t)zoe_map_get(&self->holds_by_mutex, sync_event->id)};
    return zoe_map_put(&self->holds_by_mutex, sync_event->id, link);
}

/* The link to the thread's latest hold in a list, or else to the oldest of all. */
static uint32_t *find_hold(contention_state *self, uint32_t *link, uint32_t thread) {
    for (size_t steps = 0; *link && steps < MAX_HOLDERS; steps++) {
        lock_hold *candidate = &self->holds.items[*link - 1];
        if (candidate->thread == thread || !candidate->next) {
            break;
        }
        link = &candidate->next;
    }
    return link;
}

static bool release_lock(contention_state *self, const zoe_sync_event *sync_event) {
    uint32_t first = (uint32_t)zoe_map_get(&self->holds_by_mutex, sync_event->id);
    if (!first) {
        return true;
    }
    uint32_t *link = find_hold(self, &first, sync_event->thread);
    uint32_t number = *link;
    lock_hold ended = self->holds.items[number - 1];
    *link = ended.next;
    self->holds.items[number - 1].next = self->free_holds;
    self->free_holds = number;
    uint32_t outer = *find_hold(self, link, ended.thread);
    if (sync_event->in_scope && !(outer && self->holds.items[outer - 1].thread == ended.thread)) {
        zoe_lock_row *row = find_or_add_lock_row(self, sync_event);
        if (!row) {
            return false;
        }
        int64_t held_ns = ZOE_MAX(sync_event->time_ns - ended.start_ns, 0);
        row->held_ns = zoe_add_saturating(row->held_ns, held_ns);
        row->longest_hold_ns = ZOE_MAX(row->longest_hold_ns, held_ns);
    }
    if (!first) {
        zoe_map_remove(&self->holds_by_mutex, sync_event->id);
    }
    return !first || zoe_map_put(&self->holds_by_mutex, sync_event->id, first);
}

static void free_generation(job_generation *jobs) {
    zoe_map_free(&jobs->by_job);
    zoe_array_free(&jobs->jobs);
}

static queued_job *find_job(const job_generation *jobs, uint64_t id) {
    uint64_t found = zoe_map_get(&jobs->by_job, id);
    return found && jobs->jobs.items ? &jobs->jobs.items[found - 1] : nullptr;
}

static bool queue_job(contention_state *self, const zoe_sync_event *sync_event) {
    queued_job latest = {sync_event->time_ns, sync_event->zone};
    queued_job *earlier = find_job(&self->newer, sync_event->id);
    if (earlier) {
        *earlier = latest;
        return true;
    }
    if (self->newer.jobs.count == JOBS_PER_GENERATION) {
        free_generation(&self->older);
        self->older = self->newer;
        self->newer = (job_generation){0};
    }
    return zoe_array_push(&self->newer.jobs, latest) &&
           zoe_map_put(&self->newer.by_job, sync_event->id, self->newer.jobs.count);
}

static bool start_job(contention_state *self, const zoe_sync_event *sync_event) {
    const queued_job *queued = find_job(&self->newer, sync_event->id);
    queued = queued ? queued : find_job(&self->older, sync_event->id);
    if (!queued || !sync_event->in_scope) {
        return true;
    }
    uint64_t key = zoe_pack_u32_pair(queued->zone, sync_event->zone);
    zoe_job_row *row =
        zoe_array_find_or_add(&self->result->jobs, &self->job_rows, key,
                              (zoe_job_row){sync_event->stream, sync_event->zone, queued->zone});
    if (!row) {
        return false;
    }
    int64_t delay_ns = ZOE_MAX(sync_event->time_ns - queued->time_ns, 0);
    row->count++;
    row->delay_ns = zoe_add_saturating(row->delay_ns, delay_ns);
    row->longest_delay_ns = ZOE_MAX(row->longest_delay_ns, delay_ns);
    return true;
}

static bool replay_event(void *context, const zoe_sync_event *sync_event) {
    switch (sync_event->type) {
    case ZOE_RECORD_LOCK_ACQUIRED:
        return acquire_lock(context, sync_event);
    case ZOE_RECORD_LOCK_RELEASED:
        return release_lock(context, sync_event);
    case ZOE_RECORD_JOB_QUEUED:
        return queue_job(context, sync_event);
    case ZOE_RECORD_JOB_STARTED:
        return start_job(context, sync_event);
    default:
        return true;
    }
}

static bool analyze_stream(const zoe_scope *scope, uint32_t stream, zoe_contention *contention) {
    contention_state self = {contention};
    bool ok = zoe_scan_sync_events(scope, stream, LOOKBACK_NS, replay_event, &self);
    zoe_map_free(&self.lock_rows);
    zoe_map_free(&self.job_rows);
    zoe_map_free(&self.holds_by_mutex);
    zoe_array_free(&self.holds);
    free_generation(&self.newer);
    free_generation(&self.older);
    return ok;
}

static int compare_locks(const void *left, const void *right) {
    const zoe_lock_row *a = left;
    const zoe_lock_row *b = right;
    int order = ZOE_COMPARE(b->waits.total_ns, a->waits.total_ns);
    return order ? order : ZOE_COMPARE(b->held_ns, a->held_ns);
}

static int compare_jobs(const void *left, const void *right) {
    return ZOE_COMPARE(((const zoe_job_row *)right)->delay_ns,
                       ((const zoe_job_row *)left)->delay_ns);
}

bool zoe_analyze_contention(const zoe_scope *scope, zoe_contention *contention) {
    *contention = (zoe_contention){0};
    bool ok = true;
    for (uint32_t stream = 0; ok && stream < scope->capture->streams.count; stream++) {
        ok = !zoe_scope_has_stream(scope, stream) || analyze_stream(scope, stream, contention);
    }
    zoe_array_sort(&contention->locks, compare_locks);
    zoe_array_sort(&contention->jobs, compare_jobs);
    for (size_t i = 0; ok && i < ZOE_MIN(contention->locks.count, ZOE_LOCKS_WITH_CAUSE); i++) {
        zoe_wait_row *waits = &contention->locks.items[i].waits;
        ok = !waits->count || zoe_find_wait_cause(scope, waits);
    }
    return ok;
}

void zoe_contention_free(zoe_contention *contention) {
    zoe_array_free(&contention->locks);
    zoe_array_free(&contention->jobs);
}
