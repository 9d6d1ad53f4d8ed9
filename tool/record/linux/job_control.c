#include "tool/record/linux/job_control.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "tool/record/progress.h"

/* A service manager ends a job by signalling its processes one after the other. */
static constexpr int STOP_REQUEST_TIMEOUT_MS = 20;
static constexpr int64_t RESUME_TIMEOUT_NS = 500 * ZOE_NS_PER_MS;

static sigset_t make_signal_set(int number) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    return signals;
}

static bool is_pending(int number) {
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, number);
}

static void raise_with_default_action(int number) {
    sigset_t signals = make_signal_set(number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &signals, nullptr);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
}

static bool is_terminal_access_signal(int number) {
    return number == SIGTTIN || number == SIGTTOU;
}

static void start_monitor(zoe_job_control *job, zoe_group_monitor *monitor, pid_t group) {
    if (zoe_group_monitor_start(monitor, group)) {
        zoe_process_tree_exclude(&job->recorder->tree, monitor->pid);
    }
}

void zoe_job_control_open(zoe_job_control *job, zoe_recorder *recorder, pid_t program) {
    *job = (zoe_job_control){
        .recorder = recorder,
        .program = program,
        .terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK),
    };
    /* Linux signals a group's newest member first, so the monitor has a signal before zoe does. */
    start_monitor(job, &job->monitor, getpgrp());
}

/* Whether the program is in a group of its own only because zoe leads the job. */
static bool has_split_group(const zoe_job_control *job) {
    return job->program && getpgrp() == getpid() && getpgid(job->program) == job->program;
}

/* ---- The terminal ---- */

static bool pass_terminal_to_program(zoe_job_control *job) {
    if (job->terminal < 0 || !has_split_group(job) || getsid(job->program) != getsid(0) ||
        tcgetpgrp(job->terminal) != getpgrp()) {
        return false;
    }
    if (!job->relay.pid) {
        start_monitor(job, &job->relay, job->program);
    }
    zoe_set_progress_group((uint32_t)job->program);
    job->pipeline_needs_terminal = false;
    job->resume_deadline_ns = zoe_os_get_time_ns() + RESUME_TIMEOUT_NS;
    return tcsetpgrp(job->terminal, job->program) == 0;
}

static bool reclaim_terminal(const zoe_job_control *job) {
    return job->program && getpgrp() == getpid() && tcgetpgrp(job->terminal) == job->program &&
           tcsetpgrp(job->terminal, getpgrp()) == 0;
}

/* Resumes descendants that were stopped for using the terminal before their group was in the
 * foreground. waitid does not report them. */
static void resume_descendants(zoe_job_control *job) {
    zoe_process_tree *tree = &job->recorder->tree;
    zoe_process_tree_refresh(tree);
    for (size_t i = 0; i < tree->members.count; i++) {
        const zoe_tree_process *member = &tree->members.items[i];
        if (member->stat.stopped && member->pid != job->program &&
            getpgid(member->pid) == job->program) {
            kill(member->pid, SIGCONT);
        }
    }
}

/* ---- Signals ---- */

static bool was_sent_to_group(zoe_job_control *job, int number, bool is_from_terminal) {
    int timeout_ms =
        zoe_is_stop_signal((uint32_t)number) && !is_from_terminal ? STOP_REQUEST_TIMEOUT_MS : 0;
    bool to_group = zoe_group_monitor_consume(&job->monitor, number, timeout_ms);
    /* Standard signals are not queued, so two that were merged in the monitor must be merged in zoe
     * too. */
    sigset_t signals = make_signal_set(number);
    while (to_group && number < SIGRTMIN &&
           sigtimedwait(&signals, nullptr, &(struct timespec){0}) == number) {
        zoe_group_monitor_consume(&job->monitor, number, 0);
    }
    return to_group || is_from_terminal;
}

/* SIGCONT and the stop signals discard each other, in the monitor too. */
static bool is_superseded(int number) {
    if (number == SIGCONT) {
        return is_pending(SIGTSTP) || is_pending(SIGTTIN) || is_pending(SIGTTOU);
    }
    return (number == SIGTSTP || is_terminal_access_signal(number)) && is_pending(SIGCONT);
}

static void forward_signal(const zoe_job_control *job, const struct signalfd_siginfo *signal,
                           pid_t target) {
    int number = (int)signal->ssi_signo;
    zoe_proc_stat stat;
    /* A new session's group is orphaned, and there the kernel discards SIGTSTP's default action. */
    if (number == SIGTSTP && has_split_group(job) && getsid(job->program) == job->program &&
        zoe_proc_read_stat(job->program, &stat) && !stat.handles_suspend) {
        number = SIGSTOP;
    }
    if (signal->ssi_code == SI_QUEUE && target > 0) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the value is passed on unread */
        sigqueue(target, number, (union sigval){.sival_ptr = (void *)(uintptr_t)signal->ssi_ptr});
    } else {
        kill(target, number);
    }
}

