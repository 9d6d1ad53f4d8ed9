#include "gpu/opengl/table.h"

#include <string.h>

const char *zoe_gl_load_table(GladGLContext *table, zoe_gl_loader load) {
    PFNGLGETSTRINGPROC get_string = load ? (PFNGLGETSTRINGPROC)load("glGetString") : nullptr;
    const char *version = get_string ? (const char *)get_string(GL_VERSION) : nullptr;
    if (!load) {
        return "`load` is NULL; pass a function such as glfwGetProcAddress";
    }
    if (!version) {
        return "no OpenGL context is current on this thread; make one current first";
    }
    bool is_gles = strncmp(version, "OpenGL ES", strlen("OpenGL ES")) == 0;
    if (!(is_gles ? gladLoadGLES2Context(table, load) : gladLoadGLContext(table, load))) {
        return "`load` returns NULL for the context's core functions";
    }
    return nullptr;
}
