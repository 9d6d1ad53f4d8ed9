#include "core/gpu/clock_model.h"

#include <math.h>

#include "core/os/assert.h"
#include "core/os/clock.h"

/* Pairs are frequent at first, to measure the rate. The interval then doubles up to the steady
 * one. */
static constexpr int64_t FIRST_INTERVAL_NS = 10 * ZOE_NS_PER_MS;
static constexpr int64_t STEADY_INTERVAL_NS = 250 * ZOE_NS_PER_MS;
static constexpr int64_t MAX_INTERVAL_NS = 60 * ZOE_NS_PER_S;
/* Reading pairs takes at most 1 / ratio of the time. The urgent ratio applies while the mapping is
 * suspect. */
static constexpr int64_t STEADY_COST_RATIO = 1000;
static constexpr int64_t URGENT_COST_RATIO = 100;
static constexpr uint32_t DISCONTINUITIES_TO_ADOPT_PERIOD = 3;
/* OpenGL's minimum. Vulkan requires more. */
static constexpr uint32_t MIN_COUNTER_BITS = 30;

uint64_t zoe_find_plausible_mask(uint64_t ticks) {
    for (unsigned shift = 1; shift < 64; shift *= 2) {
        ticks |= ticks >> shift;
    }
    return ticks >= zoe_get_counter_mask(MIN_COUNTER_BITS) ? ticks : 0;
}

static void clear_pairs(zoe_clock_model *model, int64_t now_ns) {
    if (model->mapping.is_known) {
        model->previous_mapping = model->mapping;
    }
    model->discontinuity_ns = now_ns;
    model->pair_count = 0;
    model->interval_ns = FIRST_INTERVAL_NS;
    model->mapping =
        (zoe_clock_mapping){.period_ns = model->nominal_period_ns,
                            .period_error_ns = model->nominal_period_ns * ZOE_CLOCK_MAX_DRIFT};
}

void zoe_clock_model_init(zoe_clock_model *model, double period_ns, uint32_t bits) {
    uint64_t mask = zoe_get_counter_mask(bits);
    *model = (zoe_clock_model){.nominal_period_ns = period_ns, .reported_mask = mask, .mask = mask};
    clear_pairs(model, 0);
}

/* Returns the range of periods consistent with pairs `a` and `b`, whose `ticks` must differ. */
static zoe_bounds get_period_bounds(const zoe_clock_sample *a, const zoe_clock_sample *b) {
    double ticks = b->ticks - a->ticks;
    double first_bound = (b->time_ns.low - a->time_ns.high) / ticks;
    double second_bound = (b->time_ns.high - a->time_ns.low) / ticks;
    return (zoe_bounds){ZOE_MIN(first_bound, second_bound), ZOE_MAX(first_bound, second_bound)};
}

static zoe_bounds get_plausible_periods(const zoe_clock_model *model) {
    double drift = model->nominal_period_ns * ZOE_CLOCK_MAX_DRIFT;
    return (zoe_bounds){model->nominal_period_ns - drift, model->nominal_period_ns + drift};
}

/* Fits `model->mapping` through the last of `pairs`, which is at `ticks` and `time_ns`. Returns
 * false if the pairs are inconsistent. */
