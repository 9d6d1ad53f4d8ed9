#include "tests/bench/probes/workloads.h"

#define RECURSION 2000
#define DISTINCT_FUNCTIONS 1024

#define LEAF(name)                                  \
    BENCH_NOINLINE static void timed_##name(void) { \
        __asm__ volatile("");                       \
    }
#define ADDRESS(name) timed_##name,

#define TIMES_4(X, name) X(name##0) X(name##1) X(name##2) X(name##3)
#define TIMES_16(X, name) \
    TIMES_4(X, name##0) TIMES_4(X, name##1) TIMES_4(X, name##2) TIMES_4(X, name##3)
#define TIMES_64(X, name) \
    TIMES_16(X, name##0) TIMES_16(X, name##1) TIMES_16(X, name##2) TIMES_16(X, name##3)
#define TIMES_256(X, name) \
    TIMES_64(X, name##0) TIMES_64(X, name##1) TIMES_64(X, name##2) TIMES_64(X, name##3)
#define ALL_LEAVES(X) TIMES_256(X, a) TIMES_256(X, b) TIMES_256(X, c) TIMES_256(X, d)

ALL_LEAVES(LEAF)

BENCH_NOINLINE static void timed_parent(void) {
    timed_a0000();
    timed_a0001();
    timed_a0002();
}

double run_standard_calls(uint64_t count) {
    double start_ns = bench_get_thread_cpu_ns();
    for (uint64_t i = 0; i < count; i += 4) {
        timed_parent();
    }
    return (bench_get_thread_cpu_ns() - start_ns) / (double)count;
}

BENCH_NOINLINE static void timed_descent(int depth) { /* NOLINT(misc-no-recursion) */
    if (depth > 1) {
        timed_descent(depth - 1);
    }
}

double run_recursive_calls(uint64_t count) {
    double start_ns = bench_get_thread_cpu_ns();
    for (uint64_t i = 0; i < count; i += RECURSION) {
        timed_descent(RECURSION);
    }
    return (bench_get_thread_cpu_ns() - start_ns) / (double)count;
}

double run_distinct_calls(uint64_t count) {
    static void (*const leaves[DISTINCT_FUNCTIONS])(void) = {ALL_LEAVES(ADDRESS)};
    double start_ns = bench_get_thread_cpu_ns();
    for (uint64_t i = 0; i < count; i++) {
        leaves[i % DISTINCT_FUNCTIONS]();
    }
    return (bench_get_thread_cpu_ns() - start_ns) / (double)count;
}
