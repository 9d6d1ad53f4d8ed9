/* The capture after the program or the recorder dies. */
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/format/job_records.h"
#include "core/os/clock.h"
#include "tests/tool/record/job.h"

static void expect_unfinished(const zoe_test_capture *capture, const char *name, uint32_t depth) {
    for (size_t i = 0; i < capture->zones.count; i++) {
        const zoe_test_zone *zone = &capture->zones.items[i];
        if (strcmp(zone->name, name) == 0) {
            assert_int_equal(zone->end_ns, ZOE_STILL_OPEN);
            assert_int_equal(zone->depth, depth);
            return;
        }
    }
    fail_msg("there is no zone %s", name);
}

static void expect_end_reason(const char *step, int status, uint32_t reason, uint32_t code,
                              const char *reported) {
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("zoe", "record", "-o", path, TARGET_PROGRAM, "park=streaming", "wait",
                  "frames=20", "open=update", "zones=7", "open=physics", step);
    job_read_line(&zoe);
    job_expect_status(&zoe, status);
    zoe_test_capture *capture = zoe_test_load(path);
    assert_capture_complete(capture->integrity);
    assert_int_equal(find_program_stream(capture->reader)->end.reason, reason);
    assert_int_equal(find_program_stream(capture->reader)->end.code, code);
    assert_int_equal(zoe_test_count_zones(capture, "work"), 20007);
    assert_int_equal(zoe_test_count_frames(capture, ""), 20);
    expect_unfinished(capture, "update", 0);
    expect_unfinished(capture, "physics", 1);
    expect_unfinished(capture, "streaming", 0);
    zoe_test_free(capture);

    zoe_test_output report = ZOE_TEST_RUN("zoe", "report", path);
    assert_int_equal(report.status, 0);
    zoe_assert_contains(report.out, reported);
    zoe_assert_contains(report.out, "physics");
    zoe_assert_contains(report.out, "streaming");
    zoe_test_output_free(&report);
}

static void a_crash_preserves_every_event_and_the_end_reason(void **state) {
    (void)state;
    expect_end_reason("raise=11", 128 + SIGSEGV, ZOE_END_KILLED, SIGSEGV, "SIGSEGV");
    expect_end_reason("raise=6", 128 + SIGABRT, ZOE_END_KILLED, SIGABRT, "SIGABRT");
    expect_end_reason("raise=9", 128 + SIGKILL, ZOE_END_KILLED, SIGKILL, "SIGKILL");
    expect_end_reason("_exit=42", 42, ZOE_END_EXITED, 42, "exited with status 42");
}

static void a_crash_preserves_the_earlier_time_of_a_fiber_zone(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("zoe", "record", "-o", path, TARGET_PROGRAM, "resume=load", "flush", "close",
                  "raise=9");
    job_expect_status(&zoe, 128 + SIGKILL);
    zoe_test_capture *capture = zoe_test_load(path);
    const zoe_test_typed_event *last = zoe_test_get_record(capture, ZOE_RECORD_SLICE, 1);
    assert_string_equal(last->zone, "load");
    assert_int_equal(last->fields[ZOE_SLICE_FLAGS], ZOE_SLICE_RESUMED);
    assert_true(last->fields[ZOE_SLICE_EARLIER_NS] >= 4900000);
    zoe_test_free(capture);
}

/* The parent does not reap until its `wait` step ends, since kernels before 6.15 discard a reaped
 * status. */
static void records_the_end_reason_of_a_grandchild(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe =
        JOB("zoe", "record", "-o", path, TARGET_PROGRAM, "fork=2", "zones=5", "raise=11", "wait");
    job_wait_for_stderr(&zoe, "killed by signal 11");
    job_expect_status(&zoe, 0);
    zoe_test_capture *capture = zoe_test_load(path);
    assert_int_equal(find_program_stream(capture->reader)->end.code, SIGSEGV);
    assert_int_equal(zoe_test_count_zones(capture, "work"), 5);
    zoe_test_free(capture);
}

static void check_zone_counts(const char *path, uint64_t kill_delay_us) {
    zone_counts *counts = (zone_counts *)zoe_test_read_file(ZONE_COUNTS_FILE, nullptr);
    zoe_test_capture *capture = zoe_test_load(path);
    assert_capture_complete(capture->integrity);
    uint64_t recorded[RACE_THREAD_COUNT] = {0};
    for (size_t i = 0; i < capture->zones.count; i++) {
        const zoe_test_zone *zone = &capture->zones.items[i];
        assert_true(*zone->name);
        if (strncmp(zone->name, "index ", 6) == 0 && zone->end_ns != ZOE_STILL_OPEN) {
            recorded[zone->name[6] - '0']++;
        }
    }
    for (int i = 0; i < RACE_THREAD_COUNT; i++) {
        /* A thread may be killed between ending a zone and counting it. */
        if (recorded[i] - counts->finished[i] > 1) {
            fail_msg("killed after %d us: thread %d finished %d zones, and %d are recorded",
                     (int)kill_delay_us, i, (int)counts->finished[i], (int)recorded[i]);
        }
    }
    zoe_test_free(capture);
    free(counts);
}

