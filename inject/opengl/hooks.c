/* The hooks. Each has a body, which wraps a real function, and several entry points that call
 * it. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/os/error_state.h"
#include "core/os/log.h"
#include "inject/opengl/entries.h"
#include "inject/opengl/tracker.h"

static constexpr unsigned GPU_DISJOINT = 0x8FBB;

thread_local bool zoe_is_inside_hook;

static const zoe_gl_tracker *_Atomic loaded_tracker;
static bool is_forked_child;

static void mark_forked_child(void) {
    is_forked_child = true;
}

static void load_tracker(void) {
    ZOE_PRESERVE_LAST_ERROR();
    ZOE_PRESERVE_LOADER_ERROR();
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    Dl_info self;
    char path[PATH_MAX] = TRACKER_FILE;
    const char *slash = dladdr(&is_forked_child, &self) ? strrchr(self.dli_fname, '/') : nullptr;
    if (slash) {
        /* The links through which zoe preloads this library are one directory below it. */
        bool is_link = strncmp(slash, "/preload-", strlen("/preload-")) == 0;
        snprintf(path, sizeof path, "%.*s/%s%s", (int)(slash - self.dli_fname), self.dli_fname,
                 is_link ? "../" : "", TRACKER_FILE);
    }
    void *library = dlopen(path, RTLD_NOW);
    loaded_tracker = library ? dlsym(library, ZOE_GL_TRACKER_SYMBOL) : nullptr;
    if (!loaded_tracker) {
        zoe_log("OpenGL is not recorded: %s", dlerror());
    }
    pthread_setcancelstate(cancel_state, nullptr);
}

/* Returns the tracker, or nullptr if this call is not recorded. Pass the result to leave_hook. */
static const zoe_gl_tracker *enter_hook(void) {
    const zoe_gl_tracker *tracker = zoe_is_inside_hook ? nullptr : loaded_tracker;
    if (tracker) {
        zoe_is_inside_hook = true;
    }
    return tracker;
}

static const zoe_gl_tracker *load_and_enter_hook(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!zoe_is_inside_hook) {
        pthread_once(&once, load_tracker);
    }
    return enter_hook();
}

static void leave_hook(const zoe_gl_tracker *tracker) {
    if (tracker) {
        zoe_is_inside_hook = false;
    }
}

static void finish_tracking(void) {
    const zoe_gl_tracker *tracker = is_forked_child ? nullptr : enter_hook();
    if (tracker) {
        tracker->before_exit();
    }
    leave_hook(tracker);
}

/* Called once a context is current, so that finish_tracking runs before the exit handlers of the
 * driver and the profiler. */
static void register_exit_handler(void) {
    pthread_atfork(nullptr, nullptr, mark_forked_child);
    atexit(finish_tracking);
}

__attribute__((visibility("default"))) void
zoe_preload_notice_collector(uint64_t (*frame_number)(void));

void zoe_preload_notice_collector(uint64_t (*frame_number)(void)) {
    const zoe_gl_tracker *tracker = load_and_enter_hook();
    if (tracker) {
        tracker->defer_to_program(frame_number);
    }
    leave_hook(tracker);
}

/* ---- Bodies ----
 * The entries pass the real function in a thread-local variable, so a body needs no extra
 * parameter. */

static thread_local zoe_gl_function real_function __attribute__((tls_model("initial-exec")));

/* NOLINTBEGIN(bugprone-macro-parentheses): these take types and lists of parameters */
#define NOTIFY(...) (tracker ? tracker->__VA_ARGS__ : (void)0)

/* Declarations in the statements stay in scope. */
#define PRESERVING_ERRNO(...) \
    saved_errno = errno;      \
    __VA_ARGS__;              \
    errno = saved_errno

/* Runs `before`, the real function and `after`. NOTIFY calls the tracker if there is one. Only the
 * real function changes errno. */
#define VOID_BODY(name, parameters, arguments, enter_expression, before, after) \
    __attribute__((noinline)) static void body_##name parameters {              \
        void(*real) parameters = (void(*) parameters)real_function;             \
        const zoe_gl_tracker *tracker = enter_expression;                       \
        int saved_errno;                                                        \
        PRESERVING_ERRNO(before);                                               \
        real arguments;                                                         \
        PRESERVING_ERRNO(after);                                                \
        leave_hook(tracker);                                                    \
    }
#define VALUE_BODY(type, name, parameters, arguments, enter_expression, before, after) \
    __attribute__((noinline)) static type body_##name parameters {                     \
        type(*real) parameters = (type(*) parameters)real_function;                    \
        const zoe_gl_tracker *tracker = enter_expression;                              \
        int saved_errno;                                                               \
        PRESERVING_ERRNO(before);                                                      \
        type result = real arguments;                                                  \
        PRESERVING_ERRNO(after);                                                       \
        leave_hook(tracker);                                                           \
        return result;                                                                 \
    }

