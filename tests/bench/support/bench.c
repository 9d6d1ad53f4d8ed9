#include "tests/bench/support/bench.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "core/base/array.h"

static bool missed_a_target;

void bench_fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(2);
}

uint64_t bench_scale_count(uint64_t count) {
    const char *scale = getenv("BENCH_SCALE");
    return scale ? (uint64_t)fmax(1, (double)count * strtod(scale, nullptr)) : count;
}

static double read_clock(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

double bench_get_thread_cpu_ns(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

double bench_get_process_cpu_ns(void) {
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

double bench_get_wall_ns(void) {
    return read_clock(CLOCK_MONOTONIC);
}

/* 0 once the process has ended. Unlike ru_maxrss, it leaves out the parent's size before exec. */
static double read_peak_mib(pid_t process) {
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", process);
    FILE *status = fopen(line, "re");
    double kib = 0;
    if (status) {
        while (fgets(line, sizeof line, status)) {
            if (strncmp(line, "VmHWM:", 6) == 0) {
                kib = strtod(line + 6, nullptr);
            }
        }
        fclose(status);
    }
    return kib / 1024;
}

double bench_get_peak_mib(void) {
    return read_peak_mib(getpid());
}

double bench_get_file_bytes(const char *path) {
    struct stat file;
    if (stat(path, &file) != 0) {
        bench_fail("%s: %s", path, strerror(errno));
    }
    return (double)file.st_size;
}

const char *bench_get_own_path(void) {
    static char path[PATH_MAX];
    if (!realpath("/proc/self/exe", path)) {
        bench_fail("cannot find this program: %s", strerror(errno));
    }
    return path;
}

static void watch_until_output_ends(pid_t child, int output, bench_usage *usage) {
    for (size_t output_size = 0;;) {
        int ready = poll(&(struct pollfd){output, POLLIN, 0}, 1, 10);
        usage->own_peak_mib = fmax(usage->own_peak_mib, read_peak_mib(child));
        if (ready > 0) {
            char bytes[65536];
            ssize_t size = read(output, bytes, sizeof bytes);
            if (size <= 0) {
                return;
            }
            size_t copied_size = ZOE_MIN((size_t)size, sizeof usage->output - 1 - output_size);
            memcpy(usage->output + output_size, bytes, copied_size);
            output_size += copied_size;
        }
    }
}

static double convert_timeval_to_ns(struct timeval time) {
    return (double)time.tv_sec * 1e9 + (double)time.tv_usec * 1e3;
}

bench_usage bench_run(const char *const *arguments) {
    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0) {
        bench_fail("cannot make a pipe: %s", strerror(errno));
    }
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    double start = bench_get_wall_ns();
    pid_t child;
    int error = posix_spawnp(&child, arguments[0], &actions, nullptr, (char **)arguments, environ);
    if (error) {
        bench_fail("cannot run %s: %s", arguments[0], strerror(error));
    }
    posix_spawn_file_actions_destroy(&actions);
    close(output[1]);

    bench_usage usage = {0};
    watch_until_output_ends(child, output[0], &usage);
    close(output[0]);
    int status = 0;
    struct rusage used;
    if (wait4(child, &status, 0, &used) != child || status != 0) {
        bench_fail("%s failed with wait status %d", arguments[0], status);
    }
    usage.wall_ns = bench_get_wall_ns() - start;
    usage.cpu_ns = convert_timeval_to_ns(used.ru_utime) + convert_timeval_to_ns(used.ru_stime);
    usage.peak_mib = (double)used.ru_maxrss / 1024;
    return usage;
}

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_get_percentile(double *values, size_t count, double fraction) {
    qsort(values, count, sizeof *values, compare_doubles);
    return values[(size_t)fmax(1, ceil(fraction * (double)count)) - 1];
}

double bench_get_median(double *values, size_t count) {
    return bench_get_percentile(values, count, 0.5);
}

void bench_print_row(const char *name, double value, const char *unit, double target) {
    printf("  %-56s %9.2f %-20s", name, value, unit);
    if (target > 0) {
        bool met = value <= target;
        missed_a_target |= !met;
        printf(" target %-6g %s", target, met ? "met" : "MISSED");
    }
    putchar('\n');
    fflush(stdout);
}

void bench_print_floor_row(const char *name, double ns, double target_multiple) {
    char unit[48];
    snprintf(unit, sizeof unit, "x floor (%.1f ns)", ns);
    bench_print_row(name, ns / bench_get_floor_ns(), unit, target_multiple);
}

int bench_get_exit_status(void) {
    return missed_a_target;
}
