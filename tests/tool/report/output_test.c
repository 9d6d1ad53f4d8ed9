/* The output, options and errors of `zoe report`. */
#include <math.h>
#include <signal.h>
#include <string.h>
#include <zoe/zoe.h>

#include "core/format/probe_records.h"
#include "tests/tool/report/command_output.h"
#include "tests/tool/report/game.h"
#include "tool/analysis/scan/annotations.h"
#include "tool/capture/counter_plots.h"
#include "tool/text/escape.h"

static const char *write_loading_game(game simulation) {
    workload slow = get_default_workload();
    slow.load_ms = 30;
    return game_write_with_slow_frame(simulation, slow);
}

static void assert_rejected(command_result result, const char *cause) {
    assert_int_equal(result.status, 2);
    zoe_assert_contains(result.err, cause);
}

static size_t count_lines(const char *text, size_t *max_width) {
    size_t lines = 0;
    *max_width = 0;
    for (const char *end; (end = strchr(text, '\n')); text = end + 1, lines++) {
        size_t width = zoe_get_printable_width(zoe_slice_from_text(text, (size_t)(end - text)));
        *max_width = ZOE_MAX(*max_width, width);
    }
    return lines;
}

static void frames_get_verdicts_and_queues_an_error_bound([[maybe_unused]] void **state) {
    game simulation = game_create(1, 0);
    while (simulation.frame < 101) {
        workload work = get_default_workload();
        simulation.refresh_ms = simulation.frame > 20 && simulation.frame <= 50 ? 25 : 0;
        work.lighting_ms = simulation.frame > 50 ? 20 : work.lighting_ms;
        game_simulate_frame(&simulation, work);
    }
    const char *path = zoe_script_finish(simulation.script);
    assert_int_equal(get_int(RUN_REPORT(path, "--frames=1:20"), "frames.verdicts.cpu"), 20);
    assert_int_equal(get_int(RUN_REPORT(path, "--frames=22:50"), "frames.verdicts.paced"), 29);
    assert_int_equal(get_int(RUN_REPORT(path, "--frames=53:"), "frames.verdicts.gpu"), 48);
    zoe_assert_contains(RUN_TEXT_REPORT(path, "--frames=53:"), " 100% GPU-bound");
    yajl_val report = RUN_REPORT(path);
    assert_true(get_bool(report, "complete"));
    assert_int_equal(get_int(report, "gpu_queues.0.max_error_ns"), 1500);
    zoe_assert_contains(RUN_TEXT_REPORT(path),
                        "graphics (Vulkan on a GPU): 303 spans · clock error at most 1.50 µs");
}

