/* The frames of several windows in scripted captures: in the index, and in each command. */
#include <string.h>

#include "tests/support/script.h"

static constexpr int LAUNCHER_FRAME_COUNT = 5;

typedef struct windows_script {
    zoe_script *script;
    uint32_t sets[3];
    uint64_t frame_counts[3];
    uint64_t present_count;
} windows_script;

static windows_script create_script(void) {
    windows_script windows = {zoe_script_create()};
    zoe_script_define(windows.script, ZOE_DEFINITION_FRAME_SET, "window 1", 1, 0, 0);
    windows.sets[1] =
        zoe_script_define(windows.script, ZOE_DEFINITION_FRAME_SET, "window 2", 2, 0, 0);
    windows.sets[2] =
        zoe_script_define(windows.script, ZOE_DEFINITION_FRAME_SET, "window 3", 3, 0, 0);
    return windows;
}

/* Each window presents on a separate thread. */
static void add_present(windows_script *windows, uint32_t index, double time_ms) {
    uint64_t number = windows->present_count++;
    uint64_t fields[ZOE_MARK_FIELDS] = {[ZOE_MARK_NUMBER] = number,
                                        [ZOE_MARK_WINDOW_SET] = windows->sets[index],
                                        [ZOE_MARK_WINDOW_OFFSET] =
                                            number - windows->frame_counts[index]++};
    zoe_script_add_record(windows->script, index + 1, ZOE_MS(time_ms), ZOE_RECORD_FRAME_MARK,
                          fields, ZOE_MARK_FIELDS, nullptr);
}

static void add_submit(windows_script *windows, const char *name, double submit_ms, double start_ms,
                       double end_ms) {
    zoe_script_add_span(windows->script, &(zoe_test_span){.name = name,
                                                          .frame = windows->present_count,
                                                          .submit_ns = ZOE_MS(submit_ms),
                                                          .start_ns = ZOE_MS(start_ms),
                                                          .end_ns = ZOE_MS(end_ms)});
}

/* A launcher, and then a game at 10 ms a frame beside a tool window at half that rate. The game's
 * span runs in the next frame, for 4 ms; but for 9 ms in frame 20. */
static const char *write_session(int frame_count) {
    windows_script windows = create_script();
    for (int i = 0; i < LAUNCHER_FRAME_COUNT; i++) {
        add_submit(&windows, "logo", 20 * i + 1, 20 * i + 2, 20 * i + 3);
        add_present(&windows, 0, 20 * i + 20);
    }
    for (int i = 0; i < frame_count; i++) {
        double start_ms = 100 + 10.0 * i;
        add_submit(&windows, "scene", start_ms + 1, start_ms + 10, start_ms + (i == 20 ? 19 : 14));
        if (i % 2) {
            add_present(&windows, 2, start_ms + 5);
            add_submit(&windows, "tool", start_ms + 6, start_ms + 13, start_ms + 15);
        }
        add_present(&windows, 1, start_ms + 10);
    }
    return zoe_script_finish(windows.script);
}

/* Checks the complete frames of "window 2", and returns their number. */
static size_t check_game_frames(const zoe_test_capture *capture) {
    size_t count = 0;
    for (size_t i = 0; i < capture->frames.count; i++) {
        const zoe_frame *frame = &capture->frames.items[i].frame;
        if (strcmp(capture->frames.items[i].set, "window 2") != 0 ||
            frame->flags & ZOE_FRAME_INCOMPLETE) {
            continue;
        }
        count++;
        assert_int_equal(frame->flags, frame->number ? 0 : ZOE_FRAME_UNTIMED);
        assert_int_equal(zoe_frame_get_time_ns(frame), ZOE_MS(10));
        assert_int_equal(frame->gpu_spans, 1 + frame->number % 2);
        assert_int_equal(frame->gpu_busy_ns,
                         ZOE_MS(frame->number == 20 ? 9 : 4 + frame->number % 2));
        assert_int_equal(frame->queue_delay_ns, ZOE_MS(9));
    }
    return count;
}

static void assert_output_contains(zoe_test_output output, int status, const char *expected) {
    assert_int_equal(output.status, status);
    zoe_assert_contains(output.out, expected);
    zoe_test_output_free(&output);
}

#define ASSERT_PRINTS(expected, ...) \
    assert_output_contains(ZOE_TEST_RUN(ZOE_TEST_TOOL, __VA_ARGS__), 0, expected)

