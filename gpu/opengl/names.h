/* Object names in the program's context. A compatibility-profile or GLES program may bind names
 * that it never generated, and any program may delete such names. These usually count up from 1. */
#ifndef ZOE_OPENGL_NAMES_H
#define ZOE_OPENGL_NAMES_H

#include "gpu/opengl/table.h"

/* Names up to this one are reserved for the program. */
static constexpr int ZOE_GL_LAST_PROGRAM_NAME = 4096;

/* Fills `names` with generated names above ZOE_GL_LAST_PROGRAM_NAME. `generate` and `delete_names`
 * are glGen* and glDelete* of one type of object. False if the context is lost or memory runs out.
 */
[[nodiscard]] bool zoe_gl_generate_high_names(PFNGLGENQUERIESPROC generate,
                                              PFNGLDELETEQUERIESPROC delete_names, GLuint *names,
                                              size_t count);

#endif
