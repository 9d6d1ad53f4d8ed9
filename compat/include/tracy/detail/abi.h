/* The types and functions of libzoe-tracy, laid out as the C API of Tracy 0.13 has them. Include
 * "TracyC.h" or "Tracy.hpp" instead of this.
 *
 * The rules at the top of <zoe/zoe.h> apply. Every `depth` and `secure` is ignored. */
#ifndef ZOE_TRACY_ABI_H
#define ZOE_TRACY_ABI_H

#include <zoe/zoe.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the ABI fixes these names. */
ZOE_DECLARATIONS_BEGIN

/* ---- Zones ---- */

typedef struct ___tracy_source_location_data {
    const char *name; /* NULL names the zone after its function */
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t color;
} zoe_tracy_location;

typedef struct ___tracy_c_zone_context {
    uint32_t id;
    int32_t active;
} TracyCZoneCtx;

/* The result is a zoe_site, so it needs no freeing and may be used any number of times. */
ZOE_API uint64_t ___tracy_alloc_srcloc(uint32_t line, const char *file, size_t file_length,
                                       const char *function, size_t function_length,
                                       uint32_t color);
ZOE_API uint64_t ___tracy_alloc_srcloc_name(uint32_t line, const char *file, size_t file_length,
                                            const char *function, size_t function_length,
                                            const char *name, size_t name_length, uint32_t color);

ZOE_API TracyCZoneCtx ___tracy_emit_zone_begin(const zoe_tracy_location *location, int32_t active);
ZOE_API TracyCZoneCtx ___tracy_emit_zone_begin_callstack(const zoe_tracy_location *location,
                                                         int32_t depth, int32_t active);
ZOE_API TracyCZoneCtx ___tracy_emit_zone_begin_alloc(uint64_t site, int32_t active);
ZOE_API TracyCZoneCtx ___tracy_emit_zone_begin_alloc_callstack(uint64_t site, int32_t depth,
                                                               int32_t active);
/* In these, `zone` must be the calling thread's innermost one, or inactive. */
ZOE_API void ___tracy_emit_zone_end(TracyCZoneCtx zone);
ZOE_API void ___tracy_emit_zone_text(TracyCZoneCtx zone, const char *text, size_t length);
ZOE_API void ___tracy_emit_zone_name(TracyCZoneCtx zone, const char *text, size_t length);
ZOE_API void ___tracy_emit_zone_color(TracyCZoneCtx zone, uint32_t color);
ZOE_API void ___tracy_emit_zone_value(TracyCZoneCtx zone, uint64_t value);

/* ---- Frames, plots and messages ---- */

/* A NULL name means the main frames. */
ZOE_API void ___tracy_emit_frame_mark(const char *name);
ZOE_API void ___tracy_emit_frame_mark_start(const char *name);
ZOE_API void ___tracy_emit_frame_mark_end(const char *name);
ZOE_API void ___tracy_emit_frame_image(const void *rgba, uint16_t width, uint16_t height,
                                       uint8_t frames_ago, int32_t bottom_up);

ZOE_API void ___tracy_emit_plot(const char *name, double value);
ZOE_API void ___tracy_emit_plot_float(const char *name, float value);
ZOE_API void ___tracy_emit_plot_int(const char *name, int64_t value);
/* `format` sets the unit of later values. */
ZOE_API void ___tracy_emit_plot_config(const char *name, int32_t format, int32_t step, int32_t fill,
                                       uint32_t color);

ZOE_API void ___tracy_emit_message(const char *text, size_t length, int32_t depth);
ZOE_API void ___tracy_emit_messageL(const char *text, int32_t depth);
ZOE_API void ___tracy_emit_messageC(const char *text, size_t length, uint32_t color, int32_t depth);
ZOE_API void ___tracy_emit_messageLC(const char *text, uint32_t color, int32_t depth);
ZOE_API void ___tracy_emit_message_appinfo(const char *text, size_t length);

/* ---- Memory ---- */

ZOE_API void ___tracy_emit_memory_alloc(const void *block, size_t bytes, int32_t secure);
ZOE_API void ___tracy_emit_memory_alloc_callstack(const void *block, size_t bytes, int32_t depth,
                                                  int32_t secure);
ZOE_API void ___tracy_emit_memory_alloc_named(const void *block, size_t bytes, int32_t secure,
                                              const char *pool);
ZOE_API void ___tracy_emit_memory_alloc_callstack_named(const void *block, size_t bytes,
                                                        int32_t depth, int32_t secure,
                                                        const char *pool);
ZOE_API void ___tracy_emit_memory_free(const void *block, int32_t secure);
ZOE_API void ___tracy_emit_memory_free_callstack(const void *block, int32_t depth, int32_t secure);
ZOE_API void ___tracy_emit_memory_free_named(const void *block, int32_t secure, const char *pool);
ZOE_API void ___tracy_emit_memory_free_callstack_named(const void *block, int32_t depth,
                                                       int32_t secure, const char *pool);
