/* Finds the libraries that came with zoe, and names them in the environment that a program
 * inherits. */
#ifndef ZOE_TOOL_RECORD_LINUX_LIBRARIES_H
#define ZOE_TOOL_RECORD_LINUX_LIBRARIES_H

#include <limits.h>

/* Searches relative to the zoe executable, so that an installation can be moved. */
bool zoe_find_library(const char *name, char path[PATH_MAX]);
/* The same, for a list variable, which has no escapes. If the path contains one of `separators`,
 * `path` goes through a symbolic link in the socket directory. */
bool zoe_find_listable_library(const char *name, const char *separators, char path[PATH_MAX]);
/* Adds the library `name` to LD_PRELOAD. False if there is no such library. */
bool zoe_add_preload(const char *name, bool prepend);

#endif
