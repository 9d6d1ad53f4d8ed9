/* The rest of the CPU API, and shapes of input that nothing was tuned to. */
#include <stdio.h>

#include "tests/bench/zones/measure.h"

int main(int count, char **arguments) {
    static const char *const rows[][2] = {
        {"functions", "a zone through functions"},
        {"few names", "a zone named at run time, 50 names"},
        {"many names", "the same, 100,000 names"},
        {"texts", "a zone, three in four with a text"},
        {"values", "a zone, three in four with a value"},
        {"recursive", "a zone in recursion 10,000 deep"},
        {"waits", "a waiting zone"},
        {"threads", "a zone on one of 64 threads"},
        {"no frames", "a zone in one endless frame"},
        {"tiny frames", "a frame with nothing in it"},
        {"plots", "a plotted value"},
        {"messages", "a message"},
    };
    if (count == 3) {
        return run_workload(arguments);
    }
    printf("floor: %.1f ns\n%-38s %8s %8s %8s %8s %8s\n", bench_get_floor_ns(),
           "in multiples of the floor", "thread", "all", "all x10", "bytes", "MiB");
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        measurement small = measure_workload(rows[i][0], 2000000, 3);
        measurement large = measure_workload(rows[i][0], 20000000, 1);
        printf("%-38s %8.2f %8.2f %8.2f %8.2f %8.0f\n", rows[i][1],
               large.thread_ns / bench_get_floor_ns(), small.all_ns / bench_get_floor_ns(),
               large.all_ns / bench_get_floor_ns(), large.bytes, large.program_mib);
        fflush(stdout);
    }
    return 0;
}
