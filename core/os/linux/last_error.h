/* The inline part of core/os/error_state.h. */
#ifndef ZOE_CORE_OS_LINUX_LAST_ERROR_H
#define ZOE_CORE_OS_LINUX_LAST_ERROR_H

#include <errno.h>

typedef struct zoe_saved_error {
    int number;
} zoe_saved_error;

static inline zoe_saved_error zoe_os_save_last_error(void) {
    return (zoe_saved_error){errno};
}

static inline void zoe_os_restore_last_error(const zoe_saved_error *saved) {
    errno = saved->number;
}

#endif
