/* The program's contexts, and each thread's current one. */
#ifndef ZOE_INJECT_OPENGL_CONTEXTS_H
#define ZOE_INJECT_OPENGL_CONTEXTS_H

#include <zoe/overlay_opengl.h>

#include "core/gpu/windows.h"
#include "inject/opengl/tracker.h"

/* ZOE_GL_MAX_DEPTH, less the frame's span and a dispatch. */
static constexpr uint32_t ZOE_MAX_TRACKED_GROUPS = 62;

/* The preload is built without the window systems' headers. */
enum {
    GLX_WIDTH = 0x801D,
    GLX_HEIGHT = 0x801E,
    EGL_EXTENSIONS = 0x3055,
    EGL_HEIGHT = 0x3056,
    EGL_WIDTH = 0x3057,
    EGL_DRAW = 0x3059,
    EGL_READ = 0x305A,
};

typedef struct zoe_injected_overlay zoe_injected_overlay;

/* A mutex protects the members up to `is_display_closed`. The others belong to the thread on which
 * the context is current. */
typedef struct zoe_tracked_context {
    void *handle;
    zoe_gl_surface surface;
    bool is_bound;
    _Atomic bool is_destroyed; /* by the program, while current on another thread */
    bool is_display_closed;    /* while current on another thread */
    void *library;             /* of its window system */
    zoe_gl_loader load;

    zoe_gl *collector;
    bool was_collector_attempted;
    zoe_injected_overlay *overlay;
    bool preserves_pixels; /* it redraws only what has changed */
    enum {
        ZOE_DAMAGE_UNKNOWN,
        ZOE_DAMAGE_EXPANDED,
        ZOE_DAMAGE_FIXED /* the overlay would draw outside it, so it is not drawn */
    } damage_region;

    bool has_swapped;
    bool has_only_cleared; /* one glClear, and no swap yet */
    zoe_window_id
        pending_window; /* of a first swap that may not be a frame; `system` is 0 if none */
    bool is_compiling_list;
    bool has_work;            /* a hooked command has queued work since the last swap */
    uint32_t open_zone_count; /* the frame's span, and the groups inside it */
    uint32_t zone_count;      /* in the frame's span */
    uint32_t group_count;
    zoe_site groups[ZOE_MAX_TRACKED_GROUPS];
} zoe_tracked_context;

extern thread_local zoe_tracked_context *zoe_current_context;

void zoe_contexts_bind(void *handle, zoe_gl_surface surface, zoe_gl_function make_current);
/* Destroys the context `handle`, or all contexts of `display` if `handle` is nullptr. If that
 * includes the calling thread's context, it must have no open zone. */
void zoe_contexts_destroy(void *display, void *handle);
bool zoe_context_matches(const zoe_tracked_context *context, void *display, void *handle);

/* Finds a function of the context's window system. */
zoe_gl_function zoe_context_find_function(const zoe_tracked_context *context, const char *name);
/* The same for the variable `context`, cast to `type`. */
#define FIND_FUNCTION(type, name) ((type)zoe_context_find_function(context, name))

#endif
