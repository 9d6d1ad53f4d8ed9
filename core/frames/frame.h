/* The metrics of one finished frame. Times are nanoseconds on the capture's clock. */
#ifndef ZOE_CORE_FRAMES_FRAME_H
#define ZOE_CORE_FRAMES_FRAME_H

#include <stdint.h>

/* The most windows of a process that are tracked at once. The least recently presented is
 * evicted. */
#define ZOE_MAX_WINDOWS 256

typedef enum zoe_bound : uint32_t {
    ZOE_BOUND_CPU,
    ZOE_BOUND_GPU,
    ZOE_BOUND_PACED,
    ZOE_BOUNDS
} zoe_bound;

enum {
    /* The frame's start was not recorded: it is the first, or follows a gap or a pause. It counts
     * as a frame, but time statistics exclude it. */
    ZOE_FRAME_UNTIMED = 1,
    /* Some of the frame's GPU spans were lost or arrived too late, so its GPU metrics may be too
     * low. */
    ZOE_FRAME_INCOMPLETE = 2,
};

typedef struct zoe_frame {
    uint64_t number; /* the program's own count, so a capture need not start at 0 or hold all */
    uint32_t set;    /* a FRAME_SET definition, or 0 for the main frames */
    uint32_t thread; /* that marked its end, as in zoe_run.thread */
    uint32_t flags;
    uint32_t verdict; /* a zoe_bound */
    int64_t start_ns;
    int64_t end_ns;
    int64_t pacing_ns; /* the marking thread's waits; together at most the frame time */
    int64_t gpu_wait_ns;
    /* Only main frames and those of windows have GPU spans. With none, all of these are 0. */
    uint64_t gpu_spans;
    int64_t gpu_busy_ns; /* the union of its spans */
    int64_t gpu_start_ns;
    int64_t gpu_end_ns;
    int64_t queue_delay_ns; /* from the submit of its first span to that span's start */
} zoe_frame;

static inline bool zoe_frame_is_timed(const zoe_frame *frame) {
    return !(frame->flags & ZOE_FRAME_UNTIMED);
}

static inline int64_t zoe_frame_get_time_ns(const zoe_frame *frame) {
    return frame->end_ns - frame->start_ns;
}

static inline int64_t zoe_frame_get_cpu_ns(const zoe_frame *frame) {
    return zoe_frame_get_time_ns(frame) - frame->pacing_ns - frame->gpu_wait_ns;
}

static inline int64_t zoe_frame_get_gpu_extent_ns(const zoe_frame *frame) {
    return frame->gpu_end_ns - frame->gpu_start_ns;
}

/* From the frame's start to the end of its last span. */
static inline int64_t zoe_frame_get_latency_ns(const zoe_frame *frame) {
    return frame->gpu_end_ns > frame->start_ns ? frame->gpu_end_ns - frame->start_ns : 0;
}

/* "cpu", "gpu" or "paced". */
static inline const char *zoe_get_bound_name(uint32_t verdict) {
    return verdict == ZOE_BOUND_CPU ? "cpu" : verdict == ZOE_BOUND_GPU ? "gpu" : "paced";
}

#endif
