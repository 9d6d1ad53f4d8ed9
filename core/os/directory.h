/* Paths and directories. A failure sets the last error. */
#ifndef ZOE_CORE_OS_DIRECTORY_H
#define ZOE_CORE_OS_DIRECTORY_H

#include <stddef.h>
#include <stdint.h>

#include "core/base/array.h"

/* Resolves `path`, which need not exist, against the working directory. */
[[gnu::nonnull]] void zoe_os_absolute_path(const char *path, char *absolute, size_t size);
/* Creates the directory and any missing parents. */
bool zoe_os_create_directories(const char *path);
/* 0 on failure. */
uint64_t zoe_os_get_file_size(const char *path);

/* Calls `visit` with the name of each entry that does not begin with a dot. */
void zoe_os_list_directory(const char *path, void (*visit)(void *context, const char *name),
                           void *context);

typedef ZOE_ARRAY(uint32_t) zoe_ids;

/* The entries that are named by a number, as processes and threads are. Empty on failure. The
 * caller frees it. */
zoe_ids zoe_os_list_ids(const char *path);

#endif
