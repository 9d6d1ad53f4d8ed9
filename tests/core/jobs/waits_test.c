/* The analysis of slices, locks and jobs, on captures with exact times. */
#include <zoe/locks.h>

#include "core/format/job_records.h"
#include "tests/support/script.h"
#include "tool/analysis/sync/contention.h"
#include "tool/analysis/zones/budgets.h"
#include "tool/analysis/zones/profile.h"

static zoe_script *script;
static zoe_test_capture *capture;
static zoe_scope scope;

#define ADD_RECORD(thread, ms, type, ...)                                              \
    zoe_script_add_record(script, thread, ZOE_MS(ms), type, (uint64_t[]){__VA_ARGS__}, \
                          ZOE_COUNT_OF(((uint64_t[]){__VA_ARGS__})), nullptr)

static int create_script([[maybe_unused]] void **state) {
    script = zoe_script_create();
    return 0;
}

static int free_capture([[maybe_unused]] void **state) {
    zoe_test_free(capture);
    return 0;
}

static void load_script(void) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    capture = zoe_test_load(zoe_script_finish(script));
    assert_true(zoe_resolve_selection(capture->reader, &(zoe_selection){0}, &scope, error));
}

static void add_zone(uint32_t thread, const char *name, double start_ms, double end_ms) {
    zoe_script_add_zone(script, thread, name, ZOE_MS(start_ms), ZOE_MS(end_ms));
}

static void acquire_lock(uint32_t thread, double ms, uint64_t mutex, uint32_t flags) {
    uint32_t lock = zoe_script_define(script, ZOE_DEFINITION_SITE, "lock", 0, 0, ZOE_WAIT_WORK);
    ADD_RECORD(thread, ms, ZOE_RECORD_LOCK_ACQUIRED, lock, mutex, flags);
}

static void release_lock(uint32_t thread, double ms, uint64_t mutex) {
    uint32_t lock = zoe_script_define(script, ZOE_DEFINITION_SITE, "lock", 0, 0, ZOE_WAIT_WORK);
    ADD_RECORD(thread, ms, ZOE_RECORD_LOCK_RELEASED, lock, mutex);
}

static void hold_lock(uint32_t thread, const char *name, double start_ms, double end_ms,
                      uint64_t mutex) {
    add_zone(thread, name, start_ms - 0.1, end_ms + 0.1);
    acquire_lock(thread, start_ms, mutex, 0);
    release_lock(thread, end_ms, mutex);
}

static void wait_for_lock(uint32_t thread, double start_ms, double end_ms, uint64_t mutex) {
    add_zone(thread, "lock", start_ms, end_ms + 0.001);
    acquire_lock(thread, end_ms, mutex, ZOE_LOCK_WAITED);
}

static zoe_lock_row analyze_single_lock(void) {
    zoe_contention contention;
    load_script();
    assert_true(zoe_analyze_contention(&scope, &contention));
    assert_int_equal(contention.locks.count, 1);
    zoe_lock_row row = contention.locks.items[0];
    zoe_contention_free(&contention);
    return row;
}

static const char *get_site_name(uint32_t site) {
    return zoe_get_definition_text(&capture->reader->streams.items[0], site, ZOE_DEFINITION_SITE);
}

static void expect_cause(const zoe_wait_row *row, const char *name, double start_ms,
                         double end_ms) {
    assert_true(row->cause.known);
    assert_string_equal(get_site_name(row->cause.zone), name);
    assert_int_equal(row->cause.start_ns, ZOE_MS(start_ms));
    assert_int_equal(row->cause.end_ns, ZOE_MS(end_ms));
}

