#include "tool/analysis/frames/thread_times.h"

#include <math.h>

#include "core/format/probe_records.h"
#include "tool/analysis/scan/scan.h"

/* Samples within this distance of a frame give its thread's baseline. */
constexpr int64_t SEARCH_RADIUS_NS = 250000000;
/* Growth below this fraction of the interval between two samples is indistinguishable from noise.
 */
constexpr double MIN_GROWTH_FRACTION = 0.1;
/* A state is reported if it accounts for this fraction of the growth. */
constexpr double DOMINANT_FRACTION = 0.6;

zoe_scheduler_sample zoe_scheduler_sample_from_record(const zoe_record *thread_times) {
    return (zoe_scheduler_sample){thread_times->time_ns,
                                  zoe_get_field_ns(thread_times, ZOE_THREAD_TIMES_RUNNING_NS),
                                  zoe_get_field_ns(thread_times, ZOE_THREAD_TIMES_PREEMPTED_NS),
                                  thread_times->fields[ZOE_THREAD_TIMES_MAJOR_FAULTS]};
}

zoe_thread_time zoe_subtract_scheduler_samples(const zoe_scheduler_sample *first,
                                               const zoe_scheduler_sample *last) {
    int64_t interval_ns = last->time_ns - first->time_ns;
    zoe_thread_time time = {.known = true};
    time.running_ns = ZOE_MAX(0, ZOE_MIN(last->running_ns - first->running_ns, interval_ns));
    time.preempted_ns = ZOE_MAX(
        0, ZOE_MIN(last->preempted_ns - first->preempted_ns, interval_ns - time.running_ns));
    time.blocked_ns = interval_ns - time.running_ns - time.preempted_ns;
    time.major_faults = last->major_faults - ZOE_MIN(first->major_faults, last->major_faults);
    return time;
}

/* The samples within SEARCH_RADIUS_NS that are furthest from and nearest to the scope. */
typedef struct sample_search {
    const zoe_scope *scope;
    uint32_t os_thread;
    zoe_scheduler_sample earliest, before, after, latest;
} sample_search;

static bool add_scheduler_sample(void *context, const zoe_record_context *source,
                                 const zoe_record *record) {
    sample_search *self = context;
    const zoe_scope *scope = self->scope;
    if (source->stream != scope->stream ||
        record->fields[ZOE_THREAD_TIMES_THREAD] != self->os_thread ||
        record->time_ns < scope->start_ns - SEARCH_RADIUS_NS ||
        record->time_ns > scope->end_ns + SEARCH_RADIUS_NS) {
        return true;
    }
    zoe_scheduler_sample sample = zoe_scheduler_sample_from_record(record);
    if (sample.time_ns <= scope->start_ns) {
        self->earliest = sample.time_ns < self->earliest.time_ns ? sample : self->earliest;
        self->before = sample.time_ns > self->before.time_ns ? sample : self->before;
    } else if (sample.time_ns >= scope->end_ns) {
        self->after = sample.time_ns < self->after.time_ns ? sample : self->after;
        self->latest = sample.time_ns > self->latest.time_ns ? sample : self->latest;
    }
    return true;
}

/* Apart from `growth_ns`, `interval` is assumed to be divided among the states like the surrounding
 * time. Without samples of that time, the remainder may have been in any state. */
static zoe_run_state classify_growth_state(const sample_search *search, zoe_thread_time interval,
                                           double growth_ns) {
    zoe_thread_time early = zoe_subtract_scheduler_samples(&search->earliest, &search->before);
    zoe_thread_time late = zoe_subtract_scheduler_samples(&search->after, &search->latest);
    double interval_ns = (double)(search->after.time_ns - search->before.time_ns);
    double around_ns = (double)(search->latest.time_ns - search->earliest.time_ns) - interval_ns;
    const int64_t during[] = {interval.running_ns, interval.preempted_ns, interval.blocked_ns};
    const int64_t around[] = {early.running_ns + late.running_ns,
                              early.preempted_ns + late.preempted_ns,
                              early.blocked_ns + late.blocked_ns};
    growth_ns = fmin(growth_ns, interval_ns);
    zoe_run_state state = ZOE_STATE_UNKNOWN;
    double max_extra_ns = DOMINANT_FRACTION * growth_ns;
    for (size_t i = 0; i < ZOE_COUNT_OF(during) && growth_ns >= MIN_GROWTH_FRACTION * interval_ns;
         i++) {
        double baseline_fraction = around_ns >= interval_ns / 2 ? (double)around[i] / around_ns : 1;
        double extra_ns = (double)during[i] - baseline_fraction * (interval_ns - growth_ns);
        if (extra_ns > max_extra_ns) {
            max_extra_ns = extra_ns;
            state = (zoe_run_state)(ZOE_STATE_RUNNING + i);
        }
    }
    return state;
}

bool zoe_find_thread_interval(const zoe_scope *scope, uint32_t thread, int64_t growth_ns,
                              zoe_thread_interval *interval) {
    const zoe_capture_stream *stream = zoe_scope_get_stream(scope, scope->stream);
    const zoe_capture_thread *capture_thread = zoe_capture_find_thread(stream, thread);
    *interval = (zoe_thread_interval){0};
    if (!capture_thread || !(stream->record_types & ZOE_RECORD_BIT(ZOE_RECORD_THREAD_TIMES))) {
        return true;
    }
    sample_search search = {scope, capture_thread->os_thread, {INT64_MAX}, {-1}, {INT64_MAX}, {-1}};
    zoe_scope scan_scope = zoe_scope_from_times(scope, scope->start_ns - SEARCH_RADIUS_NS,
                                                scope->end_ns + SEARCH_RADIUS_NS);
    bool ok =
        zoe_scan_records(&scan_scope, &(zoe_record_scan){ZOE_RECORD_BIT(ZOE_RECORD_THREAD_TIMES),
                                                         add_scheduler_sample, &search});
    if (ok && search.before.time_ns >= 0 && search.latest.time_ns > search.before.time_ns) {
        interval->time = zoe_subtract_scheduler_samples(&search.before, &search.after);
        interval->state = classify_growth_state(&search, interval->time, (double)growth_ns);
    }
    return ok;
}