static void a_crash_shows_its_signal_and_open_zones([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    zoe_script_set_thread_name(script, 1, "main");
    zoe_script_add_zone(script, 1, "update", 0, ZOE_STILL_OPEN);
    zoe_script_add_site_zone(script, 1, (zoe_site_info){"parse", "f", "a/level.c", 7}, ZOE_MS(2),
                             ZOE_STILL_OPEN);
    zoe_script_add_zone(script, 2, "mix", ZOE_MS(5), ZOE_STILL_OPEN);
    zoe_script_set_end(script, &(zoe_stream_end){.reason = ZOE_END_KILLED, .code = SIGSEGV});
    const char *path = zoe_script_finish(script);
    const char *text = RUN_TEXT_REPORT(path);
    zoe_assert_contains(text, "killed by SIGSEGV");
    zoe_assert_contains(text, "main: update › parse for 3.00 ms  level.c:7\n");
    zoe_assert_contains(text, "thread 2: mix");
    yajl_val process = get_value(RUN_REPORT(path), "processes.0");
    assert_string_equal(get_string(process, "ending"), "killed");
    assert_int_equal(get_int(process, "ending_code"), SIGSEGV);
    assert_int_equal(get_length(process, "open_zones"), 3);
}

static void every_signal_has_its_system_name([[maybe_unused]] void **state) {
    for (uint32_t number = 1; number <= SIGSYS + 1; number++) {
        zoe_script *script = zoe_script_create();
        zoe_script_add_zone(script, 1, "work", 0, 5);
        zoe_script_set_end(script, &(zoe_stream_end){.reason = ZOE_END_KILLED, .code = number});
        char expected[64] = "killed by signal 32\n";
        if (number <= SIGSYS) {
            snprintf(expected, sizeof expected, "killed by SIG%s\n", sigabbrev_np((int)number));
        }
        zoe_assert_contains(RUN_TEXT_REPORT(zoe_script_finish(script)), expected);
    }
}

static void lost_events_and_diagnostics_are_reported([[maybe_unused]] void **state) {
    game simulation = game_create(1, 0);
    zoe_script_add_lost_events(simulation.script, ZOE_MS(120), 1234);
    uint32_t site = zoe_script_define(simulation.script, ZOE_DEFINITION_SITE, "draw", 0, 0, 0);
    for (int i = 1; i <= 2; i++) {
        zoe_script_add_record(simulation.script, MAIN_THREAD, i * ZOE_MS(15), ZOE_RECORD_DIAGNOSTIC,
                              (uint64_t[]){ZOE_DIAGNOSTIC_EXTRA_END, site, 3},
                              ZOE_DIAGNOSTIC_FIELDS, nullptr);
    }
    zoe_script_set_end(simulation.script, nullptr);
    const char *path = write_loading_game(simulation);
    yajl_val report = RUN_REPORT(path);
    assert_false(get_bool(report, "complete"));
    assert_int_equal(get_int(report, "lost_events"), 1234);
    assert_int_equal(get_int(report, "mistakes.0.count"), 6);
    const char *text = RUN_TEXT_REPORT(path);
    zoe_assert_contains(text, " 1,234 events lost between");
    zoe_assert_contains(text, "This capture is incomplete: ");
    zoe_assert_contains(text, " 6 × an end with no begin, after draw");
    assert_rejected(RUN_ZOE("report", path, "--budget=100", "--check"), "cannot be confirmed");
}

static void a_program_with_no_frames_gets_its_zones([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    zoe_script_set_thread_name(script, 1, "main");
    zoe_script_add_zone(script, 1, "solve", 0, ZOE_MS(600));
    zoe_script_add_zone(script, 1, "solve", ZOE_MS(100), ZOE_MS(300));
    zoe_script_add_zone(script, 1, "save", ZOE_MS(800), ZOE_MS(1000));
    const char *path = zoe_script_finish(script);
    const char *text = RUN_TEXT_REPORT(path);
    assert_null(strstr(text, "Frames"));
    zoe_assert_contains(text, "Call tree\n"
                              "             calls    time  share    mean    self\n"
                              "  main: 800 ms measured, 80.0% of 1.00 s\n"
                              "    solve        1  600 ms  75.0%  600 ms  400 ms\n"
                              "      solve      1  200 ms  25.0%  200 ms  200 ms\n"
                              "    save         1  200 ms  25.0%  200 ms  200 ms\n");
    assert_int_equal(get_int(RUN_REPORT(path), "zones.0.total_ns"), ZOE_MS(600));
    assert_int_equal(RUN_ZOE("report", path, "--zone-budget=solve=600", "--check").status, 0);
    assert_int_equal(RUN_ZOE("report", path, "--zone-budget=solve=0.5s", "--check").status, 1);
    assert_rejected(RUN_ZOE("report", path, "--budget=16", "--check"), "no frames");
}

static void budgets_fail_only_with_check([[maybe_unused]] void **state) {
    const char *path = write_loading_game(game_create(1, 0));
    assert_int_equal(RUN_ZOE("report", path, "--budget=16").status, 0);
    command_result result = RUN_ZOE("report", path, "--budget=16", "--check");
    assert_int_equal(result.status, 1);
    zoe_assert_contains(result.out, "BROKEN  16.0 ms  1 of 59 frames   1.7%  39.0 ms        37\n");
    assert_int_equal(RUN_ZOE("report", path, "--budget=16", "--check", "--allow=2%").status, 0);
    assert_int_equal(RUN_ZOE("report", path, "--budget=16", "--check", "--frames=:36").status, 0);
    assert_int_equal(RUN_ZOE("report", path, "--zone-budget=collide=4", "--check").status, 0);
    assert_int_equal(RUN_ZOE("report", path, "--zone-budget=collide=3.9", "--check").status, 1);
    result = RUN_ZOE("report", path, "--zone-budget=shadows=3", "--zone-budget=shadows=1",
                     "--check", "--json");
    assert_int_equal(result.status, 1);
    assert_int_equal(get_int(result.json, "zone_budgets.0.over_budget"), 0);
    assert_int_equal(get_int(result.json, "zone_budgets.1.over_budget"), 59);
    assert_rejected(RUN_ZOE("report", path, "--zone-budget=colide=4"), "no zone 'colide'");
    assert_rejected(RUN_ZOE("report", path, "--zone-budget=collide"), "physics=4ms");
    assert_rejected(RUN_ZOE("report", path, "--check"), "nothing to check");
}

static void selection_and_sort_options_apply([[maybe_unused]] void **state) {
    game simulation = game_create(1, 0);
    for (int i = 1; i <= 20; i++) {
        zoe_script_add_frame_mark(simulation.script, JOB_THREAD, "ticks", i * ZOE_MS(20));
    }
    const char *path = write_loading_game(simulation);
    yajl_val report = RUN_REPORT(path, "--thread=worker*");
    assert_int_equal(get_length(report, "zones"), 1);
    assert_string_equal(get_string(report, "zones.0.name"), "pathfind");
    assert_int_equal(get_length(RUN_REPORT(path, "--thread=graphics"), "zones"), 3);
    report = RUN_REPORT(path, "--name=phys*");
    assert_int_equal(get_length(report, "zones"), 1);
    assert_int_equal(get_length(report, "tree.0.nodes"), 3);
    assert_int_equal(get_length(RUN_REPORT(path, "--depth=1"), "tree.0.nodes"), 3);
    assert_string_equal(get_string(RUN_REPORT(path, "--sort=calls"), "zones.0.name"), "collide");
    assert_string_equal(get_string(RUN_REPORT(path, "--sort=max"), "zones.0.name"), "update");
    assert_string_equal(get_string(RUN_REPORT(path, "--sort=name"), "tree.0.nodes.0.name"),
                        "fence");
    report = RUN_REPORT(path, "--set=ticks");
    assert_int_equal(get_int(report, "frames.count"), 20);
    assert_int_equal(get_int(report, "frames.max_ns"), ZOE_MS(20));
    zoe_assert_contains(RUN_TEXT_REPORT(path), "for --set: ticks (20)");

    assert_rejected(RUN_ZOE("report", path, "--thread=audio"),
                    "choose from main, worker 1, graphics\n");
    assert_rejected(RUN_ZOE("report", path, "--set=tocks"), "choose from main, ticks\n");
    assert_rejected(RUN_ZOE("report", path, "--process=other"), "choose from test\n");
    assert_rejected(RUN_ZOE("report", path, "--frames=70:"), "frames 0 to 59\n");
    assert_rejected(RUN_ZOE("report", path, "--from=9"), "lasts only 635 ms;");
    assert_rejected(RUN_ZOE("report", zoe_test_get_path("absent.zoe")), "absent.zoe");
}

static void frames_with_gaps_have_their_real_rate([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    uint32_t set = zoe_script_define(script, ZOE_DEFINITION_FRAME_SET, "audio", 0, 0, 0);
    for (uint64_t i = 0; i < 20; i++) {
        uint64_t fields[] = {set, i};
        zoe_script_add_record(script, 1, ZOE_MS(10 * i + 1), ZOE_RECORD_FRAME_BEGIN, fields, 2,
                              nullptr);
        zoe_script_add_record(script, 1, ZOE_MS(10 * i + 3), ZOE_RECORD_FRAME_END, fields, 2,
                              nullptr);
    }
    zoe_assert_contains(RUN_TEXT_REPORT(zoe_script_finish(script), "--set=audio"),
                        " 20 at 100 a second, with 8.00 ms between them");
}

static void non_finite_plot_values_are_reported([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    zoe_script_add_plot(script, "energy", nullptr, ZOE_MS(1), 4);
    zoe_script_add_plot(script, "energy", nullptr, ZOE_MS(2), INFINITY);
    zoe_script_add_plot(script, "energy", nullptr, ZOE_MS(3), NAN);
    zoe_script_add_plot(script, "speed", nullptr, ZOE_MS(3), NAN);
    const char *path = zoe_script_finish(script);
    yajl_val plots = get_value(RUN_REPORT(path), "plots");
    assert_int_equal(get_int(plots, "0.count"), 1);
    assert_int_equal(get_int(plots, "0.not_finite"), 2);
    assert_true(YAJL_IS_NULL(get_value(plots, "1.max")));
    zoe_assert_contains(RUN_TEXT_REPORT(path),
                        "energy was NaN or infinite 2 times, first at 0.002 s");
}

static void suggestions_omit_internal_names([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    zoe_script_define(script, ZOE_DEFINITION_SITE, ZOE_OVERFLOW_NAME, 0, 0, 0);
    zoe_script_define(script, ZOE_DEFINITION_SITE, "zoe: waiting for the queue", 0, 0, 0);
    zoe_script_add_zone(script, 1, "load", 0, 5);
    assert_rejected(RUN_ZOE("report", zoe_script_finish(script), "--region=x"),
                    "choose from load\n");
}

static void exec_is_distinguished_from_termination([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    for (int i = 0; i < 2; i++) {
        zoe_script_begin_process(script, &(zoe_process){.pid = 7, .start_ns = ZOE_MS(10 * i)});
        zoe_script_add_zone(script, 1, "work", ZOE_MS(10 * i), ZOE_MS(10 * i + 5));
        zoe_script_set_end(script, &(zoe_stream_end){.reason = ZOE_END_VANISHED});
    }
    const char *text = RUN_TEXT_REPORT(zoe_script_finish(script));
    assert_int_equal(zoe_test_count_text(text, "· called exec\n"), 1);
    assert_int_equal(zoe_test_count_text(text, "· died or called exec\n"), 1);
}

static const char *write_many_names_capture(int count) {
    game simulation = game_create(1, 0);
    for (int i = 0; i < count; i++) {
        char name[96];
        snprintf(name, sizeof name, "engine::scene::a_rather_long_name_of_a_system<%d>::update", i);
        int64_t start_ns = i * ZOE_MS(0.1);
        zoe_script_add_zone(simulation.script, 3 + (uint32_t)i % 2, name, start_ns,
                            start_ns + 1000 + i);
        zoe_script_add_message(simulation.script, 3, start_ns, (uint32_t)i % 4, name);
        zoe_script_add_plot(simulation.script, name, "things", start_ns, i);
    }
    return write_loading_game(simulation);
}

static void default_report_is_bounded_in_lines_and_columns([[maybe_unused]] void **state) {
    const char *path = write_many_names_capture(3000);
    static const char *const widths[] = {"COLUMNS=60", "COLUMNS=80", "COLUMNS=132"};
    size_t max_width;
    for (size_t i = 0; i < ZOE_COUNT_OF(widths); i++) {
        const char *text = RUN_COMMAND(widths[i], ZOE_TEST_TOOL, "report", path, "--budget=16").out;
        assert_in_range(count_lines(text, &max_width), 40, 110);
        assert_in_range(max_width, 50, strtoul(widths[i] + strlen("COLUMNS="), nullptr, 10));
        assert_null(strchr(text, '\033'));
    }
    /* Each name is in the tree, the zones and the plots. Messages are limited per level. */
    const char *complete = RUN_TEXT_REPORT(path, "--all");
    assert_int_equal(zoe_test_count_text(complete, ">::update"),
                     3 * 3000 + ZOE_LEVEL_COUNT * ZOE_RETAINED_MESSAGES);
    yajl_val zones = get_value(RUN_REPORT(path), "zones");
    assert_int_equal(get_length(zones, ""), 3011);
    assert_int_equal(get_int(zones, "10.p50_ns"), 3999);
}

static void allocations_are_attributed_to_zones([[maybe_unused]] void **state) {
    game simulation = game_create(1, 0);
    uint32_t pool = zoe_script_define(simulation.script, ZOE_DEFINITION_TEXT, "malloc", 0, 0, 0);
    for (uint64_t i = 1; i <= 3; i++) {
        zoe_script_add_record(simulation.script, MAIN_THREAD, ZOE_MS(2 * i) + ZOE_MS(0.5),
                              ZOE_RECORD_ALLOCATE, (uint64_t[]){pool, i, 1024 * i},
                              ZOE_MEMORY_FIELDS, nullptr);
    }
    const char *path = write_loading_game(simulation);
    yajl_val report = RUN_REPORT(path);
    yajl_val nodes = get_value(report, "tree.0.nodes");
    assert_int_equal(
        get_int(find_by_name(get_value(report, "zones"), "collide", "cpu"), "allocated_bytes"),
        1024);
    assert_int_equal(get_int(find_by_name(nodes, "update", nullptr), "allocated_bytes"), 3072);
    assert_int_equal(get_int(find_by_name(nodes, "update", nullptr), "allocations"), 2);
    zoe_assert_contains(RUN_TEXT_REPORT(path), " 3.00 KiB  50.0%  51 B\n");
}

static void the_fill_factor_comes_from_the_counters([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    zoe_script_begin_process(
        script, &(zoe_process){.pid = 5, .program = "batch", .clock = ZOE_COUNTERS_CLOCK});
    zoe_script_add_plot(script, ZOE_COUNTER_FILL, "%", 0, 20);
    zoe_script_add_plot(script, ZOE_COUNTER_FILL, "%", ZOE_MS(100), 60);
    const char *path = zoe_script_finish(script);
    assert_within(get_double(RUN_REPORT(path), "fill_factor"), 0.4, 1e-6);
    zoe_assert_contains(RUN_TEXT_REPORT(path), "fill factor 40.0%");
}

#define HOSTILE "=1+1 \"q\" \\ |<b>*x*\n\033[2J\xc2\x9b\xe2\x80\xae%s%n"

static const char hostile_budget[] = "--zone-budget=" HOSTILE "=1";

static const char *write_hostile_names_capture(double slowdown) {
    zoe_script *script = zoe_script_create();
    zoe_script_begin_process(
        script, &(zoe_process){.pid = 1, .program = HOSTILE, .build = HOSTILE, .cpu = HOSTILE});
    zoe_script_set_thread_name(script, 1, HOSTILE);
    int64_t now_ns = 0;
    for (uint64_t frame = 0; frame < 50; frame++) {
        int64_t end_ns = now_ns + ZOE_MS(slowdown * (frame == 20 ? 50 : 10));
        zoe_script_add_site_zone(script, 1, (zoe_site_info){HOSTILE, HOSTILE, HOSTILE, 1}, now_ns,
                                 end_ns);
        zoe_script_add_message(script, 1, now_ns + 1, ZOE_LEVEL_ERROR, HOSTILE "\xff");
        zoe_script_add_plot(script, HOSTILE, HOSTILE, now_ns, 1);
        zoe_script_add_span(script, &(zoe_test_span){HOSTILE, .track = HOSTILE, .api = HOSTILE,
                                                     .device = HOSTILE, .start_ns = now_ns + 2,
                                                     .end_ns = now_ns + 9, .submit_ns = now_ns + 1,
                                                     .frame = frame});
        zoe_script_add_frame_mark(script, 1, nullptr, end_ns);
        zoe_script_add_frame_mark(script, 1, HOSTILE, end_ns);
        now_ns = end_ns;
    }
    zoe_script_add_zone(script, 1, HOSTILE, now_ns, ZOE_STILL_OPEN);
    return zoe_script_finish(script);
}

static const char *assert_escaped(const char *text) {
    assert_true(*text);
    assert_null(strpbrk(text, "\033\xff"));
    assert_null(strstr(text, "\xc2\x9b"));
    assert_null(strstr(text, "\xe2\x80\xae"));
    assert_null(strstr(text, "*\n"));
    return text;
}

static void control_characters_in_names_are_escaped([[maybe_unused]] void **state) {
    const char *path = write_hostile_names_capture(1);
    const char *slower = write_hostile_names_capture(1.5);
    static const char *const escaped = "=1+1 \"q\" \\ |<b>*x*\\n\\x1b[2J\\u009b\\u202e%s%n";
    zoe_assert_contains(assert_escaped(RUN_ZOE("report", path, hostile_budget).out), escaped);
    zoe_assert_contains(assert_escaped(RUN_ZOE("diff", path, slower).out), escaped);
    command_result rejected = RUN_ZOE("report", path, "--thread=other");
    assert_rejected(rejected, "no thread or GPU queue 'other'; choose from =1+1");
    assert_escaped(rejected.err);
    const char *markdown = assert_escaped(RUN_ZOE("diff", path, slower, "--markdown").out);
    assert_null(strstr(markdown, " |<"));
    assert_null(strstr(markdown, "<b>"));
    assert_null(strstr(markdown, "*x*"));

    command_result result = RUN_ZOE("report", path, "--json");
    assert_null(strchr(result.out, '\033'));
    assert_string_equal(get_string(result.json, "zones.0.name"), HOSTILE);
    assert_string_equal(get_string(result.json, "messages.0.text"), HOSTILE "\xef\xbf\xbd");
    assert_string_equal(get_string(RUN_ZOE("diff", path, slower, "--json").json, "zones.0.name"),
                        HOSTILE);
}

static void assert_documented(yajl_val value, const char *manual) {
    for (size_t i = 0; YAJL_IS_ARRAY(value) && i < value->u.array.len; i++) {
        assert_documented(value->u.array.values[i], manual);
    }
    for (size_t i = 0; YAJL_IS_OBJECT(value) && i < value->u.object.len; i++) {
        char quoted[64];
        snprintf(quoted, sizeof quoted, "`%s`", value->u.object.keys[i]);
        if (!strstr(manual, quoted)) {
            fail_msg("the manual lacks %s", quoted);
        }
        assert_documented(value->u.object.values[i], manual);
    }
}

static void every_key_is_in_the_manual([[maybe_unused]] void **state) {
    const char *path = write_hostile_names_capture(1);
    char *manual = zoe_test_read_file(TEST_SOURCE_DIR "/docs/report-json.md", nullptr);
    assert_documented(RUN_REPORT(path, hostile_budget), manual);
    free(manual);
    manual = zoe_test_read_file(TEST_SOURCE_DIR "/docs/diff.md", nullptr);
    assert_documented(expect_json(RUN_ZOE("diff", path, path, "--json")), manual);
    free(manual);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        COMMAND_TEST(frames_get_verdicts_and_queues_an_error_bound),
        COMMAND_TEST(a_crash_shows_its_signal_and_open_zones),
        COMMAND_TEST(every_signal_has_its_system_name),
        COMMAND_TEST(lost_events_and_diagnostics_are_reported),
        COMMAND_TEST(a_program_with_no_frames_gets_its_zones),
        COMMAND_TEST(budgets_fail_only_with_check),
        COMMAND_TEST(selection_and_sort_options_apply),
        COMMAND_TEST(frames_with_gaps_have_their_real_rate),
        COMMAND_TEST(non_finite_plot_values_are_reported),
        COMMAND_TEST(suggestions_omit_internal_names),
        COMMAND_TEST(exec_is_distinguished_from_termination),
        COMMAND_TEST(default_report_is_bounded_in_lines_and_columns),
        COMMAND_TEST(allocations_are_attributed_to_zones),
        COMMAND_TEST(the_fill_factor_comes_from_the_counters),
        COMMAND_TEST(control_characters_in_names_are_escaped),
        COMMAND_TEST(every_key_is_in_the_manual),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
