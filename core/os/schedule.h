/* Scheduler statistics of this process's threads. They need no privileges. */
#ifndef ZOE_OS_SCHEDULE_H
#define ZOE_OS_SCHEDULE_H

#include <stdint.h>

#include "core/os/isolation.h"

/* Totals since the thread began. */
typedef struct zoe_thread_times {
    uint64_t running_ns;
    uint64_t preempted_ns; /* ready to run, but waiting for a CPU */
    uint64_t major_faults;
} zoe_thread_times;

/* These take a few microseconds, allocate nothing and preserve the last error. They return false if
 * the thread has exited or the system has no such statistics. Opening a file is most of the cost,
 * so the first retains one in `cached_file`, which may be nullptr and belongs to the calling
 * thread. */
bool zoe_os_read_own_thread_times(zoe_exposed_handle *cached_file, zoe_thread_times *times);
bool zoe_os_read_thread_times(uint32_t thread, zoe_thread_times *times);

/* 0 unless `thread` is a live thread of this process. */
uint64_t zoe_os_get_thread_cpu_ns(uint32_t thread);
/* The clock of a thread's CPU time, as a clockid_t. */
int zoe_os_get_thread_clock(uint32_t thread);

#endif
