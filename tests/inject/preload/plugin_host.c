/* plugin_host PATH FLAGS RELOAD_COUNT [FUNCTION] does not link OpenGL. It loads and unloads the
 * plugin PATH, RELOAD_COUNT times, then loads it again and calls FUNCTION. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(int argc, char **argv) {
    int flags = (int)strtol(argv[2], nullptr, 10);
    for (long i = strtol(argv[3], nullptr, 10); i > 0; i--) {
        void *plugin = dlopen(argv[1], flags);
        void *function = plugin ? dlsym(plugin, "eglSwapBuffers") : nullptr;
        if (!function || dlclose(plugin) != 0) {
            return 4;
        }
        /* The last two loads are at the same address, and each earlier one at its own. */
        if (i > 1 &&
            mmap(nullptr, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED) {
            return 6;
        }
    }
    void *plugin = dlopen(argv[1], flags);
    if (plugin && argc > 4) {
        void (*run)(void);
        *(void **)&run = dlsym(plugin, argv[4]);
        run();
    }
    return plugin ? 0 : 5;
}
