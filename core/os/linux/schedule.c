#include "core/os/schedule.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "core/os/cancellation.h"
#include "core/os/clock.h"
#include "core/os/error_state.h"
#include "core/os/file.h"
#include "core/os/linux/common.h"
#include "core/os/sanitizers.h"

#define OWN_SCHEDSTAT "/proc/thread-self/schedstat"

/* The kernel's encoding, which pthread_getcpuclockid uses too, but that needs a pthread_t. */
int zoe_os_get_thread_clock(uint32_t thread) {
    return (int)(~thread << 3 | 6);
}

/* schedstat has the running time too, but only as of the last tick. */
static bool read_running_time(clockid_t clock, uint64_t *running_ns) {
    struct timespec time;
    if (clock_gettime(clock, &time) != 0) {
        return false;
    }
    *running_ns = (uint64_t)(time.tv_sec * ZOE_NS_PER_S + time.tv_nsec);
    return true;
}

uint64_t zoe_os_get_thread_cpu_ns(uint32_t thread) {
    ZOE_PRESERVE_LAST_ERROR();
    uint64_t running_ns = 0;
    if (thread) {
        read_running_time(zoe_os_get_thread_clock(thread), &running_ns);
    }
    return running_ns;
}

/* The number that follows `spaces` spaces. */
static bool parse_field(const char *text, int spaces, uint64_t *value) {
    for (; text && *text && spaces > 0; spaces--) {
        text = strchr(text + 1, ' ');
    }
    *value = text ? strtoull(text, nullptr, 10) : 0;
    return text && *text;
}

static bool read_preempted_time(int descriptor, const char *path, uint64_t *preempted_ns) {
    char text[96] = "";
    /* A raw system call, for the reason given at zoe_os_expose_handle. */
    if (descriptor < 0 || syscall(SYS_pread64, descriptor, text, sizeof text - 1, 0L) <= 0) {
        zoe_os_read_text(path, text, sizeof text);
    }
    zoe_sanitizer_mark_initialized(text, sizeof text);
    return parse_field(text, 1, preempted_ns);
}

static int open_cached_file(zoe_exposed_handle *cached_file) {
    int descriptor = zoe_linux_get_descriptor(zoe_os_validate_handle(cached_file));
    if (descriptor < 0) {
        descriptor = zoe_linux_move_descriptor_high(open(OWN_SCHEDSTAT, O_RDONLY | O_CLOEXEC));
        *cached_file = zoe_os_expose_handle(zoe_linux_wrap_descriptor(descriptor));
    }
    return descriptor;
}

bool zoe_os_read_own_thread_times(zoe_exposed_handle *cached_file, zoe_thread_times *times) {
    ZOE_DISABLE_CANCELLATION();
    ZOE_PRESERVE_LAST_ERROR();
    int descriptor = cached_file ? open_cached_file(cached_file) : -1;
    struct rusage usage;
    bool is_known = getrusage(RUSAGE_THREAD, &usage) == 0 &&
                    read_preempted_time(descriptor, OWN_SCHEDSTAT, &times->preempted_ns) &&
                    read_running_time(CLOCK_THREAD_CPUTIME_ID, &times->running_ns);
    times->major_faults = is_known ? (uint64_t)usage.ru_majflt : 0;
    return is_known;
}

bool zoe_os_read_thread_times(uint32_t thread, zoe_thread_times *times) {
    ZOE_PRESERVE_LAST_ERROR();
    char path[64], stat[256];
    snprintf(path, sizeof path, "/proc/self/task/%u/stat", thread);
    zoe_os_read_text(path, stat, sizeof stat);
    snprintf(path, sizeof path, "/proc/self/task/%u/schedstat", thread);
    /* The thread's name, before the last parenthesis, may contain spaces. */
    return parse_field(strrchr(stat, ')'), 10, &times->major_faults) &&
           read_preempted_time(-1, path, &times->preempted_ns) &&
           read_running_time(zoe_os_get_thread_clock(thread), &times->running_ns);
}
