/* Frames, plots, messages, memory, and the profiler's lifetime. */
#include <stdatomic.h>
#include <stdio.h>

#include <tracy/TracyC.h>
#include <zoe/memory.h>
#include <zoe/thumbnails.h>

#include "core/os/process.h"

#define DEFAULT_POOL "default"

static zoe_frame_set get_frame_set(const char *name) {
    return name ? zoe_frame_set_create(name, ZOE_STRLEN) : ZOE_MAIN_FRAMES;
}

void ___tracy_emit_frame_mark(const char *name) {
    zoe_frame_mark(get_frame_set(name));
}

void ___tracy_emit_frame_mark_start(const char *name) {
    zoe_frame_begin(get_frame_set(name));
}

void ___tracy_emit_frame_mark_end(const char *name) {
    zoe_frame_end(get_frame_set(name));
}

void ___tracy_emit_frame_image(const void *rgba, uint16_t width, uint16_t height,
                               uint8_t frames_ago, int32_t bottom_up) {
#ifdef ZOE_HAS_THUMBNAILS
    zoe_thumbnail(&(zoe_thumbnail_desc){rgba, width, height, .frames_ago = frames_ago,
                                        .flags = bottom_up ? ZOE_THUMBNAIL_BOTTOM_UP : 0});
#else
    ZOE_FACT("frame images", "omitted, because Zoetrope was built without thumbnails");
#endif
}

/* Maps the handle of a unitless plot to the plot of the same name with its configured unit, or to
 * 0. Handles have ZOE_TAG_BITS bits, and untouched pages use no memory. */
constexpr uint32_t HANDLE_COUNT = 1u << ZOE_TAG_BITS;
static _Atomic zoe_plot plots_with_unit[HANDLE_COUNT];

static zoe_plot get_plot(const char *name) {
    zoe_plot unitless = zoe_plot_create(name, ZOE_STRLEN, nullptr, 0);
    zoe_plot configured = atomic_load(&plots_with_unit[unitless % HANDLE_COUNT]);
    return configured ? configured : unitless;
}

void ___tracy_emit_plot_config(const char *name, int32_t format, int32_t step, int32_t fill,
                               uint32_t color) {
    const char *unit = format == TracyPlotFormatMemory       ? "bytes"
                       : format == TracyPlotFormatPercentage ? "%"
                       : format == TracyPlotFormatWatt       ? "W"
                                                             : "";
    atomic_store(&plots_with_unit[zoe_plot_create(name, ZOE_STRLEN, nullptr, 0) % HANDLE_COUNT],
                 zoe_plot_create(name, ZOE_STRLEN, unit, ZOE_STRLEN));
}

void ___tracy_emit_plot(const char *name, double value) {
    zoe_plot_double(get_plot(name), value);
}

void ___tracy_emit_plot_float(const char *name, float value) {
    zoe_plot_double(get_plot(name), value);
}

void ___tracy_emit_plot_int(const char *name, int64_t value) {
    zoe_plot_int(get_plot(name), value);
}

void ___tracy_emit_message(const char *text, size_t length, int32_t depth) {
    zoe_message(ZOE_LEVEL_INFO, text, length);
}

void ___tracy_emit_messageL(const char *text, int32_t depth) {
    zoe_message(ZOE_LEVEL_INFO, text, ZOE_STRLEN);
}

void ___tracy_emit_messageC(const char *text, size_t length, uint32_t color, int32_t depth) {
    zoe_message(ZOE_LEVEL_INFO, text, length);
}

void ___tracy_emit_messageLC(const char *text, uint32_t color, int32_t depth) {
    zoe_message(ZOE_LEVEL_INFO, text, ZOE_STRLEN);
}

void ___tracy_emit_message_appinfo(const char *text, size_t length) {
    static _Atomic unsigned info_count;
    char key[32];
    snprintf(key, sizeof key, "info %u", ++info_count);
    zoe_fact(key, ZOE_STRLEN, text, length);
}

void ___tracy_emit_memory_alloc(const void *block, size_t bytes, int32_t secure) {
    ZOE_ALLOCATED(DEFAULT_POOL, block, bytes);
}

void ___tracy_emit_memory_alloc_callstack(const void *block, size_t bytes, int32_t depth,
                                          int32_t secure) {
    ZOE_ALLOCATED(DEFAULT_POOL, block, bytes);
}

void ___tracy_emit_memory_free(const void *block, int32_t secure) {
    ZOE_FREED(DEFAULT_POOL, block);
}

void ___tracy_emit_memory_free_callstack(const void *block, int32_t depth, int32_t secure) {
    ZOE_FREED(DEFAULT_POOL, block);
}

static zoe_pool get_pool(const char *name) {
    return zoe_pool_create(name ? name : DEFAULT_POOL, ZOE_STRLEN);
}

void ___tracy_emit_memory_alloc_named(const void *block, size_t bytes, int32_t secure,
                                      const char *pool) {
    zoe_allocated(get_pool(pool), block, bytes);
}

void ___tracy_emit_memory_alloc_callstack_named(const void *block, size_t bytes, int32_t depth,
                                                int32_t secure, const char *pool) {
    zoe_allocated(get_pool(pool), block, bytes);
}

void ___tracy_emit_memory_free_named(const void *block, int32_t secure, const char *pool) {
    zoe_freed(get_pool(pool), block);
}

void ___tracy_emit_memory_free_callstack_named(const void *block, int32_t depth, int32_t secure,
                                               const char *pool) {
    zoe_freed(get_pool(pool), block);
}

void ___tracy_emit_memory_discard(const char *pool, int32_t secure) {
    zoe_freed_all(get_pool(pool));
}

void ___tracy_emit_memory_discard_callstack(const char *pool, int32_t secure, int32_t depth) {
    zoe_freed_all(get_pool(pool));
}

void ___tracy_startup_profiler(void) {
    if (!zoe_is_running()) {
        zoe_start(nullptr);
    }
}

void ___tracy_shutdown_profiler(void) {
    zoe_stop();
}

int32_t ___tracy_profiler_started(void) {
    return zoe_is_running();
}

/* Programs skip their zones, or wait, until this is true, so ZOE_OUTPUT must count as a reader. */
int32_t ___tracy_connected(void) {
    enum {
        UNKNOWN,
        NO,
        YES
    };
    static _Atomic int has_output;
    if (has_output == UNKNOWN) {
        has_output = zoe_os_get_variable("ZOE_OUTPUT") ? YES : NO;
    }
    return zoe_is_recording() && (has_output == YES || zoe_is_connected());
}

int ___tracy_begin_sampling_profiler(void) {
    return 0;
}

int ___tracy_begin_sampling_profiling(void) {
    return 0;
}

void ___tracy_end_sampling_profiler(void) {
}

void ___tracy_end_sampling_profiling(void) {
}
