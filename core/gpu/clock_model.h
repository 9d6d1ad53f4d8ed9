/* Maps a GPU counter to CPU time, from clock pairs. Every zoe_bounds contains the actual value,
 * provided that the counter's rate stays within the two limits below. */
#ifndef ZOE_CORE_GPU_CLOCK_MODEL_H
#define ZOE_CORE_GPU_CLOCK_MODEL_H

#include "core/base/array.h"

#include <stdint.h>

/* The maximum relative difference from the nominal rate. NTP alone may slew the CPU's clock by half
 * of this. */
static constexpr double ZOE_CLOCK_MAX_DRIFT = 1000e-6;
/* The maximum relative change from the rate of the recent pairs. */
static constexpr double ZOE_CLOCK_MAX_WANDER = 5e-6;
static constexpr uint32_t ZOE_CLOCK_PAIRS = 16;

typedef struct zoe_bounds {
    double low, high;
} zoe_bounds;

static inline zoe_bounds zoe_bounds_intersect(zoe_bounds a, zoe_bounds b) {
    return (zoe_bounds){ZOE_MAX(a.low, b.low), ZOE_MIN(a.high, b.high)};
}

static inline bool zoe_bounds_are_valid(zoe_bounds interval) {
    return interval.low <= interval.high;
}

static inline bool zoe_bounds_overlap(zoe_bounds a, zoe_bounds b) {
    return a.low <= b.high && b.low <= a.high;
}

static inline double zoe_bounds_clamp(zoe_bounds interval, double value) {
    return ZOE_MAX(interval.low, ZOE_MIN(interval.high, value));
}

/* The distance from `value` to the farther end. */
static inline double zoe_bounds_get_max_distance(zoe_bounds interval, double value) {
    return ZOE_MAX(value - interval.low, interval.high - value);
}

/* A linear mapping: one tick with a known time, and the period around it. Doubles hold offsets from
 * `time_ns`, so that they lose no precision at any uptime. */
typedef struct zoe_clock_mapping {
    bool is_known;
    uint64_t ticks;
    int64_t time_ns;
    zoe_bounds error_ns; /* around `time_ns` */
    double period_ns;
    double period_error_ns;
} zoe_clock_mapping;

typedef struct zoe_clock_sample {
    double ticks; /* unwrapped; both are relative to the newest pair */
    zoe_bounds time_ns;
} zoe_clock_sample;

typedef struct zoe_clock_model {
    double nominal_period_ns;
    uint64_t reported_mask;
    uint64_t mask; /* narrower than `reported_mask` if the counter wrapped early */

    zoe_clock_sample pairs[ZOE_CLOCK_PAIRS];
    uint32_t pair_count;
    zoe_clock_mapping mapping;
    zoe_clock_mapping previous_mapping;
    int64_t discontinuity_ns; /* the latest discontinuity happened before this time */

    /* Consecutive discontinuities that all imply the same other period show that the nominal one is
     * wrong. */
    zoe_bounds implied_period_ns;
    uint32_t implied_count;

    int64_t requested_ns; /* when the pending pair was requested, or 0 */
    int64_t last_pair_ns;
    int64_t due_ns;
    int64_t interval_ns;
    int64_t cost_ns;
    int64_t last_cost_ns;
} zoe_clock_model;

/* Rounds to nearest without llround, which would add libm to a preloaded program's global scope. */
static inline int64_t zoe_round_to_ns(double time_ns) {
    return (int64_t)(time_ns + (time_ns < 0 ? -0.5 : 0.5));
}

static inline uint64_t zoe_get_counter_mask(uint32_t bits) {
    return UINT64_MAX >> (64 - bits);
}

/* Returns `to` - `from` modulo `mask` + 1, choosing the value nearest to `expected`. */
static inline double zoe_unwrap_tick_delta(uint64_t from, uint64_t to, uint64_t mask,
                                           double expected) {
    if (mask == UINT64_MAX) {
        return (double)(int64_t)(to - from);
    }
    int64_t expected_ticks = (int64_t)zoe_bounds_clamp((zoe_bounds){-0x1p61, 0x1p61}, expected);
    uint64_t excess_ticks = (to - from - (uint64_t)expected_ticks) & mask;
    return (double)(expected_ticks +
                    (int64_t)(excess_ticks > mask / 2 ? excess_ticks - mask - 1 : excess_ticks));
}

/* The mask of the narrowest counter that holds `ticks`, or 0 if no real one is that narrow. */
uint64_t zoe_find_plausible_mask(uint64_t ticks);

void zoe_clock_model_init(zoe_clock_model *model, double period_ns, uint32_t bits);
bool zoe_clock_model_is_pair_due(zoe_clock_model *model, int64_t now_ns);
void zoe_clock_model_add_pair(zoe_clock_model *model, uint64_t ticks, int64_t earliest_ns,
                              int64_t latest_ns, int64_t now_ns);
void zoe_clock_model_add_discontinuity(zoe_clock_model *model, int64_t now_ns);
/* Makes the next pair due as early as URGENT_COST_RATIO allows. */
void zoe_clock_model_expedite_pair(zoe_clock_model *model);

#endif
