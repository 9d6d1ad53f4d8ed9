/* Files. A failure sets the last error. */
#ifndef ZOE_OS_FILE_H
#define ZOE_OS_FILE_H

#include "core/base/bytes.h"
#include "core/os/error.h"
#include "core/os/handle.h"

/* Opens `path` to write a capture. It fails with ZOE_OS_ERROR_BUSY while another capture is being
 * written there, and with ZOE_OS_ERROR_EXISTS if the file has content, unless `overwrite` is set.
 */
zoe_handle zoe_os_create_capture(const char *path, bool overwrite);
/* Writes all of `bytes`, with no timeout. */
bool zoe_os_write(zoe_handle handle, zoe_slice bytes);
void zoe_os_remove(const char *path);

/* Reads the start of a file into a NUL-terminated string, which is empty on failure. */
void zoe_os_read_text(const char *path, char *text, size_t size);
/* The calling thread must have the host's handles. */
void zoe_os_write_stderr(zoe_slice bytes);

#endif
