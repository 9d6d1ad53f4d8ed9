/* The windows that present, for the injected collectors. Each window has a frame set of its own.
 * One window at a time is primary: it shows the overlay, and the live statistics follow it.
 * The state is in libzoe, so that OpenGL and Vulkan windows share it. Any thread may call these,
 * but only one at a time may present a given window. */
#ifndef ZOE_CORE_GPU_WINDOWS_H
#define ZOE_CORE_GPU_WINDOWS_H

#include "core/base/export.h"
#include "core/client/emit.h"

typedef enum zoe_window_system {
    ZOE_WINDOW_GLX = 1,
    ZOE_WINDOW_EGL,
    ZOE_WINDOW_VULKAN,
} zoe_window_system;

typedef struct zoe_window_id {
    zoe_window_system system;
    const void *display; /* the display or instance that `handle` belongs to; never dereferenced */
    uint64_t handle;     /* the drawable or surface */
} zoe_window_id;

/* Before a present: whether the window will be primary after it. */
ZOE_INTERNAL_API bool zoe_window_will_be_primary(zoe_window_id id);
/* After a present: ends the window's frame, unless the program marks frames itself. */
ZOE_INTERNAL_API void zoe_window_end_frame(zoe_window_id id);
/* The window is being destroyed, so a later one with the same handle is a different window. With a
 * `handle` of 0, so are all windows of `display`. */
ZOE_INTERNAL_API void zoe_window_remove(const void *display, uint64_t handle);

#endif
