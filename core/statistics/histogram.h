/* A histogram of durations, with buckets that widen in proportion to their values.
 *
 * Count, total, minimum and maximum are exact. Results do not depend on the order in which values
 * were added or histograms merged. Memory follows the range of the values and never their number:
 * 4 KiB for each octave, or 512 bytes when coarse. Use each from one thread at a time. */
#ifndef ZOE_STATISTICS_HISTOGRAM_H
#define ZOE_STATISTICS_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

/* Each octave has 2^bits buckets, so a percentile's relative error is at most 2^-(bits + 1). */
#define ZOE_HISTOGRAM_FINE_BITS 9   /* 0.1% */
#define ZOE_HISTOGRAM_COARSE_BITS 6 /* 0.8% */

/* A zeroed histogram is empty and has fine precision. */
typedef struct zoe_histogram {
    uint64_t *buckets; /* buckets[0] is bucket number `first` */
    uint32_t first;
    uint32_t size;
    uint64_t count;
    int64_t total; /* saturates at INT64_MAX */
    int64_t min;
    int64_t max;
    bool coarse; /* set it before the first value */
} zoe_histogram;

/* Adds two nonnegative values, saturating at INT64_MAX. */
static inline int64_t zoe_add_saturating(int64_t a, int64_t b) {
    uint64_t sum = (uint64_t)a + (uint64_t)b;
    return sum > INT64_MAX ? INT64_MAX : (int64_t)sum;
}

/* The exponent and leading mantissa bits of a double give the bucket. A bit scan gives the same
 * result, but is several times slower on AMD processors. */
static inline uint32_t zoe_histogram_get_bucket(uint64_t value, unsigned bits) {
    uint64_t exact = value >> 53 ? value & ~UINT64_C(0x7ff) : value;
    union {
        double real;
        uint64_t word;
    } bits_view = {(double)(int64_t)exact};
    uint64_t bucket = (bits_view.word >> (52 - bits)) - ((uint64_t)(1022 + bits) << bits);
    return (uint32_t)(value >> bits ? bucket : value);
}

/* A negative `value` counts as 0. These three return false, and change nothing, when allocation
 * fails. */
bool zoe_histogram_add(zoe_histogram *histogram, int64_t value);
bool zoe_histogram_add_many(zoe_histogram *histogram, int64_t value, uint64_t count);
/* `into` and `from` must have the same `coarse`. */
bool zoe_histogram_merge(zoe_histogram *into, const zoe_histogram *from);

/* Clears the values and retains the memory. */
void zoe_histogram_clear(zoe_histogram *histogram);
/* Retains only `count`, `total`, `min` and `max`. Adding, merging and queries are then invalid. */
void zoe_histogram_drop_buckets(zoe_histogram *histogram);
void zoe_histogram_free(zoe_histogram *histogram);

/* The value of nearest rank: the smallest that `per_mille` thousandths of the values do not
 * exceed. The first and last ranks are exact. An empty histogram gives 0, here and below. */
int64_t zoe_histogram_get_percentile(const zoe_histogram *histogram, unsigned per_mille);
/* The mean of the largest `per_mille` thousandths of the values, rounded up to a whole number of
 * values. */
int64_t zoe_histogram_get_tail_mean(const zoe_histogram *histogram, unsigned per_mille);
/* How many values lie in buckets above that of `value`. */
uint64_t zoe_histogram_count_above(const zoe_histogram *histogram, int64_t value);
/* The midpoint of buckets[index], clamped to `min` and `max`. */
int64_t zoe_histogram_get_bucket_value(const zoe_histogram *histogram, uint32_t index);

#endif
