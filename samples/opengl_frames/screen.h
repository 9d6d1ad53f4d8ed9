/* An OpenGL 3.3 context with its drawable: a GLFW window, or an EGL pbuffer. */
#ifndef SAMPLE_SCREEN_H
#define SAMPLE_SCREEN_H

#include <glad/gl.h>

#include <EGL/egl.h>
#include <GLFW/glfw3.h>

#include "options.h"

typedef struct gl_screen {
    GLFWwindow *window; /* nullptr when headless */
    EGLDisplay display;
    GLADloadfunc load;
    int width, height;
} gl_screen;

/* Makes the context current, and loads its functions. */
gl_screen open_screen(const sample_options *options);
/* Handles the window's events. False once it has been closed. */
bool poll_screen(gl_screen *screen);
void present_screen(const gl_screen *screen);
void close_screen(const gl_screen *screen);

#endif
