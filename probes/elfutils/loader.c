#include "probes/elfutils/loader.h"

#include <dlfcn.h>
#include <stdio.h>

#include "core/os/error_state.h"
#include "core/os/log.h"

static char load_error[512];

void zoe_elfutils_load(void) {
#if !defined(ZOE_BUILDING_STATIC)
    ZOE_PRESERVE_LOADER_ERROR();
    typeof(zoe_elfutils_initialize_namespace) *initialize;
    void *module = dlmopen(LM_ID_NEWLM, NAMESPACE_MODULE_FILE, RTLD_LAZY);
    *(void **)&initialize = module ? dlsym(module, "zoe_elfutils_initialize_namespace") : nullptr;
    if (initialize) {
        zoe_elfutils_allocator allocator = {
            ZOE_ELFUTILS_ALLOCATOR_FUNCTIONS(ZOE_ELFUTILS_INITIALIZER)};
        initialize(&allocator, &zoe_elfutils);
    } else {
        snprintf(load_error, sizeof load_error, "%s", dlerror());
    }
#endif
}

bool zoe_elfutils_check_loaded(void) {
    if (!zoe_elfutils.elf_begin) {
        zoe_log("cannot sample or track functions, since libdw was not loaded: %s", load_error);
    }
    return zoe_elfutils.elf_begin != nullptr;
}
