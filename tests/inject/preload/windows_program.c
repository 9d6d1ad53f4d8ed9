/* A GLX program with several windows. Its argument selects how they present. */
#include <GL/glx.h>
#include <X11/extensions/XShm.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct gl_window {
    Display *display;
    Window handle;
    GLXContext context;
    int frame_count;
} gl_window;

static gl_window create_window(Display *display, int frame_count) {
    XVisualInfo *visual =
        glXChooseVisual(display, DefaultScreen(display), (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, None});
    Window root = DefaultRootWindow(display);
    XSetWindowAttributes attributes = {
        .colormap = XCreateColormap(display, root, visual->visual, AllocNone)};
    gl_window window = {display,
                        XCreateWindow(display, root, 0, 0, 64, 64, 0, visual->depth, InputOutput,
                                      visual->visual, CWColormap | CWBorderPixel, &attributes),
                        glXCreateContext(display, visual, nullptr, True), frame_count};
    XFree(visual);
    return window;
}

/* As GLFW does to each window that it creates. */
static void clear_new_window(const gl_window *window) {
    glXMakeCurrent(window->display, window->handle, window->context);
    glClear(GL_COLOR_BUFFER_BIT);
    glXSwapBuffers(window->display, window->handle);
    glXMakeCurrent(window->display, None, nullptr);
}

static void *present_frames(void *argument) {
    const gl_window *window = argument;
    for (int i = 0; i < window->frame_count; i++) {
        glXMakeCurrent(window->display, window->handle, window->context);
        glClearColor(0, 0.5f, 0, 1);
        glClear(GL_COLOR_BUFFER_BIT);
        glXSwapBuffers(window->display, window->handle);
        glXMakeCurrent(window->display, None, nullptr);
    }
    return nullptr;
}

static void present_after_hidden_windows(Display *display) {
    gl_window windows[4];
    for (int i = 0; i < 4; i++) {
        windows[i] = create_window(display, 30);
        clear_new_window(&windows[i]);
    }
    present_frames(&windows[3]);
    for (int i = 0; i < 4; i++) {
        glXDestroyContext(display, windows[i].context);
    }
}

/* The overlay's texture must be in its private context. */
static void exit_if_context_has_textures(const gl_window *window) {
    glXMakeCurrent(window->display, window->handle, window->context);
    for (GLuint name = 1; name < 10000; name++) {
        if (glIsTexture(name)) {
            exit(1);
        }
    }
    glXMakeCurrent(window->display, None, nullptr);
}

/* The second connection gets the first one's resource ids, and so the same handle. */
static void present_after_launcher(void) {
    for (int frame_count = 12; frame_count <= 30; frame_count += 18) {
        Display *display = XOpenDisplay(nullptr);
        gl_window window = create_window(display, frame_count);
        present_frames(&window);
        exit_if_context_has_textures(&window);
        glXDestroyContext(display, window.context);
        XCloseDisplay(display);
    }
}

static void present_from_threads(void) {
    gl_window windows[3];
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) {
        windows[i] = create_window(XOpenDisplay(nullptr), 100 + 10 * i);
        /* Mesa's first swap would create libXext's extension lists, which is not thread-safe. */
        XShmQueryExtension(windows[i].display);
    }
    for (int i = 0; i < 3; i++) {
        pthread_create(&threads[i], nullptr, present_frames, &windows[i]);
    }
    for (int i = 0; i < 3; i++) {
        pthread_join(threads[i], nullptr);
    }
    for (int i = 0; i < 3; i++) {
        glXDestroyContext(windows[i].display, windows[i].context);
        XCloseDisplay(windows[i].display);
    }
}

int main(int argc, char **argv) {
    XInitThreads();
    if (argc == 2 && strcmp(argv[1], "hidden") == 0) {
        Display *display = XOpenDisplay(nullptr);
        present_after_hidden_windows(display);
        XCloseDisplay(display);
    } else if (argc == 2 && strcmp(argv[1], "launcher") == 0) {
        present_after_launcher();
    } else if (argc == 2 && strcmp(argv[1], "threads") == 0) {
        present_from_threads();
    } else {
        return 2;
    }
    return 0;
}
