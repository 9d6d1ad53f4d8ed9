/* Zoetrope: CPU zones, frames, plots and messages.
 *
 *     while (running) {
 *         ZOE_BEGIN("input");   poll_input();
 *         ZOE_NEXT("simulate"); simulate();
 *         ZOE_END();
 *         { ZOE_ZONE("render"); render(); }
 *         ZOE_FRAME();
 *     }
 *
 * These rules hold for every function, unless its comment says otherwise:
 *   Threads    Any thread may call it at any time: before main, after zoe_stop, in a forked child,
 *              in a signal handler. It is not a cancellation point.
 *   Ownership  Strings are copied; no pointer is kept. A string is UTF-8 with a length in bytes,
 *              which may be ZOE_STRLEN. NULL is the empty string.
 *   Units      Times are nanoseconds. Colours are 0xRRGGBB, and 0 lets the viewer choose.
 *   Failures   An event that cannot be recorded is counted in the capture; the program continues.
 *
 * With ZOE_DISABLE defined, macros and functions compile to nothing and no library is needed. */
#ifndef ZOE_ZOE_H
#define ZOE_ZOE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "detail/api.h"

#define ZOE_VERSION "0.1.0"

/* As a length: the string ends at its first NUL. */
#define ZOE_STRLEN SIZE_MAX
/* The longest message or zone text, in bytes. Longer ones are truncated, with a diagnostic. */
#define ZOE_MAX_TEXT 65536

ZOE_DECLARATIONS_BEGIN

/* ---- Zones ----
 * A zone times an interval on one thread. Zones nest. Names here are string literals. */

#define ZOE_BEGIN(name) ZOE_BEGIN_STYLED(name, 0, ZOE_WAIT_NONE)
#define ZOE_END() ZOE_DETAIL_END()
/* Ends the innermost zone and begins another, on one clock read. */
#define ZOE_NEXT(name) ZOE_NEXT_STYLED(name, 0, ZOE_WAIT_NONE)
/* A zone to the end of the scope. It needs C++, or C with GCC or Clang. */
#define ZOE_ZONE(name) ZOE_ZONE_STYLED(name, 0, ZOE_WAIT_NONE)
/* A scoped zone named after the enclosing function. */
#define ZOE_FUNCTION() ZOE_DETAIL_SCOPE(ZOE_DETAIL_ENTER(__func__, 0, ZOE_WAIT_NONE, false))

/* Zones in which the thread waits; `wait` is a zoe_wait. */
#define ZOE_BEGIN_WAIT(name, wait) ZOE_BEGIN_STYLED(name, 0, wait)
#define ZOE_NEXT_WAIT(name, wait) ZOE_NEXT_STYLED(name, 0, wait)
#define ZOE_ZONE_WAIT(name, wait) ZOE_ZONE_STYLED(name, 0, wait)

/* Zones with a constant colour and kind of wait, which cost the same as other zones. */
#define ZOE_BEGIN_STYLED(name, color, wait) ZOE_DETAIL_ENTER("" name, color, wait, false)
#define ZOE_NEXT_STYLED(name, color, wait) ZOE_DETAIL_ENTER("" name, color, wait, true)
#define ZOE_ZONE_STYLED(name, color, wait) ZOE_DETAIL_SCOPE(ZOE_BEGIN_STYLED(name, color, wait))

/* Zones named at run time. Each distinct name is stored once. */
#define ZOE_BEGIN_NAMED(name, length) ZOE_DETAIL_ENTER_NAMED(name, length)
#define ZOE_ZONE_NAMED(name, length) ZOE_DETAIL_SCOPE(ZOE_BEGIN_NAMED(name, length))

/* Attach something to this call of the innermost zone. */
#define ZOE_TEXT(...) ZOE_DETAIL_CALL(zoe_zone_textf(__VA_ARGS__))
#define ZOE_VALUE(value) ZOE_DETAIL_CALL(zoe_zone_value(value))
#define ZOE_COLOR(color) ZOE_DETAIL_CALL(zoe_zone_color(color))

