#include "inject/opengl/temporary_context.h"

#include <pthread.h>

#include "core/client/emit.h"
#include "core/os/thread.h"

typedef struct binding {
    void *display, *draw, *read, *context;
} binding;

/* glXMakeContextCurrent and eglMakeCurrent. */
typedef int bind_function(void *display, void *draw, void *read, void *context);
typedef int error_handler(void *display, void *event);

#define CALL_GETTER(name) FIND_FUNCTION(void *(*)(void), name)()

/* Xlib's default error handler exits, and there is one handler for the whole process. */
static struct {
    zoe_mutex lock;
    void *display;
    error_handler *previous_handler;
    bool has_error;
    int cancel_state;
    int (*sync)(void *display, int discard);
    error_handler *(*set_handler)(error_handler *);
} trap;

static int record_error(void *display, void *event) {
    if (display != trap.display) {
        return trap.previous_handler ? trap.previous_handler(display, event) : 0;
    }
    trap.has_error = true;
    return 0;
}

static void reset_trap_in_child(void) {
    trap.lock = (zoe_mutex){0};
}

bool zoe_x_trap_begin(const zoe_tracked_context *context) {
    auto sync = FIND_FUNCTION(int (*)(void *, int), "XSync");
    auto set_handler = FIND_FUNCTION(error_handler * (*)(error_handler *), "XSetErrorHandler");
    if (!sync || !set_handler) {
        return false;
    }
    /* A round trip is a cancellation point, at which the lock would stay locked. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    zoe_add_fork_callback(reset_trap_in_child);
    sync(context->surface.display, false); /* earlier errors go to the program's handler */
    zoe_mutex_lock(&trap.lock);
    trap.display = context->surface.display;
    trap.has_error = false;
    trap.cancel_state = cancel_state;
    trap.sync = sync;
    trap.set_handler = set_handler;
    trap.previous_handler = set_handler(record_error);
    return true;
}

void zoe_x_trap_end(void) {
    trap.sync(trap.display, false);
    trap.set_handler(trap.previous_handler);
    int cancel_state = trap.cancel_state;
    zoe_mutex_unlock(&trap.lock);
    pthread_setcancelstate(cancel_state, nullptr);
}

static void run_with_binding(bind_function *bind, binding previous, zoe_tracked_context *context,
                             void (*callback)(zoe_tracked_context *context)) {
    void *display = context->surface.display;
    zoe_tracked_context *previous_context = zoe_current_context;
    bool is_bound = bind && bind(display, nullptr, nullptr, context->handle);
    zoe_current_context = is_bound ? context : previous_context;
    callback(context);
    zoe_current_context = previous_context;
    if (is_bound) {
        bind(previous.context ? previous.display : display, previous.draw, previous.read,
             previous.context);
    }
}

static void run_with_egl_binding(zoe_tracked_context *context,
                                 void (*callback)(zoe_tracked_context *context)) {
    auto get_surface = FIND_FUNCTION(void *(*)(int), "eglGetCurrentSurface");
    binding previous = {CALL_GETTER("eglGetCurrentDisplay"), get_surface(EGL_DRAW),
                        get_surface(EGL_READ), CALL_GETTER("eglGetCurrentContext")};
    /* A surface that was destroyed while current could not be bound again. */
    auto query = FIND_FUNCTION(unsigned (*)(void *, void *, int, int *), "eglQuerySurface");
    int width;
    bool can_restore =
        (!previous.draw || query(previous.display, previous.draw, EGL_WIDTH, &width)) &&
        (!previous.read || query(previous.display, previous.read, EGL_WIDTH, &width));
    run_with_binding(can_restore ? FIND_FUNCTION(bind_function *, "eglMakeCurrent") : nullptr,
                     previous, context, callback);
}

static void run_with_glx_binding(zoe_tracked_context *context,
                                 void (*callback)(zoe_tracked_context *context)) {
    void *display = context->surface.display;
    binding previous = {0};
    if ((previous.context = CALL_GETTER("glXGetCurrentContext"))) {
        previous =
            (binding){CALL_GETTER("glXGetCurrentDisplay"), CALL_GETTER("glXGetCurrentDrawable"),
                      CALL_GETTER("glXGetCurrentReadDrawable"), previous.context};
    }
    if ((previous.context && previous.display != display) || !zoe_x_trap_begin(context)) {
        callback(context);
        return;
    }

    /* A drawable that was destroyed while current raises an X error here. */
    auto query = FIND_FUNCTION(void (*)(void *, void *, int, unsigned *), "glXQueryDrawable");
    unsigned width;
    if (previous.draw) {
        query(display, previous.draw, GLX_WIDTH, &width);
        query(display, previous.read, GLX_WIDTH, &width);
    }
    run_with_binding(trap.has_error ? nullptr
                                    : FIND_FUNCTION(bind_function *, "glXMakeContextCurrent"),
                     previous, context, callback);
    zoe_x_trap_end();
}

void zoe_context_run_while_current(zoe_tracked_context *context,
                                   void (*callback)(zoe_tracked_context *context)) {
    const zoe_tracked_context *current = zoe_current_context;
    bool is_egl = context->surface.is_egl;
    if (!context->collector || context == current ||
        (current && current->surface.is_egl != is_egl)) {
        callback(context);
    } else {
        (is_egl ? run_with_egl_binding : run_with_glx_binding)(context, callback);
    }
}
