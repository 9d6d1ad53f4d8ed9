/* Keeps the profiler's calls from changing the host thread's last error (errno on Linux) and its
 * pending dynamic loader error (dlerror). */
#ifndef ZOE_CORE_OS_ERROR_STATE_H
#define ZOE_CORE_OS_ERROR_STATE_H

/* The system's side defines zoe_saved_error and its two functions. They are inline, since wrappers
 * on hot paths use them. */
#if defined(__linux__)
#include "core/os/linux/last_error.h"
#endif

/* Restores the current last error at the end of the scope. */
#define ZOE_PRESERVE_LAST_ERROR()                                                                 \
    __attribute__((cleanup(zoe_os_restore_last_error), unused)) zoe_saved_error preserved_error = \
        zoe_os_save_last_error()

/* A constructor calls it, unless ZOE_INITIALIZED_FIRST is defined. Its first call clears dlerror,
 * and calls __tls_get_addr, which crashes while a sanitizer's runtime is not initialized. */
void zoe_os_find_dlerror_state(void);
void *zoe_os_save_dlerror(void);
void zoe_os_restore_dlerror(void *const *saved);

/* At the end of the scope, discards the dynamic loader's errors from inside it, and restores the
 * one that was pending. Where the C library does not export its state, it only discards. */
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares a variable */
#define ZOE_PRESERVE_LOADER_ERROR()                                                    \
    __attribute__((cleanup(zoe_os_restore_dlerror), unused)) void *preserved_dlerror = \
        zoe_os_save_dlerror()
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
