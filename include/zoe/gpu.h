/* Zoetrope: GPU time from any API. The Vulkan, OpenGL and CUDA collectors are built on this.
 *
 *     zoe_gpu_submit_begin(&job->submit);          // just before the driver's submit call
 *     ...
 *     if (zoe_gpu_clock_due(clock)) {              // before each batch of results
 *         int64_t before = zoe_now_ns();
 *         uint64_t ticks = read_gpu_clock();
 *         zoe_gpu_clock_pair(clock, ticks, before, zoe_now_ns());
 *     }
 *     if (is_finished(job)) {
 *         zoe_gpu_span span = {.begin = job->begin, .end = job->end, .site = job->site,
 *                              .submit = &job->submit};
 *         zoe_gpu_spans(track, clock, &span, 1, zoe_now_ns());
 *         zoe_gpu_submit_end(&job->submit);
 *     }
 *
 * The rules at the top of <zoe/zoe.h> apply, except that signal handlers must not call
 * these functions. An invalid handle is recorded as a diagnostic in the capture. */
#ifndef ZOE_GPU_H
#define ZOE_GPU_H

#include "zoe.h"

ZOE_DECLARATIONS_BEGIN

/* ---- Frames ---- */

#define ZOE_GPU_CURRENT_FRAME UINT64_MAX

/* For a render thread that runs behind: this thread's later submits belong to `frame`, a result of
 * zoe_frame_number. ZOE_GPU_CURRENT_FRAME restores the default, which is the open frame. */
ZOE_API void zoe_gpu_set_frame(uint64_t frame) ZOE_IF_DISABLED();
/* The frame that a submit from this thread would belong to. */
ZOE_API uint64_t zoe_gpu_frame(void) ZOE_IF_DISABLED(0);

/* ---- Clocks ----
 * A clock maps a GPU's counter to the time of zoe_now_ns, with a bound on the error. */

typedef uint32_t zoe_gpu_clock;
/* Pass it as the clock when the ticks are already on the clock of zoe_now_ns. */
#define ZOE_GPU_CPU_CLOCK 0u

/* `period_ns` is the nominal length of a tick; the actual length is measured. `counter_bits` is 16
 * to 64, and 0 means 64. A narrower counter is detected. On an invalid argument, or with 4,096
 * clocks alive, it records a diagnostic and returns a handle whose spans count as invalid. */
ZOE_API zoe_gpu_clock zoe_gpu_clock_create(double period_ns, uint32_t counter_bits)
    ZOE_IF_DISABLED(0);
ZOE_API void zoe_gpu_clock_destroy(zoe_gpu_clock clock) ZOE_IF_DISABLED();

/* Whether to read a calibration pair now. It returns true to one caller per interval, even if no
 * pair follows. The interval grows with the time that a pair takes to read. */
ZOE_API bool zoe_gpu_clock_due(zoe_gpu_clock clock) ZOE_IF_DISABLED(false);
/* Adds a calibration pair: the counter was `ticks` at some time from `earliest_ns` to `latest_ns`.
 * A pair that contradicts earlier ones is treated as a discontinuity. It may be called when no pair
 * is due. */
ZOE_API void zoe_gpu_clock_pair(zoe_gpu_clock clock, uint64_t ticks, int64_t earliest_ns,
                                int64_t latest_ns) ZOE_IF_DISABLED();
/* Reports a discontinuity in the counter. Earlier pairs are discarded, and a new one is due. */
ZOE_API void zoe_gpu_clock_break(zoe_gpu_clock clock) ZOE_IF_DISABLED();

/* ---- Tracks ---- */

/* A queue, context or stream: a row of the timeline. Handles behave as zoe_site does, so equal
 * content gives the same track and none needs destroying. */
typedef uint32_t zoe_gpu_track;

typedef struct zoe_gpu_track_desc {
    const char *name; /* "graphics queue 0" */
    size_t name_length;
    const char *api; /* "Vulkan" */
    size_t api_length;
    const char *device;
    size_t device_length;
    uint32_t ordinal; /* distinguishes tracks whose strings are equal */
} zoe_gpu_track_desc;

ZOE_API zoe_gpu_track zoe_gpu_track_create(const zoe_gpu_track_desc *desc) ZOE_IF_DISABLED(0);

