/* A fake EGL without libglvnd. It has a nonstandard file name, a System V hash table, and its
 * symbols in the executable segment. It has no OpenGL, so only its swaps can be recorded. */
#include <stddef.h>

void *eglGetProcAddress(const char *name);
unsigned eglMakeCurrent(void *display, void *draw, void *read, void *context);
unsigned eglSwapBuffers(void *display, void *surface);
void run_plugin(void);

void *eglGetProcAddress(const char *name) {
    (void)name;
    return nullptr;
}

unsigned eglMakeCurrent(void *display, void *draw, void *read, void *context) {
    return display && draw && read && context;
}

__attribute__((weak)) unsigned eglSwapBuffers(void *display, void *surface) {
    return display && surface;
}

void run_plugin(void) {
    static char display, surface;
    for (int i = 0; i < 10; i++) {
        eglSwapBuffers(&display, &surface);
    }
}
