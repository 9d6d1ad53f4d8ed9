/* A process with all its descendants, including orphans, and their resource usage. One thread at a
 * time may use it. */
#ifndef ZOE_TOOL_RECORD_LINUX_PROCESS_TREE_H
#define ZOE_TOOL_RECORD_LINUX_PROCESS_TREE_H

#include <sys/resource.h>

#include "core/base/array.h"
#include "core/base/map.h"
#include "tool/record/linux/proc.h"

typedef enum zoe_resource {
    ZOE_CPU_NS,
    ZOE_BYTES_READ, /* from storage, not from the page cache */
    ZOE_BYTES_WRITTEN,
    ZOE_RESOURCE_COUNT
} zoe_resource;

typedef struct zoe_tree_process {
    pid_t pid;
    zoe_proc_stat stat;
    bool reaped; /* by this process, so `used` is final */
    bool has_exited;
    uint64_t used[ZOE_RESOURCE_COUNT];      /* by it and the children that it has reaped */
    uint64_t accounted[ZOE_RESOURCE_COUNT]; /* the part of `used` that is in the tree's totals */
} zoe_tree_process;

typedef struct zoe_process_tree {
    uint64_t used[ZOE_RESOURCE_COUNT]; /* since it was opened, by members past and present */
    size_t live_count;
    ZOE_ARRAY(zoe_tree_process) members; /* parents before their children */

    pid_t parent_pid; /* a non-member whose children are members, or 0 */
    zoe_map unrelated_pids;
    zoe_map thread_times;
} zoe_process_tree;

/* Starts with the running process `root`. */
void zoe_process_tree_open(zoe_process_tree *tree, pid_t root);
/* The children that this process starts from now on. It adopts their orphans, and must reap them.
 */
void zoe_process_tree_open_for_children(zoe_process_tree *tree);
/* Excludes `pid`, a helper process of zoe that was started after the last refresh. */
void zoe_process_tree_exclude(zoe_process_tree *tree, pid_t pid);
void zoe_process_tree_close(zoe_process_tree *tree);

/* Adds new members, removes those that have exited, and updates the totals. */
void zoe_process_tree_refresh(zoe_process_tree *tree);
/* Stores the final `usage` that wait4 returned for `pid`, a child of this process. */
void zoe_process_tree_set_reaped(zoe_process_tree *tree, pid_t pid, const struct rusage *usage);
/* nullptr for a process that was no member at the last refresh. */
zoe_tree_process *zoe_process_tree_find(const zoe_process_tree *tree, pid_t pid);

/* Resident bytes. Pages that members share count once for each. */
uint64_t zoe_process_tree_get_resident_bytes(const zoe_process_tree *tree);
/* The threads that have run since the previous call. */
uint64_t zoe_process_tree_count_active_threads(zoe_process_tree *tree);

#endif
