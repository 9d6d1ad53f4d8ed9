/* The first module of the namespace. Its allocator functions take precedence there over those of
 * the second C library, whose locks no fork handler would reset. */
#include <errno.h>

#include "probes/elfutils/loader.h"

#define EXPORTED __attribute__((visibility("default")))

/* Zero while the namespace's constructors run, whose allocations therefore fail. */
static zoe_elfutils_allocator host;

void zoe_elfutils_initialize_namespace(const zoe_elfutils_allocator *allocator,
                                       zoe_elfutils_functions *functions) {
    host = *allocator;
    *functions = (zoe_elfutils_functions){ZOE_ELFUTILS_FUNCTIONS(ZOE_ELFUTILS_INITIALIZER)};
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */

EXPORTED void *malloc(size_t size) {
    return host.malloc ? host.malloc(size) : nullptr;
}

EXPORTED void *calloc(size_t count, size_t size) {
    return host.calloc ? host.calloc(count, size) : nullptr;
}

EXPORTED void *realloc(void *block, size_t size) {
    return host.realloc ? host.realloc(block, size) : nullptr;
}

EXPORTED void free(void *block) {
    if (block) {
        host.free(block);
    }
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
    return host.posix_memalign ? host.posix_memalign(block, alignment, size) : ENOMEM;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    return host.aligned_alloc ? host.aligned_alloc(alignment, size) : nullptr;
}

EXPORTED void *memalign(size_t alignment, size_t size) {
    return host.memalign ? host.memalign(alignment, size) : nullptr;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
