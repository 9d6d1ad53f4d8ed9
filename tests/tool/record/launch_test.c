/* zoe record -- PROGRAM: children, signals, time limits and memory. */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "tests/tool/record/job.h"
#include "tool/record/linux/proc.h"

#define RECORD(path, ...) JOB("zoe", "record", "-o", path, __VA_ARGS__)

static void expect_zones(const char *path, size_t streams, size_t zones) {
    zoe_test_capture *capture = zoe_test_load(path);
    assert_capture_complete(capture->integrity);
    assert_int_equal(zoe_test_count_zones(capture, "work"), zones);
    assert_int_equal(read_capture_totals(path).streams, streams);
    zoe_test_free(capture);
}

static void preserves_the_output_and_status_of_the_program(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_output output = ZOE_TEST_RUN("zoe", "record", "-o", path, "--", TARGET_PROGRAM,
                                          "zones=1", "print=hello", "exit=7");
    assert_int_equal(output.status, 7);
    assert_string_equal(output.out, "hello\n");
    zoe_assert_contains(output.err, path);
    assert_null(strchr(output.err, '\033'));
    zoe_test_output_free(&output);
    expect_zones(path, 1, 1);
}

static void loses_no_events_at_the_maximum_event_rate(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("ZOE_QUEUE_MIB=1", "zoe", "record", "-o", path, TARGET_PROGRAM, "threads=150000");
    job_expect_status(&zoe, 0);
    expect_zones(path, 1, 600000);
}

static void follows_forks_execs_and_restarts(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = RECORD(path, TARGET_PROGRAM, "zones=1", "fork=3", "zones=20", "fork=1", "zones=300",
                     "reap", "exec", "zones=4000", "restart", "zones=50000");
    job_expect_status(&zoe, 0);
    expect_zones(path, 5, 54321);
}

static void follows_many_children_of_a_script(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe =
        RECORD(path, "sh", "-c", "for i in $(seq 80); do $0 zones=10 & done; wait", TARGET_PROGRAM);
    job_expect_status(&zoe, 0);
    expect_zones(path, 80, 800);
}

static void records_a_child_that_outlives_its_launcher(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = RECORD(path, TARGET_PROGRAM, "fork=3", "zones=1", "sleep=2500", "zones=1", "exit=3");
    job_expect_status(&zoe, 3);
    expect_zones(path, 1, 2);
}

static void waits_for_an_orphan_without_events_only_with_wait_all(void **state) {
    (void)state;
    job default_job = RECORD(zoe_test_make_unique_path(".zoe"), TARGET_PROGRAM, "fork=1", "wait");
    const char *path = zoe_test_make_unique_path(".zoe");
    job waiting_job = RECORD(path, "--wait-all", TARGET_PROGRAM, "fork=2", "wait", "zones=5");
    assert_int_equal(job_wait(&default_job), 0);
    zoe_assert_contains(default_job.errors, "--wait-all");
    job_sleep_ms(300);
    job_expect_status(&waiting_job, 0);
    expect_zones(path, 1, 5);
}

/* Reads `terminal` until its output contains `text`. */
static void wait_for_terminal_text(int terminal, const char *text) {
    char screen[8192] = "";
    for (size_t size = 0; !strstr(screen, text);) {
        size = size > sizeof screen / 2 ? 0 : size;
        assert_int_equal(poll(&(struct pollfd){terminal, POLLIN}, 1, 120000), 1);
        ssize_t count = read(terminal, screen + size, sizeof screen - size - 1);
        assert_true(count > 0);
        size += (size_t)count;
        screen[size] = '\0';
    }
}

static void shows_progress_on_a_terminal_and_survives_ctrl_c(void **state) {
    (void)state;
    int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    assert_int_equal(unlockpt(terminal), 0);
    const char *path = zoe_test_make_unique_path(".zoe");
    const char *argv[] = {"TERM=xterm",   "zoe",       "record", "-o",   path,
                          TARGET_PROGRAM, "zones=500", "print",  "wait", nullptr};
    job zoe = job_start(argv, ptsname(terminal));
    job_read_line(&zoe);
    wait_for_terminal_text(terminal, " s, 1,000 events, ");
    assert_int_equal(write(terminal, "\003", 1), 1);
    wait_for_terminal_text(terminal, "wrote ");
    assert_int_equal(job_wait(&zoe), 128 + SIGINT);
    close(terminal);
    expect_zones(path, 1, 500);
}

static void forwards_signals_that_reach_only_the_recorder(void **state) {
    (void)state;
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1};
    for (size_t i = 0; i < ZOE_COUNT_OF(numbers); i++) {
        const char *path = zoe_test_make_unique_path(".zoe");
        job zoe = RECORD(path, TARGET_PROGRAM, "zones=9", "print", "wait");
        job_read_line(&zoe);
        kill(zoe.pid, numbers[i]);
        assert_int_equal(job_wait(&zoe), 128 + numbers[i]);
        expect_zones(path, 1, 9);
    }
}

static void finishes_the_capture_of_a_program_that_ignores_sigint(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe =
        RECORD(path, TARGET_PROGRAM, "ignore=2", "zones=9", "flush", "print", "wait", "exit=5");
    job_read_line(&zoe);
    kill(zoe.pid, SIGINT);
    job_wait_for_stderr(&zoe, "continues unrecorded");
    expect_zones(path, 1, 9);
    job_expect_status(&zoe, 5);
}