static bool fit_mapping(zoe_clock_model *model, const zoe_clock_sample *pairs, uint32_t count,
                        uint64_t ticks, int64_t time_ns) {
    ZOE_ASSERT(count >= 1 && count <= ZOE_CLOCK_PAIRS);
    double wander = model->nominal_period_ns * ZOE_CLOCK_MAX_WANDER;
    zoe_bounds period = get_plausible_periods(model);
    for (uint32_t newer = 1; newer < count; newer++) {
        for (uint32_t older = 0; older < newer; older++) {
            if (pairs[older].ticks != pairs[newer].ticks) {
                zoe_bounds observed = get_period_bounds(&pairs[older], &pairs[newer]);
                observed = (zoe_bounds){observed.low - wander, observed.high + wander};
                period = zoe_bounds_intersect(period, observed);
            }
        }
    }
    zoe_bounds time = {-INFINITY, INFINITY};
    for (uint32_t i = 0; i < count; i++) {
        double first_bound = -pairs[i].ticks * period.low;
        double second_bound = -pairs[i].ticks * period.high;
        time = zoe_bounds_intersect(
            time, (zoe_bounds){pairs[i].time_ns.low + ZOE_MIN(first_bound, second_bound),
                               pairs[i].time_ns.high + ZOE_MAX(first_bound, second_bound)});
    }
    if (!zoe_bounds_are_valid(period) || !zoe_bounds_are_valid(time)) {
        return false;
    }
    /* The nominal period is used while it is consistent with the pairs, so that durations stay
     * exact. */
    bool is_nominal_plausible =
        period.low <= model->nominal_period_ns && model->nominal_period_ns <= period.high;
    double period_ns =
        is_nominal_plausible ? model->nominal_period_ns : (period.low + period.high) / 2;
    double middle = (double)zoe_round_to_ns((time.low + time.high) / 2);
    model->mapping = (zoe_clock_mapping){
        .is_known = true,
        .ticks = ticks,
        .time_ns = time_ns + (int64_t)middle,
        .error_ns = {time.low - middle, time.high - middle},
        .period_ns = period_ns,
        .period_error_ns = zoe_bounds_get_max_distance(period, period_ns),
    };
    for (uint32_t i = 0; i < count; i++) {
        model->pairs[i] = (zoe_clock_sample){
            pairs[i].ticks, {pairs[i].time_ns.low - middle, pairs[i].time_ns.high - middle}};
    }
    model->pair_count = count;
    return true;
}

static double get_ticks_since_mapping(const zoe_clock_model *model, uint64_t ticks, int64_t time_ns,
                                      uint64_t mask) {
    double expected = (double)(time_ns - model->mapping.time_ns) / model->mapping.period_ns;
    return zoe_unwrap_tick_delta(model->mapping.ticks, ticks, mask, expected);
}

/* Appends a pair, assuming that the counter wraps at `mask`. Returns false if it is inconsistent
 * with the retained pairs. */
static bool append_pair(zoe_clock_model *model, uint64_t ticks, int64_t time_ns,
                        zoe_bounds error_ns, uint64_t mask) {
    double elapsed_ticks = get_ticks_since_mapping(model, ticks, time_ns, mask);
    double elapsed_ns = (double)(time_ns - model->mapping.time_ns);
    zoe_clock_sample pairs[ZOE_CLOCK_PAIRS];
    uint32_t count = 0;
    for (uint32_t i = model->pair_count == ZOE_CLOCK_PAIRS; i < model->pair_count; i++) {
        const zoe_clock_sample *pair = &model->pairs[i];
        pairs[count++] =
            (zoe_clock_sample){pair->ticks - elapsed_ticks,
                               {pair->time_ns.low - elapsed_ns, pair->time_ns.high - elapsed_ns}};
    }
    pairs[count++] = (zoe_clock_sample){0, error_ns};
    if (!fit_mapping(model, pairs, count, ticks, time_ns)) {
        return false;
    }
    model->mask = mask;
    return true;
}

static bool append_pair_with_narrower_mask(zoe_clock_model *model, uint64_t ticks, int64_t time_ns,
                                           zoe_bounds error_ns) {
    uint64_t mask = zoe_find_plausible_mask(ticks | model->mapping.ticks |
                                            zoe_get_counter_mask(MIN_COUNTER_BITS));
    for (; mask < model->mask; mask = mask * 2 + 1) {
        if (append_pair(model, ticks, time_ns, error_ns, mask)) {
            return true;
        }
    }
    return false;
}

