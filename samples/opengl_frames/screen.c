#include "screen.h"

#include <EGL/eglext.h>

constexpr EGLint MAX_DEVICES = 16;

static void open_window(gl_screen *screen) {
    if (glfwInit()) {
        glfwWindowHint(GLFW_CONTEXT_VERSION_MAJOR, 3);
        glfwWindowHint(GLFW_CONTEXT_VERSION_MINOR, 3);
        glfwWindowHint(GLFW_OPENGL_PROFILE, GLFW_OPENGL_CORE_PROFILE);
        screen->window =
            glfwCreateWindow(screen->width, screen->height, "opengl_frames", nullptr, nullptr);
    }
    if (!screen->window) {
        const char *cause = "";
        glfwGetError(&cause);
        sample_fail("Cannot open a window (%s). Try --headless.", cause);
    }
    glfwMakeContextCurrent(screen->window);
    glfwSwapInterval(1);
    screen->load = glfwGetProcAddress;
}

static bool open_pbuffer(gl_screen *screen, EGLDeviceEXT device) {
    const EGLint config_attributes[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                                        EGL_OPENGL_BIT,   EGL_RED_SIZE,    8,
                                        EGL_NONE};
    const EGLint context_attributes[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3,
                                         EGL_NONE};
    const EGLint surface_attributes[] = {EGL_WIDTH, screen->width, EGL_HEIGHT, screen->height,
                                         EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, device, nullptr);
    EGLConfig config;
    EGLint count = 0;
    if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglChooseConfig(display, config_attributes, &config, 1, &count) || !count) {
        return false;
    }
    EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, context_attributes);
    EGLSurface surface = eglCreatePbufferSurface(display, config, surface_attributes);
    screen->display = display;
    screen->load = eglGetProcAddress;
    return context && surface && eglMakeCurrent(display, surface, surface, context);
}

static void open_headless(gl_screen *screen) {
    PFNEGLQUERYDEVICESEXTPROC query_devices =
        (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
    EGLDeviceEXT devices[MAX_DEVICES];
    EGLint count = 0;
    if (query_devices) {
        query_devices(MAX_DEVICES, devices, &count);
    }
    for (EGLint i = 0; i < count; i++) {
        if (open_pbuffer(screen, devices[i])) {
            return;
        }
    }
    sample_fail("No EGL device offers OpenGL 3.3. Install a driver, such as Mesa's.");
}

gl_screen open_screen(const sample_options *options) {
    gl_screen screen = {.width = (int)options->width, .height = (int)options->height};
    if (options->headless) {
        open_headless(&screen);
    } else {
        open_window(&screen);
    }
    if (!gladLoadGL(screen.load)) {
        sample_fail("Cannot load OpenGL's functions.");
    }
    return screen;
}

bool poll_screen(gl_screen *screen) {
    if (screen->window) {
        glfwPollEvents();
        glfwGetFramebufferSize(screen->window, &screen->width, &screen->height);
    }
    return !screen->window || !glfwWindowShouldClose(screen->window);
}

void present_screen(const gl_screen *screen) {
    if (screen->window) {
        glfwSwapBuffers(screen->window);
    } else {
        glFlush();
    }
}

void close_screen(const gl_screen *screen) {
    if (screen->window) {
        glfwTerminate();
    } else {
        eglMakeCurrent(screen->display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
        eglTerminate(screen->display);
    }
}
