/* The self times of one frame, computed in the same way for slow and baseline frames. */
#ifndef ZOE_TOOL_ANALYSIS_FRAMES_FRAME_BREAKDOWN_H
#define ZOE_TOOL_ANALYSIS_FRAMES_FRAME_BREAKDOWN_H

#include "tool/analysis/frames/explain.h"

/* The self time of one name. */
typedef struct zoe_frame_component {
    const char *name;
    uint32_t kind;   /* a zoe_cause_kind */
    uint32_t origin; /* a row of the profile, or for a function one of its STACK definitions */
    int64_t time_ns;
    uint64_t calls;
    int64_t noise_ns; /* baseline only: the third quartile minus the median */
} zoe_frame_component;

typedef ZOE_ARRAY(zoe_frame_component) zoe_frame_components;

typedef struct zoe_frame_breakdown {
    zoe_profile profile;
    zoe_frame_components components;
    zoe_thread_time thread_time;
} zoe_frame_breakdown;

/* `scope` is that of the one frame. */
[[nodiscard]] bool zoe_compute_frame_breakdown(const zoe_scope *scope, const zoe_frame *frame,
                                               zoe_frame_breakdown *breakdown);
void zoe_frame_breakdown_free(zoe_frame_breakdown *breakdown);

struct zoe_baseline {
    zoe_frame_components components; /* by kind and name */
    int64_t time_ns;
    int64_t cpu_ns;
    int64_t gpu_busy_ns;
    bool has_gpu; /* whether any frame has spans */
    zoe_thread_time thread_time;
};

/* All zero if `baseline` has no component with this kind and name. */
zoe_frame_component zoe_baseline_find_component(const zoe_baseline *baseline,
                                                const zoe_frame_component *component);

#endif
