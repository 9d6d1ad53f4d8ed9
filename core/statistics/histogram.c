#include "core/statistics/histogram.h"

#include <string.h>

#include "core/base/allocator.h"
#include "core/base/array.h"
#include "core/os/assert.h"

static unsigned get_precision_bits(const zoe_histogram *histogram) {
    return histogram->coarse ? ZOE_HISTOGRAM_COARSE_BITS : ZOE_HISTOGRAM_FINE_BITS;
}

static uint32_t get_bucket(const zoe_histogram *histogram, int64_t value) {
    return zoe_histogram_get_bucket((uint64_t)ZOE_MAX(value, 0), get_precision_bits(histogram));
}

/* Grows `buckets` to cover the values from `low` to `high`. */
static bool reserve_buckets(zoe_histogram *histogram, int64_t low, int64_t high) {
    /* Complete octaves, which bounds the reallocations to a few dozen. */
    uint32_t octave_mask = (1u << get_precision_bits(histogram)) - 1;
    uint32_t first = get_bucket(histogram, low) & ~octave_mask;
    uint32_t end = (get_bucket(histogram, ZOE_MAX(low, high)) | octave_mask) + 1;
    if (histogram->size) {
        first = ZOE_MIN(first, histogram->first);
        end = ZOE_MAX(end, histogram->first + histogram->size);
        if (end - first == histogram->size) {
            return true;
        }
    }
    uint64_t *buckets = zoe_allocate_zeroed(end - first, sizeof *buckets);
    if (!buckets) {
        return false;
    }
    if (histogram->size) {
        memcpy(buckets + (histogram->first - first), histogram->buckets,
               histogram->size * sizeof *buckets);
    }
    zoe_deallocate(histogram->buckets);
    histogram->buckets = buckets;
    histogram->first = first;
    histogram->size = end - first;
    return true;
}

static void add_exact_statistics(zoe_histogram *histogram, uint64_t count, int64_t total,
                                 int64_t min, int64_t max) {
    histogram->min = histogram->count ? ZOE_MIN(histogram->min, min) : min;
    histogram->max = ZOE_MAX(histogram->max, max);
    histogram->count += count;
    histogram->total = zoe_add_saturating(histogram->total, total);
}

bool zoe_histogram_add(zoe_histogram *histogram, int64_t value) {
    value = ZOE_MAX(value, 0);
    uint32_t bucket = get_bucket(histogram, value);
    if (bucket - histogram->first >= histogram->size && !reserve_buckets(histogram, value, value)) {
        return false;
    }
    histogram->buckets[bucket - histogram->first]++;
    add_exact_statistics(histogram, 1, value, value, value);
    return true;
}

bool zoe_histogram_add_many(zoe_histogram *histogram, int64_t value, uint64_t count) {
    value = ZOE_MAX(value, 0);
    if (!count || !zoe_histogram_add(histogram, value)) {
        return !count;
    }
    int64_t total;
    histogram->buckets[get_bucket(histogram, value) - histogram->first] += count - 1;
    add_exact_statistics(histogram, count - 1,
                         __builtin_mul_overflow(value, count - 1, &total) ? INT64_MAX : total,
                         value, value);
    return true;
}

bool zoe_histogram_merge(zoe_histogram *into, const zoe_histogram *from) {
    if (!from->count) {
        return true;
    }
    if (into->coarse != from->coarse || !reserve_buckets(into, from->min, from->max)) {
        return false;
    }
    uint32_t last = get_bucket(from, from->max);
    for (uint32_t bucket = get_bucket(from, from->min); bucket <= last; bucket++) {
        into->buckets[bucket - into->first] += from->buckets[bucket - from->first];
    }
    add_exact_statistics(into, from->count, from->total, from->min, from->max);
    return true;
}

void zoe_histogram_clear(zoe_histogram *histogram) {
    if (histogram->size) {
        memset(histogram->buckets, 0, histogram->size * sizeof *histogram->buckets);
    }
    histogram->count = 0;
    histogram->total = histogram->min = histogram->max = 0;
}

void zoe_histogram_drop_buckets(zoe_histogram *histogram) {
    zoe_deallocate(histogram->buckets);
    histogram->buckets = nullptr;
    histogram->first = histogram->size = 0;
}

void zoe_histogram_free(zoe_histogram *histogram) {
    zoe_deallocate(histogram->buckets);
    *histogram = (zoe_histogram){.coarse = histogram->coarse};
}

int64_t zoe_histogram_get_bucket_value(const zoe_histogram *histogram, uint32_t index) {
    unsigned bits = get_precision_bits(histogram);
    uint32_t bucket = histogram->first + index;
    unsigned shift = ZOE_MAX(bucket >> bits, 1u) - 1;
    uint64_t lowest = (uint64_t)(bucket - (shift << bits)) << shift;
    int64_t middle = (int64_t)(lowest + ((uint64_t)1 << shift >> 1));
    return ZOE_MAX(histogram->min, ZOE_MIN(middle, histogram->max));
}

/* The nearest rank of `per_mille`, from 1 to `count`. */
static uint64_t get_rank(const zoe_histogram *histogram, unsigned per_mille) {
    uint64_t count = histogram->count;
    uint64_t rank = count / 1000 * per_mille + (count % 1000 * per_mille + 999) / 1000;
    return ZOE_MAX(ZOE_MIN(rank, count), 1);
}

int64_t zoe_histogram_get_percentile(const zoe_histogram *histogram, unsigned per_mille) {
    uint64_t rank = get_rank(histogram, per_mille);
    if (rank == 1 || rank == histogram->count) {
        return rank == 1 ? histogram->min : histogram->max;
    }
    ZOE_ASSERT(histogram->buckets);
    uint32_t index = get_bucket(histogram, histogram->min) - histogram->first;
    for (; histogram->buckets[index] < rank; index++) {
        rank -= histogram->buckets[index];
    }
    return zoe_histogram_get_bucket_value(histogram, index);
}

int64_t zoe_histogram_get_tail_mean(const zoe_histogram *histogram, unsigned per_mille) {
    uint64_t tail_count = get_rank(histogram, per_mille);
    if (tail_count == 1) {
        return histogram->max;
    }
    uint32_t top = get_bucket(histogram, histogram->max) - histogram->first;
    /* `max` is exact, so it replaces one approximate value of its bucket. */
    double sum = (double)(histogram->max - zoe_histogram_get_bucket_value(histogram, top));
    uint64_t remaining_count = tail_count;
    for (uint32_t index = top; remaining_count; index--) {
        uint64_t bucket_count = ZOE_MIN(remaining_count, histogram->buckets[index]);
        if (bucket_count) {
            sum += (double)bucket_count * (double)zoe_histogram_get_bucket_value(histogram, index);
            remaining_count -= bucket_count;
        }
    }
    double mean = sum / (double)tail_count;
    return mean < (double)histogram->max ? (int64_t)mean : histogram->max;
}

uint64_t zoe_histogram_count_above(const zoe_histogram *histogram, int64_t value) {
    uint32_t bucket = ZOE_MAX(get_bucket(histogram, value) + 1, histogram->first);
    uint64_t count = 0;
    for (; bucket < histogram->first + histogram->size; bucket++) {
        count += histogram->buckets[bucket - histogram->first];
    }
    return count;
}
