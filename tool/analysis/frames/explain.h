/* Why a frame was slow: the components that grew relative to the baseline frame. */
#ifndef ZOE_TOOL_ANALYSIS_FRAMES_EXPLAIN_H
#define ZOE_TOOL_ANALYSIS_FRAMES_EXPLAIN_H

#include "tool/analysis/frames/frame_stats.h"
#include "tool/analysis/frames/thread_times.h"
#include "tool/analysis/scan/annotations.h"
#include "tool/analysis/sync/waits.h"
#include "tool/analysis/zones/profile.h"

#define ZOE_MAX_CAUSES 5
#define ZOE_FRAME_MESSAGES 8

typedef enum zoe_cause_kind {
    ZOE_CAUSE_CPU = ZOE_KIND_CPU,
    ZOE_CAUSE_GPU = ZOE_KIND_GPU,
    ZOE_CAUSE_FUNCTION, /* found by sampling; its calls are not known */
    ZOE_CAUSE_NO_ZONE,  /* the marking thread's time outside every zone */
    ZOE_CAUSE_KINDS
} zoe_cause_kind;

typedef enum zoe_growth : uint32_t {
    ZOE_GROWTH_SLOWER_CALLS,
    ZOE_GROWTH_MORE_CALLS,
    ZOE_GROWTH_BOTH,
    ZOE_GROWTH_NEW, /* absent from the baseline */
} zoe_growth;

/* Its times are self times, which is what makes it the deepest zone that grew. */
typedef struct zoe_cause {
    uint32_t kind;
    zoe_growth growth;
    zoe_site_info site;
    char *track;                  /* the name of its threads or queue */
    ZOE_ARRAY(const char *) path; /* the zones around it, outermost first */
    int64_t time_ns;
    int64_t baseline_ns;
    uint64_t calls;
    uint64_t baseline_calls;
    zoe_thread_interval thread; /* known only for a zone that is not on the marking thread */
} zoe_cause;

typedef struct zoe_explanation {
    zoe_frame frame;
    int64_t baseline_ns;
    /* The frame whose GPU spans were analyzed: `frame`, or an earlier one that ran during it. */
    uint64_t gpu_frame;
    /* The likeliest first. Waits rank below the work that they may have waited for. */
    zoe_cause causes[ZOE_MAX_CAUSES];
    uint32_t cause_count;
    zoe_run_state state; /* the state that grew most */
    zoe_waits waits;
    zoe_thread_time thread_time;         /* of the marking thread */
    ZOE_ARRAY(zoe_message_row) messages; /* its most severe, by time */
    uint64_t message_count;
} zoe_explanation;

static inline bool zoe_exceeds_baseline(int64_t time_ns, int64_t baseline_ns) {
    return time_ns > baseline_ns && time_ns - baseline_ns >= baseline_ns / 5;
}

/* Medians over a few frames of near-median time, spread across a scope. */
typedef struct zoe_baseline zoe_baseline;

/* `stats` must summarize `scope`. nullptr when cancelled, or when memory runs out. */
[[nodiscard]] zoe_baseline *zoe_baseline_create(const zoe_scope *scope,
                                                const zoe_frame_summary *stats);
void zoe_baseline_destroy(zoe_baseline *baseline);

[[nodiscard]] bool zoe_explain_frame(const zoe_scope *scope, const zoe_baseline *baseline,
                                     const zoe_frame *frame, zoe_explanation *explanation);
void zoe_explanation_free(zoe_explanation *explanation);

/* Slow frames that have the same first cause, the slowest first. */
typedef struct zoe_spike_group {
    ZOE_ARRAY(zoe_explanation) frames;
} zoe_spike_group;

typedef struct zoe_spikes {
    ZOE_ARRAY(zoe_spike_group) groups; /* by their slowest frames */
} zoe_spikes;

/* Explains those of the worst frames that cost at least a fifth more than the median. A scope of a
 * few frames is compared with the whole capture. */
[[nodiscard]] bool zoe_analyze_spikes(const zoe_scope *scope, const zoe_frame_summary *stats,
                                      zoe_spikes *spikes);
void zoe_spikes_free(zoe_spikes *spikes);

const char *zoe_get_cause_kind_name(uint32_t kind);
const char *zoe_get_growth_name(uint32_t growth);
const char *zoe_get_run_state_name(uint32_t state);

#endif
