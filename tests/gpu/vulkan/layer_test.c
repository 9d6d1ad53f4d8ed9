/* The layer, as zoe record sets it up, above the validation layer. */
#include <stdlib.h>
#include <string.h>
#include <zoe/zoe.h>

#include "tests/inject/preload/recorded.h"
#include "tests/inject/preload/screenshot.h"

static void assert_spans(const zoe_test_capture *capture, const char *name, size_t count,
                         const char *last_parent) {
    assert_int_equal(zoe_test_count_spans(capture, name), count);
    assert_string_equal(zoe_test_get_span(capture, name, count - 1)->parent, last_parent);
}

static void a_program_that_never_presents_gets_every_span(void **) {
    for (int draws = 0; draws < 2; draws++) {
        /* With no layer below it, it gets its functions from the loader itself. */
        zoe_test_capture *capture =
            draws ? RECORD_INJECTED("--draws", "--", "vulkan_uninstrumented_program", "labels")
                  : RECORD_INJECTED("--", "env", "VK_INSTANCE_LAYERS=VK_LAYER_ZOE_profiler",
                                    "TEST_NO_VALIDATION=1", "sh", "-c",
                                    "vulkan_uninstrumented_program labels && true");
        assert_int_equal(capture->frames.count, 0);
        assert_spans(capture, "step", 5, "");
        assert_spans(capture, "submit", 6, "step");
        assert_spans(capture, "physics", 5, "submit");
        assert_spans(capture, "dispatch", 5, "physics");
        assert_spans(capture, "scene", 5, "submit");
        assert_spans(capture, "render pass", 6, "scene");
        assert_spans(capture, "hills", 5, "render pass");
        assert_spans(capture, "clear", 5, "scene");
        if (draws) {
            assert_spans(capture, "draw", 1 + 5 * 8, "hills");
        }
        assert_int_equal(capture->spans.count, draws ? 88 : 47);
        const zoe_test_span *barrier = zoe_test_get_span(capture, "barrier", 0);
        assert_true(barrier->end_ns > barrier->start_ns);
        const zoe_test_span *clear = zoe_test_get_span(capture, "clear", 0);
        assert_true(clear->end_ns > clear->start_ns);

        assert_int_equal(zoe_test_count_zones(capture, "vkQueueSubmit"), 6);
        assert_int_equal(zoe_test_count_zones(capture, "vkCreateComputePipelines"), 1);
        assert_int_equal(zoe_test_get_zone(capture, "vkQueueWaitIdle", 3)->site.wait, ZOE_WAIT_GPU);
        zoe_test_free(capture);
    }
}

static void labels_around_a_suspended_pass_are_timed(void **) {
    zoe_test_capture *capture = RECORD_INJECTED("--", "vulkan_uninstrumented_program");
    assert_spans(capture, "render pass", 2, "first part");
    const zoe_test_span *middle = zoe_test_get_span(capture, "middle part", 0);
    assert_int_equal(middle->start_ns, zoe_test_get_span(capture, "first part", 0)->end_ns);
    assert_int_equal(middle->end_ns, zoe_test_get_span(capture, "last part", 0)->start_ns);
    zoe_test_free(capture);
}

static void device_memory_is_plotted(void **) {
    zoe_test_capture *capture = RECORD_INJECTED("--", "vulkan_uninstrumented_program");
    uint64_t first = 0;
    uint64_t last = 1;
    for (size_t i = 0; i < capture->records.count; i++) {
        if (strcmp(capture->records.items[i].name, "Vulkan device memory") == 0) {
            last = capture->records.items[i].fields[ZOE_PLOT_VALUE];
            first = first ? first : last;
        }
    }
    assert_in_range(first, 512 * 512 * 4, 2 * 512 * 512 * 4);
    assert_int_equal(last, 0);
    zoe_test_free(capture);
}

static void the_layer_records_nothing_for_zink(void **) {
    zoe_test_output output =
        ZOE_TEST_RUN("TEST_ENGINE_NAME=mesa zink", ZOE_TEST_TOOL, "record", "-o",
                     zoe_test_make_unique_path(".zoe"), "--", "vulkan_uninstrumented_program");
    assert_int_equal(output.status, 0);
    zoe_assert_contains(output.err, "sent no events");
    zoe_test_output_free(&output);
}

