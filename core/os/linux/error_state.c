/* Every call of dlopen, dlsym or dlclose frees the pending error, and no public function can put it
 * back. Since 2.34, glibc holds it in one thread-local pointer, which is nullptr if there is none.
 */
#include "core/os/error_state.h"

#include <dlfcn.h>
#include <stddef.h>

static _Atomic bool is_initialized;
/* From errno, which is in the same block of thread-local storage. 0 if the pointer is unknown. */
static _Atomic ptrdiff_t state_offset;

void zoe_os_find_dlerror_state(void) {
    if (is_initialized) {
        return;
    }
    ZOE_PRESERVE_LAST_ERROR();
    char *state = dlvsym(RTLD_DEFAULT, "__libc_dlerror_result", "GLIBC_PRIVATE");
    if (state) {
        state_offset = state - (char *)&errno;
    } else {
        dlerror();
    }
    is_initialized = true;
}

#if !defined(ZOE_INITIALIZED_FIRST)
__attribute__((constructor(101))) static void find_at_load(void) {
    zoe_os_find_dlerror_state();
}
#endif

static void *exchange_state(void *state) {
    if (!state_offset) {
        return nullptr;
    }
    void **pointer = (void **)((char *)&errno + state_offset);
    void *previous = *pointer;
    *pointer = state;
    return previous;
}

void *zoe_os_save_dlerror(void) {
    return exchange_state(nullptr);
}

void zoe_os_restore_dlerror(void *const *saved) {
    ZOE_PRESERVE_LAST_ERROR();
    /* The first call returns the message, and the second frees it. A sanitizer that is still
     * initializing could not intercept either. */
    while (is_initialized && dlerror()) {
    }
    exchange_state(*saved);
}