static void route_signal(zoe_job_control *job, const struct signalfd_siginfo *signal,
                         bool is_from_terminal) {
    int number = (int)signal->ssi_signo;
    pid_t sender = (pid_t)signal->ssi_pid;
    bool to_group = was_sent_to_group(job, number, is_from_terminal);
    if (number == SIGINT && (is_from_terminal || (to_group && getpgid(getppid()) == getpgrp()))) {
        job->was_interrupted_as_job = true;
    }
    if (number == SIGTSTP || number == SIGCONT) {
        job->is_suspending = number == SIGTSTP;
        job->resume_deadline_ns = 0;
    }
    bool is_internal = sender ? sender == getpid() || sender == job->program ||
                                    sender == job->monitor.pid || sender == job->relay.pid
                              : number == SIGXCPU && signal->ssi_code == SI_KERNEL;
    if (is_internal || is_superseded(number)) {
        return;
    }
    if (!job->program) {
        if (number == SIGTSTP) {
            raise_with_default_action(number);
        }
    } else if (is_from_terminal && is_terminal_access_signal(number) && reclaim_terminal(job)) {
        /* Another command of the pipeline, such as a pager, uses the terminal. */
        job->pipeline_needs_terminal = true;
        kill(0, SIGCONT);
    } else if (!to_group) {
        forward_signal(job, signal, job->program);
    } else if (has_split_group(job)) {
        if (number == SIGCONT && !job->pipeline_needs_terminal) {
            pass_terminal_to_program(job);
        }
        forward_signal(job, signal, -job->program);
    }
}

static bool is_terminal_signal(const zoe_job_control *job, const struct signalfd_siginfo *signal) {
    int number = (int)signal->ssi_signo;
    if (signal->ssi_code != SI_KERNEL) {
        return job->relay.pid && (pid_t)signal->ssi_pid == job->relay.pid;
    }
    return number == SIGINT || number == SIGQUIT || number == SIGTSTP || number == SIGWINCH ||
           is_terminal_access_signal(number);
}

int zoe_job_control_handle_signal(zoe_job_control *job) {
    struct signalfd_siginfo signal;
    while (zoe_recorder_read_signal(job->recorder, &signal)) {
        int number = (int)signal.ssi_signo;
        if (number == SIGCHLD) {
            return number;
        }
        bool is_from_terminal = is_terminal_signal(job, &signal);
        route_signal(job, &signal, is_from_terminal);
        if (!zoe_recorder_ignores_signal(job->recorder, number, is_from_terminal)) {
            return number;
        }
    }
    return 0;
}

/* ---- Stops ---- */

static void stop_with_program(zoe_job_control *job, int number) {
    zoe_show_progress(nullptr);
    job->resume_deadline_ns = 0;
    zoe_group_monitor_follow_stop(&job->monitor, job->program);
    raise_with_default_action(number);
    zoe_group_monitor_follow_stop(&job->monitor, 0);
    /* zoe's group is orphaned, so the stop was discarded, as the program's would have been. */
    if (!is_pending(SIGCONT) && has_split_group(job) && number == SIGTSTP) {
        kill(-job->program, SIGCONT);
    }
}

static void handle_stop(zoe_job_control *job, int number) {
    if (is_terminal_access_signal(number) && has_split_group(job) &&
        (pass_terminal_to_program(job) || tcgetpgrp(job->terminal) == job->program)) {
        kill(-job->program, SIGCONT);
    } else if (number == SIGSTOP && job->is_suspending && getsid(job->program) != getsid(0)) {
        stop_with_program(job, SIGTSTP);
    } else if (number != SIGSTOP || job->is_suspending || job->terminal >= 0) {
        /* With no terminal, SIGSTOP comes from a tool and no shell waits for it, so zoe does not
         * stop. */
        stop_with_program(job, number);
    }
}

void zoe_job_control_update(zoe_job_control *job) {
    siginfo_t stop = {0};
    if (job->program && waitid(P_PID, (id_t)job->program, &stop, WSTOPPED | WNOHANG) == 0 &&
        stop.si_pid) {
        handle_stop(job, stop.si_status);
        return;
    }
    if (!job->pipeline_needs_terminal) {
        pass_terminal_to_program(job);
    }
    if (zoe_os_get_time_ns() < job->resume_deadline_ns) {
        resume_descendants(job);
    }
}

void zoe_job_control_release_program(zoe_job_control *job) {
    reclaim_terminal(job);
    zoe_group_monitor_stop(&job->relay);
    job->program = 0;
    job->resume_deadline_ns = 0;
}

void zoe_job_control_close(zoe_job_control *job) {
    zoe_job_control_release_program(job);
    while (zoe_job_control_handle_signal(job)) {
    }
    zoe_group_monitor_stop(&job->monitor);
    close(job->terminal);
}

void zoe_job_control_propagate_interrupt(const zoe_job_control *job) {
    if (job->was_interrupted_as_job) {
        raise_with_default_action(SIGINT);
    }
}
