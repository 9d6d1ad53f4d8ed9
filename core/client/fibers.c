/* Fibers. Each stores its open zones, so a switch record has all that the drain needs, and no
 * thread's events depend on another thread's. */
#include <zoe/jobs.h>

#include "core/base/allocator.h"
#include "core/client/shadow_stack.h"
#include "core/encoder/encoder.h"
#include "core/os/error_state.h"
#include "core/os/memory.h"
#include "core/os/sanitizers.h"
#include "core/os/thread.h"

/* A handle has a generation in its high bits and a pool index in its low bits. */
constexpr uint32_t INDEX_BITS = 20;
constexpr uint32_t INDEX_MASK = (1u << INDEX_BITS) - 1;
constexpr uint32_t RUNNING = 1u << 31;

/* A list is never freed or moved, so two threads that wrongly enter one fiber at once can corrupt
 * its zones, but no other memory. A switch therefore needs no atomic read-modify-write. */
typedef struct zone_list {
    struct zone_list *previous;
    uint32_t capacity;
    uint32_t count;
    zoe_fiber_zone items[];
} zone_list;

static zone_list no_zones;

typedef struct zoe_fiber_state {
    alignas(64) _Atomic uint32_t live_handle; /* with RUNNING while it runs; 0 once destroyed */
    zoe_fiber handle;                         /* the latest handle of this index */
    uint32_t name;
    union {
        uint32_t dropped_zone_count; /* open zones that did not fit in `zones` */
        uint32_t next_free;
    };
    uint64_t switched_ticks;
    uint64_t ran_ticks;
    uint64_t waited_ticks;
    zone_list *zones;
} zoe_fiber_state;

static struct {
    zoe_mutex lock;
    zoe_fiber_state *_Atomic fibers;
    _Atomic uint32_t high_water_mark; /* the highest index that is committed */
    uint32_t first_free;
} pool;

/* The pool is consistent after each store, so a fork during an update leaks at most one fiber. */
void zoe_fibers_after_fork(void) {
    pool.lock = (zoe_mutex){0};
    if (zoe_detail_thread.shadow_stack) {
        zoe_shadow_stack_reset(zoe_detail_thread.shadow_stack, &zoe_detail_thread, 0);
    }
}

static uint32_t allocate_index(void) {
    uint32_t index = 0;
    zoe_mutex_lock(&pool.lock);
    if (!pool.fibers) {
        pool.fibers = zoe_os_reserve_addresses(sizeof(zoe_fiber_state) << INDEX_BITS);
        zoe_sanitizer_add_root(pool.fibers, sizeof *pool.fibers << INDEX_BITS);
    }
    if (pool.first_free) {
        index = pool.first_free;
        pool.first_free = pool.fibers[index].next_free;
    } else if (pool.fibers && pool.high_water_mark < INDEX_MASK &&
               zoe_os_commit(pool.fibers, pool.high_water_mark * sizeof *pool.fibers,
                             (pool.high_water_mark + 2) * sizeof *pool.fibers)) {
        index = ++pool.high_water_mark;
    }
    zoe_mutex_unlock(&pool.lock);
    return index;
}

zoe_fiber zoe_fiber_create(const char *name, size_t length) {
    ZOE_PRESERVE_LAST_ERROR();
    uint32_t index = allocate_index();
    if (!index) {
        zoe_report_invalid_handle("zoe_fiber_create: out of memory, or 1,048,575 fibers exist");
        return ZOE_NO_FIBER;
    }
    zoe_fiber_state *fiber = &pool.fibers[index];
    zoe_fiber handle = ((fiber->handle + (1u << INDEX_BITS)) & ~RUNNING) | index;
    fiber->handle = handle;
    fiber->dropped_zone_count = 0;
    fiber->zones = fiber->zones ? fiber->zones : &no_zones;
    fiber->name = zoe_intern_text(name, length);
    atomic_store_explicit(&fiber->live_handle, handle, memory_order_release);
    return handle;
}

/* nullptr unless the fiber is alive and suspended. */
static inline zoe_fiber_state *find_suspended_fiber(zoe_fiber handle) {
    uint32_t index = handle & INDEX_MASK;
    if (index - 1 >= atomic_load_explicit(&pool.high_water_mark, memory_order_acquire) ||
        handle & RUNNING) {
        return nullptr;
    }
    zoe_fiber_state *fiber = &atomic_load_explicit(&pool.fibers, memory_order_relaxed)[index];
    return atomic_load_explicit(&fiber->live_handle, memory_order_acquire) == handle ? fiber
                                                                                     : nullptr;
}

