/* Captures with more names than can have a histogram, in processes that share some of them. */
#include <stdio.h>

#include "tests/support/script.h"
#include "tool/analysis/zones/profile.h"

constexpr int64_t CALL_NS = INT64_C(100000000);

/* The names with the most self time come last, after all histograms have been assigned. */
static void add_calls(zoe_script *script, int name_count, int64_t scale) {
    int64_t now_ns = 1000;
    for (int i = 0; i < name_count; i++) {
        char name[16];
        snprintf(name, sizeof name, "zone %d", i);
        for (int64_t call = 1; call <= 3; call++) {
            int64_t time_ns = call == 1 ? 1 : call * (i + 100) * scale;
            zoe_script_add_zone(script, 1, name, now_ns, now_ns + time_ns);
            now_ns += time_ns + 1;
        }
    }
    for (int64_t call = 1; call <= 3; call++, now_ns += 4 * CALL_NS) {
        zoe_script_add_span(script, &(zoe_test_span){.name = "zone 0",
                                                     .submit_ns = now_ns,
                                                     .start_ns = now_ns,
                                                     .end_ns = now_ns + call * CALL_NS});
    }
}

static void expect_median(const zoe_zone_row *row, uint64_t calls, int64_t median_ns) {
    assert_non_null(row->times.buckets);
    assert_int_equal(row->times.count, calls);
    assert_int_equal(row->times.max, median_ns * 3 / 2);
    int64_t error_ns = median_ns >> (ZOE_HISTOGRAM_COARSE_BITS + 1);
    assert_in_range(zoe_histogram_get_percentile(&row->times, 500), median_ns - error_ns,
                    median_ns + error_ns);
}

static void expect_percentiles(int name_count, int64_t scale) {
    zoe_script *script = zoe_script_create();
    add_calls(script, name_count, scale);
    zoe_script_begin_process(script, &(zoe_process){.pid = 2, .program = "other"});
    zoe_script_add_zone(script, 1, "only here", 1, 2);
    add_calls(script, name_count, scale);
    zoe_test_capture *capture = zoe_test_load(zoe_script_finish(script));
    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_scope scope;
    zoe_profile profile;
    assert_true(zoe_resolve_selection(capture->reader, &(zoe_selection){0}, &scope, error));
    assert_true(zoe_analyze_zones(&scope, ZOE_PROFILE_FULL, &profile));
    assert_int_equal(profile.rows.count, name_count + 2);
    assert_int_equal(profile.rows.items[0].kind, ZOE_KIND_GPU);
    expect_median(&profile.rows.items[0], 6, 2 * CALL_NS);
    for (int64_t i = 1; i < ZOE_PROFILE_HISTOGRAMS; i++) {
        expect_median(&profile.rows.items[i], 6, 2 * (name_count - i + 100) * scale);
    }
    zoe_profile_free(&profile);
    zoe_test_free(capture);
}

static void names_with_the_most_self_time_have_percentiles([[maybe_unused]] void **state) {
    expect_percentiles(ZOE_PROFILE_HISTOGRAMS + 100, 1); /* every name gets a histogram */
    expect_percentiles(4000, 16); /* the histograms exceed the memory limit */
    expect_percentiles(12000, 1); /* only the first names start with a histogram */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_with_the_most_self_time_have_percentiles)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