static void a_frame_has_all_work_between_two_presents_of_its_window([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_load(write_session(40));
    assert_int_equal(zoe_test_count_frames(capture, ""), LAUNCHER_FRAME_COUNT);
    assert_int_equal(zoe_test_count_frames(capture, "window 3"), 20);
    assert_int_equal(check_game_frames(capture), 40);
    const zoe_frame *tool_frame = &capture->frames.items[capture->frames.count - 1].frame;
    assert_int_equal(zoe_frame_get_time_ns(tool_frame), ZOE_MS(20));
    assert_int_equal(tool_frame->gpu_spans, 3);
    zoe_test_free(capture);
}

static void a_mark_that_is_recorded_late_loses_no_frame([[maybe_unused]] void **state) {
    windows_script windows = create_script();
    for (int i = 0; i < 100; i++) {
        add_present(&windows, 0, 10 * i + (i == 99 ? 500 : 5));
        add_present(&windows, 1, 10 * i + 10);
    }
    zoe_test_capture *capture = zoe_test_load(zoe_script_finish(windows.script));
    assert_int_equal(zoe_test_count_frames(capture, ""), 100);
    assert_int_equal(zoe_test_count_frames(capture, "window 2"), 100);
    zoe_test_free(capture);
}

/* The frames after the last intact page come from that page's state. */
static void truncated_file_resumes_every_window([[maybe_unused]] void **state) {
    size_t size;
    char *bytes = zoe_test_read_file(write_session(60000), &size);
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_write_file(path, bytes, size - 1);
    free(bytes);
    zoe_test_capture *capture = zoe_test_load(path);
    assert_true(capture->integrity.is_truncated);
    assert_int_equal(check_game_frames(capture), 60000);
    assert_int_equal(zoe_test_count_frames(capture, "window 3"), 30000);
    zoe_test_free(capture);
}

static void commands_default_to_the_window_with_the_most_frames([[maybe_unused]] void **state) {
    const char *path = write_session(40);
    ASSERT_PRINTS("Frames of window 2  40 at 100 fps", "report", path);
    ASSERT_PRINTS("for --set: window 1 (5), window 3 (20)", "report", path);
    ASSERT_PRINTS("Frames of window 2  40 ", "report", "--set", "main", path);
    ASSERT_PRINTS("Frames of window 1  5 at 50 fps", "report", "--set", "window 1", path);

    windows_script single = create_script();
    for (int i = 1; i <= 40; i++) {
        add_present(&single, 0, 10 * i);
    }
    ASSERT_PRINTS(" 10.0 ms", "diff", zoe_script_finish(single.script), path);
}

static void spans_count_in_the_frame_of_their_submit([[maybe_unused]] void **state) {
    const char *path = write_session(40);
    zoe_test_output output =
        ZOE_TEST_RUN(ZOE_TEST_TOOL, "report", "--zone-budget", "scene=5", path);
    assert_int_equal(output.status, 0);
    const char *row = strstr(output.out, " 1 of 39 frames");
    assert_non_null(row);
    assert_memory_equal(strchr(row, '\n') - 3, " 20", 3);
    zoe_test_output_free(&output);

    output = ZOE_TEST_RUN(ZOE_TEST_TOOL, "report", "--json", "--frames", "20", path);
    assert_int_equal(output.status, 0);
    zoe_assert_contains(output.out, "\"scene\"");
    assert_null(strstr(output.out, "\"tool\""));
    zoe_test_output_free(&output);

    ASSERT_PRINTS(",scene,20,301000000,", "export", "--format", "csv", "--table", "spans", "-o",
                  "-", path);
    ASSERT_PRINTS(",logo,,1000000,", "export", "--format", "csv", "--table", "spans", "-o", "-",
                  path);
}

static void trim_and_export_preserve_windows([[maybe_unused]] void **state) {
    const char *path = write_session(40);
    const char *trimmed_path = zoe_test_make_unique_path(".zoe");
    ASSERT_PRINTS("", "trim", "--frames", "15:24", "-o", trimmed_path, path);
    zoe_test_capture *capture = zoe_test_load(trimmed_path);
    assert_int_equal(check_game_frames(capture), 10);
    assert_int_equal(capture->spans.count, 15);
    zoe_test_free(capture);

    const char *trace_path = zoe_test_make_unique_path(".json");
    const char *imported_path = zoe_test_make_unique_path(".zoe");
    ASSERT_PRINTS("", "export", "-o", trace_path, path);
    ASSERT_PRINTS("", "import", "-o", imported_path, trace_path);
    capture = zoe_test_load(imported_path);
    assert_int_equal(check_game_frames(capture), 40);
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_has_all_work_between_two_presents_of_its_window),
        cmocka_unit_test(a_mark_that_is_recorded_late_loses_no_frame),
        cmocka_unit_test(truncated_file_resumes_every_window),
        cmocka_unit_test(commands_default_to_the_window_with_the_most_frames),
        cmocka_unit_test(spans_count_in_the_frame_of_their_submit),
        cmocka_unit_test(trim_and_export_preserve_windows),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
