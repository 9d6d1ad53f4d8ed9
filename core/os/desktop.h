/* What the viewer's server needs from the system. It is for the zoe command, never for a profiled
 * program: it starts processes and handles signals. Any thread may call these. */
#ifndef ZOE_CORE_OS_DESKTOP_H
#define ZOE_CORE_OS_DESKTOP_H

#include <stddef.h>
#include <stdint.h>

#include "core/os/socket.h"

/* Opens `url` in the default browser, which Ctrl-C in this terminal does not reach. Returns the id
 * of a child process to reap, or 0 if there is none, as on a machine with no display. */
[[nodiscard]] uint32_t zoe_os_open_browser(const char *url);
/* Releases the child `process_id` if it has exited, and returns whether it has. It never waits. */
[[nodiscard]] bool zoe_os_try_reap_child(uint32_t process_id);

/* After this call, Ctrl-C and a termination request set a flag and do not end the process. */
void zoe_os_catch_stop_requests(void);
bool zoe_os_is_stop_requested(void);

/* Keeps the calling thread from preempting other threads when it wakes. */
void zoe_os_set_batch_scheduling(void);

/* Fills `bytes` with at most 256 cryptographically secure bytes. Failure sets the last error. */
[[nodiscard]] bool zoe_os_generate_secure_bytes(void *bytes, size_t size);

/* 127.0.0.1:`port`, where 0 means any free port. Its `storage` is a socket address. */
zoe_address zoe_os_make_loopback_address(uint16_t port);

/* The part of `path` after its last directory separator. It points into `path`. */
const char *zoe_os_get_base_name(const char *path);

/* A reader-writer lock on which a waiting writer blocks new readers. It is not recursive. */
typedef struct zoe_rwlock zoe_rwlock;

/* Returns nullptr, and sets the last error, on failure. */
[[nodiscard]] zoe_rwlock *zoe_rwlock_create(void);
/* It accepts nullptr. */
void zoe_rwlock_destroy(zoe_rwlock *lock);
void zoe_rwlock_lock_shared(zoe_rwlock *lock);
void zoe_rwlock_unlock_shared(zoe_rwlock *lock);
void zoe_rwlock_lock_exclusive(zoe_rwlock *lock);
void zoe_rwlock_unlock_exclusive(zoe_rwlock *lock);

#endif
