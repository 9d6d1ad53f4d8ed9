/* Programs usually release a context before they destroy it, but its last spans can be read only
 * while it is current. So it is made current once more, without a surface. */
#ifndef ZOE_INJECT_OPENGL_TEMPORARY_CONTEXT_H
#define ZOE_INJECT_OPENGL_TEMPORARY_CONTEXT_H

#include "inject/opengl/contexts.h"

/* Calls `callback` once, with `context` current if its window system allows that, and otherwise
 * with the binding unchanged. `context` must not be current on another thread. `callback` may free
 * it. */
void zoe_context_run_while_current(zoe_tracked_context *context,
                                   void (*callback)(zoe_tracked_context *context));

/* Xlib's default error handler exits. Between these two calls, which one thread makes, errors on
 * the display of the GLX `context` are ignored. Call zoe_x_trap_end only if zoe_x_trap_begin
 * returned true. */
[[nodiscard]] bool zoe_x_trap_begin(const zoe_tracked_context *context);
void zoe_x_trap_end(void);

#endif
