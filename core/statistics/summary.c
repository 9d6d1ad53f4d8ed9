#include "core/statistics/summary.h"

zoe_time_summary zoe_summarize_times(const zoe_histogram *times_ns) {
    if (!times_ns->count) {
        return (zoe_time_summary){0};
    }
    return (zoe_time_summary){
        .count = times_ns->count,
        .total_ns = times_ns->total,
        .min_ns = times_ns->min,
        .mean_ns = (int64_t)((uint64_t)times_ns->total / times_ns->count),
        .max_ns = times_ns->max,
        .p50_ns = zoe_histogram_get_percentile(times_ns, 500),
        .p90_ns = zoe_histogram_get_percentile(times_ns, 900),
        .p95_ns = zoe_histogram_get_percentile(times_ns, 950),
        .p99_ns = zoe_histogram_get_percentile(times_ns, 990),
        .p999_ns = zoe_histogram_get_percentile(times_ns, 999),
        .low_1_ns = zoe_histogram_get_tail_mean(times_ns, 10),
        .low_01_ns = zoe_histogram_get_tail_mean(times_ns, 1),
    };
}
