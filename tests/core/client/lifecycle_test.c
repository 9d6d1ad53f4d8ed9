/* Starting, stopping and options, and what happens when the output fails. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/format/probe_records.h"
#include "tests/core/client/helpers.h"

static void write_zones(const char *name, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ZOE_ZONE_NAMED(name, ZOE_STRLEN);
    }
}

static void expect_only_zones(const char *path, const char *name, size_t count) {
    zoe_test_capture *capture = zoe_test_load(path);
    expect_clean(capture);
    assert_int_equal(zoe_test_count_zones(capture, name), count);
    assert_int_equal(capture->zones.count, count);
    zoe_test_free(capture);
}

static void start_twice(void) {
    assert_int_equal(zoe_flush(), ZOE_ERROR_STATE);
    assert_int_equal(zoe_start(&(zoe_options){.output = "first.zoe"}), ZOE_OK);
    assert_int_equal(zoe_start(nullptr), ZOE_ERROR_STATE);
    write_zones("first", 3);
    zoe_stop();
    zoe_stop();
    assert_false(zoe_is_recording());
    ZOE_BEGIN("while stopped");
    assert_int_equal(zoe_start(&(zoe_options){.output = "second.zoe"}), ZOE_OK);
    write_zones("second", 4);
    ZOE_END();
}

static void profiler_restarts_after_stop([[maybe_unused]] void **state) {
    zoe_assert_contains(run_child(start_twice), "call zoe_stop first");
    expect_only_zones("first.zoe", "first", 3);
    expect_only_zones("second.zoe", "second", 4);
}

static void run_with_manual_start(void) {
    setenv("ZOE_MANUAL", "yes", true);
    size_t threads = find_files("/proc/self/task/*", nullptr);
    size_t descriptors = find_files("/proc/self/fd/*", nullptr);
    write_zones("ignored", 10);
    ZOE_FRAME();
    ZOE_MESSAGE("ignored");
    assert_false(zoe_is_running() || zoe_wait_for_reader(10000));
    assert_int_equal(find_files("/proc/self/task/*", nullptr), threads);
    assert_int_equal(find_files("/proc/self/fd/*", nullptr), descriptors);
    assert_int_equal(zoe_start(&(zoe_options){.output = "manual.zoe"}), ZOE_OK);
    write_zones("recorded", 2);
}

static void disabled_profiler_creates_no_thread_or_descriptor([[maybe_unused]] void **state) {
    assert_string_equal(run_child(run_with_manual_start), "");
    expect_only_zones("manual.zoe", "recorded", 2);
}

static void start_paused(void) {
    setenv("ZOE_OUTPUT", "paused.zoe", true);
    setenv("ZOE_PAUSED", "1", true);
    write_zones("ignored", 10);
    assert_true(zoe_is_running() && !zoe_is_recording());
    zoe_resume();
    write_zones("recorded", 2);
}

static void profiler_can_start_paused([[maybe_unused]] void **state) {
    assert_string_equal(run_child(start_paused), "");
    expect_only_zones("paused.zoe", "recorded", 2);
}

static void flush_and_exit_abruptly([[maybe_unused]] void *unused) {
    write_zones("flushed", 1000);
    assert_false(zoe_is_connected() || zoe_wait_for_reader(20));
    assert_int_equal(zoe_flush(), ZOE_OK);
    _exit(0);
}

static void flush_writes_all_events_to_the_file([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(flush_and_exit_abruptly, nullptr);
    assert_false(capture->integrity.complete);
    assert_int_equal(zoe_test_count_zones(capture, "flushed"), 1000);
    zoe_test_free(capture);
}

static void capture_a_region(void) {
    write_zones("outside", 5);
    assert_int_equal(zoe_capture_end(), ZOE_ERROR_STATE);
    assert_int_equal(zoe_capture_begin("region.zoe"), ZOE_OK);
    assert_int_equal(zoe_capture_begin("another.zoe"), ZOE_ERROR_STATE);
    write_zones("inside", 100000);
    assert_int_equal(zoe_capture_end(), ZOE_OK);
    write_zones("outside", 5);
    assert_int_equal(zoe_capture_begin("region.zoe"), ZOE_ERROR_SYSTEM);
}

static void a_region_can_be_captured([[maybe_unused]] void **state) {
    zoe_assert_contains(run_child(capture_a_region), "region.zoe: File exists");
    expect_only_zones("region.zoe", "inside", 100000);
}

static void write_to_fixed_path(void) {
    setenv("ZOE_OUTPUT", "existing.zoe", true);
    write_zones(getenv("ZOE_OVERWRITE") ? "replacement" : "original", 1);
}

static void capture_is_replaced_only_with_overwrite([[maybe_unused]] void **state) {
    assert_string_equal(run_child(write_to_fixed_path), "");
    zoe_assert_contains(run_child(write_to_fixed_path), "ZOE_OVERWRITE=1");
    assert_int_equal(find_files("existing.*.zoe", nullptr), 1);
    expect_only_zones("existing.zoe", "original", 1);
    setenv("ZOE_OVERWRITE", "1", true);
    assert_string_equal(run_child(write_to_fixed_path), "");
    unsetenv("ZOE_OVERWRITE");
    expect_only_zones("existing.zoe", "replacement", 1);
}

static void run_after_start_error(void) {
    assert_int_not_equal(zoe_start(nullptr), ZOE_OK);
    assert_true(zoe_is_recording());
    write_zones("after the error", 10);
}

static void each_invalid_variable_is_logged_and_recording_continues([[maybe_unused]] void **state) {
    static const char *const cases[][3] = {
        {"ZOE_QUEUE_MIB", "lots", "ZOE_QUEUE_MIB=lots is not a whole number from 1 to 4096"},
        {"ZOE_HISTORY_MIB", "1.5", "ZOE_HISTORY_MIB=1.5 is not a whole number"},
        {"ZOE_SPIKE_MS", "-4", "ZOE_SPIKE_MS=-4 is not a number"},
        {"ZOE_SPIKE_RATIO", "nan", "ZOE_SPIKE_RATIO=nan is not a number"},
        {"ZOE_PAUSED", "maybe", "set it to 1 or 0"},
        {"ZOE_CLOCK", "sundial", "set it to auto or os"},
        {"ZOE_LISTEN", "99999", "set ZOE_LISTEN to PORT or HOST:PORT"},
        {"ZOE_OUTPUT", "no/such/directory.zoe",
         "No such file or directory; choose a writable directory"},
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        setenv(cases[i][0], cases[i][1], true);
        const char *log = run_child(run_after_start_error);
        unsetenv(cases[i][0]);
        zoe_assert_contains(log, cases[i][2]);
        assert_int_equal(zoe_test_count_text(log, "\n"), 1);
    }
}

static void exceed_file_size_limit(void) {
    setenv("ZOE_OUTPUT", "full.zoe", true);
    write_zones("fits", 10);
    assert_int_equal(zoe_flush(), ZOE_OK);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8192, 8192});
    write_zones("does not fit", 300000);
}

static void write_failure_preserves_earlier_chunks([[maybe_unused]] void **state) {
    const char *log = run_child(exceed_file_size_limit);
    zoe_assert_contains(log, "the chunks so far are intact; free some space");
    assert_int_equal(zoe_test_count_text(log, "\n"), 1);
    zoe_test_capture *capture = zoe_test_load("full.zoe");
    assert_int_equal(zoe_test_count_zones(capture, "fits"), 10);
    assert_false(capture->integrity.complete);
    zoe_test_free(capture);
}

static void run_under_a_small_file_limit(void) {
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){65536, 65536});
    write_zones("survives", 10);
}

/* The queue is a memfd, so resizing it can raise SIGXFSZ. */
static void file_size_limit_does_not_kill_the_program([[maybe_unused]] void **state) {
    zoe_assert_contains(run_child(run_under_a_small_file_limit), "cannot start: File too large");
}

