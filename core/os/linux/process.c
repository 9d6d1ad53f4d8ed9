#include "core/os/process.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "core/base/map.h"
#include "core/os/cancellation.h"
#include "core/os/clock.h"
#include "core/os/file.h"

/* AArch64 kernels name no model. */
static void describe_cpu(const char *architecture, char *text, size_t size) {
    char info[1024];
    zoe_os_read_text("/proc/cpuinfo", info, sizeof info);
    const char *line = strstr(info, "model name");
    const char *colon = line ? strstr(line, ": ") : nullptr;
    const char *model = colon ? colon + 2 : architecture;
    snprintf(text, size, "%.*s", (int)strcspn(model, "\n"), model);
}

void zoe_os_get_property(zoe_os_property property, char *text, size_t size) {
    struct utsname system = {0};
    uname(&system);
    switch (property) {
    case ZOE_OS_PROGRAM:
        snprintf(text, size, "%s", program_invocation_short_name);
        break;
    case ZOE_OS_HOST:
        snprintf(text, size, "%s", system.nodename);
        break;
    case ZOE_OS_SYSTEM:
        snprintf(text, size, "%s %s %s", system.sysname, system.release, system.machine);
        break;
    case ZOE_OS_CPU:
        describe_cpu(system.machine, text, size);
        break;
    }
}

uint32_t zoe_os_get_process_id(void) {
    return (uint32_t)getpid();
}

uint32_t zoe_os_get_parent_id(void) {
    return (uint32_t)getppid();
}

bool zoe_os_process_exists(uint32_t process) {
    return kill((pid_t)process, 0) == 0 || errno != ESRCH;
}

bool zoe_os_descends_from(uint32_t ancestor) {
    uint32_t process = zoe_os_get_process_id();
    while (process && process != ancestor) {
        char path[32], status[512];
        snprintf(path, sizeof path, "/proc/%u/status", process);
        zoe_os_read_text(path, status, sizeof status);
        const char *parent = strstr(status, "\nPPid:");
        process = parent ? (uint32_t)strtoul(parent + strlen("\nPPid:"), nullptr, 10) : 0;
    }
    return process;
}

uint32_t zoe_os_get_core_count(void) {
    long count = sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (uint32_t)count : 1;
}

uint64_t zoe_os_generate_random_id(void) {
    ZOE_DISABLE_CANCELLATION();
    uint64_t value;
    if (getrandom(&value, sizeof value, GRND_NONBLOCK) == sizeof value) {
        return value;
    }
    /* getrandom fails early in boot, and in some sandboxes. */
    return zoe_hash_u64(zoe_hash_u64((uint64_t)zoe_os_get_unix_time_ns()) +
                        zoe_os_get_process_id());
}

const char *zoe_os_get_variable(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : nullptr;
}

void zoe_os_set_default_variable(const char *name, const char *value) {
    setenv(name, value, false);
}

void zoe_os_replace_variable(const char *name, const char *value) {
    setenv(name, value, true);
}

void zoe_os_add_fork_handlers(void (*prepare)(void), void (*in_parent)(void),
                              void (*in_child)(void)) {
    pthread_atfork(prepare, in_parent, in_child);
}
