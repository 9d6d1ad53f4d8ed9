/* Prints the results of symbol lookups, with and without OpenGL loaded. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

void print_colliding_symbols(void);

static void print_lookups(const char *stage) {
    static const char *const names[] = {"glDrawArrays", "glXSwapBuffers", "eglGetProcAddress",
                                        "_ZdlPv", "__asan_default_options"};
    printf("%s:", stage);
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        errno = EDOM;
        bool found = dlsym(RTLD_DEFAULT, names[i]);
        bool is_errno_preserved = errno == EDOM;
        bool has_error = dlerror();
        bool found_next = dlsym(RTLD_NEXT, names[i]);
        printf(" %s", found == has_error || found != found_next || (found && !is_errno_preserved)
                          ? "wrong"
                      : found ? "found"
                              : "none");
    }
    printf("\n");
}

static void *look_up_while_cancelled(void *has_finished) {
    pthread_cancel(pthread_self());
    void *library = dlopen("libGLESv2.so.2", RTLD_NOW);
    *(bool *)has_finished = library && dlsym(library, "glDrawArrays");
    pthread_testcancel();
    return nullptr;
}

int main(void) {
    printf("error at start: %s\n", dlerror() ? "set" : "none");
    print_colliding_symbols();
    print_lookups("before");

    /* Only the executable's DT_RUNPATH contains the plugin's directory. */
    void *plugin = dlopen("libcolliding_symbols_plugin.so", RTLD_LAZY);
    void *library = dlopen("libGL.so.1", RTLD_NOW | RTLD_GLOBAL);
    if (!plugin || !library || !dlsym(library, "glDrawArrays")) {
        return 1;
    }
    dlclose(library);
    print_lookups("unloaded");
    dlopen("libGL.so.1", RTLD_NOW | RTLD_GLOBAL);
    print_lookups("loaded");
    print_colliding_symbols();

    void (*print_plugin_symbols)(void);
    *(void **)&print_plugin_symbols = dlsym(plugin, "print_plugin_symbols");
    print_plugin_symbols();

    pthread_t thread;
    bool has_finished = false;
    pthread_create(&thread, nullptr, look_up_while_cancelled, &has_finished);
    pthread_join(thread, nullptr);
    printf("cancelled %s the lookup\n", has_finished ? "after" : "during");
    return 0;
}
