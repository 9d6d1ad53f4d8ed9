/* The C side of units_cases.tsv. page_units_test.mjs checks the viewer against the same rows. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"
#include "tool/text/units.h"

static void durations_and_sizes_match_the_shared_cases(void **state) {
    (void)state;
    size_t size;
    char *table = zoe_test_read_file(TEST_SOURCE_DIR "/tests/tool/text/units_cases.tsv", &size);
    char *remainder = table;
    strsep(&remainder, "\n"); /* the header row */
    assert_true(remainder && *remainder);
    while (*remainder) {
        const char *format = strsep(&remainder, "\t");
        double value = strtod(strsep(&remainder, "\t"), nullptr);
        const char *expected = strsep(&remainder, "\n");
        bool is_duration = strcmp(format, "duration") == 0;
        zoe_formatted actual = is_duration ? zoe_format_duration(value) : zoe_format_bytes(value);
        assert_string_equal(actual.text, expected);
    }
    free(table);
}

static void plurals_agree_with_their_count(void **) {
    assert_string_equal(zoe_format_plural(0, "frame").text, "0 frames");
    assert_string_equal(zoe_format_plural(1, "frame").text, "1 frame");
    assert_string_equal(zoe_format_plural(UINT64_MAX, "major page fault").text,
                        "18,446,744,073,709,551,615 major page faults");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_and_sizes_match_the_shared_cases),
        cmocka_unit_test(plurals_agree_with_their_count),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
