/* zoe ps and zoe record --pid. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/os/file.h"
#include "tests/tool/record/job.h"
#include "tool/record/programs.h"

#define ATTACH(path, pid) JOB("zoe", "record", "-o", path, "--pid", format_pid(pid))

static zoe_programs scan_programs(void) {
    char directory[ZOE_SOCKET_PATH_SIZE];
    zoe_programs programs = {0};
    assert_true(zoe_find_socket_directory(directory));
    zoe_programs_scan(&programs, directory);
    return programs;
}

/* Whether a row of the table that `zoe ps` prints starts with `pid`. */
static bool has_pid_row(const char *table, pid_t pid) {
    for (const char *row = table; row; row = strchr(row + 1, '\n')) {
        if (strtol(row, nullptr, 10) == pid) {
            return true;
        }
    }
    return false;
}

static void ps_lists_running_programs_and_removes_stale_sockets(void **state) {
    (void)state;
    job running =
        JOB("ZOE_BUILD=nightly\033[2J", "zoe", "run", TARGET_PROGRAM, "zones=1", "print", "wait");
    job stopped = JOB(TARGET_PROGRAM, "zones=1", "print", "wait");
    job dead = JOB(TARGET_PROGRAM, "zones=1", "raise=9");
    job_read_line(&running);
    job_read_line(&stopped);
    kill(stopped.pid, SIGSTOP);
    job_expect_status(&dead, 128 + SIGKILL);

    zoe_test_output output = ZOE_TEST_RUN("zoe", "ps");
    assert_int_equal(output.status, 0);
    assert_true(has_pid_row(output.out, running.pid));
    assert_true(has_pid_row(output.out, stopped.pid));
    assert_false(has_pid_row(output.out, dead.pid));
    zoe_assert_contains(output.out, "nightly\\x1b[2J");
    zoe_assert_contains(output.out, "no answer");
    zoe_test_output_free(&output);
    zoe_programs programs = scan_programs();
    assert_int_equal(programs.count, 2);
    zoe_array_free(&programs);

    kill(stopped.pid, SIGCONT);
    job_expect_status(&stopped, 0);
    output = ZOE_TEST_RUN("zoe", "ps", "--json");
    zoe_assert_contains(output.out, "\"program\": \"" TARGET_PROGRAM "\"");
    zoe_test_output_free(&output);
    job_expect_status(&running, 0);
    output = ZOE_TEST_RUN("zoe", "ps");
    assert_string_equal(output.out, "");
    zoe_assert_contains(output.err, "none of your running programs");
    zoe_test_output_free(&output);
}

static void records_the_history_and_all_later_events(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job program =
        JOB("ZOE_QUEUE_MIB=1", TARGET_PROGRAM, "zones=100", "print", "reader", "threads=100000");
    job_read_line(&program);
    job zoe = ATTACH(path, program.pid);
    job_expect_status(&zoe, 0);
    job_expect_status(&program, 0);
    zoe_test_capture *capture = zoe_test_load(path);
    assert_capture_complete(capture->integrity);
    assert_int_equal(zoe_test_count_zones(capture, "work"), 400100);
    zoe_test_free(capture);
}

static void finds_children_that_start_later(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job unrelated = JOB(TARGET_PROGRAM, "zones=1", "print", "wait");
    job_read_line(&unrelated);
    job program = JOB(TARGET_PROGRAM, "reader", "fork=2", "reader", "zones=30", "reap", "zones=4");
    job zoe = ATTACH(path, program.pid);
    job_expect_status(&zoe, 0);
    job_expect_status(&program, 0);
    job_expect_status(&unrelated, 0);
    assert_int_equal(read_capture_totals(path).streams, 2);
    assert_int_equal(read_capture_totals(path).zones, 34);
}

static void detaching_writes_a_complete_capture_and_does_not_affect_the_program(void **state) {
    (void)state;
    job program = JOB(TARGET_PROGRAM, "zones=1", "print", "loop=10");
    job_read_line(&program);
    const char *timed = zoe_test_make_unique_path(".zoe"),
               *interrupted = zoe_test_make_unique_path(".zoe");
    job first = JOB("zoe", "record", "-o", timed, "--pid", format_pid(program.pid), "-d", "1.5");
    job second = ATTACH(interrupted, program.pid);
    job_expect_status(&first, 0);
    WAIT_UNTIL(read_capture_totals(interrupted).zones > 0);
    kill(second.pid, SIGINT);
    job_expect_status(&second, 0);
    job_expect_status(&program, 0);
    assert_string_equal(program.errors, "");
    assert_capture_complete(read_capture_totals(timed).integrity);
    assert_capture_complete(read_capture_totals(interrupted).integrity);
    assert_true(read_capture_totals(timed).zones > 0);
}

