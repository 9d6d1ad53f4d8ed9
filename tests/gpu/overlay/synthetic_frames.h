/* Frames with exact times, on a frozen clock. */
#ifndef ZOE_TESTS_GPU_OVERLAY_SYNTHETIC_FRAMES_H
#define ZOE_TESTS_GPU_OVERLAY_SYNTHETIC_FRAMES_H

#include <stdint.h>

#define SYNTHETIC_MS INT64_C(1000000)
#define SYNTHETIC_BUDGET_NS (20 * SYNTHETIC_MS)
#define SYNTHETIC_FRAMES_AFTER_SLOW 20

/* One frame of "update", then "present", which waits 10 ms. Its GPU span is "shadows". */
void record_synthetic_frame(int64_t cpu_ns, int64_t gpu_ns);

/* A cmocka group set-up. It starts the profiler and records 200 frames of 5 ms on the CPU and 10 ms
 * on the GPU, except for one slow frame of 30 ms and 25 ms. */
int set_up_synthetic_frames(void **state);
int tear_down_synthetic_frames(void **state);

#endif
