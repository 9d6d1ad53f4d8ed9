#include "core/os/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/array.h"
#include "core/os/cancellation.h"
#include "core/os/error_state.h"
#include "core/os/linux/common.h"

/* Above the descriptors that shells use, and below FD_SETSIZE. */
#define HIGH_DESCRIPTOR 512

int zoe_os_disable_cancellation(void) {
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    return state;
}

void zoe_os_restore_cancellation(const int *state) {
    pthread_setcancelstate(*state, nullptr);
}

zoe_handle zoe_linux_close_with_error(int descriptor, int error) {
    zoe_os_close(zoe_linux_wrap_descriptor(descriptor));
    errno = error;
    return ZOE_NO_HANDLE;
}

int zoe_linux_get_high_descriptor(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    return (int)ZOE_MIN(limit.rlim_cur / 2, HIGH_DESCRIPTOR);
}

int zoe_linux_move_descriptor_high(int descriptor) {
    int lowest = descriptor < 0 ? descriptor : zoe_linux_get_high_descriptor();
    if (descriptor >= lowest) {
        return descriptor;
    }
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, lowest);
    if (moved < 0 && descriptor > STDERR_FILENO) {
        return descriptor;
    }
    zoe_linux_close_with_error(descriptor, errno);
    return moved;
}

zoe_handle zoe_os_create_capture(const char *path, bool overwrite) {
    /* O_NONBLOCK: opening a pipe that nobody reads would never return. */
    int descriptor = zoe_linux_move_descriptor_high(
        open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK, 0666));
    if (descriptor < 0) {
        return ZOE_NO_HANDLE;
    }
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        return zoe_linux_close_with_error(descriptor, errno);
    }
    if (!S_ISREG(status.st_mode)) {
        return zoe_linux_wrap_descriptor(descriptor);
    }
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        return zoe_linux_close_with_error(descriptor, EBUSY);
    }
    /* The size is reliable only now that the lock is held. */
    if (fstat(descriptor, &status) != 0 || (overwrite && ftruncate(descriptor, 0) != 0)) {
        return zoe_linux_close_with_error(descriptor, errno);
    }
    return status.st_size > 0 && !overwrite ? zoe_linux_close_with_error(descriptor, EEXIST)
                                            : zoe_linux_wrap_descriptor(descriptor);
}

/* Returns 0 or an errno. */
static int write_all(int descriptor, zoe_slice bytes) {
    for (size_t offset = 0; offset < bytes.size;) {
        ssize_t written = write(descriptor, bytes.data + offset, bytes.size - offset);
        if (written >= 0) {
            offset += (size_t)written;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return errno;
        }
    }
    return 0;
}

/* A broken pipe and the file size limit each raise a signal that would kill the host, so the write
 * runs with both blocked, and then consumes the signal that it raised. */
bool zoe_os_write(zoe_handle handle, zoe_slice bytes) {
    ZOE_DISABLE_CANCELLATION();
    sigset_t signals, previous, pending;
    sigemptyset(&signals);
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, &previous);
    sigpending(&pending);
    int error = write_all(zoe_linux_get_descriptor(handle), bytes);
    int raised_signal = error == EPIPE ? SIGPIPE : error == EFBIG ? SIGXFSZ : 0;
    if (raised_signal && !sigismember(&pending, raised_signal)) {
        sigemptyset(&signals);
        sigaddset(&signals, raised_signal);
        sigtimedwait(&signals, nullptr, &(struct timespec){0});
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
    if (error) {
        errno = error;
    }
    return !error;
}

void zoe_os_close(zoe_handle handle) {
    ZOE_DISABLE_CANCELLATION();
    if (zoe_is_valid_handle(handle)) {
        close(zoe_linux_get_descriptor(handle));
    }
}

void zoe_os_remove(const char *path) {
    unlink(path);
}

void zoe_os_read_text(const char *path, char *text, size_t size) {
    ZOE_DISABLE_CANCELLATION();
    size_t length = 0;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    while (descriptor >= 0 && length + 1 < size) {
        ssize_t count = read(descriptor, text + length, size - 1 - length);
        if (count <= 0) {
            break;
        }
        length += (size_t)count;
    }
    text[length] = '\0';
    zoe_os_close(zoe_linux_wrap_descriptor(descriptor));
}

/* If the program starts with stderr closed, that number goes to the next file that it opens. */
static bool started_without_stderr;

__attribute__((constructor(101))) static void check_stderr(void) {
    ZOE_PRESERVE_LAST_ERROR();
    started_without_stderr = fcntl(STDERR_FILENO, F_GETFD) < 0;
}

void zoe_os_write_stderr(zoe_slice bytes) {
    if (!started_without_stderr) {
        zoe_os_write(zoe_linux_wrap_descriptor(STDERR_FILENO), bytes);
    }
}
