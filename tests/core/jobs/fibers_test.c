/* Zones on fibers, through the public API. The profiler never reads stacks, so a fiber here is a
 * state machine; engine.cpp switches real ones. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <zoe/jobs.h>
#include <zoe/stats.h>

#include "core/format/job_records.h"
#include "core/os/clock.h"
#include "tests/support/support.h"

static zoe_fiber create_fiber(void) {
    return zoe_fiber_create("fiber", ZOE_STRLEN);
}

/* A NULL name matches all. */
static size_t count_slices(const zoe_test_capture *capture, const char *name, uint64_t flag) {
    size_t count = 0;
    for (size_t i = 0; i < capture->records.count; i++) {
        const zoe_test_typed_event *record = &capture->records.items[i];
        count += record->type == ZOE_RECORD_SLICE && record->fields[ZOE_SLICE_FLAGS] & flag &&
                 (!name || strcmp(record->zone, name) == 0);
    }
    return count;
}

static size_t count_calls(const zoe_test_capture *capture, const char *name) {
    return zoe_test_count_zones(capture, name) - count_slices(capture, name, ZOE_SLICE_SUSPENDED);
}

static void expect_balanced(const zoe_test_capture *capture) {
    assert_int_equal(capture->diagnostics[0], 0);
    assert_int_equal(capture->integrity.lost_events, 0);
    assert_int_equal(zoe_test_count_zones(capture, nullptr), capture->zones.count);
}

static void *resume_and_end_zone(void *fiber) {
    ZOE_BEGIN("second worker");
    zoe_fiber_switch(*(zoe_fiber *)fiber);
    zoe_os_sleep(2 * ZOE_NS_PER_MS);
    ZOE_END();
    zoe_fiber_switch(ZOE_NO_FIBER);
    ZOE_END();
    return nullptr;
}

static void run_on_new_thread(void *(*run)(void *), void *argument) {
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, nullptr, run, argument), 0);
    pthread_join(thread, nullptr);
}

static void move_between_threads([[maybe_unused]] void *unused) {
    zoe_fiber fiber = zoe_fiber_create("loader", ZOE_STRLEN);
    ZOE_BEGIN("first worker");
    zoe_fiber_switch(fiber);
    ZOE_BEGIN("load");
    zoe_os_sleep(3 * ZOE_NS_PER_MS);
    zoe_fiber_switch(ZOE_NO_FIBER);
    ZOE_END();
    zoe_os_sleep(20 * ZOE_NS_PER_MS);
    run_on_new_thread(resume_and_end_zone, &fiber);
    zoe_fiber_destroy(fiber);
}

