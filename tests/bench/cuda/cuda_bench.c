/* The CUDA collector's own CPU time, against the fake CUPTI. */
#include <zoe/cuda.h>

#include "tests/bench/support/bench.h"
#include "tests/gpu/cuda/fake_cuda.h"

#define LAUNCHES 2000
#define ROUNDS 201

static double measure_launch_ns(void) {
    static const char *const kernels[] = {"_ZN4game9integrateIfLi4EEEvPT_i", "_Z4stepPf", "reduce"};
    double before = bench_get_thread_cpu_ns();
    for (uint32_t i = 0; i < LAUNCHES; i++) {
        fake_cuda_launch((fake_work){kernels[i % 3], .stream = 7 + i / 8 % 2, .duration_ns = 1,
                                     .grid = 100 + i});
    }
    return (bench_get_thread_cpu_ns() - before) / LAUNCHES;
}

static double measure_median_launch_ns(void) {
    double times[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        times[i] = measure_launch_ns();
    }
    return bench_get_median(times, ROUNDS);
}

int main(void) {
    double bare_ns = measure_median_launch_ns();
    if (zoe_cuda_start(&(zoe_cuda_options){.cupti = "libcuda.so.1"}) != ZOE_OK) {
        bench_fail("the collector did not start");
    }
    /* The collector's own thread takes a share of some rounds, which the median leaves out. */
    double launches[ROUNDS], records[ROUNDS];
    for (int i = 0; i < ROUNDS; i++) {
        launches[i] = measure_launch_ns();
        double before = bench_get_thread_cpu_ns();
        zoe_cuda_collect();
        records[i] = (bench_get_thread_cpu_ns() - before) / LAUNCHES;
        zoe_flush();
    }
    zoe_cuda_stop();

    bench_print_row("CPU per CUPTI record", bench_get_median(records, ROUNDS), "ns", 100);
    bench_print_row("CPU per launch, for its zone and submit",
                    bench_get_median(launches, ROUNDS) - bare_ns, "ns", 0);
    bench_print_row("CPU per launch after stop", measure_median_launch_ns() - bare_ns, "ns", 0);
    return bench_get_exit_status();
}
