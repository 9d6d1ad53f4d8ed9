/* The graphics sample that is named by the argument. Those after it name its GPU zones. */
#include "tests/support/support.h"

#include <string.h>

constexpr size_t FRAME_COUNT = 80;
constexpr size_t HITCH_FRAME = 74;

static const char *sample;
static char **passes;

static void check_sample_run(const char *last_option) {
    zoe_test_output output;
    zoe_test_capture *capture = zoe_test_record_program(
        (const char *const[]){
            "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation",
            "VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
            "MESA_DEBUG=1", sample, "--frames", "80", "--size", "320x200", last_option, nullptr},
        &output);
    assert_string_equal(output.out, "");
    assert_string_equal(output.err, "");
    assert_int_equal(output.status, 0);

    assert_int_equal(zoe_test_count_frames(capture, nullptr), FRAME_COUNT);
    assert_int_equal(zoe_test_count_zones(capture, "simulate"), FRAME_COUNT);
    assert_int_equal(zoe_test_count_zones(capture, "steer birds"), 3 * FRAME_COUNT);
    for (size_t pass = 0; passes[pass]; pass++) {
        assert_int_equal(zoe_test_count_spans(capture, passes[pass]), FRAME_COUNT);
        for (size_t frame = 0; frame < FRAME_COUNT; frame++) {
            assert_int_equal(zoe_test_get_span(capture, passes[pass], frame)->frame, frame);
        }
    }
    assert_string_equal(zoe_test_get_span(capture, "overlay", 0)->parent, "main pass");
    assert_int_equal(capture->diagnostics[0], 0);
    assert_int_equal(capture->gpu_losses[0], 0);

    const zoe_frame *hitch = zoe_test_get_main_frame(capture, HITCH_FRAME);
    assert_int_equal(zoe_test_count_zones(capture, "load terrain"), 1);
    assert_in_range(zoe_test_get_zone(capture, "load terrain", 0)->start_ns, hitch->start_ns,
                    hitch->end_ns);
    zoe_test_output_free(&output);
    zoe_test_free(capture);
}

static void all_spans_are_recorded_when_headless(void **state) {
    (void)state;
    check_sample_run("--headless");
}

static void all_spans_are_recorded_in_a_window(void **state) {
    (void)state;
    check_sample_run(nullptr);
}

static void errors_state_the_remedy(void **state) {
    (void)state;
    zoe_test_output output = ZOE_TEST_RUN("DISPLAY=", sample);
    assert_int_equal(output.status, 1);
    zoe_assert_contains(output.err, "--headless");
    zoe_test_output_free(&output);

    output = ZOE_TEST_RUN(sample, "--frames", "many");
    assert_int_equal(output.status, 2);
    zoe_assert_contains(output.err, "--frames takes a count");
    zoe_test_output_free(&output);
}

int main(int argc, char **argv) {
    if (argc < 3) {
        return 2;
    }
    sample = argv[1];
    passes = argv + 2;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_spans_are_recorded_when_headless),
        cmocka_unit_test(all_spans_are_recorded_in_a_window),
        cmocka_unit_test(errors_state_the_remedy),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
