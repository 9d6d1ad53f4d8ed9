/* Reads the runs of a comparison, batch by batch. */
#ifndef ZOE_TOOL_ANALYSIS_DIFF_RUNS_H
#define ZOE_TOOL_ANALYSIS_DIFF_RUNS_H

#include "core/format/interner.h"
#include "tool/analysis/diff/compare.h"
#include "tool/analysis/diff/intervals.h"
#include "tool/analysis/frames/frame_stats.h"

/* Self time and calls are per frame, or per run where there are no frames. */
typedef struct zoe_zone_series {
    const zoe_dictionary *dictionary;
    uint32_t site; /* of its latest run: the one with the most time in a batch, `site_ns` */
    uint32_t kind;
    double site_ns;
    zoe_series self_ns;
    double calls[ZOE_SIDES];
    double current_run_ns;
} zoe_zone_series;

/* Set the first two members, and zero the rest. */
typedef struct zoe_runs {
    zoe_batch_design design;
    bool per_frame;
    zoe_series metrics[ZOE_DIFF_METRICS]; /* medians as logarithms, so differences are ratios */
    bool has_gpu[ZOE_SIDES];
    uint64_t hitches[ZOE_SIDES];
    zoe_histogram frame_times[ZOE_SIDES][ZOE_MAX_BATCHES];
    ZOE_ARRAY(zoe_zone_series) zones; /* by the id of the name, minus 1 */
    zoe_interner names;
    uint64_t lost_gpu_spans;
} zoe_runs;

/* `stats` summarizes `scope`. With `per_frame`, it must have at least one timed frame per batch. */
bool zoe_runs_add(zoe_runs *runs, unsigned side, const zoe_scope *scope,
                  const zoe_frame_summary *stats);
void zoe_runs_free(zoe_runs *runs);

#endif