static inline void mark_suspended(zoe_fiber_state *fiber) {
    atomic_store_explicit(&fiber->live_handle, fiber->handle, memory_order_release);
}

static bool ensure_shadow_stack(zoe_thread *thread) {
    if (!thread->shadow_stack) {
        ZOE_PRESERVE_LAST_ERROR();
        uint32_t mode = zoe_thread_set_mode(ZOE_THREAD_MUTED);
        if (zoe_os_set_thread_exit_callback(zoe_leave_queue)) {
            thread->shadow_stack = zoe_os_reserve(sizeof *thread->shadow_stack);
        }
        zoe_thread_set_mode(mode);
    }
    return thread->shadow_stack;
}

/* Replaces `old_list` with a copy that can hold `count` zones. nullptr on failure. */
static zone_list *grow_zone_list(zoe_fiber_state *fiber, zone_list *old_list, size_t count) {
    ZOE_PRESERVE_LAST_ERROR();
    size_t capacity = ZOE_MIN(2 * count + 2, ZOE_MAX_FIBER_DEPTH);
    zoe_thread_set_mode(ZOE_THREAD_MUTED);
    zone_list *list =
        count <= capacity ? zoe_allocate(sizeof *list + capacity * sizeof *list->items) : nullptr;
    zoe_thread_set_mode(ZOE_THREAD_BUSY);
    if (list) {
        *list = (zone_list){old_list, (uint32_t)capacity};
        memcpy(list->items, old_list->items, old_list->count * sizeof *old_list->items);
        __atomic_store_n(&fiber->zones, list, __ATOMIC_RELEASE);
    }
    return list;
}

static inline void set_zone_count(zone_list *list, size_t count) {
    if (list != &no_zones) {
        list->count = (uint32_t)count;
    }
}

/* Adds the zones that began since the last switch to `fiber`, and removes those that ended. Returns
 * the number of open zones. */
ZOE_DETAIL_INLINE uint32_t save_open_zones(zoe_thread *thread, zoe_fiber_state *fiber,
                                           uint64_t ticks) {
    zoe_shadow_stack *shadow_stack = thread->shadow_stack;
    const zoe_block *block = thread->state.block;
    if (thread->slot &&
        __atomic_load_n(&block->used, __ATOMIC_RELAXED) != shadow_stack->scanned_words) {
        zoe_shadow_stack_scan_block(shadow_stack, block);
    }
    int64_t recorded_top = shadow_stack->depth - thread->skipped_ends;
    size_t count =
        (size_t)ZOE_MAX(recorded_top + thread->state.unrecorded - shadow_stack->base_depth, 0);
    size_t retained_count = (size_t)ZOE_MAX(
        ZOE_MIN(shadow_stack->resumed_depth, recorded_top) - shadow_stack->base_depth, 0);
    zone_list *old_list = fiber->zones;
    zone_list *list =
        count <= old_list->capacity ? old_list : grow_zone_list(fiber, old_list, count);
    uint64_t to_fiber_clock = (fiber->ran_ticks - ticks) << ZOE_TAG_BITS;
    for (size_t i = retained_count; list && i < count; i++) {
        int64_t depth = shadow_stack->base_depth + (int64_t)i;
        uint64_t word = depth < recorded_top ? *zoe_shadow_stack_get_word(shadow_stack, depth) : 0;
        list->items[i] = (zoe_fiber_zone){word + to_fiber_clock, fiber->waited_ticks};
    }
    set_zone_count(list ? list : old_list, list ? count : 0);
    fiber->dropped_zone_count = list ? 0 : (uint32_t)count;
    return (uint32_t)count;
}

/* Adds the ticks since the fiber's last switch to `*clock`. */
static inline void accumulate_ticks(zoe_fiber_state *fiber, uint64_t *clock, uint64_t ticks) {
    /* Two cores' counters may differ by a few ticks. */
    *clock += (uint64_t)ZOE_MAX((int64_t)(ticks - fiber->switched_ticks), 0);
    fiber->switched_ticks = ticks;
}

/* Represents ZOE_NO_FIBER in a record. */
static const zoe_fiber_state no_fiber = {.zones = &no_zones};

