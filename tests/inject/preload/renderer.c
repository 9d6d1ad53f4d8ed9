/* A plugin that links EGL and OpenGL, and presents 10 frames. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdlib.h>

void run_plugin(void);

/* A data relocation, which is bound before any call. */
void (*volatile finish_function)(void) = glFinish;

void run_plugin(void) {
    EGLDisplay display =
        eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, nullptr);
    EGLConfig config;
    EGLint config_count = 0;
    eglInitialize(display, nullptr, nullptr);
    eglBindAPI(EGL_OPENGL_API);
    eglChooseConfig(display,
                    (EGLint[]){EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                               EGL_OPENGL_BIT, EGL_NONE},
                    &config, 1, &config_count);
    if (config_count != 1 || finish_function != glFinish) {
        exit(3);
    }
    EGLSurface surface = eglCreatePbufferSurface(
        display, config, (EGLint[]){EGL_WIDTH, 64, EGL_HEIGHT, 64, EGL_NONE});
    EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, nullptr);
    eglMakeCurrent(display, surface, surface, context);
    for (int i = 0; i < 10; i++) {
        glClear(GL_COLOR_BUFFER_BIT);
        finish_function();
        eglSwapBuffers(display, surface);
    }
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglTerminate(display);
}

#if defined(RUN_IN_CONSTRUCTOR)
__attribute__((constructor)) static void run_at_load(void) {
    run_plugin();
}
#endif
