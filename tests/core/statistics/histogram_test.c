#include "core/statistics/histogram.h"

#include "tests/support/support.h"

constexpr int VALUE_COUNT = 1000;

/* A value from 0 to INT64_MAX. Half of them are just below a power of two. */
static int64_t generate_value(uint64_t *seed) {
    uint64_t top = UINT64_MAX >> (1 + zoe_test_generate_random(seed, 63));
    return (int64_t)(zoe_test_generate_random(seed, 2) ? zoe_test_generate_random(seed, top)
                                                       : top - zoe_test_generate_random(seed, 2));
}

static void check_percentiles(bool coarse, unsigned bits) {
    uint64_t seed = 1;
    int64_t values[VALUE_COUNT];
    zoe_histogram halves[] = {{.coarse = coarse}, {.coarse = coarse}};
    for (size_t i = 0; i < VALUE_COUNT; i++) {
        values[i] = generate_value(&seed);
        assert_true(zoe_histogram_add_many(&halves[i % 2], values[i], 3));
    }
    assert_true(zoe_histogram_merge(&halves[0], &halves[1]));
    qsort(values, VALUE_COUNT, sizeof *values, zoe_compare_int64);
    assert_int_equal(halves[0].count, 3 * VALUE_COUNT);
    assert_int_equal(halves[0].total, INT64_MAX);
    assert_int_equal(halves[0].min, values[0]);
    assert_int_equal(halves[0].max, values[VALUE_COUNT - 1]);
    for (unsigned rank = 1; rank <= VALUE_COUNT; rank++) {
        int64_t error = llabs(zoe_histogram_get_percentile(&halves[0], rank) - values[rank - 1]);
        assert_true(error <= values[rank - 1] >> (bits + 1));
    }
    zoe_histogram_free(&halves[0]);
    zoe_histogram_free(&halves[1]);
}

static void percentile_error_is_bounded_over_the_int64_range([[maybe_unused]] void **state) {
    check_percentiles(false, ZOE_HISTOGRAM_FINE_BITS);
    check_percentiles(true, ZOE_HISTOGRAM_COARSE_BITS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentile_error_is_bounded_over_the_int64_range)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