static void write_random_messages(size_t messages) {
    uint64_t random = 1, random_words[512];
    for (size_t i = 0; i < messages; i++) {
        for (size_t word = 0; word < ZOE_COUNT_OF(random_words); word++) {
            random_words[word] = zoe_test_generate_random(&random, UINT64_MAX);
        }
        zoe_message(ZOE_LEVEL_INFO, (const char *)random_words, sizeof random_words);
    }
}

static void write_to_a_stalled_pipe(void) {
    assert_int_equal(mkfifo("stalled.zoe", 0600), 0);
    assert_true(open("stalled.zoe", O_RDONLY | O_NONBLOCK) >= 0);
    assert_int_equal(zoe_start(&(zoe_options){.output = "stalled.zoe", .queue_mib = 1}), ZOE_OK);
    write_random_messages(2000);
}

static void stalled_output_blocks_neither_threads_nor_exit([[maybe_unused]] void **state) {
    zoe_assert_contains(run_child(write_to_a_stalled_pipe),
                        "timed out after 2 s; its END chunk is missing");
}

static int slow_pipe;

static void *copy_the_pipe(void *unused) {
    FILE *copy = fopen("copy.zoe", "wb");
    char bytes[4096];
    for (ssize_t size; (size = read(slow_pipe, bytes, sizeof bytes)) > 0;) {
        fwrite(bytes, 1, (size_t)size, copy);
    }
    fclose(copy);
    return unused;
}

static void lose_a_begin_and_recover(void) {
    assert_int_equal(mkfifo("slow.zoe", 0600), 0);
    slow_pipe = open("slow.zoe", O_RDONLY | O_NONBLOCK);
    assert_int_equal(zoe_start(&(zoe_options){.output = "slow.zoe", .queue_mib = 1}), ZOE_OK);
    fcntl(slow_pipe, F_SETFL, 0);
    write_random_messages(1000);
    write_zones("lost", 1000);
    ZOE_BEGIN("its end comes later");
    pthread_t reader;
    pthread_create(&reader, nullptr, copy_the_pipe, nullptr);
    assert_int_equal(zoe_flush(), ZOE_OK);
    write_zones("found", 1);
    ZOE_END();
    zoe_stop();
    pthread_join(reader, nullptr);
}

