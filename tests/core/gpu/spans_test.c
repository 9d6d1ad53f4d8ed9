/* Spans, submits and frames through <zoe/gpu.h>. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <zoe/gpu.h>

#include "fake_clock.h"
#include "tests/support/support.h"

#define US INT64_C(1000)
#define MS (1000 * US)

static zoe_gpu_track track;
static zoe_gpu_submit submit;
static uint64_t frame;

/* Opens a frame with one submit, whose window is 20 ms. */
static void open_frame(void) {
    track = zoe_gpu_track_create(
        &(zoe_gpu_track_desc){"queue", ZOE_STRLEN, "API", ZOE_STRLEN, "device", ZOE_STRLEN});
    ZOE_FRAME();
    frame = zoe_frame_number();
    zoe_gpu_submit_begin(&submit);
    fake_clock_advance(20 * MS);
}

static void close_frame(const zoe_gpu_span *spans, size_t count) {
    zoe_gpu_spans(track, ZOE_GPU_CPU_CLOCK, spans, count, 0);
    zoe_gpu_submit_end(&submit);
    ZOE_FRAME();
}

#define CLOSE_FRAME(...)                     \
    do {                                     \
        zoe_gpu_span all[] = {__VA_ARGS__};  \
        close_frame(all, ZOE_COUNT_OF(all)); \
    } while (0)

static zoe_gpu_span make_span(const char *name, uint16_t depth, int64_t start_ns, int64_t end_ns) {
    return (zoe_gpu_span){(uint64_t)(submit.time_ns + start_ns),
                          (uint64_t)(submit.time_ns + end_ns), &submit,
                          zoe_site_named(0, name, ZOE_STRLEN), depth};
}

static zoe_gpu_span make_raw_span(uint64_t begin, uint64_t end) {
    return (zoe_gpu_span){begin, end, &submit, zoe_site_named(0, "bad", ZOE_STRLEN)};
}

static void overlapping_spans_give_busy_time_and_extent(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_frame();
        CLOSE_FRAME(make_span("a", 0, 0, 5 * MS), make_span("b", 0, 3 * MS, 8 * MS),
                    make_span("c", 0, 12 * MS, 13 * MS));
    });
    const zoe_test_span *second = zoe_test_get_span(capture, "b", 0);
    assert_int_equal(second->start_ns, submit.time_ns + 3 * MS);
    assert_int_equal(second->end_ns, submit.time_ns + 8 * MS);
    assert_int_equal(second->depth, 0);
    assert_int_equal(second->frame, frame);
    assert_string_equal(second->track, "queue");
    assert_string_equal(second->api, "API");
    assert_string_equal(second->device, "device");
    const zoe_frame *metrics = zoe_test_get_main_frame(capture, frame);
    assert_int_equal(metrics->gpu_busy_ns, 9 * MS);
    assert_int_equal(zoe_frame_get_gpu_extent_ns(metrics), 13 * MS);
    assert_int_equal(metrics->flags, 0);
    zoe_test_free(capture);
}

static void children_count_once_in_any_order(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_frame();
        CLOSE_FRAME(
            make_span("pass", 0, MS, 11 * MS), make_span("exceeds parent", 1, 10 * MS, 12 * MS),
            make_span("first", 1, 2 * MS, 5 * MS), make_span("leaf", 7, 3 * MS, 4 * MS),
            make_span("overlaps", 1, 4 * MS, 6 * MS), make_span("next", 0, 13 * MS, 14 * MS));
    });
    assert_int_equal(zoe_test_get_span(capture, "pass", 0)->children_ns, 5 * MS);
    assert_int_equal(zoe_test_get_span(capture, "first", 0)->children_ns, MS);
    assert_int_equal(zoe_test_get_span(capture, "leaf", 0)->depth, 2);
    assert_string_equal(zoe_test_get_span(capture, "leaf", 0)->parent, "first");
    assert_string_equal(zoe_test_get_span(capture, "overlaps", 0)->parent, "pass");
    assert_string_equal(zoe_test_get_span(capture, "next", 0)->parent, "");
    zoe_test_free(capture);
}

