/* Heap memory for code that runs in a host, from the allocator of zoe_options or else from malloc.
 * The project's other libraries use libzoe's copy of these functions. Any thread may call them. */
#ifndef ZOE_CORE_BASE_ALLOCATOR_H
#define ZOE_CORE_BASE_ALLOCATOR_H

#include <stddef.h>

#include "core/base/export.h"

/* These behave as malloc, calloc, realloc and free do: a failure sets the last error. */
[[nodiscard, gnu::malloc]] ZOE_INTERNAL_API void *zoe_allocate(size_t size);
[[nodiscard, gnu::malloc]] ZOE_INTERNAL_API void *zoe_allocate_zeroed(size_t count, size_t size);
[[nodiscard]] ZOE_INTERNAL_API void *zoe_reallocate(void *block, size_t size);
ZOE_INTERNAL_API void zoe_deallocate(void *block);
/* nullptr when memory runs out. */
[[nodiscard]] ZOE_INTERNAL_API char *zoe_duplicate_string(const char *text);

/* One thread at a time may call it. False if a different allocator is already in use. */
struct zoe_allocator;
[[nodiscard]] bool zoe_set_allocator(const struct zoe_allocator *allocator);

#endif
