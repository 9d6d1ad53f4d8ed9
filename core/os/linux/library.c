#include "core/os/library.h"

#include <dlfcn.h>

zoe_library *zoe_os_load_library(const char *name) {
    return dlopen(name, RTLD_LAZY);
}

zoe_library *zoe_os_find_loaded_library(const char *name) {
    return dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
}

void zoe_os_release_library(zoe_library *library) {
    dlclose(library);
}

const char *zoe_os_describe_library_error(void) {
    return dlerror();
}

zoe_function_pointer zoe_os_find_function(zoe_library *library, const char *name) {
    /* ISO C has no conversion from an object pointer to a function pointer. */
    union {
        void *object;
        zoe_function_pointer function;
    } symbol = {dlsym(library ? library : RTLD_DEFAULT, name)};
    return symbol.function;
}

const char *zoe_os_get_module_path(const void *address) {
    Dl_info module;
    return dladdr(address, &module) ? module.dli_fname : nullptr;
}
