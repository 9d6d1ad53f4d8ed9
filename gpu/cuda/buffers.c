#include "gpu/cuda/buffers.h"

#include "core/base/allocator.h"
#include "core/os/assert.h"
#include "core/os/clock.h"
#include "core/os/memory.h"
#include "core/os/thread.h"

/* CUDA 12.9. An older CUPTI dereferences a NULL buffer. */
static constexpr uint32_t FIRST_CUPTI_ACCEPTING_NULL = 27;

typedef struct buffer_list {
    zoe_cuda_buffer *first;
    zoe_cuda_buffer *last;
    size_t count;
} buffer_list;

static struct {
    zoe_mutex lock;
    buffer_list outstanding;
    buffer_list completed;
    _Atomic size_t limit;
    _Atomic uint32_t *wake_word;
    _Atomic size_t live_count;
    _Atomic uint64_t issued_count;
} pool;

/* Used when malloc fails and CUPTI does not accept a null buffer. */
static struct {
    atomic_bool is_in_use;
    zoe_cuda_buffer buffer;
    alignas(8) uint8_t bytes[ZOE_CUDA_BUFFER_BYTES];
} fallback;

static void append_buffer(buffer_list *list, zoe_cuda_buffer *buffer) {
    buffer->previous = list->last;
    buffer->next = nullptr;
    *(list->last ? &list->last->next : &list->first) = buffer;
    list->last = buffer;
    list->count++;
}

static void unlink_buffer(buffer_list *list, zoe_cuda_buffer *buffer) {
    *(buffer->previous ? &buffer->previous->next : &list->first) = buffer->next;
    *(buffer->next ? &buffer->next->previous : &list->last) = buffer->previous;
    ZOE_ASSERT(list->count > 0);
    list->count--;
}

void zoe_cuda_buffers_set_limit(size_t limit, _Atomic uint32_t *wake_word) {
    zoe_mutex_lock(&pool.lock);
    pool.limit = limit;
    pool.wake_word = wake_word;
    zoe_mutex_unlock(&pool.lock);
}

void zoe_cuda_buffers_reset_after_fork(void) {
    pool.lock = (zoe_mutex){0};
    pool.limit = 0;
}

int64_t zoe_cuda_buffers_get_excess(void) {
    return (int64_t)atomic_load_explicit(&pool.live_count, memory_order_relaxed) -
           (int64_t)atomic_load_explicit(&pool.limit, memory_order_relaxed);
}

static zoe_cuda_buffer *allocate_buffer(bool is_required) {
    zoe_cuda_buffer *buffer = zoe_allocate(sizeof *buffer);
    uint8_t *bytes = buffer ? zoe_os_allocate(ZOE_CUDA_BUFFER_BYTES) : nullptr;
    if (!bytes) {
        zoe_deallocate(buffer);
        if (!is_required || atomic_exchange(&fallback.is_in_use, true)) {
            return nullptr;
        }
        buffer = &fallback.buffer;
        bytes = fallback.bytes;
    }
    buffer->bytes = bytes;
    pool.live_count++;
    return buffer;
}

static void free_header(zoe_cuda_buffer *buffer) {
    if (buffer == &fallback.buffer) {
        fallback.is_in_use = false;
    } else {
        zoe_deallocate(buffer);
    }
    pool.live_count--;
}

/* The search is short, since CUPTI usually completes its oldest buffer. */
static zoe_cuda_buffer *remove_outstanding_buffer(const uint8_t *bytes) {
    zoe_cuda_buffer *buffer = pool.outstanding.first;
    while (buffer && buffer->bytes != bytes) {
        buffer = buffer->next;
    }
    if (buffer) {
        unlink_buffer(&pool.outstanding, buffer);
    }
    return buffer;
}

void zoe_cuda_buffers_disown_outstanding(uint64_t serial) {
    zoe_mutex_lock(&pool.lock);
    while (pool.outstanding.first && pool.outstanding.first->serial < serial) {
        free_header(remove_outstanding_buffer(pool.outstanding.first->bytes));
    }
    zoe_mutex_unlock(&pool.lock);
}

void CUPTIAPI zoe_cuda_on_buffer_requested(uint8_t **bytes, size_t *size, size_t *max_records) {
    bool is_required = zoe_cupti.cupti_version < FIRST_CUPTI_ACCEPTING_NULL;
    zoe_mutex_lock(&pool.lock);
    zoe_cuda_buffer *buffer =
        is_required || pool.live_count < pool.limit ? allocate_buffer(is_required) : nullptr;
    if (buffer) {
        buffer->serial = ++pool.issued_count;
        append_buffer(&pool.outstanding, buffer);
    }
    *bytes = buffer ? buffer->bytes : nullptr;
    zoe_mutex_unlock(&pool.lock);
    *size = *bytes ? ZOE_CUDA_BUFFER_BYTES : 0;
    *max_records = 0;
}

void CUPTIAPI zoe_cuda_on_buffer_completed(CUcontext, uint32_t, uint8_t *bytes, size_t,
                                           size_t used_bytes) {
    zoe_mutex_lock(&pool.lock);
    zoe_cuda_buffer *buffer = remove_outstanding_buffer(bytes);
    if (!buffer) {
        zoe_mutex_unlock(&pool.lock);
        return;
    }
    buffer->used_bytes = used_bytes;
    buffer->completed_ns = zoe_os_get_time_ns();
    if (pool.limit == 0) {
        zoe_cuda_buffer_free(buffer);
    } else {
        append_buffer(&pool.completed, buffer);
        if (pool.completed.count == pool.limit / 2) {
            zoe_os_wake_all(pool.wake_word);
        }
    }
    zoe_mutex_unlock(&pool.lock);
}

uint64_t zoe_cuda_buffers_get_next_serial(void) {
    return atomic_load_explicit(&pool.issued_count, memory_order_relaxed) + 1;
}

zoe_cuda_buffer *zoe_cuda_buffers_pop_completed(uint64_t *oldest_outstanding) {
    zoe_mutex_lock(&pool.lock);
    zoe_cuda_buffer *first = pool.completed.first;
    pool.completed = (buffer_list){0};
    *oldest_outstanding =
        pool.outstanding.first ? pool.outstanding.first->serial : pool.issued_count + 1;
    zoe_mutex_unlock(&pool.lock);
    return first;
}

void zoe_cuda_buffer_free(zoe_cuda_buffer *buffer) {
    if (buffer != &fallback.buffer) {
        zoe_os_deallocate(buffer->bytes);
    }
    free_header(buffer);
}
