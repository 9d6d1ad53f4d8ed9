#include "core/os/file_access.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/linux/common.h"

zoe_handle zoe_os_open_random_access(const char *path) {
    return zoe_linux_wrap_descriptor(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

zoe_handle zoe_os_open_sequential(const char *path) {
    return zoe_linux_wrap_descriptor(open(path, O_RDONLY | O_CLOEXEC));
}

zoe_handle zoe_os_create_anonymous_file(const char *directory) {
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/zoe-XXXXXX", directory) >= (int)sizeof path) {
        errno = ENAMETOOLONG;
        return ZOE_NO_HANDLE;
    }
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(path);
    }
    return zoe_linux_wrap_descriptor(descriptor);
}

zoe_handle zoe_os_duplicate_handle(zoe_handle handle) {
    return zoe_linux_wrap_descriptor(fcntl(zoe_linux_get_descriptor(handle), F_DUPFD_CLOEXEC, 0));
}

size_t zoe_os_read_at(zoe_handle handle, uint64_t offset, void *buffer, size_t size) {
    size_t total = 0;
    while (total < size) {
        ssize_t count = pread(zoe_linux_get_descriptor(handle), (char *)buffer + total,
                              size - total, (off_t)(offset + total));
        if (count > 0) {
            total += (size_t)count;
        } else if (count == 0) {
            errno = 0;
            break;
        } else if (errno != EINTR) {
            break;
        }
    }
    return total;
}

static zoe_file_status convert_status(const struct stat *native) {
    return (zoe_file_status){
        .kind = S_ISREG(native->st_mode)   ? ZOE_FILE_KIND_REGULAR
                : S_ISDIR(native->st_mode) ? ZOE_FILE_KIND_DIRECTORY
                                           : ZOE_FILE_KIND_SPECIAL,
        .size = (uint64_t)native->st_size,
        .volume = native->st_dev,
        .index = native->st_ino,
    };
}

bool zoe_os_get_handle_status(zoe_handle handle, zoe_file_status *status) {
    struct stat native;
    bool ok = fstat(zoe_linux_get_descriptor(handle), &native) == 0;
    *status = ok ? convert_status(&native) : (zoe_file_status){};
    return ok;
}

bool zoe_os_get_path_status(const char *path, zoe_file_status *status) {
    struct stat native;
    bool ok = stat(path, &native) == 0;
    *status = ok ? convert_status(&native) : (zoe_file_status){};
    return ok;
}

zoe_handle_path zoe_os_get_handle_path(zoe_handle handle) {
    zoe_handle_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", zoe_linux_get_descriptor(handle));
    return path;
}

zoe_handle zoe_os_get_stream_handle(FILE *stream) {
    return zoe_linux_wrap_descriptor(fileno(stream));
}

FILE *zoe_os_open_stream(zoe_handle handle, const char *mode) {
    int descriptor = zoe_linux_get_descriptor(handle);
    FILE *stream = descriptor < 0 ? nullptr : fdopen(descriptor, mode);
    if (!stream) {
        zoe_linux_close_with_error(descriptor, errno);
    }
    return stream;
}

FILE *zoe_os_open_memory_stream(char **bytes, size_t *size) {
    return open_memstream(bytes, size);
}

int zoe_os_export_handle(zoe_handle handle) {
    return zoe_linux_get_descriptor(handle);
}
