/* How the preload records each kind of GL call, in the program of program.c. */
#include <string.h>
#include <unistd.h>
#include <zoe/zoe.h>

#include "core/os/clock.h"
#include "recorded.h"

#define FRAME_COUNT 10
#define RECORD_MODE(mode) RECORD_INJECTED("--overlay", "--", "preload_program", mode)

static void assert_groups(const zoe_test_capture *capture, bool presents) {
    static const char *const nesting[][2] = {
        {"scene", "frame"}, {"shadows", "scene"}, {"glDispatchCompute", "scene"}};
    for (size_t kind = 0; kind < ZOE_COUNT_OF(nesting); kind++) {
        assert_int_equal(zoe_test_count_spans(capture, nesting[kind][0]), FRAME_COUNT);
        for (size_t i = 0; i < FRAME_COUNT; i++) {
            const zoe_test_span *span = zoe_test_get_span(capture, nesting[kind][0], i);
            assert_true(span->end_ns > span->start_ns);
            assert_int_equal(span->frame, presents ? i : 0);
            assert_string_equal(span->parent, nesting[kind][1]);
        }
    }
}

static void groups_and_dispatches_become_spans(void **state) {
    (void)state;
    static const char *const modes[] = {"groups", "groups-es"};
    for (size_t i = 0; i < ZOE_COUNT_OF(modes); i++) {
        zoe_test_capture *capture = RECORD_MODE(modes[i]);
        assert_frames(capture, FRAME_COUNT, "eglSwapBuffers");
        assert_groups(capture, true);
        /* The overlay's shaders are not recorded. */
        assert_int_equal(zoe_test_count_zones(capture, "glCompileShader"), 3);
        assert_int_equal(zoe_test_count_zones(capture, "glLinkProgram"), 2);
        zoe_test_free(capture);
    }
}

static void every_span_is_recorded_without_a_swap(void **state) {
    (void)state;
    static const char *const modes[] = {"never-present", "exit-at-once"};
    for (size_t i = 0; i < ZOE_COUNT_OF(modes); i++) {
        zoe_test_capture *capture = RECORD_MODE(modes[i]);
        assert_int_equal(capture->frames.count, 0);
        assert_int_equal(zoe_test_count_spans(capture, "frame"), 1);
        assert_groups(capture, false);
        zoe_test_free(capture);
    }
    zoe_test_capture *capture = RECORD_MODE("many-dispatches");
    assert_int_equal(zoe_test_count_spans(capture, "glDispatchCompute"), 10000);
    assert_int_equal(zoe_test_count_spans(capture, "frame"), 2);
    zoe_test_free(capture);
}

static void idle_time_is_in_no_span(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD_MODE("idle");
    assert_int_equal(capture->spans.count, 4);
    for (size_t i = 1; i < 4; i++) {
        assert_true(capture->spans.items[i].start_ns - capture->spans.items[i - 1].submit_ns >=
                    99 * ZOE_NS_PER_MS);
    }
    assert_int_equal(zoe_test_get_zone(capture, "glFinish", 0)->site.wait, ZOE_WAIT_GPU);
    assert_int_equal(zoe_test_get_zone(capture, "glClientWaitSync", 0)->site.wait, ZOE_WAIT_GPU);
    zoe_test_free(capture);
}

static void each_context_has_its_spans(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD_MODE("two-threads");
    assert_groups(capture, true);
    assert_int_equal(zoe_test_count_spans(capture, "loading"), FRAME_COUNT);
    assert_int_not_equal(zoe_test_get_span(capture, "loading", 0)->track_id,
                         zoe_test_get_span(capture, "scene", 0)->track_id);
    zoe_test_free(capture);
}

static void display_lists_and_loaded_functions_are_recorded(void **state) {
    (void)state;
    static const char *const modes[] = {"display-list", "look-up"};
    for (size_t i = 0; i < ZOE_COUNT_OF(modes); i++) {
        zoe_test_capture *capture = RECORD_MODE(modes[i]);
        assert_frames(capture, FRAME_COUNT, "eglSwapBuffers");
        assert_int_equal(capture->spans.count, FRAME_COUNT);
        zoe_test_free(capture);
    }
}

static void a_first_frame_that_only_clears_still_counts(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD_MODE("only-clear");
    assert_frames(capture, FRAME_COUNT, "eglSwapBuffers");
    assert_int_equal(capture->spans.count, FRAME_COUNT);
    zoe_test_free(capture);
}

