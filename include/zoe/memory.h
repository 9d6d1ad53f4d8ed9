/* Zoetrope: allocations from an engine's own allocators. It is part of zoe::core.
 *
 *     void *block = arena_push(&frame_arena, size);
 *     ZOE_ALLOCATED("frame arena", block, size);
 *     ...
 *     ZOE_FREED_ALL("frame arena");
 *
 * The rules at the top of <zoe/zoe.h> apply. `block` is never dereferenced. */
#ifndef ZOE_MEMORY_H
#define ZOE_MEMORY_H

#include "zoe.h"

ZOE_DECLARATIONS_BEGIN

/* Pool names here are string literals. */
#define ZOE_ALLOCATED(pool, block, bytes) \
    ZOE_DETAIL_POOL(pool, zoe_allocated(zoe_pool_handle, block, bytes))
#define ZOE_FREED(pool, block) ZOE_DETAIL_POOL(pool, zoe_freed(zoe_pool_handle, block))
#define ZOE_FREED_ALL(pool) ZOE_DETAIL_POOL(pool, zoe_freed_all(zoe_pool_handle))

/* Blocks that are counted together. Pools may share addresses, as when one is suballocated from
 * another. Handles behave as zoe_site does. */
typedef uint32_t zoe_pool;

ZOE_API zoe_pool zoe_pool_create(const char *name, size_t length) ZOE_IF_DISABLED(0);

/* Call it after allocating `block`. The allocation is attributed to the innermost zone. NULL is
 * ignored, so for offsets into GPU memory, add a base that is not 0. */
ZOE_API void zoe_allocated(zoe_pool pool, const void *block, size_t bytes) ZOE_IF_DISABLED();
/* Call it from any thread, before the address can be allocated again. NULL is ignored. */
ZOE_API void zoe_freed(zoe_pool pool, const void *block) ZOE_IF_DISABLED();
/* Records that every block of `pool` is freed, as when an arena is reset. */
ZOE_API void zoe_freed_all(zoe_pool pool) ZOE_IF_DISABLED();

ZOE_DECLARATIONS_END

#if defined(ZOE_DISABLE)
#define ZOE_DETAIL_POOL(name, call)         \
    do {                                    \
        const zoe_pool zoe_pool_handle = 0; \
        ZOE_DETAIL_CALL(call);              \
    } while (0)
#else
#define ZOE_DETAIL_POOL(name, call)                                              \
    do {                                                                         \
        ZOE_DETAIL_CACHED(zoe_pool_handle, zoe_pool_create("" name, ZOE_STRLEN)) \
        (call);                                                                  \
    } while (0)
#endif

#endif
