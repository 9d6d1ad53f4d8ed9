/* The locks and the waiting of core/os/thread.h. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/os/error_state.h"
#include "core/os/linux/common.h"
#include "core/os/sanitizers.h"
#include "core/os/thread.h"

enum {
    UNLOCKED,
    LOCKED,
    CONTENDED
};

/* Returns 0 or an errno, and preserves errno. */
static int call_futex(_Atomic uint32_t *word, int operation, uint32_t value,
                      const struct timespec *timeout) {
    ZOE_PRESERVE_LAST_ERROR();
    return syscall(SYS_futex, word, operation, value, timeout, nullptr, 0) < 0 ? errno : 0;
}

bool zoe_mutex_try_lock(zoe_mutex *mutex) {
    bool is_locked = atomic_compare_exchange_strong(&mutex->state, &(uint32_t){UNLOCKED}, LOCKED);
    if (is_locked) {
        zoe_sanitizer_acquire(mutex);
    }
    return is_locked;
}

void zoe_mutex_lock(zoe_mutex *mutex) {
    if (zoe_mutex_try_lock(mutex)) {
        return;
    }
    while (atomic_exchange(&mutex->state, CONTENDED) != UNLOCKED) {
        call_futex(&mutex->state, FUTEX_WAIT_PRIVATE, CONTENDED, nullptr);
    }
    zoe_sanitizer_acquire(mutex);
}

void zoe_mutex_unlock(zoe_mutex *mutex) {
    zoe_sanitizer_release(mutex);
    if (atomic_exchange(&mutex->state, UNLOCKED) == CONTENDED) {
        call_futex(&mutex->state, FUTEX_WAKE_PRIVATE, 1, nullptr);
    }
}

bool zoe_priority_mutex_lock(zoe_priority_mutex *mutex) {
    uint32_t thread = zoe_os_get_thread_id();
    if ((atomic_load(&mutex->owner) & FUTEX_TID_MASK) == thread) {
        return false;
    }
    while (!atomic_compare_exchange_strong(&mutex->owner, &(uint32_t){0}, thread) &&
           call_futex(&mutex->owner, FUTEX_LOCK_PI_PRIVATE, 0, nullptr) != 0) {
        /* The kernel has no priority inheritance, or the owner is exiting. */
        zoe_os_sleep(ZOE_NS_PER_MS / 10);
    }
    zoe_sanitizer_acquire(mutex);
    return true;
}

void zoe_priority_mutex_unlock(zoe_priority_mutex *mutex) {
    zoe_sanitizer_release(mutex);
    uint32_t thread = atomic_load(&mutex->owner) & FUTEX_TID_MASK;
    if (!atomic_compare_exchange_strong(&mutex->owner, &thread, 0)) {
        call_futex(&mutex->owner, FUTEX_UNLOCK_PI_PRIVATE, 0, nullptr);
    }
}

void zoe_os_run_once(zoe_once *once, void (*initialize)(void)) {
    static_assert(PTHREAD_ONCE_INIT == 0);
    pthread_once(&once->state, initialize);
}

void zoe_os_wait(_Atomic uint32_t *word, uint32_t expected, int64_t timeout_ns) {
    struct timespec timeout = zoe_linux_timespec_from_ns(timeout_ns);
    call_futex(word, FUTEX_WAIT_PRIVATE, expected, &timeout);
}

void zoe_os_wake_all(_Atomic uint32_t *word) {
    call_futex(word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr);
}
