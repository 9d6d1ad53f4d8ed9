/* A second cut from a billion zones, recorded as fast as one thread can make them. */
#include <stdio.h>

#include "tests/bench/exchange/workload.h"
#include "tests/bench/support/bench.h"

#define STEP_NS 18

int main(void) {
    uint64_t zones = bench_scale_count(1000000000);
    bench_write_workload("whole.zoe", zones, STEP_NS);
    double middle_s = (double)zones * STEP_NS / 1e9;
    char from[32], until[32];
    snprintf(from, sizeof from, "%.3f", middle_s);
    snprintf(until, sizeof until, "%.3f", middle_s + 1);
    bench_usage second =
        BENCH_RUN("zoe", "trim", "whole.zoe", "--from", from, "--to", until, "-o", "second.zoe");
    bench_usage frames = BENCH_RUN("zoe", "trim", "whole.zoe", "--frames", "1:10", "-o", "ten.zoe");
    bench_print_row("the capture", bench_get_file_bytes("whole.zoe") / 1e6, "MB", 0);
    bench_print_row("wall time for a second, of 26 million zones", second.wall_ns / 1e9, "s", 1);
    bench_print_row("CPU time for it", second.cpu_ns / 1e9, "s", 0);
    bench_print_row("its peak memory", second.peak_mib, "MiB", 32);
    bench_print_row("wall time for ten frames", frames.wall_ns / 1e9, "s", 1);
    return bench_get_exit_status();
}
