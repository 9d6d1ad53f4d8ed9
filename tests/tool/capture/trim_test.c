#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "core/format/job_records.h"
#include "core/format/probe_records.h"
#include "tests/support/game.h"
#include "tests/support/script.h"

#define FILTER_ARRAY(array, item, condition)               \
    do {                                                   \
        size_t retained_count = 0;                         \
        for (size_t i = 0; i < (array).count; i++) {       \
            (item) = &(array).items[i];                    \
            if (condition) {                               \
                (array).items[retained_count++] = *(item); \
            }                                              \
        }                                                  \
        (array).count = retained_count;                    \
    } while (0)

static zoe_test_capture *run_trim(const char *path, const char *option, const char *value,
                                  const char *to_text) {
    const char *out = zoe_test_make_unique_path(".zoe");
    zoe_test_output output = ZOE_TEST_RUN(ZOE_TEST_TOOL, "trim", path, "-o", out, option, value,
                                          to_text ? "--to" : nullptr, to_text);
    zoe_assert_contains(output.err, "wrote");
    assert_int_equal(output.status, 0);
    zoe_test_output_free(&output);
    return zoe_test_load(out);
}

/* Clamps `zone` as trimming must. False if trimming must drop it. */
static bool clamp_zone(zoe_test_zone *zone, int64_t start_ns, int64_t range_end_ns) {
    int64_t end_ns = zone->end_ns == ZOE_STILL_OPEN ? INT64_MAX : zone->end_ns;
    bool has_overlap = end_ns > start_ns && zone->start_ns < range_end_ns;
    zone->start_ns = ZOE_MAX(zone->start_ns, start_ns);
    zone->end_ns = ZOE_MIN(end_ns, range_end_ns);
    return has_overlap;
}

static void assert_zones_clamped(zoe_test_capture *original, const zoe_test_capture *trimmed,
                                 int64_t start_ns, int64_t end_ns) {
    zoe_test_zone *zone;
    FILTER_ARRAY(original->zones, zone, clamp_zone(zone, start_ns, end_ns));
    zoe_assert_same_lines(zoe_list_capture(original, ZOE_LIST_ZONES, 0),
                          zoe_list_capture(trimmed, ZOE_LIST_ZONES, 0));
    assert_int_equal(trimmed->reader->start_ns, start_ns);
    assert_int_equal(trimmed->reader->end_ns, end_ns);
    assert_int_equal(trimmed->diagnostics[0], 0);
    assert_true(trimmed->integrity.complete);
}

static void test_frame_range_preserves_frame_metrics(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 8; seed++) {
        uint64_t random = seed;
        uint32_t frames = seed ? 40 : 1000;
        uint64_t first = seed == 1 ? 0 : zoe_test_generate_random(&random, frames);
        uint64_t last = first + zoe_test_generate_random(&random, ZOE_MIN(frames - first, 30));
        char range[48];
        snprintf(range, sizeof range, "%" PRIu64 ":%" PRIu64, first, last);
        zoe_test_capture *original = zoe_test_load(zoe_game_write((zoe_game){seed, frames}));
        zoe_test_capture *trimmed = run_trim(original->path, "--frames", range, nullptr);
        int64_t start_ns = zoe_test_get_main_frame(original, first)->start_ns;
        int64_t end_ns = zoe_test_get_main_frame(original, last)->end_ns;
        assert_zones_clamped(original, trimmed, start_ns, end_ns);

        zoe_test_span *span;
        zoe_test_frame *frame;
        FILTER_ARRAY(original->spans, span, span->frame >= first && span->frame <= last);
        FILTER_ARRAY(original->frames, frame,
                     !*frame->set && frame->frame.number >= first && frame->frame.number <= last);
        FILTER_ARRAY(trimmed->frames, frame, !*frame->set);
        zoe_assert_same_lines(zoe_list_capture(original, ZOE_LIST_SPANS | ZOE_LIST_FRAMES, 0),
                              zoe_list_capture(trimmed, ZOE_LIST_SPANS | ZOE_LIST_FRAMES, 0));
        const uint32_t per_frame_types[] = {ZOE_RECORD_THUMBNAIL, ZOE_RECORD_SAMPLE,
                                            ZOE_RECORD_MESSAGE, ZOE_RECORD_PLOT_INT};
        for (size_t i = 0; i < ZOE_COUNT_OF(per_frame_types); i++) {
            assert_int_equal(zoe_test_count_records(trimmed, per_frame_types[i]), last - first + 1);
        }
        assert_int_equal(zoe_test_get_record(trimmed, ZOE_RECORD_THUMBNAIL, 0)->fields[0], first);
        zoe_test_free(original);
        zoe_test_free(trimmed);
    }
}

