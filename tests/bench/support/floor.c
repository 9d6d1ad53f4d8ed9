/* The floor: what any profiler must pay that reads the counter at both ends of a zone. */
#include "tests/bench/support/bench.h"

#include "core/base/array.h"

BENCH_NOINLINE static void run_leaf(void) {
    bench_read_counter();
    bench_read_counter();
}

BENCH_NOINLINE static void run_parent(void) {
    bench_read_counter();
    run_leaf();
    run_leaf();
    run_leaf();
    bench_read_counter();
}

double bench_get_floor_ns(void) {
    enum {
        FRAMES = 50
    };
    static double floor_ns;
    if (floor_ns == 0) {
        double runs[9];
        for (size_t run = 0; run < ZOE_COUNT_OF(runs); run++) {
            double start = bench_get_thread_cpu_ns();
            for (int call = 0; call < FRAMES * BENCH_CALLS_PER_FRAME; call++) {
                run_parent();
            }
            runs[run] = (bench_get_thread_cpu_ns() - start) / (FRAMES * BENCH_ZONES_PER_FRAME);
        }
        floor_ns = bench_get_median(runs, ZOE_COUNT_OF(runs));
    }
    return floor_ns;
}

void bench_do_busy_work(void) {
    static uint64_t state = 1;
    uint64_t value = state;
    for (uint64_t left = 50 + (value >> 58); left > 0; left--) {
        value = value * 6364136223846793005u + 1442695040888963407u;
        __asm__ volatile("" : "+r"(value));
    }
    state = value;
}
