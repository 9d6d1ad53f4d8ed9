#include <signal.h>
#include <string.h>

#include "tests/tool/report/command_output.h"
#include "tests/tool/report/game.h"
#include "tool/text/units.h"

constexpr int FRAME_COUNT = 400;

static void simulate_frames(game *simulation, workload work, uint64_t frames) {
    while (frames--) {
        game_simulate_frame(simulation, work);
    }
}

static const char *record_game(uint64_t seed, workload work) {
    game simulation = game_create(seed, 0.05);
    simulate_frames(&simulation, work, FRAME_COUNT);
    return zoe_script_finish(simulation.script);
}

static const char *record_with_render(uint64_t seed, double render_ms) {
    workload work = get_default_workload();
    work.render_ms = render_ms;
    return record_game(seed, work);
}

static void assert_rejected(command_result result, const char *cause) {
    assert_int_equal(result.status, 2);
    assert_string_equal(result.out, "");
    zoe_assert_contains(result.err, cause);
}

static void equal_runs_pass([[maybe_unused]] void **state) {
    command_result result = RUN_ZOE("diff", record_game(1, get_default_workload()),
                                    record_game(2, get_default_workload()));
    assert_int_equal(result.status, 0);
    zoe_assert_contains(result.out, "No regression.\n");
    assert_null(strstr(result.out, "Different machines"));
}

static void a_slower_gpu_pass_fails_and_is_named([[maybe_unused]] void **state) {
    workload slower = get_default_workload();
    slower.shadows_ms *= 1.2;
    const char *base = record_game(1, get_default_workload());
    const char *changed = record_game(2, slower);
    command_result result = RUN_ZOE("diff", base, changed, "--json");
    assert_int_equal(result.status, 1);
    assert_true(get_bool(result.json, "regression"));
    yajl_val zone = get_value(result.json, "zones.0");
    assert_string_equal(get_string(zone, "name"), "shadows");
    assert_string_equal(get_string(zone, "kind"), "gpu");
    assert_true(get_double(zone, "self_ns.low") < 4e5 && get_double(zone, "self_ns.low") > 3.7e5);
    assert_true(get_double(zone, "self_ns.high") > 4e5 && get_double(zone, "self_ns.high") < 4.3e5);
    assert_string_equal(get_string(result.json, "zones.1.self_ns.judgement"), "same");
    assert_string_equal(get_string(result.json, "metrics.frame_ns.judgement"), "same");
    zoe_formatted growth =
        zoe_format_percent(get_double(zone, "self_ns.change") / get_double(zone, "self_ns.base"));
    char expected[96];
    snprintf(expected, sizeof expected, "What grew: shadows (GPU, +%s).\n", growth.text);
    zoe_assert_contains(RUN_ZOE("diff", base, changed).out, expected);
    result = RUN_ZOE("diff", base, changed, "--markdown");
    assert_int_equal(result.status, 1);
    snprintf(expected, sizeof expected, "\n| shadows | GPU | 2.00 ms | 2.40 ms | +%s |",
             growth.text);
    zoe_assert_contains(result.out, expected);

    assert_int_equal(RUN_ZOE("diff", changed, base).status, 0);
    assert_int_equal(RUN_ZOE("diff", base, changed, "--threshold", "25%").status, 0);
}

static void a_regression_under_vsync_is_found([[maybe_unused]] void **state) {
    const char *paths[2];
    for (uint64_t i = 0; i < 2; i++) {
        game simulation = game_create(i + 1, 0.05);
        simulation.refresh_ms = 16;
        workload work = get_default_workload();
        work.render_ms += (double)i;
        simulate_frames(&simulation, work, FRAME_COUNT);
        paths[i] = zoe_script_finish(simulation.script);
    }
    command_result result = RUN_ZOE("diff", paths[0], paths[1], "--json");
    assert_int_equal(result.status, 1);
    assert_string_equal(get_string(result.json, "zones.0.name"), "render");
}

static void new_hitches_fail_with_an_unchanged_median([[maybe_unused]] void **state) {
    game simulation = game_create(2, 0.05);
    while (simulation.frame < FRAME_COUNT) {
        workload work = get_default_workload();
        work.load_ms = simulation.frame % 30 == 7 ? 25 : 0;
        game_simulate_frame(&simulation, work);
    }
    const char *base = record_game(1, get_default_workload());
    const char *changed = zoe_script_finish(simulation.script);
    command_result result = RUN_ZOE("diff", base, changed, "--json");
    assert_int_equal(result.status, 1);
    assert_string_equal(get_string(result.json, "metrics.frame_ns.judgement"), "same");
    assert_string_equal(get_string(result.json, "metrics.frame_p99_ns.judgement"), "worse");
    assert_string_equal(get_string(result.json, "metrics.hitches_per_1000.judgement"), "worse");
    assert_string_equal(
        get_string(find_by_name(get_value(result.json, "zones"), "load", "cpu"), "presence"),
        "added");
    zoe_assert_contains(RUN_ZOE("diff", base, changed).out, "Added zones");
    zoe_assert_contains(RUN_ZOE("diff", changed, base).out, "Removed zones");
}

