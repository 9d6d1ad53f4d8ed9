#include "gpu/opengl/host.h"

#include <zoe/zoe.h>

#include "core/base/array.h"
#include "core/os/error_state.h"
#include "core/os/library.h"

/* Specific to Linux: each window system's library, and its function for the current context. */
static const struct {
    const char *library, *function;
} window_systems[] = {
    {"libEGL.so.1", "eglGetCurrentContext"},
    {"libGLX.so.0", "glXGetCurrentContext"},
    {"libGL.so.1", "glXGetCurrentContext"},
};

zoe_gl_context_getter zoe_gl_find_context_getter(void) {
    ZOE_PRESERVE_LOADER_ERROR();
    for (size_t i = 0; i < ZOE_COUNT_OF(window_systems); i++) {
        zoe_library *library = zoe_os_find_loaded_library(window_systems[i].library);
        if (!library) {
            continue;
        }
        zoe_gl_context_getter getter =
            (zoe_gl_context_getter)zoe_os_find_function(library, window_systems[i].function);
        if (getter && getter()) {
            /* `library` is not released, since a collector may outlive the program's reference. */
            return getter;
        }
        zoe_os_release_library(library);
    }
    return nullptr;
}

void zoe_gl_notify_preload(void) {
    ZOE_PRESERVE_LOADER_ERROR();
    zoe_gl_preload_notify_function notify =
        (zoe_gl_preload_notify_function)zoe_os_find_function(nullptr, ZOE_GL_PRELOAD_NOTIFY_SYMBOL);
    if (notify) {
        notify(zoe_frame_number);
    }
}
