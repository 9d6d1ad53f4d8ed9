/* The baseline: the typical frame that slow frames are compared with. */
#include <string.h>

#include "tool/analysis/frames/frame_breakdown.h"
#include "tool/analysis/scan/scan.h"

static int compare_components(const void *left, const void *right) {
    const zoe_frame_component *a = left;
    const zoe_frame_component *b = right;
    return a->kind != b->kind ? ZOE_COMPARE(a->kind, b->kind) : strcmp(a->name, b->name);
}

/* The lower of the middle two, since a short capture may have its slow frame among them. */
static int64_t sort_and_get_median(int64_t *values, size_t count) {
    qsort(values, count, sizeof *values, zoe_compare_int64);
    return count ? values[(count - 1) / 2] : 0;
}

/* Copies `baseline_frames` to `references`, except those of segments that were slow throughout. */
static size_t select_reference_frames(const zoe_frame_summary *stats, zoe_frame *references) {
    const zoe_frame *candidates = stats->baseline_frames;
    size_t candidate_count = stats->baseline_frame_count;
    int64_t shortest_ns = INT64_MAX;
    for (size_t i = 0; i < candidate_count; i++) {
        shortest_ns = ZOE_MIN(shortest_ns, zoe_frame_get_time_ns(&candidates[i]));
    }
    size_t retained_count = 0;
    for (size_t i = 0; i < candidate_count; i++) {
        if (!zoe_exceeds_baseline(
                zoe_frame_get_time_ns(&candidates[i]),
                ZOE_MAX(stats->metrics[ZOE_FRAME_METRIC_TIME].p50_ns, shortest_ns))) {
            references[retained_count++] = candidates[i];
        }
    }
    return retained_count;
}

/* Reduces the components of all reference frames to one median component per name. */
static void reduce_to_medians(zoe_frame_components *components, size_t reference_count) {
    zoe_array_sort(components, compare_components);
    size_t retained_count = 0;
    for (size_t next = 0; next < components->count;) {
        zoe_frame_component component = components->items[next];
        int64_t times[ZOE_BASELINE_FRAMES] = {0};
        int64_t calls[ZOE_BASELINE_FRAMES] = {0};
        for (size_t i = 0;
             next < components->count && !compare_components(&component, &components->items[next]);
             i++, next++) {
            times[i % reference_count] = components->items[next].time_ns;
            calls[i % reference_count] = (int64_t)components->items[next].calls;
        }
        component.time_ns = sort_and_get_median(times, reference_count);
        component.calls = (uint64_t)sort_and_get_median(calls, reference_count);
        component.noise_ns = times[(reference_count - 1) * 3 / 4] - component.time_ns;
        components->items[retained_count++] = component;
    }
    components->count = retained_count;
}

zoe_baseline *zoe_baseline_create(const zoe_scope *scope, const zoe_frame_summary *stats) {
    zoe_baseline *baseline = malloc(sizeof *baseline);
    if (!baseline) {
        return nullptr;
    }
    *baseline = (zoe_baseline){.time_ns = stats->metrics[ZOE_FRAME_METRIC_TIME].p50_ns,
                               .cpu_ns = stats->metrics[ZOE_FRAME_METRIC_CPU].p50_ns,
                               .gpu_busy_ns = stats->metrics[ZOE_FRAME_METRIC_GPU_BUSY].p50_ns,
                               .has_gpu = stats->metrics[ZOE_FRAME_METRIC_GPU_BUSY].count != 0};
    zoe_frame references[ZOE_BASELINE_FRAMES];
    size_t count = select_reference_frames(stats, references);
    int64_t running[ZOE_BASELINE_FRAMES], preempted[ZOE_BASELINE_FRAMES],
        blocked[ZOE_BASELINE_FRAMES];
    size_t known_count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        zoe_scope frame_scope = zoe_scope_from_frame(scope, &references[i]);
        zoe_frame_breakdown breakdown;
        ok = zoe_compute_frame_breakdown(&frame_scope, &references[i], &breakdown);
        for (size_t j = 0; ok && j < breakdown.components.count; j++) {
            ok = zoe_array_push(&baseline->components, breakdown.components.items[j]);
        }
        running[known_count] = breakdown.thread_time.running_ns;
        preempted[known_count] = breakdown.thread_time.preempted_ns;
        blocked[known_count] = breakdown.thread_time.blocked_ns;
        known_count += breakdown.thread_time.known;
        zoe_frame_breakdown_free(&breakdown);
    }
    if (!ok) {
        zoe_baseline_destroy(baseline);
        return nullptr;
    }
    if (count) {
        reduce_to_medians(&baseline->components, count);
    }
    baseline->thread_time = (zoe_thread_time){
        known_count != 0, sort_and_get_median(running, known_count),
        sort_and_get_median(preempted, known_count), sort_and_get_median(blocked, known_count)};
    return baseline;
}

void zoe_baseline_destroy(zoe_baseline *baseline) {
    if (baseline) {
        zoe_array_free(&baseline->components);
        free(baseline);
    }
}

zoe_frame_component zoe_baseline_find_component(const zoe_baseline *baseline,
                                                const zoe_frame_component *component) {
    const zoe_frame_components *components = &baseline->components;
    const zoe_frame_component *found =
        components->count ? bsearch(component, components->items, components->count,
                                    sizeof *component, compare_components)
                          : nullptr;
    return found ? *found : (zoe_frame_component){0};
}