static const char *record_with_hitches(uint64_t seed, double hitch_render_ms) {
    game simulation = game_create(seed, 0.05);
    while (simulation.frame < FRAME_COUNT) {
        workload work = get_default_workload();
        work.load_ms = simulation.frame == 100 ? 200 : 0;
        work.render_ms += simulation.frame % 40 == 7 ? hitch_render_ms : 0;
        game_simulate_frame(&simulation, work);
    }
    return zoe_script_finish(simulation.script);
}

static void spike_cause_ignores_hitches_present_in_the_base([[maybe_unused]] void **state) {
    const char *base = record_with_hitches(1, 0);
    const char *changed = record_with_hitches(2, 12);
    command_result result = RUN_ZOE("diff", base, changed, "--json", "--threshold=20");
    assert_int_equal(result.status, 1);
    assert_string_equal(get_string(result.json, "spike_cause.name"), "render");
    zoe_assert_contains(RUN_ZOE("diff", base, changed, "--threshold=20").out,
                        ". The worst frames grew most in render.\n");
}

static const char *record_with_start(uint64_t seed, double early_render_ms) {
    game simulation = game_create(seed, 0.05);
    workload early = get_default_workload();
    early.render_ms = early_render_ms;
    simulate_frames(&simulation, early, FRAME_COUNT / 2);
    int64_t start_ns = simulation.now_ns;
    simulate_frames(&simulation, get_default_workload(), FRAME_COUNT / 2);
    zoe_script_add_zone(simulation.script, AUDIO_THREAD, "benchmark", start_ns, simulation.now_ns);
    return zoe_script_finish(simulation.script);
}

static void warmup_and_region_exclude_the_first_frames([[maybe_unused]] void **state) {
    const char *base = record_with_start(1, 5);
    const char *changed = record_with_start(2, 15);
    assert_int_equal(RUN_ZOE("diff", base, changed).status, 1);
    assert_int_equal(RUN_ZOE("diff", base, changed, "--warmup", "200").status, 0);
    command_result result = RUN_ZOE("diff", base, changed, "--region", "benchmark", "--json");
    assert_int_equal(result.status, 0);
    assert_int_equal(get_int(result.json, "new.frames"), FRAME_COUNT / 2);
    assert_rejected(RUN_ZOE("diff", base, changed, "--region", "absent"),
                    "no finished zone 'absent'");
}

static void multiple_runs_add_between_run_variance([[maybe_unused]] void **state) {
    const char *fast = record_with_render(1, 4);
    const char *normal = record_with_render(2, 5);
    const char *slow = record_with_render(3, 6.5);
    const char *slower = record_with_render(4, 7);
    assert_int_equal(RUN_ZOE("diff", normal, slow).status, 1);
    command_result result = RUN_ZOE("diff", fast, slow, "vs", normal, slower, "--json");
    assert_int_equal(result.status, 0);
    assert_int_equal(get_int(result.json, "base.runs"), 2);
    assert_string_equal(get_string(result.json, "metrics.frame_ns.judgement"), "unclear");
    assert_int_equal(
        RUN_ZOE("diff", normal, record_with_render(5, 5.1), "vs", slow, slower, slow).status, 1);
    assert_rejected(RUN_ZOE("diff", fast, normal, slow), " vs ");
}

static const char *record_without_frames(double step_ms, const char *cpu) {
    zoe_script *script = zoe_script_create();
    zoe_process process = {.pid = 1, .program = "batch"};
    snprintf(process.cpu, sizeof process.cpu, "%s", cpu);
    zoe_script_begin_process(script, &process);
    for (int i = 0; i < 200; i++) {
        zoe_script_add_zone(script, 1, "step", i * ZOE_MS(step_ms), (i + 1) * ZOE_MS(step_ms));
    }
    return zoe_script_finish(script);
}

static void programs_with_no_frames_are_compared_by_run([[maybe_unused]] void **state) {
    command_result result =
        RUN_ZOE("diff", record_without_frames(1, "x"), record_without_frames(1.2, "x"), "--json");
    assert_int_equal(result.status, 1);
    assert_string_equal(get_string(result.json, "per"), "run");
    assert_within(get_double(result.json, "zones.0.self_ns.change"), 4e7, 10);
}

