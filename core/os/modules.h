/* The executable and the libraries that are loaded in this process. Any thread may call these. */
#ifndef ZOE_CORE_OS_MODULES_H
#define ZOE_CORE_OS_MODULES_H

#include <stddef.h>
#include <stdint.h>

constexpr size_t ZOE_MAX_BUILD_ID = 32;

typedef struct zoe_module_info {
    uintptr_t start, end; /* the address range of all its segments */
    uintptr_t bias;       /* an address in memory, minus the same address in the file */
    const char *path;     /* by which this process can open the file */
    const char *name;     /* for display */
    bool is_executable;
    size_t memory_image_size; /* nonzero if it has no file, and its entire image is at `start` */
    uint8_t build_id[ZOE_MAX_BUILD_ID]; /* padded with zeros */
    size_t build_id_size;
} zoe_module_info;

/* It runs under the loader's lock. `module` and its strings are valid only during the call. */
typedef void zoe_module_visitor(void *context, const zoe_module_info *module);

/* If a module was loaded or unloaded since `*generation` was set, updates that, calls `visit` for
 * every module and returns true. `*generation` starts at 0. It allocates nothing. */
bool zoe_os_list_modules(uint64_t *generation, zoe_module_visitor *visit, void *context);

/* Returns the result of `parse`, or nullptr if `path` cannot be opened. `parse` borrows the C
 * runtime's descriptor of the file, for a third-party library. It is no cancellation point. */
[[nodiscard]] void *zoe_os_parse_module_file(const char *path, void *(*parse)(int descriptor));

#endif
