/* Information about another process, from /proc and pidfds. Any thread may call these. */
#ifndef ZOE_TOOL_RECORD_LINUX_PROC_H
#define ZOE_TOOL_RECORD_LINUX_PROC_H

#include <stdint.h>
#include <sys/types.h>

#include "core/os/directory.h"
#include "core/os/handle.h"

typedef struct zoe_proc_stat {
    char name[16];
    pid_t parent;
    bool exiting;          /* its main thread has begun to exit */
    bool dead;             /* a zombie whose threads have all exited */
    int wait_status;       /* once it is exiting */
    bool ignores_children; /* so their resource usage is never added to its own */
    uint64_t start_time;   /* distinguishes it from a later process with that pid */
    uint64_t reaped_cpu_ns;
    bool stopped;         /* by a signal, and not by a debugger */
    bool handles_suspend; /* it catches or ignores SIGTSTP */
    uint64_t thread_count;
    uint64_t arguments_start; /* an address in the process; 0 if access is denied */
    uint64_t arguments_end;
} zoe_proc_stat;

/* As zoe_os_read_text, for /proc/`pid`/`name`. */
void zoe_proc_read_text(pid_t pid, const char *name, char *text, size_t size);
/* False if there is no such process. */
bool zoe_proc_read_stat(pid_t pid, zoe_proc_stat *stat);
/* The number after `label` in `text`, or 0. */
uint64_t zoe_proc_parse_field(const char *text, const char *label);
/* The caller frees the list. */
[[nodiscard]] zoe_ids zoe_proc_list_threads(pid_t pid);
/* Whether the name of `thread` starts with `prefix`. */
bool zoe_proc_has_thread_prefix(pid_t pid, pid_t thread, const char *prefix);

/* The pid at the other end of a local socket, as this process sees it, or 0. */
pid_t zoe_proc_get_peer_pid(zoe_handle socket);
/* A pidfd for that process, which the caller closes; ZOE_NO_HANDLE before Linux 6.5. */
[[nodiscard]] zoe_handle zoe_proc_open_peer_pidfd(zoe_handle socket);
/* A program's socket closes with its drain thread, which may be before /proc shows the process as
 * exiting. This waits up to 500 ms for that, unless `pid` no longer maps the file `queue_inode`, as
 * after exec. */
void zoe_proc_wait_for_exit(pid_t pid, uint64_t queue_inode);
/* The wait status of a process that is exiting or has exited, whichever process is its parent.
 * False if it is still running, or its parent has reaped it and the kernel is older than 6.15. */
bool zoe_proc_get_wait_status(pid_t pid, zoe_handle pidfd, int *wait_status);

#endif