static const char *record_phases(double solve_ms) {
    zoe_script *script = zoe_script_create();
    zoe_script_add_zone(script, 1, "load", 0, ZOE_MS(1000));
    zoe_script_add_zone(script, 1, "solve", ZOE_MS(1000), ZOE_MS(1000 + solve_ms));
    return zoe_script_finish(script);
}

static void longer_phase_is_a_regression([[maybe_unused]] void **state) {
    const char *base = record_phases(1000);
    command_result result = RUN_ZOE("diff", base, record_phases(2000));
    assert_int_equal(result.status, 1);
    zoe_assert_contains(result.out, "What grew: solve (+100%)");

    const char *longer = record_phases(1080);
    result = RUN_ZOE("diff", base, longer);
    assert_int_equal(result.status, 0);
    zoe_assert_contains(result.out, "noise could explain that");
    assert_int_equal(
        RUN_ZOE("diff", base, record_phases(1004), "vs", longer, record_phases(1085)).status, 1);
}

static void machine_differences_are_reported([[maybe_unused]] void **state) {
    command_result result =
        RUN_ZOE("diff", record_without_frames(1, "Alpha"), record_without_frames(1, "Beta"));
    assert_int_equal(result.status, 0);
    zoe_assert_contains(result.out, "Different machines: the cpu is Alpha in one run and Beta");
}

static game create_and_simulate(uint64_t frames) {
    game simulation = game_create(2, 0.05);
    simulate_frames(&simulation, get_default_workload(), frames);
    return simulation;
}

static void incomplete_capture_is_rejected([[maybe_unused]] void **state) {
    const char *base = record_game(1, get_default_workload());
    game simulation = create_and_simulate(FRAME_COUNT);
    zoe_script_add_lost_events(simulation.script, ZOE_MS(500), 7);
    const char *lossy = zoe_script_finish(simulation.script);
    assert_rejected(RUN_ZOE("diff", base, lossy), " 7 events are missing");
    assert_rejected(RUN_ZOE("diff", lossy, base), " 7 events are missing");

    simulation = create_and_simulate(FRAME_COUNT);
    zoe_script_set_end(simulation.script, nullptr);
    assert_rejected(RUN_ZOE("diff", base, zoe_script_finish(simulation.script)), "without its end");

    simulation = create_and_simulate(FRAME_COUNT);
    zoe_script_set_end(simulation.script,
                       &(zoe_stream_end){.reason = ZOE_END_KILLED, .code = SIGSEGV});
    assert_rejected(RUN_ZOE("diff", base, zoe_script_finish(simulation.script)), "crashed");

    simulation = create_and_simulate(FRAME_COUNT);
    zoe_script_add_record(simulation.script, MAIN_THREAD, ZOE_MS(500), ZOE_RECORD_GPU_LOSS,
                          (uint64_t[]){ZOE_GPU_LOSS_DROPPED, 3}, 2, nullptr);
    assert_rejected(RUN_ZOE("diff", base, zoe_script_finish(simulation.script)),
                    " 3 GPU spans were lost");

    size_t size;
    char *bytes = zoe_test_read_file(base, &size);
    const char *corrupt_path = zoe_test_make_unique_path(".zoe");
    zoe_test_write_file(corrupt_path, bytes, size / 2);
    assert_rejected(RUN_ZOE("diff", base, corrupt_path), "truncated");
    bytes[size / 3] ^= 1;
    zoe_test_write_file(corrupt_path, bytes, size);
    assert_rejected(RUN_ZOE("diff", base, corrupt_path), "damaged");
    free(bytes);

    assert_rejected(RUN_ZOE("diff", base, zoe_script_finish(create_and_simulate(3).script)),
                    "fewer than 5 timed frames");
    assert_rejected(RUN_ZOE("diff", base, zoe_test_get_path("absent.zoe")), "absent.zoe");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(equal_runs_pass),
        COMMAND_TEST(a_slower_gpu_pass_fails_and_is_named),
        COMMAND_TEST(a_regression_under_vsync_is_found),
        COMMAND_TEST(new_hitches_fail_with_an_unchanged_median),
        COMMAND_TEST(spike_cause_ignores_hitches_present_in_the_base),
        COMMAND_TEST(warmup_and_region_exclude_the_first_frames),
        COMMAND_TEST(multiple_runs_add_between_run_variance),
        COMMAND_TEST(programs_with_no_frames_are_compared_by_run),
        COMMAND_TEST(longer_phase_is_a_regression),
        COMMAND_TEST(machine_differences_are_reported),
        COMMAND_TEST(incomplete_capture_is_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
