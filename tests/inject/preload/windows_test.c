/* The frames of OpenGL programs with several windows. */
#include "recorded.h"

static void hidden_windows_make_no_frames(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD_INJECTED("--", "preload_windows_program", "hidden");
    assert_int_equal(capture->frames.count, 30);
    assert_main_window(capture, 30);
    zoe_test_free(capture);
}

static void a_launcher_window_has_a_separate_frame_set(void **state) {
    (void)state;
    static const char *const programs[] = {"preload_windows_program", "preload_program"};
    for (size_t i = 0; i < ZOE_COUNT_OF(programs); i++) {
        zoe_test_capture *capture = RECORD_INJECTED("--overlay", "--", programs[i], "launcher");
        assert_int_equal(capture->frames.count, 12 + 30);
        assert_int_equal(zoe_test_count_frames(capture, "window 2"), 30);
        assert_main_window(capture, 30);
        zoe_test_free(capture);
    }
}

static void windows_on_several_threads_have_exact_counts(void **state) {
    (void)state;
    for (int run = 0; run < 3; run++) {
        zoe_test_capture *capture = RECORD_INJECTED("--", "preload_windows_program", "threads");
        assert_int_equal(capture->frames.count, 100 + 110 + 120);
        assert_int_equal(capture->spans.count, 100 + 110 + 120);
        assert_main_window(capture, 120);
        zoe_test_free(capture);
    }
}

static void a_frame_has_the_gpu_work_of_every_window(void **state) {
    (void)state;
    zoe_test_capture *capture =
        RECORD_INJECTED("--overlay", "--", "preload_program", "two-windows");
    assert_int_equal(zoe_test_count_frames(capture, "window 2"), 10);
    assert_main_window(capture, 10);
    for (size_t i = 0; i < capture->frames.count; i++) {
        const zoe_frame *frame = &capture->frames.items[i].frame;
        assert_int_equal(frame->gpu_spans, frame->number ? 2 : 1);
    }
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hidden_windows_make_no_frames),
        cmocka_unit_test(a_launcher_window_has_a_separate_frame_set),
        cmocka_unit_test(windows_on_several_threads_have_exact_counts),
        cmocka_unit_test(a_frame_has_the_gpu_work_of_every_window),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
