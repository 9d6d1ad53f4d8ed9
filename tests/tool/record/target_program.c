/* The program that the recording tests record. Each argument is a step, VERB or VERB=VALUE, and
 * they run in order. Tests control it through stdin and stdout, never by timing. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <zoe/jobs.h>
#include <zoe/zoe.h>

#include "tests/tool/record/target_program.h"

static constexpr int NS_PER_S = 1000000000;

static char **next_step;

static void require_success(bool condition, const char *operation) {
    if (!condition) {
        perror(operation);
        _exit(99);
    }
}

static long parse_number(const char *value) {
    return value ? strtol(value, nullptr, 10) : 0;
}

static void record_zones(const char *count) {
    for (long i = parse_number(count); i > 0; i--) {
        ZOE_ZONE("work");
    }
}

static void record_frames(const char *count) {
    for (long i = parse_number(count); i > 0; i--) {
        record_zones("1000");
        ZOE_FRAME();
    }
}

static void open_zone(const char *name) {
    ZOE_BEGIN_NAMED(name, ZOE_STRLEN);
}

static void close_zone(const char *unused) {
    (void)unused;
    ZOE_END();
}

/* Leaves a zone open on a fiber, where it has run for 5 ms before. */
static void resume_on_a_fiber(const char *name) {
    zoe_fiber fiber = zoe_fiber_create("fiber", ZOE_STRLEN);
    zoe_fiber_switch(fiber);
    open_zone(name);
    usleep(5000);
    zoe_fiber_switch(ZOE_NO_FIBER);
    zoe_fiber_switch(fiber);
}

static void *run_zone_thread(void *count) {
    record_zones(count);
    return nullptr;
}

static void run_four_threads(const char *count) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) {
        require_success(pthread_create(&threads[i], nullptr, run_zone_thread, (void *)count) == 0,
                        "thread");
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], nullptr);
    }
}

static void print_line(const char *text) {
    dprintf(STDOUT_FILENO, "%s\n", text ? text : "ready");
}

static void print_pid(const char *unused) {
    (void)unused;
    dprintf(STDOUT_FILENO, "%d\n", getpid());
}

/* Blocks until a byte arrives on stdin, or stdin is closed. */
static void wait_for_test(const char *unused) {
    (void)unused;
    char byte;
    require_success(read(STDIN_FILENO, &byte, 1) >= 0, "read");
}

/* Records frames of `count` zones, 1 ms apart, until stdin is readable. Prints the total zone
 * count. */
static void record_until_input(const char *count) {
    long total = 0;
    do {
        record_zones(count);
        total += parse_number(count);
        ZOE_FRAME();
    } while (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 1) == 0);
    wait_for_test(nullptr);
    dprintf(STDOUT_FILENO, "%ld\n", total);
}

static void wait_for_reader(const char *unused) {
    (void)unused;
    require_success(zoe_wait_for_reader(120000), "no reader");
}

static void flush_profiler(const char *unused) {
    (void)unused;
    require_success(zoe_flush() == ZOE_OK, "flush");
}

static void restart_profiler(const char *unused) {
    (void)unused;
    zoe_stop();
    require_success(zoe_start(nullptr) == ZOE_OK, "start");
}

static void sleep_ms(const char *count) {
    usleep((useconds_t)parse_number(count) * 1000);
}

static void raise_signal(const char *signal_number) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal((int)parse_number(signal_number), SIG_DFL);
    raise((int)parse_number(signal_number));
}

static void exit_normally(const char *status) {
    exit((int)parse_number(status));
}

static void exit_immediately(const char *status) {
    _exit((int)parse_number(status));
}

static void ignore_signal(const char *signal_number) {
    signal((int)parse_number(signal_number), SIG_IGN);
}

/* The child does the next `count` steps, and the parent skips them. */
static void fork_child(const char *count) {
    pid_t child = fork();
    require_success(child >= 0, "fork");
    if (child == 0) {
        next_step[parse_number(count)] = nullptr;
    } else {
        next_step += parse_number(count);
    }
}

static void reap_children(const char *unused) {
    (void)unused;
    while (wait(nullptr) > 0) {
    }
}

/* A new image does the remaining steps. */
static void exec_again(const char *unused) {
    (void)unused;
    next_step[-1] = "record_target";
    require_success(execv("/proc/self/exe", next_step - 1) == 0, "exec");
}

static int64_t get_thread_cpu_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static void spin_ms(const char *count) {
    for (int64_t end_ns = get_thread_cpu_ns() + parse_number(count) * 1000000;
         get_thread_cpu_ns() < end_ns;) {
    }
}

static void touch_mib(const char *count) {
    require_success(mmap(nullptr, (size_t)parse_number(count) << 20, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) != MAP_FAILED,
                    "mmap");
}

