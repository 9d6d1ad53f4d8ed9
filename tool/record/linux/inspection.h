/* Determines from /proc whether a descendant has events to send. For zoe's main thread. */
#ifndef ZOE_TOOL_RECORD_LINUX_INSPECTION_H
#define ZOE_TOOL_RECORD_LINUX_INSPECTION_H

#include "tool/record/linux/environment.h"
#include "tool/record/linux/executable.h"
#include "tool/record/linux/proc.h"

/* It describes one process from one exec to the next, and starts zeroed. */
typedef struct zoe_inspection {
    uid_t user; /* the effective uid */
    bool has_profiler;
    /* It has several threads and an unreadable memory map, so it may be using a GPU. */
    bool is_opaque;
    zoe_injection_error injection_error;
    struct {
        bool is_bypassed;             /* the process uses that API without zoe's library */
        const char *removed_variable; /* static, or nullptr */
    } injections[ZOE_INJECTION_COUNT];

    uint64_t library_kib;
    uint64_t thread_count;
    uint32_t thread_scans_left;
} zoe_inspection;

/* Updates `inspection`. `stat` is recent, and of a process that is not exiting. The expensive files
 * are read only after the process has loaded a library or started a thread. */
void zoe_inspect_process(zoe_inspection *inspection, pid_t pid, const zoe_proc_stat *stat);

#endif
