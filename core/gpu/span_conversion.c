#include "core/gpu/span_conversion.h"

#include <math.h>

#include "core/format/records.h"
#include "core/os/clock.h"

/* The window of a span that has no submit. */
static constexpr int64_t UNMATCHED_WINDOW_NS = 600 * ZOE_NS_PER_S;

/* Consecutive spans with consistent windows. They all get the same offset, which preserves their
 * order and nesting. Times in doubles are relative to the batch's `completed_ns`. */
typedef struct span_group {
    uint64_t ticks;      /* the group's origin: the begin of its first span */
    zoe_bounds window;   /* the origin's range, given the spans' windows */
    double extent_ns;    /* the largest distance of a timestamp from the origin */
    double ambiguity_ns; /* set when the counter may have wrapped more than once in a window */
    double last_end_ns;  /* the latest timestamp, relative to the origin */
    uint64_t last_ticks;
    double first_submit_ns;
    bool has_submit;
    bool is_disjoint;
} span_group;

typedef struct time_estimate {
    double time_ns;
    zoe_bounds bounds;
} time_estimate;

static time_estimate map_ticks(const zoe_clock_mapping *mapping, uint64_t mask, uint64_t ticks,
                               zoe_bounds window, int64_t completed_ns) {
    double origin_ns = (double)(mapping->time_ns - completed_ns);
    double expected = ((window.low + window.high) / 2 - origin_ns) / mapping->period_ns;
    double elapsed_ticks = zoe_unwrap_tick_delta(mapping->ticks, ticks, mask, expected);
    double time_ns = origin_ns + elapsed_ticks * mapping->period_ns;
    double spread_ns = fabs(elapsed_ticks) * mapping->period_error_ns + mapping->period_ns;
    return (time_estimate){time_ns,
                           {time_ns + mapping->error_ns.low - spread_ns,
                            time_ns + mapping->error_ns.high + spread_ns}};
}

static bool maps_into_window(const zoe_clock_mapping *mapping, uint64_t mask, uint64_t ticks,
                             zoe_bounds window, int64_t completed_ns) {
    return mapping->is_known &&
           zoe_bounds_overlap(map_ticks(mapping, mask, ticks, window, completed_ns).bounds, window);
}

static double get_window_ns(const zoe_gpu_span *span, int64_t completed_ns) {
    return span->submit ? (double)completed_ns - (double)span->submit->time_ns
                        : (double)UNMATCHED_WINDOW_NS;
}

/* Narrows `model.mask` if only an early wrap explains the timestamps of `span`. */
static void detect_early_wrap(zoe_gpu_timebase *timebase, const zoe_gpu_span *span,
                              int64_t completed_ns) {
    zoe_clock_model *model = &timebase->model;
    const zoe_clock_mapping *mapping =
        model->mapping.is_known ? &model->mapping : &timebase->window_mapping;
    uint64_t mask = zoe_find_plausible_mask(span->begin | span->end | mapping->ticks);
    if (!mask || mask >= model->mask || !span->end || !span->submit) {
        return;
    }
    zoe_bounds window = {-get_window_ns(span, completed_ns), 0};
    uint64_t length = (span->end - span->begin) & mask;
    if (length > mask / 4 || (double)length * model->mapping.period_ns > -window.low) {
        return;
    }
    if (span->end < span->begin ||
        (!maps_into_window(mapping, model->mask, span->begin, window, completed_ns) &&
         maps_into_window(mapping, mask, span->begin, window, completed_ns))) {
        model->mask = mask;
    }
}

/* Returns the duration of `span` in nanoseconds, or a negative number if its timestamps are
 * invalid. */