/* ---- Submits ---- */

/* One submission of work to the driver. It is plain data, which may be copied. A copy may be given
 * a later time, for work that was added to the submit afterwards. */
typedef struct zoe_gpu_submit {
    uint64_t id; /* 0 if it was not recorded: its spans, losses and end are then ignored */
    uint64_t frame;
    int64_t time_ns;
    uint64_t thread; /* the system's id */
} zoe_gpu_submit;

/* Fills in `submit` and associates it with the calling thread's innermost zone. Call it before the
 * driver gets the work. False, with an id of 0, while the profiler is paused or stopped. */
ZOE_API bool zoe_gpu_submit_begin(zoe_gpu_submit *submit) ZOE_IF_DISABLED(false);
/* Declares that all spans and losses of `submit` have been recorded. Call it once, from any thread.
 * A frame is final when all of its submits have ended, or else after 2 s, as incomplete. */
ZOE_API void zoe_gpu_submit_end(const zoe_gpu_submit *submit) ZOE_IF_DISABLED();

/* ---- Spans ---- */

enum {
    /* The driver reported a clock discontinuity, so the span is not used for calibration. */
    ZOE_GPU_SPAN_DISJOINT = 1
};

typedef struct zoe_gpu_span {
    uint64_t begin; /* raw ticks */
    uint64_t end;
    const zoe_gpu_submit *submit; /* NULL if unknown: the span then belongs to no frame */
    zoe_site site;
    uint16_t depth; /* its parent is the last span before it in the batch with a lower depth */
    uint16_t flags;
    uint64_t bytes;   /* moved by a copy or a fill */
    const char *text; /* details of this execution, such as a launch size */
    size_t text_length;
} zoe_gpu_span;

/* Records a batch of finished spans, parents before their children. Spans may overlap, and may
 * come from different submits. `completed_ns` is a time by which all had finished; 0 means now.
 *
 * A span that converts to before its submit or after `completed_ns` is moved into that interval,
 * and marked as reanchored if the shift exceeds the error bound. A span that is reversed, has a
 * timestamp of 0 or is longer than the interval is counted as invalid, and its children move up a
 * level. */
ZOE_API void zoe_gpu_spans(zoe_gpu_track track, zoe_gpu_clock clock, const zoe_gpu_span *spans,
                           size_t count, int64_t completed_ns) ZOE_IF_DISABLED();

/* ---- Losses and diagnostics ---- */

typedef enum zoe_gpu_lost {
    ZOE_GPU_LOST_DROPPED = 1, /* no query or buffer was free */
    ZOE_GPU_LOST_INVALID,     /* the driver gave impossible times */
    ZOE_GPU_LOST_UNFINISHED,  /* the device was lost, or the program exited, first */
} zoe_gpu_lost;

/* Counts `count` spans that will never complete. `track` may be 0 and `submit` NULL when they are
 * not known. */
ZOE_API void zoe_gpu_lose(zoe_gpu_track track, const zoe_gpu_submit *submit, zoe_gpu_lost why,
                          uint64_t count) ZOE_IF_DISABLED();
/* Records a diagnostic for misuse of a collector, at `site` if that is not 0. `text` should state
 * the remedy. It also goes to stderr, once for each site and text. */
ZOE_API void zoe_gpu_mistake(zoe_site site, const char *text, size_t length) ZOE_IF_DISABLED();

/* ---- The end of a recording ---- */

typedef void (*zoe_gpu_flush)(void *user);

/* Registers `flush` to be called with `user` each time the profiler is about to stop, by zoe_stop
 * or at exit, on the thread that stops it. It should record the completed spans and count the rest
 * as unfinished. Both pointers are kept until removed; a forked child starts with none. False if
 * memory ran out.
 *
 * Neither function may be called from a flush, or with a lock held that a flush takes. */
ZOE_API bool zoe_gpu_flush_add(zoe_gpu_flush flush, void *user) ZOE_IF_DISABLED(true);
/* Unregisters `flush`. Once this returns, it is not running and will not run. */
ZOE_API void zoe_gpu_flush_remove(zoe_gpu_flush flush, void *user) ZOE_IF_DISABLED();

ZOE_DECLARATIONS_END

#endif