/* What a zone waits for. Waits for pacing and the GPU do not count as a frame's CPU time. */
typedef enum zoe_wait {
    ZOE_WAIT_NONE,
    ZOE_WAIT_PACING, /* present, vsync, a frame limiter */
    ZOE_WAIT_GPU,    /* a fence, a readback */
    ZOE_WAIT_WORK,   /* a job, a lock, the render thread */
} zoe_wait;

/* A zone's name, source location and style. Equal content gives the same handle, which is never 0
 * and lasts as long as the process, also across zoe_stop and fork. */
typedef uint32_t zoe_site;

typedef struct zoe_site_desc {
    const char *name;
    size_t name_length;
    const char *function;
    size_t function_length;
    const char *file;
    size_t file_length;
    uint32_t line;
    uint32_t color;
    uint32_t wait; /* a zoe_wait */
} zoe_site_desc;

/* Once the table of names is full, new content maps to one site named "(too many names)". */
ZOE_API zoe_site zoe_site_create(const zoe_site_desc *desc) ZOE_IF_DISABLED(0);
/* The site with another name, and the location and style of `base`, which may be 0 for none. */
ZOE_API zoe_site zoe_site_named(zoe_site base, const char *name, size_t length) ZOE_IF_DISABLED(0);

ZOE_API void zoe_begin(zoe_site site) ZOE_IF_DISABLED();
ZOE_API void zoe_next(zoe_site site) ZOE_IF_DISABLED();
/* An end with no begin is reported as a diagnostic. */
ZOE_API void zoe_end(void) ZOE_IF_DISABLED();

ZOE_API void zoe_zone_text(const char *text, size_t length) ZOE_IF_DISABLED();
ZOE_PRINTF(1, 2) ZOE_API void zoe_zone_textf(const char *format, ...) ZOE_IF_DISABLED();
ZOE_API void zoe_zone_value(int64_t value) ZOE_IF_DISABLED();
ZOE_API void zoe_zone_color(uint32_t color) ZOE_IF_DISABLED();

/* ---- Frames ---- */

/* Ends this frame and begins the next. Mark the frames of one set from one thread. */
#define ZOE_FRAME() ZOE_DETAIL_CALL(zoe_frame_mark(ZOE_MAIN_FRAMES))
/* The same for a frame set other than the main one, such as physics ticks. */
#define ZOE_FRAME_NAMED(name) ZOE_DETAIL_FRAME(zoe_frame_mark, "" name)
/* Frames with gaps between them, such as audio blocks. */
#define ZOE_FRAME_BEGIN(name) ZOE_DETAIL_FRAME(zoe_frame_begin, "" name)
#define ZOE_FRAME_END(name) ZOE_DETAIL_FRAME(zoe_frame_end, "" name)

/* A set of frames. Handles behave as zoe_site does. */
typedef uint32_t zoe_frame_set;
#define ZOE_MAIN_FRAMES 0u

ZOE_API zoe_frame_set zoe_frame_set_create(const char *name, size_t length) ZOE_IF_DISABLED(0);
ZOE_API void zoe_frame_mark(zoe_frame_set set) ZOE_IF_DISABLED();
ZOE_API void zoe_frame_begin(zoe_frame_set set) ZOE_IF_DISABLED();
ZOE_API void zoe_frame_end(zoe_frame_set set) ZOE_IF_DISABLED();
/* The number of the main frame now open: how many have ended, recorded or not. */
ZOE_API uint64_t zoe_frame_number(void) ZOE_IF_DISABLED(0);

/* ---- Plots, messages and names ---- */

/* Plots a number. Integer types keep all 64 bits. Name and unit are string literals. */
#define ZOE_PLOT(name, value) ZOE_PLOT_UNIT(name, value, "")
#define ZOE_PLOT_UNIT(name, value, unit) ZOE_DETAIL_PLOT("" name, value, "" unit)
/* Logs a message, formatted as by printf. */
#define ZOE_MESSAGE(...) ZOE_LOG(ZOE_LEVEL_INFO, __VA_ARGS__)
#define ZOE_LOG(level, ...) ZOE_DETAIL_CALL(zoe_messagef(level, __VA_ARGS__))
/* Names the calling thread. The name may be made at run time. */
#define ZOE_THREAD_NAME(name) ZOE_DETAIL_CALL(zoe_thread_name(name, ZOE_STRLEN))
/* Stores key-value metadata about the run, such as the level or the quality preset. */
#define ZOE_FACT(key, value) ZOE_DETAIL_CALL(zoe_fact(key, ZOE_STRLEN, value, ZOE_STRLEN))

