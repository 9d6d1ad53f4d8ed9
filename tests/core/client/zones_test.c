/* Zones: nesting, names, styles and diagnostics. */
#include <stdio.h>
#include <string.h>

#include "tests/core/client/helpers.h"

static int64_t get_duration_ns(const zoe_test_zone *zone) {
    return zone->end_ns - zone->start_ns;
}

static int leave_early(void) {
    ZOE_FUNCTION();
    {
        ZOE_ZONE("scoped");
        return __LINE__ - 1;
    }
}

static void zones_record_nesting_and_source_location([[maybe_unused]] void **state) {
    zoe_test_capture *capture;
    int line = 0;
    ZOE_TEST_RECORD_HERE(capture, {
        ZOE_BEGIN("outer");
        ZOE_BEGIN("first");
        ZOE_NEXT("second");
        line = leave_early();
        ZOE_END();
        ZOE_END();
    });
    expect_clean(capture);
    assert_int_equal(zoe_test_count_zones(capture, nullptr), 5);
    const zoe_test_zone *first = zoe_test_get_zone(capture, "first", 0);
    const zoe_test_zone *second = zoe_test_get_zone(capture, "second", 0);
    const zoe_test_zone *scoped = zoe_test_get_zone(capture, "scoped", 0);
    assert_int_equal(first->end_ns, second->start_ns);
    assert_string_equal(second->parent, "outer");
    assert_int_equal(zoe_test_get_zone(capture, "outer", 0)->children_ns,
                     get_duration_ns(first) + get_duration_ns(second));
    assert_string_equal(scoped->parent, "leave_early");
    assert_int_equal(scoped->depth, 3);
    assert_string_equal(scoped->site.function, "leave_early");
    assert_string_equal(scoped->site.file, __FILE__);
    assert_int_equal(scoped->site.line, line);
    assert_string_equal(scoped->thread_name, "main");
    zoe_test_free(capture);
}

static void times_agree_with_the_system_clock([[maybe_unused]] void **state) {
    enum {
        ZONES = 30,
        TOLERANCE_NS = 20000
    };
    zoe_test_capture *capture;
    int64_t before[ZONES], inside[ZONES], after[ZONES];
    ZOE_TEST_RECORD_HERE(
        capture, for (int i = 0; i < ZONES; i++) {
            before[i] = zoe_now_ns();
            ZOE_BEGIN("sleep");
            sleep_ms(i % 3 * 5);
            inside[i] = zoe_now_ns();
            ZOE_END();
            after[i] = zoe_now_ns();
        });
    for (size_t i = 0; i < ZONES; i++) {
        const zoe_test_zone *zone = zoe_test_get_zone(capture, "sleep", i);
        assert_in_range(zone->start_ns, before[i] - TOLERANCE_NS, inside[i] + TOLERANCE_NS);
        assert_in_range(zone->end_ns, inside[i] - TOLERANCE_NS, after[i] + TOLERANCE_NS);
    }
    zoe_test_free(capture);
}

static void dynamic_name_is_stored_once([[maybe_unused]] void **state) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(
        capture, for (int i = 0; i < 30000; i++) {
            char *name;
            int length = asprintf(&name, "entity %d, ignored suffix", i % 3);
            ZOE_ZONE_NAMED(name, (size_t)length - strlen(", ignored suffix"));
            free(name);
        });
    expect_clean(capture);
    assert_int_equal(zoe_test_count_zones(capture, "entity 2"), 10000);
    assert_string_equal(zoe_test_get_zone(capture, "entity 1", 0)->site.function, __func__);
    const zoe_dictionary *dictionary = &capture->reader->streams.items[0].dictionary;
    size_t definition_count = 0;
    for (uint32_t id = 1; id < dictionary->entries.count; id++) {
        definition_count +=
            strncmp(zoe_dictionary_get_site(dictionary, id).name, "entity ", 7) == 0;
    }
    assert_int_equal(definition_count, 3);
    zoe_test_free(capture);
}

static void sites_are_keyed_by_content([[maybe_unused]] void **state) {
    char name[] = "script";
    zoe_site_desc desc = {name, ZOE_STRLEN, "update", 6, "ai.lua", 6, 12, 0x336699, ZOE_WAIT_WORK};
    zoe_site site = zoe_site_create(&desc);
    desc.name = "script";
    assert_int_equal(zoe_site_create(&desc), site);
    desc.line++;
    assert_int_not_equal(zoe_site_create(&desc), site);
    memset(name, 'x', strlen(name));

    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        zoe_begin(site);
        zoe_next(zoe_site_named(site, "renamed", ZOE_STRLEN));
        zoe_end();
    });
    for (size_t i = 0; i < 2; i++) {
        const zoe_test_zone *zone = zoe_test_get_zone(capture, nullptr, i);
        assert_string_equal(zone->name, i ? "renamed" : "script");
        assert_string_equal(zone->site.file, "ai.lua");
        assert_int_equal(zone->site.line, 12);
        assert_int_equal(zone->site.color, 0x336699);
        assert_int_equal(zone->site.wait, ZOE_WAIT_WORK);
    }
    zoe_test_free(capture);
}

