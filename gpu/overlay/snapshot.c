#include "gpu/overlay/snapshot.h"

#include "core/base/array.h"
#include "core/os/clock.h"

static constexpr int64_t REFRESH_INTERVAL_NS = 250 * ZOE_NS_PER_MS;
static constexpr int64_t AVERAGE_WINDOW_NS = 500 * ZOE_NS_PER_MS;
static constexpr int64_t WORST_FRAME_HOLD_NS = 30 * ZOE_NS_PER_S;

void zoe_overlay_snapshot_init(zoe_overlay_snapshot *snapshot) {
    *snapshot = (zoe_overlay_snapshot){.form = ZOE_OVERLAY_HIDDEN};
    zoe_frame_stats unused;
    zoe_stats_frames(&unused, 1);
    zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_RECENT, nullptr, 0);
    zoe_stats_worst_frame(&unused, nullptr, 0);
}

static zoe_frame_stats compute_recent_average(const zoe_frame_stats *frames, size_t count) {
    zoe_frame_stats average = {0};
    int64_t summed_count = 0;
    int64_t gpu_frame_count = 0;
    int verdict_counts[ZOE_VERDICT_PACED + 1] = {0};
    for (; count > 0 && average.time_ns < AVERAGE_WINDOW_NS; summed_count++) {
        const zoe_frame_stats *frame = &frames[--count];
        average.time_ns += frame->time_ns;
        average.cpu_ns += frame->cpu_ns;
        average.gpu_busy_ns += frame->gpu_busy_ns;
        gpu_frame_count += frame->gpu_busy_ns > 0;
        if (++verdict_counts[frame->verdict] > verdict_counts[average.verdict]) {
            average.verdict = frame->verdict;
        }
    }
    average.time_ns /= ZOE_MAX(summed_count, 1);
    average.cpu_ns /= ZOE_MAX(summed_count, 1);
    average.gpu_busy_ns /= ZOE_MAX(gpu_frame_count, 1);
    return average;
}

/* Wait zones are excluded: they often take the most time, but are not work. */
static void read_top_zones(zoe_top_zones *top, zoe_zone_kind kind) {
    zoe_zone_stats zones[ZOE_STATS_MAX_ZONES];
    size_t count = zoe_stats_zones(kind, ZOE_PERIOD_RECENT, zones, ZOE_COUNT_OF(zones));
    top->count = 0;
    for (size_t i = 0; i < count && top->count < ZOE_MAX_TOP_ZONES; i++) {
        if (zones[i].wait == ZOE_WAIT_NONE) {
            top->zones[top->count++] = zones[i];
        }
    }
    top->row_count = ZOE_MAX(top->row_count, top->count);
}

static void read_worst_frame(zoe_overlay_snapshot *snapshot, bool has_form_changed,
                             int64_t now_ns) {
    zoe_frame_stats worst = {0};
    zoe_stats_worst_frame(&worst, nullptr, 0);
    if (has_form_changed || worst.time_ns > snapshot->worst.time_ns ||
        now_ns - snapshot->worst_captured_ns > WORST_FRAME_HOLD_NS) {
        snapshot->worst = (zoe_frame_stats){0};
        snapshot->timeline_count =
            zoe_stats_worst_frame(&snapshot->worst, snapshot->timeline, ZOE_STATS_MAX_TIMELINE);
        snapshot->worst_captured_ns = now_ns;
    }
}

void zoe_overlay_snapshot_update(zoe_overlay_snapshot *snapshot, uint32_t form, int64_t now_ns) {
    bool has_form_changed = form != snapshot->form;
    snapshot->form = form;
    if (form == ZOE_OVERLAY_HIDDEN) {
        return;
    }
    snapshot->frame_count = zoe_stats_frames(snapshot->frames, ZOE_GRAPH_FRAMES);
    if (!has_form_changed && snapshot->average.time_ns &&
        now_ns - snapshot->refreshed_ns < REFRESH_INTERVAL_NS) {
        return;
    }

    snapshot->refreshed_ns = now_ns;
    snapshot->average = compute_recent_average(snapshot->frames, snapshot->frame_count);
    for (size_t i = 0; i < snapshot->frame_count && !snapshot->has_gpu; i++) {
        snapshot->has_gpu = snapshot->frames[i].gpu_busy_ns > 0;
    }
    snapshot->cost_ns = snapshot->cost_sum_ns / ZOE_MAX(snapshot->cost_count, 1);
    snapshot->cost_sum_ns = snapshot->cost_count = 0;
    if (form == ZOE_OVERLAY_DETAILED) {
        if (!zoe_stats_window(&snapshot->window)) {
            snapshot->window = (zoe_window_stats){0};
        }
        read_top_zones(&snapshot->top_zones[ZOE_ZONES_CPU], ZOE_ZONES_CPU);
        read_top_zones(&snapshot->top_zones[ZOE_ZONES_GPU], ZOE_ZONES_GPU);
        snapshot->plot_count = zoe_stats_plots(snapshot->plots, ZOE_MAX_TOP_PLOTS);
    } else if (form == ZOE_OVERLAY_WORST) {
        read_worst_frame(snapshot, has_form_changed, now_ns);
    }
}
