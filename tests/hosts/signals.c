#include <poll.h>
#include <sys/time.h>

#include "host.h"

static volatile sig_atomic_t signal_count;

static void count_signal(int number) {
    (void)number;
    signal_count++;
}

static void record_in_handler(int number) {
    ZOE_BEGIN("handler");
    ZOE_MESSAGE("%*d", 2000, number);
    ZOE_PLOT("signal", number);
    ZOE_END();
    signal_count++;
}

static void *do_nothing(void *unused) {
    return unused;
}

/* The signal is likely to interrupt malloc, which takes a lock once there has been a second thread.
 */
static void interrupt_malloc(void (*handler)(int), int flags, int count) {
    run_on_thread(do_nothing, nullptr);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, nullptr);
    for (int i = 0; i < count; i++) {
        for (ualarm(500, 0); signal_count == i;) {
            void *volatile block = malloc(5000);
            free(block);
        }
    }
}

static void record_first_in_handler(void) {
    interrupt_malloc(record_in_handler, 0, 20);
    do_work();
}

static void record_only_in_handler(void) {
    is_start_delayed = true;
    interrupt_malloc(record_in_handler, SA_NODEFER, 20);
}

static void exit_in_handler(int number) {
    exit(number);
}

static void exit_from_handler(void) {
    do_work();
    interrupt_malloc(exit_in_handler, 0, 1);
}

static void fork_and_wait(int number) {
    pid_t child = fork();
    if (child == 0) {
        _exit(number);
    }
    wait_for_child(child); /* NOLINT(bugprone-signal-handler): the main loop does not print */
}

static volatile sig_atomic_t raises_during_fork;

static void raise_once(void) {
    if (raises_during_fork) {
        raises_during_fork = false;
        raise(SIGUSR1);
    }
}

static void register_fork_handler(void) {
    pthread_atfork(raise_once, nullptr, nullptr);
}

/* It is registered before the libraries' fork handlers, so it runs while they hold their locks. */
static void (*const preinit_function)(void)
    __attribute__((section(".preinit_array"), used)) = register_fork_handler;

static void fork_in_handler_during_fork(void) {
    do_work();
    signal(SIGUSR1, fork_and_wait);
    raises_during_fork = true;
    fork_and_wait(SIGUSR1);
    do_work();
}

static volatile sig_atomic_t is_child;

static void fork_and_return(int number) {
    (void)number;
    pid_t child = fork();
    is_child = child == 0;
    if (!is_child) {
        wait_for_child(child); /* NOLINT(bugprone-signal-handler): the main loop does not print */
    }
    signal_count++;
}

/* The signal is likely to interrupt an event or a flush, which both processes then finish. */
static void return_from_handler_in_child(void) {
    do_work();
    signal(SIGALRM, fork_and_return);
    for (int i = 0; i < 20 && !is_child; i++) {
        for (ualarm(300, 0); signal_count == i;) {
            ZOE_ZONE("interrupted");
            if (i % 2) {
                zoe_flush();
            }
        }
    }
    if (is_child) {
        for (int i = 0; i < 1000; i++) {
            ZOE_ZONE("in the child");
        }
        _exit(0);
    }
    do_work();
}

static void handle_sigurg(void) {
    signal(SIGURG, count_signal);
    do_work();
    raise(SIGURG);
    printf("%d signals\n", signal_count);
}

static void profile_itself(void) {
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, nullptr);
    do_work();
    while (!signal_count) {
        burn_cpu(1);
    }
    setitimer(ITIMER_PROF, &(struct itimerval){0}, nullptr);
}

/* A thread of the profiler that took the signal would end the process. */
static void wait_for_signal(void) {
    do_work();
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGPIPE);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    kill(getpid(), SIGTERM);
    printf("signal %d\n", sigwaitinfo(&signals, nullptr));
    raise(SIGPIPE);
    do_work();
}

static void sleep_without_interruption(void) {
    do_work();
    int interrupted_count = 0;
    for (int i = 0; i < 40; i++) {
        burn_cpu(1);
        interrupted_count += poll(nullptr, 0, 1) < 0;
    }
    printf("%d interrupted\n", interrupted_count);
}

static void use_own_signal_stack(void) {
    static char memory[32768];
    TRY(sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = sizeof memory}, nullptr));
    do_work();
    print_state();
    TRY(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, nullptr));
    signal(SIGCHLD, SIG_IGN);
    do_work();
}

const scenario signal_scenarios[] = {
    {"first_event_in_handler", record_first_in_handler, 1},
    {"only_events_in_handler", record_only_in_handler, 0},
    {"exit_in_handler", exit_from_handler, 1},
    {"fork_in_handler_during_fork", fork_in_handler_during_fork, 2},
    {"return_from_handler_in_child", return_from_handler_in_child, 2},
    {"SIGURG", handle_sigurg, 1},
    {"SIGPROF", profile_itself, 1},
    {"sigwait", wait_for_signal, 2},
    {"EINTR", sleep_without_interruption, 1},
    {"sigaltstack", use_own_signal_stack, 2},
    {0},
};
