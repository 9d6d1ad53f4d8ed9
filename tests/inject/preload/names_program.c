/* An EGL program that binds and deletes object names that it never generated.
 *
 *     preload_names_program core|compatibility|es NAME_COUNT [two-surfaces]
 *
 * It fails if its objects are modified. It prints the names that glGen* returns, and then the
 * number of pixels in the overlay's "CPU" label. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/gpu/opengl/context.h"

#define WIDTH 400
#define HEIGHT 300
#define LABEL_WIDTH 40
#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

static test_gl context;
static EGLSurface surface;

static EGLSurface create_surface(void) {
    EGLConfig config;
    EGLint count = 0;
    eglChooseConfig(context.display,
                    (EGLint[]){EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, 0,
                               EGL_RED_SIZE, 8, EGL_NONE},
                    &config, 1, &count);
    REQUIRE(count);
    return eglCreatePbufferSurface(context.display, config,
                                   (EGLint[]){EGL_WIDTH, WIDTH, EGL_HEIGHT, HEIGHT, EGL_NONE});
}

static void begin_frame(void) {
    glClearColor(0, 0, 0, 1);
    glClear(GL_COLOR_BUFFER_BIT);
}

static void end_frame(void) {
    REQUIRE(eglSwapBuffers(context.display, surface));
    REQUIRE(eglGetCurrentContext() == context.context);
}

static void delete_names(GLuint name_count) {
    for (GLuint name = 1; name <= name_count; name++) {
        glDeleteTextures(1, &name);
        glDeleteBuffers(1, &name);
        glDeleteVertexArrays(1, &name);
        glDeleteSamplers(1, &name);
        glDeleteQueries(1, &name);
        if (glIsProgram(name)) {
            glDeleteProgram(name);
        }
    }
}

static void create_objects(GLuint name_count) {
    for (GLuint name = 1; name <= name_count; name++) {
        glBindTexture(GL_TEXTURE_2D, name);
        glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA, 1, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, "\377abc");
        glBindBuffer(GL_ARRAY_BUFFER, name);
        glBufferData(GL_ARRAY_BUFFER, sizeof name, &name, GL_STATIC_DRAW);
        if (context.api == TEST_GL_COMPATIBILITY) {
            glBeginQuery(GL_SAMPLES_PASSED, name);
            glEndQuery(GL_SAMPLES_PASSED);
        }
    }
}

static void check_objects(GLuint name_count) {
    for (GLuint name = 1; name <= name_count; name++) {
        GLint width = 0, size = 0;
        GLuint samples = 0;
        glBindTexture(GL_TEXTURE_2D, name);
        glGetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &width);
        glBindBuffer(GL_ARRAY_BUFFER, name);
        glGetBufferParameteriv(GL_ARRAY_BUFFER, GL_BUFFER_SIZE, &size);
        if (context.api == TEST_GL_COMPATIBILITY) {
            glGetQueryObjectuiv(name, GL_QUERY_RESULT, &samples);
        }
        REQUIRE(width == 1 && size == sizeof name && samples == 0);
    }
}

static void print_generated_names(void) {
    GLuint texture, buffer, vertex_array, sampler;
    glGenTextures(1, &texture);
    glGenBuffers(1, &buffer);
    glGenVertexArrays(1, &vertex_array);
    glGenSamplers(1, &sampler);
    printf("%u %u %u %u %u\n", texture, buffer, vertex_array, sampler, glCreateProgram());
}

/* Any draw in this context would now be discarded. */
static void begin_conditional_rendering(void) {
    GLuint query;
    glGenQueries(1, &query);
    glBeginQuery(GL_SAMPLES_PASSED, query);
    glEndQuery(GL_SAMPLES_PASSED);
    glBeginConditionalRender(query, GL_QUERY_WAIT);
}

static void print_label_pixel_count(void) {
    static unsigned char pixels[HEIGHT * LABEL_WIDTH][4];
    glReadPixels(0, 0, LABEL_WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, pixels);
    int count = 0;
    for (size_t i = 0; i < sizeof pixels / sizeof *pixels; i++) {
        count += memcmp(pixels[i], "\x56\xb4\xe9", 3) == 0;
    }
    printf("label %d\n", count);
}

int main(int argc, char **argv) {
    REQUIRE(argc >= 3);
    context = test_gl_open(strcmp(argv[1], "core") == 0 ? TEST_GL_CORE
                           : strcmp(argv[1], "es") == 0 ? TEST_GL_ES
                                                        : TEST_GL_COMPATIBILITY);
    GLuint name_count = (GLuint)strtoul(argv[2], nullptr, 10);
    GLuint ungenerated_count = context.api == TEST_GL_CORE ? 0 : name_count;
    bool has_two_surfaces = argc > 3;
    surface = create_surface();
    EGLSurface read_surface = has_two_surfaces ? create_surface() : surface;
    REQUIRE(eglMakeCurrent(context.display, surface, read_surface, context.context));
    glBindFramebuffer(GL_FRAMEBUFFER, 0);

    create_objects(ungenerated_count / 2);
    for (int frame = 0; frame < 10; frame++) {
        glFinish(); /* so that no earlier frame's timestamp is pending at a collision */
        begin_frame();
        if (frame == 2) {
            check_objects(ungenerated_count / 2);
            delete_names(name_count);
        } else if (frame == 4) {
            create_objects(ungenerated_count);
        } else if (frame == 6) {
            print_generated_names();
        }
        end_frame();
    }
    begin_frame();
    bool is_conditional = name_count && context.api != TEST_GL_ES && !has_two_surfaces;
    if (is_conditional) {
        begin_conditional_rendering();
    }
    end_frame();
    if (is_conditional) {
        glEndConditionalRender();
    }
    check_objects(ungenerated_count);
    REQUIRE(eglGetCurrentSurface(EGL_READ) == read_surface);
    REQUIRE(eglMakeCurrent(context.display, surface, surface, context.context));
    print_label_pixel_count();
    REQUIRE(glGetError() == GL_NO_ERROR && !test_gl_count_debug_errors());
    test_gl_close(&context);
    return 0;
}
