#include "core/os/credentials.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/os/error_state.h"
#include "core/os/thread.h"

/* The effective CAP_SETUID and CAP_SETGID bits, or -1. A `thread` of 0 is the calling one. */
static int get_id_capabilities(uint32_t thread) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, (int)thread};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capget, &header, sets) == 0
               ? (int)(sets[0].effective & (1u << CAP_SETUID | 1u << CAP_SETGID))
               : -1;
}

/* The id may be from a parent process, or from the /proc of another PID namespace. */
static bool has_other_capabilities(uint32_t thread) {
    return thread && get_id_capabilities(thread) != get_id_capabilities(0) &&
           syscall(SYS_tgkill, getpid(), thread, 0) == 0;
}

/* A signal handler may change an id, so it cannot use opendir, which calls malloc. */
bool zoe_os_do_capabilities_differ(void) {
    ZOE_PRESERVE_LAST_ERROR();
    bool differ = zoe_os_any_profiler_thread_matches(has_other_capabilities);
    long directory =
        syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0) {
        return differ;
    }
    alignas(struct dirent64) char entries[1024] = {0};
    for (long size; (size = syscall(SYS_getdents64, directory, entries, sizeof entries)) > 0;) {
        for (long offset = 0; offset < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + offset);
            differ |= has_other_capabilities((uint32_t)strtoul(entry->d_name, nullptr, 10));
            offset += entry->d_reclen;
        }
    }
    syscall(SYS_close, directory);
    return differ;
}