ZOE_DETAIL_INLINE double measure_duration(zoe_gpu_timebase *timebase, const zoe_gpu_span *span,
                                          int64_t completed_ns) {
    const zoe_clock_model *model = &timebase->model;
    if (span->end < span->begin) {
        detect_early_wrap(timebase, span, completed_ns);
    }
    uint64_t mask = model->mask;
    uint64_t ticks = (span->end - span->begin) & mask;
    double window_ns = get_window_ns(span, completed_ns);
    double min_duration_ns =
        ((double)ticks - 1) * (model->mapping.period_ns - model->mapping.period_error_ns);
    if (ticks > mask - mask / 8 || window_ns < 0 || min_duration_ns > window_ns) {
        return -1;
    }
    /* A query that was never written reads as all zeros or all ones, but a counter passes those
     * values too. */
    bool may_be_unwritten = ((span->begin + 1) & mask) <= 1 || ((span->end + 1) & mask) <= 1;
    if (may_be_unwritten &&
        (!ticks || !maps_into_window(&model->mapping, mask, span->begin,
                                     (zoe_bounds){-window_ns, 0}, completed_ns))) {
        return -1;
    }
    return ZOE_MIN((double)ticks * model->mapping.period_ns, window_ns);
}

/* Adds `span` to `group`, and sets `converted` relative to the group's origin. Returns false if the
 * span is inconsistent with the group. */
ZOE_DETAIL_INLINE bool add_to_group(span_group *group, const zoe_clock_model *model,
                                    const zoe_gpu_span *span, double duration_ns,
                                    int64_t completed_ns, zoe_converted_span *converted) {
    double period_ns = model->mapping.period_ns;
    double window_ns = get_window_ns(span, completed_ns);
    double expected = 0;
    if (model->mask != UINT64_MAX && span->begin != group->ticks) {
        expected = -(window_ns + group->window.low + group->window.high) / 2 / period_ns;
    }
    double start_ns =
        zoe_unwrap_tick_delta(group->ticks, span->begin, model->mask, expected) * period_ns;
    double end_ns = start_ns + duration_ns;
    zoe_bounds span_window = {-window_ns - start_ns, ZOE_MAX(-end_ns, -window_ns - start_ns)};
    zoe_bounds window = zoe_bounds_intersect(group->window, span_window);
    if (!zoe_bounds_are_valid(window) ||
        group->is_disjoint != !!(span->flags & ZOE_GPU_SPAN_DISJOINT)) {
        return false;
    }
    group->window = window;
    group->extent_ns = ZOE_MAX(group->extent_ns, ZOE_MAX(-start_ns, end_ns));
    group->first_submit_ns = ZOE_MIN(group->first_submit_ns, -window_ns);
    group->has_submit |= span->submit != nullptr;
    if (window_ns - duration_ns > (double)model->mask * period_ns * 0.9) {
        group->ambiguity_ns = ZOE_MAX(group->ambiguity_ns, window_ns);
    }
    if (end_ns >= group->last_end_ns) {
        group->last_end_ns = end_ns;
        group->last_ticks = span->end;
    }
    *converted = (zoe_converted_span){
        .is_valid = true, .start_ns = zoe_round_to_ns(start_ns), .end_ns = zoe_round_to_ns(end_ns)};
    return true;
}

/* Estimates the group's origin from the clock pairs. Work that was submitted before a discontinuity
 * may have run on either side of it. */
static bool estimate_from_pairs(const zoe_clock_model *model, const span_group *group,
                                int64_t completed_ns, time_estimate *result) {
    if (model->mapping.is_known) {
        *result =
            map_ticks(&model->mapping, model->mask, group->ticks, group->window, completed_ns);
    }
    if (!model->previous_mapping.is_known ||
        group->first_submit_ns > (double)(model->discontinuity_ns - completed_ns)) {
        return model->mapping.is_known;
    }
    time_estimate old =
        map_ticks(&model->previous_mapping, model->mask, group->ticks, group->window, completed_ns);
    if (!zoe_bounds_overlap(old.bounds, group->window)) {
        return model->mapping.is_known;
    }
    if (model->mapping.is_known && zoe_bounds_overlap(result->bounds, group->window)) {
        result->bounds.low = ZOE_MIN(result->bounds.low, old.bounds.low);
        result->bounds.high = ZOE_MAX(result->bounds.high, old.bounds.high);
    } else {
        *result = old;
    }
    return true;
}

