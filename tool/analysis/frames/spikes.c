/* The worst frames, explained and grouped by cause. */
#include <string.h>

#include "tool/analysis/frames/explain.h"

constexpr int MIN_FRAMES_FOR_BASELINE = 20;

static bool is_late(const zoe_frame_summary *stats, const zoe_frame *frame) {
    return zoe_exceeds_baseline(zoe_frame_get_time_ns(frame),
                                stats->metrics[ZOE_FRAME_METRIC_TIME].p50_ns);
}

static bool is_slow(const zoe_frame_summary *stats, const zoe_frame *frame) {
    return is_late(stats, frame) ||
           zoe_exceeds_baseline(frame->gpu_busy_ns,
                                ZOE_MAX(stats->metrics[ZOE_FRAME_METRIC_TIME].p50_ns,
                                        stats->metrics[ZOE_FRAME_METRIC_GPU_BUSY].p50_ns));
}

/* A frame that was heavy only on the GPU, and the later one that it stalled, are one spike. */
static bool is_covered_by_later_spike(const zoe_frame_summary *stats,
                                      const zoe_explanation *explanations, size_t count,
                                      const zoe_frame *frame) {
    for (size_t i = 0; !is_late(stats, frame) && i < count; i++) {
        if (explanations[i].gpu_frame == frame->number && is_late(stats, &explanations[i].frame)) {
            return true;
        }
    }
    return false;
}

static bool have_same_cause(const zoe_explanation *a, const zoe_explanation *b) {
    bool a_preempted = a->state == ZOE_STATE_PREEMPTED;
    bool b_preempted = b->state == ZOE_STATE_PREEMPTED;
    /* The zone in which a thread is preempted is arbitrary. */
    if (a_preempted || b_preempted) {
        return a_preempted == b_preempted;
    }
    /* Running and blocking in the same zone are different causes. */
    if (a->state != b->state && a->state != ZOE_STATE_UNKNOWN && b->state != ZOE_STATE_UNKNOWN) {
        return false;
    }
    if (!a->cause_count || !b->cause_count) {
        return a->cause_count == b->cause_count;
    }
    unsigned growths = 1u << a->causes[0].growth | 1u << b->causes[0].growth;
    return a->causes[0].kind == b->causes[0].kind &&
           growths != (1u << ZOE_GROWTH_MORE_CALLS | 1u << ZOE_GROWTH_SLOWER_CALLS) &&
           strcmp(a->causes[0].site.name, b->causes[0].site.name) == 0;
}

static bool add_to_group(zoe_spikes *spikes, const zoe_explanation *explanation) {
    for (size_t i = 0; i < spikes->groups.count; i++) {
        zoe_spike_group *group = &spikes->groups.items[i];
        if (have_same_cause(&group->frames.items[0], explanation)) {
            return zoe_array_push(&group->frames, *explanation);
        }
    }
    zoe_spike_group group = {0};
    if (zoe_array_push(&group.frames, *explanation) && zoe_array_push(&spikes->groups, group)) {
        return true;
    }
    zoe_array_free(&group.frames);
    return false;
}

/* `scope` and `stats` give the baseline, and `selected` the frames to explain. */
static bool explain_worst_frames(const zoe_scope *scope, const zoe_frame_summary *stats,
                                 const zoe_frame_summary *selected, zoe_spikes *spikes) {
    zoe_explanation explanations[ZOE_WORST_FRAMES];
    size_t count = 0;
    zoe_baseline *baseline = nullptr;
    bool ok = true;
    for (size_t i = 0; ok && i < selected->worst_count; i++) {
        if (is_slow(stats, &selected->worst[i])) {
            baseline = baseline ? baseline : zoe_baseline_create(scope, stats);
            ok = baseline &&
                 zoe_explain_frame(scope, baseline, &selected->worst[i], &explanations[count++]);
        }
    }
    zoe_baseline_destroy(baseline);
    for (size_t i = 0; i < count; i++) {
        bool is_reported =
            ok && !is_covered_by_later_spike(stats, explanations, count, &explanations[i].frame);
        if (!is_reported || !add_to_group(spikes, &explanations[i])) {
            ok = ok && !is_reported;
            zoe_explanation_free(&explanations[i]);
        }
    }
    return ok;
}

bool zoe_analyze_spikes(const zoe_scope *scope, const zoe_frame_summary *stats,
                        zoe_spikes *spikes) {
    *spikes = (zoe_spikes){0};
    if (stats->count >= MIN_FRAMES_FOR_BASELINE) {
        return explain_worst_frames(scope, stats, stats, spikes);
    }
    zoe_scope capture_scope = zoe_scope_from_times(scope, -1, INT64_MAX);
    zoe_frame_summary capture_stats;
    return !stats->worst_count ||
           (zoe_analyze_frames(&capture_scope, 0, &capture_stats) &&
            explain_worst_frames(&capture_scope, &capture_stats, stats, spikes));
}

void zoe_spikes_free(zoe_spikes *spikes) {
    for (size_t i = 0; i < spikes->groups.count; i++) {
        zoe_spike_group *group = &spikes->groups.items[i];
        for (size_t j = 0; j < group->frames.count; j++) {
            zoe_explanation_free(&group->frames.items[j]);
        }
        zoe_array_free(&group->frames);
    }
    zoe_array_free(&spikes->groups);
}
