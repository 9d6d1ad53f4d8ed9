/* Zoetrope for OpenGL 3.3 and OpenGL ES: GPU zones. Link zoe::opengl. This header needs no GL
 * header, so it works with any loader.
 *
 *     zoe_gl_desc desc = {glfwGetProcAddress};
 *     zoe_gl *gl = zoe_gl_create(&desc);                   // once for each context
 *     ...
 *     ZOE_GL_BEGIN(gl, "shadows");  draw_shadows();  ZOE_GL_END(gl);
 *     glfwSwapBuffers(window);
 *     zoe_gl_collect(gl);
 *     ZOE_FRAME();
 *     ...
 *     zoe_gl_destroy(gl);
 *
 * The rules of <zoe/zoe.h> apply, with these additions:
 *   Threads    A collector follows its context: call it where the context is current.
 *   GL state   No state is changed, and no error is raised or consumed.
 *   Waiting    Only zoe_gl_destroy waits for the GPU.
 *   Failures   A zone that cannot be timed is counted in the capture, and misuse is reported
 *              there and on stderr. Every function accepts a NULL collector and does nothing. */
#ifndef ZOE_OPENGL_H
#define ZOE_OPENGL_H

#include "zoe.h"

ZOE_DECLARATIONS_BEGIN

/* ---- Contexts ---- */

typedef struct zoe_gl zoe_gl;

typedef void (*zoe_gl_function)(void);
/* As glfwGetProcAddress and eglGetProcAddress. It must find core functions too. */
typedef zoe_gl_function (*zoe_gl_loader)(const char *name);

typedef struct zoe_gl_desc {
    zoe_gl_loader load;
    const char *name; /* of the track, NUL-terminated: "context 1" and so on */
    /* The limit on timer queries in flight; 65,536 by default. A zone uses two. */
    uint32_t max_queries;
    /* Returns the calling thread's context, so that use of the wrong context is detected. Only
     * window systems other than GLX and EGL need it. */
    void *(*current_context)(void);
    uint64_t reserved[8]; /* must be zero; for future options */
} zoe_gl_desc;

/* Creates a collector for the current context, and retains the functions from `desc`. With no
 * context or no usable timer, it logs the cause, records it in the capture and returns NULL. */
ZOE_API zoe_gl *zoe_gl_create(const zoe_gl_desc *desc) ZOE_IF_DISABLED(NULL);

/* Waits up to 1 s for the last spans, records them, and deletes the queries. If the context is
 * destroyed or not current, it makes no GL call and counts those spans as unfinished. */
ZOE_API void zoe_gl_destroy(zoe_gl *gl) ZOE_IF_DISABLED();

/* Records the spans that have completed. The first zone of each frame does so too; a call after
 * the swap records them sooner, and covers frames that have no zone. */
ZOE_API void zoe_gl_collect(zoe_gl *gl) ZOE_IF_DISABLED();

/* Reading GL_GPU_DISJOINT_EXT clears it, and the collector must read it. A GLES program with timer
 * queries of its own calls this instead. Returns whether the flag was set since the last call. */
ZOE_API bool zoe_gl_was_disjoint(zoe_gl *gl) ZOE_IF_DISABLED(false);

/* ---- Zones ----
 * Zones nest. Each produces a span in the frame in which it began; see also zoe_gpu_set_frame. */

#define ZOE_GL_BEGIN(gl, name) ZOE_GL_BEGIN_STYLED(gl, name, 0)
#define ZOE_GL_END(gl) ZOE_DETAIL_CALL(zoe_gl_end(gl))
/* A zone to the end of the scope. It needs C++, or C with GCC or Clang. */
#define ZOE_GL_ZONE(gl, name) ZOE_GL_ZONE_STYLED(gl, name, 0)

/* Zones with a constant colour. */
#define ZOE_GL_BEGIN_STYLED(gl, name, color) ZOE_DETAIL_GL_BEGIN(gl, "" name, color)
#define ZOE_GL_ZONE_STYLED(gl, name, color) \
    ZOE_DETAIL_GL_SCOPE(gl, ZOE_GL_BEGIN_STYLED, name, color)

/* Zones named at run time, such as the passes of a render graph. */
#define ZOE_GL_BEGIN_NAMED(gl, name, length) ZOE_DETAIL_GL_BEGIN_NAMED(gl, name, length)
#define ZOE_GL_ZONE_NAMED(gl, name, length) \
    ZOE_DETAIL_GL_SCOPE(gl, ZOE_GL_BEGIN_NAMED, name, length)

ZOE_API void zoe_gl_begin(zoe_gl *gl, zoe_site site) ZOE_IF_DISABLED();
ZOE_API void zoe_gl_end(zoe_gl *gl) ZOE_IF_DISABLED();

ZOE_DECLARATIONS_END

#include "detail/opengl.h"

#endif
