/* What libzoe exports about submits for the project's own collectors. */
#ifndef ZOE_CORE_GPU_SUBMITS_H
#define ZOE_CORE_GPU_SUBMITS_H

#include <zoe/gpu.h>

#include "core/base/export.h"
#include "core/client/emit.h"

/* zoe_gpu_submit_end for several in a row, on one clock read. `*ticks` starts as 0. */
ZOE_INTERNAL_API void zoe_gpu_submit_end_at(const zoe_gpu_submit *submit, uint64_t *ticks);

#endif
