/* zoe_stats_zones and the tool compute the same totals from one recording. */
#include <zoe/jobs.h>
#include <zoe/stats.h>
#include <zoe/zoe.h>

#include "tests/support/support.h"
#include "tool/analysis/zones/profile.h"

static const char *const names[] = {"a", "b", "c", "d", "e"};

static void begin_random_zone(uint64_t *seed) {
    ZOE_BEGIN_NAMED(names[zoe_test_generate_random(seed, ZOE_COUNT_OF(names))], 1);
}

/* With so few names, most calls are recursive. */
static void record_random_tree(uint64_t *seed, int depth) {
    begin_random_zone(seed);
    for (uint64_t count = depth ? zoe_test_generate_random(seed, 4) : 0; count--;) {
        record_random_tree(seed, depth - 1);
    }
    ZOE_END();
}

static void record_calls(bool uses_fiber) {
    uint64_t seed = 1;
    zoe_fiber fiber = zoe_fiber_create("job", 3);
    for (int i = 0; i < 2000; i++) {
        zoe_fiber_switch(uses_fiber ? fiber : ZOE_NO_FIBER);
        begin_random_zone(&seed);
        zoe_fiber_switch(ZOE_NO_FIBER);
        record_random_tree(&seed, 8);
        zoe_fiber_switch(uses_fiber ? fiber : ZOE_NO_FIBER);
        ZOE_END();
        zoe_fiber_switch(ZOE_NO_FIBER);
    }
    zoe_fiber_destroy(fiber);
}

static void expect_equal_totals(bool uses_fiber) {
    zoe_zone_stats live[ZOE_STATS_MAX_ZONES];
    zoe_test_capture *capture;
    /* The first query enables the statistics. */
    zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_WINDOW, live, ZOE_COUNT_OF(live));
    ZOE_TEST_RECORD_HERE(capture, record_calls(uses_fiber));
    size_t count = zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_WINDOW, live, ZOE_COUNT_OF(live));

    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_scope scope;
    zoe_profile profile;
    assert_true(zoe_resolve_selection(capture->reader, &(zoe_selection){0}, &scope, error));
    assert_true(zoe_analyze_zones(&scope, ZOE_PROFILE_NO_HISTOGRAMS, &profile));
    assert_int_equal(count, ZOE_COUNT_OF(names));
    for (size_t i = 0; i < count; i++) {
        const zoe_zone_row *row = zoe_profile_find(&profile, live[i].name, ZOE_KIND_CPU);
        assert_non_null(row);
        assert_int_equal(live[i].count, row->totals.count);
        assert_int_equal(live[i].total_ns, row->totals.total_ns);
        assert_int_equal(live[i].self_ns, row->totals.self_ns);
        assert_int_equal(live[i].max_ns, row->times.max);
    }
    zoe_profile_free(&profile);
    zoe_test_free(capture);
}

static void totals_agree_for_recursive_zones([[maybe_unused]] void **state) {
    expect_equal_totals(false);
}

static void totals_agree_for_fiber_slices([[maybe_unused]] void **state) {
    expect_equal_totals(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(totals_agree_for_recursive_zones),
                                       cmocka_unit_test(totals_agree_for_fiber_slices)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
