#include "tool/record/linux/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/file.h"
#include "core/os/linux/descriptor.h"

static const enum __itimer_which timer_kinds[] = {ITIMER_REAL, ITIMER_VIRTUAL, ITIMER_PROF};

/* What exec preserves, but fork resets. The parent-death signal stays with zoe, which forwards it:
 * in the program it would fire when zoe is killed. */
typedef struct process_state {
    struct itimerval timers[ZOE_COUNT_OF(timer_kinds)];
    bool resets_scheduling;
    uint64_t scheduling[8]; /* a struct sched_attr, which older C libraries do not declare */
    int nice;
    int is_subreaper;
} process_state;

static void save_state(process_state *state) {
    *state = (process_state){0};
    for (size_t i = 0; i < ZOE_COUNT_OF(timer_kinds); i++) {
        setitimer(timer_kinds[i], &(struct itimerval){0}, &state->timers[i]);
    }
    state->resets_scheduling =
        (sched_getscheduler(0) & SCHED_RESET_ON_FORK) &&
        syscall(SYS_sched_getattr, 0, state->scheduling, sizeof state->scheduling, 0) == 0;
    state->nice = getpriority(PRIO_PROCESS, 0);
    prctl(PR_GET_CHILD_SUBREAPER, &state->is_subreaper);
}

static void restore_state(const process_state *state) {
    for (size_t i = 0; i < ZOE_COUNT_OF(timer_kinds); i++) {
        setitimer(timer_kinds[i], &state->timers[i], nullptr);
    }
    if (state->resets_scheduling) {
        syscall(SYS_sched_setattr, 0, state->scheduling, 0);
        setpriority(PRIO_PROCESS, 0, state->nice);
    }
    prctl(PR_SET_CHILD_SUBREAPER, state->is_subreaper);
}

int zoe_spawn_program(zoe_recorder *recorder, char **command, pid_t *pid) {
    int error_pipe[2];
    if (pipe2(error_pipe, O_CLOEXEC) != 0) {
        return errno;
    }
    process_state state;
    save_state(&state);
    zoe_process_tree_open_for_children(&recorder->tree);
    *pid = fork();
    int error = *pid < 0 ? errno : 0;
    if (*pid == 0) {
        restore_state(&state);
        zoe_recorder_restore_signals(recorder);
        execvp(command[0], command);
        error = errno;
        zoe_os_write(zoe_linux_wrap_descriptor(error_pipe[1]),
                     (zoe_slice){(const uint8_t *)&error, sizeof error});
        _exit(EXIT_FAILURE);
    }
    close(error_pipe[1]);
    if (read(error_pipe[0], &error, sizeof error) > 0) {
        waitpid(*pid, nullptr, 0);
    }
    close(error_pipe[0]);
    return error;
}

/* zoe's own descriptors all have FD_CLOEXEC. The numbers stay in use, so that no later file becomes
 * stdout. */
static void close_if_inherited(void *null_device, const char *name) {
    int descriptor = (int)strtol(name, nullptr, 10);
    if (descriptor != STDERR_FILENO && fcntl(descriptor, F_GETFD) == 0) {
        dup2(*(int *)null_device, descriptor);
    }
}

void zoe_close_inherited_descriptors(void) {
    int null_device = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null_device >= 0) {
        zoe_os_list_directory("/proc/self/fd", close_if_inherited, &null_device);
        close(null_device);
    }
}
