#undef _FORTIFY_SOURCE
#include "tests/faults/fault_injector.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

static const char *_Atomic enabled_kind;
static const char *_Atomic first_failed_function;
static long first_call, last_call;
static atomic_long call_count;
static thread_local bool is_exempt;

void fault_injector_enable(const char *kind, long first, long last) {
    first_call = first;
    last_call = last;
    enabled_kind = kind;
}

const char *fault_injector_disable(void) {
    enabled_kind = nullptr;
    return first_failed_function;
}

static bool should_fail(const char *kind, const char *function, int error) {
    const char *enabled = enabled_kind;
    long number = enabled && !is_exempt && strcmp(enabled, kind) == 0 ? ++call_count : 0;
    if (!number || number < first_call || number > last_call) {
        return false;
    }
    atomic_compare_exchange_strong(&first_failed_function, &(const char *){nullptr}, function);
    errno = error;
    return true;
}

/* NOLINTBEGIN: these repeat the library's declarations, with other names for the parameters. */
#define INTERPOSE(type, function, parameters, arguments, condition, failure)      \
    __attribute__((visibility("default"))) type function parameters {             \
        static type(*_Atomic real) parameters;                                    \
        if (!real) {                                                              \
            real = __extension__(type(*) parameters) dlsym(RTLD_NEXT, #function); \
        }                                                                         \
        return (condition) ? (failure) : real arguments;                          \
    }

#define MEMORY_FAULT should_fail("memory", __func__, ENOMEM)
INTERPOSE(void *, malloc, (size_t size), (size), MEMORY_FAULT, nullptr)
INTERPOSE(void *, calloc, (size_t count, size_t size), (count, size), MEMORY_FAULT, nullptr)
INTERPOSE(void *, realloc, (void *block, size_t size), (block, size), MEMORY_FAULT, nullptr)
INTERPOSE(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
          (at, size, access, flags, file, offset), MEMORY_FAULT, MAP_FAILED)
INTERPOSE(int, mprotect, (void *at, size_t size, int access), (at, size, access), MEMORY_FAULT, -1)
INTERPOSE(int, memfd_create, (const char *name, unsigned flags), (name, flags), MEMORY_FAULT, -1)

#define FILE_FAULT should_fail("file", __func__, ENOSPC)
INTERPOSE(ssize_t, write, (int file, const void *bytes, size_t size), (file, bytes, size),
          file > STDERR_FILENO && FILE_FAULT, -1)
INTERPOSE(int, ftruncate, (int file, off_t size), (file, size), FILE_FAULT, -1)

__attribute__((visibility("default"))) int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return should_fail("file", __func__, EMFILE) ? -1 : openat(AT_FDCWD, path, flags, mode);
}

#define SOCKET_FAULT should_fail("socket", __func__, ENOBUFS)
INTERPOSE(int, socket, (int domain, int type, int protocol), (domain, type, protocol), SOCKET_FAULT,
          -1)
INTERPOSE(int, listen, (int handle, int backlog), (handle, backlog), SOCKET_FAULT, -1)
INTERPOSE(ssize_t, sendmsg, (int handle, const struct msghdr *message, int flags),
          (handle, message, flags), SOCKET_FAULT, -1)
INTERPOSE(ssize_t, recvmsg, (int handle, struct msghdr *message, int flags),
          (handle, message, flags), SOCKET_FAULT, -1)

/* The library declares addresses as transparent unions, which ISO C does not know. */
#pragma GCC diagnostic ignored "-Wpedantic"
INTERPOSE(int, bind, (int handle, __CONST_SOCKADDR_ARG address, socklen_t size),
          (handle, address, size), SOCKET_FAULT, -1)
INTERPOSE(int, connect, (int handle, __CONST_SOCKADDR_ARG address, socklen_t size),
          (handle, address, size), SOCKET_FAULT, -1)
INTERPOSE(int, accept4, (int handle, __SOCKADDR_ARG address, socklen_t *size, int flags),
          (handle, address, size, flags), SOCKET_FAULT, -1)

INTERPOSE(int, pthread_create,
          (pthread_t * thread, const pthread_attr_t *options, void *(*run)(void *), void *argument),
          (thread, options, run, argument), should_fail("thread", __func__, EAGAIN), EAGAIN)

/* AddressSanitizer calls this when a thread starts, and aborts if an allocation in it fails. */
__attribute__((visibility("default"))) int pthread_getattr_np(pthread_t thread,
                                                              pthread_attr_t *options) {
    is_exempt = true;
    int (*real)(pthread_t, pthread_attr_t *) =
        (int (*)(pthread_t, pthread_attr_t *))dlsym(RTLD_NEXT, __func__);
    int result = real(thread, options);
    is_exempt = false;
    return result;
}
/* NOLINTEND */