/* Whether `span` overlaps the range, or its frame ends in it. The range is relative to the game's
 * start, and each frame lasts 1 ms. */
static bool is_span_in_range(const zoe_test_span *span, int64_t start_ns, int64_t end_ns) {
    int64_t frame_end_ns = ZOE_MS(span->frame + 1);
    return (frame_end_ns > start_ns && frame_end_ns <= end_ns) ||
           (span->start_ns < ZOE_GAME_START_NS + end_ns &&
            span->end_ns > ZOE_GAME_START_NS + start_ns);
}

static void test_time_range_clamps_zones_and_selects_spans(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 24; seed++) {
        uint64_t random = seed;
        /* The main thread's zones are in the first 50 us of each frame, so these boundaries clip
         * them. */
        int64_t start_ns = ZOE_MS(zoe_test_generate_random(&random, 10)) + (int64_t)seed * 700;
        int64_t end_ns = start_ns + ZOE_MS(zoe_test_generate_random(&random, 5)) + 5000;
        char from_text[32], to_text[32];
        snprintf(from_text, sizeof from_text, "%" PRId64 "ns", start_ns);
        snprintf(to_text, sizeof to_text, "%" PRId64 "ns", end_ns);
        zoe_game game = {seed, 20, .crashes = seed % 2};
        zoe_test_capture *original = zoe_test_load(zoe_game_write(game));
        zoe_test_capture *trimmed = run_trim(original->path, "--from", from_text, to_text);
        assert_zones_clamped(original, trimmed, ZOE_GAME_START_NS + start_ns,
                             ZOE_GAME_START_NS + end_ns);
        zoe_test_span *span;
        FILTER_ARRAY(original->spans, span, is_span_in_range(span, start_ns, end_ns));
        zoe_assert_same_lines(zoe_list_capture(original, ZOE_LIST_SPANS, 0),
                              zoe_list_capture(trimmed, ZOE_LIST_SPANS, 0));
        zoe_test_free(original);
        zoe_test_free(trimmed);
    }
}

static void test_full_range_preserves_all_content(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 4; seed++) {
        zoe_game game = {seed, 30, .coarse_clock = seed & 1, .crashes = seed & 2};
        zoe_test_capture *original = zoe_test_load(zoe_game_write(game));
        zoe_test_capture *trimmed = run_trim(original->path, "--from", "0", nullptr);
        zoe_assert_same_lines(zoe_list_capture(original, ZOE_LIST_ALL, 0),
                              zoe_list_capture(trimmed, ZOE_LIST_ALL, 0));
        assert_int_equal(trimmed->integrity.complete, !game.crashes);
        assert_int_equal(trimmed->integrity.lost_events, original->integrity.lost_events);
        zoe_test_free(original);
        zoe_test_free(trimmed);
    }
}

static void test_range_without_events_contains_enclosing_zones(void **state) {
    (void)state;
    zoe_script *script = zoe_script_create();
    zoe_script_add_zone(script, 1, "load", 0, ZOE_MS(7200000));
    zoe_script_add_zone(script, 1, "read", ZOE_MS(1), ZOE_MS(7100000));
    zoe_test_capture *trimmed = run_trim(zoe_script_finish(script), "--from", "60min", "3601");
    assert_int_equal(trimmed->zones.count, 2);
    const zoe_test_zone *read = zoe_test_get_zone(trimmed, "read", 0);
    assert_string_equal(read->parent, "load");
    assert_int_equal(read->end_ns - read->start_ns, ZOE_MS(1000));
    zoe_test_free(trimmed);
}

