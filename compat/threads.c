/* Thread names, fibers and locks. */
#include <stdatomic.h>

#include <zoe/jobs.h>
#include <zoe/locks.h>

#include "sites.h"

#include "core/base/allocator.h"

void ___tracy_set_thread_name(const char *name) {
    zoe_thread_name(name, ZOE_STRLEN);
}

/* A hash table keyed by name address. Tracy never destroys a fiber, so the table is insert-only and
 * needs no lock. */
typedef struct fiber_entry {
    uintptr_t address;
    zoe_fiber fiber;
    struct fiber_entry *next;
} fiber_entry;

/* A prime, since name addresses are often a power of two apart. */
constexpr size_t BUCKET_COUNT = 65521;
static _Atomic(fiber_entry *) buckets[BUCKET_COUNT];

static zoe_fiber get_fiber(const char *name) {
    _Atomic(fiber_entry *) *bucket = &buckets[(uintptr_t)name % BUCKET_COUNT];
    fiber_entry *first = atomic_load(bucket);
    for (const fiber_entry *entry = first; entry; entry = entry->next) {
        if (entry->address == (uintptr_t)name) {
            return entry->fiber;
        }
    }
    zoe_fiber fiber = zoe_fiber_create(name, ZOE_STRLEN);
    fiber_entry *new_entry = fiber == ZOE_NO_FIBER ? nullptr : zoe_allocate(sizeof *new_entry);
    if (new_entry) {
        *new_entry = (fiber_entry){(uintptr_t)name, fiber, first};
        while (!atomic_compare_exchange_weak(bucket, &new_entry->next, new_entry)) {
        }
    }
    return fiber;
}

void ___tracy_fiber_enter(const char *name) {
    zoe_fiber_switch(get_fiber(name));
}

void ___tracy_fiber_leave(void) {
    zoe_fiber_switch(ZOE_NO_FIBER);
}

/* The struct's address distinguishes mutexes that share a name. */
struct __tracy_lockable_context_data {
    _Atomic zoe_lock name;
};

TracyCLockCtx ___tracy_announce_lockable_ctx(const zoe_tracy_location *location) {
    location = location ? location : &(zoe_tracy_location){"lock"};
    TracyCLockCtx lock = zoe_allocate(sizeof *lock);
    if (lock) {
        atomic_init(&lock->name, zoe_tracy_create_site(location, ZOE_WAIT_WORK));
    }
    return lock;
}

void ___tracy_terminate_lockable_ctx(TracyCLockCtx lock) {
    zoe_deallocate(lock);
}

void ___tracy_custom_name_lockable_ctx(TracyCLockCtx lock, const char *name, size_t length) {
    if (lock) {
        lock->name = zoe_site_named(lock->name, name, length);
    }
}

int32_t ___tracy_before_lock_lockable_ctx(TracyCLockCtx lock) {
    if (lock) {
        zoe_lock_waiting(lock->name);
    }
    return true;
}

void ___tracy_after_lock_lockable_ctx(TracyCLockCtx lock) {
    if (lock) {
        zoe_lock_acquired(lock->name, (uintptr_t)lock, ZOE_LOCK_WAITED);
    }
}

void ___tracy_after_try_lock_lockable_ctx(TracyCLockCtx lock, int32_t acquired) {
    if (lock && acquired) {
        zoe_lock_acquired(lock->name, (uintptr_t)lock, 0);
    }
}

void ___tracy_after_unlock_lockable_ctx(TracyCLockCtx lock) {
    if (lock) {
        zoe_lock_released(lock->name, (uintptr_t)lock);
    }
}

/* Nothing to do: the acquire record already identifies its zone. */
void ___tracy_mark_lockable_ctx(TracyCLockCtx lock, const zoe_tracy_location *location) {
}
