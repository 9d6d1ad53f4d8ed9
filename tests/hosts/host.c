#include "host.h"

#include <dlfcn.h>
#include <fenv.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>

static long get_cpu_microseconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000000 + time.tv_nsec / 1000;
}

void burn_cpu(int milliseconds) {
    for (long end = get_cpu_microseconds() + milliseconds * 1000L; get_cpu_microseconds() < end;) {
        for (volatile int i = 0; i < 10000; i++) {
        }
    }
}

void do_work(void) {
    for (int i = 0; i < WORK_ZONES; i++) {
        void *volatile block = malloc(5000);
        errno = EDOM;
        ZOE_BEGIN("work");
        ZOE_TEXT("%*d", 1000, i);
        ZOE_PLOT("index", i);
        ZOE_MESSAGE("step %d", i);
        burn_cpu(3);
        ZOE_END();
        ZOE_FRAME();
        if (errno != EDOM) {
            puts("errno was changed");
        }
        free(block);
    }
}

void print_outcome(const char *call, long result) {
    printf("%s: %s\n", call, result < 0 ? strerror(errno) : "succeeded");
}

void wait_for_child(pid_t child) {
    int status = -1;
    waitpid(child, &status, __WALL);
    printf("child's status: %#x\n", status);
}

void run_on_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    if (pthread_create(&thread, nullptr, run, argument) == 0) {
        pthread_join(thread, nullptr);
    }
}

bool is_start_delayed;

/* The manual names two: the scheduler statistics of the thread that marks frames, and the queue. */
static bool is_documented_descriptor(int descriptor) {
    char path[64], target[256] = "";
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", descriptor);
    return readlink(path, target, sizeof target - 1) > 0 &&
           (strstr(target, "/schedstat") || (is_start_delayed && strstr(target, "/memfd:zoe"))) &&
           fcntl(descriptor, F_GETFD) == FD_CLOEXEC;
}

static void print_descriptors(void) {
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        int flags = fcntl(descriptor, F_GETFD);
        if (flags >= 0 && !is_documented_descriptor(descriptor)) {
            printf("descriptor %d: flags %d, %#x\n", descriptor, flags, fcntl(descriptor, F_GETFL));
        }
    }
}

static void print_signals(void) {
    sigset_t blocked, pending;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    sigpending(&pending);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, nullptr, &action);
        if (action.sa_handler != SIG_DFL || sigismember(&blocked, number) == 1) {
            printf("signal %d: %s, blocked %d, pending %d\n", number,
                   action.sa_handler == SIG_DFL   ? "default"
                   : action.sa_handler == SIG_IGN ? "ignored"
                                                  : "handled",
                   sigismember(&blocked, number), sigismember(&pending, number));
        }
    }
    stack_t stack;
    sigaltstack(nullptr, &stack);
    printf("signal stack: flags %d, %zu bytes\n", stack.ss_flags, stack.ss_size);
}

void print_state(void) {
    print_descriptors();
    print_signals();
    cpu_set_t affinity;
    sched_getaffinity(0, sizeof affinity, &affinity);
    printf("policy %d, nice %d, %d CPUs, timer slack %d\n", sched_getscheduler(0),
           getpriority(PRIO_PROCESS, 0), CPU_COUNT(&affinity), prctl(PR_GET_TIMERSLACK));
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    mode_t mask = umask(0);
    umask(mask);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancel_state);
    printf("%lu files, umask %o, cancel state %d, traps %d, rounding %d, dlerror %d\n",
           (unsigned long)limit.rlim_cur, mask, cancel_state, fegetexcept(), fegetround(),
           dlerror() != nullptr);
}

/* With no argument, it lists the scenarios. */
int main(int count, char **arguments) {
    const scenario *const lists[] = {descriptor_scenarios, limit_scenarios, process_scenarios,
                                     signal_scenarios, thread_scenarios};
    setvbuf(stdout, nullptr, _IOLBF, 0);
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++) {
        for (const scenario *each = lists[i]; each->name; each++) {
            if (count < 2) {
                printf("%s %d %s\n", each->name, each->work_count * WORK_ZONES,
                       each->builds == ANY_BUILD ? "any" : "plain");
            } else if (strcmp(arguments[1], each->name) == 0) {
                each->run();
                print_state();
                return 0;
            }
        }
    }
    return count < 2 ? 0 : 2;
}
