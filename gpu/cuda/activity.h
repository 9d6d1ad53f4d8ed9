/* Enables and disables CUPTI's activity records. A CUPTI that crashes on a null buffer is kept
 * within the buffer limit by suspending its records. */
#ifndef ZOE_CUDA_ACTIVITY_H
#define ZOE_CUDA_ACTIVITY_H

#include "gpu/cuda/library.h"

/* ---- For one collecting thread at a time ---- */

CUptiResult zoe_cuda_activity_enable(void);
void zoe_cuda_activity_disable(void);
/* Suspends the records if the buffer count is above the limit, and resumes them once it is
 * below. */
void zoe_cuda_activity_enforce_cap(void);

/* ---- For any launching thread; these never block ---- */

/* Suspends the records if the buffer count is above the limit. Call it before a launch, and pass
 * the result to zoe_cuda_activity_was_suspended after the launch. */
uint64_t zoe_cuda_activity_begin_launch(void);
/* Whether the records may have been suspended at any time since `token` was returned. */
bool zoe_cuda_activity_was_suspended(uint64_t token);

#endif