static void cpu_time_excludes_only_pacing_and_gpu_waits([[maybe_unused]] void **state) {
    zoe_test_capture *capture;
    uint64_t number = 0;
    ZOE_TEST_RECORD_HERE(capture, {
        ZOE_FRAME();
        number = zoe_frame_number();
        ZOE_BEGIN_WAIT("present", ZOE_WAIT_PACING);
        ZOE_BEGIN_WAIT("inner fence", ZOE_WAIT_GPU);
        sleep_ms(2);
        ZOE_END();
        ZOE_NEXT_WAIT("fence", ZOE_WAIT_GPU);
        sleep_ms(60);
        ZOE_NEXT_WAIT("job", ZOE_WAIT_WORK);
        sleep_ms(2);
        ZOE_END();
        ZOE_FRAME();
    });
    const zoe_frame *frame = zoe_test_get_main_frame(capture, number);
    assert_int_equal(frame->pacing_ns, get_duration_ns(zoe_test_get_zone(capture, "present", 0)));
    assert_int_equal(frame->gpu_wait_ns, get_duration_ns(zoe_test_get_zone(capture, "fence", 0)));
    assert_true(zoe_frame_get_cpu_ns(frame) >=
                get_duration_ns(zoe_test_get_zone(capture, "job", 0)));
    zoe_test_free(capture);
}

static void expect_diagnostic(const zoe_test_capture *capture, zoe_diagnostic kind,
                              const char *name) {
    const zoe_test_typed_event *record = zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0);
    assert_int_equal(record->fields[ZOE_DIAGNOSTIC_KIND], kind);
    assert_string_equal(record->name, name);
    assert_int_equal(capture->diagnostics[0], capture->diagnostics[kind]);
    assert_int_equal(capture->integrity.lost_events, 0);
}

static void end_twice([[maybe_unused]] void *unused) {
    ZOE_BEGIN("ended twice");
    ZOE_END();
    ZOE_END();
    ZOE_ZONE("later");
}

static void leak_zone_each_frame([[maybe_unused]] void *unused) {
    for (int frame = 0; frame < 100; frame++) {
        ZOE_BEGIN("leaky");
        ZOE_BEGIN("fine");
        ZOE_END();
        ZOE_FRAME();
    }
}

static void leave_zone_open([[maybe_unused]] size_t thread_index) {
    ZOE_BEGIN("abandoned");
}

static void exit_thread_in_zone([[maybe_unused]] void *unused) {
    run_threads(1, leave_zone_open);
}

static void use_invalid_handles([[maybe_unused]] void *unused) {
    zoe_begin(0);
    zoe_next(0x7ffffff0);
    zoe_next(zoe_plot_create("not a site", ZOE_STRLEN, nullptr, 0));
    zoe_end();
}

