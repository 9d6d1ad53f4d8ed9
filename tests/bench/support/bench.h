/* What benchmarks share. Any failure here ends the benchmark with a message and status 2. */
#ifndef ZOE_BENCH_H
#define ZOE_BENCH_H

#include <stddef.h>
#include <stdint.h>

/* The standard workload's frame: this many calls of a function with a zone, which calls three
 * leaf functions with a zone each. None is inlined. */
#define BENCH_CALLS_PER_FRAME 2500
#define BENCH_ZONES_PER_FRAME (4 * BENCH_CALLS_PER_FRAME)

#if defined(__clang__)
#define BENCH_NOINLINE __attribute__((noinline))
#else
#define BENCH_NOINLINE __attribute__((noipa))
#endif

/* CPU nanoseconds per zone of that workload, with one bare counter read for each begin and end.
 * It is measured on the first call. */
double bench_get_floor_ns(void);
/* The work of a busy leaf: a dependent multiply-add, 50 to 113 times at random. One thread only. */
void bench_do_busy_work(void);

/* `count` times the variable BENCH_SCALE (1 by default; try 0.05 for a quick look), at least 1. */
uint64_t bench_scale_count(uint64_t count);

double bench_get_thread_cpu_ns(void);
double bench_get_process_cpu_ns(void);
double bench_get_wall_ns(void);
/* The peak resident memory of this process since its exec. */
double bench_get_peak_mib(void);
double bench_get_file_bytes(const char *path);
/* This program's path, for a benchmark that runs itself under `zoe record`. */
const char *bench_get_own_path(void);

typedef struct bench_usage {
    double cpu_ns; /* the command's, with that of the children it waited for */
    double wall_ns;
    double peak_mib;     /* the highest among those processes */
    double own_peak_mib; /* the command's own, sampled every 10 ms */
    char output[4096];   /* the start of its stdout */
} bench_usage;

/* Runs a command, found on PATH, to its end. It must exit with 0. `arguments` ends in NULL. */
bench_usage bench_run(const char *const *arguments);
#define BENCH_RUN(...) bench_run((const char *const[]){__VA_ARGS__, nullptr})

/* These sort `values`. `fraction` is 0.99 for p99. */
double bench_get_median(double *values, size_t count);
double bench_get_percentile(double *values, size_t count, double fraction);

/* Prints a metric that should be at most `target`; 0 means that it has none. */
void bench_print_row(const char *name, double value, const char *unit, double target);
/* Prints a cost as a multiple of the floor, and in nanoseconds. */
void bench_print_floor_row(const char *name, double ns, double target_multiple);
/* For main to return: 1 if a row missed its target, else 0. */
int bench_get_exit_status(void);

__attribute__((format(printf, 1, 2))) _Noreturn void bench_fail(const char *format, ...);

static inline void bench_read_counter(void) {
#if defined(__x86_64__)
    __asm__ volatile("rdtsc" : : : "rax", "rdx");
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
#endif
}

#endif
