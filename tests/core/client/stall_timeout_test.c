/* A drain that is slow, as on an overloaded machine, must not trigger the stall timeout. */
#include <zstd.h>

#include "core/queue/stall_timer.h"
#include "tests/core/client/helpers.h"

static constexpr int ZONE_COUNT = 200000;

static _Atomic bool is_slow;

typeof(ZSTD_compress2) compress_slowly __asm__("__wrap_ZSTD_compress2");
typeof(ZSTD_compress2) compress_directly __asm__("__real_ZSTD_compress2");

size_t compress_slowly(ZSTD_CCtx *context, void *destination, size_t capacity, const void *source,
                       size_t size) {
    int64_t end_ns = zoe_os_get_time_ns() + ZOE_STALL_TIMEOUT_NS * 3 / 2;
    for (bool must_delay = atomic_exchange(&is_slow, false);
         must_delay && zoe_os_get_time_ns() < end_ns;) {
        sleep_ms(100);
    }
    return compress_directly(context, destination, capacity, source, size);
}

static void fill_the_queue_and_exit([[maybe_unused]] void *unused) {
    assert_int_equal(zoe_start(&(zoe_options){.queue_mib = 1}), ZOE_OK);
    is_slow = true;
    for (int i = 0; i < ZONE_COUNT; i++) {
        ZOE_ZONE("work");
    }
    assert_false(is_slow);
    assert_int_equal(zoe_flush(), ZOE_OK);
    is_slow = true;
}

static void threads_and_the_exit_wait_for_a_slow_drain([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(fill_the_queue_and_exit, nullptr);
    expect_clean(capture);
    assert_int_equal(zoe_test_count_zones(capture, "work"), ZONE_COUNT);
    zoe_test_free(capture);
}

static void exit_during_a_slow_pass(void) {
    zoe_options options = {.spike_ms = 400, .spike_dir = zoe_test_get_path("spikes")};
    assert_int_equal(zoe_start(&options), ZOE_OK);
    is_slow = true;
    ZOE_FRAME();
    while (is_slow) {
        sleep_ms(1);
    }
}

static void waiting_for_the_drain_at_exit_is_not_a_hang([[maybe_unused]] void **state) {
    assert_string_equal(run_child(exit_during_a_slow_pass), "");
}

static _Atomic uint32_t must_stop;

static void sleep_until_stopped([[maybe_unused]] void *unused) {
    while (!must_stop) {
        sleep_ms(10);
    }
}

/* In a static build, the sampler's and the collectors' threads are started by the same code. */
static void other_profiler_threads_do_not_count_as_drain_progress([[maybe_unused]] void **state) {
    zoe_os_thread *thread = zoe_os_thread_start("sampler", sleep_until_stopped, nullptr);
    assert_non_null(thread);
    _Atomic uint32_t progress = 0;
    zoe_stall_timer stall_timer = {0};
    int remaining_slices = (int)(2 * ZOE_STALL_TIMEOUT_NS / ZOE_WAIT_SLICE_NS);
    while (remaining_slices && zoe_wait_for_progress(&stall_timer, &progress, &progress, 0)) {
        remaining_slices--;
    }
    must_stop = true;
    zoe_os_thread_join(thread);
    assert_true(remaining_slices > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_and_the_exit_wait_for_a_slow_drain),
        cmocka_unit_test(waiting_for_the_drain_at_exit_is_not_a_hang),
        cmocka_unit_test(other_profiler_threads_do_not_count_as_drain_progress)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
