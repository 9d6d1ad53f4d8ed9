/* Converts between the types of core/os and Linux's, for code that is particular to Linux. */
#ifndef ZOE_CORE_OS_LINUX_DESCRIPTOR_H
#define ZOE_CORE_OS_LINUX_DESCRIPTOR_H

#include "core/os/error.h"
#include "core/os/handle.h"

/* -1 corresponds to ZOE_NO_HANDLE. Neither conversion transfers ownership. */
static inline zoe_handle zoe_linux_wrap_descriptor(int descriptor) {
    return (zoe_handle){descriptor};
}

static inline int zoe_linux_get_descriptor(zoe_handle handle) {
    return handle.value;
}

/* On Linux, the last error is errno. */
zoe_os_error zoe_linux_error_from_errno(int number);

#endif
