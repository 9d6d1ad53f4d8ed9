/* What a command needs to replace a file atomically. A function that fails sets the last error.
 * Any thread may call these, unless stated otherwise. */
#ifndef ZOE_CORE_OS_OUTPUT_FILE_H
#define ZOE_CORE_OS_OUTPUT_FILE_H

#include <stdio.h>

#include "core/os/error.h"
#include "core/os/handle.h"

/* The absolute path of an existing file, with symbolic links resolved. The caller frees it. */
[[nodiscard]] char *zoe_os_resolve_path(const char *path);
/* Creates a hidden file with the directory and permissions of `resolved_path`. On success, the
 * caller frees `*sibling_path`; on failure it is nullptr. */
[[nodiscard]] zoe_handle zoe_os_create_sibling_file(const char *resolved_path, char **sibling_path);
/* Renames `source_path` to `target_path`, which may exist. */
[[nodiscard]] bool zoe_os_replace_file(const char *source_path, const char *target_path);
/* Opens a pipe or a device for writing. A named pipe blocks until it has a reader. */
[[nodiscard]] FILE *zoe_os_open_special_file(const char *path);

/* Only the main thread may call these two. */
/* Makes a write past the file size limit fail instead of terminating the process. Programs that
 * this process launches are unaffected. */
void zoe_os_disable_file_size_signal(void);
/* Runs `callback` before an interrupt, termination request or hang-up ends the process, unless that
 * is handled or ignored already. `callback` may call nothing but zoe_os_remove. */
void zoe_os_set_termination_cleanup(void (*callback)(void));

#endif
