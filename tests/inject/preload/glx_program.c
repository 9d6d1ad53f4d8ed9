/* A GLX program that unbinds a context with work in flight, and destroys first its window and then
 * the context. With "switch" another context is current meanwhile, and with "release" none. */
#include <GL/glx.h>
#include <string.h>

static Window create_window(Display *display, const XVisualInfo *visual) {
    Window root = DefaultRootWindow(display);
    XSetWindowAttributes attributes = {
        .colormap = XCreateColormap(display, root, visual->visual, AllocNone)};
    return XCreateWindow(display, root, 0, 0, 1024, 1024, 0, visual->depth, InputOutput,
                         visual->visual, CWColormap | CWBorderPixel, &attributes);
}

int main(int argc, char **argv) {
    Display *display = XOpenDisplay(nullptr);
    XVisualInfo *visual =
        glXChooseVisual(display, DefaultScreen(display), (int[]){GLX_RGBA, GLX_DOUBLEBUFFER, None});
    bool should_switch = argc > 1 && strcmp(argv[1], "switch") == 0;
    GLXContext next = should_switch ? glXCreateContext(display, visual, nullptr, True) : nullptr;
    Window next_window = should_switch ? create_window(display, visual) : None;

    GLXContext context = glXCreateContext(display, visual, nullptr, True);
    Window window = create_window(display, visual);
    glXMakeCurrent(display, window, context);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    glClear(GL_COLOR_BUFFER_BIT);
    for (int i = 0; i < 50; i++) {
        glRectf(-1, -1, 1, 1);
    }
    glXMakeCurrent(display, next_window, next);
    XDestroyWindow(display, window);
    glXDestroyContext(display, context);

    bool is_binding_preserved =
        glXGetCurrentContext() == next && glXGetCurrentDrawable() == next_window;
    glXMakeCurrent(display, None, nullptr);
    if (next) {
        glXDestroyContext(display, next);
    }
    XFree(visual);
    XCloseDisplay(display);
    return !is_binding_preserved;
}
