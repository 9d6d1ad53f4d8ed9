/* Shared libraries. Any thread may call these. They change the host's pending loader error, so code
 * in a host calls them inside ZOE_PRESERVE_LOADER_ERROR. */
#ifndef ZOE_CORE_OS_LIBRARY_H
#define ZOE_CORE_OS_LIBRARY_H

typedef struct zoe_library zoe_library;

/* Both return a new reference, or nullptr. The second finds only a library that is loaded. */
[[nodiscard]] zoe_library *zoe_os_load_library(const char *name);
[[nodiscard]] zoe_library *zoe_os_find_loaded_library(const char *name);
void zoe_os_release_library(zoe_library *library);
/* Why the calling thread's last load failed. The text is valid until its next call here. */
const char *zoe_os_describe_library_error(void);

/* Cast it to the function's type before the call. */
typedef void (*zoe_function_pointer)(void);

/* nullptr if it is not exported. A null `library` searches all of the process's modules. */
zoe_function_pointer zoe_os_find_function(zoe_library *library, const char *name);
/* The path of the module that contains `address`, valid while it is loaded, or nullptr. */
const char *zoe_os_get_module_path(const void *address);

#endif
