#include "tool/record/linux/proc.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "core/os/file.h"
#include "core/os/linux/descriptor.h"

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
    STAT_PARENT = 4,
    STAT_FLAGS = 9,
    STAT_REAPED_USER_TICKS = 16,
    STAT_REAPED_SYSTEM_TICKS = 17,
    STAT_THREADS = 20,
    STAT_START_TIME = 22,
    STAT_IGNORED_SIGNALS = 33,
    STAT_CAUGHT_SIGNALS = 34,
    STAT_ARGUMENTS_START = 48,
    STAT_ARGUMENTS_END = 49,
    STAT_EXIT_CODE = 52,
    STAT_FIELDS,
};

static constexpr int64_t EXIT_TIMEOUT_NS = 500 * ZOE_NS_PER_MS;
static constexpr int TASK_IS_EXITING = 4; /* PF_EXITING */

/* From <linux/pidfd.h> and <asm/socket.h>, which may be older than the running kernel. */
typedef struct process_info {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t wait_status;
} process_info;
#define GET_PROCESS_INFO _IOWR(0xff, 11, process_info)
static constexpr int INFO_HAS_EXIT = 8;
static constexpr int PEER_PIDFD_OPTION = 77;

void zoe_proc_read_text(pid_t pid, const char *name, char *text, size_t size) {
    char path[48];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    zoe_os_read_text(path, text, size);
}

bool zoe_proc_read_stat(pid_t pid, zoe_proc_stat *stat) {
    char text[1536];
    zoe_proc_read_text(pid, "stat", text, sizeof text);
    const char *name = strchr(text, '(');
    char *cursor = strrchr(text, ')');
    if (!name || !cursor || strlen(cursor) < strlen(") S")) {
        return false;
    }
    *stat = (zoe_proc_stat){0};
    snprintf(stat->name, sizeof stat->name, "%.*s", (int)(cursor - name - 1), name + 1);
    bool zombie = cursor[2] == 'Z';
    stat->stopped = cursor[2] == 'T';
    cursor += strlen(") S");
    uint64_t fields[STAT_FIELDS];
    for (int i = STAT_PARENT; i < STAT_FIELDS; i++) {
        fields[i] = strtoull(cursor, &cursor, 10);
    }
    stat->parent = (pid_t)fields[STAT_PARENT];
    stat->exiting = fields[STAT_FLAGS] & TASK_IS_EXITING;
    stat->dead = zombie && fields[STAT_THREADS] <= 1;
    stat->wait_status = (int)fields[STAT_EXIT_CODE];
    stat->ignores_children = fields[STAT_IGNORED_SIGNALS] >> (SIGCHLD - 1) & 1;
    stat->handles_suspend =
        (fields[STAT_IGNORED_SIGNALS] | fields[STAT_CAUGHT_SIGNALS]) >> (SIGTSTP - 1) & 1;
    stat->thread_count = fields[STAT_THREADS];
    stat->arguments_start = fields[STAT_ARGUMENTS_START];
    stat->arguments_end = fields[STAT_ARGUMENTS_END];
    stat->start_time = fields[STAT_START_TIME];
    stat->reaped_cpu_ns = (fields[STAT_REAPED_USER_TICKS] + fields[STAT_REAPED_SYSTEM_TICKS]) *
                          (uint64_t)(ZOE_NS_PER_S / sysconf(_SC_CLK_TCK));
    return true;
}

uint64_t zoe_proc_parse_field(const char *text, const char *label) {
    const char *found = strstr(text, label);
    return found ? strtoull(found + strlen(label), nullptr, 10) : 0;
}

zoe_ids zoe_proc_list_threads(pid_t pid) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    return zoe_os_list_ids(path);
}

bool zoe_proc_has_thread_prefix(pid_t pid, pid_t thread, const char *prefix) {
    char path[64], name[32];
    snprintf(path, sizeof path, "/proc/%d/task/%d/comm", pid, thread);
    zoe_os_read_text(path, name, sizeof name);
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

pid_t zoe_proc_get_peer_pid(zoe_handle socket) {
    struct ucred peer = {0};
    getsockopt(zoe_linux_get_descriptor(socket), SOL_SOCKET, SO_PEERCRED, &peer,
               &(socklen_t){sizeof peer});
    return peer.pid;
}

zoe_handle zoe_proc_open_peer_pidfd(zoe_handle socket) {
    int pidfd = -1;
    getsockopt(zoe_linux_get_descriptor(socket), SOL_SOCKET, PEER_PIDFD_OPTION, &pidfd,
               &(socklen_t){sizeof pidfd});
    return zoe_linux_wrap_descriptor(pidfd);
}

static bool has_file_mapping(pid_t pid, uint64_t inode) {
    char path[32], column[32], line[512];
    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    snprintf(column, sizeof column, " %" PRIu64 " ", inode);
    FILE *maps = fopen(path, "re");
    bool is_found = false;
    while (maps && !is_found && fgets(line, sizeof line, maps)) {
        is_found = strstr(line, "/memfd:") && strstr(line, column);
    }
    if (maps) {
        fclose(maps);
    }
    return is_found;
}

void zoe_proc_wait_for_exit(pid_t pid, uint64_t queue_inode) {
    int64_t deadline_ns = zoe_os_get_time_ns() + EXIT_TIMEOUT_NS;
    zoe_proc_stat stat;
    while (zoe_proc_read_stat(pid, &stat) && !stat.exiting && has_file_mapping(pid, queue_inode) &&
           zoe_os_get_time_ns() < deadline_ns) {
        zoe_os_sleep(ZOE_NS_PER_MS / 2);
    }
}

bool zoe_proc_get_wait_status(pid_t pid, zoe_handle pidfd, int *wait_status) {
    /* The pidfd has the status only after the process has been reaped, and /proc only before. */
    zoe_proc_stat stat;
    bool has_stat = zoe_proc_read_stat(pid, &stat);
    process_info info = {.mask = INFO_HAS_EXIT};
    if (ioctl(zoe_linux_get_descriptor(pidfd), GET_PROCESS_INFO, &info) == 0 &&
        (info.mask & INFO_HAS_EXIT)) {
        *wait_status = info.wait_status;
        return true;
    }
    *wait_status = has_stat ? stat.wait_status : 0;
    return has_stat && stat.exiting;
}
