/* Tests the frame aggregator through the index of scripted captures. */
#include <zoe/zoe.h>

#include "tests/support/script.h"

static zoe_test_capture *load_script(zoe_script *script) {
    return zoe_test_load(zoe_script_finish(script));
}

static void add_span(zoe_script *script, uint64_t frame, double submit, double start, double end) {
    zoe_script_add_span(script, &(zoe_test_span){.name = "pass",
                                                 .frame = frame,
                                                 .submit_ns = ZOE_MS(submit),
                                                 .start_ns = ZOE_MS(start),
                                                 .end_ns = ZOE_MS(end)});
}

static void add_wait(zoe_script *script, zoe_wait kind, double start, double end) {
    if (end > start) {
        zoe_script_add_site_zone(script, 1, (zoe_site_info){.name = "wait", .wait = kind},
                                 ZOE_MS(start), ZOE_MS(end));
    }
}

static void add_mark(zoe_script *script, uint32_t type, uint32_t set, uint64_t number,
                     double time) {
    zoe_script_add_record(script, 1, ZOE_MS(time), type, (uint64_t[]){set, number}, 2, nullptr);
}

static void add_periodic_marks(zoe_script *script, int period, int count) {
    for (int i = 1; i <= count; i++) {
        zoe_script_add_frame_mark(script, 1, nullptr, ZOE_MS(i * period));
    }
}

static void marks_make_frames_and_the_first_is_untimed([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    add_periodic_marks(script, 10, 100);
    zoe_test_capture *capture = load_script(script);
    assert_int_equal(capture->frames.count, 100);
    for (uint64_t i = 0; i < 100; i++) {
        const zoe_frame *frame = zoe_test_get_main_frame(capture, i);
        assert_int_equal(frame->flags, i ? 0 : ZOE_FRAME_UNTIMED);
        assert_int_equal(frame->start_ns, ZOE_MS(10 * i));
        assert_int_equal(zoe_frame_get_cpu_ns(frame), ZOE_MS(10));
        assert_int_equal(frame->verdict, ZOE_BOUND_CPU);
    }
    zoe_test_free(capture);
}

static void gpu_busy_time_is_the_union_and_extent_the_range([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    add_periodic_marks(script, 20, 3);
    add_span(script, 1, 28, 42, 43);
    add_span(script, 1, 27, 33, 38);
    add_span(script, 1, 26, 30, 35);
    zoe_test_capture *capture = load_script(script);
    const zoe_frame *frame = zoe_test_get_main_frame(capture, 1);
    assert_int_equal(frame->gpu_spans, 3);
    assert_int_equal(frame->gpu_busy_ns, ZOE_MS(9));
    assert_int_equal(zoe_frame_get_gpu_extent_ns(frame), ZOE_MS(13));
    assert_int_equal(frame->queue_delay_ns, ZOE_MS(4));
    assert_int_equal(zoe_frame_get_latency_ns(frame), ZOE_MS(23));
    assert_int_equal(zoe_test_get_main_frame(capture, 2)->gpu_spans, 0);
    zoe_test_free(capture);
}

static void busy_time_equals_a_naive_count([[maybe_unused]] void **state) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        uint64_t random = seed;
        bool busy[5000] = {false};
        int busy_ms = 0;
        zoe_script *script = zoe_script_create();
        add_periodic_marks(script, 5000, 1);
        for (uint64_t remaining = 20 * seed; remaining; remaining--) {
            int start = (int)zoe_test_generate_random(&random, 4900);
            int end = start + (int)zoe_test_generate_random(&random, 60);
            add_span(script, 0, 0, start, end);
            for (int ms = start; ms < end; ms++) {
                busy_ms += !busy[ms];
                busy[ms] = true;
            }
        }
        zoe_test_capture *capture = load_script(script);
        assert_int_equal(zoe_test_get_main_frame(capture, 0)->gpu_busy_ns, ZOE_MS(busy_ms));
        zoe_test_free(capture);
    }
}

