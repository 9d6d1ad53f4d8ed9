/* The Python sample, and a GPU track made through its binding. */
#include <stdio.h>
#include <zoe/zoe.h>

#include "tests/support/support.h"

static zoe_test_capture *record_script(const char *script) {
    zoe_test_capture *capture =
        zoe_test_record_program((const char *const[]){"python3", script, nullptr}, nullptr);
    assert_true(capture->integrity.complete);
    assert_int_equal(capture->diagnostics[0] + capture->gpu_losses[0], 0);
    return capture;
}

static void sample_records_frames_zones_and_plots(void **state) {
    (void)state;
    zoe_test_capture *capture = record_script(TEST_SOURCE_DIR "/samples/python/frames.py");
    assert_int_equal(zoe_test_count_frames(capture, ""), 120);
    assert_int_equal(zoe_test_count_zones(capture, "count_neighbours"), 120);
    assert_int_equal(zoe_test_count_zones(capture, "sow"), 3);
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_PLOT_DOUBLE), 120);
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 1)->text,
                        "sowed in frame 50");
    const zoe_test_zone *inner = zoe_test_get_zone(capture, "count_neighbours", 0);
    assert_string_equal(inner->parent, "step");
    zoe_assert_contains(inner->site.file, "frames.py");
    assert_int_equal(zoe_test_get_zone(capture, "limiter", 0)->site.wait, ZOE_WAIT_PACING);
    zoe_test_free(capture);
}

static void gpu_api_needs_no_macros_and_copies_strings(void **state) {
    (void)state;
    zoe_test_capture *capture = record_script(TEST_SOURCE_DIR "/tests/bindings/gpu_track.py");
    assert_int_equal(zoe_test_count_zones(capture, "submit"), 20);
    assert_int_equal(zoe_test_count_spans(capture, nullptr), 40);
    for (size_t frame = 0; frame < 20; frame++) {
        const zoe_test_span *scene = zoe_test_get_span(capture, "scene", frame);
        char text[16];
        snprintf(text, sizeof text, "frame %zu", frame);
        assert_string_equal(scene->text, text);
        assert_string_equal(scene->track, "cola número 1");
        assert_string_equal(scene->api, "WebGPU");
        assert_string_equal(scene->device, "toy");
        assert_int_equal(scene->frame, frame);
        assert_int_equal(scene->flags, 0);
        assert_in_range(scene->start_ns - scene->submit_ns, 99000, 101000);
        assert_in_range(scene->end_ns - scene->start_ns, 499000, 501000);
        assert_in_range(scene->children_ns, 199000, 201000);
        assert_string_equal(zoe_test_get_span(capture, "shadows", frame)->parent, "scene");
    }
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sample_records_frames_zones_and_plots),
        cmocka_unit_test(gpu_api_needs_no_macros_and_copies_strings),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