static void a_zone_moves_to_another_thread([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(move_between_threads, nullptr);
    expect_balanced(capture);
    const zoe_test_zone *first = zoe_test_get_zone(capture, "load", 0);
    const zoe_test_zone *second = zoe_test_get_zone(capture, "load", 1);
    assert_string_equal(first->parent, "first worker");
    assert_string_equal(second->parent, "second worker");
    assert_int_not_equal(first->thread, second->thread);

    const zoe_test_typed_event *last = zoe_test_get_record(capture, ZOE_RECORD_SLICE, 1);
    assert_int_equal(last->fields[ZOE_SLICE_FLAGS], ZOE_SLICE_RESUMED);
    int64_t earlier_ns = first->end_ns - first->start_ns;
    int64_t waited_ns = second->start_ns - first->end_ns;
    assert_true(earlier_ns >= 2900000 && waited_ns >= 19900000);
    assert_in_range(last->fields[ZOE_SLICE_EARLIER_NS], earlier_ns * 49 / 50, earlier_ns * 51 / 50);
    assert_in_range(last->fields[ZOE_SLICE_WAITED_NS], waited_ns * 49 / 50, waited_ns * 51 / 50);

    const zoe_test_typed_event *entered = zoe_test_get_record(capture, ZOE_RECORD_FIBER_SWITCH, 0);
    assert_string_equal(zoe_dictionary_get(&capture->reader->streams.items[0].dictionary,
                                           (uint32_t)entered->fields[ZOE_FIBER_NAME],
                                           ZOE_DEFINITION_TEXT)
                            ->text,
                        "loader");
    zoe_test_free(capture);
}

/* ---- Random programs ----
 * A zone's name is its fiber and its depth there, so it determines the expected parent. */

enum {
    FIBER_COUNT = 6,
    MAX_DEPTH = 9,
    WORKER_COUNT = 3
};

typedef struct random_program {
    uint64_t seed;
    bool pauses;
    bool paused;
    zoe_fiber fibers[FIBER_COUNT];
    unsigned depths[FIBER_COUNT];
    uint64_t calls[FIBER_COUNT][MAX_DEPTH]; /* that began while recording */
    uint64_t unpaused_calls[FIBER_COUNT]
                           [MAX_DEPTH];          /* of those, the ones that no pause overlapped */
    bool overlaps_pause[FIBER_COUNT][MAX_DEPTH]; /* for each open zone */
} random_program;

static const char *format_zone_name(size_t fiber, unsigned depth) {
    static thread_local char name[16];
    snprintf(name, sizeof name, "%zu.%u", fiber, depth);
    return name;
}

static void pop_zone(random_program *program, size_t fiber) {
    unsigned depth = --program->depths[fiber];
    program->unpaused_calls[fiber][depth] += !program->overlaps_pause[fiber][depth];
}

static void push_zone(random_program *program, size_t fiber, bool next) {
    if (next) {
        pop_zone(program, fiber);
    }
    program->overlaps_pause[fiber][program->depths[fiber]] = program->paused;
    zoe_site site = zoe_site_named(0, format_zone_name(fiber, program->depths[fiber]), ZOE_STRLEN);
    program->calls[fiber][program->depths[fiber]++] += !program->paused;
    (next ? zoe_next : zoe_begin)(site);
}

static void run_random_step(random_program *program, size_t fiber) {
    static char text[3 * sizeof(zoe_block)];
    unsigned depth = program->depths[fiber];
    uint64_t action = zoe_test_generate_random(&program->seed, 100);
    if (action < 40 && depth < MAX_DEPTH) {
        push_zone(program, fiber, false);
    } else if (action < 80 && depth) {
        zoe_end();
        pop_zone(program, fiber);
    } else if (action < 90 && depth) {
        push_zone(program, fiber, true);
    } else if (action == 90) {
        zoe_message(ZOE_LEVEL_INFO, text, zoe_test_generate_random(&program->seed, sizeof text));
    } else if (action == 91 && program->pauses) {
        program->paused = !program->paused;
        memset(program->overlaps_pause, true, sizeof program->overlaps_pause);
        (program->paused ? zoe_pause : zoe_resume)();
    } else {
        zoe_job_queued(action);
    }
}

static void *run_worker(void *argument) {
    random_program *program = argument;
    ZOE_BEGIN("worker");
    for (int switch_index = 0; switch_index < 400; switch_index++) {
        size_t fiber = zoe_test_generate_random(&program->seed, FIBER_COUNT);
        zoe_fiber_switch(program->fibers[fiber]);
        for (uint64_t remaining =
                 zoe_test_generate_random(&program->seed, switch_index % 50 ? 12 : 1500);
             remaining; remaining--) {
            run_random_step(program, fiber);
        }
        if (switch_index % 3 == 0) {
            zoe_fiber_switch(ZOE_NO_FIBER);
        }
    }
    zoe_fiber_switch(ZOE_NO_FIBER);
    ZOE_END();
    zoe_resume();
    program->paused = false;
    return nullptr;
}

static void run_random_program(random_program *program) {
    for (size_t i = 0; i < FIBER_COUNT; i++) {
        program->fibers[i] = create_fiber();
    }
    for (int i = 0; i < WORKER_COUNT; i++) {
        run_on_new_thread(run_worker, program);
    }
    ZOE_BEGIN("worker");
    for (size_t i = 0; i < FIBER_COUNT; i++) {
        zoe_fiber_switch(program->fibers[i]);
        for (; program->depths[i]; pop_zone(program, i)) {
            zoe_end();
        }
        zoe_fiber_destroy(program->fibers[i]);
    }
    ZOE_END();
}

static void check_random_program(const zoe_test_capture *capture, const random_program *program) {
    expect_balanced(capture);
    assert_int_equal(count_calls(capture, "worker"), WORKER_COUNT + 1);
    for (size_t i = 0; i < capture->zones.count; i++) {
        const zoe_test_zone *zone = &capture->zones.items[i];
        const char *parent = zone->parent;
        if (strcmp(zone->name, "worker") == 0 || (program->pauses && parent[0] == 'w')) {
            continue;
        }
        if (program->pauses) {
            assert_true(parent[0] == zone->name[0] && parent[2] < zone->name[2]);
        } else {
            unsigned depth = (unsigned)(zone->name[2] - '0');
            assert_string_equal(parent,
                                depth ? format_zone_name((size_t)(zone->name[0] - '0'), depth - 1)
                                      : "worker");
        }
    }
    assert_true(program->pauses || count_slices(capture, nullptr, ZOE_SLICE_SUSPENDED) ==
                                       count_slices(capture, nullptr, ZOE_SLICE_RESUMED));
    for (size_t fiber = 0; fiber < FIBER_COUNT; fiber++) {
        for (unsigned depth = 0; depth < MAX_DEPTH; depth++) {
            assert_in_range(count_calls(capture, format_zone_name(fiber, depth)),
                            program->unpaused_calls[fiber][depth], program->calls[fiber][depth]);
        }
    }
}

static void random_programs_record_balanced_zones([[maybe_unused]] void **state) {
    for (uint64_t seed = 1; seed <= 8; seed++) {
        random_program program = {seed, .pauses = seed % 2};
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(capture, run_random_program(&program));
        check_random_program(capture, &program);
        zoe_test_free(capture);
    }
}

/* ---- Diagnostics and limits ---- */

static void *use_running_fiber(void *fiber) {
    zoe_fiber_switch(*(zoe_fiber *)fiber);
    zoe_fiber_destroy(*(zoe_fiber *)fiber);
    return nullptr;
}

static void *exit_inside_fiber(void *fiber) {
    zoe_fiber_switch(*(zoe_fiber *)fiber);
    ZOE_BEGIN("abandoned");
    return nullptr;
}

static void misuse_fibers([[maybe_unused]] void *unused) {
    zoe_fiber fiber = create_fiber();
    zoe_fiber_switch(fiber);
    run_on_new_thread(use_running_fiber, &fiber);
    zoe_fiber_destroy(fiber);
    zoe_fiber reused = create_fiber();
    zoe_fiber_switch(fiber);
    zoe_fiber_switch(UINT32_MAX);
    zoe_fiber_destroy(fiber);
    zoe_fiber_destroy(ZOE_NO_FIBER);
    run_on_new_thread(exit_inside_fiber, &reused);
    zoe_fiber_destroy(reused);
}

static void misuse_is_counted([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(misuse_fibers, nullptr);
    assert_int_equal(capture->diagnostics[ZOE_DIAGNOSTIC_INVALID_HANDLE], 5);
    assert_int_equal(capture->diagnostics[ZOE_DIAGNOSTIC_NEVER_ENDED], 1);
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 5)->name, "abandoned");
    zoe_test_free(capture);
}

