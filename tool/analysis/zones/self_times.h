/* Each site's calls and self time, counted as in profile.h. With no tree and no histograms, this
 * stays quick and small however many names there are. */
#ifndef ZOE_TOOL_ANALYSIS_ZONES_SELF_TIMES_H
#define ZOE_TOOL_ANALYSIS_ZONES_SELF_TIMES_H

#include "tool/analysis/zones/profile.h"

typedef struct zoe_self_time {
    uint32_t stream;
    uint32_t site;
    uint32_t kind; /* a zoe_row_kind */
    uint64_t calls;
    int64_t self_ns;
} zoe_self_time;

/* Returns false to stop the analysis, which then fails. */
typedef bool zoe_self_time_visitor(void *context, const zoe_self_time *time);

/* Visits each site that has calls or self time, on the calling thread, and adds to
 * `lost_gpu_spans`. */
[[nodiscard]] bool zoe_analyze_self_times(const zoe_scope *scope, zoe_self_time_visitor *visit,
                                          void *context, uint64_t *lost_gpu_spans);

#endif