static void slices_make_one_call([[maybe_unused]] void **state) {
    add_zone(1, "job", 1, 3);
    ADD_RECORD(1, 2.9, ZOE_RECORD_SLICE, ZOE_SLICE_SUSPENDED);
    add_zone(2, "job", 500, 503);
    ADD_RECORD(2, 502.9, ZOE_RECORD_SLICE, ZOE_SLICE_RESUMED, 2000000, 497000000);
    add_zone(1, "job", 600, 604);
    load_script();
    zoe_profile profile;
    assert_true(zoe_analyze_zones(&scope, ZOE_PROFILE_FULL, &profile));
    const zoe_zone_row *row = zoe_profile_find(&profile, "job", ZOE_KIND_CPU);
    assert_int_equal(row->totals.count, 2);
    assert_int_equal(row->totals.total_ns, ZOE_MS(9));
    assert_int_equal(row->totals.self_ns, ZOE_MS(9));
    assert_int_equal(row->totals.suspended_ns, ZOE_MS(497));
    assert_int_equal(row->times.min, ZOE_MS(4));
    assert_int_equal(row->times.max, ZOE_MS(5));
    zoe_profile_free(&profile);

    zoe_zone_budget budget = {"job", ZOE_KIND_CPU, ZOE_MS(4.5)};
    assert_true(zoe_check_zone_budgets(&scope, &budget, 1));
    assert_int_equal(budget.checked, 2);
    assert_int_equal(budget.over, 1);
}

static void cause_is_the_longest_hold_within_the_wait([[maybe_unused]] void **state) {
    hold_lock(2, "long, but mostly before", 1, 102, 7);
    hold_lock(3, "holder", 103, 110, 7);
    hold_lock(4, "last", 111, 112, 7);
    hold_lock(5, "another mutex", 95, 115, 8);
    wait_for_lock(1, 100, 113, 7);
    release_lock(1, 114, 7);
    zoe_lock_row row = analyze_single_lock();
    assert_int_equal(row.acquisitions, 5);
    assert_int_equal(row.held_ns, ZOE_MS(101 + 7 + 1 + 20 + 1));
    assert_int_equal(row.longest_hold_ns, ZOE_MS(101));
    assert_int_equal(row.waits.count, 1);
    assert_int_equal(row.waits.total_ns, ZOE_MS(13));
    expect_cause(&row.waits, "holder", 103, 110);
}

static void release_with_a_late_timestamp_is_matched([[maybe_unused]] void **state) {
    hold_lock(2, "holder", 1, 25, 7);
    wait_for_lock(1, 10, 20, 7);
    release_lock(1, 21, 7);
    hold_lock(3, "later", 22, 39, 7);
    zoe_lock_row row = analyze_single_lock();
    expect_cause(&row.waits, "holder", 10, 20);
}

static void a_guard_that_outlives_its_zone_is_named_by_it([[maybe_unused]] void **state) {
    acquire_lock(2, 1, 7, 0);
    add_zone(2, "before the wait", 2, 50);
    add_zone(2, "holder", 51, 70);
    add_zone(2, "its part", 52, 69);
    add_zone(2, "short", 71, 72);
    release_lock(2, 73, 7);
    add_zone(3, "another thread's", 1, 80);
    wait_for_lock(1, 48, 74, 7);
    zoe_lock_row row = analyze_single_lock();
    expect_cause(&row.waits, "holder", 48, 73);
}

static void recursive_shared_and_migrating_holds_are_matched([[maybe_unused]] void **state) {
    acquire_lock(1, 10, 7, 0);
    acquire_lock(1, 11, 7, 0);
    release_lock(1, 12, 7);
    release_lock(1, 14, 7);
    acquire_lock(1, 20, 7, ZOE_LOCK_SHARED);
    acquire_lock(2, 21, 7, ZOE_LOCK_SHARED);
    release_lock(1, 22, 7);
    release_lock(2, 29, 7);
    acquire_lock(2, 40, 7, 0);
    release_lock(1, 45, 7);
    release_lock(1, 50, 7);
    zoe_lock_row row = analyze_single_lock();
    assert_int_equal(row.held_ns, ZOE_MS(4 + 2 + 8 + 5));
    assert_int_equal(row.longest_hold_ns, ZOE_MS(8));
    assert_int_equal(row.waits.count, 0);
}

static void run_job(uint32_t thread, const char *name, double start_ms, double end_ms) {
    add_zone(thread, name, start_ms, end_ms + 0.1);
    ADD_RECORD(thread, start_ms + 0.5, ZOE_RECORD_JOB_STARTED, 5);
    ADD_RECORD(thread, end_ms, ZOE_RECORD_JOB_FINISHED, 5);
}