/* A plotted series. Handles behave as zoe_site does. */
typedef uint32_t zoe_plot;

typedef enum zoe_level {
    ZOE_LEVEL_DEBUG,
    ZOE_LEVEL_INFO,
    ZOE_LEVEL_WARNING,
    ZOE_LEVEL_ERROR,
} zoe_level;

/* The unit is free text; reports scale "bytes" and "ns". */
ZOE_API zoe_plot zoe_plot_create(const char *name, size_t name_length, const char *unit,
                                 size_t unit_length) ZOE_IF_DISABLED(0);
ZOE_API void zoe_plot_int(zoe_plot plot, int64_t value) ZOE_IF_DISABLED();
ZOE_API void zoe_plot_double(zoe_plot plot, double value) ZOE_IF_DISABLED();

ZOE_API void zoe_message(zoe_level level, const char *text, size_t length) ZOE_IF_DISABLED();
ZOE_PRINTF(2, 3)
ZOE_API void zoe_messagef(zoe_level level, const char *format, ...) ZOE_IF_DISABLED();

/* Neither of these starts the profiler. The last name, and the last value of a key, win. */
ZOE_API void zoe_thread_name(const char *name, size_t length) ZOE_IF_DISABLED();
ZOE_API void zoe_fact(const char *key, size_t key_length, const char *value, size_t value_length)
    ZOE_IF_DISABLED();

/* The time on the clock of captures: CLOCK_MONOTONIC on Linux. */
ZOE_API int64_t zoe_now_ns(void) ZOE_IF_DISABLED(0);

/* ---- Starting and stopping ----
 * None of this is needed: the first event starts the profiler, and the program's exit stops it.
 * These functions take locks, so signal handlers must not call them. */

typedef enum zoe_status {
    ZOE_OK,
    ZOE_ERROR_ARGUMENT,    /* a bad option, variable or argument */
    ZOE_ERROR_STATE,       /* already started, or not running */
    ZOE_ERROR_SYSTEM,      /* no memory, thread, file or socket */
    ZOE_ERROR_TIMEOUT,     /* no progress within the time limit */
    ZOE_ERROR_UNSUPPORTED, /* the driver or the machine lacks something */
} zoe_status;

/* Receives a message that would otherwise go to stderr: one NUL-terminated line of UTF-8, with no
 * prefix or newline, valid during the call. It may run on any thread, and on several at once. It
 * must not call zoe_start, zoe_stop, zoe_flush or the zoe_capture functions. */
typedef void zoe_log_callback(const char *message, void *context);

/* Replaces malloc, realloc and free. Set all three functions, or none. The C library, and the
 * probes with their libraries, still make some allocations with malloc.
 *   Threads    They run on any thread, also on the profiler's, which cannot use the program's file
 *              descriptors. The recording of a zone, frame, plot or message never calls them.
 *   Ownership  The first allocation fixes the allocator for the process. Some blocks last until
 *              exit; call zoe_stop and destroy the collectors before you destroy the allocator.
 *   Units      `size` is in bytes, and is never 0. `block` is never NULL. Align as malloc does.
 *   Failures   Return NULL. `reallocate` then leaves `block` as it was. */
typedef struct zoe_allocator {
    void *(*allocate)(size_t size, void *context);
    void *(*reallocate)(void *block, size_t size, void *context);
    void (*deallocate)(void *block, void *context);
    void *context;
} zoe_allocator;

