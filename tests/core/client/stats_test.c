/* Compares the statistics of <zoe/stats.h> with the capture of the same run. */
#include <stdatomic.h>
#include <string.h>
#include <zoe/gpu.h>

#include "tests/core/client/helpers.h"

enum {
    FRAME_COUNT = 60,
    SLOW_FRAME = 41
};

static void nest_zones(int depth) {
    ZOE_ZONE("recurse");
    if (depth) {
        nest_zones(depth - 1);
    }
}

static void run_frame(int frame) {
    zoe_gpu_submit submit;
    ZOE_BEGIN("update");
    nest_zones(3);
    zoe_gpu_submit_begin(&submit);
    uint64_t start = (uint64_t)zoe_now_ns();
    ZOE_NEXT_WAIT("fence", ZOE_WAIT_GPU);
    sleep_ms(frame == SLOW_FRAME ? 400 : 1 + frame % 2);
    ZOE_END();
    zoe_gpu_span spans[] = {
        {start, start + 900000, &submit, zoe_site_named(0, "scene", ZOE_STRLEN)},
        {start, start + 600000, &submit, zoe_site_named(0, "shadows", ZOE_STRLEN), 1},
    };
    zoe_gpu_spans(zoe_gpu_track_create(&(zoe_gpu_track_desc){"graphics", ZOE_STRLEN}),
                  ZOE_GPU_CPU_CLOCK, spans, 2, 0);
    zoe_gpu_submit_end(&submit);
    ZOE_PLOT_UNIT("frame", frame, "count");
    ZOE_FRAME();
}

static int record_frames(void **state) {
    setenv("ZOE_NO_SERVER", "1", true);
    zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_WINDOW, nullptr, 0);
    zoe_stats_worst_frame(nullptr, nullptr, 0);
    ZOE_TEST_RECORD_HERE(
        *state, for (int frame = 0; frame < FRAME_COUNT; frame++) { run_frame(frame); });
    return 0;
}

static int free_capture(void **state) {
    zoe_test_free(*state);
    return 0;
}

static void frames_equal_those_of_the_file(void **state) {
    zoe_frame_stats frames[ZOE_STATS_MAX_FRAMES], last;
    assert_int_equal(zoe_stats_frames(frames, ZOE_STATS_MAX_FRAMES), FRAME_COUNT - 1);
    for (size_t i = 0; i < FRAME_COUNT - 1; i++) {
        const zoe_frame *frame = zoe_test_get_main_frame(*state, i + 1);
        zoe_frame_stats expected = {i + 1,
                                    frame->start_ns,
                                    zoe_frame_get_time_ns(frame),
                                    zoe_frame_get_cpu_ns(frame),
                                    900000,
                                    900000,
                                    frame->queue_delay_ns,
                                    zoe_frame_get_latency_ns(frame),
                                    frame->verdict};
        assert_memory_equal(&frames[i], &expected, sizeof expected);
        assert_int_equal(frame->gpu_busy_ns, 900000);
    }
    assert_int_equal(zoe_stats_frames(&last, 1), 1);
    assert_int_equal(last.number, FRAME_COUNT - 1);
}

static void window_statistics_summarize_the_frames(void **state) {
    int64_t total_ns = 0, max_ns = 0;
    zoe_window_stats window;
    assert_true(zoe_stats_window(&window));
    size_t at_most_median = 0;
    for (size_t number = 1; number < FRAME_COUNT; number++) {
        int64_t time_ns = zoe_frame_get_time_ns(zoe_test_get_main_frame(*state, number));
        total_ns += time_ns;
        max_ns = ZOE_MAX(max_ns, time_ns);
        at_most_median += time_ns <= window.frame.p50_ns + window.frame.p50_ns / 1000;
    }
    assert_int_equal(window.frames, FRAME_COUNT - 1);
    assert_int_equal(window.verdicts[0] + window.verdicts[1] + window.verdicts[2], FRAME_COUNT - 1);
    assert_int_equal(window.frame.max_ns, max_ns);
    assert_in_range(window.frame.mean_ns - total_ns / (FRAME_COUNT - 1), 0, 1);
    assert_in_range(window.frame.low_1_ns, max_ns - max_ns / 1000, max_ns);
    assert_in_range(at_most_median, FRAME_COUNT / 2, FRAME_COUNT - 2);
    assert_int_equal(window.gpu_busy.p99_ns, 900000);
}

