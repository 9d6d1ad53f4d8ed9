/* An open file, socket, pipe or shared memory object. No handle survives exec. */
#ifndef ZOE_CORE_OS_HANDLE_H
#define ZOE_CORE_OS_HANDLE_H

#include <stdint.h>

/* Opaque: core/os/linux/descriptor.h converts it. A zeroed handle is not ZOE_NO_HANDLE. */
typedef struct zoe_handle {
    int32_t value;
} zoe_handle;

constexpr zoe_handle ZOE_NO_HANDLE = {-1};

static inline bool zoe_is_valid_handle(zoe_handle handle) {
    return handle.value != ZOE_NO_HANDLE.value;
}

/* Any thread may call it. It accepts ZOE_NO_HANDLE. */
void zoe_os_close(zoe_handle handle);

#endif