static void an_extra_end_names_the_zone_before_it([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(end_twice, nullptr);
    expect_diagnostic(capture, ZOE_DIAGNOSTIC_EXTRA_END, "ended twice");
    assert_int_equal(capture->diagnostics[0], 1);
    assert_int_equal(zoe_test_count_zones(capture, nullptr), 2);
    assert_int_equal(zoe_test_get_zone(capture, "later", 0)->depth, 0);
    zoe_test_free(capture);
}

static void missing_end_is_reported_and_depth_stays_bounded([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(leak_zone_each_frame, nullptr);
    expect_diagnostic(capture, ZOE_DIAGNOSTIC_NEVER_ENDED, "leaky");
    assert_int_equal(zoe_test_count_zones(capture, "fine"), 100);
    /* The fifth open copy is detected, and the four older ones are removed. */
    for (size_t i = 1; i < 100; i++) {
        assert_int_equal(zoe_test_get_zone(capture, "fine", i)->depth, 2 + (i - 1) % 4);
    }
    zoe_test_free(capture);

    capture = zoe_test_record(exit_thread_in_zone, nullptr);
    expect_diagnostic(capture, ZOE_DIAGNOSTIC_NEVER_ENDED, "abandoned");
    assert_int_equal(capture->diagnostics[0], 1);
    zoe_test_free(capture);
}

static void invalid_handles_leave_zones_balanced([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(use_invalid_handles, nullptr);
    expect_diagnostic(capture, ZOE_DIAGNOSTIC_INVALID_HANDLE, "");
    assert_int_equal(capture->diagnostics[0], 3);
    assert_int_equal(zoe_test_count_zones(capture, "(bad handle)"), 3);
    zoe_test_free(capture);
}

static void nest_zones(void *depth) {
    for (size_t i = 0; i < *(size_t *)depth; i++) {
        ZOE_BEGIN("deep");
    }
    for (size_t i = 0; i < *(size_t *)depth; i++) {
        ZOE_END();
    }
    ZOE_ZONE("after");
}

static void recording_recovers_from_exceeding_the_depth_limit([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(nest_zones, &(size_t){ZOE_MAX_DEPTH});
    expect_clean(capture);
    assert_int_equal(zoe_test_count_zones(capture, "deep"), ZOE_MAX_DEPTH);
    zoe_test_free(capture);

    capture = zoe_test_record(nest_zones, &(size_t){ZOE_MAX_DEPTH + 10});
    expect_diagnostic(capture, ZOE_DIAGNOSTIC_TOO_DEEP, "deep");
    assert_int_equal(zoe_test_count_zones(capture, "deep") + capture->diagnostics[0],
                     ZOE_MAX_DEPTH + 10);
    assert_int_equal(zoe_test_get_zone(capture, "after", 0)->depth, 0);
    zoe_test_free(capture);
}

static constexpr int HUGE_NAMES = 2200;

static void fill_name_table([[maybe_unused]] void *unused) {
    static char name[16000];
    memset(name, '.', sizeof name);
    for (int i = 0; i < HUGE_NAMES; i++) {
        name[sprintf(name, "%d", i)] = ' ';
        ZOE_ZONE_NAMED(name, sizeof name);
    }
}

static void names_past_the_limit_share_one_counted_site([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(fill_name_table, nullptr);
    expect_diagnostic(capture, ZOE_DIAGNOSTIC_TOO_MANY_NAMES, "");
    assert_int_equal(zoe_test_count_zones(capture, nullptr), HUGE_NAMES);
    assert_int_equal(zoe_test_count_zones(capture, "(too many names)"), capture->diagnostics[0]);
    zoe_test_free(capture);
}

/* Compares a seeded random sequence of begins, ends and pauses with a reference model. */
static void pausing_anywhere_keeps_zones_paired([[maybe_unused]] void **state) {
    enum {
        STEPS = 20000,
        MAX_DEPTH = 12
    };
    for (uint64_t seed = 1; seed <= 5; seed++) {
        uint64_t random = seed;
        bool is_recorded[MAX_DEPTH], is_paused = false;
        uint32_t depth = 0;
        ZOE_ARRAY(uint32_t) levels = {0};
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(
            capture, for (int step = 0; step < STEPS || depth; step++) {
                uint64_t action = step < STEPS ? zoe_test_generate_random(&random, 20) : 19;
                bool ends = depth && (action >= 9 || depth == MAX_DEPTH);
                bool begins = action < 12;
                if (action == 0) {
                    (is_paused = !is_paused) ? zoe_pause() : zoe_resume();
                    continue;
                }
                depth -= ends;
                char name[] = {(char)('a' + depth), 0};
                if (begins) {
                    (ends ? zoe_next : zoe_begin)(zoe_site_named(0, name, 1));
                    is_recorded[depth] = !is_paused;
                    assert_true(!is_recorded[depth] || zoe_array_push(&levels, depth));
                    depth++;
                } else if (ends) {
                    ZOE_END();
                }
            });
        expect_clean(capture);
        assert_int_equal(zoe_test_count_zones(capture, nullptr), levels.count);
        int level_counts[MAX_DEPTH] = {0}; /* recorded minus expected */
        for (size_t i = 0; i < levels.count; i++) {
            const zoe_test_zone *zone = &capture->zones.items[i];
            assert_true(zone->depth <= (uint32_t)(zone->name[0] - 'a'));
            level_counts[zone->name[0] - 'a']++;
            level_counts[levels.items[i]]--;
            assert_true(zone->parent[0] < zone->name[0]);
        }
        assert_memory_equal(level_counts, (int[MAX_DEPTH]){0}, sizeof level_counts);
        zoe_array_free(&levels);
        zoe_test_free(capture);
    }
}

int main(void) {
    /* Tests that fork come first, before this process starts the profiler. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_extra_end_names_the_zone_before_it),
        cmocka_unit_test(missing_end_is_reported_and_depth_stays_bounded),
        cmocka_unit_test(invalid_handles_leave_zones_balanced),
        cmocka_unit_test(recording_recovers_from_exceeding_the_depth_limit),
        cmocka_unit_test(names_past_the_limit_share_one_counted_site),
        cmocka_unit_test(zones_record_nesting_and_source_location),
        cmocka_unit_test(times_agree_with_the_system_clock),
        cmocka_unit_test(dynamic_name_is_stored_once),
        cmocka_unit_test(sites_are_keyed_by_content),
        cmocka_unit_test(cpu_time_excludes_only_pacing_and_gpu_waits),
        cmocka_unit_test(pausing_anywhere_keeps_zones_paired),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
