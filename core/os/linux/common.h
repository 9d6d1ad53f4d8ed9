/* What the files of this directory share. */
#ifndef ZOE_CORE_OS_LINUX_COMMON_H
#define ZOE_CORE_OS_LINUX_COMMON_H

#include <time.h>

#include "core/base/bytes.h"
#include "core/os/clock.h"
#include "core/os/linux/descriptor.h"

/* The task of zoe_os_run_isolated that the calling thread belongs to, or nullptr on a thread that
 * has the host's descriptor table. */
extern thread_local struct zoe_isolated_task *zoe_linux_isolated_task;

/* The first descriptor above those that a host is likely to use. */
int zoe_linux_get_high_descriptor(void);
/* Moves a new descriptor to a high number, since a host may dup2 over a low one, or reopen a closed
 * standard stream. It returns -1 for -1. */
int zoe_linux_move_descriptor_high(int descriptor);
/* Closes `descriptor`, sets errno to `error` and returns ZOE_NO_HANDLE. */
zoe_handle zoe_linux_close_with_error(int descriptor, int error);

static inline struct timespec zoe_linux_timespec_from_ns(int64_t ns) {
    ns = ns < 0 ? 0 : ns;
    return (struct timespec){.tv_sec = ns / ZOE_NS_PER_S, .tv_nsec = ns % ZOE_NS_PER_S};
}

#endif
