/* Tests that need a separate executable: start-up, exit and clock selection. */
#include "tests/core/client/helpers.h"

static zoe_test_capture *record_lifetime_program(const char *variable, const char *exit_mode) {
    zoe_test_capture *capture = zoe_test_record_program(
        (const char *[]){variable, "lifetime_program", exit_mode, nullptr}, nullptr);
    expect_clean(capture);
    static const char *const stages[] = {"constructor", "thread", "key destructor", "main"};
    for (size_t i = 0; i < ZOE_COUNT_OF(stages); i++) {
        assert_int_equal(zoe_test_count_zones(capture, stages[i]), 1);
        assert_int_equal(zoe_test_count_spans(capture, stages[i]), 1);
    }
    return capture;
}

static void constructors_and_exit_handlers_are_recorded([[maybe_unused]] void **state) {
    zoe_test_capture *capture = record_lifetime_program("ZOE_CLOCK=auto", "return");
    assert_int_equal(zoe_test_count_zones(capture, "exit handler"), 1);
    assert_int_equal(zoe_test_count_zones(capture, "destructor"), 1);
    zoe_test_free(capture);
}

static void calls_after_a_stop_are_ignored([[maybe_unused]] void **state) {
    zoe_test_capture *capture = record_lifetime_program("ZOE_CLOCK=auto", "stop");
    assert_int_equal(zoe_test_count_zones(capture, "next"), 4);
    zoe_test_free(capture);
}

static void profiler_threads_do_not_prevent_exit([[maybe_unused]] void **state) {
#if defined(__SANITIZE_THREAD__)
    skip(); /* ThreadSanitizer's background thread prevents the exit */
#endif
    zoe_test_free(record_lifetime_program("ZOE_CLOCK=auto", "thread-exit"));
}

static void expect_system_clock(const char *variable) {
    int64_t before_ns = zoe_os_get_time_ns();
    zoe_test_capture *capture = record_lifetime_program(variable, "return");
    assert_string_equal(capture->reader->streams.items[0].process.clock, "os");
    assert_in_range(zoe_test_get_zone(capture, "main", 0)->start_ns, before_ns,
                    zoe_os_get_time_ns());
    zoe_test_free(capture);
}

static void unstable_counter_falls_back_to_the_system_clock([[maybe_unused]] void **state) {
    zoe_test_write_file("clocksource", "hpet\n", 5);
    expect_system_clock("LD_PRELOAD=" TEST_LIB_DIR "/libunstable_counter.so");
    expect_system_clock("ZOE_CLOCK=os");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constructors_and_exit_handlers_are_recorded),
        cmocka_unit_test(calls_after_a_stop_are_ignored),
        cmocka_unit_test(profiler_threads_do_not_prevent_exit),
        cmocka_unit_test(unstable_counter_falls_back_to_the_system_clock),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
