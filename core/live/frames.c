/* The latest frames, and the summary of the window. */
#include <string.h>

#include "core/live/components.h"
#include "core/statistics/summary.h"

static_assert((int)ZOE_VERDICT_GPU == ZOE_BOUND_GPU && (int)ZOE_VERDICT_PACED == ZOE_BOUND_PACED,
              "zoe_verdict must match the ZOE_BOUND values");
static_assert(ZOE_STATS_MAX_FRAMES * sizeof(zoe_frame_stats) <=
                  ZOE_SNAPSHOT_BUFFER_WORDS * sizeof(uint64_t),
              "the frames must fit in a snapshot page");

static zoe_snapshot_buffer latest_snapshot, window_snapshot;

const zoe_frame_stats *zoe_live_frames_add(zoe_live_frames *frames, const zoe_frame *frame,
                                           int64_t window_ns) {
    if (frames->count == ZOE_COUNT_OF(frames->latest)) {
        frames->count = ZOE_STATS_MAX_FRAMES;
        memcpy(frames->latest, frames->latest + frames->count, sizeof frames->latest / 2);
    }
    zoe_frame_stats *stats = &frames->latest[frames->count++];
    *stats = (zoe_frame_stats){.number = frame->number,
                               .start_ns = frame->start_ns,
                               .time_ns = zoe_frame_get_time_ns(frame),
                               .cpu_ns = zoe_frame_get_cpu_ns(frame),
                               .gpu_busy_ns = frame->gpu_busy_ns,
                               .gpu_extent_ns = zoe_frame_get_gpu_extent_ns(frame),
                               .queue_delay_ns = frame->queue_delay_ns,
                               .latency_ns = zoe_frame_get_latency_ns(frame),
                               .verdict = frame->verdict,
                               .incomplete = (frame->flags & ZOE_FRAME_INCOMPLETE) != 0};
    frames->has_pending_data = true;
    if (frame->end_ns > window_ns) {
        frames->verdicts[frame->verdict]++;
        zoe_histogram_add(&frames->times, stats->time_ns);
        zoe_histogram_add(&frames->cpu_times, stats->cpu_ns);
        if (frame->gpu_spans) {
            zoe_histogram_add(&frames->gpu_times, stats->gpu_busy_ns);
        }
    }
    return stats;
}

void zoe_live_frames_reset(zoe_live_frames *frames) {
    memset(frames->verdicts, 0, sizeof frames->verdicts);
    zoe_histogram_clear(&frames->times);
    zoe_histogram_clear(&frames->cpu_times);
    zoe_histogram_clear(&frames->gpu_times);
    frames->has_pending_data = true;
}

static zoe_time_stats summarize_histogram(const zoe_histogram *times) {
    zoe_time_summary summary = zoe_summarize_times(times);
    return (zoe_time_stats){summary.mean_ns, summary.p50_ns,   summary.p95_ns,   summary.p99_ns,
                            summary.max_ns,  summary.low_1_ns, summary.low_01_ns};
}

void zoe_live_frames_publish(zoe_live_frames *frames, int64_t window_ns) {
    if (!frames->has_pending_data) {
        return;
    }
    frames->has_pending_data = false;
    size_t count = ZOE_MIN(frames->count, ZOE_STATS_MAX_FRAMES);
    zoe_snapshot_buffer_publish(&latest_snapshot, 0, frames->latest + frames->count - count, count,
                                sizeof *frames->latest);
    zoe_window_stats window = {.frames = frames->times.count,
                               .frame = summarize_histogram(&frames->times),
                               .cpu = summarize_histogram(&frames->cpu_times),
                               .gpu_busy = summarize_histogram(&frames->gpu_times)};
    memcpy(window.verdicts, frames->verdicts, sizeof window.verdicts);
    zoe_snapshot_buffer_publish(&window_snapshot, window_ns, &window, window.frames > 0,
                                sizeof window);
}

void zoe_live_frames_free(zoe_live_frames *frames) {
    zoe_histogram_free(&frames->times);
    zoe_histogram_free(&frames->cpu_times);
    zoe_histogram_free(&frames->gpu_times);
}

size_t zoe_stats_frames(zoe_frame_stats *frames, size_t capacity) {
    zoe_live_mark_polled();
    return zoe_snapshot_buffer_read(&latest_snapshot, 0, ZOE_SNAPSHOT_BUFFER_LAST, frames, capacity,
                                    sizeof *frames);
}

bool zoe_stats_window(zoe_window_stats *window) {
    return zoe_snapshot_buffer_read(&window_snapshot, zoe_live_mark_polled(),
                                    ZOE_SNAPSHOT_BUFFER_FIRST, window, 1, sizeof *window);
}
