/* Reading files, and temporary files. core/os/file.h has writing. Any thread may call these.
 * A function that fails sets the last error, and the caller closes each handle that it receives. */
#ifndef ZOE_CORE_OS_FILE_ACCESS_H
#define ZOE_CORE_OS_FILE_ACCESS_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#include "core/os/error.h"
#include "core/os/handle.h"

typedef enum zoe_file_kind {
    ZOE_FILE_KIND_REGULAR,
    ZOE_FILE_KIND_DIRECTORY,
    ZOE_FILE_KIND_SPECIAL, /* a pipe, socket or device */
} zoe_file_kind;

typedef struct zoe_file_status {
    zoe_file_kind kind;
    uint64_t size;          /* in bytes */
    uint64_t volume, index; /* together they identify the file, under any of its names */
} zoe_file_status;

typedef struct zoe_handle_path {
    char text[32];
} zoe_handle_path;

/* Opens `path` for zoe_os_read_at, without waiting for the writer of a named pipe. */
[[nodiscard]] zoe_handle zoe_os_open_random_access(const char *path);
/* Opens `path`, which may be a named pipe, to read it from start to end. */
[[nodiscard]] zoe_handle zoe_os_open_sequential(const char *path);
/* Creates a read-write file in `directory` that is deleted when its last handle closes. */
[[nodiscard]] zoe_handle zoe_os_create_anonymous_file(const char *directory);
/* The duplicate shares the file position of `handle`. */
[[nodiscard]] zoe_handle zoe_os_duplicate_handle(zoe_handle handle);

/* Reads `size` bytes at byte `offset`, and returns the count read. If that is less than `size`,
 * the last error is the cause, or ZOE_OS_ERROR_NONE at the end of the file. */
[[nodiscard]] size_t zoe_os_read_at(zoe_handle handle, uint64_t offset, void *buffer, size_t size);

/* Both follow symbolic links. */
[[nodiscard]] bool zoe_os_get_handle_status(zoe_handle handle, zoe_file_status *status);
[[nodiscard]] bool zoe_os_get_path_status(const char *path, zoe_file_status *status);

/* A path by which this process can open the file again while `handle` is open. */
zoe_handle_path zoe_os_get_handle_path(zoe_handle handle);

/* The handle of `stream`, which still owns it. Writes to the handle bypass the stream's buffer. */
zoe_handle zoe_os_get_stream_handle(FILE *stream);
/* Wraps `handle` in a stream, with a `mode` of fopen. It takes ownership even if it fails, and
 * returns nullptr for ZOE_NO_HANDLE with the last error unchanged. */
[[nodiscard]] FILE *zoe_os_open_stream(zoe_handle handle, const char *mode);
/* Opens a write-only stream in memory. After fclose, `*bytes` holds `*size` bytes, and the caller
 * frees it. */
[[nodiscard]] FILE *zoe_os_open_memory_stream(char **bytes, size_t *size);

/* The C runtime's descriptor for `handle`, only to pass to a third-party function that takes
 * ownership of one, such as gzdopen. If that function fails, the caller still closes `handle`. */
int zoe_os_export_handle(zoe_handle handle);

#endif
