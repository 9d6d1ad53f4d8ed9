#include "inject/opengl/overlay.h"

#include <stdlib.h>

#include "core/os/clock.h"
#include "gpu/overlay/cost.h"
#include "inject/opengl/temporary_context.h"

/* Querying a GLX window's size is a round trip to the X server. */
static constexpr int64_t SIZE_QUERY_INTERVAL_NS = 100 * ZOE_NS_PER_MS;

enum {
    GL_DRAW_FRAMEBUFFER_BINDING = 0x8CA6,
    GL_DRAW_FRAMEBUFFER = 0x8CA9,

    GLX_VISUAL_ID = 0x800B,
    GLX_SCREEN = 0x800C,
    GLX_FBCONFIG_ID = 0x8013,
    GLX_CONTEXT_MAJOR_VERSION = 0x2091,
    GLX_CONTEXT_MINOR_VERSION = 0x2092,

    EGL_CONFIG_ID = 0x3028,
    EGL_NONE = 0x3038,
    EGL_CONTEXT_CLIENT_TYPE = 0x3097,
    EGL_CONTEXT_MAJOR_VERSION = 0x3098,
    EGL_OPENGL_API = 0x30A2,
    EGL_CONTEXT_MINOR_VERSION = 0x30FB,
};

typedef struct lazy_renderer {
    zoe_gl_overlay *renderer;
    bool was_attempted;
} lazy_renderer;

struct zoe_injected_overlay {
    void *private_context;   /* NULL if there is none */
    uintptr_t bound_surface; /* the last one to which it was bound */
    lazy_renderer in_private_context, in_program_context;

    /* Looked up once, since each dlsym takes the loader's lock. */
    int (*make_current)(void *display, uintptr_t draw, uintptr_t read, void *context);
    uintptr_t (*get_current_surface)(int which);  /* EGL only */
    uintptr_t (*get_current_read_drawable)(void); /* GLX only */
    void (*query_surface)(void *display, uintptr_t surface, int attribute, uint32_t *value);
    void (*flush)(void);
    void (*get_integer)(unsigned name, int *value);
    void (*bind_framebuffer)(unsigned target, unsigned framebuffer);

    uintptr_t measured_surface;
    int64_t measured_ns;
    uint32_t width, height;
};

#define LOAD_WINDOW_FUNCTION(member, name) \
    (overlay->member = FIND_FUNCTION(typeof(overlay->member), name))
#define LOAD_GL_FUNCTION(member, name) \
    (overlay->member = (typeof(overlay->member))context->load(name))

/* ---- The private context ---- */

static void *create_egl_context(const zoe_tracked_context *context) {
    void *display = context->surface.display;
    uint32_t config_id = 0;
    int api = 0, config_count = 0;
    void *config = nullptr;
    context->overlay->query_surface(display, context->surface.handle, EGL_CONFIG_ID, &config_id);
    FIND_FUNCTION(unsigned (*)(void *, void *, int, int *),
                  "eglQueryContext")(display, context->handle, EGL_CONTEXT_CLIENT_TYPE, &api);
    FIND_FUNCTION(unsigned (*)(void *, const int *, void **, int, int *), "eglChooseConfig")(
        display, (int[]){EGL_CONFIG_ID, (int)config_id, EGL_NONE}, &config, 1, &config_count);
    auto bind_api = FIND_FUNCTION(unsigned (*)(unsigned), "eglBindAPI");
    unsigned saved_api = FIND_FUNCTION(unsigned (*)(void), "eglQueryAPI")();
    if (!config_count || !bind_api((unsigned)api)) {
        return nullptr;
    }
    const int attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3,
                              api == EGL_OPENGL_API ? EGL_CONTEXT_MINOR_VERSION : EGL_NONE, 3,
                              EGL_NONE};
    void *created = FIND_FUNCTION(void *(*)(void *, void *, void *, const int *),
                                  "eglCreateContext")(display, config, nullptr, attributes);
    bind_api(saved_api);
    return created;
}