static void wait_chain_includes_the_last_job_and_its_lock([[maybe_unused]] void **state) {
    zoe_script_add_frame_mark(script, 1, nullptr, ZOE_MS(100));
    zoe_script_add_frame_mark(script, 1, nullptr, ZOE_MS(200));
    add_zone(1, "spawn", 101, 103);
    ADD_RECORD(1, 102, ZOE_RECORD_JOB_QUEUED, 5);
    add_zone(1, "join", 110, 191);
    ADD_RECORD(1, 190, ZOE_RECORD_JOB_AWAITED, 5);
    run_job(2, "quick", 104, 120);
    run_job(3, "slow", 105, 189);
    run_job(2, "of a later batch", 192, 195);
    wait_for_lock(3, 115, 180, 7);
    hold_lock(4, "holder", 50, 179, 7);
    load_script();

    zoe_waits waits;
    assert_true(
        zoe_trace_wait_chain(&scope, zoe_test_get_main_frame(capture, 1), ZOE_MS(10), &waits));
    assert_int_equal(waits.count, 2);
    assert_string_equal(get_site_name(waits.rows[0].site), "join");
    assert_int_equal(waits.rows[0].total_ns, ZOE_MS(80));
    expect_cause(&waits.rows[0], "slow", 110, 189);
    assert_int_equal(waits.rows[1].depth, 1);
    expect_cause(&waits.rows[1], "holder", 115, 179);

    zoe_contention contention;
    assert_true(zoe_analyze_contention(&scope, &contention));
    assert_int_equal(contention.jobs.count, 3);
    assert_string_equal(get_site_name(contention.jobs.items[1].site), "slow");
    assert_string_equal(get_site_name(contention.jobs.items[1].queued_in), "spawn");
    assert_int_equal(contention.jobs.items[1].delay_ns, ZOE_MS(3.5));
    zoe_contention_free(&contention);
}

static void a_fibers_wait_counts_from_its_first_slice([[maybe_unused]] void **state) {
    zoe_script_add_frame_mark(script, 1, nullptr, ZOE_MS(100));
    zoe_script_add_frame_mark(script, 1, nullptr, ZOE_MS(200));
    add_zone(2, "join", 180, 182);
    ADD_RECORD(2, 181, ZOE_RECORD_JOB_AWAITED, 5);
    ADD_RECORD(2, 181.9, ZOE_RECORD_SLICE, ZOE_SLICE_RESUMED, 1000000, 69000000);
    run_job(3, "slow", 130, 179);
    load_script();
    zoe_waits waits;
    assert_true(
        zoe_trace_wait_chain(&scope, zoe_test_get_main_frame(capture, 1), ZOE_MS(10), &waits));
    assert_int_equal(waits.count, 1);
    assert_int_equal(waits.rows[0].longest.start_ns, ZOE_MS(110));
    expect_cause(&waits.rows[0], "slow", 130, 179);
}

static void a_hold_that_began_before_the_scope_counts([[maybe_unused]] void **state) {
    hold_lock(1, "holder", 10, 400, 7);
    load_script();
    zoe_scope later = zoe_scope_from_times(&scope, ZOE_MS(390), ZOE_MS(410));
    zoe_contention contention;
    assert_true(zoe_analyze_contention(&later, &contention));
    assert_int_equal(contention.locks.count, 1);
    assert_int_equal(contention.locks.items[0].longest_hold_ns, ZOE_MS(390));
    zoe_contention_free(&contention);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(slices_make_one_call, create_script, free_capture),
        cmocka_unit_test_setup_teardown(cause_is_the_longest_hold_within_the_wait, create_script,
                                        free_capture),
        cmocka_unit_test_setup_teardown(release_with_a_late_timestamp_is_matched, create_script,
                                        free_capture),
        cmocka_unit_test_setup_teardown(a_guard_that_outlives_its_zone_is_named_by_it,
                                        create_script, free_capture),
        cmocka_unit_test_setup_teardown(recursive_shared_and_migrating_holds_are_matched,
                                        create_script, free_capture),
        cmocka_unit_test_setup_teardown(wait_chain_includes_the_last_job_and_its_lock,
                                        create_script, free_capture),
        cmocka_unit_test_setup_teardown(a_fibers_wait_counts_from_its_first_slice, create_script,
                                        free_capture),
        cmocka_unit_test_setup_teardown(a_hold_that_began_before_the_scope_counts, create_script,
                                        free_capture),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
