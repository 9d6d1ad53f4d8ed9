/* Distinguishes a regression from noise. docs/diff.md describes the method. */
#ifndef ZOE_TOOL_ANALYSIS_DIFF_COMPARE_H
#define ZOE_TOOL_ANALYSIS_DIFF_COMPARE_H

#include "tool/analysis/zones/profile.h"

/* The minimum growth that is a regression, as a fraction of the base. */
typedef struct zoe_thresholds {
    double typical; /* of the typical frame, CPU and GPU times, and of a zone */
    double p99;
    double hitches;
} zoe_thresholds;

#define ZOE_TYPICAL_THRESHOLD 0.05
#define ZOE_P99_THRESHOLD 0.10
#define ZOE_HITCH_THRESHOLD 0.25
#define ZOE_DEFAULT_THRESHOLDS \
    ((zoe_thresholds){ZOE_TYPICAL_THRESHOLD, ZOE_P99_THRESHOLD, ZOE_HITCH_THRESHOLD})

typedef enum zoe_change_class : uint32_t {
    ZOE_CHANGE_NONE, /* within the noise or the threshold */
    ZOE_CHANGE_BETTER,
    ZOE_CHANGE_WORSE,
    ZOE_CHANGE_UNCLEAR, /* it grew past the threshold, but noise could explain that */
} zoe_change_class;

/* `low` and `high` bound `after - before`, with 95% confidence. */
typedef struct zoe_change {
    double before;
    double after;
    double low;
    double high;
    zoe_change_class classification;
} zoe_change;

typedef enum zoe_diff_metric {
    ZOE_DIFF_FRAME, /* typical times in nanoseconds: geometric means of the batches' medians */
    ZOE_DIFF_CPU,
    ZOE_DIFF_GPU,
    ZOE_DIFF_P99,
    ZOE_DIFF_HITCHES, /* in 1,000 frames */
    ZOE_DIFF_METRICS
} zoe_diff_metric;

typedef enum zoe_presence : uint32_t {
    ZOE_IN_BOTH,
    ZOE_ADDED,
    ZOE_REMOVED,
} zoe_presence;

/* Per frame, or per run for programs that mark none. */
typedef struct zoe_zone_change {
    zoe_site_info site;
    uint32_t kind;
    zoe_presence presence;
    zoe_change self_ns;
    double calls_before;
    double calls_after;
    double spike_growth_ns; /* as the first cause of the worst frames, if those are worse */
} zoe_zone_change;

typedef struct zoe_comparison_side {
    const zoe_process *process; /* of its first run */
    uint32_t runs;
    uint64_t frames;
} zoe_comparison_side;

/* A property of the machine that is not the same in all runs. */
typedef struct zoe_machine_difference {
    const char *property;
    char first[ZOE_METADATA_SIZE];
    char other[ZOE_METADATA_SIZE];
} zoe_machine_difference;

typedef struct zoe_comparison {
    bool regression;
    bool per_frame;
    zoe_thresholds thresholds;
    zoe_comparison_side before, after;
    bool has_metric[ZOE_DIFF_METRICS];
    zoe_change metrics[ZOE_DIFF_METRICS];
    ZOE_ARRAY(zoe_zone_change) zones;   /* worse, better, then the rest; each by size, waits last */
    const zoe_zone_change *spike_cause; /* the cause of a worse p99 or more hitches, or nullptr */
    ZOE_ARRAY(zoe_machine_difference) differences;
    uint64_t lost_gpu_spans;
    /* Why the runs cannot be compared, or nullptr. */
    const char *rejection;
} zoe_comparison;

/* Each side has one or more runs. The caller checks that the captures are complete. */
[[nodiscard]] bool zoe_compare_runs(const zoe_scope *before, size_t before_count,
                                    const zoe_scope *after, size_t after_count,
                                    zoe_thresholds thresholds, zoe_comparison *comparison);
void zoe_comparison_free(zoe_comparison *comparison);

const char *zoe_get_diff_metric_name(uint32_t metric);
const char *zoe_get_change_class_name(uint32_t classification);

#endif
