/* Loads libdw and libelf.
 *
 * The shared probes load them, with zlib and the other libraries that they need, into a link-map
 * namespace of their own. In the program's namespace, even under RTLD_LOCAL, they would be bound to
 * the program's symbols, and be used instead of a plugin's libraries of the same sonames. */
#ifndef ZOE_PROBES_ELFUTILS_LOADER_H
#define ZOE_PROBES_ELFUTILS_LOADER_H

#include <malloc.h>
#include <stdlib.h>

#include "stacks/elfutils/elfutils.h"

/* clang-format off */
#define ZOE_ELFUTILS_ALLOCATOR_FUNCTIONS(X) \
    X(malloc) X(calloc) X(realloc) X(free) X(posix_memalign) X(aligned_alloc) X(memalign)
/* clang-format on */

typedef struct zoe_elfutils_allocator {
    ZOE_ELFUTILS_ALLOCATOR_FUNCTIONS(ZOE_ELFUTILS_MEMBER)
} zoe_elfutils_allocator;

/* Fills `zoe_elfutils`. The library's constructor calls it. */
void zoe_elfutils_load(void);
/* False, after a message, if that failed. Any thread may call it. */
bool zoe_elfutils_check_loaded(void);

/* The entry point of the namespace's first module. */
__attribute__((visibility("default"))) void
zoe_elfutils_initialize_namespace(const zoe_elfutils_allocator *allocator,
                                  zoe_elfutils_functions *functions);

#endif