/* Selects a time within `bounds` for a group whose `pair_estimate` is outside them, or NULL. */
static double select_anchor_time(const span_group *group, zoe_bounds bounds,
                                 const time_estimate *pair_estimate) {
    if (pair_estimate) {
        double nearest = zoe_bounds_clamp(bounds, pair_estimate->time_ns);
        if (fabs(nearest - pair_estimate->time_ns) < bounds.high - bounds.low) {
            return nearest;
        }
    }
    /* An idle GPU starts at once, whereas completion is often detected a frame late. */
    return group->has_submit ? bounds.low : bounds.high;
}

/* A new pair may shift the mapping back slightly. Later ticks must still not get earlier times. */
static double enforce_monotonic_time(const zoe_gpu_timebase *timebase, const span_group *group,
                                     time_estimate estimate, int64_t completed_ns) {
    double last_ns = (double)(timebase->last_ns - completed_ns);
    if (timebase->last_ns && estimate.time_ns < last_ns &&
        zoe_unwrap_tick_delta(timebase->last_ticks, group->ticks, timebase->model.mask, 0) >= 0) {
        return ZOE_MIN(last_ns, group->window.high);
    }
    return estimate.time_ns;
}

static void update_window_mapping(zoe_gpu_timebase *timebase, const span_group *group,
                                  time_estimate estimate, int64_t completed_ns) {
    double period_ns = timebase->model.mapping.period_ns;
    int64_t time_ns = zoe_round_to_ns(estimate.time_ns);
    /* Its error grows at the maximum drift, so that one wrong timestamp has a short effect. */
    timebase->window_mapping = (zoe_clock_mapping){
        .is_known = true,
        .ticks = group->ticks,
        .time_ns = completed_ns + time_ns,
        .error_ns = {estimate.bounds.low - (double)time_ns, estimate.bounds.high - (double)time_ns},
        .period_ns = period_ns,
        .period_error_ns = period_ns * ZOE_CLOCK_MAX_DRIFT,
    };
    int64_t last_ns = completed_ns + time_ns + zoe_round_to_ns(group->last_end_ns);
    if (last_ns > timebase->last_ns) {
        timebase->last_ns = last_ns;
        timebase->last_ticks = group->last_ticks;
    }
}

/* Estimates the time of the group's origin. Returns whether the windows overrode the pairs. */
static bool estimate_group_time(zoe_gpu_timebase *timebase, const span_group *group,
                                int64_t completed_ns, time_estimate *estimate) {
    zoe_clock_model *model = &timebase->model;
    double slack_ns = group->extent_ns * model->mapping.period_error_ns / model->mapping.period_ns;
    zoe_bounds window_bounds = {group->window.low - slack_ns, group->window.high + slack_ns};
    time_estimate pair_estimate = {0};
    bool has_pairs = estimate_from_pairs(model, group, completed_ns, &pair_estimate);
    if (group->is_disjoint) {
        double time_ns =
            select_anchor_time(group, group->window, has_pairs ? &pair_estimate : nullptr);
        *estimate = (time_estimate){time_ns, window_bounds};
        return false;
    }

    bool continues = false;
    if (timebase->window_mapping.is_known) {
        time_estimate from_windows = map_ticks(&timebase->window_mapping, model->mask, group->ticks,
                                               window_bounds, completed_ns);
        continues = zoe_bounds_overlap(from_windows.bounds, window_bounds);
        window_bounds =
            continues ? zoe_bounds_intersect(window_bounds, from_windows.bounds) : window_bounds;
    }
    bool is_reanchored = !has_pairs || !zoe_bounds_overlap(pair_estimate.bounds, window_bounds);
    if (is_reanchored) {
        *estimate = (time_estimate){
            select_anchor_time(group, window_bounds, has_pairs ? &pair_estimate : nullptr),
            window_bounds};
    } else {
        *estimate = (time_estimate){pair_estimate.time_ns,
                                    zoe_bounds_intersect(pair_estimate.bounds, window_bounds)};
    }
    if (is_reanchored && !(continues && timebase->is_reanchored)) {
        zoe_clock_model_expedite_pair(model);
    }
    estimate->time_ns = zoe_bounds_clamp(estimate->bounds, estimate->time_ns);
    estimate->time_ns = zoe_bounds_clamp(group->window, estimate->time_ns);
    if (continues) {
        estimate->time_ns = enforce_monotonic_time(timebase, group, *estimate, completed_ns);
    }
    update_window_mapping(timebase, group, (time_estimate){estimate->time_ns, window_bounds},
                          completed_ns);
    timebase->is_reanchored = is_reanchored;
    return is_reanchored;
}

