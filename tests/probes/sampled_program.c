/* An uninstrumented program. Its argument selects what it does. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/probes/work.h"

static volatile sig_atomic_t signals;

DISTINCT static void spin_long(void) {
    spin_ms(450);
}

DISTINCT static void spin_short(void) {
    spin_ms(150);
}

DISTINCT static int split_time(void) {
    spin_long();
    spin_short();
    return 0;
}

static int reload_plugins(void) {
    run_plugin(TEST_LIB_DIR "/libprobed_first.so", 1, 100);
    run_plugin(TEST_LIB_DIR "/libprobed_second.so", 1, 100);
    return 0;
}

static void count_signal(int number) {
    (void)number;
    signals++;
}

/* The program's timer keeps working, and the sampler's signal interrupts no call. */
static int use_sigprof(void) {
    struct sigaction action = {.sa_handler = count_signal, .sa_flags = SA_RESTART};
    sigaction(SIGPROF, &action, nullptr);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 10000}, {0, 10000}}, nullptr);
    spin_short();
    setitimer(ITIMER_PROF, &(struct itimerval){{0}}, nullptr);
    signal(SIGPROF, SIG_IGN);
    int slept = nanosleep(&(struct timespec){0, 50000000}, nullptr);
    printf("%s %d\n", signals > 0 && signals < 50 ? "own signals" : "wrong signals", slept);
    return 6;
}

static int use_sigurg(void) {
    signal(SIGURG, count_signal);
    spin_short();
    raise(SIGURG);
    printf("own signals %d\n", signals);
    return 0;
}

/* The probes do not interpose sysv_signal. */
static int replace_sigurg_handler(void) {
    sysv_signal(SIGURG, SIG_IGN);
    spin_long();
    spin_long();
    return 0;
}

static int fork_a_worker(void) {
    if (fork() == 0) {
        spin_long();
        exit(0);
    }
    int status;
    return wait(&status) > 0 && status == 0 ? 0 : 1;
}

DISTINCT static void *run_short_job(void *unused) {
    spin_ms(12);
    return unused;
}

static int start_short_threads(void) {
    for (int i = 0; i < 25; i++) {
        pthread_t thread;
        if (pthread_create(&thread, nullptr, run_short_job, nullptr) != 0) {
            return 1;
        }
        pthread_join(thread, nullptr);
    }
    return 0;
}

static void *block_again_and_work(void *all) {
    sigprocmask(SIG_SETMASK, all, nullptr);
    spin_short();
    return nullptr;
}

/* As a job system does. The sampler's signal must not be left pending. */
static int block_all_signals(void) {
    sigset_t all, pending;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    pthread_create(&thread, nullptr, block_again_and_work, &all);
    spin_long();
    pthread_join(thread, nullptr);
    sigpending(&pending);
    return sigismember(&pending, SIGURG);
}

static int exit_immediately(void) {
    spin_long();
    run_short_job(nullptr);
    run_short_job(nullptr);
    _exit(0);
}

static int kill_self(void) {
    spin_short();
    for (int i = 0; i < 2; i++) {
        run_short_job(nullptr);
        /* The sampler's thread needs CPU time to symbolize a new stack. */
        if (i == 0) {
            usleep(200000);
        }
    }
    return raise(SIGKILL);
}

static void *print_after_main(void *unused) {
    spin_short();
    printf("worker finished\n");
    return unused;
}

static int exit_main_thread_first(void) {
    pthread_t thread;
    pthread_create(&thread, nullptr, print_after_main, nullptr);
    pthread_detach(thread);
    pthread_exit(nullptr);
}

DISTINCT static int stay_in_kernel(void) {
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);
    for (int64_t end_us = get_thread_cpu_us() + 300000; get_thread_cpu_us() < end_us;) {
        if (read(zeros, buffer, sizeof buffer) < 0) {
            return errno;
        }
    }
    return 0;
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        int (*run)(void);
    } jobs[] = {{"split", split_time},
                {"reload", reload_plugins},
                {"sigprof", use_sigprof},
                {"sigurg", use_sigurg},
                {"take_sigurg", replace_sigurg_handler},
                {"fork", fork_a_worker},
                {"threads", start_short_threads},
                {"kernel", stay_in_kernel},
                {"pthread_exit", exit_main_thread_first},
                {"block", block_all_signals},
                {"_exit", exit_immediately},
                {"crash", kill_self}};
    for (size_t i = 0; count == 2 && i < sizeof jobs / sizeof *jobs; i++) {
        if (strcmp(arguments[1], jobs[i].name) == 0) {
            return jobs[i].run();
        }
    }
    return 2;
}
