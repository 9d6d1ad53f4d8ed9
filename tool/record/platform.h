/* System calls of the portable files in tool/record, which each system's directory implements. Any
 * thread may call these. */
#ifndef ZOE_TOOL_RECORD_PLATFORM_H
#define ZOE_TOOL_RECORD_PLATFORM_H

#include <stddef.h>
#include <stdint.h>

#include "core/os/handle.h"

/* As zoe_os_create_capture without `overwrite`, but it waits for the reader of a named pipe.
 * `*is_created` is set to whether `path` did not exist before. */
[[nodiscard]] zoe_handle zoe_open_recording_file(const char *path, bool *is_created);
/* Sets `*size` to the size in bytes if `file` is a regular file, and closes it. False, with the
 * last error set, if a write has failed: a network file system may report a full disk only now. */
[[nodiscard]] bool zoe_close_recording_file(zoe_handle file, uint64_t *size);

/* Ends both directions of `socket`, and leaves the handle open. Received data stays readable. */
void zoe_shut_down_socket(zoe_handle socket);

/* Writes the NUL-terminated name of process `pid`, which is empty if there is no such process. */
void zoe_read_process_name(uint32_t pid, char *name, size_t size);

#endif
