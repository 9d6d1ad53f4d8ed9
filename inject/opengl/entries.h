/* The hooks' entry points, and the real functions that they are bound to. Any thread may call these
 * functions. They take no lock, and preserve errno and dlerror. */
#ifndef ZOE_INJECT_OPENGL_ENTRIES_H
#define ZOE_INJECT_OPENGL_ENTRIES_H

#include <link.h>
#include <zoe/opengl.h>

#include "inject/opengl/calls.h"

/* One name can have a real function in libGL, libOpenGL, each libGLES, an overlay and more, so a
 * hook has several entries. */
/* clang-format off */
#define ZOE_HOOK_ENTRY_COUNT 8
#define ZOE_FOR_EACH_HOOK_ENTRY(X, ...) \
    X(0, __VA_ARGS__) X(1, __VA_ARGS__) X(2, __VA_ARGS__) X(3, __VA_ARGS__) \
    X(4, __VA_ARGS__) X(5, __VA_ARGS__) X(6, __VA_ARGS__) X(7, __VA_ARGS__)
/* clang-format on */

#define ZOE_HOOK_PLUS_ONE(...) +1 /* NOLINT(bugprone-macro-parentheses) */
enum {
    ZOE_HOOK_COUNT = 0 ZOE_GL_CALLS(ZOE_HOOK_PLUS_ONE, ZOE_HOOK_PLUS_ONE, ZOE_HOOK_PLUS_ONE)
};

typedef struct zoe_hook_binding {
    zoe_gl_function _Atomic real; /* NULL while the entry is free */
    /* The dynamic section of the module that contains `real`. NULL for generated code. */
    const void *_Atomic module_id;
} zoe_hook_binding;

typedef struct zoe_hook {
    const char *name;
    zoe_gl_function (*get_entry)(size_t index);
    zoe_hook_binding *bindings; /* one for each entry */
} zoe_hook;

extern const zoe_hook zoe_hooks[ZOE_HOOK_COUNT];
/* Set while a hook runs on this thread. Calls made meanwhile are not recorded. */
extern thread_local bool zoe_is_inside_hook __attribute__((tls_model("initial-exec")));

/* NULL if `name` is NULL or has no hook. */
const zoe_hook *zoe_hook_find(const char *name);
bool zoe_hook_is_entry(const zoe_hook *hook, zoe_gl_function function);
/* An entry that calls `real`. It returns `real` itself if that is an entry already, if either
 * argument is NULL, or, after a message, if no entry is free. */
zoe_gl_function zoe_hook_wrap(const zoe_hook *hook, zoe_gl_function real);
/* Frees the entries whose real function is unloaded. The caller holds the loader's lock. */
void zoe_hooks_unbind_unloaded(void);

#endif
