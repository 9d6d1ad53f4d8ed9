/* Loads and unloads sampling_plugin.c twice, on a thread that ends afterwards. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static void *run_plugin(void *path) {
    void *plugin = dlopen(path, RTLD_NOW);
    int (*start_sampling)(void) = NULL;
    if (plugin) {
        *(void **)&start_sampling = dlsym(plugin, "start_sampling");
    }
    if (!start_sampling || start_sampling() != 0 || dlclose(plugin) != 0) {
        exit(1);
    }
    raise(SIGURG);
    printf("%s\n", dlopen(path, RTLD_NOW | RTLD_NOLOAD) ? "loaded" : "unloaded");
    return NULL;
}

int main(int count, char **arguments) {
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, run_plugin, arguments[count - 1]);
        pthread_join(thread, NULL);
    }
    return 0;
}