#define BEGIN_ZONE(timeline, name, wait)     \
    static zoe_gl_call call = {#name, wait}; \
    NOTIFY(begin_##timeline##_zone(&call))

#define WORK(name, parameters, arguments) \
    VOID_BODY(name, parameters, arguments, enter_hook(), NOTIFY(before_work()), )
#define DISPATCH(name, parameters, arguments)                                                  \
    VOID_BODY(name, parameters, arguments, enter_hook(), BEGIN_ZONE(gpu, name, ZOE_WAIT_NONE), \
              NOTIFY(pop_group()))
#define COMPILE(name, parameters, arguments)                                                   \
    VOID_BODY(name, parameters, arguments, enter_hook(), BEGIN_ZONE(cpu, name, ZOE_WAIT_NONE), \
              NOTIFY(end_cpu_zone()))
#define BEFORE_WAIT(name)   \
    NOTIFY(before_flush()); \
    BEGIN_ZONE(cpu, name, ZOE_WAIT_GPU)
#define AFTER_WAIT          \
    NOTIFY(end_cpu_zone()); \
    NOTIFY(after_flush())
#define READBACK(name, parameters, arguments) \
    VOID_BODY(name, parameters, arguments, enter_hook(), BEFORE_WAIT(name), AFTER_WAIT)
/* Reading the disjoint flag clears it, so the collector reads it first and shares the result. */
#define GET(function, parameters, arguments)                                                  \
    VOID_BODY(function, parameters, arguments, name == GPU_DISJOINT ? enter_hook() : nullptr, \
              bool disjoint = tracker && tracker->was_disjoint(),                             \
              disjoint ? (void)(*value = 1) : (void)0)
#define PUSH(name, parameters, arguments) \
    VOID_BODY(name, parameters, arguments, enter_hook(), , NOTIFY(push_group(text, length)))
#define POP(name, parameters, arguments) \
    VOID_BODY(name, parameters, arguments, enter_hook(), NOTIFY(pop_group()), )
#define QUERY(name, parameters, arguments) \
    VOID_BODY(name, parameters, arguments, enter_hook(), NOTIFY(before_query(id)), )
#define DELETE_QUERIES(name, parameters, arguments)      \
    VOID_BODY(name, parameters, arguments, enter_hook(), \
              count = tracker ? tracker->delete_queries(count, ids, real) : count, )

#define BEFORE_SWAP(name, is_egl, handle)                            \
    zoe_gl_surface swapped = {is_egl, display, (uintptr_t)(handle)}; \
    NOTIFY(before_swap(swapped));                                    \
    BEGIN_ZONE(cpu, name, ZOE_WAIT_PACING)
#define AFTER_SWAP          \
    NOTIFY(end_cpu_zone()); \
    NOTIFY(after_swap())
/* A `count` of 0 means the whole surface. */
#define EXPAND_DAMAGE(limits_drawing) \
    count = count > 0 && tracker && tracker->should_expand_damage(limits_drawing) ? 0 : count
#define DAMAGE_SWAP(type, name, parameters, arguments)                                         \
    VALUE_BODY(type, name, parameters, arguments, load_and_enter_hook(), EXPAND_DAMAGE(false); \
               BEFORE_SWAP(name, true, surface), AFTER_SWAP)
#define SET_DAMAGE(type, name, parameters, arguments) \
    VALUE_BODY(type, name, parameters, arguments, enter_hook(), EXPAND_DAMAGE(true), )

#define LOADER(loader, parameters, arguments)                             \
    VALUE_BODY(zoe_gl_function, loader, parameters, arguments, nullptr, , \
               result = zoe_is_inside_hook ? result : zoe_hook_wrap(zoe_hook_find(name), result))

static void notify_after_bind(const zoe_gl_tracker *tracker, bool has_succeeded, void *context,
                              zoe_gl_surface surface, zoe_gl_function make_current) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (tracker && has_succeeded) {
        tracker->after_bind(context, surface, make_current);
    }
    if (tracker && has_succeeded && context) {
        pthread_once(&once, register_exit_handler);
    }
}

#define BIND(type, name, is_egl, parameters, arguments)                              \
    VALUE_BODY(type, name, parameters, arguments, load_and_enter_hook(),             \
               NOTIFY(before_bind(context)),                                         \
               notify_after_bind(tracker, result, context,                           \
                                 (zoe_gl_surface){is_egl, display, (uintptr_t)draw}, \
                                 (zoe_gl_function)real))

/* clang-format off */
ZOE_GL_WORK_CALLS(WORK)
ZOE_GL_DISPATCH_CALLS(DISPATCH)
ZOE_GL_COMPILE_CALLS(COMPILE)
ZOE_GL_READBACK_CALLS(READBACK)
ZOE_GL_GET_CALLS(GET)
ZOE_GL_PUSH_CALLS(PUSH)
ZOE_GL_POP_CALLS(POP)
ZOE_GL_QUERY_CALLS(QUERY)
ZOE_GL_DELETE_QUERY_CALLS(DELETE_QUERIES)
ZOE_GL_DAMAGE_SWAP_CALLS(DAMAGE_SWAP)
ZOE_GL_DAMAGE_CALL(SET_DAMAGE, eglSetDamageRegionKHR)
ZOE_GL_LOADER_CALLS(LOADER)

VOID_BODY(glXSwapBuffers, (void *display, uintptr_t drawable), (display, drawable),
          load_and_enter_hook(), BEFORE_SWAP(glXSwapBuffers, false, drawable), AFTER_SWAP)
VALUE_BODY(unsigned, eglSwapBuffers, (void *display, void *surface), (display, surface),
           load_and_enter_hook(), BEFORE_SWAP(eglSwapBuffers, true, surface), AFTER_SWAP)

BIND(int, glXMakeCurrent, false, (void *display, uintptr_t draw, void *context),
     (display, draw, context))
BIND(int, glXMakeContextCurrent, false,
     (void *display, uintptr_t draw, uintptr_t read, void *context), (display, draw, read, context))
BIND(unsigned, eglMakeCurrent, true, (void *display, void *draw, void *read, void *context),
     (display, draw, read, context))
VALUE_BODY(unsigned, eglReleaseThread, (void), (), enter_hook(), NOTIFY(before_bind(nullptr)),
           notify_after_bind(tracker, result, nullptr, (zoe_gl_surface){.is_egl = true}, nullptr))

VOID_BODY(glXDestroyContext, (void *display, void *context), (display, context),
          context ? enter_hook() : nullptr, NOTIFY(before_destroy(display, context)), )
VALUE_BODY(unsigned, eglDestroyContext, (void *display, void *context), (display, context),
           context ? enter_hook() : nullptr, NOTIFY(before_destroy(display, context)), )
VALUE_BODY(unsigned, eglDestroySurface, (void *display, void *surface), (display, surface),
           enter_hook(), NOTIFY(before_destroy_surface(display, surface)), )
VALUE_BODY(unsigned, eglTerminate, (void *display), (display), enter_hook(),
           NOTIFY(before_destroy(display, nullptr)), )
VALUE_BODY(int, XCloseDisplay, (void *display), (display), enter_hook(),
           NOTIFY(before_destroy(display, nullptr)), )

VOID_BODY(glClear, (unsigned mask), (mask), enter_hook(), NOTIFY(before_clear()), )
VOID_BODY(glFlush, (void), (), enter_hook(), NOTIFY(before_flush()), NOTIFY(after_flush()))
VOID_BODY(glNewList, (unsigned list, unsigned mode), (list, mode), enter_hook(),
          NOTIFY(set_compiling_list(true)), )
VOID_BODY(glEndList, (void), (), enter_hook(), , NOTIFY(set_compiling_list(false)))

VALUE_BODY(unsigned, glCreateShaderProgramv, (unsigned stage, int count, const char *const *texts),
           (stage, count, texts), enter_hook(),
           BEGIN_ZONE(cpu, glCreateShaderProgramv, ZOE_WAIT_NONE), NOTIFY(end_cpu_zone()))
VALUE_BODY(unsigned, glClientWaitSync, (void *sync, unsigned flags, uint64_t timeout),
           (sync, flags, timeout), timeout ? enter_hook() : nullptr,
           BEFORE_WAIT(glClientWaitSync), AFTER_WAIT)
/* clang-format on */

/* ---- Entries ---- */

#define VOID_ENTRY(index, type, name, parameters, arguments) \
    static void entry_##index##_##name parameters {          \
        real_function = bindings_##name[index].real;         \
        body_##name arguments;                               \
    }
