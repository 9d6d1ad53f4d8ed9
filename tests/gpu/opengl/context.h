/* A real GL context with no window, and work for it. Any failure ends the program. */
#ifndef ZOE_TESTS_GPU_OPENGL_CONTEXT_H
#define ZOE_TESTS_GPU_OPENGL_CONTEXT_H

#include <EGL/egl.h>
#define GL_GLEXT_PROTOTYPES
#include <GL/glcorearb.h>

typedef enum test_gl_api {
    TEST_GL_CORE,
    TEST_GL_COMPATIBILITY,
    TEST_GL_ES,
} test_gl_api;

typedef struct test_gl {
    EGLDisplay display;
    EGLContext context;
    test_gl_api api;
    GLuint draw_program;
    GLuint compute_program;
} test_gl;

/* Makes a debug context current, with a 256 x 256 framebuffer bound, on the first EGL device that
 * initializes. If there is none, the program exits with the skip status. */
test_gl test_gl_open(test_gl_api api);
void test_gl_make_current(const test_gl *gl);
void test_gl_close(const test_gl *gl);

/* Binds a new framebuffer with one colour attachment. */
GLuint test_gl_create_target(GLenum format, GLsizei width, GLsizei height, GLsizei samples);

/* Their GPU time is proportional to `iteration_count`. Each replaces the bound program. */
void test_gl_draw(test_gl *gl, int iteration_count);
void test_gl_compute(test_gl *gl, int iteration_count);

/* The number of debug errors and warnings in all contexts. Each is also printed. */
unsigned test_gl_count_debug_errors(void);

#endif