static void invalid_timestamps_are_counted_and_affect_no_other_span(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_frame();
        uint64_t now = (uint64_t)submit.time_ns + MS;
        CLOSE_FRAME(make_raw_span(now + 10, now), make_span("orphan", 1, MS, 2 * MS),
                    make_raw_span(0, 0), make_raw_span(0, now), make_raw_span(now, 0),
                    make_raw_span(0, 1000), make_raw_span(now, UINT64_MAX),
                    make_raw_span(UINT64_MAX, UINT64_MAX),
                    make_raw_span(now, now + (UINT64_C(1) << 60)),
                    make_span("too long", 0, 0, 21 * MS), make_span("good", 0, 4 * MS, 5 * MS));
    });
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_INVALID], 9);
    assert_int_equal(capture->spans.count, 2);
    assert_int_equal(zoe_test_get_span(capture, "orphan", 0)->depth, 0);
    assert_int_equal(zoe_test_get_span(capture, "good", 0)->start_ns, submit.time_ns + 4 * MS);
    assert_int_equal(zoe_test_get_span(capture, "good", 0)->flags, 0);
    assert_int_equal(zoe_test_get_main_frame(capture, frame)->gpu_busy_ns, 2 * MS);
    assert_int_equal(zoe_frame_get_gpu_extent_ns(zoe_test_get_main_frame(capture, frame)), 4 * MS);
    zoe_test_free(capture);
}

static void a_counter_may_start_at_zero(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_frame();
        zoe_gpu_clock clock = zoe_gpu_clock_create(1000, 0);
        zoe_gpu_clock_pair(clock, 0, submit.time_ns, submit.time_ns);
        zoe_gpu_span span = make_raw_span(0, 5000);
        zoe_gpu_spans(track, clock, &span, 1, 0);
    });
    assert_int_equal(zoe_test_get_span(capture, nullptr, 0)->start_ns, submit.time_ns);
    assert_int_equal(zoe_test_get_span(capture, nullptr, 0)->end_ns, submit.time_ns + 5 * MS);
    zoe_test_free(capture);
}

static void early_spans_move_together_to_their_submit(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_frame();
        CLOSE_FRAME(make_span("early", 0, -10 * US, MS), make_span("next", 0, MS, 2 * MS));
    });
    const zoe_test_span *early = zoe_test_get_span(capture, "early", 0);
    assert_int_equal(early->start_ns, submit.time_ns);
    assert_int_equal(early->flags, ZOE_SPAN_REANCHORED);
    assert_int_equal(zoe_test_get_span(capture, "next", 0)->start_ns, early->end_ns);
    zoe_test_free(capture);
}

static void a_span_with_no_submit_belongs_to_no_frame(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_frame();
        zoe_gpu_span span = make_span("unmatched", 0, MS, 2 * MS);
        char *text = strdup("64 x 1 x 1");
        span.submit = nullptr;
        span.text = text;
        span.text_length = 6;
        close_frame(&span, 1);
        free(text);
    });
    const zoe_test_span *unmatched = zoe_test_get_span(capture, "unmatched", 0);
    assert_int_equal(unmatched->flags, ZOE_SPAN_UNMATCHED);
    assert_int_equal(unmatched->start_ns, submit.time_ns + MS);
    assert_string_equal(unmatched->text, "64 x 1");
    assert_int_equal(zoe_test_get_main_frame(capture, frame)->gpu_spans, 0);
    zoe_test_free(capture);
}

static pthread_barrier_t frame_barrier;
static uint64_t frame_to_render;

static void *render_previous_frames(void *unused) {
    for (int64_t i = 1; i <= 10; i++) {
        pthread_barrier_wait(&frame_barrier);
        zoe_gpu_set_frame(frame_to_render);
        zoe_gpu_submit_begin(&submit);
        fake_clock_advance(16 * MS);
        zoe_gpu_span span = make_span("render", 0, 0, i * MS);
        zoe_gpu_spans(track, ZOE_GPU_CPU_CLOCK, &span, 1, 0);
        zoe_gpu_submit_end(&submit);
        pthread_barrier_wait(&frame_barrier);
    }
    zoe_gpu_set_frame(ZOE_GPU_CURRENT_FRAME);
    frame_to_render = zoe_gpu_frame();
    return unused;
}

