/* The statistics of a scope's frames. They come from the index alone. */
#ifndef ZOE_TOOL_ANALYSIS_FRAMES_FRAME_STATS_H
#define ZOE_TOOL_ANALYSIS_FRAMES_FRAME_STATS_H

#include "core/statistics/summary.h"
#include "tool/analysis/scan/scope.h"

#define ZOE_WORST_FRAMES 32
#define ZOE_BASELINE_FRAMES 9
#define ZOE_GRAPH_POINTS 240
/* A hitch is a frame that takes more than this many times the median, to within 0.1%. */
#define ZOE_HITCH_FACTOR 2

typedef enum zoe_frame_metric {
    ZOE_FRAME_METRIC_TIME,
    ZOE_FRAME_METRIC_CPU,
    ZOE_FRAME_METRIC_GPU_BUSY, /* this and the rest are of frames that have GPU spans */
    ZOE_FRAME_METRIC_GPU_EXTENT,
    ZOE_FRAME_METRIC_QUEUE_DELAY,
    ZOE_FRAME_METRIC_LATENCY,
    ZOE_FRAME_METRICS
} zoe_frame_metric;

/* False if `frame` does not have `metric`. */
bool zoe_frame_get_metric(const zoe_frame *frame, zoe_frame_metric metric, int64_t *value_ns);

/* The longer of a frame's time and its GPU's busy time. */
static inline int64_t zoe_frame_get_cost_ns(const zoe_frame *frame) {
    return ZOE_MAX(zoe_frame_get_time_ns(frame), frame->gpu_busy_ns);
}

/* Apart from `count` and the numbers, all of it leaves out frames whose start was not recorded. */
typedef struct zoe_frame_summary {
    const char *set; /* "" for the main frames */
    uint64_t count;
    uint64_t first_number;
    uint64_t last_number;
    uint64_t longest_number;
    zoe_time_summary metrics[ZOE_FRAME_METRICS];
    uint64_t verdicts[ZOE_BOUNDS];
    uint64_t incomplete;
    uint64_t hitches;
    int64_t mean_gap_ns; /* from the end of one frame to the start of the next */
    int64_t budget_ns;
    uint64_t over_budget;
    /* The longest frame time in each range of consecutive frames, in order. */
    int64_t graph_ns[ZOE_GRAPH_POINTS];
    uint32_t graph_count;
    zoe_frame worst[ZOE_WORST_FRAMES]; /* by zoe_frame_get_cost_ns, the highest first */
    uint32_t worst_count;
    zoe_frame baseline_frames[ZOE_BASELINE_FRAMES]; /* from each segment, one near the medians */
    uint32_t baseline_frame_count;
} zoe_frame_summary;

/* `budget_ns` may be 0 for none. The result needs no freeing. */
[[nodiscard]] bool zoe_analyze_frames(const zoe_scope *scope, int64_t budget_ns,
                                      zoe_frame_summary *stats);

#endif