/* A context that was created from a visual may not report a GLX_FBCONFIG_ID. */
static void *find_glx_config(const zoe_tracked_context *context) {
    static const int keys[] = {GLX_FBCONFIG_ID, GLX_VISUAL_ID};
    auto query = FIND_FUNCTION(int (*)(void *, void *, int, int *), "glXQueryContext");
    auto get_attribute = FIND_FUNCTION(int (*)(void *, void *, int, int *), "glXGetFBConfigAttrib");
    void *display = context->surface.display;
    int screen = 0, config_count = 0;
    query(display, context->handle, GLX_SCREEN, &screen);
    void **configs = FIND_FUNCTION(void **(*)(void *, int, int *),
                                   "glXGetFBConfigs")(display, screen, &config_count);
    void *found = nullptr;
    for (size_t key = 0; configs && !found && key < sizeof keys / sizeof *keys; key++) {
        int expected = 0;
        query(display, context->handle, keys[key], &expected);
        for (int i = 0; expected > 0 && !found && i < config_count; i++) {
            int value = 0;
            get_attribute(display, configs[i], keys[key], &value);
            found = value == expected ? configs[i] : nullptr;
        }
    }
    if (configs) {
        FIND_FUNCTION(int (*)(void *), "XFree")(configs);
    }
    return found;
}

static void *create_glx_context(const zoe_tracked_context *context) {
    auto create = (void *(*)(void *, void *, void *, int, const int *))context->load(
        "glXCreateContextAttribsARB");
    if (!create || !zoe_x_trap_begin(context)) {
        return nullptr;
    }
    void *display = context->surface.display;
    int is_direct = FIND_FUNCTION(int (*)(void *, void *), "glXIsDirect")(display, context->handle);
    void *config = find_glx_config(context);
    const int attributes[] = {GLX_CONTEXT_MAJOR_VERSION, 3, GLX_CONTEXT_MINOR_VERSION, 3, 0};
    void *created = config ? create(display, config, nullptr, is_direct, attributes) : nullptr;
    zoe_x_trap_end();
    return created;
}

static void destroy_private_context(const zoe_tracked_context *context) {
    zoe_injected_overlay *overlay = context->overlay;
    /* Destroying a context deletes its objects, and closing a display destroys its contexts. */
    zoe_gl_overlay_abandon(overlay->in_private_context.renderer);
    overlay->in_private_context.renderer = nullptr;
    if (overlay->private_context && !context->is_display_closed) {
        FIND_FUNCTION(void (*)(void *, void *),
                      context->surface.is_egl ? "eglDestroyContext" : "glXDestroyContext")(
            context->surface.display, overlay->private_context);
    }
    overlay->private_context = nullptr;
}

/* The program's binding must be one that can be restored: a context or a read surface that was
 * destroyed while current cannot. */
static bool can_switch_contexts(const zoe_tracked_context *context) {
    const zoe_injected_overlay *overlay = context->overlay;
    if (!overlay->private_context || context->is_destroyed) {
        return false;
    }
    uintptr_t read_surface = context->surface.is_egl ? overlay->get_current_surface(EGL_READ)
                                                     : overlay->get_current_read_drawable();
    return read_surface == context->surface.handle;
}

static bool make_current(const zoe_tracked_context *context, void *handle) {
    zoe_gl_surface surface = context->surface;
    /* A context's release behaviour may be GL_NONE, which does not flush. */
    context->overlay->flush();
    return context->overlay->make_current(surface.display, surface.handle, surface.handle, handle);
}

/* On failure the program's context is current, and the private one is not tried again. */
static bool bind_private_context(const zoe_tracked_context *context) {
    zoe_injected_overlay *overlay = context->overlay;
    bool is_trapped = !context->surface.is_egl &&
                      overlay->bound_surface != context->surface.handle &&
                      zoe_x_trap_begin(context);
    bool is_bound = make_current(context, overlay->private_context);
    if (!is_bound) {
        make_current(context, context->handle);
        destroy_private_context(context);
    }
    if (is_trapped) {
        zoe_x_trap_end();
    }
    overlay->bound_surface = context->surface.handle;
    return is_bound;
}

/* ---- Drawing ---- */