ZOE_API void ___tracy_emit_memory_discard(const char *pool, int32_t secure);
ZOE_API void ___tracy_emit_memory_discard_callstack(const char *pool, int32_t secure,
                                                    int32_t depth);

/* ---- Threads, fibers and locks ---- */

ZOE_API void ___tracy_set_thread_name(const char *name);
/* The address of `name` identifies the fiber. */
ZOE_API void ___tracy_fiber_enter(const char *name);
ZOE_API void ___tracy_fiber_leave(void);

typedef struct __tracy_lockable_context_data *TracyCLockCtx;

/* NULL when memory runs out, which the functions below accept. */
ZOE_API TracyCLockCtx ___tracy_announce_lockable_ctx(const zoe_tracy_location *location);
ZOE_API void ___tracy_terminate_lockable_ctx(TracyCLockCtx lock);
ZOE_API int32_t ___tracy_before_lock_lockable_ctx(TracyCLockCtx lock);
ZOE_API void ___tracy_after_lock_lockable_ctx(TracyCLockCtx lock);
ZOE_API void ___tracy_after_try_lock_lockable_ctx(TracyCLockCtx lock, int32_t acquired);
ZOE_API void ___tracy_after_unlock_lockable_ctx(TracyCLockCtx lock);
ZOE_API void ___tracy_mark_lockable_ctx(TracyCLockCtx lock, const zoe_tracy_location *location);
ZOE_API void ___tracy_custom_name_lockable_ctx(TracyCLockCtx lock, const char *name, size_t length);

/* ---- GPU time ----
 * These take a lock, so signal handlers must not call them. */

struct ___tracy_gpu_new_context_data {
    int64_t gpuTime;
    float period;
    uint8_t context;
    uint8_t flags;
    uint8_t type;
};

struct ___tracy_gpu_context_name_data {
    uint8_t context;
    const char *name;
    uint16_t len;
};

struct ___tracy_gpu_calibration_data {
    int64_t gpuTime;
    int64_t cpuDelta;
    uint8_t context;
};

struct ___tracy_gpu_time_sync_data {
    int64_t gpuTime;
    uint8_t context;
};

struct ___tracy_gpu_zone_begin_data {
    uint64_t srcloc;
    uint16_t queryId;
    uint8_t context;
};

struct ___tracy_gpu_zone_begin_callstack_data {
    uint64_t srcloc;
    int32_t depth;
    uint16_t queryId;
    uint8_t context;
};

struct ___tracy_gpu_zone_end_data {
    uint16_t queryId;
    uint8_t context;
};

struct ___tracy_gpu_time_data {
    int64_t gpuTime;
    uint16_t queryId;
    uint8_t context;
};

/* Each has an identical variant whose name ends in _serial. */
#define ZOE_TRACY_GPU_FUNCTIONS(X)                      \
    X(new_context, new_context)                         \
    X(context_name, context_name)                       \
    X(calibration, calibration)                         \
    X(time_sync, time_sync)                             \
    X(zone_begin, zone_begin)                           \
    X(zone_begin_alloc, zone_begin)                     \
    X(zone_begin_callstack, zone_begin_callstack)       \
    X(zone_begin_alloc_callstack, zone_begin_callstack) \
    X(zone_end, zone_end)                               \
    X(time, time)

#define ZOE_TRACY_DECLARE(name, type)                                              \
    ZOE_API void ___tracy_emit_gpu_##name(struct ___tracy_gpu_##type##_data data); \
    ZOE_API void ___tracy_emit_gpu_##name##_serial(struct ___tracy_gpu_##type##_data data);
ZOE_TRACY_GPU_FUNCTIONS(ZOE_TRACY_DECLARE)
#undef ZOE_TRACY_DECLARE

/* ---- The profiler ---- */

ZOE_API void ___tracy_startup_profiler(void);
ZOE_API void ___tracy_shutdown_profiler(void);
ZOE_API int32_t ___tracy_profiler_started(void);
/* Whether events reach a recorder, a viewer or the file of ZOE_OUTPUT. */
ZOE_API int32_t ___tracy_connected(void);

/* The recorder controls sampling, so these do nothing and return 0. Tracy's header has one
 * spelling, and its library the other. */
ZOE_API int ___tracy_begin_sampling_profiler(void);
ZOE_API int ___tracy_begin_sampling_profiling(void);
ZOE_API void ___tracy_end_sampling_profiler(void);
ZOE_API void ___tracy_end_sampling_profiling(void);

ZOE_DECLARATIONS_END
/* NOLINTEND(bugprone-reserved-identifier) */

#endif
