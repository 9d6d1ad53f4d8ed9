/* An uninstrumented EGL program. Its argument selects a mode. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/gpu/opengl/context.h"

#define FRAME_COUNT 10
#define COMPILE_LIST 0x1300

static test_gl context;

static void require_condition(bool condition, const char *description) {
    if (!condition) {
        fprintf(stderr, "failed: %s\n", description);
        exit(1);
    }
}

static EGLSurface create_surface(void) {
    EGLConfig config;
    EGLint count = 0;
    eglChooseConfig(context.display,
                    (EGLint[]){EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, 0,
                               EGL_RED_SIZE, 8, EGL_NONE},
                    &config, 1, &count);
    require_condition(count, "eglChooseConfig finds a config");
    return eglCreatePbufferSurface(context.display, config,
                                   (EGLint[]){EGL_WIDTH, 400, EGL_HEIGHT, 300, EGL_NONE});
}

static void swap_surface(EGLSurface surface) {
    require_condition(eglMakeCurrent(context.display, surface, surface, context.context),
                      "eglMakeCurrent succeeds");
    require_condition(eglSwapBuffers(context.display, surface), "eglSwapBuffers succeeds");
}

static void push_group(const char *name, GLsizei length) {
    glPushDebugGroup(GL_DEBUG_SOURCE_APPLICATION, 0, length, name);
}

static void draw_groups(void) {
    push_group("scene", -1);
    push_group("shadows and more", 7);
    test_gl_draw(&context, 1);
    glPopDebugGroup();
    test_gl_compute(&context, 1);
    glPopDebugGroup();
}

static void present_groups(void) {
    EGLSurface surface = create_surface();
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        draw_groups();
        swap_surface(surface);
        GLint framebuffer = 0;
        glGetIntegerv(GL_DRAW_FRAMEBUFFER_BINDING, &framebuffer);
        require_condition(framebuffer, "the framebuffer stays bound");
    }
}

static void draw_without_swap(void) {
    for (int i = 0; i < FRAME_COUNT; i++) {
        draw_groups();
    }
    test_gl_draw(&context, 300);
}

static void exit_without_cleanup(void) {
    draw_without_swap();
    exit(0);
}

static void dispatch_many_times(void) {
    test_gl_compute(&context, 1);
    for (int i = 1; i < 10000; i++) {
        glDispatchCompute(1, 1, 1);
    }
}

static void idle_between_work(void) {
    test_gl_draw(&context, 1);
    glFlush();
    usleep(100000);
    test_gl_draw(&context, 1);
    glFinish();
    usleep(100000);
    test_gl_draw(&context, 1);
    glClientWaitSync(glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0), GL_SYNC_FLUSH_COMMANDS_BIT,
                     UINT64_MAX);
    usleep(100000);
    test_gl_draw(&context, 1);
}

static void present_two_windows(void) {
    EGLSurface surfaces[] = {create_surface(), create_surface()};
    for (int i = 0; i < 2 * FRAME_COUNT; i++) {
        test_gl_draw(&context, 1);
        swap_surface(surfaces[i % 2]);
    }
}

/* The second surface is likely to get the first one's address. */
static void present_after_launcher(void) {
    for (int frame_count = 12; frame_count <= 30; frame_count += 18) {
        EGLSurface surface = create_surface();
        for (int i = 0; i < frame_count; i++) {
            test_gl_draw(&context, 1);
            swap_surface(surface);
        }
        test_gl_make_current(&context);
        eglDestroySurface(context.display, surface);
    }
}

static void *work_in_own_context(void *unused) {
    test_gl own = test_gl_open(TEST_GL_ES);
    for (int i = 0; i < FRAME_COUNT; i++) {
        push_group("loading", -1);
        test_gl_draw(&own, 1);
        glPopDebugGroup();
        glFlush();
    }
    test_gl_close(&own);
    return unused;
}

static void draw_on_two_threads(void) {
    pthread_t thread;
    pthread_create(&thread, nullptr, work_in_own_context, nullptr);
    present_groups();
    pthread_join(thread, nullptr);
}

static void present_display_list(void) {
    ((void (*)(GLuint, GLenum))eglGetProcAddress("glNewList"))(1, COMPILE_LIST);
    glClear(GL_COLOR_BUFFER_BIT);
    eglGetProcAddress("glEndList")();
    EGLSurface surface = create_surface();
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        ((void (*)(GLuint))eglGetProcAddress("glCallList"))(1);
        swap_surface(surface);
    }
}

/* As SDL does: the loader from dlsym, and the rest from the loader. */
static void present_through_loader(void) {
    void *library = dlopen("libEGL.so.1", RTLD_NOW);
    PFNEGLGETPROCADDRESSPROC load;
    *(void **)&load = dlsym(library, "eglGetProcAddress");
    require_condition(!dlsym(library, "glXSwapBuffers") && dlerror(), "EGL has no GLX");
    require_condition(dlsym(RTLD_NEXT, "puts") && !dlerror(), "other names are found");
    EGLSurface surface = create_surface();
    eglMakeCurrent(context.display, surface, surface, context.context);
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        ((PFNGLCLEARBUFFERFVPROC)load("glClearBufferfv"))(GL_COLOR, 0, (GLfloat[4]){0});
        ((PFNEGLSWAPBUFFERSPROC)load("eglSwapBuffers"))(context.display, surface);
    }
}

