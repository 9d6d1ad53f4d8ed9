/* The flight recorder. The threshold is far above a game's, so that a loaded machine
 * causes no extra spikes. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zoe/gpu.h>

#include "core/os/directory.h"
#include "tests/core/client/helpers.h"

static constexpr int THRESHOLD_MS = 400;
static constexpr int SPIKE_MS = 450;

static void run_frames(int frames) {
    for (int i = 0; i < frames; i++) {
        ZOE_BEGIN("baseline");
        ZOE_END();
        ZOE_FRAME();
    }
}

static void run_slow_frame(int milliseconds) {
    ZOE_BEGIN("hitch");
    sleep_ms(milliseconds);
    ZOE_END();
    ZOE_FRAME();
}

/* Runs short frames until the capture of the last spike is written. */
static void run_until_spike_is_saved(void) {
    for (int i = 0; i < 24; i++) {
        sleep_ms(50);
        run_frames(1);
    }
    zoe_flush();
}

static void finish_gpu_submit(const zoe_gpu_submit *submit, int64_t duration_ns) {
    uint64_t start = (uint64_t)submit->time_ns;
    zoe_gpu_span span = {start, start + (uint64_t)duration_ns, submit,
                         zoe_site_named(0, "late", ZOE_STRLEN)};
    zoe_gpu_spans(zoe_gpu_track_create(&(zoe_gpu_track_desc){"graphics", ZOE_STRLEN}),
                  ZOE_GPU_CPU_CLOCK, &span, 1, 0);
    zoe_gpu_submit_end(submit);
}

static int enter_unique_directory([[maybe_unused]] void **state) {
    static int number;
    char directory[32];
    snprintf(directory, sizeof directory, "test%d", number++);
    return mkdir(zoe_test_get_path(directory), 0700) || chdir(zoe_test_get_path(directory));
}

static zoe_test_capture *load_single_capture(const char *pattern) {
    char **paths;
    assert_int_equal(find_files("zoe-spikes/*", nullptr), 1);
    assert_int_equal(find_files(pattern, &paths), 1);
    zoe_test_capture *capture = zoe_test_load(paths[0]);
    expect_clean(capture);
    return capture;
}

static void run_one_spike_in_many_frames(void) {
    zoe_gpu_submit submit;
    run_frames(70000);
    zoe_gpu_submit_begin(&submit);
    run_slow_frame(SPIKE_MS);
    run_frames(3);
    finish_gpu_submit(&submit, 5000000);
    run_frames(30000);
}

static void
spike_capture_includes_adjacent_frames_and_late_gpu_results([[maybe_unused]] void **state) {
    zoe_assert_contains(run_child(run_one_spike_in_many_frames), "ms; saved /");
    zoe_test_capture *capture = load_single_capture("zoe-spikes/*-spike-70000.zoe");
    const zoe_frame *frame = zoe_test_get_main_frame(capture, 70000);
    assert_true(zoe_frame_get_time_ns(frame) >= SPIKE_MS * ZOE_NS_PER_MS - 20000);
    assert_int_equal(frame->gpu_busy_ns, 5000000);
    assert_true(zoe_frame_is_timed(zoe_test_get_main_frame(capture, 69900)));
    assert_true(zoe_frame_is_timed(zoe_test_get_main_frame(capture, 70100)));
    assert_int_equal(zoe_test_count_zones(capture, "hitch"), 1);
    zoe_test_free(capture);
}

static void run_gpu_spike(void) {
    zoe_gpu_submit submit;
    run_frames(5);
    zoe_gpu_submit_begin(&submit);
    for (int i = 0; i < 10; i++) {
        ZOE_FRAME();
        sleep_ms(SPIKE_MS / 10 + 1);
    }
    finish_gpu_submit(&submit, SPIKE_MS * ZOE_NS_PER_MS);
}

static void slow_gpu_frame_is_a_spike([[maybe_unused]] void **state) {
    run_child(run_gpu_spike);
    zoe_test_free(load_single_capture("zoe-spikes/*-spike-5.zoe"));
}

static void run_spike_burst(void) {
    for (int i = 0; i < 3; i++) {
        run_frames(2);
        run_slow_frame(SPIKE_MS);
    }
    run_until_spike_is_saved();
    assert_int_equal(find_files("zoe-spikes/*", nullptr), 1);
}

