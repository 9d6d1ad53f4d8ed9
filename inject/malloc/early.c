#include "inject/malloc/early.h"

#include "core/os/log.h"
#include "core/os/memory.h"
#include "core/os/thread.h"

/* Only the pages that are written become resident. */
static constexpr int MAX_CALLS = 1 << 24;
static constexpr size_t FREE_MARKER = SIZE_MAX;

typedef struct allocator_call {
    const void *block;
    size_t bytes;
} allocator_call;

static struct {
    zoe_mutex lock;
    allocator_call *calls;
    size_t count;
    size_t dropped_count;
    bool is_replayed;
    zoe_pool pool;
} early;

static void record_call(allocator_call call) {
    if (call.bytes == FREE_MARKER) {
        zoe_freed(early.pool, call.block);
    } else {
        zoe_allocated(early.pool, call.block, call.bytes);
    }
}

static void buffer_call(allocator_call call) {
    if (!call.block) {
        return;
    }
    zoe_mutex_lock(&early.lock);
    bool is_late = early.is_replayed;
    if (!is_late && !early.calls) {
        early.calls = zoe_os_reserve(MAX_CALLS * sizeof *early.calls);
    }
    if (early.calls && early.count < MAX_CALLS) {
        early.calls[early.count++] = call;
    } else {
        early.dropped_count++;
    }
    zoe_mutex_unlock(&early.lock);
    if (is_late && early.pool) {
        record_call(call);
    }
}

void zoe_early_record_allocation([[maybe_unused]] zoe_pool unused, const void *block,
                                 size_t bytes) {
    buffer_call((allocator_call){block, bytes});
}

void zoe_early_record_free([[maybe_unused]] zoe_pool unused, const void *block) {
    buffer_call((allocator_call){block, FREE_MARKER});
}

void zoe_early_replay(zoe_pool pool) {
    zoe_mutex_lock(&early.lock);
    early.pool = pool;
    if (pool && early.count) {
        zoe_begin(zoe_site_named(0, "constructors of libraries", ZOE_STRLEN));
        for (size_t i = 0; i < early.count; i++) {
            record_call(early.calls[i]);
        }
        zoe_end();
    }
    if (pool && early.dropped_count) {
        zoe_log("%zu calls of malloc and free in libraries' constructors exceeded the buffer, and "
                "are not recorded",
                early.dropped_count);
    }
    if (early.calls) {
        zoe_os_release(early.calls, MAX_CALLS * sizeof *early.calls);
    }
    early.calls = nullptr;
    early.is_replayed = true;
    zoe_mutex_unlock(&early.lock);
}
