#include "core/frames/verdict.h"

#include <stdlib.h>

#include "core/base/array.h"

static constexpr double SATURATION_RATIO = 0.9;
/* The least ratio of GPU time to pacing time for a present that waits for the GPU. It is below 1,
 * because a present also spends time on copying the image. */
static constexpr double MIN_PRESENT_GPU_RATIO = 0.75;
/* 60 Hz is assumed until a steady frame interval has been measured. */
static constexpr int64_t DEFAULT_INTERVAL_NS = 16666667;
/* Times that differ by at most interval / JITTER_DIVISOR count as equal. */
static constexpr int64_t JITTER_DIVISOR = 8;

/* Returns the GPU busy time of `work` inside `frame`, assuming that it is uniformly distributed. */
static double estimate_gpu_overlap_ns(const zoe_frame *frame, const zoe_frame *work) {
    int64_t overlap_ns =
        ZOE_MIN(frame->end_ns, work->gpu_end_ns) - ZOE_MAX(frame->start_ns, work->gpu_start_ns);
    if (overlap_ns <= 0) {
        return 0;
    }
    return (double)overlap_ns * (double)work->gpu_busy_ns /
           (double)zoe_frame_get_gpu_extent_ns(work);
}

/* Whether `work_ns` exceeds the frame time of at least half of the `recent` frames. */
static bool is_longer_than_recent_frames(double work_ns, const zoe_frame *recent,
                                         size_t recent_count) {
    size_t shorter_count = 0;
    for (size_t i = 0; i < recent_count; i++) {
        int64_t time_ns = zoe_frame_get_time_ns(&recent[i]);
        shorter_count += time_ns > 0 && zoe_frame_is_timed(&recent[i]) && (double)time_ns < work_ns;
    }
    return shorter_count > 0 && 2 * shorter_count >= recent_count;
}

static zoe_bound classify_by_waits(const zoe_frame *frame, const zoe_frame *recent,
                                   size_t recent_count) {
    double saturated_ns = SATURATION_RATIO * (double)zoe_frame_get_time_ns(frame);
    double cpu_ns = (double)zoe_frame_get_cpu_ns(frame);
    if (frame->gpu_busy_ns > 0 && (double)frame->gpu_busy_ns >= saturated_ns) {
        return ZOE_BOUND_GPU;
    }
    if (cpu_ns >= saturated_ns) {
        return ZOE_BOUND_CPU;
    }

    /* With frames in flight, a thread waits for the work of earlier frames. */
    double gpu_ns = estimate_gpu_overlap_ns(frame, frame);
    for (size_t i = 0; i < recent_count; i++) {
        gpu_ns += estimate_gpu_overlap_ns(frame, &recent[i]);
    }
    gpu_ns = ZOE_MAX(gpu_ns, (double)frame->gpu_busy_ns);
    if (gpu_ns >= saturated_ns) {
        return ZOE_BOUND_GPU;
    }
    /* A frame that misses a refresh then waits for the next, but its work was what made it late. */
    if (is_longer_than_recent_frames(ZOE_MAX(cpu_ns, (double)frame->gpu_busy_ns), recent,
                                     recent_count)) {
        return gpu_ns > cpu_ns ? ZOE_BOUND_GPU : ZOE_BOUND_CPU;
    }
    /* A present that returns when the frame's GPU work ends was waiting for that work. */
    bool released_by_gpu = (double)zoe_frame_get_latency_ns(frame) >= saturated_ns &&
                           frame->gpu_end_ns <= frame->end_ns &&
                           gpu_ns >= MIN_PRESENT_GPU_RATIO * (double)frame->pacing_ns;
    if (frame->pacing_ns >= frame->gpu_wait_ns && !released_by_gpu) {
        return ZOE_BOUND_PACED;
    }

    /* Under vsync, a fence can block the thread while the GPU is idle. */
    double wait_ns = (double)frame->gpu_wait_ns;
    bool measured = frame->gpu_spans > 0 && !(frame->flags & ZOE_FRAME_INCOMPLETE);
    if (measured && gpu_ns < wait_ns / 2) {
        return ZOE_BOUND_PACED;
    }
    return ZOE_MAX(gpu_ns, wait_ns) >= cpu_ns ? ZOE_BOUND_GPU : ZOE_BOUND_CPU;
}

/* Whether the frame time is n * `interval_ns` for an integer n > 1, and the frame's work is at
 * least SATURATION_RATIO * (n - 1) * `interval_ns`. */
static bool has_missed_intervals(const zoe_frame *frame, int64_t interval_ns) {
    int64_t time_ns = zoe_frame_get_time_ns(frame);
    int64_t interval_count = (time_ns + interval_ns / 2) / interval_ns;
    int64_t serial_work_ns =
        zoe_frame_get_cpu_ns(frame) + ZOE_MIN(frame->gpu_wait_ns, frame->gpu_busy_ns);
    return interval_count > 1 &&
           llabs(time_ns - interval_count * interval_ns) <= interval_ns / JITTER_DIVISOR &&
           (double)ZOE_MAX(serial_work_ns, frame->gpu_busy_ns) >=
               SATURATION_RATIO * (double)((interval_count - 1) * interval_ns);
}

/* Returns the mean time of the `recent` frames if all were paced at the interval of `frame`, or
 * else 0. */
static int64_t get_steady_interval_ns(const zoe_frame *frame, const zoe_frame *recent,
                                      size_t recent_count) {
    int64_t time_ns = zoe_frame_get_time_ns(frame);
    int64_t mean_ns = 0;
    for (size_t i = 0; i < recent_count; i++) {
        int64_t other_ns = zoe_frame_get_time_ns(&recent[i]);
        if (recent[i].verdict != ZOE_BOUND_PACED ||
            llabs(other_ns - time_ns) > time_ns / JITTER_DIVISOR) {
            return 0;
        }
        mean_ns += other_ns / (int64_t)recent_count;
    }
    return mean_ns;
}

zoe_bound zoe_classify_frame(const zoe_frame *frame, zoe_pacing_history *pacing) {
    if (!pacing) {
        return classify_by_waits(frame, nullptr, 0);
    }
    zoe_bound verdict = classify_by_waits(frame, pacing->recent, ZOE_RECENT_FRAMES);
    if (verdict == ZOE_BOUND_PACED &&
        has_missed_intervals(frame,
                             pacing->interval_ns ? pacing->interval_ns : DEFAULT_INTERVAL_NS)) {
        verdict = frame->gpu_busy_ns > zoe_frame_get_cpu_ns(frame) ? ZOE_BOUND_GPU : ZOE_BOUND_CPU;
    } else if (verdict == ZOE_BOUND_PACED) {
        int64_t interval_ns = get_steady_interval_ns(frame, pacing->recent, ZOE_RECENT_FRAMES);
        pacing->interval_ns = interval_ns ? interval_ns : pacing->interval_ns;
    }
    zoe_frame *slot = &pacing->recent[frame->number % ZOE_RECENT_FRAMES];
    *slot = *frame;
    slot->verdict = verdict;
    return verdict;
}