static void each_kind_of_loop_gets_its_verdict([[maybe_unused]] void **state) {
    static const struct {
        double work_wait, gpu_wait, pacing, gpu_busy; /* of a 20 ms frame */
        zoe_bound verdict;
    } loops[] = {
        {0, 0, 0, 5, ZOE_BOUND_CPU},     /* all work */
        {18, 0, 0, 5, ZOE_BOUND_CPU},    /* waits for a worker */
        {0, 17, 0, 19, ZOE_BOUND_GPU},   /* waits for a fence */
        {0, 0, 17, 19, ZOE_BOUND_GPU},   /* the GPU delays the present */
        {0, 15, 0, 0, ZOE_BOUND_GPU},    /* a fence, and no GPU zones */
        {0, 14, 0, 13, ZOE_BOUND_GPU},   /* CPU and GPU run serially */
        {0, 4, 0, 4, ZOE_BOUND_CPU},     /* the same, with more CPU work */
        {0, 0, 14, 17, ZOE_BOUND_GPU},   /* they run serially, and the present waits */
        {0, 0, 14, 14, ZOE_BOUND_PACED}, /* the present outlasts the GPU's work */
        {0, 1, 14, 5, ZOE_BOUND_PACED},  /* vsync in the present */
        {0, 16, 0, 3, ZOE_BOUND_PACED},  /* vsync in the fence */
        {0, 0, 10, 0, ZOE_BOUND_PACED},  /* a limiter */
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(loops); i++) {
        zoe_script *script = zoe_script_create();
        add_periodic_marks(script, 20, 10);
        for (uint64_t frame = 0; frame < 10; frame++) {
            double start = 20.0 * (double)frame;
            double pacing_start = start + 20 - loops[i].pacing;
            add_wait(script, ZOE_WAIT_WORK, start, start + loops[i].work_wait);
            add_wait(script, ZOE_WAIT_GPU, pacing_start - loops[i].gpu_wait, pacing_start);
            add_wait(script, ZOE_WAIT_PACING, pacing_start, start + 20);
            if (loops[i].gpu_busy > 0) {
                add_span(script, frame, start + 1, start + 2, start + 2 + loops[i].gpu_busy);
            }
        }
        zoe_test_capture *capture = load_script(script);
        const zoe_frame *frame = zoe_test_get_main_frame(capture, 5);
        assert_int_equal(zoe_frame_get_cpu_ns(frame),
                         ZOE_MS(20 - loops[i].gpu_wait - loops[i].pacing));
        assert_string_equal(zoe_get_bound_name(frame->verdict),
                            zoe_get_bound_name(loops[i].verdict));
        zoe_test_free(capture);
    }
}

