/* Exporting and then importing changes no metric. */
#include <math.h>
#include <string.h>

#include "tests/support/game.h"
#include "tests/support/script.h"

static char *run_successfully(const char *const *arguments) {
    zoe_test_output output = zoe_test_run(arguments);
    if (output.status != 0 || strstr(output.err, "skipped") || strstr(output.err, "overlap")) {
        fail_msg("zoe %s gave %d: %s", arguments[1], output.status, output.err);
    }
    free(output.err);
    return output.out;
}

#define ZOE(...) run_successfully((const char *const[]){ZOE_TEST_TOOL, __VA_ARGS__, nullptr})

static const char *export_and_import(const char *path) {
    const char *json = zoe_test_make_unique_path(".json");
    const char *imported_path = zoe_test_make_unique_path(".zoe");
    free(ZOE("export", path, "-o", json));
    free(ZOE("import", json, "-o", imported_path));
    return imported_path;
}

static void assert_same_text(char *expected, char *actual) {
    size_t prefix_length = 0;
    while (expected[prefix_length] && expected[prefix_length] == actual[prefix_length]) {
        prefix_length++;
    }
    if (expected[prefix_length] != actual[prefix_length]) {
        prefix_length -= ZOE_MIN(prefix_length, 300);
        fail_msg("expected:\n%.400s\ngot:\n%.400s", expected + prefix_length,
                 actual + prefix_length);
    }
    free(expected);
    free(actual);
}

/* Under a coarse clock, an end and a begin can coincide, and then come back as one event. */
static char *get_report_json(const char *path, bool coarse_clock) {
    char *json = ZOE("report", "--json", path);
    for (char *cursor = json; coarse_clock && (cursor = strstr(cursor, "\"events\""));) {
        memset(cursor, ' ', strcspn(cursor, "\n"));
    }
    return json;
}

static void assert_unchanged(const char *path, bool coarse_clock) {
    zoe_test_capture *before = zoe_test_load(path);
    zoe_test_capture *after = zoe_test_load(export_and_import(path));
    zoe_assert_same_lines(zoe_list_capture(before, ZOE_LIST_ALL, before->reader->start_ns),
                          zoe_list_capture(after, ZOE_LIST_ALL, after->reader->start_ns));
    assert_same_text(get_report_json(path, coarse_clock),
                     get_report_json(after->path, coarse_clock));
    zoe_test_free(before);
    zoe_test_free(after);
}

/* Zones that end together are shortened by a fraction of a nanosecond that grows with depth. */
static void check_nested_zones_ending_at(int64_t end_ns) {
    enum {
        DEPTH = 200
    };
    zoe_script *script = zoe_script_create();
    zoe_script_add_zone(script, 1, "first", 0, 1);
    for (int64_t depth = 0; depth < DEPTH; depth++) {
        zoe_script_add_zone(script, 1, "nest", end_ns - 1 - 7 * (DEPTH - 1 - depth), end_ns);
    }
    const char *path = zoe_script_finish(script);
    assert_unchanged(path, false);

    char *json = ZOE("export", path, "--format", "chrome");
    double outer_end_us = INFINITY;
    int64_t depth = 0;
    const char *first = strstr(json, "zoe.cpu");
    for (const char *cursor = first; (cursor = strstr(cursor + 1, "zoe.cpu"));) {
        double start_us = strtod(strstr(cursor, "\"ts\":") + strlen("\"ts\":"), nullptr);
        double duration_us = strtod(strstr(cursor, "\"dur\":") + strlen("\"dur\":"), nullptr);
        assert_int_equal(llround(duration_us * 1000), 1 + 7 * (DEPTH - 1 - depth++));
        assert_int_equal(llround(start_us * 1000) + llround(duration_us * 1000), end_ns);
        assert_true(start_us + duration_us <= nextafter(outer_end_us, INFINITY));
        outer_end_us = start_us + duration_us;
    }
    assert_int_equal(depth, DEPTH);
    free(json);
}

static void test_short_durations_round_to_their_nanoseconds(void **state) {
    (void)state;
    static const double seconds[] = {0.001, 1, 100, 3600, 86400, 10 * 86400};
    for (size_t i = 0; i < ZOE_COUNT_OF(seconds); i++) {
        check_nested_zones_ending_at(ZOE_MS(1000 * seconds[i]) + 1);
    }
}

static void test_random_captures_round_trip(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        assert_unchanged(zoe_game_write((zoe_game){seed, 40, seed & 1, seed & 2}), seed & 1);
    }
}

static void test_capture_that_spills_to_disk_round_trips(void **state) {
    (void)state;
    assert_unchanged(zoe_game_write((zoe_game){.frames = 2500, .coarse_clock = true}), true);
}

static void test_trimmed_capture_round_trips(void **state) {
    (void)state;
    const char *trimmed_path = zoe_test_make_unique_path(".zoe");
    free(ZOE("trim", zoe_game_write((zoe_game){.frames = 40}), "--frames", "10:20", "-o",
             trimmed_path));
    assert_unchanged(trimmed_path, false);
}