static void suspend_at_depth(void *depth) {
    zoe_fiber fiber = create_fiber();
    ZOE_BEGIN("worker");
    zoe_fiber_switch(fiber);
    for (size_t i = 0; i < *(size_t *)depth; i++) {
        ZOE_BEGIN("deep");
    }
    zoe_fiber_switch(ZOE_NO_FIBER);
    zoe_fiber_switch(fiber);
    for (size_t i = 0; i < *(size_t *)depth; i++) {
        ZOE_END();
    }
    ZOE_BEGIN("after");
    ZOE_END();
    zoe_fiber_destroy(fiber);
    ZOE_END();
}

static void exceeding_the_fiber_depth_limit_is_reported([[maybe_unused]] void **state) {
    for (size_t depth = ZOE_MAX_FIBER_DEPTH; depth <= ZOE_MAX_FIBER_DEPTH + 1; depth++) {
        zoe_test_capture *capture = zoe_test_record(suspend_at_depth, &depth);
        bool fits = depth == ZOE_MAX_FIBER_DEPTH;
        assert_int_equal(count_calls(capture, "deep"), fits ? depth : 0);
        assert_int_equal(capture->diagnostics[ZOE_DIAGNOSTIC_TOO_DEEP], !fits);
        assert_int_equal(capture->diagnostics[0], !fits);
        assert_string_equal(zoe_test_get_zone(capture, "after", 0)->parent, "worker");
        zoe_test_free(capture);
    }
}

static void fork_inside_a_fiber(void *path) {
    zoe_fiber fiber = create_fiber();
    zoe_fiber_switch(fiber);
    ZOE_BEGIN("before");
    pid_t child = fork();
    if (child == 0) {
        zoe_start(&(zoe_options){.output = path});
    }
    ZOE_NEXT("after");
    zoe_fiber_switch(ZOE_NO_FIBER);
    zoe_fiber_switch(fiber);
    ZOE_END();
    if (child == 0) {
        zoe_stop();
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void forked_child_continues_in_its_fiber([[maybe_unused]] void **state) {
    if (zoe_test_has_sanitizer("thread")) {
        skip(); /* ThreadSanitizer forbids new threads after a multithreaded fork. */
    }
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_capture *captures[] = {zoe_test_record(fork_inside_a_fiber, (void *)path), nullptr};
    captures[1] = zoe_test_load(path);
    for (size_t i = 0; i < 2; i++) {
        expect_balanced(captures[i]);
        assert_int_equal(zoe_test_count_zones(captures[i], "after"), 2);
        assert_int_equal(count_calls(captures[i], "after"), 1);
        zoe_test_free(captures[i]);
    }
}

static void check_live_statistics([[maybe_unused]] void *unused) {
    zoe_zone_stats zone = {0};
    zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_WINDOW, &zone, 1);
    zoe_fiber fiber = create_fiber();
    zoe_fiber_switch(fiber);
    ZOE_BEGIN("job");
    for (int i = 0; i < 3; i++) {
        zoe_os_sleep(ZOE_NS_PER_MS);
        zoe_fiber_switch(ZOE_NO_FIBER);
        zoe_flush();
        zoe_fiber_switch(fiber);
    }
    ZOE_END();
    zoe_stop();
    assert_int_equal(zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_WINDOW, &zone, 1), 1);
    assert_int_equal(zone.count, 1);
    assert_in_range(zone.max_ns, zone.total_ns * 49 / 50, zone.total_ns * 51 / 50);
}

static void live_statistics_count_calls_not_slices([[maybe_unused]] void **state) {
    zoe_test_free(zoe_test_record(check_live_statistics, nullptr));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_zone_moves_to_another_thread),
        cmocka_unit_test(misuse_is_counted),
        cmocka_unit_test(exceeding_the_fiber_depth_limit_is_reported),
        cmocka_unit_test(forked_child_continues_in_its_fiber),
        cmocka_unit_test(live_statistics_count_calls_not_slices),
        cmocka_unit_test(random_programs_record_balanced_zones),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
