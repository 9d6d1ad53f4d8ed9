/* The sums that `zoe diff` uses equal those of the report, for any scope. */
#include "tool/analysis/zones/self_times.h"

#include "core/format/job_records.h"
#include "tests/support/game.h"
#include "tests/support/script.h"

typedef struct comparison_state {
    const zoe_capture *capture;
    zoe_profile profile;
} comparison_state;

static bool subtract_self_time(void *context, const zoe_self_time *time) {
    const comparison_state *self = context;
    uint32_t name =
        zoe_get_site_name_index(&self->capture->streams.items[time->stream], time->site);
    zoe_zone_row *row = (zoe_zone_row *)zoe_profile_find(
        &self->profile, self->capture->names.items[name], time->kind);
    assert_non_null(row);
    row->totals.count -= time->calls;
    row->totals.self_ns -= time->self_ns;
    return true;
}

static void expect_equal_totals(const zoe_capture *capture, zoe_selection selection) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_scope scope;
    comparison_state self = {capture};
    uint64_t lost = 0;
    assert_true(zoe_resolve_selection(capture, &selection, &scope, error));
    assert_true(zoe_analyze_zones(&scope, ZOE_PROFILE_NO_HISTOGRAMS, &self.profile));
    assert_true(zoe_analyze_self_times(&scope, subtract_self_time, &self, &lost));
    assert_true(self.profile.rows.count > 0);
    for (size_t i = 0; i < self.profile.rows.count; i++) {
        assert_int_equal(self.profile.rows.items[i].totals.count, 0);
        assert_int_equal(self.profile.rows.items[i].totals.self_ns, 0);
    }
    for (size_t i = 0; i < self.profile.queues.count; i++) {
        const zoe_queue_row *queue = &self.profile.queues.items[i];
        lost -= queue->dropped + queue->invalid + queue->unfinished;
    }
    assert_int_equal(lost, 0);
    zoe_profile_free(&self.profile);
}

static void self_times_equal_the_profile_for_any_selection([[maybe_unused]] void **state) {
    for (uint64_t seed = 0; seed < 24; seed++) {
        zoe_game game = {seed, 20, .coarse_clock = seed & 1, .crashes = seed & 2};
        zoe_test_capture *loaded = zoe_test_load(zoe_game_write(game));
        int64_t start_ns = ZOE_MS(seed % 10) + (int64_t)seed * 700;
        expect_equal_totals(loaded->reader, (zoe_selection){0});
        expect_equal_totals(loaded->reader,
                            (zoe_selection){.from_ns = start_ns, .until_ns = 2 * start_ns});
        expect_equal_totals(loaded->reader,
                            (zoe_selection){.first_frame = seed % 9, .end_frame = 10});
        expect_equal_totals(loaded->reader, (zoe_selection){.thread = "main", .from_ns = start_ns});
        expect_equal_totals(loaded->reader, (zoe_selection){.name = "*e*"});
        zoe_test_free(loaded);
    }
}

static void self_times_equal_the_profile_for_fiber_slices([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    for (int64_t i = 0; i < 10; i++) {
        uint64_t flags = i % 2 ? ZOE_SLICE_RESUMED : ZOE_SLICE_SUSPENDED;
        zoe_script_add_zone(script, 1, "job", 100 * i, 100 * i + 50);
        zoe_script_add_record(script, 1, 100 * i + 49, ZOE_RECORD_SLICE, &flags, 1, nullptr);
    }
    zoe_test_capture *loaded = zoe_test_load(zoe_script_finish(script));
    for (int64_t start_ns = 0; start_ns < 500; start_ns += 25) {
        expect_equal_totals(loaded->reader,
                            (zoe_selection){.from_ns = start_ns, .until_ns = start_ns + 330});
    }
    zoe_test_free(loaded);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(self_times_equal_the_profile_for_any_selection),
        cmocka_unit_test(self_times_equal_the_profile_for_fiber_slices)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
