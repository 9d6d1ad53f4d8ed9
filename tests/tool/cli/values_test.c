#include "tool/cli/values.h"

#include "core/base/array.h"
#include "core/os/clock.h"
#include "tests/environment/cmocka.h"

static void test_durations_accept_units(void **state) {
    (void)state;
    const struct {
        const char *text;
        int64_t ns;
    } cases[] = {{"0", 0},
                 {"2", 2000000000},
                 {".5", 500000000},
                 {"0.1", 100000000},
                 {"16.7ms", 16700000},
                 {"3us", 3000},
                 {"7ns", 7},
                 {"1e-3", 1000000},
                 {"2min", 120000000000},
                 {"1m", 60000000000},
                 {"1h", 3600000000000}};
    int64_t ns;
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        assert_true(zoe_parse_duration(cases[i].text, ZOE_NS_PER_S, &ns));
        assert_int_equal(ns, cases[i].ns);
    }
    assert_true(zoe_parse_duration("5", ZOE_NS_PER_MS, &ns));
    assert_int_equal(ns, 5000000);
    assert_false(zoe_parse_duration("1e30", ZOE_NS_PER_S, &ns));
}

static void test_ranges_may_be_unbounded(void **state) {
    (void)state;
    const struct {
        const char *text;
        zoe_range range;
    } cases[] = {
        {"3:9", {3, 9}}, {"3-9", {3, 9}}, {"4", {4, 4}}, {":9", {0, 9}}, {"3:", {3, UINT64_MAX}}};
    zoe_range range;
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        assert_true(zoe_parse_range(cases[i].text, &range));
        assert_memory_equal(&range, &cases[i].range, sizeof range);
    }
    assert_false(zoe_parse_range("9:3", &range));
}

static void test_numbers_accept_percent_and_counts_reject_overflow(void **state) {
    (void)state;
    double number;
    assert_true(zoe_parse_number("2.5%", &number));
    assert_true(number == 2.5);
    uint64_t count;
    assert_true(zoe_parse_count("18446744073709551615", &count));
    assert_int_equal(count, UINT64_MAX);
    assert_false(zoe_parse_count("18446744073709551616", &count));
    assert_false(zoe_parse_count("1.5", &count));
}

static void test_invalid_text_is_rejected_without_side_effects(void **state) {
    (void)state;
    const char *cases[] = {"",    " 1",  "1 ",    "-1", "+1", "0x10",  "inf",
                           "nan", "1,5", "1e999", ".",  "1x", "1:2:3", "1:-2"};
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        uint64_t count = 7;
        double number = 7;
        int64_t ns = 7;
        zoe_range range = {7, 7};
        assert_false(zoe_parse_count(cases[i], &count));
        assert_false(zoe_parse_number(cases[i], &number));
        assert_false(zoe_parse_duration(cases[i], 1, &ns));
        assert_false(zoe_parse_range(cases[i], &range));
        assert_true(count == 7 && number == 7 && ns == 7 && range.first == 7 && range.last == 7);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_durations_accept_units),
        cmocka_unit_test(test_ranges_may_be_unbounded),
        cmocka_unit_test(test_numbers_accept_percent_and_counts_reject_overflow),
        cmocka_unit_test(test_invalid_text_is_rejected_without_side_effects),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
