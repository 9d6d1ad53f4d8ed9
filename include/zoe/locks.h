/* Zoetrope: who waited for a lock, and who held it.
 *
 *     if (try_lock(mutex)) {
 *         zoe_lock_acquired(lock, (uintptr_t)mutex, 0);
 *     } else {
 *         zoe_lock_waiting(lock);
 *         take_lock(mutex);
 *         zoe_lock_acquired(lock, (uintptr_t)mutex, ZOE_LOCK_WAITED);
 *     }
 *     ...
 *     zoe_lock_released(lock, (uintptr_t)mutex);
 *     unlock(mutex);
 *
 * In C++, zoe_lockable<std::mutex> does this. The rules at the top of <zoe/zoe.h> apply. */
#ifndef ZOE_LOCKS_H
#define ZOE_LOCKS_H

#include "zoe.h"

ZOE_DECLARATIONS_BEGIN

/* The name under which one mutex is reported, or many of a kind. It is a site with ZOE_WAIT_WORK,
 * so zoe_site_create can create one that has a source location. None needs destroying. */
typedef zoe_site zoe_lock;

enum {
    ZOE_LOCK_SHARED = 1, /* as one of several readers */
    ZOE_LOCK_WAITED = 2, /* after zoe_lock_waiting, whose zone this ends */
};

ZOE_API zoe_lock zoe_lock_create(const char *name, size_t length) ZOE_IF_DISABLED(0);

/* Begins a zone named after the lock. If the wait times out, end the zone with zoe_end. */
ZOE_API void zoe_lock_waiting(zoe_lock lock) ZOE_IF_DISABLED();
/* `mutex` distinguishes the mutexes that share `lock`; use its address. It may be recursive. */
ZOE_API void zoe_lock_acquired(zoe_lock lock, uint64_t mutex, uint32_t flags) ZOE_IF_DISABLED();
/* Call it just before unlocking. */
ZOE_API void zoe_lock_released(zoe_lock lock, uint64_t mutex) ZOE_IF_DISABLED();

ZOE_DECLARATIONS_END

#if defined(__cplusplus)
extern "C++" {

/* A mutex that records its waits and holds, for std::lock_guard, std::shared_lock and
 * std::condition_variable_any. Only the members that are used need to exist in `Mutex`. */
template <typename Mutex> class zoe_lockable {
  public:
    explicit zoe_lockable(const char *name) : lock_(zoe_lock_create(name, ZOE_STRLEN)) {
    }
    explicit zoe_lockable(zoe_lock name) : lock_(name) {
    }

    /* Must not be called while another thread uses the mutex. */
    void rename(const char *name, size_t length) {
        lock_ = zoe_site_named(lock_, name, length);
    }

    void lock() {
        if (!try_lock()) {
            acquire_after_waiting(0, [this] { mutex_.lock(); });
        }
    }
    bool try_lock() {
        return mutex_.try_lock() && (zoe_lock_acquired(lock_, get_id(), 0), true);
    }
    void unlock() {
        zoe_lock_released(lock_, get_id());
        mutex_.unlock();
    }

    void lock_shared() {
        if (!try_lock_shared()) {
            acquire_after_waiting(ZOE_LOCK_SHARED, [this] { mutex_.lock_shared(); });
        }
    }
    bool try_lock_shared() {
        return mutex_.try_lock_shared() &&
               (zoe_lock_acquired(lock_, get_id(), ZOE_LOCK_SHARED), true);
    }
    void unlock_shared() {
        zoe_lock_released(lock_, get_id());
        mutex_.unlock_shared();
    }

  private:
    /* Ends the zone of a wait if an exception is thrown. */
    struct wait_guard {
        bool armed;
        ~wait_guard() {
            if (armed) {
                zoe_end();
            }
        }
    };

    template <typename Acquire> void acquire_after_waiting(uint32_t flags, Acquire acquire) {
        zoe_lock_waiting(lock_);
        wait_guard guard{true};
        acquire();
        guard.armed = false;
        zoe_lock_acquired(lock_, get_id(), flags | ZOE_LOCK_WAITED);
    }
    uint64_t get_id() const {
        return reinterpret_cast<uintptr_t>(&mutex_);
    }

    Mutex mutex_;
    zoe_lock lock_;
};
}
#endif

#endif