static void an_instrumented_program_gets_no_duplicate_events(void **) {
    zoe_test_capture *capture = RECORD_INJECTED("--draws", "--overlay", "--", "vulkan_frames",
                                                "--frames", "10", "--size", "320x180");
    assert_int_equal(zoe_test_count_frames(capture, nullptr), 10);
    assert_int_equal(capture->spans.count, 6 * 10);
    assert_int_equal(zoe_test_count_zones(capture, "vkQueuePresentKHR"), 0);
    for (size_t frame = 0; frame < 10; frame++) {
        assert_int_equal(zoe_test_get_span(capture, "main pass", frame)->frame, frame);
    }
    zoe_test_free(capture);
}

static void each_surface_has_its_frames(void **) {
    zoe_test_capture *capture = RECORD_INJECTED("--overlay", "--", "vulkan_windows_program");
    assert_int_equal(capture->frames.count, 10 + 15);
    assert_int_equal(zoe_test_count_frames(capture, "window 2"), 15);
    assert_main_window(capture, 15);
    assert_spans(capture, "render pass", 25, "submit");
    zoe_test_free(capture);
}

static void the_overlay_extends_damage_and_usage_and_calls_only_the_next_layer(void **) {
    zoe_test_output output = ZOE_TEST_RUN(
        "VK_LAYER_PATH=" TEST_LIB_DIR "/layer_above:" TEST_LIB_DIR "/zoe/vulkan:" TEST_LIB_DIR
        "/layer_below",
        "VK_INSTANCE_LAYERS=VK_LAYER_ZOE_above:VK_LAYER_ZOE_profiler:VK_LAYER_ZOE_below",
        "ZOE_OVERLAY=1", "vulkan_windows_program");
    assert_int_equal(output.status, 0);
#define THREE_TIMES(text) text text text
    assert_string_equal(
        output.out,
        /* Only the first window has the overlay. */
        "drawable\nfull\ndrawable\npartial\n" THREE_TIMES(THREE_TIMES("full\npartial\n"))
        /* The second gets it once the first is closed, also in a new swapchain. */
        "full\nfull\ndrawable\nfull\nfull\nfull\n");
    zoe_test_output_free(&output);
}

/* A layer with a sanitizer cannot be loaded into programs that were built without it. */
static void require_vkcube(void) {
    if (zoe_test_has_sanitizer("")) {
        skip();
    }
    skip_unless_installed("vkcube");
}

static void vkcube_has_its_frames(void **) {
    require_vkcube();
    for (int overlay = 0; overlay < 2; overlay++) {
        zoe_test_capture *capture = overlay
                                        ? RECORD_INJECTED("--overlay", "--", "vkcube", "--c", "30")
                                        : RECORD_INJECTED("--", "vkcube", "--c", "30");
        assert_frames(capture, 30, "vkQueuePresentKHR");
        assert_int_equal(zoe_test_count_zones(capture, "vkAcquireNextImageKHR"), 30);
        assert_spans(capture, "render pass", 30, "submit");
        zoe_test_free(capture);
    }
}

/* As on a desktop: Mesa's implicit layer above it, and none below. */
static void vkcube_exits_under_the_default_layers(void **) {
    require_vkcube();
    zoe_test_capture *capture = RECORD_INJECTED(
        "--", "env", "VK_INSTANCE_LAYERS=VK_LAYER_ZOE_profiler", "vkcube", "--c", "5");
    assert_frames(capture, 5, "vkQueuePresentKHR");
    zoe_test_free(capture);
}

static void vkcube_shows_the_overlay(void **) {
    require_vkcube();
    assert_overlay_on_screen("vkcube");
}

int main(void) {
    setenv("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation", true);
    setenv("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT", true);
    const struct CMUnitTest headless_tests[] = {
        cmocka_unit_test(a_program_that_never_presents_gets_every_span),
        cmocka_unit_test(labels_around_a_suspended_pass_are_timed),
        cmocka_unit_test(device_memory_is_plotted),
        cmocka_unit_test(the_layer_records_nothing_for_zink),
    };
    const struct CMUnitTest window_tests[] = {
        cmocka_unit_test(an_instrumented_program_gets_no_duplicate_events),
        cmocka_unit_test(each_surface_has_its_frames),
        cmocka_unit_test(the_overlay_extends_damage_and_usage_and_calls_only_the_next_layer),
        cmocka_unit_test(vkcube_has_its_frames),
        cmocka_unit_test(vkcube_exits_under_the_default_layers),
        cmocka_unit_test(vkcube_shows_the_overlay),
    };
    /* The hardware check has no display. */
    return cmocka_run_group_tests(headless_tests, nullptr, nullptr) +
           (getenv("TEST_HEADLESS") ? 0 : cmocka_run_group_tests(window_tests, nullptr, nullptr));
}
