#include "core/os/isolation.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/os/cancellation.h"
#include "core/os/directory.h"
#include "core/os/error_state.h"
#include "core/os/linux/common.h"
#include "core/os/sanitizers.h"
#include "core/os/thread.h"

constexpr int64_t LONG_WAIT_NS = 3600 * ZOE_NS_PER_S;

/* A sanitizer writes its report to stderr from the thread that it concerns. */
#if defined(ZOE_SANITIZED)
#define FIRST_CLOSED_DESCRIPTOR (STDERR_FILENO + 1)
#else
#define FIRST_CLOSED_DESCRIPTOR 0
#endif

/* A raw system call, since ThreadSanitizer tracks descriptors by number, and would report a race
 * with an isolated thread that has the same number in its own table. */
zoe_exposed_handle zoe_os_expose_handle(zoe_handle handle) {
    struct stat status = {0};
    return zoe_is_valid_handle(handle) &&
                   syscall(SYS_fstat, zoe_linux_get_descriptor(handle), &status) == 0
               ? (zoe_exposed_handle){handle, status.st_dev, status.st_ino}
               : (zoe_exposed_handle){0};
}

zoe_handle zoe_os_validate_handle(const zoe_exposed_handle *exposed) {
    ZOE_PRESERVE_LAST_ERROR();
    zoe_exposed_handle current =
        zoe_os_expose_handle(exposed->inode ? exposed->handle : ZOE_NO_HANDLE);
    return current.inode && current.inode == exposed->inode && current.device == exposed->device
               ? exposed->handle
               : ZOE_NO_HANDLE;
}

void zoe_os_close_exposed_handle(zoe_exposed_handle *exposed) {
    zoe_os_close(zoe_os_validate_handle(exposed));
    *exposed = (zoe_exposed_handle){0};
}

zoe_exposed_handle zoe_os_reopen_handle(uint32_t thread, const zoe_exposed_handle *original) {
    ZOE_DISABLE_CANCELLATION();
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%u/fd/%d", thread,
             zoe_linux_get_descriptor(original->handle));
    int descriptor = zoe_linux_move_descriptor_high(open(path, O_RDWR | O_CLOEXEC));
    zoe_exposed_handle file = zoe_os_expose_handle(zoe_linux_wrap_descriptor(descriptor));
    if (file.inode != original->inode) {
        zoe_os_close_exposed_handle(&file);
    }
    return file;
}

typedef enum proxy_state {
    PROXY_IDLE,
    PROXY_HAS_CALL,
    PROXY_FINISHED
} proxy_state;

typedef struct zoe_isolated_task {
    void (*run)(void *argument);
    void *argument;
    int inherited_descriptor;
    int error;
    int placeholder_end;
    zoe_mutex caller_lock;
    void (*function)(const char *text); /* the call that the proxy thread is to make */
    const char *text;
    _Atomic uint32_t state;
} isolated_task;

static void set_state(isolated_task *task, proxy_state state) {
    atomic_store(&task->state, state);
    zoe_os_wake_all(&task->state);
}

static void wait_while_state(isolated_task *task, proxy_state state) {
    while (atomic_load(&task->state) == state) {
        zoe_os_wait(&task->state, state, LONG_WAIT_NS);
    }
}

void zoe_os_call_with_host_handles(void (*function)(const char *text), const char *text) {
    isolated_task *task = zoe_linux_isolated_task;
    if (!task) {
        function(text);
        return;
    }
    zoe_mutex_lock(&task->caller_lock);
    task->function = function;
    task->text = text;
    set_state(task, PROXY_HAS_CALL);
    wait_while_state(task, PROXY_HAS_CALL);
    zoe_mutex_unlock(&task->caller_lock);
}

/* From here on, descriptors are closed and copied by system call. A sanitizer that intercepts the
 * C library's functions would take them for the host's descriptors of the same numbers. */
static bool unshare_with_close_range(int inherited_descriptor) {
    unsigned first = (unsigned)ZOE_MAX(inherited_descriptor + 1, FIRST_CLOSED_DESCRIPTOR);
    return syscall(SYS_close_range, first, ~0U, CLOSE_RANGE_UNSHARE) == 0 &&
           (inherited_descriptor <= FIRST_CLOSED_DESCRIPTOR ||
            syscall(SYS_close_range, FIRST_CLOSED_DESCRIPTOR, inherited_descriptor - 1, 0) == 0);
}

/* Linux has close_range since 5.9. */
static bool unshare_and_close_each(int inherited_descriptor) {
    if (syscall(SYS_unshare, CLONE_FILES) != 0) {
        return false;
    }
    zoe_ids descriptors = zoe_os_list_ids("/proc/thread-self/fd");
    for (size_t i = 0; i <= descriptors.count; i++) {
        int descriptor =
            i < descriptors.count ? (int)descriptors.items[i] : 0; /* the list omits 0 */
        if (descriptor != inherited_descriptor && descriptor >= FIRST_CLOSED_DESCRIPTOR) {
            syscall(SYS_close, descriptor);
        }
    }
    zoe_array_free(&descriptors);
    return true;
}

/* Code of the host's runs on this thread too, such as its malloc, and uses the numbers of the
 * host's table. Those must give EBADF, and never reach one of the profiler's files. */
static void occupy_low_descriptors(int end) {
    long placeholder = syscall(SYS_openat, AT_FDCWD, "/dev/null", O_PATH | O_CLOEXEC);
    for (long descriptor = placeholder; descriptor >= 0 && descriptor + 1 < end;) {
        descriptor = syscall(SYS_fcntl, placeholder, F_DUPFD_CLOEXEC, 0);
    }
}

void zoe_os_apply_descriptor_limit(void) {
    isolated_task *task = zoe_linux_isolated_task;
    for (int end = zoe_linux_get_high_descriptor(); task->placeholder_end > end;) {
        int descriptor = --task->placeholder_end;
        long flags = syscall(SYS_fcntl, descriptor, F_GETFL);
        if (flags >= 0 && flags & O_PATH) {
            syscall(SYS_close, descriptor);
        }
    }
}

static void run_isolated_task(void *context) {
    isolated_task *task = context;
    if (unshare_with_close_range(task->inherited_descriptor) ||
        unshare_and_close_each(task->inherited_descriptor)) {
        task->placeholder_end = zoe_linux_get_high_descriptor();
        occupy_low_descriptors(task->placeholder_end);
        zoe_linux_isolated_task = task;
        task->run(task->argument);
    } else {
        task->error = errno;
    }
    set_state(task, PROXY_FINISHED);
}

bool zoe_os_run_isolated(const char *name, void (*run)(void *argument), void *argument,
                         zoe_handle inherited_handle) {
    isolated_task task = {run, argument, zoe_linux_get_descriptor(inherited_handle)};
    zoe_os_thread *thread = zoe_os_thread_start(name, run_isolated_task, &task);
    if (!thread) {
        return false;
    }
    /* Only this stack refers to it, and a forked child has no such thread. */
    zoe_sanitizer_ignore_leak(thread);
    for (wait_while_state(&task, PROXY_IDLE); atomic_load(&task.state) == PROXY_HAS_CALL;
         wait_while_state(&task, PROXY_IDLE)) {
        task.function(task.text);
        set_state(&task, PROXY_IDLE);
    }
    zoe_os_thread_join(thread);
    errno = task.error;
    return !task.error;
}