static void duration_ends_the_recording_and_not_the_program(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = RECORD(path, "--duration", "1.5", TARGET_PROGRAM, "loop=10", "exit=4");
    job_wait_for_stderr(&zoe, "continues unrecorded");
    zoe_test_capture *capture = zoe_test_load(path);
    assert_capture_complete(capture->integrity);
    assert_int_equal(find_program_stream(capture->reader)->end.reason, ZOE_END_DETACHED);
    assert_true(zoe_test_count_zones(capture, "work") > 0);
    zoe_test_free(capture);
    job_expect_status(&zoe, 4);
}

static void terminate_ends_the_process_tree(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe =
        RECORD(path, "-d", "1500ms", "--terminate", TARGET_PROGRAM, "fork=1", "loop=1", "loop=1");
    assert_int_equal(fgetc(zoe.output), EOF);
    assert_int_equal(job_wait(&zoe), 0);
    assert_int_equal(read_capture_totals(path).streams, 2);
    assert_capture_complete(read_capture_totals(path).integrity);
}

static void recorder_memory_is_bounded(void **state) {
    (void)state;
    if (is_sanitized()) {
        skip();
    }
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = RECORD(path, TARGET_PROGRAM, "frames=3000", "flush", "print", "wait", "frames=27000",
                     "flush", "print", "wait");
    job_read_line(&zoe);
    uint64_t early_kib = read_process_status(zoe.pid, "VmHWM:");
    job_resume_step(&zoe);
    job_read_line(&zoe);
    assert_in_range(read_process_status(zoe.pid, "VmHWM:"), 0,
                    ZOE_MIN(early_kib + 4096, 32 * 1024));
    job_expect_status(&zoe, 0);
    assert_capture_complete(read_capture_totals(path).integrity);
    assert_int_equal(read_capture_totals(path).zones, 30000000);
}

static void preserves_signal_handlers_and_masks(void **state) {
    (void)state;
    job baseline = JOB("sh", "-c", "trap '' HUP; exec " TARGET_PROGRAM " handlers");
    job zoe = JOB("sh", "-c",
                  "trap '' HUP; exec zoe record " TARGET_PROGRAM " handlers zones=1 handlers");
    const char *expected = job_read_line(&baseline);
    assert_string_equal(job_read_line(&zoe), expected);
    assert_string_equal(job_read_line(&zoe), expected);
    job_expect_status(&baseline, 0);
    job_expect_status(&zoe, 0);
}

static void a_stopped_recorder_blocks_neither_threads_nor_exit(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("ZOE_QUEUE_MIB=1", "ZOE_HISTORY_MIB=1", "zoe", "record", "-o", path,
                  TARGET_PROGRAM, "zones=1", "pid", "wait", "zones=3000000");
    pid_t program = (pid_t)job_read_number(&zoe);
    kill(zoe.pid, SIGSTOP);
    job_resume_step(&zoe);
    zoe_proc_stat stat;
    WAIT_UNTIL(zoe_proc_read_stat(program, &stat) && stat.dead);
    kill(zoe.pid, SIGCONT);
    job_expect_status(&zoe, 0);
    zoe_assert_contains(zoe.errors, "events were lost");
    capture_totals totals = read_capture_totals(path);
    assert_true(totals.integrity.lost_events > 0);
    zoe_test_capture *capture = zoe_test_load(path);
    uint64_t event_count = totals.events + totals.integrity.lost_events;
    assert_int_equal(event_count, find_program_stream(capture->reader)->end.events);
    /* The profiler adds events of its own, so the zones give only a lower bound. */
    assert_true(event_count >= 2 * 3000001);
    zoe_test_free(capture);
}

static void a_descendant_without_zoe_recorder_is_recorded_once(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("zoe", "record", "--no-inject", "-o", path, "--", "env", "-u", "ZOE_RECORDER",
                  TARGET_PROGRAM, "zones=5", "raise=9");
    job_expect_status(&zoe, 128 + SIGKILL);
    assert_int_equal(read_capture_totals(path).streams, 1);
    assert_int_equal(read_capture_totals(path).zones, 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_descendant_without_zoe_recorder_is_recorded_once),
        cmocka_unit_test(preserves_the_output_and_status_of_the_program),
        cmocka_unit_test(loses_no_events_at_the_maximum_event_rate),
        cmocka_unit_test(follows_forks_execs_and_restarts),
        cmocka_unit_test(follows_many_children_of_a_script),
        cmocka_unit_test(records_a_child_that_outlives_its_launcher),
        cmocka_unit_test(waits_for_an_orphan_without_events_only_with_wait_all),
        cmocka_unit_test(shows_progress_on_a_terminal_and_survives_ctrl_c),
        cmocka_unit_test(forwards_signals_that_reach_only_the_recorder),
        cmocka_unit_test(finishes_the_capture_of_a_program_that_ignores_sigint),
        cmocka_unit_test(duration_ends_the_recording_and_not_the_program),
        cmocka_unit_test(terminate_ends_the_process_tree),
        cmocka_unit_test(recorder_memory_is_bounded),
        cmocka_unit_test(preserves_signal_handlers_and_masks),
        cmocka_unit_test(a_stopped_recorder_blocks_neither_threads_nor_exit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
