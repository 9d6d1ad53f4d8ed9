/* A third-party preload, which exits the program after 50 swaps. */
#include <dlfcn.h>
#include <stdlib.h>

unsigned glXSwapBuffers(void *display, void *surface);
unsigned eglSwapBuffers(void *display, void *surface);

static unsigned forward_swap(const char *name, void *display, void *surface) {
    static int swap_count;
    unsigned (*next)(void *, void *);
    *(void **)&next = dlsym(RTLD_NEXT, name);
    unsigned result = next(display, surface);
    if (++swap_count == 50) {
        exit(0);
    }
    return result;
}

unsigned glXSwapBuffers(void *display, void *surface) {
    return forward_swap(__func__, display, surface);
}

unsigned eglSwapBuffers(void *display, void *surface) {
    return forward_swap(__func__, display, surface);
}