static void zones_equal_those_of_the_file(void **state) {
    const zoe_test_capture *capture = *state;
    zoe_zone_stats rows[ZOE_STATS_MAX_ZONES];
    assert_int_equal(zoe_stats_zones(ZOE_ZONES_CPU, ZOE_PERIOD_WINDOW, rows, 32), 3);
    assert_string_equal(rows[0].name, "fence");
    assert_int_equal(rows[0].wait, ZOE_WAIT_GPU);
    for (const zoe_zone_stats *row = rows; row != rows + 3; row++) {
        int64_t total_ns = 0, self_ns = 0;
        for (size_t i = 0; i < row->count; i++) {
            const zoe_test_zone *zone = zoe_test_get_zone(capture, row->name, i);
            total_ns += strcmp(zone->parent, row->name) ? zone->end_ns - zone->start_ns : 0;
            self_ns += zone->end_ns - zone->start_ns - zone->children_ns;
        }
        assert_int_equal(row->count, zoe_test_count_zones(capture, row->name));
        assert_int_equal(row->total_ns, total_ns);
        assert_int_equal(row->self_ns, self_ns);
        assert_int_equal(row->frames, FRAME_COUNT);
    }
    assert_int_equal(zoe_stats_zones(ZOE_ZONES_GPU, ZOE_PERIOD_WINDOW, rows, 32), 2);
    assert_string_equal(rows[1].name, "scene");
    assert_int_equal(rows[1].self_ns, FRAME_COUNT * 300000);
    assert_int_equal(rows[1].total_ns, FRAME_COUNT * 900000);
}

static void plot_statistics_match_the_values([[maybe_unused]] void **state) {
    zoe_plot_stats plot;
    assert_int_equal(zoe_stats_plots(&plot, 1), 1);
    assert_string_equal(plot.name, "frame");
    assert_string_equal(plot.unit, "count");
    assert_int_equal(plot.count, FRAME_COUNT);
    assert_true(plot.min == 0 && plot.max == FRAME_COUNT - 1 && plot.latest == FRAME_COUNT - 1);
    assert_float_equal(plot.mean, (FRAME_COUNT - 1) / 2.0, 1e-4);
}

static void worst_frame_timeline_matches_the_file(void **state) {
    zoe_frame_stats frame;
    zoe_timeline_zone zones[ZOE_STATS_MAX_TIMELINE];
    size_t count = zoe_stats_worst_frame(&frame, zones, ZOE_COUNT_OF(zones));
    assert_int_equal(frame.number, SLOW_FRAME);
    const zoe_test_zone *fence = zoe_test_get_zone(*state, "fence", SLOW_FRAME);
    size_t found = 0;
    for (const zoe_timeline_zone *zone = zones; zone != zones + count; zone++) {
        found += strcmp(zone->name, "fence") == 0 && zone->track == 0 &&
                 zone->start_ns == fence->start_ns - frame.start_ns &&
                 zone->end_ns == fence->end_ns - frame.start_ns;
    }
    assert_int_equal(found, 1);
}

static void reset_clears_the_window_immediately([[maybe_unused]] void **state) {
    zoe_window_stats window;
    zoe_zone_stats row;
    assert_int_equal(zoe_start(nullptr), ZOE_OK);
    run_frame(0);
    run_frame(1);
    zoe_flush();
    assert_true(zoe_stats_window(&window));
    run_frame(2);
    sleep_ms(1);
    zoe_stats_reset();
    assert_false(zoe_stats_window(&window));
    assert_int_equal(zoe_stats_plots(&(zoe_plot_stats){0}, 1), 0);
    sleep_ms(1);
    run_frame(3);
    zoe_flush();
    assert_true(zoe_stats_window(&window));
    assert_int_equal(window.frames, 1);
    assert_int_equal(zoe_stats_zones(ZOE_ZONES_GPU, ZOE_PERIOD_WINDOW, &row, 1), 1);
    assert_int_equal(row.count, 1);
    zoe_stop();
}

static atomic_bool is_finished;
static atomic_int torn_lists;

static void mark_or_read(size_t thread_index) {
    for (int frame = 0; thread_index == 0 && frame < 20000; frame++) {
        ZOE_FRAME();
        frame % 100 ? ZOE_OK : zoe_flush();
    }
    for (is_finished |= thread_index == 0; !is_finished;) {
        zoe_frame_stats frames[ZOE_STATS_MAX_FRAMES];
        for (size_t i = zoe_stats_frames(frames, ZOE_COUNT_OF(frames)); i > 1; i--) {
            torn_lists += frames[i - 1].start_ns != frames[i - 2].start_ns + frames[i - 2].time_ns;
        }
    }
}

static void readers_never_see_a_partial_update([[maybe_unused]] void **state) {
    assert_int_equal(zoe_start(nullptr), ZOE_OK);
    run_threads(3, mark_or_read);
    zoe_stop();
    assert_int_equal(torn_lists, 0);
    zoe_frame_stats frames[ZOE_STATS_MAX_FRAMES];
    assert_int_equal(zoe_stats_frames(frames, ZOE_COUNT_OF(frames)), ZOE_STATS_MAX_FRAMES);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_equal_those_of_the_file),
        cmocka_unit_test(window_statistics_summarize_the_frames),
        cmocka_unit_test(zones_equal_those_of_the_file),
        cmocka_unit_test(plot_statistics_match_the_values),
        cmocka_unit_test(worst_frame_timeline_matches_the_file),
        cmocka_unit_test(reset_clears_the_window_immediately),
        cmocka_unit_test(readers_never_see_a_partial_update),
    };
    return cmocka_run_group_tests(tests, record_frames, free_capture);
}