static void set_frame_assigns_submits_to_an_earlier_frame(void **) {
    zoe_test_capture *capture;
    pthread_barrier_init(&frame_barrier, nullptr, 2);
    ZOE_TEST_RECORD_HERE(capture, {
        open_frame();
        zoe_gpu_submit_end(&submit);
        pthread_t thread;
        pthread_create(&thread, nullptr, render_previous_frames, nullptr);
        for (int i = 0; i < 10; i++) {
            frame_to_render = zoe_frame_number();
            ZOE_FRAME();
            pthread_barrier_wait(&frame_barrier);
            pthread_barrier_wait(&frame_barrier);
        }
        pthread_join(thread, nullptr);
    });
    assert_int_equal(frame_to_render, frame + 10);
    for (uint64_t i = 0; i < 10; i++) {
        const zoe_frame *metrics = zoe_test_get_main_frame(capture, frame + i);
        assert_int_equal(metrics->gpu_busy_ns, (int64_t)(i + 1) * MS);
        assert_int_equal(metrics->flags & ZOE_FRAME_INCOMPLETE, 0);
    }
    zoe_test_free(capture);
}

static void a_pause_ignores_only_later_submits(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_frame();
        zoe_pause();
        zoe_gpu_submit ignored;
        assert_false(zoe_gpu_submit_begin(&ignored));
        zoe_gpu_span during = make_span("during", 0, 20 * MS, 20 * MS);
        during.submit = &ignored;
        zoe_gpu_lose(track, &ignored, ZOE_GPU_LOST_DROPPED, 1);
        CLOSE_FRAME(make_span("before", 0, 0, MS), during);
        zoe_resume();
    });
    assert_int_equal(capture->spans.count, 1);
    assert_string_equal(capture->spans.items[0].name, "before");
    assert_int_equal(capture->gpu_losses[0], 0);
    zoe_test_free(capture);
}

static void invalid_handles_are_diagnosed(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_frame();
        zoe_gpu_span span = make_span("lost", 0, 0, MS);
        zoe_gpu_clock stale = zoe_gpu_clock_create(1, 64);
        zoe_gpu_clock_destroy(stale);
        assert_int_not_equal(zoe_gpu_clock_create(1, 64), stale);
        zoe_gpu_spans(track, stale, &span, 1, 0);
        zoe_gpu_spans(span.site, ZOE_GPU_CPU_CLOCK, &span, 1, 0);
        zoe_gpu_spans(track, zoe_gpu_clock_create(0, 64), &span, 1, 0);
        span.site = track;
        close_frame(&span, 1);
    });
    assert_int_equal(capture->spans.count, 0);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_INVALID], 4);
    assert_int_equal(capture->diagnostics[ZOE_DIAGNOSTIC_INVALID_HANDLE], 3);
    assert_int_equal(capture->diagnostics[ZOE_DIAGNOSTIC_GPU_USAGE], 1);
    assert_true(zoe_test_get_main_frame(capture, frame)->flags & ZOE_FRAME_INCOMPLETE);
    zoe_test_free(capture);
}

static void write_span_on_flush(void *name) {
    CLOSE_FRAME(make_span(name, 0, 0, MS));
}

static void flushes_run_before_the_stop(void **) {
    static char retained[] = "retained";
    static char removed[] = "removed";
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_frame();
        assert_true(zoe_gpu_flush_add(write_span_on_flush, removed));
        assert_true(zoe_gpu_flush_add(write_span_on_flush, retained));
        zoe_gpu_flush_remove(write_span_on_flush, removed);
    });
    zoe_gpu_flush_remove(write_span_on_flush, retained);
    assert_int_equal(capture->spans.count, 1);
    assert_string_equal(capture->spans.items[0].name, "retained");
    zoe_test_free(capture);
}

int main(void) {
    fake_clock_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(overlapping_spans_give_busy_time_and_extent),
        cmocka_unit_test(children_count_once_in_any_order),
        cmocka_unit_test(invalid_timestamps_are_counted_and_affect_no_other_span),
        cmocka_unit_test(a_counter_may_start_at_zero),
        cmocka_unit_test(early_spans_move_together_to_their_submit),
        cmocka_unit_test(a_span_with_no_submit_belongs_to_no_frame),
        cmocka_unit_test(set_frame_assigns_submits_to_an_earlier_frame),
        cmocka_unit_test(a_pause_ignores_only_later_submits),
        cmocka_unit_test(invalid_handles_are_diagnosed),
        cmocka_unit_test(flushes_run_before_the_stop),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