ZOE_DETAIL_INLINE zoe_queue_event make_switch_event(const zoe_fiber_state *next,
                                                    uint32_t suspended_count,
                                                    uint64_t fields[ZOE_SWITCH_FIELDS]) {
    fields[ZOE_SWITCH_FIBER] = (uint64_t)next->name << 32 | next->handle;
    fields[ZOE_SWITCH_SUSPENDED_COUNT] = suspended_count;
    fields[ZOE_SWITCH_RAN_TICKS] = next->ran_ticks;
    fields[ZOE_SWITCH_WAITED_TICKS] = next->waited_ticks;
    const zone_list *list = next->zones;
    uint32_t size = (uint32_t)(list->count * sizeof(zoe_fiber_zone));
    return (zoe_queue_event){.header = {ZOE_RECORD_SWITCH, ZOE_SWITCH_FIELDS, 0, size},
                             .fields = fields,
                             .text = (const uint8_t *)list->items};
}

/* Records that `suspended_count` zones are suspended and that those of `fiber` resume. If the
 * record is not written, they count as unrecorded ends and begins. */
static void record_switch_slow_path(zoe_thread *thread, zoe_phase phase, uint32_t suspended_count,
                                    zoe_fiber_state *fiber) {
    const zoe_fiber_state *next = fiber ? fiber : &no_fiber;
    const zoe_fiber_state *recorded_fiber = phase == ZOE_PHASE_RECORDING ? next : &no_fiber;
    uint64_t fields[ZOE_SWITCH_FIELDS];
    zoe_queue_event event = make_switch_event(recorded_fiber, suspended_count, fields);
    bool is_enabled = phase == ZOE_PHASE_RECORDING ||
                      (phase == ZOE_PHASE_PAUSED && suspended_count > thread->state.unrecorded);
    bool is_written = is_enabled && zoe_write_event(thread, &event);
    if (!is_written) {
        uint32_t unrecorded = ZOE_MIN(suspended_count, thread->state.unrecorded);
        thread->state.unrecorded -= unrecorded;
        thread->skipped_ends += suspended_count - unrecorded;
    }
    size_t resumed_count = is_written ? recorded_fiber->zones->count : 0;
    zoe_shadow_stack_reset(thread->shadow_stack, thread, resumed_count);
    thread->shadow_stack->fiber = fiber;
    thread->state.unrecorded +=
        next->dropped_zone_count + (uint32_t)(next->zones->count - resumed_count);
    zoe_leave_event(thread, phase);
}

/* The same for a thread in ZOE_THREAD_READY. False, with nothing written, if the block is full. */
ZOE_DETAIL_INLINE bool record_switch_fast_path(zoe_thread *thread, uint32_t suspended_count,
                                               zoe_fiber_state *fiber, uint64_t ticks) {
    const zoe_fiber_state *next = fiber ? fiber : &no_fiber;
    zoe_block *block = thread->state.block;
    size_t used = __atomic_load_n(&block->used, __ATOMIC_RELAXED);
    const zone_list *list = next->zones;
    size_t count = list->count;
    size_t end = used + 2 + ZOE_SWITCH_FIELDS + 2 * count;
    if (end > ZOE_BLOCK_WORDS || next->dropped_zone_count) {
        return false;
    }
    uint64_t *word = block->words + used;
    /* A switch fills more than a cache line. */
    zoe_inline_prefetch(block, used + ZOE_PREFETCH_WORDS);
    zoe_inline_prefetch(block, used + ZOE_PREFETCH_WORDS + 8);
    word[0] = ticks << ZOE_TAG_BITS;
    word[1] = zoe_pack_record_header(make_switch_event(next, suspended_count, word + 2).header);
    word += 2 + ZOE_SWITCH_FIELDS;
    for (size_t i = 0; i < count; i++) {
        memcpy(word + 2 * i, &list->items[i], sizeof list->items[i]);
        __asm__(""); /* keeps the compiler from making this loop a call */
    }
    ZOE_DETAIL_STORE(&block->used, (uint32_t)end);
    zoe_shadow_stack_reset(thread->shadow_stack, thread, count);
    thread->shadow_stack->fiber = fiber;
    zoe_thread_set_mode(ZOE_THREAD_READY);
    return true;
}

