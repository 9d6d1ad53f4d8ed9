/* A library whose own variable and functions have the names of OpenGL, Xlib and C++ functions. */
#include <dlfcn.h>
#include <stdio.h>

int glClear = 7;
double glFinish(double value);
const char *XCloseDisplay(void);
void *eglSwapBuffers(void) __attribute__((weak));
void print_colliding_symbols(void);

double glFinish(double value) {
    return 2 * value;
}

const char *XCloseDisplay(void) {
    return "own";
}

void print_colliding_symbols(void) {
    glClear++;
    Dl_info owner = {0};
    dladdr(dlsym(RTLD_DEFAULT, "glFinish"), &owner);
    printf("%d %g %s %s, weak reference %s\n", glClear, glFinish(1.5), XCloseDisplay(),
           owner.dli_sname, eglSwapBuffers ? "bound" : "null");
}

#if defined(colliding_symbols_plugin_EXPORTS)
float eglTerminate = 0.5f;
size_t own_new(size_t size) __asm__("_Znwm");
void print_plugin_symbols(void);

__attribute__((weak)) size_t own_new(size_t size) {
    return size + 1;
}

void print_plugin_symbols(void) {
    print_colliding_symbols();
    printf("%g %zu, scope %s\n", eglTerminate += 1, own_new(41),
           dlsym(RTLD_DEFAULT, "eglTerminate") == &eglTerminate ? "has the plugin" : "is global");
}
#endif