/* Writes `count` MiB and reads them back. Prints whether the working directory is on a disk. */
static void write_mib(const char *count) {
    static char block[1 << 20];
    int file = open("written", O_RDWR | O_CREAT, 0600);
    for (long i = 0; i < parse_number(count); i++) {
        require_success(write(file, block, sizeof block) == sizeof block, "write");
    }
    fsync(file);
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    for (off_t offset = 0; pread(file, block, sizeof block, offset) > 0;
         offset += (off_t)sizeof block) {
    }
    close(file);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    print_line(usage.ru_oublock > 0 ? "disk" : "memory");
}

static void print_handlers(const char *unused) {
    (void)unused;
    sigset_t mask;
    sigprocmask(SIG_BLOCK, nullptr, &mask);
    for (int i = 1; i <= SIGSYS; i++) {
        struct sigaction action = {0};
        sigaction(i, nullptr, &action);
        int kind = action.sa_handler == SIG_DFL ? 'd' : action.sa_handler == SIG_IGN ? 'i' : 'h';
        dprintf(STDOUT_FILENO, "%c%d", kind, sigismember(&mask, i));
    }
    print_line("");
}

static zone_counts *counts;

static void *run_race_thread(void *counter) {
    size_t index = (size_t)((_Atomic uint64_t *)counter - counts->finished);
    for (uint64_t count = 1;; count++) {
        /* Periodically a new name and a text, so that SIGKILL also interrupts those operations. */
        char name[32];
        snprintf(name, sizeof name, "index %zu batch %d", index, (int)(count / 500));
        ZOE_BEGIN_NAMED(name, ZOE_STRLEN);
        if (count % 16 == 0) {
            ZOE_TEXT("%200d", 0);
        }
        for (int64_t end_ns = zoe_now_ns() + 1000; zoe_now_ns() < end_ns;) {
        }
        ZOE_END();
        counts->finished[index] = count;
    }
    return nullptr;
}

/* Threads record and count zones, until SIGKILL arrives after `microseconds`. */
static void race_until_killed(const char *microseconds) {
    int file = open(ZONE_COUNTS_FILE, O_RDWR | O_CREAT | O_TRUNC, 0600);
    require_success(ftruncate(file, sizeof *counts) == 0, "zone_counts");
    counts = mmap(nullptr, sizeof *counts, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    long ns = parse_number(microseconds) * 1000 + 1;
    require_success(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0, "timer");
    timer_settime(timer, 0, &(struct itimerspec){.it_value = {ns / NS_PER_S, ns % NS_PER_S}},
                  nullptr);
    for (int i = 1; i < RACE_THREAD_COUNT; i++) {
        pthread_t thread;
        require_success(
            pthread_create(&thread, nullptr, run_race_thread, (void *)&counts->finished[i]) == 0,
            "thread");
    }
    run_race_thread((void *)&counts->finished[0]);
}

static void *run_parked_thread(void *name) {
    ZOE_THREAD_NAME("parked");
    open_zone(name);
    print_line(nullptr);
    pause();
    return nullptr;
}

/* Starts a thread that opens the zone `name`, prints a line, and blocks forever. */
static void park_thread(const char *name) {
    pthread_t thread;
    require_success(pthread_create(&thread, nullptr, run_parked_thread, (void *)name) == 0,
                    "thread");
}

int main(int argc, char **argv) {
    static const struct {
        const char *verb;
        void (*run)(const char *value);
    } steps[] = {
        {"zones", record_zones},
        {"frames", record_frames},
        {"open", open_zone},
        {"close", close_zone},
        {"resume", resume_on_a_fiber},
        {"threads", run_four_threads},
        {"park", park_thread},
        {"loop", record_until_input},
        {"race", race_until_killed},
        {"print", print_line},
        {"pid", print_pid},
        {"handlers", print_handlers},
        {"wait", wait_for_test},
        {"reader", wait_for_reader},
        {"flush", flush_profiler},
        {"restart", restart_profiler},
        {"sleep", sleep_ms},
        {"raise", raise_signal},
        {"exit", exit_normally},
        {"_exit", exit_immediately},
        {"ignore", ignore_signal},
        {"fork", fork_child},
        {"reap", reap_children},
        {"exec", exec_again},
        {"spin", spin_ms},
        {"touch", touch_mib},
        {"write", write_mib},
    };
    (void)argc;
    for (next_step = argv + 1; *next_step;) {
        char *value = strchr(*next_step, '=');
        const char *verb = *next_step++;
        if (value) {
            *value++ = '\0';
        }
        size_t i = 0;
        while (strcmp(steps[i].verb, verb) != 0) {
            require_success(++i < sizeof steps / sizeof steps[0], verb);
        }
        steps[i].run(value);
    }
    return 0;
}
