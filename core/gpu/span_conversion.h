/* Converts spans from GPU ticks to CPU time. It combines the mapping from clock pairs with each
 * span's *window*, the interval from its submit to its completion. Where they conflict, the window
 * takes precedence. */
#ifndef ZOE_CORE_GPU_SPAN_CONVERSION_H
#define ZOE_CORE_GPU_SPAN_CONVERSION_H

#include <zoe/gpu.h>

#include "core/gpu/clock_model.h"

typedef struct zoe_gpu_timebase {
    zoe_clock_model model;
    zoe_clock_mapping window_mapping; /* derived from the windows alone */
    bool is_reanchored;               /* the windows overrode the pairs in the last group */
    uint64_t last_ticks;              /* the latest converted end, in ticks and in CPU time */
    int64_t last_ns;
} zoe_gpu_timebase;

typedef struct zoe_converted_span {
    bool is_valid;
    uint32_t flags; /* ZOE_SPAN_* */
    int64_t start_ns;
    int64_t end_ns;
    int64_t error_ns;
} zoe_converted_span;

/* A timebase for ticks that are CPU time already. */
void zoe_gpu_timebase_init_identity(zoe_gpu_timebase *timebase, int64_t now_ns);

void zoe_convert_spans_to_cpu_time(zoe_gpu_timebase *timebase, const zoe_gpu_span *spans,
                                   size_t count, int64_t completed_ns,
                                   zoe_converted_span *converted);

#endif