static void update_implied_period(zoe_clock_model *model, uint64_t ticks, int64_t time_ns,
                                  zoe_bounds error_ns) {
    double elapsed_ns = (double)(time_ns - model->mapping.time_ns);
    zoe_clock_sample pair = {get_ticks_since_mapping(model, ticks, time_ns, model->mask),
                             {elapsed_ns + error_ns.low, elapsed_ns + error_ns.high}};
    if (pair.ticks <= model->pairs[0].ticks) {
        model->implied_count = 0;
        return;
    }
    zoe_bounds implied = get_period_bounds(&model->pairs[0], &pair);
    if (model->implied_count && zoe_bounds_overlap(implied, model->implied_period_ns)) {
        implied = zoe_bounds_intersect(implied, model->implied_period_ns);
    } else {
        model->implied_count = 0;
    }
    model->implied_period_ns = implied;
    if (++model->implied_count >= DISCONTINUITIES_TO_ADOPT_PERIOD && implied.low > 0 &&
        !zoe_bounds_overlap(implied, get_plausible_periods(model))) {
        model->nominal_period_ns = (implied.low + implied.high) / 2;
        model->implied_count = 0;
    }
}

static void schedule_next_pair(zoe_clock_model *model, int64_t now_ns) {
    int64_t wait_ns = ZOE_MAX(model->interval_ns, model->cost_ns * STEADY_COST_RATIO);
    model->due_ns = now_ns + ZOE_MIN(wait_ns, MAX_INTERVAL_NS);
}

static void double_interval(zoe_clock_model *model) {
    model->interval_ns = ZOE_MIN(2 * model->interval_ns, STEADY_INTERVAL_NS);
}

bool zoe_clock_model_is_pair_due(zoe_clock_model *model, int64_t now_ns) {
    if (now_ns < model->due_ns) {
        return false;
    }
    if (model->requested_ns) {
        double_interval(model);
    }
    model->requested_ns = now_ns;
    schedule_next_pair(model, now_ns);
    return true;
}

void zoe_clock_model_add_pair(zoe_clock_model *model, uint64_t ticks, int64_t earliest_ns,
                              int64_t latest_ns, int64_t now_ns) {
    ticks &= model->reported_mask;
    if (ticks > model->mask) {
        model->mask = model->reported_mask;
    }
    /* The counter may have had this value for a full tick before it was read. */
    zoe_bounds error_ns = {-model->nominal_period_ns, (double)(latest_ns - earliest_ns)};
    if (model->pair_count && !append_pair(model, ticks, earliest_ns, error_ns, model->mask) &&
        !append_pair_with_narrower_mask(model, ticks, earliest_ns, error_ns)) {
        update_implied_period(model, ticks, earliest_ns, error_ns);
        clear_pairs(model, latest_ns);
    }
    if (!model->pair_count) {
        fit_mapping(model, &(zoe_clock_sample){0, error_ns}, 1, ticks, earliest_ns);
    }

    if (model->requested_ns) {
        /* The minimum of the last two costs, so that one preempted read is ignored. */
        int64_t cost_ns = now_ns - model->requested_ns;
        model->cost_ns = ZOE_MIN(cost_ns, model->last_cost_ns);
        model->last_cost_ns = cost_ns;
        model->requested_ns = 0;
    }
    model->last_pair_ns = now_ns;
    schedule_next_pair(model, now_ns);
    double_interval(model);
}

void zoe_clock_model_expedite_pair(zoe_clock_model *model) {
    if (!model->requested_ns) {
        int64_t soonest_ns = model->last_pair_ns + model->cost_ns * URGENT_COST_RATIO;
        model->due_ns = ZOE_MIN(model->due_ns, soonest_ns);
    }
}

void zoe_clock_model_add_discontinuity(zoe_clock_model *model, int64_t now_ns) {
    clear_pairs(model, now_ns);
    model->implied_count = 0;
    model->requested_ns = 0;
    zoe_clock_model_expedite_pair(model);
}
