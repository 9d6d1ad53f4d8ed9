/* The explanation names an injected slowdown as the first cause. */
#include <string.h>
#include <zoe/zoe.h>

#include "core/format/probe_records.h"
#include "tests/tool/report/command_output.h"
#include "tests/tool/report/game.h"

#define FIRST_SPIKE "spikes.0.frames.0"

typedef struct expected_cause {
    const char *name;
    const char *kind;
    const char *track;
    const char *growth;
    double growth_ms;
} expected_cause;

/* Runs with and without vsync, jitter, and an unrelated busy thread. */
static void assert_first_cause(workload slow, expected_cause expected) {
    for (uint64_t variant = 0; variant < 8; variant++) {
        game simulation = game_create(variant + 1, variant & 1 ? 0.08 : 0);
        simulation.refresh_ms = variant & 2 ? 12.5 : 0;
        simulation.has_audio = variant & 4;
        yajl_val report = RUN_REPORT(game_write_with_slow_frame(simulation, slow));
        assert_int_equal(get_length(report, "spikes"), 1);
        yajl_val cause = get_value(report, FIRST_SPIKE ".causes.0");
        assert_string_equal(get_string(cause, "name"), expected.name);
        assert_string_equal(get_string(cause, "kind"), expected.kind);
        assert_string_equal(get_string(cause, "lane"), expected.track);
        assert_string_equal(get_string(cause, "growth"), expected.growth);
        assert_int_equal(get_int(report, FIRST_SPIKE ".gpu_frame"), SLOW_FRAME);
        assert_within((double)get_int(cause, "growth_ns") / 1e6, expected.growth_ms,
                      variant & 1 ? expected.growth_ms / 7 : 1e-3);
    }
}

static void slower_leaf_zone_is_the_first_cause([[maybe_unused]] void **state) {
    workload slow = get_default_workload();
    slow.collide_ms = 6;
    assert_first_cause(slow, (expected_cause){"collide", "cpu", "main", "slower_calls", 20});
}

static void higher_call_count_is_the_first_cause([[maybe_unused]] void **state) {
    workload slow = get_default_workload();
    slow.collisions = 30;
    assert_first_cause(slow, (expected_cause){"collide", "cpu", "main", "more_calls", 26});
}

static void more_and_slower_calls_are_classified_as_both([[maybe_unused]] void **state) {
    workload slow = get_default_workload();
    slow.collisions = 12;
    slow.collide_ms = 3;
    assert_first_cause(slow, (expected_cause){"collide", "cpu", "main", "both", 32});
}

static void zone_absent_from_the_baseline_is_classified_as_new([[maybe_unused]] void **state) {
    workload slow = get_default_workload();
    slow.load_ms = 30;
    assert_first_cause(slow, (expected_cause){"load", "cpu", "main", "new", 30});
}

static void awaited_worker_zone_is_the_first_cause([[maybe_unused]] void **state) {
    workload slow = get_default_workload();
    slow.pathfind_ms = 35;
    assert_first_cause(slow, (expected_cause){"pathfind", "cpu", "worker 1", "slower_calls", 30});
}

static void slower_gpu_pass_is_the_first_cause([[maybe_unused]] void **state) {
    workload slow = get_default_workload();
    slow.shadows_ms = 42;
    assert_first_cause(slow, (expected_cause){"shadows", "gpu", "graphics", "slower_calls", 40});
}

static void time_outside_zones_is_the_first_cause([[maybe_unused]] void **state) {
    workload slow = get_default_workload();
    slow.unmeasured_ms = 25;
    assert_first_cause(slow, (expected_cause){"", "no_zone", "main", "new", 25});
}

static void missed_vsync_is_attributed_to_the_work_zone([[maybe_unused]] void **state) {
    workload slow = get_default_workload();
    slow.render_ms = 8;
    game simulation = game_create(1, 0);
    simulation.refresh_ms = 12.5;
    const char *path = game_write_with_slow_frame(simulation, slow);
    yajl_val spike = get_value(RUN_REPORT(path), FIRST_SPIKE);
    zoe_assert_contains(RUN_TEXT_REPORT(path), "took 25.0 ms at 0.463 s, CPU-bound");
    assert_int_equal(get_int(spike, "frame.time_ns"), ZOE_MS(25));
    assert_string_equal(get_string(spike, "causes.0.name"), "render");
}

