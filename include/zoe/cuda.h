/* Zoetrope: CUDA kernels, copies, fills, graphs and NVTX ranges, through CUPTI 12 or 13.
 *
 *     zoe_cuda_start(NULL);
 *     while (running) {
 *         { ZOE_ZONE("simulate"); step<<<grid, block, 0, stream>>>(state); }
 *         ZOE_FRAME();
 *     }
 *
 * Launches need no macro: each becomes a span on its stream's track, linked to the zone and the
 * frame in which it was made. This header needs no CUDA header, and linking it loads no CUDA
 * library.
 *
 * The rules at the top of <zoe/zoe.h> apply, except that signal handlers and CUDA's own
 * callbacks must not call these functions. */
#ifndef ZOE_CUDA_H
#define ZOE_CUDA_H

#include "gpu.h"

ZOE_DECLARATIONS_BEGIN

/* A field left at zero takes the environment variable in its comment, or else its default. */
typedef struct zoe_cuda_options {
    const char *cupti;       /* ZOE_CUPTI: the path of libcupti; by default it is searched for */
    const char *frame_range; /* ZOE_NVTX_FRAME: an NVTX range or mark whose end marks a frame */
    uint32_t buffer_kib;     /* ZOE_CUDA_BUFFER_KIB: 32768; the limit on unread records */
    bool no_nvtx;            /* ZOE_NO_NVTX: do not hook NVTX or change the environment */
    uint64_t reserved[8];    /* must be zero; for future options */
} zoe_cuda_options;

/* Loads CUPTI and starts collecting, for all threads and devices. `options` may be NULL. If the
 * collector is already running or starting, as under `zoe record`, it returns ZOE_OK.
 *
 * A failure is logged and recorded in the capture. CPU zones and NVTX ranges are still recorded.
 *   ZOE_ERROR_UNSUPPORTED  no driver, no CUPTI, or incompatible versions
 *   ZOE_ERROR_STATE        another tool is using CUPTI
 *   ZOE_ERROR_ARGUMENT     an invalid option or variable
 *
 * NVTX finds its tool through NVTX_INJECTION64_PATH, which this sets if it is unset. So call it
 * before the first NVTX call, and while no other thread is using the environment. */
ZOE_API zoe_status zoe_cuda_start(const zoe_cuda_options *options) ZOE_IF_DISABLED(ZOE_OK);

/* Records the work that has finished, counts the rest as unfinished, and releases CUPTI for other
 * tools. It does not wait for the GPU, but gives CUDA calls on other threads 1 s to return. The
 * program's exit does the same, so it is seldom needed. */
ZOE_API void zoe_cuda_stop(void) ZOE_IF_DISABLED();

/* Immediately records the activity that CUPTI has completed, which otherwise takes up to 20 ms. It
 * does not wait for the GPU, so synchronise first to record all work. */
ZOE_API void zoe_cuda_collect(void) ZOE_IF_DISABLED();

ZOE_DECLARATIONS_END

#endif
