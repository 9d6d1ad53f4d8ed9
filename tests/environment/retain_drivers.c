/* Preloaded into sanitized GPU tests. The sanitizers' suppressions go by a library's name, which is
 * lost once a loader has unloaded the driver, so this keeps drivers loaded. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>

int dlclose(void *handle) {
    static const char *const drivers[] = {"libvulkan", "libVkLayer", "_dri.so", "libgallium",
                                          "libGL",     "libEGL",     "libX"};
    struct link_map *library = nullptr;
    if (dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0) {
        for (size_t i = 0; i < sizeof drivers / sizeof *drivers; i++) {
            if (strstr(library->l_name, drivers[i])) {
                return 0;
            }
        }
    }
    int (*next)(void *);
    void *address = dlsym(RTLD_NEXT, "dlclose");
    memcpy(&next, &address, sizeof next);
    return next(handle);
}
