/* The collector's symbol lookups in the host process. They load no library. */
#ifndef ZOE_OPENGL_HOST_H
#define ZOE_OPENGL_HOST_H

#include <stdint.h>

typedef void *(*zoe_gl_context_getter)(void);

/* The getter of the window system, GLX or EGL, that has a current context. NULL if neither has. */
zoe_gl_context_getter zoe_gl_find_context_getter(void);

/* The preload exports this function. A collector, even a statically linked one, calls it to report
 * that the program times the GPU itself, and passes its zoe_frame_number. */
#define ZOE_GL_PRELOAD_NOTIFY_SYMBOL "zoe_preload_notice_collector"
typedef void (*zoe_gl_preload_notify_function)(uint64_t (*frame_number)(void));

void zoe_gl_notify_preload(void);

#endif