static void a_wait_for_an_earlier_frames_work_is_gpu_bound([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    static const int marks[] = {10, 20, 100, 110};
    for (size_t i = 0; i < ZOE_COUNT_OF(marks); i++) {
        zoe_script_add_frame_mark(script, 1, nullptr, ZOE_MS(marks[i]));
    }
    add_span(script, 1, 12, 19, 99);
    add_wait(script, ZOE_WAIT_PACING, 22, 100);
    add_span(script, 2, 21, 99, 101);
    add_wait(script, ZOE_WAIT_PACING, 102, 110);
    add_span(script, 3, 101, 102, 104);
    zoe_test_capture *capture = load_script(script);
    assert_int_equal(zoe_test_get_main_frame(capture, 2)->verdict, ZOE_BOUND_GPU);
    assert_int_equal(zoe_test_get_main_frame(capture, 3)->verdict, ZOE_BOUND_PACED);
    zoe_test_free(capture);
}

static void missed_refresh_is_attributed_to_the_late_work([[maybe_unused]] void **state) {
    static const struct {
        int time, cpu, gpu;
        zoe_bound verdict;
    } frames[] = {{16, 5, 8, ZOE_BOUND_PACED}, {16, 5, 8, ZOE_BOUND_PACED},
                  {16, 5, 8, ZOE_BOUND_PACED}, {32, 19, 8, ZOE_BOUND_CPU},
                  {16, 5, 8, ZOE_BOUND_PACED}, {32, 5, 19, ZOE_BOUND_GPU},
                  {32, 5, 8, ZOE_BOUND_PACED}};
    zoe_script *script = zoe_script_create();
    int start = 0;
    for (size_t i = 0; i < ZOE_COUNT_OF(frames); start += frames[i++].time) {
        add_wait(script, ZOE_WAIT_PACING, start + frames[i].cpu, start + frames[i].time);
        add_span(script, i, start + 1, start + 2, start + 2 + frames[i].gpu);
        zoe_script_add_frame_mark(script, 1, nullptr, ZOE_MS(start + frames[i].time));
    }
    zoe_test_capture *capture = load_script(script);
    for (size_t i = 0; i < ZOE_COUNT_OF(frames); i++) {
        assert_int_equal(zoe_test_get_main_frame(capture, i)->verdict, frames[i].verdict);
    }
    zoe_test_free(capture);
}

static void a_loop_that_misses_every_refresh_is_not_paced([[maybe_unused]] void **state) {
    static const struct {
        double time, cpu, gpu;
        zoe_bound verdict;
    } phases[] = {
        {33.3, 19, 8, ZOE_BOUND_CPU},   /* from the very start, at 60 Hz */
        {50, 5, 36, ZOE_BOUND_GPU},     /* a third of the rate */
        {25, 19, 8, ZOE_BOUND_PACED},   /* a limiter at 40 */
        {6.94, 2, 2, ZOE_BOUND_PACED},  /* 144 Hz */
        {13.9, 3, 8, ZOE_BOUND_GPU},    /* half of that */
        {33.3, 5, 5, ZOE_BOUND_PACED},  /* a limiter at 30... */
        {33.3, 22, 8, ZOE_BOUND_PACED}, /* ...which heavier frames still meet */
    };
    const size_t length = 12;
    zoe_script *script = zoe_script_create();
    double start = 0;
    for (size_t i = 0; i < length * ZOE_COUNT_OF(phases); start += phases[i++ / length].time) {
        double end = start + phases[i / length].time;
        add_wait(script, ZOE_WAIT_PACING, start + phases[i / length].cpu, end);
        add_span(script, i, start + 1, start + 2, start + 2 + phases[i / length].gpu);
        zoe_script_add_frame_mark(script, 1, nullptr, ZOE_MS(end));
    }
    zoe_test_capture *capture = load_script(script);
    for (size_t i = 0; i < ZOE_COUNT_OF(phases); i++) {
        assert_int_equal(zoe_test_get_main_frame(capture, length * (i + 1) - 1)->verdict,
                         phases[i].verdict);
    }
    zoe_test_free(capture);
}

static void lagging_render_thread_keeps_its_frames_pending([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    add_periodic_marks(script, 100, 40);
    for (uint64_t frame = 0; frame < 30; frame++) {
        int64_t switch_ns = frame ? ZOE_MS(100 * frame + 700) : 0;
        zoe_script_add_record(script, 2, switch_ns, ZOE_RECORD_GPU_FRAME, &(uint64_t){frame + 1}, 1,
                              nullptr);
        for (int64_t pass = 0; pass < 2; pass++) {
            int64_t submit_ns = ZOE_MS(100 * frame + 710) + ZOE_MS(60) * pass;
            zoe_script_add_span(script, &(zoe_test_span){.frame = frame,
                                                         .submit_thread = 2,
                                                         .submit_ns = submit_ns,
                                                         .start_ns = submit_ns,
                                                         .end_ns = submit_ns + ZOE_MS(1)});
        }
    }
    zoe_script_add_record(script, 2, ZOE_MS(3700), ZOE_RECORD_GPU_FRAME, nullptr, 0, nullptr);
    zoe_test_capture *capture = load_script(script);
    for (uint64_t i = 0; i < 40; i++) {
        assert_int_equal(zoe_test_get_main_frame(capture, i)->gpu_spans, i < 30 ? 2 : 0);
        assert_false(zoe_test_get_main_frame(capture, i)->flags & ZOE_FRAME_INCOMPLETE);
    }
    zoe_test_free(capture);
}

static void late_and_lost_spans_leave_a_frame_incomplete([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    add_periodic_marks(script, 100, 50);
    add_span(script, 1, 150, 150, 2000);
    add_span(script, 2, 250, 250, 2500);
    add_span(script, 3, 500, 500, 510);
    zoe_script_add_record(script, 1, ZOE_MS(550), ZOE_RECORD_GPU_LOSS,
                          (uint64_t[]){ZOE_GPU_LOSS_DROPPED, 1, 0, 5 + 1}, 4, nullptr);
    zoe_script_add_record(script, 1, ZOE_MS(4950), ZOE_RECORD_GPU_SUBMIT, (uint64_t[]){99, 49}, 2,
                          nullptr);
    zoe_test_capture *capture = load_script(script);
    for (uint64_t i = 1; i < 50; i++) {
        const zoe_frame *frame = zoe_test_get_main_frame(capture, i);
        assert_int_equal(frame->flags, i == 2 || i == 5 || i == 49 ? ZOE_FRAME_INCOMPLETE : 0);
        assert_int_equal(frame->gpu_spans, i == 1 || i == 3);
    }
    zoe_test_free(capture);
}

static void a_frame_after_unrecorded_marks_is_untimed([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    add_mark(script, ZOE_RECORD_FRAME_MARK, 0, 0, 10);
    add_mark(script, ZOE_RECORD_FRAME_MARK, 0, 1, 20);
    add_mark(script, ZOE_RECORD_FRAME_MARK, 0, 70, 900);
    add_mark(script, ZOE_RECORD_FRAME_MARK, 0, 71, 910);
    zoe_test_capture *capture = load_script(script);
    assert_int_equal(capture->frames.count, 4);
    assert_false(zoe_frame_is_timed(zoe_test_get_main_frame(capture, 70)));
    assert_true(zoe_frame_is_timed(zoe_test_get_main_frame(capture, 71)));
    assert_int_equal(zoe_frame_get_time_ns(zoe_test_get_main_frame(capture, 71)), ZOE_MS(10));
    zoe_test_free(capture);
}

static void largest_frame_number_does_not_begin_frame_0([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    add_mark(script, ZOE_RECORD_FRAME_MARK, 0, UINT64_MAX, 5);
    add_mark(script, ZOE_RECORD_FRAME_MARK, 0, 0, 10);
    zoe_test_capture *capture = load_script(script);
    assert_int_equal(capture->frames.count, 1);
    assert_false(zoe_frame_is_timed(zoe_test_get_main_frame(capture, 0)));
    zoe_test_free(capture);
}

static void frames_of_other_sets_may_have_gaps([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    uint32_t audio = zoe_script_define(script, ZOE_DEFINITION_FRAME_SET, "audio", 0, 0, 0);
    add_periodic_marks(script, 16, 10);
    for (int i = 0; i < 30; i++) {
        add_mark(script, ZOE_RECORD_FRAME_BEGIN, audio, (uint64_t)i, 5 * i);
        add_mark(script, ZOE_RECORD_FRAME_END, audio, (uint64_t)i, 5 * i + 2);
    }
    zoe_test_capture *capture = load_script(script);
    assert_int_equal(zoe_test_count_frames(capture, ""), 10);
    assert_int_equal(zoe_test_count_frames(capture, "audio"), 30);
    for (size_t i = 10; i < capture->frames.count; i++) {
        assert_true(zoe_frame_is_timed(&capture->frames.items[i].frame));
        assert_int_equal(zoe_frame_get_time_ns(&capture->frames.items[i].frame), ZOE_MS(2));
    }
    zoe_test_free(capture);
}

static void exceeding_the_pending_frame_limit_loses_no_frame([[maybe_unused]] void **state) {
    zoe_script *script = zoe_script_create();
    add_span(script, 0, 0, 0, 1);
    for (int64_t i = 1; i <= 200000; i++) {
        zoe_script_add_frame_mark(script, 1, nullptr, 100 * i);
    }
    zoe_test_capture *capture = load_script(script);
    assert_int_equal(capture->frames.count, 200000);
    for (size_t i = 1; i < capture->frames.count; i++) {
        assert_int_equal(capture->frames.items[i].frame.flags, 0);
        assert_int_equal(zoe_frame_get_time_ns(&capture->frames.items[i].frame), 100);
    }
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_make_frames_and_the_first_is_untimed),
        cmocka_unit_test(gpu_busy_time_is_the_union_and_extent_the_range),
        cmocka_unit_test(busy_time_equals_a_naive_count),
        cmocka_unit_test(each_kind_of_loop_gets_its_verdict),
        cmocka_unit_test(a_wait_for_an_earlier_frames_work_is_gpu_bound),
        cmocka_unit_test(missed_refresh_is_attributed_to_the_late_work),
        cmocka_unit_test(a_loop_that_misses_every_refresh_is_not_paced),
        cmocka_unit_test(lagging_render_thread_keeps_its_frames_pending),
        cmocka_unit_test(late_and_lost_spans_leave_a_frame_incomplete),
        cmocka_unit_test(a_frame_after_unrecorded_marks_is_untimed),
        cmocka_unit_test(largest_frame_number_does_not_begin_frame_0),
        cmocka_unit_test(frames_of_other_sets_may_have_gaps),
        cmocka_unit_test(exceeding_the_pending_frame_limit_loses_no_frame),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