static void spike_burst_is_saved_to_one_file_before_exit([[maybe_unused]] void **state) {
    run_child(run_spike_burst);
    zoe_test_capture *capture = load_single_capture("zoe-spikes/*-spike-2.zoe");
    assert_int_equal(zoe_test_count_zones(capture, "hitch"), 3);
    zoe_test_free(capture);
}

static void run_loading_screens(void) {
    run_slow_frame(SPIKE_MS);
    zoe_spike_arm(false);
    sleep_ms(SPIKE_MS);
    zoe_spike_arm(true);
    run_frames(2);
    zoe_spike_threshold(60000, 0);
    sleep_ms(SPIKE_MS);
    zoe_spike_threshold(THRESHOLD_MS, 0);
    run_frames(2);
}

static void startup_and_loading_screens_are_not_spikes([[maybe_unused]] void **state) {
    assert_string_equal(run_child(run_loading_screens), "");
    assert_int_equal(find_files("*", nullptr), 0);
}

static void run_with_ratio_threshold(void) {
    zoe_spike_threshold(0, 20);
    for (int i = 0; i < 20; i++) {
        sleep_ms(20);
        run_frames(1);
    }
    run_slow_frame(100);
    run_slow_frame(1200);
}

static void the_threshold_can_be_a_multiple_of_the_median([[maybe_unused]] void **state) {
    run_child(run_with_ratio_threshold);
    zoe_test_free(load_single_capture("zoe-spikes/*-spike-21.zoe"));
}

static void run_hung_frame(void) {
    run_frames(3);
    ZOE_BEGIN("deadlock");
    while (!find_files("zoe-spikes/*", nullptr)) {
        sleep_ms(20);
    }
    zoe_flush();
    _exit(0);
}

static void hang_capture_includes_open_zones([[maybe_unused]] void **state) {
    zoe_assert_contains(run_child(run_hung_frame), "a frame is still open");
    zoe_test_capture *capture = load_single_capture("zoe-spikes/*-hang-3.zoe");
    assert_int_equal(zoe_test_get_zone(capture, "deadlock", 0)->end_ns, ZOE_STILL_OPEN);
    zoe_test_free(capture);
}

static void run_spike_and_exit_abruptly(void) {
    run_frames(3);
    run_slow_frame(SPIKE_MS);
    /* Further spikes postpone the end of the capture. */
    for (int i = 0; i < 10 && !find_files("zoe-spikes/*", nullptr); i++) {
        run_slow_frame(SPIKE_MS);
    }
    zoe_flush();
    _exit(0);
}

static void a_spike_survives_a_crash_soon_after_it([[maybe_unused]] void **state) {
    run_child(run_spike_and_exit_abruptly);
    char **paths;
    assert_int_equal(find_files("zoe-spikes/*-spike-3.zoe", &paths), 1);
    zoe_test_capture *capture = zoe_test_load(paths[0]);
    expect_clean(capture);
    assert_true(zoe_frame_get_time_ns(zoe_test_get_main_frame(capture, 3)) >
                THRESHOLD_MS * ZOE_NS_PER_MS);
    zoe_test_free(capture);
}

static void save_on_demand(void) {
    unsetenv("ZOE_SPIKE_MS");
    assert_int_equal(zoe_save_history(nullptr), ZOE_ERROR_STATE);
    run_frames(7);
    assert_int_equal(zoe_save_history("requested.zoe"), ZOE_OK);
    zoe_flush();
    run_frames(2);
    assert_int_equal(zoe_save_history("requested.zoe"), ZOE_OK);
    assert_int_equal(zoe_save_history(nullptr), ZOE_OK);
}

static void the_history_can_be_saved_on_demand([[maybe_unused]] void **state) {
    zoe_assert_contains(run_child(save_on_demand), "requested.zoe: File exists");
    zoe_test_capture *requested = zoe_test_load("requested.zoe");
    zoe_test_capture *at_exit = load_single_capture("zoe-spikes/*-history-9.zoe");
    assert_int_equal(zoe_test_count_zones(requested, "baseline"), 7);
    assert_int_equal(zoe_test_count_zones(at_exit, "baseline"), 9);
    zoe_test_free(requested);
    zoe_test_free(at_exit);
}

