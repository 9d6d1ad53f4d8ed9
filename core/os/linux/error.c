#include "core/os/error.h"

#include <errno.h>
#include <string.h>

#include "core/base/array.h"
#include "core/os/linux/descriptor.h"

/* An errno value that is not listed here is stored negated. */
static constexpr int errno_values[] = {
    [ZOE_OS_ERROR_NONE] = 0,
    [ZOE_OS_ERROR_BROKEN_PIPE] = EPIPE,
    [ZOE_OS_ERROR_BUSY] = EBUSY,
    [ZOE_OS_ERROR_EXISTS] = EEXIST,
    [ZOE_OS_ERROR_FILE_TOO_LARGE] = EFBIG,
    [ZOE_OS_ERROR_NAME_TOO_LONG] = ENAMETOOLONG,
    [ZOE_OS_ERROR_NOT_FOUND] = ENOENT,
    [ZOE_OS_ERROR_NOT_IMPLEMENTED] = ENOSYS,
    [ZOE_OS_ERROR_NOT_PERMITTED] = EPERM,
    [ZOE_OS_ERROR_NO_DISK_SPACE] = ENOSPC,
    [ZOE_OS_ERROR_NO_MEMORY] = ENOMEM,
    [ZOE_OS_ERROR_QUOTA_EXCEEDED] = EDQUOT,
    [ZOE_OS_ERROR_TRY_AGAIN] = EAGAIN,
};

zoe_os_error zoe_linux_error_from_errno(int number) {
    for (size_t i = 0; i < ZOE_COUNT_OF(errno_values); i++) {
        if (errno_values[i] == number) {
            return (zoe_os_error)i;
        }
    }
    return (zoe_os_error)(number > 0 ? -number : -EINVAL);
}

static int convert_to_errno(zoe_os_error error) {
    return error < 0 ? -error : errno_values[error];
}

zoe_os_error zoe_os_get_last_error(void) {
    return zoe_linux_error_from_errno(errno);
}

void zoe_os_set_last_error(zoe_os_error error) {
    errno = convert_to_errno(error);
}

zoe_os_error zoe_os_get_last_io_error(void) {
    return zoe_linux_error_from_errno(errno ? errno : EIO);
}

bool zoe_os_is_missing_reader_error(zoe_os_error error) {
    return error == ZOE_OS_ERROR_BROKEN_PIPE || error == zoe_linux_error_from_errno(ENXIO);
}

const char *zoe_os_describe_error(zoe_os_error error) {
    return strerror(convert_to_errno(error));
}

const char *zoe_os_describe_last_error(void) {
    return strerror(errno);
}

const char *zoe_os_describe_error_safely(zoe_os_error error) {
    return strerrordesc_np(convert_to_errno(error));
}