static bool create_overlay(zoe_tracked_context *context) {
    zoe_injected_overlay *overlay = context->overlay = calloc(1, sizeof *overlay);
    if (!overlay) {
        return false;
    }
    if (context->surface.is_egl) {
        LOAD_WINDOW_FUNCTION(make_current, "eglMakeCurrent");
        LOAD_WINDOW_FUNCTION(get_current_surface, "eglGetCurrentSurface");
        LOAD_WINDOW_FUNCTION(query_surface, "eglQuerySurface");
    } else {
        LOAD_WINDOW_FUNCTION(make_current, "glXMakeContextCurrent");
        LOAD_WINDOW_FUNCTION(get_current_read_drawable, "glXGetCurrentReadDrawable");
        LOAD_WINDOW_FUNCTION(query_surface, "glXQueryDrawable");
    }
    LOAD_GL_FUNCTION(flush, "glFlush");
    LOAD_GL_FUNCTION(get_integer, "glGetIntegerv");
    LOAD_GL_FUNCTION(bind_framebuffer, "glBindFramebuffer");
    if (overlay->flush) {
        overlay->private_context =
            context->surface.is_egl ? create_egl_context(context) : create_glx_context(context);
    }
    return true;
}

static zoe_gl_overlay *get_renderer(lazy_renderer *lazy, zoe_gl_loader load) {
    if (!lazy->was_attempted) {
        *lazy = (lazy_renderer){zoe_gl_overlay_create(load), true};
    }
    return lazy->renderer;
}

static void measure_surface(zoe_injected_overlay *overlay, zoe_gl_surface surface) {
    int64_t now_ns = zoe_os_get_time_ns();
    if (overlay->measured_surface == surface.handle &&
        now_ns - overlay->measured_ns < SIZE_QUERY_INTERVAL_NS) {
        return;
    }
    overlay->measured_surface = surface.handle;
    overlay->measured_ns = now_ns;
    overlay->query_surface(surface.display, surface.handle, surface.is_egl ? EGL_WIDTH : GLX_WIDTH,
                           &overlay->width);
    overlay->query_surface(surface.display, surface.handle,
                           surface.is_egl ? EGL_HEIGHT : GLX_HEIGHT, &overlay->height);
}

static bool draw_in_private_context(const zoe_tracked_context *context,
                                    const zoe_overlay_settings *settings) {
    zoe_injected_overlay *overlay = context->overlay;
    int64_t start_ns = zoe_os_get_time_ns();
    if (!can_switch_contexts(context) || !bind_private_context(context)) {
        return false;
    }
    int64_t switch_ns = zoe_os_get_time_ns() - start_ns;
    zoe_gl_overlay *renderer = get_renderer(&overlay->in_private_context, context->load);
    zoe_gl_overlay_draw(renderer, overlay->width, overlay->height, settings);
    start_ns = zoe_os_get_time_ns();
    make_current(context, context->handle);
    if (renderer) {
        zoe_gl_overlay_add_cost(renderer, switch_ns + zoe_os_get_time_ns() - start_ns);
    } else {
        destroy_private_context(context);
    }
    return true;
}

static void draw_in_program_context(const zoe_tracked_context *context,
                                    const zoe_overlay_settings *settings) {
    zoe_injected_overlay *overlay = context->overlay;
    zoe_gl_overlay *renderer = get_renderer(&overlay->in_program_context, context->load);
    if (!renderer) {
        return;
    }
    int framebuffer = 0;
    overlay->get_integer(GL_DRAW_FRAMEBUFFER_BINDING, &framebuffer);
    overlay->bind_framebuffer(GL_DRAW_FRAMEBUFFER, 0);
    zoe_gl_overlay_draw(renderer, overlay->width, overlay->height, settings);
    overlay->bind_framebuffer(GL_DRAW_FRAMEBUFFER, (unsigned)framebuffer);
}

void zoe_context_draw_overlay(zoe_tracked_context *context, const zoe_overlay_settings *settings) {
    if (!context->overlay && !create_overlay(context)) {
        return;
    }
    measure_surface(context->overlay, context->surface);
    if (!draw_in_private_context(context, settings)) {
        draw_in_program_context(context, settings);
    }
}

void zoe_context_free_overlay(zoe_tracked_context *context) {
    if (!context->overlay) {
        return;
    }
    (context == zoe_current_context ? zoe_gl_overlay_destroy : zoe_gl_overlay_abandon)(
        context->overlay->in_program_context.renderer);
    destroy_private_context(context);
    free(context->overlay);
    context->overlay = nullptr;
}
