/* The statistics that describe a series of times, in the program and in reports alike. */
#ifndef ZOE_STATISTICS_SUMMARY_H
#define ZOE_STATISTICS_SUMMARY_H

#include "core/statistics/histogram.h"

/* All zero for no values. Percentiles and lows have the histogram's error; the rest is exact. */
typedef struct zoe_time_summary {
    uint64_t count;
    int64_t total_ns;
    int64_t min_ns;
    int64_t mean_ns;
    int64_t max_ns;
    int64_t p50_ns;
    int64_t p90_ns;
    int64_t p95_ns;
    int64_t p99_ns;
    int64_t p999_ns;
    int64_t low_1_ns;  /* the mean of the slowest 1%; as a rate, it is the "1% low" */
    int64_t low_01_ns; /* the same for the slowest 0.1% */
} zoe_time_summary;

/* Iterates over the buckets, which takes some microseconds. It does not allocate. */
zoe_time_summary zoe_summarize_times(const zoe_histogram *times_ns);

/* Frames per second for a frame time, and 0 for 0. */
static inline double zoe_compute_frame_rate(int64_t frame_ns) {
    return frame_ns > 0 ? 1e9 / (double)frame_ns : 0;
}

#endif
