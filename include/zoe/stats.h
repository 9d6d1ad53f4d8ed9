/* Zoetrope: statistics inside the program, and the flight recorder.
 *
 *     zoe_frame_stats last;
 *     if (zoe_stats_frames(&last, 1) && last.gpu_busy_ns > budget_ns) {
 *         lower_resolution();
 *     }
 *
 * The rules of <zoe/zoe.h> apply. The zoe_stats functions copy results that the profiler's thread
 * has published: they take no lock, allocate nothing, do no I/O and need no socket. Results
 * describe the main frames, and lag by up to 20 ms plus the wait for GPU results; after
 * zoe_flush they are up to date, and after zoe_stop they remain readable. Returned strings are
 * valid until the process exits. */
#ifndef ZOE_STATS_H
#define ZOE_STATS_H

#include "zoe.h"

#define ZOE_STATS_MAX_FRAMES 256
#define ZOE_STATS_MAX_ZONES 32
#define ZOE_STATS_MAX_PLOTS 64
#define ZOE_STATS_MAX_TIMELINE 256

ZOE_DECLARATIONS_BEGIN

typedef enum zoe_verdict {
    ZOE_VERDICT_CPU,
    ZOE_VERDICT_GPU,
    ZOE_VERDICT_PACED, /* limited by vsync or a frame limiter */
} zoe_verdict;

typedef struct zoe_frame_stats {
    uint64_t number;
    int64_t start_ns;       /* on the clock of zoe_now_ns */
    int64_t time_ns;        /* mark to mark */
    int64_t cpu_ns;         /* time_ns minus the marking thread's waits for pacing and the GPU */
    int64_t gpu_busy_ns;    /* the union of its GPU spans; with none, this and the next 3 are 0 */
    int64_t gpu_extent_ns;  /* from their first start to their last end */
    int64_t queue_delay_ns; /* from the submit of the first span to its start */
    int64_t latency_ns;     /* from the frame's start to the end of its last span */
    uint32_t verdict;       /* a zoe_verdict */
    uint32_t incomplete;    /* nonzero if GPU spans were lost or came too late */
} zoe_frame_stats;

/* Copies the latest finished frames, oldest first, and returns how many. As in a report's
 * statistics, a frame whose start was not recorded, such as the first, is omitted. */
ZOE_API size_t zoe_stats_frames(zoe_frame_stats *frames, size_t capacity) ZOE_IF_DISABLED(0);

/* Percentiles are within 0.1%. */
typedef struct zoe_time_stats {
    int64_t mean_ns;
    int64_t p50_ns;
    int64_t p95_ns;
    int64_t p99_ns;
    int64_t max_ns;
    int64_t low_1_ns;  /* the mean of the slowest 1%; 1e9 / low_1_ns is the "1% low" frame rate */
    int64_t low_01_ns; /* the same for the slowest 0.1% */
} zoe_time_stats;

typedef struct zoe_window_stats {
    uint64_t frames;
    uint64_t verdicts[3]; /* how many frames had each zoe_verdict */
    zoe_time_stats frame;
    zoe_time_stats cpu;
    zoe_time_stats gpu_busy; /* of the frames with GPU spans */
} zoe_window_stats;

/* Describes the window: the frames that ended since the start, or the last zoe_stats_reset. Returns
 * false if the window has no frames. */
ZOE_API bool zoe_stats_window(zoe_window_stats *window) ZOE_IF_DISABLED(false);
ZOE_API void zoe_stats_reset(void) ZOE_IF_DISABLED();

typedef enum zoe_zone_kind {
    ZOE_ZONES_CPU,
    ZOE_ZONES_GPU
} zoe_zone_kind;

typedef enum zoe_period {
    ZOE_PERIOD_WINDOW,
    ZOE_PERIOD_RECENT /* the latest completed interval of half a second */
} zoe_period;

typedef struct zoe_zone_stats {
    const char *name;
    uint32_t color;
    uint32_t wait;   /* a zoe_wait */
    uint64_t frames; /* marked in the period: divide by it for values per frame */
    uint64_t count;
    int64_t total_ns; /* recursion counts once */
    int64_t self_ns;
    int64_t max_ns; /* of one call */
} zoe_zone_stats;

/* Copies the zones with the most self time, one for each name, and returns how many. Zones are
 * accumulated only after the first call, so call it early, if necessary with a `capacity` of 0. */
ZOE_API size_t zoe_stats_zones(zoe_zone_kind kind, zoe_period period, zoe_zone_stats *zones,
                               size_t capacity) ZOE_IF_DISABLED(0);

typedef struct zoe_plot_stats {
    const char *name;
    const char *unit;
    uint64_t count; /* in the window */
    double latest;
    double min;
    double mean;
    double max;
} zoe_plot_stats;

/* Copies the plots that have values in the window, in the order they appeared. */
ZOE_API size_t zoe_stats_plots(zoe_plot_stats *plots, size_t capacity) ZOE_IF_DISABLED(0);

typedef struct zoe_timeline_zone {
    const char *name;
    const char *track_name; /* of its thread or GPU queue */
    int64_t start_ns;       /* from the frame's start; CPU zones are clipped to the frame */
    int64_t end_ns;
    uint32_t track; /* from 0: the marking thread, the other threads, then the GPU queues */
    uint32_t depth;
    uint32_t kind; /* a zoe_zone_kind */
    uint32_t wait;
    uint32_t color;
    uint32_t reserved;
} zoe_timeline_zone;

/* Copies the worst frame of the last few seconds, and its longest zones by track and start, and
 * returns how many zones. With no such frame, `frame` is unchanged. The first call only enables the
 * tracking of the worst frame. */
ZOE_API size_t zoe_stats_worst_frame(zoe_frame_stats *frame, zoe_timeline_zone *zones,
                                     size_t capacity) ZOE_IF_DISABLED(0);

/* ---- The flight recorder ----
 * A frame whose time or GPU busy time is over the threshold, or that is still open after 2 s, is
 * saved with the seconds around it to ZOE_SPIKE_DIR. Files are written by the profiler's threads,
 * which log any failure. Signal handlers must not call these functions. */

/* Replaces ZOE_SPIKE_MS and ZOE_SPIKE_RATIO. A value of 0 disables that threshold; with both set, a
 * frame must exceed both. If a threshold changes during a frame, the more lenient one applies to
 * that frame. */
ZOE_API void zoe_spike_threshold(double milliseconds, double times_median) ZOE_IF_DISABLED();
/* No frame that is open at any time while the recorder is disarmed counts as a spike. */
ZOE_API void zoe_spike_arm(bool armed) ZOE_IF_DISABLED();

/* Saves the history, up to now, to a new file at `path`, or in ZOE_SPIKE_DIR if that is NULL. It
 * returns at once; zoe_flush, zoe_stop and exit wait for the file. Fails with ZOE_ERROR_STATE when
 * stopped, or when 4 saves are already pending. */
ZOE_API zoe_status zoe_save_history(const char *path) ZOE_IF_DISABLED(ZOE_OK);

ZOE_DECLARATIONS_END

#endif
