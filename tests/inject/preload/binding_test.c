/* The preload intercepts OpenGL however a module is bound to it, and changes no other symbol. */
#include <dlfcn.h>
#include <stdio.h>

#include "recorded.h"

#define FRAME_COUNT 10

static const int load_flags[] = {RTLD_LAZY, RTLD_NOW | RTLD_GLOBAL, RTLD_LAZY | RTLD_DEEPBIND,
                                 RTLD_NOW | RTLD_DEEPBIND};

static void check_plugin(const char *path, const char *reload_count, const char *function,
                         size_t finish_count) {
    for (size_t i = 0; i < ZOE_COUNT_OF(load_flags); i++) {
        char flags[16];
        snprintf(flags, sizeof flags, "%d", load_flags[i]);
        zoe_test_capture *capture =
            RECORD_INJECTED("--", "plugin_host", path, flags, reload_count, function);
        assert_int_equal(zoe_test_count_frames(capture, nullptr), FRAME_COUNT);
        assert_int_equal(zoe_test_count_zones(capture, "eglSwapBuffers"), FRAME_COUNT);
        assert_int_equal(zoe_test_count_zones(capture, "glFinish"), finish_count);
        assert_int_equal(zoe_test_count_spans(capture, "frame"), finish_count);
        zoe_test_free(capture);
    }
}

static void plugins_are_recorded_with_any_binding(void **state) {
    (void)state;
    check_plugin(TEST_LIB_DIR "/librenderer_lazy.so", "0", "run_plugin", FRAME_COUNT);
    check_plugin(TEST_LIB_DIR "/librenderer_bound.so", "0", "run_plugin", FRAME_COUNT);
}

static void a_plugin_that_runs_in_its_constructor_is_recorded(void **state) {
    (void)state;
    check_plugin(TEST_LIB_DIR "/librenderer_constructor.so", "0", nullptr, FRAME_COUNT);
}

static void reloaded_libraries_are_hooked_again(void **state) {
    (void)state;
    check_plugin(TEST_LIB_DIR "/librenderer_bound.so", "40", "run_plugin", FRAME_COUNT);
    check_plugin(TEST_LIB_DIR "/libstandalone_driver.so", "40", "run_plugin", 0);
}

static void symbols_resolve_as_without_injection(void **state) {
    (void)state;
    static const char expected[] = "error at start: none\n"
                                   "8 3 own glFinish, weak reference null\n"
                                   "before: none none none none none\n"
                                   "unloaded: none none none none none\n"
                                   "loaded: found found none none none\n"
                                   "9 3 own glFinish, weak reference null\n"
                                   "10 3 own glFinish, weak reference null\n"
                                   "1.5 42, scope has the plugin\n"
                                   "cancelled after the lookup\n";
    zoe_test_output outputs[] = {
        ZOE_TEST_RUN("symbols_program"),
        ZOE_TEST_RUN(ZOE_TEST_TOOL, "run", "--", "symbols_program"),
        ZOE_TEST_RUN(ZOE_TEST_TOOL, "run", "--allocs", "--", "symbols_program")};
    for (size_t i = 0; i < ZOE_COUNT_OF(outputs); i++) {
        assert_string_equal(outputs[i].err, "");
        assert_string_equal(outputs[i].out, expected);
        assert_int_equal(outputs[i].status, 0);
        zoe_test_output_free(&outputs[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plugins_are_recorded_with_any_binding),
        cmocka_unit_test(a_plugin_that_runs_in_its_constructor_is_recorded),
        cmocka_unit_test(reloaded_libraries_are_hooked_again),
        cmocka_unit_test(symbols_resolve_as_without_injection),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
