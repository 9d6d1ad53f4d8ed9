/* Descriptors that the host cannot reach. A host may close or replace any entry of its descriptor
 * table at any time, so the profiler opens its files and sockets on threads that have a table of
 * their own. A forked child and a new program inherit none of those. */
#ifndef ZOE_OS_ISOLATION_H
#define ZOE_OS_ISOLATION_H

#include <stdint.h>

#include "core/os/handle.h"

/* A descriptor in the host's table, with the identity of its file. A zeroed one is none. */
typedef struct zoe_exposed_handle {
    zoe_handle handle;
    uint64_t device;
    uint64_t inode;
} zoe_exposed_handle;

/* Any thread may call these three, also in a signal handler. `handle` may be ZOE_NO_HANDLE. */
zoe_exposed_handle zoe_os_expose_handle(zoe_handle handle);
/* The descriptor, or ZOE_NO_HANDLE if it no longer refers to that file in the calling thread's
 * table. */
zoe_handle zoe_os_validate_handle(const zoe_exposed_handle *exposed);
/* Closes it if it is still valid, and zeroes `exposed`. */
void zoe_os_close_exposed_handle(zoe_exposed_handle *exposed);
/* Opens, in the calling thread's table, the file that the isolated `thread` has as `original`. */
zoe_exposed_handle zoe_os_reopen_handle(uint32_t thread, const zoe_exposed_handle *original);

/* Runs `run` on a new thread, "zoe:NAME", and returns once it has ended. That thread's table holds
 * only a copy of `inherited_handle`, which may be ZOE_NO_HANDLE, and threads that it starts share
 * the table.
 *
 * The caller must be a thread of zoe_os_thread_start. It keeps the host's table alive, and logs
 * for the isolated threads. False, with the last error set, if `run` could not be run. */
bool zoe_os_run_isolated(const char *name, void (*run)(void *argument), void *argument,
                         zoe_handle inherited_handle);
/* Calls `function(text)` on a thread that has the host's table, and returns once it has returned.
 * Any thread may call it. */
void zoe_os_call_with_host_handles(void (*function)(const char *text), const char *text);
/* The low numbers of that table are reserved. If the host has lowered RLIMIT_NOFILE since, this
 * frees some below the new limit. Only `run` may call it, before it opens files. */
void zoe_os_apply_descriptor_limit(void);

#endif