static void a_cause_has_its_path_source_and_messages([[maybe_unused]] void **state) {
    workload slow = get_default_workload();
    slow.collide_ms = 6;
    game simulation = game_create(1, 0);
    zoe_script_add_message(simulation.script, MAIN_THREAD, ZOE_MS(300), ZOE_LEVEL_ERROR,
                           "elsewhere");
    zoe_script_add_message(simulation.script, JOB_THREAD, ZOE_MS(380), ZOE_LEVEL_INFO,
                           "a tower fell");
    const char *path = game_write_with_slow_frame(simulation, slow);
    yajl_val spike = get_value(RUN_REPORT(path), FIRST_SPIKE);
    assert_int_equal(get_int(spike, "frame.number"), SLOW_FRAME);
    assert_string_equal(get_string(spike, "causes.0.file"), "src/physics.c");
    assert_int_equal(get_int(spike, "causes.0.line"), COLLIDE_LINE);
    assert_int_equal(get_length(spike, "messages"), 1);
    assert_string_equal(get_string(spike, "messages.0.text"), "a tower fell");
    zoe_assert_contains(RUN_TEXT_REPORT(path),
                        "  Frame 37 took 29.0 ms at 0.370 s, CPU-bound\n"
                        "    +20.0 ms  collide in update › physics, on main  physics.c:42\n"
                        "              slower calls: 4 of 6.00 ms each, typically 1.00 ms\n"
                        "    info at 0.380 s: a tower fell\n");
}

static void single_selected_frame_uses_the_capture_baseline([[maybe_unused]] void **state) {
    workload slow = get_default_workload();
    slow.collide_ms = 6;
    yajl_val report =
        RUN_REPORT(game_write_with_slow_frame(game_create(1, 0), slow), "--frames", "37");
    assert_int_equal(get_int(report, "frames.count"), 1);
    assert_string_equal(get_string(report, FIRST_SPIKE ".causes.0.name"), "collide");
}

static void spikes_with_one_cause_are_grouped([[maybe_unused]] void **state) {
    game simulation = game_create(1, 0.02);
    while (simulation.frame < 100) {
        workload work = get_default_workload();
        work.load_ms = simulation.frame % 20 == 10 ? 20 + (double)simulation.frame / 5 : 0;
        work.pathfind_ms = simulation.frame == 25 || simulation.frame == 75 ? 18 : work.pathfind_ms;
        game_simulate_frame(&simulation, work);
    }
    const char *path = zoe_script_finish(simulation.script);
    yajl_val report = RUN_REPORT(path);
    assert_int_equal(get_length(report, "spikes"), 2);
    assert_int_equal(get_length(report, "spikes.0.frames"), 5);
    assert_int_equal(get_length(report, "spikes.1.frames"), 2);
    assert_string_equal(get_string(report, "spikes.1.frames.1.causes.0.name"), "pathfind");
    zoe_assert_contains(RUN_TEXT_REPORT(path), "same cause in 70, 50, 30, 10\n");
}

static void more_calls_and_slower_calls_are_two_causes([[maybe_unused]] void **state) {
    game simulation = game_create(1, 0);
    while (simulation.frame < 60) {
        workload work = get_default_workload();
        work.collisions = simulation.frame == 20 ? 30 : work.collisions;
        work.collide_ms = simulation.frame == 40 ? 6 : work.collide_ms;
        game_simulate_frame(&simulation, work);
    }
    assert_int_equal(get_length(RUN_REPORT(zoe_script_finish(simulation.script)), "spikes"), 2);
}

