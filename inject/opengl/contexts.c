#include "inject/opengl/contexts.h"

#include <dlfcn.h>

#include "core/base/array.h"
#include "core/os/error_state.h"
#include "core/os/thread.h"
#include "inject/opengl/overlay.h"
#include "inject/opengl/temporary_context.h"

thread_local zoe_tracked_context *zoe_current_context;

/* The thread's context is destroyed. It stays usable while current, but cannot be bound again. */
static thread_local bool is_current_destroyed;

static zoe_mutex mutex;
static ZOE_ARRAY(zoe_tracked_context *) contexts;

static void reset_mutex_in_child(void) {
    mutex = (zoe_mutex){0};
}

__attribute__((constructor)) static void register_fork_callback(void) {
    zoe_add_fork_callback(reset_mutex_in_child);
}

zoe_gl_function zoe_context_find_function(const zoe_tracked_context *context, const char *name) {
    zoe_gl_function function = nullptr;
    if (context->library) {
        ZOE_PRESERVE_LOADER_ERROR();
        *(void **)&function = dlsym(context->library, name);
    }
    return function;
}

/* The library of `make_current` may be the program's own copy of the window system's, or another
 * preload. */
static void find_loader(zoe_tracked_context *context, zoe_gl_function make_current) {
    ZOE_PRESERVE_LOADER_ERROR();
    bool is_egl = context->surface.is_egl;
    Dl_info module;
    const char *libraries[] = {
        dladdr(*(void **)&make_current, &module) ? module.dli_fname : nullptr,
        is_egl ? "libEGL.so.1" : "libGL.so.1", is_egl ? nullptr : "libGLX.so.0"};
    for (size_t i = 0; !context->load && i < ZOE_COUNT_OF(libraries); i++) {
        context->library = libraries[i] ? dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD) : nullptr;
        if (zoe_context_find_function(context, is_egl ? "eglQuerySurface" : "glXQueryDrawable")) {
            context->load = (zoe_gl_loader)zoe_context_find_function(
                context, is_egl ? "eglGetProcAddress" : "glXGetProcAddressARB");
        }
    }
}

static zoe_tracked_context *find_or_add_context(void *handle) {
    for (size_t i = 0; i < contexts.count; i++) {
        if (contexts.items[i]->handle == handle && !contexts.items[i]->is_destroyed) {
            return contexts.items[i];
        }
    }
    zoe_tracked_context *context = calloc(1, sizeof *context);
    if (!context || !zoe_array_push(&contexts, context)) {
        free(context);
        return nullptr;
    }
    context->handle = handle;
    return context;
}

/* Removes and returns one destroyed context that is not current on another thread. */
static zoe_tracked_context *remove_destroyed_context(void) {
    zoe_tracked_context *found = nullptr;
    zoe_mutex_lock(&mutex);
    for (size_t i = 0; !found && i < contexts.count; i++) {
        zoe_tracked_context *context = contexts.items[i];
        if (context->is_destroyed && (!context->is_bound || context == zoe_current_context)) {
            found = context;
            zoe_array_remove(&contexts, i, 1);
        }
    }
    zoe_mutex_unlock(&mutex);
    return found;
}

static void free_context(zoe_tracked_context *context) {
    zoe_gl_destroy(context->collector);
    zoe_context_free_overlay(context);
    if (context == zoe_current_context) {
        zoe_current_context = nullptr;
    }
    free(context);
}

void zoe_contexts_bind(void *handle, zoe_gl_surface surface, zoe_gl_function make_current) {
    zoe_tracked_context *previous = zoe_current_context;
    /* Releasing a GLX context does not release an EGL context, nor the reverse. */
    if (!handle && previous && previous->surface.is_egl != surface.is_egl) {
        return;
    }
    zoe_mutex_lock(&mutex);
    if (previous) {
        previous->is_bound = false;
    }
    zoe_tracked_context *context = handle ? find_or_add_context(handle) : nullptr;
    if (context) {
        context->surface = surface;
        context->is_bound = true;
    }
    zoe_mutex_unlock(&mutex);
    zoe_current_context = context;
    is_current_destroyed = false;
    if (context && !context->load) {
        find_loader(context, make_current);
    }
    while ((context = remove_destroyed_context())) {
        free_context(context);
    }
}

bool zoe_context_matches(const zoe_tracked_context *context, void *display, void *handle) {
    return handle ? context->handle == handle : context->surface.display == display;
}

void zoe_contexts_destroy(void *display, void *handle) {
    const zoe_tracked_context *current = zoe_current_context;
    zoe_mutex_lock(&mutex);
    /* The contexts stay valid until the hook calls the real function. */
    bool may_rebind = !is_current_destroyed && !(current && current->is_destroyed);
    for (size_t i = 0; i < contexts.count; i++) {
        zoe_tracked_context *context = contexts.items[i];
        if (zoe_context_matches(context, display, handle)) {
            context->is_destroyed = true;
            context->is_display_closed |= !handle && context->is_bound && context != current;
        }
    }
    is_current_destroyed |= current && current->is_destroyed;
    zoe_mutex_unlock(&mutex);
    for (zoe_tracked_context *context; (context = remove_destroyed_context());) {
        if (may_rebind && zoe_context_matches(context, display, handle)) {
            zoe_context_run_while_current(context, free_context);
        } else {
            free_context(context);
        }
    }
}