/* Each file holds all of the history, about 0.4 MiB, so that only two fit in `spike_mib`. */
static void exceed_spike_size_limit(void) {
    static const int lengths_ms[] = {1300, SPIKE_MS, 900};
    static uint64_t random_words[5000];
    uint64_t random = 1;
    zoe_start(&(zoe_options){.spike_mib = 1, .history_mib = 1});
    run_frames(1);
    for (size_t i = 0; i < ZOE_COUNT_OF(lengths_ms); i++) {
        for (int message = 0; message < 10; message++) {
            for (size_t word = 0; word < ZOE_COUNT_OF(random_words); word++) {
                random_words[word] = zoe_test_generate_random(&random, UINT64_MAX);
            }
            zoe_message(ZOE_LEVEL_INFO, (const char *)random_words, sizeof random_words);
        }
        run_slow_frame(lengths_ms[i]);
        for (int wait = 0; wait < (i + 1 < ZOE_COUNT_OF(lengths_ms) ? 3 : 0); wait++) {
            run_until_spike_is_saved();
        }
    }
}

static void size_limit_evicts_only_the_shortest_own_spike([[maybe_unused]] void **state) {
    assert_int_equal(mkdir("zoe-spikes", 0700), 0);
    zoe_test_write_file("zoe-spikes/older-1-spike-1.zoe", "mine", 4);
    run_child(exceed_spike_size_limit);
    char **paths;
    assert_int_equal(find_files("zoe-spikes/older*", nullptr), 1);
    assert_int_equal(find_files("zoe-spikes/*-spike-74.zoe", nullptr), 0);
    assert_int_equal(find_files("zoe-spikes/[!o]*", &paths), 2);
    assert_true(zoe_os_get_file_size(paths[0]) + zoe_os_get_file_size(paths[1]) <= 1 << 20);
}

static void run_two_spikes(void) {
    run_frames(500);
    if (getenv("FILL_THE_DISK")) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
    }
    run_slow_frame(SPIKE_MS);
    run_until_spike_is_saved();
    run_slow_frame(SPIKE_MS);
}

static void unwritable_directory_logs_one_message([[maybe_unused]] void **state) {
    zoe_test_write_file("zoe-spikes", "regular file", 12);
    const char *log = run_child(run_two_spikes);
    zoe_assert_contains(log, "Not a directory; choose a writable directory");
    assert_int_equal(zoe_test_count_text(log, "\n"), 1);

    unlink("zoe-spikes");
    setenv("FILL_THE_DISK", "1", true);
    log = run_child(run_two_spikes);
    zoe_assert_contains(log, "File too large");
    zoe_assert_contains(log, "free some space");
    assert_int_equal(zoe_test_count_text(log, "\n"), 1);
}

#define TEST_IN_UNIQUE_DIRECTORY(test) cmocka_unit_test_setup(test, enter_unique_directory)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_IN_UNIQUE_DIRECTORY(spike_capture_includes_adjacent_frames_and_late_gpu_results),
        TEST_IN_UNIQUE_DIRECTORY(slow_gpu_frame_is_a_spike),
        TEST_IN_UNIQUE_DIRECTORY(spike_burst_is_saved_to_one_file_before_exit),
        TEST_IN_UNIQUE_DIRECTORY(startup_and_loading_screens_are_not_spikes),
        TEST_IN_UNIQUE_DIRECTORY(the_threshold_can_be_a_multiple_of_the_median),
        TEST_IN_UNIQUE_DIRECTORY(hang_capture_includes_open_zones),
        TEST_IN_UNIQUE_DIRECTORY(a_spike_survives_a_crash_soon_after_it),
        TEST_IN_UNIQUE_DIRECTORY(the_history_can_be_saved_on_demand),
        TEST_IN_UNIQUE_DIRECTORY(size_limit_evicts_only_the_shortest_own_spike),
        TEST_IN_UNIQUE_DIRECTORY(unwritable_directory_logs_one_message),
    };
    setenv("ZOE_SPIKE_MS", "400", true);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
