#include "recorded.h"

#include <stdio.h>
#include <string.h>

zoe_test_capture *record_injected(const char *const *arguments) {
    const char *path = zoe_test_make_unique_path(".zoe");
    const char *argv[24] = {"MESA_DEBUG=1", ZOE_TEST_TOOL, "record", "-o", path};
    for (size_t count = 5; *arguments;) {
        argv[count++] = *arguments++;
    }
    zoe_test_output output = zoe_test_run(argv);
    if (output.status || strstr(output.err, "Mesa:") || strstr(output.err, "OpenGL") ||
        strstr(output.out, "Validation") || strstr(output.err, "Validation")) {
        fail_msg("status %d: %s%s", output.status, output.out, output.err);
    }
    zoe_test_output_free(&output);
    zoe_test_capture *capture = zoe_test_load(path);
    assert_true(capture->integrity.complete);
    assert_int_equal(capture->diagnostics[0], 0);
    assert_int_equal(capture->gpu_losses[0], 0);
    return capture;
}

void assert_frames(const zoe_test_capture *capture, size_t count, const char *swap_name) {
    assert_int_equal(zoe_test_count_frames(capture, nullptr), count);
    assert_int_equal(zoe_test_count_zones(capture, swap_name), count);
    for (uint64_t number = 0; number < count; number++) {
        const zoe_frame *frame = zoe_test_get_main_frame(capture, number);
        assert_true(frame->gpu_busy_ns > 0);
        assert_true(frame->pacing_ns > 0);
        assert_false(frame->flags & ZOE_FRAME_INCOMPLETE);
    }
}

void assert_main_window(const zoe_test_capture *capture, size_t count) {
    uint32_t main_set = capture->reader->streams.items[capture->reader->main_stream].main_set;
    size_t found_count = 0;
    for (size_t i = 0; i < capture->frames.count; i++) {
        const zoe_frame *frame = &capture->frames.items[i].frame;
        if (frame->set == main_set) {
            assert_int_equal(frame->number, found_count);
            assert_int_equal(frame->flags, found_count++ ? 0 : ZOE_FRAME_UNTIMED);
            assert_true(frame->gpu_busy_ns > 0 || frame->number == 0);
        }
    }
    assert_int_equal(found_count, count);
    zoe_test_output output = ZOE_TEST_RUN(ZOE_TEST_TOOL, "report", capture->path);
    char expected[32];
    snprintf(expected, sizeof expected, "  %zu at ", count);
    zoe_assert_contains(output.out, expected);
    zoe_assert_contains(output.out, "GPU busy");
    zoe_test_output_free(&output);
}
