/* Records the CUDA calls that launch work or wait for it, through CUPTI's callbacks. */
#ifndef ZOE_CUDA_CALLS_H
#define ZOE_CUDA_CALLS_H

#include "gpu/cuda/library.h"

/* Makes this the process's CUPTI subscriber. Call it first, since it fails if another tool is
 * subscribed. */
CUptiResult zoe_cuda_calls_subscribe(void);
CUptiResult zoe_cuda_calls_enable_callbacks(void);
/* Stops recording new calls, and waits up to `timeout_ns` for running calls to return. */
void zoe_cuda_calls_finish(int64_t timeout_ns);
void zoe_cuda_calls_unsubscribe(void);
void zoe_cuda_calls_reset_after_fork(void);

#endif
