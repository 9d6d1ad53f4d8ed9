/* What sampling costs is less than the difference between two runs of one program. So the work is
 * cut into pieces that are shorter than the time between samples, and the time by which pieces
 * exceed the median is added up. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/bench/probes/workloads.h"

#define PIECE_STEPS 100000
#define WARM_UP_STEPS 100000000
#define FRAME_BYTES 256

BENCH_NOINLINE static double measure_overhead(uint64_t count) {
    size_t pieces = count / PIECE_STEPS + 1;
    double *times = calloc(pieces, sizeof *times);
    if (!times) {
        bench_fail("no memory");
    }
    double process_ns = bench_get_process_cpu_ns();
    double before_ns = bench_get_thread_cpu_ns();
    for (size_t piece = 0; piece < pieces; piece++) {
        uint64_t value = piece;
        for (unsigned i = 0; i < PIECE_STEPS; i++) {
            value = value * value + 1;
            __asm__ volatile("" : "+r"(value));
        }
        double after_ns = bench_get_thread_cpu_ns();
        times[piece] = after_ns - before_ns;
        before_ns = after_ns;
    }
    process_ns = bench_get_process_cpu_ns() - process_ns;
    double work_ns = bench_get_median(times, pieces) * (double)pieces;
    free(times);
    return 100 * (process_ns / work_ns - 1);
}

BENCH_NOINLINE static double recurse_and_work(int depth,
                                              uint64_t count) { /* NOLINT(misc-no-recursion) */
    volatile char locals[FRAME_BYTES];
    locals[0] = 0;
    if (!depth) {
        /* The first samples read the symbols, once for the whole run. */
        measure_overhead(WARM_UP_STEPS);
    }
    return (depth ? recurse_and_work(depth - 1, count) : measure_overhead(count)) + locals[0];
}

double run_shallow_stack(uint64_t count) {
    return recurse_and_work(15, count);
}

double run_deep_stack(uint64_t count) {
    return recurse_and_work(200, count);
}

static void ignore_signal(int signal) {
    (void)signal;
}

double run_bare_signals(uint64_t count) {
    struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                         .size = sizeof attributes,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = 1000000,
                                         .exclude_kernel = 1};
    sigaction(SIGIO, &(struct sigaction){.sa_handler = ignore_signal}, nullptr);
    int event = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0);
    fcntl(event, F_SETOWN, getpid());
    fcntl(event, F_SETFL, O_ASYNC);
    return run_shallow_stack(count);
}