static void recorded_plus_lost_events_equal_emitted_events([[maybe_unused]] void **state) {
    run_child(lose_a_begin_and_recover);
    zoe_test_capture *capture = zoe_test_load("copy.zoe");
    size_t waits = zoe_test_count_zones(capture, "zoe: waiting for the queue");
    assert_int_equal(zoe_test_count_zones(capture, "found"), 1);
    assert_int_equal(zoe_test_count_zones(capture, "its end comes later"), 0);
    assert_true(capture->integrity.lost_events > 0);
    assert_int_equal(capture->reader->streams.items[0].events + capture->integrity.lost_events,
                     1000 + 2 * (1002 + waits));
    assert_int_equal(capture->diagnostics[0], 0);
    zoe_test_free(capture);
}

static void write_to_a_closed_pipe(void) {
    assert_int_equal(mkfifo("closed.zoe", 0600), 0);
    int reader = open("closed.zoe", O_RDONLY | O_NONBLOCK);
    assert_int_equal(zoe_start(&(zoe_options){.output = "closed.zoe"}), ZOE_OK);
    close(reader);
    write_random_messages(10);
}

static void a_closed_pipe_raises_no_signal([[maybe_unused]] void **state) {
    zoe_assert_contains(run_child(write_to_a_closed_pipe), "Broken pipe");
}

static void check_descriptors(void) {
    bool was_open[64];
    for (int descriptor = 0; descriptor < 64; descriptor++) {
        was_open[descriptor] = fcntl(descriptor, F_GETFD) >= 0;
    }
    assert_int_equal(zoe_start(&(zoe_options){.output = "descriptors.zoe"}), ZOE_OK);
    for (int descriptor = 0; descriptor < 64; descriptor++) {
        assert_true(was_open[descriptor] || fcntl(descriptor, F_GETFD) & FD_CLOEXEC);
    }
}

static void no_descriptor_survives_exec([[maybe_unused]] void **state) {
    assert_string_equal(run_child(check_descriptors), "");
}

static void *run_jobs(void *unused) {
    for (int i = 0; i < 100; i++) {
        write_zones("job", 1);
        usleep(10000);
    }
    return unused;
}

static void reuse_the_lowest_descriptor(void) {
    assert_int_equal(zoe_start(&(zoe_options){.output = "lowest.zoe"}), ZOE_OK);
    pthread_t worker;
    pthread_create(&worker, nullptr, run_jobs, nullptr);
    int lowest = dup(STDERR_FILENO);
    for (int64_t end_ns = zoe_now_ns() + 1200 * ZOE_NS_PER_MS; zoe_now_ns() < end_ns;) {
        for (int i = 0; i < 1000; i++) {
            close(lowest);
            assert_int_equal(dup(STDERR_FILENO), lowest);
        }
        ZOE_FRAME();
    }
    pthread_join(worker, nullptr);
}

static void profiler_never_takes_the_lowest_free_descriptor([[maybe_unused]] void **state) {
    assert_string_equal(run_child(reuse_the_lowest_descriptor), "");
    /* The drain still opened files in /proc to read the worker's thread times. */
    zoe_test_capture *capture = zoe_test_load("lowest.zoe");
    uint32_t worker = zoe_test_get_zone(capture, "job", 0)->os_thread;
    size_t sample_count = 0;
    for (size_t i = 0; i < capture->records.count; i++) {
        const zoe_test_typed_event *record = &capture->records.items[i];
        sample_count += record->type == ZOE_RECORD_THREAD_TIMES &&
                        record->fields[ZOE_THREAD_TIMES_THREAD] == worker;
    }
    assert_true(sample_count > 0);
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(profiler_restarts_after_stop),
        cmocka_unit_test(disabled_profiler_creates_no_thread_or_descriptor),
        cmocka_unit_test(profiler_can_start_paused),
        cmocka_unit_test(flush_writes_all_events_to_the_file),
        cmocka_unit_test(a_region_can_be_captured),
        cmocka_unit_test(capture_is_replaced_only_with_overwrite),
        cmocka_unit_test(each_invalid_variable_is_logged_and_recording_continues),
        cmocka_unit_test(write_failure_preserves_earlier_chunks),
        cmocka_unit_test(file_size_limit_does_not_kill_the_program),
        cmocka_unit_test(stalled_output_blocks_neither_threads_nor_exit),
        cmocka_unit_test(recorded_plus_lost_events_equal_emitted_events),
        cmocka_unit_test(a_closed_pipe_raises_no_signal),
        cmocka_unit_test(no_descriptor_survives_exec),
        cmocka_unit_test(profiler_never_takes_the_lowest_free_descriptor),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
