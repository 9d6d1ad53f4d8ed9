/* Records and metadata: zone details, frames, plots, messages, thread names and facts. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "tests/core/client/helpers.h"

static void attach_zone_details([[maybe_unused]] void *unused) {
    ZOE_BEGIN("load");
    ZOE_BEGIN("parse");
    ZOE_VALUE(INT64_MIN);
    ZOE_END();
    ZOE_TEXT("level %d of %s", 3, "\"nine\"\n");
    sleep_ms(70);
    ZOE_COLOR(0xff8000);
    ZOE_END();
}

static void details_attach_to_the_innermost_zone([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(attach_zone_details, nullptr);
    expect_clean(capture);
    const zoe_test_typed_event *value = zoe_test_get_record(capture, ZOE_RECORD_ZONE_VALUE, 0);
    const zoe_test_typed_event *text = zoe_test_get_record(capture, ZOE_RECORD_ZONE_TEXT, 0);
    const zoe_test_typed_event *color = zoe_test_get_record(capture, ZOE_RECORD_ZONE_COLOR, 0);
    assert_string_equal(value->zone, "parse");
    assert_int_equal(value->fields[0], INT64_MIN);
    assert_string_equal(text->zone, "load");
    assert_string_equal(text->text, "level 3 of \"nine\"\n");
    assert_string_equal(color->zone, "load");
    assert_int_equal(color->fields[0], 0xff8000);
    zoe_test_free(capture);
}

static void mark_frames([[maybe_unused]] void *unused) {
    for (uint64_t frame = 0; frame < 10; frame++) {
        assert_int_equal(zoe_frame_number(), frame);
        ZOE_FRAME_NAMED("physics");
        ZOE_FRAME_NAMED("physics");
        ZOE_FRAME_BEGIN("audio");
        ZOE_FRAME_END("audio");
        sleep_ms(1);
        ZOE_FRAME();
    }
}

static void frame_sets_are_independent([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(mark_frames, nullptr);
    expect_clean(capture);
    assert_int_equal(zoe_test_count_frames(capture, ""), 10);
    assert_int_equal(zoe_test_count_frames(capture, "physics"), 20);
    assert_int_equal(zoe_test_count_frames(capture, "audio"), 10);
    assert_false(zoe_frame_is_timed(zoe_test_get_main_frame(capture, 0)));
    for (size_t i = 1; i < capture->frames.count; i++) {
        const zoe_test_frame *frame = &capture->frames.items[i];
        int64_t gap_ns = frame->frame.start_ns - frame[-1].frame.end_ns;
        if (frame->frame.number > 0) {
            assert_true(zoe_frame_is_timed(&frame->frame));
            assert_true(strcmp(frame->set, "audio") == 0 ? gap_ns > 900000 : gap_ns == 0);
        }
    }
    zoe_test_free(capture);
}

static void pause_between_frames([[maybe_unused]] void *unused) {
    for (int frame = 0; frame < 9; frame++) {
        frame / 3 == 1 ? zoe_pause() : zoe_resume();
        ZOE_FRAME();
    }
}

static void a_pause_is_not_one_long_frame([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(pause_between_frames, nullptr);
    assert_int_equal(zoe_test_count_frames(capture, ""), 6);
    assert_false(zoe_frame_is_timed(zoe_test_get_main_frame(capture, 6)));
    assert_true(zoe_frame_is_timed(zoe_test_get_main_frame(capture, 7)));
    zoe_test_free(capture);
}

static void write_plots([[maybe_unused]] void *unused) {
    int evaluations = 0;
    ZOE_PLOT("exact", INT64_MAX - evaluations++);
    ZOE_PLOT_UNIT("speed", -0.25f, "m/s");
    assert_int_equal(evaluations, 1);
}

static void plots_preserve_type_and_unit([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(write_plots, nullptr);
    const zoe_test_typed_event *exact = zoe_test_get_record(capture, ZOE_RECORD_PLOT_INT, 0);
    const zoe_test_typed_event *speed = zoe_test_get_record(capture, ZOE_RECORD_PLOT_DOUBLE, 0);
    assert_string_equal(exact->name, "exact");
    assert_int_equal(exact->fields[ZOE_PLOT_VALUE], INT64_MAX);
    assert_memory_equal(&speed->fields[ZOE_PLOT_VALUE], &(double){-0.25}, sizeof(double));
    const zoe_dictionary *names = &capture->reader->streams.items[0].dictionary;
    uint32_t id = (uint32_t)speed->fields[ZOE_PLOT_ID];
    uint32_t unit = zoe_dictionary_get(names, id, ZOE_DEFINITION_PLOT)->numbers[1];
    assert_string_equal(zoe_dictionary_get(names, unit, ZOE_DEFINITION_TEXT)->text, "m/s");
    zoe_test_free(capture);
}

static void write_messages([[maybe_unused]] void *unused) {
    static char accents[ZOE_MAX_TEXT + 100] = "x";
    for (size_t i = 1; i + 2 < sizeof accents; i += 2) {
        accents[i] = '\xc3';
        accents[i + 1] = '\xa9';
    }
    errno = EDOM;
    ZOE_LOG(ZOE_LEVEL_ERROR, "%d%% done", 50);
    zoe_message(ZOE_LEVEL_DEBUG, "a\0b", 3);
    zoe_message(ZOE_LEVEL_INFO, nullptr, 7);
    ZOE_MESSAGE("%s", accents);
    assert_int_equal(errno, EDOM);
}

static void messages_preserve_bytes_and_truncate_at_utf8_boundaries([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(write_messages, nullptr);
    const zoe_test_typed_event *first = zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 0);
    assert_string_equal(first->text, "50% done");
    assert_int_equal(first->fields[0], ZOE_LEVEL_ERROR);
    assert_int_equal(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 1)->text_size, 3);
    assert_memory_equal(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 1)->text, "a\0b", 3);
    assert_int_equal(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 2)->text_size, 0);
    assert_int_equal(zoe_test_get_record(capture, ZOE_RECORD_MESSAGE, 3)->text_size,
                     ZOE_MAX_TEXT - 1);
    assert_int_equal(capture->diagnostics[ZOE_DIAGNOSTIC_TEXT_TRUNCATED], 1);
    zoe_test_free(capture);
}

static void rename_after_flush(size_t thread_index) {
    ZOE_THREAD_NAME("first name");
    ZOE_BEGIN("job");
    ZOE_END();
    zoe_flush();
    ZOE_THREAD_NAME(thread_index ? "loader" : "audio");
}

static void set_names_and_facts([[maybe_unused]] void *unused) {
    setenv("ZOE_BUILD", "nightly 7", true);
    ZOE_FACT("level", "docks");
    ZOE_FACT("level", "castle");
    assert_false(zoe_is_running());
    run_threads(2, rename_after_flush);
    ZOE_FACT("level", "docks");
}

static void last_thread_name_and_fact_override_earlier_ones([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(set_names_and_facts, nullptr);
    const char *names[] = {zoe_test_get_zone(capture, "job", 0)->thread_name,
                           zoe_test_get_zone(capture, "job", 1)->thread_name};
    bool audio_first = names[0][0] == 'a';
    assert_string_equal(names[!audio_first], "audio");
    assert_string_equal(names[audio_first], "loader");

    const zoe_capture_stream *stream = &capture->reader->streams.items[0];
    const char *level = "";
    for (size_t id = 0; id < stream->dictionary.entries.count; id++) {
        const zoe_definition *entry = &stream->dictionary.entries.items[id];
        level = entry->numbers[0] == ZOE_DEFINITION_FACT ? entry->text : level;
    }
    assert_string_equal(level, "docks");
    assert_string_equal(stream->process.build, "nightly 7");
    assert_int_equal(stream->process.parent_pid, getpid());
    assert_true(stream->process.program[0] && stream->process.host[0] && stream->process.clock[0]);
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(details_attach_to_the_innermost_zone),
        cmocka_unit_test(frame_sets_are_independent),
        cmocka_unit_test(a_pause_is_not_one_long_frame),
        cmocka_unit_test(plots_preserve_type_and_unit),
        cmocka_unit_test(messages_preserve_bytes_and_truncate_at_utf8_boundaries),
        cmocka_unit_test(last_thread_name_and_fact_override_earlier_ones),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
