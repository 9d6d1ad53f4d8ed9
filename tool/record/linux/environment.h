/* The variables through which zoe injects, and whether a descendant still has them. For zoe's main
 * thread. */
#ifndef ZOE_TOOL_RECORD_LINUX_ENVIRONMENT_H
#define ZOE_TOOL_RECORD_LINUX_ENVIRONMENT_H

#include "core/base/bytes.h"

typedef enum zoe_injection {
    ZOE_INJECTION_OPENGL,
    ZOE_INJECTION_VULKAN,
    ZOE_INJECTION_CUDA,
    ZOE_INJECTION_PROBES,
    ZOE_INJECTION_COUNT
} zoe_injection;

/* For a `variable` that is a colon-separated list. An `item` is never added twice. */
bool zoe_variable_has_item(const char *variable, const char *item);
void zoe_add_to_variable(const char *variable, const char *item, bool prepend);
/* Makes the paths in the profiler's variables independent of the working directory. */
void zoe_make_paths_absolute(void);

/* Declares that `injection` works only where the value of `variable` contains `text`. Both strings
 * must be static. */
void zoe_require_variable(zoe_injection injection, const char *variable, const char *text);
/* Whether any variable was declared for `injection`. */
bool zoe_is_injection_enabled(zoe_injection injection);
/* The first declared variable that `environment` lacks or has changed, or nullptr. `environment` is
 * as in /proc/PID/environ, and ends with a NUL. */
const char *zoe_find_removed_variable(zoe_injection injection, zoe_slice environment);

#endif
