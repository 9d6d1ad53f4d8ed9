/* Virtual memory, and the C library's heap. */
#ifndef ZOE_OS_MEMORY_H
#define ZOE_OS_MEMORY_H

#include <stddef.h>

#include "core/os/handle.h"

/* Zeroed memory that costs nothing until it is touched. nullptr on failure. */
void *zoe_os_reserve(size_t size);
/* The same, but inaccessible until it is committed. A host that calls mlockall makes every
 * accessible page resident, so anything over about a megabyte belongs here. */
void *zoe_os_reserve_addresses(size_t size);
/* Makes the first `new_size` bytes at `start` accessible, of which `old_size` are already. It makes
 * a system call only for a new page. A signal handler may call it. False when memory runs out. */
bool zoe_os_commit(void *start, size_t old_size, size_t new_size);
/* Zeroed memory that a child process sees zeroed again, however it was made. nullptr on failure. */
void *zoe_os_reserve_wiped_on_fork(size_t size);
/* Replaces a mapping with private, zeroed, writable pages. A signal handler may call it. */
bool zoe_os_replace_mapping(void *memory, size_t size);
/* Unmaps reserved or mapped memory. It accepts nullptr. */
void zoe_os_release(void *memory, size_t size);

/* malloc and free, for blocks that other libraries allocate or free. All other blocks come from
 * core/base/allocator.h. */
[[nodiscard]] void *zoe_os_allocate(size_t size);
void zoe_os_deallocate(void *block);

#define ZOE_MAX_SAFE_COPY 65536

/* Copies up to ZOE_MAX_SAFE_COPY bytes, but stops without a fault where the memory ends. Returns
 * how many, which is 0 where a sandbox forbids it. A signal handler may call it. */
size_t zoe_os_copy_memory_safely(void *destination, const void *source, size_t size);

/* A handle to zeroed memory of a fixed size that another process can map, or ZOE_NO_HANDLE. */
zoe_handle zoe_os_create_shared(size_t size);
/* Maps the object, inaccessible until it is committed, and sets `*size`. nullptr on failure, or if
 * `handle` is not from zoe_os_create_shared. */
void *zoe_os_map_shared(zoe_handle handle, size_t *size);

#endif