/* A detail has the time of the thread's previous event, so some here share one with a child. */
static void test_clipped_zone_retains_its_details(void **state) {
    (void)state;
    zoe_script *script = zoe_script_create();
    for (uint32_t thread = 1; thread <= 2; thread++) {
        zoe_script_add_zone(script, thread, "load", ZOE_MS(1), ZOE_MS(1000));
        zoe_script_add_record(script, thread, ZOE_MS(1) + 1, ZOE_RECORD_ZONE_TEXT, nullptr, 0,
                              "first");
        zoe_script_add_record(script, thread, ZOE_MS(200), ZOE_RECORD_ZONE_COLOR, &(uint64_t){7}, 1,
                              nullptr);
        zoe_script_add_record(script, thread, ZOE_MS(700), ZOE_RECORD_ZONE_VALUE, &(uint64_t){9}, 1,
                              nullptr);
        zoe_script_add_record(script, thread, ZOE_MS(995), ZOE_RECORD_ZONE_TEXT, nullptr, 0,
                              "last");
    }
    for (int i = 1; i < 99; i++) {
        zoe_script_add_zone(script, 1, "read", ZOE_MS(10 * i + 5), ZOE_MS(10 * i + 10));
        zoe_script_add_record(script, 1, ZOE_MS(10 * i + 6), ZOE_RECORD_ZONE_TEXT, nullptr, 0,
                              "block");
    }
    const char *path = zoe_script_finish(script);
    for (int start_ms = 2; start_ms < 990; start_ms += 33) {
        char from_text[32], to_text[32];
        snprintf(from_text, sizeof from_text, "%dms", start_ms);
        snprintf(to_text, sizeof to_text, "%dms", start_ms + 7);
        zoe_test_capture *trimmed = run_trim(path, "--from", from_text, to_text);
        char found[2][64] = {0};
        size_t blocks = 0, reads = trimmed->zones.count - 2;
        for (size_t i = 0; i < trimmed->records.count; i++) {
            const zoe_test_typed_event *record = &trimmed->records.items[i];
            char *list = found[record->thread - 1];
            if (strcmp(record->zone, "load") == 0) {
                snprintf(list + strlen(list), 16, "%s%" PRIu64 " ", record->text,
                         record->fields[0]);
            } else {
                assert_string_equal(record->text, "block");
                blocks++;
            }
        }
        assert_string_equal(found[0], "first0 7 9 last0 ");
        assert_string_equal(found[1], found[0]);
        assert_int_equal(blocks, reads);
        zoe_test_free(trimmed);
    }
}

static void test_errors_leave_files_unchanged(void **state) {
    (void)state;
    const char *path = zoe_game_write((zoe_game){.frames = 5});
    const char *out = zoe_test_make_unique_path(".zoe");
    const char *const cases[][4] = {{"--frames", "7:9", out, "has frames 0 to 4\n"},
                                    {"--from", "9", out, "lasts only"},
                                    {"--frames", "1", path, "--force"},
                                    {"--frames", "1", "/dev/full", "No space left"}};
    for (size_t i = 0; i < ZOE_COUNT_OF(cases); i++) {
        zoe_test_output output =
            ZOE_TEST_RUN(ZOE_TEST_TOOL, "trim", path, cases[i][0], cases[i][1], "-o", cases[i][2]);
        assert_int_equal(output.status, 2);
        zoe_assert_contains(output.err, cases[i][3]);
        zoe_test_output_free(&output);
    }
    assert_null(fopen(out, "r"));
    zoe_test_capture *original = zoe_test_load(path);
    assert_int_equal(zoe_test_count_frames(original, ""), 5);
    zoe_test_free(original);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_frame_range_preserves_frame_metrics),
        cmocka_unit_test(test_time_range_clamps_zones_and_selects_spans),
        cmocka_unit_test(test_full_range_preserves_all_content),
        cmocka_unit_test(test_range_without_events_contains_enclosing_zones),
        cmocka_unit_test(test_clipped_zone_retains_its_details),
        cmocka_unit_test(test_errors_leave_files_unchanged),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
