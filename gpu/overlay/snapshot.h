/* What the overlay shows, copied from <zoe/stats.h>. */
#ifndef ZOE_GPU_OVERLAY_SNAPSHOT_H
#define ZOE_GPU_OVERLAY_SNAPSHOT_H

#include <zoe/overlay.h>
#include <zoe/stats.h>

static constexpr int ZOE_GRAPH_FRAMES = 128;
static constexpr int ZOE_MAX_TOP_ZONES = 5;
static constexpr int ZOE_MAX_TOP_PLOTS = 3;

typedef struct zoe_top_zones {
    zoe_zone_stats zones[ZOE_MAX_TOP_ZONES];
    size_t count;
    size_t row_count; /* the highest count so far, so that the panel does not keep changing size */
} zoe_top_zones;

/* `frames` is updated every frame. The rest is refreshed four times a second, to stay legible. */
typedef struct zoe_overlay_snapshot {
    zoe_frame_stats frames[ZOE_GRAPH_FRAMES];
    size_t frame_count;
    bool has_gpu;

    uint32_t form;
    int64_t refreshed_ns;
    zoe_frame_stats average; /* the means and most frequent verdict of the last 500 ms */
    zoe_window_stats window;
    zoe_top_zones top_zones[2]; /* by zoe_zone_kind */
    zoe_plot_stats plots[ZOE_MAX_TOP_PLOTS];
    size_t plot_count;

    zoe_frame_stats worst; /* `time_ns` is 0 while there is none */
    int64_t worst_captured_ns;
    zoe_timeline_zone timeline[ZOE_STATS_MAX_TIMELINE];
    size_t timeline_count;

    int64_t cost_ns; /* the overlay's mean CPU time per frame */
    int64_t cost_sum_ns;
    int64_t cost_count;
} zoe_overlay_snapshot;

/* Initializes `snapshot`, and enables the statistics that zoe_overlay_snapshot_update reads. */
void zoe_overlay_snapshot_init(zoe_overlay_snapshot *snapshot);
void zoe_overlay_snapshot_update(zoe_overlay_snapshot *snapshot, uint32_t form, int64_t now_ns);

#endif