static void test_frame_with_gpu_timeout_round_trips(void **state) {
    (void)state;
    zoe_script *script = zoe_script_create();
    zoe_script_add_span(script, &(zoe_test_span){"late", .track = "queue", .frame = 1,
                                                 .submit_thread = 3, .submit_ns = ZOE_MS(150),
                                                 .start_ns = ZOE_MS(160), .end_ns = ZOE_MS(2900)});
    for (int frame = 1; frame <= 30; frame++) {
        zoe_script_add_frame_mark(script, 3, nullptr, ZOE_MS(100 * frame));
    }
    zoe_script_add_plot(script, "heat", "K", 0, 1.5);
    assert_unchanged(zoe_script_finish(script), false);
}

static void test_frame_zone_reassigns_gpu_spans(void **state) {
    (void)state;
    const char *json = zoe_test_make_unique_path(".json");
    const char *imported_path = zoe_test_make_unique_path(".zoe");
    free(ZOE("export", zoe_game_write((zoe_game){.frames = 30}), "-o", json));
    free(ZOE("import", json, "--frame-zone", "fence", "-o", imported_path));
    zoe_test_capture *after = zoe_test_load(imported_path);
    assert_int_equal(zoe_test_count_frames(after, ""), 10);
    assert_int_equal(zoe_test_count_frames(after, "tick"), 15);
    for (uint64_t frame = 1; frame < 10; frame++) {
        assert_int_equal(zoe_test_get_main_frame(after, frame)->gpu_spans, 3 * 2);
    }
    zoe_test_free(after);
}

static void test_extreme_doubles_round_trip(void **state) {
    (void)state;
    const double values[] = {0.1, -1e-300, 1e300, 2.5, 1e19, INFINITY, -INFINITY, NAN};
    zoe_script *script = zoe_script_create();
    for (size_t i = 0; i < ZOE_COUNT_OF(values); i++) {
        zoe_script_add_plot(script, "heat", "K", (int64_t)i, values[i]);
    }
    zoe_test_capture *after = zoe_test_load(export_and_import(zoe_script_finish(script)));
    for (size_t i = 0; i < ZOE_COUNT_OF(values); i++) {
        const zoe_test_typed_event *record = zoe_test_get_record(after, ZOE_RECORD_PLOT_DOUBLE, i);
        assert_memory_equal(&record->fields[ZOE_PLOT_VALUE], &values[i], sizeof(double));
    }
    zoe_test_free(after);
}

static void test_invalid_utf8_round_trips(void **state) {
    (void)state;
    /* Latin-1, a truncated sequence, a surrogate, and the code point that encodes the byte 0xe9. */
    static const char *const texts[] = {"caf\xe9", "caf\xe8", "\xe2\x82", "\xed\xa0\x80",
                                        "caf\xf4\x8f\xbf\xa9"};
    zoe_script *script = zoe_script_create();
    for (size_t i = 0; i < ZOE_COUNT_OF(texts); i++) {
        int64_t time_ns = 10 * (int64_t)i;
        zoe_script_add_zone(script, 1, texts[i], time_ns, time_ns + 5);
        zoe_script_add_record(script, 1, time_ns + 1, ZOE_RECORD_ZONE_TEXT, nullptr, 0, texts[i]);
        zoe_script_add_record(script, 1, time_ns + 2, ZOE_RECORD_MESSAGE, nullptr, 0, texts[i]);
        zoe_script_add_plot(script, texts[i], texts[i], time_ns + 6, 1.5);
    }
    zoe_test_capture *after = zoe_test_load(export_and_import(zoe_script_finish(script)));
    for (size_t i = 0; i < ZOE_COUNT_OF(texts); i++) {
        assert_string_equal(zoe_test_get_zone(after, nullptr, i)->name, texts[i]);
        assert_string_equal(zoe_test_get_record(after, ZOE_RECORD_ZONE_TEXT, i)->text, texts[i]);
        assert_string_equal(zoe_test_get_record(after, ZOE_RECORD_MESSAGE, i)->text, texts[i]);
        assert_string_equal(zoe_test_get_record(after, ZOE_RECORD_PLOT_DOUBLE, i)->name, texts[i]);
    }
    zoe_test_free(after);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_short_durations_round_to_their_nanoseconds),
        cmocka_unit_test(test_random_captures_round_trip),
        cmocka_unit_test(test_capture_that_spills_to_disk_round_trips),
        cmocka_unit_test(test_trimmed_capture_round_trips),
        cmocka_unit_test(test_frame_with_gpu_timeout_round_trips),
        cmocka_unit_test(test_frame_zone_reassigns_gpu_spans),
        cmocka_unit_test(test_extreme_doubles_round_trip),
        cmocka_unit_test(test_invalid_utf8_round_trips),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
