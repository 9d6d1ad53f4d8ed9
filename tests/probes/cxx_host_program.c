/* A C program with a C++ plugin, whose symbols are global if it gets an argument. */
#include <dlfcn.h>
#include <string.h>

#include "tests/probes/work.h"

static void (*plugin_throw)(void), (*plugin_allocate)(void);
static bool (*plugin_catch)(void (*body)(void));

static void find_function(void *plugin, const char *name, void *function) {
    void *symbol = dlsym(plugin, name);
    memcpy(function, &symbol, sizeof symbol);
}

DISTINCT static void update_failing(void) {
    plugin_throw();
}

DISTINCT static void update_next(void) {
}

DISTINCT static bool update_all(void) {
    bool caught = plugin_catch(update_failing);
    update_next();
    return caught;
}

int main(int count, char **arguments) {
    (void)arguments;
    void *plugin =
        dlopen(TEST_LIB_DIR "/libcxx_plugin.so", RTLD_NOW | (count > 1 ? RTLD_GLOBAL : RTLD_LOCAL));
    find_function(plugin, "plugin_throw", &plugin_throw);
    find_function(plugin, "plugin_catch", &plugin_catch);
    find_function(plugin, "plugin_allocate", &plugin_allocate);
    plugin_allocate();
    return !update_all();
}
