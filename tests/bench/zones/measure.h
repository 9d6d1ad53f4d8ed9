/* Runs a workload in a program of its own, under `zoe record`. */
#ifndef ZOE_BENCH_MEASURE_H
#define ZOE_BENCH_MEASURE_H

#include "tests/bench/support/bench.h"

/* Each is per zone, or whatever else the workload counts, and the median of the runs. */
typedef struct measurement {
    double thread_ns; /* CPU time of the threads that record */
    double all_ns;    /* of every thread of the program and the recorder */
    double bytes;
    double program_mib;
    double recorder_mib;
} measurement;

measurement measure_workload(const char *name, uint64_t zones, size_t runs);
/* What main does when `measure_workload` has started this program, with these arguments. */
int run_workload(char **arguments);

#endif
