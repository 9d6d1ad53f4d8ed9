/* What a launch costs with NVIDIA's driver and CUPTI: before, during and after collection. */
#include <stdio.h>
#include <zoe/cuda.h>

#include "tests/bench/support/bench.h"
#include "tests/hardware/cuda_device.h"

/* Few enough to fit in the driver's queue, so that no launch waits. */
#define LAUNCHES 200
#define ROUNDS 101
#define SKIPPED 77

static double measure_launch_ns(void) {
    double times[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        double before = bench_get_thread_cpu_ns();
        for (int i = 0; i < LAUNCHES; i++) {
            cuda_device_launch(0);
        }
        times[round] = (bench_get_thread_cpu_ns() - before) / LAUNCHES;
        cuda_device_wait();
        ZOE_FRAME();
    }
    return bench_get_median(times, ROUNDS);
}

int main(void) {
    const char *problem = cuda_device_find(&(workload_info){0});
    if (problem) {
        printf("skipped: %s\n", problem);
        return SKIPPED;
    }
    bench_print_row("CPU per real launch, before start", measure_launch_ns(), "ns", 0);
    if (zoe_cuda_start(nullptr) != ZOE_OK) {
        bench_fail("the collector did not start");
    }
    bench_print_row("CPU per real launch, while collecting", measure_launch_ns(), "ns", 0);
    zoe_cuda_stop();
    bench_print_row("CPU per real launch, after stop", measure_launch_ns(), "ns", 0);
    return bench_get_exit_status();
}
