/* The table of GPU clocks, by handle. */
#ifndef ZOE_CORE_GPU_CLOCKS_H
#define ZOE_CORE_GPU_CLOCKS_H

#include "core/gpu/span_conversion.h"

/* Locks `clock` and returns its timebase. Returns NULL, with a diagnostic, for an invalid
 * handle. */
[[nodiscard]] zoe_gpu_timebase *zoe_clock_lock(zoe_gpu_clock clock);
void zoe_clock_unlock(zoe_gpu_clock clock);

#endif
