#include <zoe/memory.h>

#include "core/client/producer.h"
#include "core/format/probe_records.h"

zoe_pool zoe_pool_create(const char *name, size_t length) {
    return zoe_intern_text(name, length);
}

void zoe_allocated(zoe_pool pool, const void *block, size_t bytes) {
    if (block) {
        zoe_emit_inline(ZOE_RECORD_ALLOCATE, (uint64_t[]){pool, (uintptr_t)block, bytes}, 3,
                        (zoe_slice){0}, ZOE_SKIP_IF_PAUSED, nullptr);
    }
}

/* Frees are recorded during a pause too, or earlier blocks would be reported as leaks. */
void zoe_freed(zoe_pool pool, const void *block) {
    if (block) {
        zoe_emit_inline(ZOE_RECORD_FREE, (uint64_t[]){pool, (uintptr_t)block}, 2, (zoe_slice){0},
                        ZOE_EMIT_IF_PAUSED, nullptr);
    }
}

void zoe_freed_all(zoe_pool pool) {
    uint64_t fields[] = {[ZOE_MEMORY_POOL] = pool};
    zoe_emit(ZOE_RECORD_FREE_ALL, fields, ZOE_COUNT_OF(fields), (zoe_slice){0}, ZOE_EMIT_IF_PAUSED);
}
