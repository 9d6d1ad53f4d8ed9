/* The kernel lets only a single-threaded process enter a user or mount namespace, and the probes
 * start the profiler's threads in unmodified programs. These wrappers stop those threads during the
 * call. Each library that starts the profiler implicitly links them. */
#include <errno.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/client/emit.h"

#if !defined(ZOE_BUILDING_STATIC)

#define EXPORTED __attribute__((visibility("default")))
#define SINGLE_THREAD_FLAGS (CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM)

typedef struct system_call {
    long number;
    int arguments[2];
    int error;
} system_call;

/* False if it failed in a way that a second thread can cause. */
static bool try_call(void *context) {
    system_call *call = context;
    call->error = syscall(call->number, call->arguments[0], call->arguments[1]) == 0 ? 0 : errno;
    return call->error != EINVAL && call->error != EUSERS;
}

static int make_call(system_call call) {
    int saved_errno = errno;
    if (!try_call(&call)) {
        zoe_run_single_threaded(try_call, &call);
    }
    errno = call.error ? call.error : saved_errno;
    return call.error ? -1 : 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's are reserved names */

/* The other flags come second, since no thread can be created after CLONE_NEWPID. */
EXPORTED int unshare(int flags) {
    int first_flags = flags & SINGLE_THREAD_FLAGS;
    if (first_flags && make_call((system_call){SYS_unshare, {first_flags}}) != 0) {
        return -1;
    }
    return (int)syscall(SYS_unshare, flags & ~first_flags);
}

EXPORTED int setns(int handle, int type) {
    return make_call((system_call){SYS_setns, {handle, type}});
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

#endif