/* Frames of 1 ms, so the thread's times are sampled at every other mark. */
static void adjacent_frames_add_no_calls_or_thread_time([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    uint64_t fields[ZOE_THREAD_TIMES_FIELDS] = {[ZOE_THREAD_TIMES_THREAD] = MAIN_THREAD};
    int64_t now_ns = 0;
    for (int frame = 0; frame < 60; frame++) {
        int64_t time_ns = frame == SLOW_FRAME ? ZOE_MS(5) : ZOE_MS(1);
        zoe_script_add_zone(script, MAIN_THREAD, "loop", now_ns + 200, now_ns + time_ns + 100);
        now_ns += time_ns;
        fields[ZOE_THREAD_TIMES_RUNNING_NS] = (uint64_t)now_ns;
        if (frame % 2) {
            zoe_script_add_record(script, MAIN_THREAD, now_ns - 1, ZOE_RECORD_THREAD_TIMES, fields,
                                  ZOE_THREAD_TIMES_FIELDS, nullptr);
        }
        zoe_script_add_frame_mark(script, MAIN_THREAD, nullptr, now_ns);
    }
    const char *text = RUN_TEXT_REPORT(zoe_script_finish(script));
    zoe_assert_contains(text, "a slower call: 5.00 ms, typically 1.00 ms");
    zoe_assert_contains(text, "(ran 5.00 ms, preempted 0 ns, blocked 0 ns)");
}

static void long_slow_range_is_excluded_from_the_baseline([[maybe_unused]] void **state) {
    game simulation = game_create(1, 0.02);
    while (simulation.frame < 90) {
        workload work = get_default_workload();
        work.render_ms += simulation.frame >= 55 ? 5 : 0;
        game_simulate_frame(&simulation, work);
    }
    yajl_val report = RUN_REPORT(zoe_script_finish(simulation.script));
    assert_string_equal(get_string(report, FIRST_SPIKE ".causes.0.name"), "render");
}

static void uniform_frames_have_no_spikes([[maybe_unused]] void **state) {
    yajl_val report =
        RUN_REPORT(game_write_with_slow_frame(game_create(1, 0.08), get_default_workload()));
    assert_int_equal(get_length(report, "spikes"), 0);
}

/* Frames of 10 ms with no zones, of which the slow one takes 30 ms more in the given state. */
static const char *write_thread_times_capture(const char *thread_state) {
    zoe_script *script = zoe_script_create();
    uint64_t fields[ZOE_THREAD_TIMES_FIELDS] = {[ZOE_THREAD_TIMES_THREAD] = MAIN_THREAD};
    int64_t now_ns = 0;
    for (int frame = 0; frame < 60; frame++) {
        uint64_t extra_ns = frame == SLOW_FRAME ? ZOE_MS(30) : 0;
        now_ns += ZOE_MS(10) + (int64_t)extra_ns;
        fields[ZOE_THREAD_TIMES_RUNNING_NS] +=
            (uint64_t)ZOE_MS(9) + (strcmp(thread_state, "running") == 0 ? extra_ns : 0);
        fields[ZOE_THREAD_TIMES_PREEMPTED_NS] +=
            strcmp(thread_state, "preempted") == 0 ? extra_ns : 0;
        fields[ZOE_THREAD_TIMES_MAJOR_FAULTS] += extra_ns ? 3 : 0;
        zoe_script_add_record(script, MAIN_THREAD, now_ns - 1, ZOE_RECORD_THREAD_TIMES, fields,
                              ZOE_THREAD_TIMES_FIELDS, nullptr);
        zoe_script_add_frame_mark(script, MAIN_THREAD, nullptr, now_ns);
    }
    return zoe_script_finish(script);
}

static void running_preempted_and_blocked_are_distinguished([[maybe_unused]] void **state) {
    static const char *const states[] = {"running", "preempted", "blocked"};
    for (size_t i = 0; i < ZOE_COUNT_OF(states); i++) {
        const char *path = write_thread_times_capture(states[i]);
        yajl_val thread = get_value(RUN_REPORT(path), FIRST_SPIKE ".thread");
        assert_string_equal(get_string(thread, "state"), states[i]);
        assert_int_equal(get_int(thread, "running_ns"), i == 0 ? ZOE_MS(39) : ZOE_MS(9));
        assert_int_equal(get_int(thread, "preempted_ns"), i == 1 ? ZOE_MS(30) : 0);
        assert_int_equal(get_int(thread, "blocked_ns"), i == 2 ? ZOE_MS(31) : ZOE_MS(1));
        assert_int_equal(get_int(thread, "major_faults"), 3);
        char expected_text[64];
        snprintf(expected_text, sizeof expected_text, "The thread was %s", states[i]);
        zoe_assert_contains(RUN_TEXT_REPORT(path), expected_text);
    }
}

/* A job of 3 ms in each frame of 10, which once takes 30 ms more in the given state. Its thread is
 * sampled in every `spacing`th frame. */
static const char *write_slow_job_capture(const char *thread_state, int spacing) {
    zoe_script *script = zoe_script_create();
    zoe_script_set_thread_name(script, JOB_THREAD, "worker");
    uint64_t fields[ZOE_THREAD_TIMES_FIELDS] = {[ZOE_THREAD_TIMES_THREAD] = JOB_THREAD};
    int64_t now_ns = 0;
    for (int frame = 0; frame < 90; frame++) {
        int64_t extra_ns = frame == SLOW_FRAME ? ZOE_MS(30) : 0;
        zoe_script_add_site_zone(script, MAIN_THREAD,
                                 (zoe_site_info){.name = "join", .wait = ZOE_WAIT_WORK}, now_ns,
                                 now_ns + ZOE_MS(5) + extra_ns);
        zoe_script_add_zone(script, JOB_THREAD, "job", now_ns + ZOE_MS(1),
                            now_ns + ZOE_MS(4) + extra_ns);
        now_ns += ZOE_MS(10) + extra_ns;
        fields[ZOE_THREAD_TIMES_RUNNING_NS] +=
            (uint64_t)(ZOE_MS(3) + (strcmp(thread_state, "running") == 0 ? extra_ns : 0));
        fields[ZOE_THREAD_TIMES_PREEMPTED_NS] +=
            (uint64_t)(strcmp(thread_state, "preempted") == 0 ? extra_ns : 0);
        if ((frame - SLOW_FRAME - 2) % spacing == 0) {
            zoe_script_add_record(script, MAIN_THREAD, now_ns - ZOE_MS(2), ZOE_RECORD_THREAD_TIMES,
                                  fields, ZOE_THREAD_TIMES_FIELDS, nullptr);
        }
        zoe_script_add_frame_mark(script, MAIN_THREAD, nullptr, now_ns);
    }
    return zoe_script_finish(script);
}

static void a_cause_on_another_thread_has_that_threads_state([[maybe_unused]] void **state) {
    static const char *const states[] = {"running", "preempted", "blocked"};
    for (size_t i = 0; i < ZOE_COUNT_OF(states); i++) {
        const char *path = write_slow_job_capture(states[i], 5);
        yajl_val cause = get_value(RUN_REPORT(path), FIRST_SPIKE ".causes.0");
        assert_string_equal(get_string(cause, "name"), "job");
        assert_string_equal(get_string(cause, "thread.state"), states[i]);
        assert_int_equal(get_int(cause, "thread.running_ns"), i == 0 ? ZOE_MS(45) : ZOE_MS(15));
        char expected_text[64];
        snprintf(expected_text, sizeof expected_text, "its thread was %s (in 80.0 ms: ran",
                 states[i]);
        zoe_assert_contains(RUN_TEXT_REPORT(path), expected_text);
    }
    const char *rarely_sampled = write_slow_job_capture("blocked", 80);
    assert_true(
        YAJL_IS_NULL(get_value(RUN_REPORT(rarely_sampled), FIRST_SPIKE ".causes.0.thread")));
    assert_null(strstr(RUN_TEXT_REPORT(rarely_sampled), "its thread was"));
}

static uint32_t define_call(zoe_script *script, uint32_t caller, const char *function) {
    uint32_t location = zoe_script_define(script, ZOE_DEFINITION_LOCATION, function, 0, 0, 0);
    return zoe_script_define(script, ZOE_DEFINITION_STACK, "game", caller, location, 0);
}

static void samples_explain_a_frame_with_no_zones([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    uint32_t root = define_call(script, 0, "main");
    uint32_t baseline_stack = define_call(script, root, "tick");
    uint32_t slow = define_call(script, define_call(script, root, "load_level"), "inflate");
    int64_t now_ns = 0;
    for (int frame = 0; frame < 60; frame++) {
        for (int i = 0; i < (frame == SLOW_FRAME ? 40 : 10); i++) {
            now_ns += ZOE_MS(1);
            uint64_t fields[] = {MAIN_THREAD, (uint64_t)now_ns - 10, 1000000,
                                 i < 10 ? baseline_stack : slow};
            zoe_script_add_record(script, JOB_THREAD, now_ns + ZOE_MS(20), ZOE_RECORD_SAMPLE,
                                  fields, ZOE_COUNT_OF(fields), nullptr);
        }
        zoe_script_add_frame_mark(script, MAIN_THREAD, nullptr, now_ns);
    }
    yajl_val cause = get_value(RUN_REPORT(zoe_script_finish(script)), FIRST_SPIKE ".causes.0");
    assert_string_equal(get_string(cause, "name"), "inflate");
    assert_string_equal(get_string(cause, "kind"), "function");
    assert_string_equal(get_string(cause, "path.1"), "load_level");
    assert_int_equal(get_int(cause, "growth_ns"), ZOE_MS(30));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(slower_leaf_zone_is_the_first_cause),
        COMMAND_TEST(higher_call_count_is_the_first_cause),
        COMMAND_TEST(more_and_slower_calls_are_classified_as_both),
        COMMAND_TEST(zone_absent_from_the_baseline_is_classified_as_new),
        COMMAND_TEST(awaited_worker_zone_is_the_first_cause),
        COMMAND_TEST(slower_gpu_pass_is_the_first_cause),
        COMMAND_TEST(time_outside_zones_is_the_first_cause),
        COMMAND_TEST(missed_vsync_is_attributed_to_the_work_zone),
        COMMAND_TEST(a_cause_has_its_path_source_and_messages),
        COMMAND_TEST(single_selected_frame_uses_the_capture_baseline),
        COMMAND_TEST(spikes_with_one_cause_are_grouped),
        COMMAND_TEST(more_calls_and_slower_calls_are_two_causes),
        COMMAND_TEST(adjacent_frames_add_no_calls_or_thread_time),
        COMMAND_TEST(long_slow_range_is_excluded_from_the_baseline),
        COMMAND_TEST(uniform_frames_have_no_spikes),
        COMMAND_TEST(running_preempted_and_blocked_are_distinguished),
        COMMAND_TEST(a_cause_on_another_thread_has_that_threads_state),
        COMMAND_TEST(samples_explain_a_frame_with_no_zones),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