static void finalize_group(zoe_gpu_timebase *timebase, span_group group, const zoe_gpu_span *spans,
                           size_t count, int64_t completed_ns, zoe_converted_span *converted) {
    const zoe_clock_mapping *mapping = &timebase->model.mapping;
    time_estimate estimate;
    uint32_t flags =
        estimate_group_time(timebase, &group, completed_ns, &estimate) ? ZOE_SPAN_REANCHORED : 0;
    flags |= group.is_disjoint ? ZOE_SPAN_DISJOINT : 0;
    double error_ns = zoe_bounds_get_max_distance(estimate.bounds, estimate.time_ns) +
                      mapping->period_ns +
                      group.extent_ns * mapping->period_error_ns / mapping->period_ns;
    int64_t error = zoe_round_to_ns(ZOE_MAX(error_ns, group.ambiguity_ns)) + 1;
    int64_t origin_ns = completed_ns + zoe_round_to_ns(estimate.time_ns);
    for (size_t i = 0; i < count; i++) {
        zoe_converted_span *span = &converted[i];
        if (!span->is_valid) {
            continue;
        }
        span->start_ns += origin_ns;
        span->end_ns += origin_ns;
        /* Rounding must not show as a negative queue delay. */
        if (spans[i].submit && span->start_ns < spans[i].submit->time_ns) {
            span->start_ns = spans[i].submit->time_ns;
            span->end_ns = ZOE_MAX(span->end_ns, span->start_ns);
        }
        span->error_ns = error;
        span->flags = flags | (spans[i].submit ? 0 : ZOE_SPAN_UNMATCHED);
    }
}

void zoe_convert_spans_to_cpu_time(zoe_gpu_timebase *timebase, const zoe_gpu_span *spans,
                                   size_t count, int64_t completed_ns,
                                   zoe_converted_span *converted) {
    span_group group = {0};
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        const zoe_gpu_span *span = &spans[i];
        double duration_ns = measure_duration(timebase, span, completed_ns);
        converted[i].is_valid = false;
        if (duration_ns < 0 ||
            (first != SIZE_MAX && add_to_group(&group, &timebase->model, span, duration_ns,
                                               completed_ns, &converted[i]))) {
            continue;
        }
        if (first != SIZE_MAX) {
            finalize_group(timebase, group, spans + first, i - first, completed_ns,
                           converted + first);
        }
        detect_early_wrap(timebase, span, completed_ns);
        first = i;
        group = (span_group){.ticks = span->begin,
                             .window = {-INFINITY, INFINITY},
                             .is_disjoint = span->flags & ZOE_GPU_SPAN_DISJOINT};
        add_to_group(&group, &timebase->model, span, duration_ns, completed_ns, &converted[i]);
    }
    if (first != SIZE_MAX) {
        finalize_group(timebase, group, spans + first, count - first, completed_ns,
                       converted + first);
    }
}

void zoe_gpu_timebase_init_identity(zoe_gpu_timebase *timebase, int64_t now_ns) {
    *timebase = (zoe_gpu_timebase){0};
    zoe_clock_model_init(&timebase->model, 1, 64);
    timebase->model.mapping = (zoe_clock_mapping){
        .is_known = true, .ticks = (uint64_t)now_ns, .time_ns = now_ns, .period_ns = 1};
}