/* Most kills occur during start-up and the first blocks; the rest after drain passes and block
 * reuse. */
static void a_thousand_kills_lose_no_finished_zone(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    uint64_t seed = 2027;
    for (int i = 0; i < (is_sanitized() ? 100 : 1000); i++) {
        uint64_t kill_delay_us = zoe_test_generate_random(&seed, i % 12 ? 3000 : 80000);
        char step[32];
        snprintf(step, sizeof step, "race=%d", (int)kill_delay_us);
        job zoe = JOB("ZOE_QUEUE_MIB=1", "zoe", "record", "-fo", path, TARGET_PROGRAM, step);
        job_expect_status(&zoe, 128 + SIGKILL);
        check_zone_counts(path, kill_delay_us);
    }
}

static void a_killed_recorder_leaves_a_file_and_the_program_running(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("ZOE_QUEUE_MIB=1", "zoe", "record", "-o", path, TARGET_PROGRAM, "zones=1000",
                  "wait", "zones=500000", "flush", "print=finished");
    WAIT_UNTIL(read_capture_totals(path).zones >= 1000);
    kill(zoe.pid, SIGKILL);
    assert_int_equal(waitid(P_PID, (id_t)zoe.pid, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    job_resume_step(&zoe);
    assert_string_equal(job_read_line(&zoe), "finished");
    job_expect_status(&zoe, 128 + SIGKILL);
    assert_string_equal(zoe.errors, "");
    zoe_test_capture *capture = zoe_test_load(path);
    assert_false(capture->integrity.complete);
    assert_int_equal(zoe_test_count_zones(capture, "work"), 1000);
    zoe_test_free(capture);
}

/* A loaded machine can delay the drain, so one run within the limit is sufficient. */
static void a_killed_program_loses_at_most_100_ms_of_its_own_file(void **state) {
    (void)state;
    int64_t missing_ns = INT64_MAX;
    for (int run = 0; run < 20 && missing_ns > 100 * ZOE_NS_PER_MS; run++) {
        const char *path = zoe_test_make_unique_path(".zoe");
        job program = JOB(format_variable("ZOE_OUTPUT", path), TARGET_PROGRAM, "zones=1", "flush",
                          "print", "loop=1");
        job_read_line(&program);
        job_sleep_ms(340);
        kill(program.pid, SIGKILL);
        int64_t killed_ns = zoe_os_get_time_ns();
        job_expect_status(&program, 128 + SIGKILL);
        zoe_test_capture *capture = zoe_test_load(path);
        assert_false(capture->integrity.complete);
        missing_ns = killed_ns - capture->zones.items[capture->zones.count - 1].start_ns;
        zoe_test_free(capture);
    }
    assert_true(missing_ns <= 100 * ZOE_NS_PER_MS);
}

static void a_crashed_capture_opens_when_truncated_at_any_offset(void **state) {
    (void)state;
    const char *path = zoe_test_make_unique_path(".zoe");
    job zoe = JOB("zoe", "record", "--no-counters", "-o", path, TARGET_PROGRAM, "open=frame",
                  "zones=10", "flush", "zones=10", "flush", "zones=10", "raise=9");
    job_expect_status(&zoe, 128 + SIGKILL);
    size_t size;
    uint8_t *bytes = (uint8_t *)zoe_test_read_file(path, &size);
    zoe_events events = {0};
    zoe_chunk chunk;
    uint64_t complete_events = 0;
    for (size_t start = 0; start < size; start += chunk.bytes.size) {
        assert_int_equal(zoe_chunk_parse((zoe_slice){bytes + start, size - start}, &chunk),
                         ZOE_CHUNK_OK);
        for (size_t cut = start; complete_events > 0 && cut < start + chunk.bytes.size; cut++) {
            zoe_test_write_file(path, bytes, cut);
            zoe_test_capture *capture = zoe_test_load(path);
            assert_true(capture->integrity.is_truncated);
            assert_int_equal(find_program_stream(capture->reader)->events, complete_events);
            expect_unfinished(capture, "frame", 0);
            zoe_test_free(capture);
        }
        if (chunk.header.type == ZOE_CHUNK_EVENTS) {
            assert_true(zoe_events_open(&events, &chunk));
            complete_events += events.directory.events;
        }
    }
    assert_int_equal(complete_events, 61);
    zoe_events_free(&events);
    free(bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crash_preserves_every_event_and_the_end_reason),
        cmocka_unit_test(a_crash_preserves_the_earlier_time_of_a_fiber_zone),
        cmocka_unit_test(records_the_end_reason_of_a_grandchild),
        cmocka_unit_test(a_thousand_kills_lose_no_finished_zone),
        cmocka_unit_test(a_killed_recorder_leaves_a_file_and_the_program_running),
        cmocka_unit_test(a_killed_program_loses_at_most_100_ms_of_its_own_file),
        cmocka_unit_test(a_crashed_capture_opens_when_truncated_at_any_offset),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