#define VALUE_ENTRY(index, type, name, parameters, arguments) \
    static type entry_##index##_##name parameters {           \
        real_function = bindings_##name[index].real;          \
        return body_##name arguments;                         \
    }
#define ENTRY_CASE(index, name) \
    case index:                 \
        return (zoe_gl_function)entry_##index##_##name;

/* Unlike a table, a function that selects the entry needs no relocations at each process start. */
/* clang-format off */
#define ENTRIES(ENTRY, type, name, parameters, arguments) \
    static zoe_hook_binding bindings_##name[ZOE_HOOK_ENTRY_COUNT]; \
    ZOE_FOR_EACH_HOOK_ENTRY(ENTRY, type, name, parameters, arguments) \
    static zoe_gl_function get_entry_##name(size_t index) { \
        switch (index) { \
        default: \
            ZOE_FOR_EACH_HOOK_ENTRY(ENTRY_CASE, name) \
        } \
    }
/* clang-format on */
#define VOID_ENTRIES(...) ENTRIES(VOID_ENTRY, void, __VA_ARGS__)
#define VALUE_ENTRIES(...) ENTRIES(VALUE_ENTRY, __VA_ARGS__)
#define LOADER_ENTRIES(...) VALUE_ENTRIES(zoe_gl_function, __VA_ARGS__)
/* NOLINTEND(bugprone-macro-parentheses) */

ZOE_GL_CALLS(VOID_ENTRIES, VALUE_ENTRIES, LOADER_ENTRIES)

#define ROW(name, ...) {#name, get_entry_##name, bindings_##name},
#define VALUE_ROW(type, ...) ROW(__VA_ARGS__)
const zoe_hook zoe_hooks[ZOE_HOOK_COUNT] = {ZOE_GL_CALLS(ROW, VALUE_ROW, ROW)};