static void records_short_lived_children(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job program = JOB(TARGET_PROGRAM, "reader", "fork=1", "zones=10", "fork=3", "fork=1",
                      "zones=100", "reap", "fork=2", "zones=1000", "raise=9", "reap", "zones=1");
    job zoe = ATTACH(path, program.pid);
    job_expect_status(&zoe, 0);
    job_expect_status(&program, 0);
    assert_capture_complete(read_capture_totals(path).integrity);
    assert_int_equal(read_capture_totals(path).streams, 4);
    assert_int_equal(read_capture_totals(path).zones, 1111);
}

static void crash_recovery_works_after_another_recorder_detaches(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe"),
               *short_path = zoe_test_make_unique_path(".zoe");
    job program = JOB(TARGET_PROGRAM, "open=level", "zones=100", "flush", "print", "wait", "flush",
                      "zones=8", "raise=9");
    job_read_line(&program);
    job zoe = ATTACH(path, program.pid);
    job other = ATTACH(short_path, program.pid);
    WAIT_UNTIL(read_capture_totals(path).zones > 0 && read_capture_totals(short_path).zones > 0);
    kill(other.pid, SIGINT);
    job_expect_status(&other, 0);
    job_expect_status(&program, 128 + SIGKILL);
    job_expect_status(&zoe, 0);
    zoe_test_capture *capture = zoe_test_load(path);
    assert_capture_complete(capture->integrity);
    assert_int_equal(zoe_test_count_zones(capture, "work"), 108);
    assert_string_equal(zoe_test_get_zone(capture, "work", 107)->parent, "level");
    zoe_test_free(capture);
}

static void a_late_reader_gets_recent_frames_from_bounded_memory(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    uint64_t frames = is_sanitized() ? 5000 : 100000;
    job program = JOB(is_sanitized() ? "ZOE_HISTORY_MIB=1" : "ZOE_HISTORY_MIB=", TARGET_PROGRAM,
                      is_sanitized() ? "frames=5000" : "frames=100000", "flush", "frames=10",
                      "print", "reader");
    job_read_line(&program);
    if (!is_sanitized()) {
        assert_in_range(read_process_status(program.pid, "VmHWM:"), 0, 48 * 1024);
    }
    job zoe = ATTACH(path, program.pid);
    job_expect_status(&zoe, 0);
    job_expect_status(&program, 0);

    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_capture *capture = zoe_capture_open(path, ZOE_CAPTURE_STATIC, error);
    assert_non_null(capture);
    const zoe_capture_set *set = zoe_capture_find_set(find_program_stream(capture), 0);
    assert_int_equal(set->last_number, frames + 9);
    assert_true(set->count >= 9);
    /* With no reader attached, a full queue drops events instead of blocking the program. */
    if (zoe_capture_get_integrity(capture).lost_events == 0) {
        assert_int_equal(set->count, set->last_number - set->first_number + 1);
    }
    assert_true(is_sanitized() || set->first_number > 0);
    zoe_capture_close(capture);
}

/* Counts for the threads whose names start with `thread_name`, since the profiler's threads have
 * their own descriptor table. */
static size_t count_sockets(pid_t pid, const char *thread_name) {
    char pattern[64], path[96];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/fd/*", pid);
    glob_t found = {0};
    glob(pattern, 0, nullptr, &found);
    size_t count = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *link = found.gl_pathv[i];
        if (readlink(link, path, sizeof path) > 7 && memcmp(path, "socket:", 7) == 0) {
            snprintf(path, sizeof path, "%.*s/comm", (int)(strstr(link, "/fd/") - link), link);
            char *name = zoe_test_read_file(path, nullptr);
            count += strncmp(name, thread_name, strlen(thread_name)) == 0;
            free(name);
        }
    }
    globfree(&found);
    return count;
}

static void only_a_private_unix_socket_is_open_by_default(void **state) {
    (void)state;
    job program = JOB("zoe", "run", TARGET_PROGRAM, "print", "wait", "zones=1", "print", "wait");
    job_read_line(&program);
    assert_int_equal(count_sockets(program.pid, "zoe:drain"), 0);
    job_resume_step(&program);
    job_read_line(&program);
    assert_int_equal(count_sockets(program.pid, "zoe:drain"), 1);
    zoe_programs programs = scan_programs();
    size_t found = 0;
    for (size_t i = 0; i < programs.count; i++) {
        struct stat status;
        assert_int_equal(stat(programs.items[i].socket, &status), 0);
        assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
        found += programs.items[i].process.pid == (uint32_t)program.pid;
    }
    assert_int_equal(found, 1);
    zoe_array_free(&programs);
    job_expect_status(&program, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ps_lists_running_programs_and_removes_stale_sockets),
        cmocka_unit_test(records_the_history_and_all_later_events),
        cmocka_unit_test(finds_children_that_start_later),
        cmocka_unit_test(detaching_writes_a_complete_capture_and_does_not_affect_the_program),
        cmocka_unit_test(records_short_lived_children),
        cmocka_unit_test(crash_recovery_works_after_another_recorder_detaches),
        cmocka_unit_test(a_late_reader_gets_recent_frames_from_bounded_memory),
        cmocka_unit_test(only_a_private_unix_socket_is_open_by_default),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
