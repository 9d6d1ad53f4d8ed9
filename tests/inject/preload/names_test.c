/* The preload and its overlay in a program that uses ungenerated object names. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/support.h"

#define FRAME_COUNT 11

static const char *const apis[] = {"core", "compatibility", "es"};

/* Removes the last line of the program's output, and returns the count in it. */
static long remove_label_pixel_count(char *output) {
    char *line = strstr(output, "label ");
    assert_non_null(line);
    *line = '\0';
    return strtol(line + strlen("label "), nullptr, 10);
}

/* `option` may be NULL. Returns the capture of the run with the overlay. */
static zoe_test_capture *record_and_compare(const char *api, const char *name_count,
                                            const char *option) {
    zoe_test_output unprofiled = ZOE_TEST_RUN("preload_names_program", api, name_count, option);
    zoe_test_output without_names =
        ZOE_TEST_RUN(ZOE_TEST_TOOL, "run", "--overlay", "--", "preload_names_program", api, "0");
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_output recorded = ZOE_TEST_RUN(ZOE_TEST_TOOL, "record", "-q", "--overlay", "-o", path,
                                            "--", "preload_names_program", api, name_count, option);
    assert_string_equal(recorded.err, "");
    assert_int_equal(unprofiled.status | without_names.status | recorded.status, 0);
    assert_int_equal(remove_label_pixel_count(unprofiled.out), 0);
    long expected_count = remove_label_pixel_count(without_names.out);
    assert_true(expected_count > 0);
    assert_int_equal(remove_label_pixel_count(recorded.out), expected_count);
    if (!option) {
        assert_string_equal(recorded.out, unprofiled.out);
    }
    zoe_test_output_free(&unprofiled);
    zoe_test_output_free(&without_names);
    zoe_test_output_free(&recorded);
    zoe_test_capture *capture = zoe_test_load(path);
    assert_int_equal(capture->frames.count, FRAME_COUNT);
    assert_int_equal(capture->diagnostics[0], 0);
    return capture;
}

static void low_object_names_cause_no_collision(void **state) {
    (void)state;
    for (size_t i = 0; i < ZOE_COUNT_OF(apis); i++) {
        zoe_test_capture *capture = record_and_compare(apis[i], "1000", nullptr);
        assert_int_equal(capture->spans.count, FRAME_COUNT);
        assert_int_equal(capture->gpu_losses[0], 0);
        zoe_test_free(capture);
    }
}

/* The program creates 5,000 names first, so the collector's start at 5,000 + 4,097. Only the span
 * that is open when the program reuses its query is lost, and that is counted. */
static void the_collector_releases_colliding_query_names(void **state) {
    (void)state;
    for (size_t i = 0; i < ZOE_COUNT_OF(apis); i++) {
        zoe_test_capture *capture = record_and_compare(apis[i], "10000", nullptr);
        assert_int_equal(capture->spans.count + capture->gpu_losses[0], FRAME_COUNT);
        assert_int_equal(capture->gpu_losses[0], strcmp(apis[i], "compatibility") == 0);
        zoe_test_free(capture);
    }
}

/* With a separate read surface, the overlay is drawn in the program's context. */
static void the_overlay_tolerates_collisions_in_the_programs_context(void **state) {
    (void)state;
    for (size_t i = 0; i < ZOE_COUNT_OF(apis); i++) {
        zoe_test_free(record_and_compare(apis[i], "10000", "two-surfaces"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(low_object_names_cause_no_collision),
        cmocka_unit_test(the_collector_releases_colliding_query_names),
        cmocka_unit_test(the_overlay_tolerates_collisions_in_the_programs_context),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