/* A field left at zero takes the variable named beside it, or else its default. */
typedef struct zoe_options {
    const char *output;     /* ZOE_OUTPUT: write a capture to this file */
    const char *listen;     /* ZOE_LISTEN: also serve on TCP, at PORT (loopback) or HOST:PORT */
    const char *token;      /* ZOE_TOKEN: the secret of TCP readers; needed beyond loopback */
    const char *build;      /* ZOE_BUILD: a label for this build, stored in the capture */
    const char *clock;      /* ZOE_CLOCK: "auto", or "os" for no CPU counter; first start only */
    const char *socket_dir; /* ZOE_SOCKET_DIR: where the Unix socket goes; /tmp/zoe-UID */
    const char *spike_dir;  /* ZOE_SPIKE_DIR: where captures of spikes go; "zoe-spikes" */
    double spike_ms;        /* ZOE_SPIKE_MS: a frame over this saves a capture; see stats.h */
    double spike_ratio;     /* ZOE_SPIKE_RATIO: the same for this multiple of the median */
    uint32_t spike_mib;     /* ZOE_SPIKE_MIB: 256; the disk space for a run's spikes */
    uint32_t queue_mib;     /* ZOE_QUEUE_MIB: 16; first start only */
    uint32_t history_mib;   /* ZOE_HISTORY_MIB: 8; recent chunks, for late readers */
    bool overwrite;         /* ZOE_OVERWRITE: let `output` replace an existing capture */
    bool paused;            /* ZOE_PAUSED: start as after zoe_pause */
    bool no_server;         /* ZOE_NO_SERVER: open no Unix socket */
    bool manual;            /* ZOE_MANUAL: events never start the profiler; only zoe_start does */
    zoe_log_callback *log;  /* replaces stderr until zoe_stop returns */
    void *log_context;
    zoe_allocator allocator; /* only before the first event, and before a collector is created */
    uint64_t reserved[10];   /* must be zero */
} zoe_options;

/* Starts a new stream. `options` may be NULL. Each error is logged, and the first
 * is returned. After a bad option, or a file or socket that would not open, the rest still runs;
 * zoe_is_running tells. */
ZOE_API zoe_status zoe_start(const zoe_options *options) ZOE_IF_DISABLED(ZOE_OK);
/* Delivers what was recorded, then closes files and sockets. A stalled reader gets 2 s. Events are
 * ignored until the next zoe_start. */
ZOE_API void zoe_stop(void) ZOE_IF_DISABLED();
ZOE_API bool zoe_is_running(void) ZOE_IF_DISABLED(false);

/* While paused, events are ignored, apart from the ends of zones that began earlier. */
ZOE_API void zoe_pause(void) ZOE_IF_DISABLED();
ZOE_API void zoe_resume(void) ZOE_IF_DISABLED();
/* Whether an event would be recorded now, so that a caller can skip costly preparation. Like an
 * event, it starts the profiler. */
ZOE_API bool zoe_is_recording(void) ZOE_IF_DISABLED(false);

/* Returns once all earlier events have been handed to the output file and to local recorders.
 * Fails with ZOE_ERROR_STATE when stopped, and with ZOE_ERROR_TIMEOUT when they stall. */
ZOE_API zoe_status zoe_flush(void) ZOE_IF_DISABLED(ZOE_OK);

/* Records from here to zoe_capture_end into a new file, in addition to other outputs, losing
 * nothing. One such capture can be open. Failures: ZOE_ERROR_STATE when stopped, or unpaired;
 * ZOE_ERROR_SYSTEM, with a log message, if the file exists or cannot be written. */
ZOE_API zoe_status zoe_capture_begin(const char *path) ZOE_IF_DISABLED(ZOE_OK);
ZOE_API zoe_status zoe_capture_end(void) ZOE_IF_DISABLED(ZOE_OK);

/* Whether a recorder or a viewer is attached. */
ZOE_API bool zoe_is_connected(void) ZOE_IF_DISABLED(false);
/* Starts the profiler as an event would, and waits for a reader. False if none came in time. */
ZOE_API bool zoe_wait_for_reader(uint32_t timeout_ms) ZOE_IF_DISABLED(false);

ZOE_DECLARATIONS_END

#include "detail/macros.h"

#endif
