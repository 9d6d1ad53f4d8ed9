/* Loads, runs and unloads each plugin in turn, 50 times over. It does not link libzoe itself. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv) {
    for (int iteration = 0; iteration < 50; iteration++) {
        for (int i = 1; i < argc; i++) {
            void *plugin = dlopen(argv[i], RTLD_NOW);
            void *symbol = plugin ? dlsym(plugin, "update_game") : nullptr;
            if (!symbol) {
                fprintf(stderr, "%s\n", dlerror());
                return 1;
            }
            void (*update)(void);
            memcpy(&update, &symbol, sizeof update);
            update();
            dlclose(plugin);
        }
    }
    return 0;
}