static void a_context_that_is_destroyed_after_release_has_its_last_span(void **state) {
    (void)state;
    static const char *const runs[][2] = {{"preload_program", "destroy-other"},
                                          {"preload_glx_program", "release"},
                                          {"preload_glx_program", "switch"}};
    for (size_t i = 0; i < ZOE_COUNT_OF(runs); i++) {
        zoe_test_capture *capture = RECORD_INJECTED("--", runs[i][0], runs[i][1]);
        assert_int_equal(zoe_test_count_spans(capture, "frame"), 1);
        zoe_test_free(capture);
    }
}

static void a_destroyed_context_stays_current(void **state) {
    (void)state;
    zoe_test_capture *capture = RECORD_INJECTED("--", "preload_program", "destroy-current");
    assert_int_equal(capture->spans.count, 1);
    zoe_test_free(capture);
}

static void the_damage_region_includes_the_overlay(void **state) {
    (void)state;
    for (int overlay = 0; overlay < 2; overlay++) {
        zoe_test_output output = ZOE_TEST_RUN(
            "LD_PRELOAD=" TEST_LIB_DIR "/libzoe-inject-opengl.so:" TEST_LIB_DIR "/libdamage_spy.so",
            overlay ? "ZOE_OVERLAY=1" : "ZOE_OVERLAY=0", "preload_program", "damage");
        assert_int_equal(output.status, 0);
        assert_string_equal(output.out, overlay ? "0 rectangles\n0 rectangles\ncovered\n"
                                                : "1 rectangles\n1 rectangles\nshows through\n");
        zoe_test_output_free(&output);
    }
}

/* The program's error also proves that Mesa would report one of the preload's. */
static void the_preload_adds_no_gl_error(void **state) {
    (void)state;
    zoe_test_output output = ZOE_TEST_RUN("MESA_DEBUG=1", ZOE_TEST_TOOL, "run", "--overlay", "--",
                                          "preload_program", "own-error");
    assert_int_equal(output.status, 0);
    assert_string_equal(output.err, "Mesa: User error: GL_INVALID_VALUE in glLineWidth\n");
    zoe_test_output_free(&output);
}

static void errno_and_dlerror_are_preserved(void **state) {
    (void)state;
    const char *spy = TEST_LIB_DIR "/liberrno_spy.so";
    zoe_test_capture *capture = RECORD_INJECTED(
        "--overlay", "--", "sh", "-c", "LD_PRELOAD=$LD_PRELOAD:$0 exec preload_program errno", spy);
    assert_int_equal(zoe_test_count_zones(capture, "eglSwapBuffers"), FRAME_COUNT);
    zoe_test_free(capture);
}

static void an_instrumented_programs_events_are_not_duplicated(void **state) {
    (void)state;
    if (access(TEST_BIN_DIR "/opengl_frames", X_OK) != 0) {
        skip();
    }
    zoe_test_capture *capture =
        RECORD_INJECTED("--", "opengl_frames", "--frames=10", "--size=320x200");
    assert_int_equal(capture->frames.count, FRAME_COUNT);
    assert_int_equal(zoe_test_count_spans(capture, "main pass"), FRAME_COUNT);
    /* GLFW clears the new window before the program has a collector. */
    assert_int_equal(zoe_test_count_spans(capture, "frame"), 1);
    assert_string_equal(capture->spans.items[0].name, "frame");
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_and_dispatches_become_spans),
        cmocka_unit_test(every_span_is_recorded_without_a_swap),
        cmocka_unit_test(idle_time_is_in_no_span),
        cmocka_unit_test(each_context_has_its_spans),
        cmocka_unit_test(display_lists_and_loaded_functions_are_recorded),
        cmocka_unit_test(a_first_frame_that_only_clears_still_counts),
        cmocka_unit_test(a_context_that_is_destroyed_after_release_has_its_last_span),
        cmocka_unit_test(a_destroyed_context_stays_current),
        cmocka_unit_test(the_damage_region_includes_the_overlay),
        cmocka_unit_test(the_preload_adds_no_gl_error),
        cmocka_unit_test(errno_and_dlerror_are_preserved),
        cmocka_unit_test(an_instrumented_programs_events_are_not_duplicated),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
