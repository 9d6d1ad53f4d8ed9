#include "gpu/opengl/names.h"

#include "core/base/allocator.h"

/* In a lost context, `generate` does not write to `names`. */
static bool generate_names(PFNGLGENQUERIESPROC generate, GLuint *names, size_t count) {
    names[0] = 0;
    generate((GLsizei)count, names);
    return names[0] != 0;
}

/* A core profile forbids ungenerated names, and some drivers size a table by the highest name. So
 * this reserves the low names, generates the high ones, and deletes the low ones. */
bool zoe_gl_generate_high_names(PFNGLGENQUERIESPROC generate, PFNGLDELETEQUERIESPROC delete_names,
                                GLuint *names, size_t count) {
    GLuint *low_names = zoe_allocate(ZOE_GL_LAST_PROGRAM_NAME * sizeof *low_names);
    bool is_generated = low_names && generate_names(generate, low_names, ZOE_GL_LAST_PROGRAM_NAME);
    if (is_generated) {
        is_generated = generate_names(generate, names, count);
        delete_names(ZOE_GL_LAST_PROGRAM_NAME, low_names);
    }
    zoe_deallocate(low_names);
    return is_generated;
}