static void present_cleared_frames(void) {
    EGLSurface surface = create_surface();
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        glClear(GL_COLOR_BUFFER_BIT);
        swap_surface(surface);
    }
}

static void destroy_while_another_is_current(void) {
    test_gl other = test_gl_open(TEST_GL_CORE);
    test_gl_draw(&other, 300);
    EGLSurface surface = create_surface();
    eglMakeCurrent(context.display, surface, surface, context.context);
    eglDestroyContext(other.display, other.context);
    require_condition(eglGetCurrentContext() == context.context &&
                          eglGetCurrentSurface(EGL_DRAW) == surface,
                      "the current context is unchanged");
}

/* A context that is destroyed while current is usable until it is released. */
static void destroy_current_then_another(void) {
    test_gl other = test_gl_open(TEST_GL_CORE);
    test_gl_draw(&other, 1);
    glFinish();
    test_gl destroyed = test_gl_open(TEST_GL_CORE);
    eglDestroyContext(destroyed.display, destroyed.context);
    eglDestroyContext(other.display, other.context);
    require_condition(eglGetCurrentContext() == destroyed.context,
                      "the current context is unchanged");
    test_gl_make_current(&context);
}

/* The damage region is one pixel, and the overlay is drawn over the previous frame's. */
static void swap_with_damage(void) {
    EGLSurface surface = create_surface();
    eglMakeCurrent(context.display, surface, surface, context.context);
    glBindFramebuffer(GL_FRAMEBUFFER, 0);
    unsigned (*swap_with_rectangles)(void *, void *, const int *, int);
    *(void **)&swap_with_rectangles = dlsym(RTLD_DEFAULT, "eglSwapBuffersWithDamageKHR");
    GLubyte panel[2][4];
    for (int frame = 0; frame < 2; frame++) {
        glClearColor((float)frame, 1, 1, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        swap_with_rectangles(context.display, surface, (int[]){0, 0, 1, 1}, 1);
        glReadPixels(40, 300 - 11, 1, 1, GL_RGBA, GL_UNSIGNED_BYTE, panel[frame]);
    }
    printf("%s\n", memcmp(panel[0], panel[1], 4) == 0 ? "covered" : "shows through");
}

static void check_gl_error_is_preserved(void) {
    glDisable(GL_DEBUG_OUTPUT);
    glLineWidth(-1);
    glEnable(GL_DEBUG_OUTPUT);
    present_groups();
    require_condition(glGetError() == GL_INVALID_VALUE, "GL_INVALID_VALUE is still pending");
}

/* It runs with errno_spy.c. */
static void check_errno_and_dlerror_are_preserved(void) {
    EGLSurface surface = create_surface();
    require_condition(eglMakeCurrent(context.display, surface, surface, context.context),
                      "eglMakeCurrent succeeds");
    for (int frame = 0; frame < FRAME_COUNT; frame++) {
        draw_groups();
        require_condition(!dlopen("/missing/plugin.so", RTLD_NOW), "dlopen fails");
        errno = EDOM;
        eglSwapBuffers(context.display, surface);
        require_condition(errno == EDOM + 1000, "errno is that of the real swap");
        const char *message = dlerror();
        require_condition(message && strstr(message, "/missing/plugin.so"),
                          "dlerror is still pending");
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        test_gl_api api;
        void (*run)(void);
    } modes[] = {
        {"groups", TEST_GL_CORE, present_groups},
        {"groups-es", TEST_GL_ES, present_groups},
        {"never-present", TEST_GL_CORE, draw_without_swap},
        {"exit-at-once", TEST_GL_CORE, exit_without_cleanup},
        {"many-dispatches", TEST_GL_CORE, dispatch_many_times},
        {"idle", TEST_GL_CORE, idle_between_work},
        {"two-windows", TEST_GL_CORE, present_two_windows},
        {"launcher", TEST_GL_CORE, present_after_launcher},
        {"two-threads", TEST_GL_CORE, draw_on_two_threads},
        {"display-list", TEST_GL_COMPATIBILITY, present_display_list},
        {"look-up", TEST_GL_CORE, present_through_loader},
        {"only-clear", TEST_GL_CORE, present_cleared_frames},
        {"destroy-other", TEST_GL_CORE, destroy_while_another_is_current},
        {"destroy-current", TEST_GL_CORE, destroy_current_then_another},
        {"damage", TEST_GL_CORE, swap_with_damage},
        {"own-error", TEST_GL_CORE, check_gl_error_is_preserved},
        {"errno", TEST_GL_CORE, check_errno_and_dlerror_are_preserved},
    };
    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            context = test_gl_open(modes[i].api);
            modes[i].run();
            require_condition(glGetError() == GL_NO_ERROR && !test_gl_count_debug_errors(),
                              "GL reports no error");
            test_gl_close(&context);
            require_condition(!eglGetCurrentContext(), "no context is left current");
            return 0;
        }
    }
    return 2;
}