ZOE_DETAIL_INLINE void switch_fibers(zoe_thread *thread, zoe_fiber handle, zoe_phase phase,
                                     bool is_ready) {
    zoe_thread_set_mode(ZOE_THREAD_BUSY);
    zoe_shadow_stack *shadow_stack = thread->shadow_stack;
    zoe_fiber_state *previous = shadow_stack->fiber;
    /* Before the first start there is no clock, and no zone that would need one. */
    uint64_t ticks =
        is_ready || thread->slot || phase == ZOE_PHASE_RECORDING ? zoe_read_ticks() : 0;
    zoe_fiber_state *next = find_suspended_fiber(handle);
    uint32_t suspended_count = 0;
    bool is_too_deep = false;
    if (previous) {
        accumulate_ticks(previous, &previous->ran_ticks, ticks);
        suspended_count = save_open_zones(thread, previous, ticks);
        is_too_deep = previous->dropped_zone_count;
        mark_suspended(previous);
    }
    if (next) {
        atomic_store_explicit(&next->live_handle, handle | RUNNING, memory_order_relaxed);
        accumulate_ticks(next, &next->waited_ticks, ticks);
    }
    shadow_stack->fiber = nullptr;
    if (!is_ready || !record_switch_fast_path(thread, suspended_count, next, ticks)) {
        record_switch_slow_path(thread, phase, suspended_count, next);
    }
    if (is_too_deep) {
        zoe_emit_diagnostic(
            ZOE_DIAGNOSTIC_TOO_DEEP, 0,
            zoe_slice_from_text("zoe_fiber_switch: the fiber has too many open zones to save",
                                ZOE_STRLEN));
    }
    if (handle && !next) {
        zoe_report_invalid_handle(
            "zoe_fiber_switch got a fiber that is destroyed, or running elsewhere");
    }
}

__attribute__((noinline)) static void switch_slow_path(zoe_thread *thread, zoe_fiber handle) {
    if (!zoe_may_enter(thread)) {
        return;
    }
    if (ensure_shadow_stack(thread)) {
        switch_fibers(thread, handle, zoe_get_phase_for_event(), false);
    } else {
        zoe_report_invalid_handle("zoe_fiber_switch: out of memory for the thread's shadow stack");
    }
}

void zoe_fiber_switch(zoe_fiber handle) {
    zoe_thread *thread = &zoe_detail_thread;
    const zoe_shadow_stack *shadow_stack = zoe_get_active_shadow_stack(thread);
    if (handle == (shadow_stack ? shadow_stack->fiber->handle : ZOE_NO_FIBER)) {
        return;
    }
    if (ZOE_DETAIL_LIKELY(thread->shadow_stack && zoe_is_ready(thread))) {
        switch_fibers(thread, handle, ZOE_PHASE_RECORDING, true);
    } else {
        switch_slow_path(thread, handle);
    }
}

void zoe_fiber_destroy(zoe_fiber handle) {
    const zoe_shadow_stack *shadow_stack = zoe_get_active_shadow_stack(&zoe_detail_thread);
    if (shadow_stack && shadow_stack->fiber->handle == handle) {
        zoe_fiber_switch(ZOE_NO_FIBER);
    }
    zoe_fiber_state *fiber = find_suspended_fiber(handle);
    if (!fiber || !atomic_compare_exchange_strong(&fiber->live_handle, &(uint32_t){handle}, 0)) {
        if (handle) {
            zoe_report_invalid_handle(
                "zoe_fiber_destroy got a fiber that is destroyed, or running elsewhere");
        }
        return;
    }
    for (size_t i = 0; i < fiber->zones->count; i++) {
        uint32_t site = zoe_get_fiber_zone_site(fiber->zones->items[i]);
        if (site) {
            zoe_emit_diagnostic(ZOE_DIAGNOSTIC_NEVER_ENDED, site, (zoe_slice){0});
        }
    }
    set_zone_count(fiber->zones, 0);
    zoe_mutex_lock(&pool.lock);
    fiber->next_free = pool.first_free;
    atomic_signal_fence(memory_order_seq_cst);
    pool.first_free = handle & INDEX_MASK;
    zoe_mutex_unlock(&pool.lock);
}

void zoe_fibers_leave_thread(void) {
    zoe_fiber_switch(ZOE_NO_FIBER);
    zoe_shadow_stack *shadow_stack = zoe_detail_thread.shadow_stack;
    zoe_detail_thread.shadow_stack = nullptr;
    zoe_os_release(shadow_stack, sizeof *shadow_stack);
}
