/* The sample under zoe record. That also loads the layer, which must add no events. */
#include <string.h>

#include "tests/support/support.h"

#define FRAMES 20

static const struct {
    const char *name;
    const char *parent;
} zones[] = {{"move fireflies", ""},     {"sky pass", ""},         {"main pass", ""},
             {"landscape", "main pass"}, {"sprites", "main pass"}, {"overlay", "main pass"}};

static void every_span_is_recorded_once_without_validation_errors(void **) {
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_output output = ZOE_TEST_RUN(
        "VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation", ZOE_TEST_TOOL, "record", "-o", path, "--",
        "vulkan_frames", "--headless", "--frames", "20", "--size", "320x180");
    assert_string_equal(output.out, "");
    assert_int_equal(output.status, 0);
    zoe_test_output_free(&output);

    zoe_test_capture *capture = zoe_test_load(path);
    assert_int_equal(zoe_test_count_frames(capture, ""), FRAMES);
    assert_int_equal(capture->spans.count, FRAMES * ZOE_COUNT_OF(zones));
    assert_int_equal(zoe_test_count_zones(capture, "vkQueueSubmit"), 0);
    assert_int_equal(capture->gpu_losses[0], 0);
    assert_int_equal(capture->diagnostics[0], 0);
    for (size_t i = 0; i < ZOE_COUNT_OF(zones); i++) {
        for (size_t frame = 0; frame < FRAMES; frame++) {
            const zoe_test_span *span = zoe_test_get_span(capture, zones[i].name, frame);
            assert_int_equal(span->frame, frame);
            assert_string_equal(span->parent, zones[i].parent);
            assert_string_equal(span->track, "graphics");
            assert_int_equal(span->flags, 0);
            assert_true(span->start_ns >= span->submit_ns);
        }
    }
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_span_is_recorded_once_without_validation_errors),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
