#include "tool/record/linux/group_monitor.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/os/clock.h"
#include "tool/record/linux/proc.h"

static constexpr int STOP_POLL_MS = 50;
static constexpr int RESPONSE_TIMEOUT_MS = 5000;

typedef struct request {
    uint32_t id;
    int signal_number; /* to consume, or 0 */
    int timeout_ms;
    pid_t stopped_pid;
} request;

typedef struct response {
    uint32_t id;
    int was_pending;
} response;

/* ---- In the monitor ---- */

/* Otherwise `pkill zoe` would signal the monitor too, which would look like a group's signal. */
static void rename_process(void) {
    static const char name[] = "group-monitor";
    prctl(PR_SET_NAME, name);
    zoe_proc_stat stat;
    if (zoe_proc_read_stat(getpid(), &stat) &&
        stat.arguments_start == (uintptr_t)program_invocation_name) {
        size_t size = stat.arguments_end - stat.arguments_start;
        memset(program_invocation_name, 0, size);
        memcpy(program_invocation_name, name, ZOE_MIN(size, sizeof name) - 1);
    }
}

static bool consume_signal(int number, int timeout_ms) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, number);
    struct timespec timeout = {.tv_nsec = timeout_ms * ZOE_NS_PER_MS};
    return sigtimedwait(&signals, nullptr, &timeout) == number;
}

static void serve_requests(int socket, pid_t recorder) {
    request last = {0};
    for (;;) {
        zoe_proc_stat stat;
        int timeout_ms = last.stopped_pid ? STOP_POLL_MS : -1;
        if (poll(&(struct pollfd){socket, POLLIN}, 1, timeout_ms) <= 0) {
            if (last.stopped_pid &&
                !(zoe_proc_read_stat(last.stopped_pid, &stat) && stat.stopped)) {
                kill(recorder, SIGCONT);
            }
        } else if (recv(socket, &last, sizeof last, 0) == sizeof last) {
            response result = {last.id, last.signal_number &&
                                            consume_signal(last.signal_number, last.timeout_ms)};
            send(socket, &result, sizeof result, MSG_NOSIGNAL);
        } else {
            return;
        }
    }
}

static void relay_terminal_signals(int socket, pid_t recorder_group) {
    static const int numbers[] = {SIGINT, SIGQUIT, SIGTSTP, SIGWINCH};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ZOE_COUNT_OF(numbers); i++) {
        sigaddset(&signals, numbers[i]);
    }
    struct pollfd watches[] = {{socket, POLLIN},
                               {signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), POLLIN}};
    while (!watches[0].revents) {
        poll(watches, ZOE_COUNT_OF(watches), -1);
        struct signalfd_siginfo signal;
        while (read(watches[1].fd, &signal, sizeof signal) == sizeof signal) {
            if (signal.ssi_code == SI_KERNEL) {
                kill(-recorder_group, (int)signal.ssi_signo);
            }
        }
    }
}

[[noreturn]] static void run_monitor(int socket, pid_t recorder, pid_t recorder_group,
                                     pid_t group) {
    /* A stopped monitor would not notice that the socket has closed. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(socket, 0);
    closefrom(1);
    rename_process();
    if (group == recorder_group) {
        serve_requests(0, recorder);
    } else {
        relay_terminal_signals(0, recorder_group);
    }
    _exit(0);
}

/* ---- In zoe ---- */

bool zoe_group_monitor_start(zoe_group_monitor *monitor, pid_t group) {
    *monitor = (zoe_group_monitor){.socket = -1};
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0) {
        return false;
    }
    pid_t recorder = getpid(), recorder_group = getpgrp(), pid = fork();
    if (pid == 0) {
        run_monitor(sockets[1], recorder, recorder_group, group);
    }
    close(sockets[1]);
    if (pid < 0) {
        close(sockets[0]);
        return false;
    }
    setpgid(pid, group);
    *monitor = (zoe_group_monitor){pid, sockets[0]};
    return true;
}

void zoe_group_monitor_stop(zoe_group_monitor *monitor) {
    if (!monitor->pid || monitor->socket < 0) {
        return;
    }
    close(monitor->socket);
    monitor->socket = -1;
    int status;
    while (waitpid(monitor->pid, &status, WUNTRACED) > 0 && WIFSTOPPED(status)) {
        kill(monitor->pid, SIGCONT);
    }
}

static bool send_request(zoe_group_monitor *monitor, request message) {
    message.id = ++monitor->request_count;
    if (!monitor->pid || send(monitor->socket, &message, sizeof message,
                              MSG_NOSIGNAL | MSG_DONTWAIT) != sizeof message) {
        return false;
    }
    response result = {0};
    while (result.id != message.id) {
        if (poll(&(struct pollfd){monitor->socket, POLLIN}, 1, RESPONSE_TIMEOUT_MS) <= 0 ||
            recv(monitor->socket, &result, sizeof result, 0) != sizeof result) {
            return false;
        }
    }
    return result.was_pending;
}

bool zoe_group_monitor_consume(zoe_group_monitor *monitor, int number, int timeout_ms) {
    /* SIGSTOP went to the whole group, and SIGCONT to zoe alone. */
    zoe_proc_stat stat;
    if (monitor->pid && zoe_proc_read_stat(monitor->pid, &stat) && stat.stopped &&
        stat.parent == getpid()) {
        kill(monitor->pid, SIGCONT);
        send_request(monitor, (request){.signal_number = SIGCONT});
    }
    return send_request(monitor, (request){.signal_number = number, .timeout_ms = timeout_ms});
}

void zoe_group_monitor_follow_stop(zoe_group_monitor *monitor, pid_t pid) {
    send_request(monitor, (request){.stopped_pid = pid});
}
