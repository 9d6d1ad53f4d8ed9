/* Why a call failed. A function that "sets the last error" stores it for the calling thread, as do
 * the C library's stream and allocation functions. Any thread may call these. */
#ifndef ZOE_CORE_OS_ERROR_H
#define ZOE_CORE_OS_ERROR_H

#include <stdint.h>

/* The errors that portable code raises or handles. Any other value is an opaque system code. */
typedef enum zoe_os_error : int32_t {
    ZOE_OS_ERROR_NONE,
    ZOE_OS_ERROR_BROKEN_PIPE,
    ZOE_OS_ERROR_BUSY,
    ZOE_OS_ERROR_EXISTS,
    ZOE_OS_ERROR_FILE_TOO_LARGE,
    ZOE_OS_ERROR_NAME_TOO_LONG,
    ZOE_OS_ERROR_NOT_FOUND,
    ZOE_OS_ERROR_NOT_IMPLEMENTED,
    ZOE_OS_ERROR_NOT_PERMITTED,
    ZOE_OS_ERROR_NO_DISK_SPACE,
    ZOE_OS_ERROR_NO_MEMORY,
    ZOE_OS_ERROR_QUOTA_EXCEEDED,
    ZOE_OS_ERROR_TRY_AGAIN,
} zoe_os_error;

zoe_os_error zoe_os_get_last_error(void);
void zoe_os_set_last_error(zoe_os_error error);
/* The last error, or the system's generic I/O error if that is ZOE_OS_ERROR_NONE. */
zoe_os_error zoe_os_get_last_io_error(void);
/* Whether `error` means that a pipe or socket has no reader. */
bool zoe_os_is_missing_reader_error(zoe_os_error error);

/* The system's message. It is valid until the calling thread's next call. */
const char *zoe_os_describe_error(zoe_os_error error);
const char *zoe_os_describe_last_error(void);
/* The same, untranslated. A signal handler may call it. */
const char *zoe_os_describe_error_safely(zoe_os_error error);

#endif
