/* The GL functions of one context. */
#ifndef ZOE_OPENGL_TABLE_H
#define ZOE_OPENGL_TABLE_H

#include <glad/gl.h>
#include <zoe/opengl.h>

/* Fills a zeroed `table` for the current OpenGL or GLES context. Returns nullptr or an error
 * message. */
[[nodiscard]] const char *zoe_gl_load_table(GladGLContext *table, zoe_gl_loader load);

#endif
