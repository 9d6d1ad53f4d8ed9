/* For wrappers of the C library's functions. */
#ifndef ZOE_PROBES_COMMON_NEXT_FUNCTION_H
#define ZOE_PROBES_COMMON_NEXT_FUNCTION_H

#include <dlfcn.h>
#include <string.h>

#include "core/os/error_state.h"

/* Writes the next definition of `name`, or nullptr, to the function pointer at `function`. It is
 * cached, since dlsym waits for any thread that is loading a library. */
static inline void zoe_find_next_function(void *_Atomic *cached, const char *name, void *function) {
    void *symbol = *cached;
    if (!symbol) {
        ZOE_PRESERVE_LOADER_ERROR();
        *cached = symbol = dlsym(RTLD_NEXT, name);
    }
    memcpy(function, &symbol, sizeof symbol);
}

#endif
