/* The selection of the primary window. Each recording has its own process, because the window table
 * lasts as long as the process. */
#include <zoe/stats.h>

#include "core/gpu/windows.h"
#include "tests/support/support.h"

static const char display;

/* Returns how many of the presents were primary. */
static int present_window(uint64_t handle, int count) {
    zoe_window_id id = {ZOE_WINDOW_EGL, &display, handle};
    int primary_count = 0;
    for (int i = 0; i < count; i++) {
        primary_count += zoe_window_will_be_primary(id);
        zoe_window_end_frame(id);
    }
    return primary_count;
}

static void change_the_primary_window(void *) {
    assert_int_equal(present_window(1, 500), 500);
    /* An idle primary window is replaced at the second present of its successor. */
    assert_int_equal(present_window(2, 100), 99);
    /* A window at the same rate never takes over, not even during a hitch. */
    for (int i = 0; i < 100; i++) {
        assert_int_equal(present_window(3, 1), 0);
        assert_int_equal(present_window(2, 1), 1);
    }
    assert_int_equal(present_window(3, 50), 0);
    assert_int_equal(present_window(2, 100), 100);
    /* A faster window becomes primary. */
    for (int i = 0; i < 100; i++) {
        present_window(3, 2);
        present_window(2, 1);
    }
    assert_int_equal(present_window(3, 1), 1);
    zoe_window_remove(&display, 3);
    assert_int_equal(present_window(2, 1), 1);
}

static void the_window_that_presents_most_is_primary(void **) {
    zoe_test_capture *capture = zoe_test_record(change_the_primary_window, nullptr);
    assert_int_equal(zoe_test_count_frames(capture, ""), 500);
    assert_int_equal(zoe_test_count_frames(capture, "window 2"), 401);
    assert_int_equal(zoe_test_count_frames(capture, "window 3"), 351);
    zoe_test_free(capture);
}

static void read_statistics_after_primary_change(void *) {
    present_window(1, 10);
    zoe_flush();
    present_window(2, 2);
    for (int i = 0; i < 28; i++) {
        present_window(3, i % 2);
        present_window(2, 1);
    }
    zoe_flush();
    zoe_frame_stats frames[64];
    size_t count = zoe_stats_frames(frames, ZOE_COUNT_OF(frames));
    assert_int_equal(count, 29);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(frames[i].number, i + 1);
    }
    zoe_window_stats window;
    assert_true(zoe_stats_window(&window));
    assert_int_equal(window.frames, 29);
}

static void live_statistics_follow_the_primary_window(void **) {
    zoe_test_free(zoe_test_record(read_statistics_after_primary_change, nullptr));
}

static void mark_frames_after_presents(void *) {
    present_window(1, 1);
    present_window(2, 50);
    for (int i = 0; i < 10; i++) {
        ZOE_FRAME();
        present_window(1, 1);
        present_window(2, 1);
    }
}

static void explicit_frame_marks_override_presents(void **) {
    zoe_test_capture *capture = zoe_test_record(mark_frames_after_presents, nullptr);
    assert_int_equal(zoe_test_count_frames(capture, ""), 10);
    assert_int_equal(zoe_test_count_frames(capture, "window 2"), 50);
    assert_int_equal(capture->reader->streams.items[0].main_set, 0);
    zoe_test_free(capture);
}

static void present_many_windows(void *) {
    for (uint64_t handle = 2; handle <= 1000; handle++) {
        present_window(1, 1);
        present_window(handle, 1);
    }
}

static void a_full_window_table_never_evicts_the_active_window(void **) {
    zoe_test_capture *capture = zoe_test_record(present_many_windows, nullptr);
    assert_int_equal(capture->frames.count, 2 * 999);
    for (uint64_t number = 1; number < 999; number++) {
        assert_true(zoe_frame_is_timed(zoe_test_get_main_frame(capture, number)));
    }
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_window_that_presents_most_is_primary),
        cmocka_unit_test(live_statistics_follow_the_primary_window),
        cmocka_unit_test(explicit_frame_marks_override_presents),
        cmocka_unit_test(a_full_window_table_never_evicts_the_active_window),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
