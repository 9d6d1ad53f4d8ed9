/* The OpenGL collector against a fake driver, for the cases that llvmpipe cannot produce. */
#include <pthread.h>
#include <stdlib.h>

#include "fake_gl.h"
#include "gpu/opengl/collisions.h"
#include "tests/support/support.h"

#define US INT64_C(1000)
#define MS (1000 * US)
#define DISJOINT_EXTENSION "GL_EXT_disjoint_timer_query"

static fake_gl driver, other_driver;

static void reset_driver(fake_gl *context, const char *version, const char *extension) {
    *context = (fake_gl){.version = version,
                         .extension = extension,
                         .counter = {.offset = context == &driver ? 987654321 : 55555555555,
                                     .period = 1,
                                     .origin_ns = fake_clock_get_time_ns()},
                         .bits = 64,
                         .latency_ns = 40 * MS};
    fake_gl_make_current(context);
}

static zoe_gl *create_collector(uint32_t max_queries) {
    zoe_gl_desc desc = fake_gl_get_desc();
    desc.max_queries = max_queries;
    return zoe_gl_create(&desc);
}

static int64_t draw_in_zone(zoe_gl *gl, const char *name) {
    ZOE_GL_ZONE_NAMED(gl, name, ZOE_STRLEN);
    return fake_gl_draw(100 * US);
}

static void end_frame(void) {
    fake_clock_advance(16 * MS);
    ZOE_FRAME();
}

static void destroy_and_check_driver(zoe_gl *gl, const fake_gl *context) {
    fake_clock_advance(100 * MS);
    zoe_gl_destroy(gl);
    assert_int_equal(context->error_count, 0);
    assert_int_equal(context->blocking_call_count, 0);
    assert_int_equal(context->query_count, 0);
}

static void a_thousand_frames_never_wait_for_the_gpu(void **state) {
    (void)state;
    static const char *const kinds[][2] = {{"3.3", nullptr},
                                           {"4.6", nullptr},
                                           {"OpenGL ES 2.0", DISJOINT_EXTENSION},
                                           {"OpenGL ES 3.2", DISJOINT_EXTENSION}};
    for (size_t kind = 0; kind < ZOE_COUNT_OF(kinds); kind++) {
        reset_driver(&driver, kinds[kind][0], kinds[kind][1]);
        driver.counter.drift_ppm = 50;
        driver.bits = kind % 2 ? 64 : 30;
        driver.counter.bits = (uint32_t)driver.bits;
        int64_t expected_ns[1000];
        uint64_t first_frame = zoe_frame_number();
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(capture, {
            zoe_gl *gl = create_collector(0);
            for (int i = 0; i < 1000; i++) {
                ZOE_GL_BEGIN(gl, "pass");
                fake_gl_draw(MS);
                expected_ns[i] = draw_in_zone(gl, "draw");
                ZOE_GL_END(gl);
                end_frame();
            }
            destroy_and_check_driver(gl, &driver);
        });
        assert_int_equal(driver.flush_count, 0);
        assert_int_equal(capture->spans.count, 2000);
        for (size_t i = 0; i < 1000; i++) {
            const zoe_test_span *span = &capture->spans.items[2 * i + 1];
            assert_string_equal(span->parent, "pass");
            assert_int_equal(span->frame, first_frame + i);
            assert_int_equal(span->flags, 0);
            assert_in_range(llabs(span->start_ns - expected_ns[i]), 0,
                            ZOE_MIN(span->error_ns, 2 * US));
            assert_int_equal(expected_ns[i] - span->submit_ns, 41 * MS);
            assert_false(zoe_test_get_main_frame(capture, span->frame)->flags &
                         ZOE_FRAME_INCOMPLETE);
        }
        assert_string_equal(capture->spans.items[0].api, kind < 2 ? "OpenGL" : "OpenGL ES");
        assert_string_equal(capture->spans.items[0].device, "Fake GPU");
        zoe_test_free(capture);
    }
}

static void a_slow_clock_read_makes_calibration_back_off(void **state) {
    (void)state;
    uint64_t read_counts[2];
    for (int is_slow = 0; is_slow < 2; is_slow++) {
        reset_driver(&driver, "4.6", nullptr);
        driver.clock_read_ns = is_slow ? 5 * MS : US;
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(capture, {
            zoe_gl *gl = create_collector(0);
            for (int i = 0; i < 1000; i++) {
                draw_in_zone(gl, "draw");
                end_frame();
            }
            destroy_and_check_driver(gl, &driver);
        });
        assert_int_equal(capture->spans.count, 1000);
        read_counts[is_slow] = driver.clock_read_count;
        zoe_test_free(capture);
    }
    /* In 16 s of the fake clock, which makes the counts exact. */
    assert_int_equal(read_counts[0], 67);
    assert_int_equal(read_counts[1], 5);
}

static void a_disjoint_event_marks_the_work_in_flight(void **state) {
    (void)state;
    reset_driver(&driver, "OpenGL ES 3.0", DISJOINT_EXTENSION);
    int64_t expected_ns[20];
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        zoe_gl *gl = create_collector(0);
        for (int i = 0; i < 20; i++) {
            if (i == 10) {
                assert_false(zoe_gl_was_disjoint(gl));
                driver.is_disjoint = true;
                driver.counter.offset += 3 * MS;
            }
            expected_ns[i] = draw_in_zone(gl, "draw");
            end_frame();
        }
        assert_true(zoe_gl_was_disjoint(gl));
        assert_false(zoe_gl_was_disjoint(gl));
        destroy_and_check_driver(gl, &driver);
    });
    for (size_t i = 0; i < 20; i++) {
        const zoe_test_span *span = zoe_test_get_span(capture, "draw", i);
        bool is_in_flight = i >= 7 && i < 10;
        assert_int_equal(span->flags, is_in_flight ? ZOE_SPAN_DISJOINT : 0);
        assert_in_range(llabs(span->start_ns - expected_ns[i]), 0,
                        is_in_flight ? span->error_ns : 10);
    }
    zoe_test_free(capture);
}

static void assert_creation_fails(const char *reason) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        ZOE_ZONE("CPU");
        zoe_gl *gl = create_collector(0);
        assert_null(gl);
        ZOE_GL_ZONE(gl, "GPU");
        zoe_gl_collect(gl);
        zoe_gl_destroy(gl);
    });
    const char *text = zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0)->text;
    zoe_assert_contains(text, "GPU timing is unavailable");
    zoe_assert_contains(text, reason);
    assert_int_equal(zoe_test_count_zones(capture, "CPU"), 1);
    assert_int_equal(driver.error_count, 0);
    zoe_test_free(capture);
}

static void a_context_without_timer_queries_is_diagnosed(void **state) {
    (void)state;
    reset_driver(&driver, "OpenGL ES 3.0", DISJOINT_EXTENSION);
    driver.bits = 0;
    assert_creation_fails("no usable bits");
    reset_driver(&driver, "OpenGL ES 3.0", nullptr);
    assert_creation_fails(DISJOINT_EXTENSION);
    reset_driver(&driver, "2.1", nullptr);
    assert_creation_fails("OpenGL 3.3");
    fake_gl_make_current(nullptr);
    assert_creation_fails("no OpenGL context is current");
}

static void two_contexts_on_one_thread_have_their_own_tracks(void **state) {
    (void)state;
    int64_t expected_ns[10];
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        reset_driver(&driver, "4.6", nullptr);
        zoe_gl *first = create_collector(0);
        reset_driver(&other_driver, "3.3", nullptr);
        zoe_gl *second = create_collector(0);
        for (int i = 0; i < 10; i++) {
            fake_gl_make_current(&driver);
            draw_in_zone(first, "first");
            fake_gl_make_current(&other_driver);
            expected_ns[i] = draw_in_zone(second, "second");
            if (i == 5) {
                draw_in_zone(first, "wrong context");
            }
            end_frame();
        }
        destroy_and_check_driver(second, &other_driver);
        fake_gl_make_current(&driver);
        destroy_and_check_driver(first, &driver);
    });
    assert_int_equal(capture->spans.count, 20);
    for (size_t i = 0; i < 10; i++) {
        assert_string_equal(zoe_test_get_span(capture, "first", i)->track, "context 1");
        assert_string_equal(zoe_test_get_span(capture, "second", i)->track, "context 2");
        assert_in_range(llabs(zoe_test_get_span(capture, "second", i)->start_ns - expected_ns[i]),
                        0, 2);
    }
    const zoe_test_typed_event *diagnostic = zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0);
    assert_string_equal(diagnostic->name, "wrong context");
    zoe_assert_contains(diagnostic->text, "not current");
    assert_int_equal(capture->gpu_losses[0], 1);
    zoe_test_free(capture);
}

static void *draw_on_other_thread(void *gl) {
    ZOE_GL_BEGIN(gl, "not current yet");
    ZOE_GL_END(gl);
    fake_gl_make_current(&driver);
    draw_in_zone(gl, "there");
    return nullptr;
}

static void a_context_keeps_its_track_across_threads(void **state) {
    (void)state;
    reset_driver(&driver, "4.6", nullptr);
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        zoe_gl *gl = create_collector(0);
        draw_in_zone(gl, "here");
        pthread_t thread;
        pthread_create(&thread, nullptr, draw_on_other_thread, gl);
        pthread_join(thread, nullptr);
        draw_in_zone(gl, "here");
        destroy_and_check_driver(gl, &driver);
    });
    const zoe_test_span *spans = capture->spans.items;
    assert_int_equal(capture->spans.count, 3);
    assert_int_equal(spans[0].track_id, spans[1].track_id);
    assert_int_not_equal(spans[0].submit_thread, spans[1].submit_thread);
    assert_int_equal(spans[0].submit_thread, spans[2].submit_thread);
    assert_int_equal(capture->diagnostics[ZOE_DIAGNOSTIC_GPU_USAGE], 1);
    zoe_test_free(capture);
}

static void an_exhausted_pool_counts_its_drops_and_recovers(void **state) {
    (void)state;
    reset_driver(&driver, "4.6", nullptr);
    driver.latency_ns = 0;
    uint64_t first_frame = zoe_frame_number();
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        zoe_gl *gl = create_collector(16);
        for (int frame = 0; frame < 20; frame++) {
            ZOE_GL_BEGIN(gl, "pass");
            for (int i = 0; i < (frame < 10 ? 99 : 7); i++) {
                draw_in_zone(gl, frame < 10 ? "heavy" : "light");
            }
            ZOE_GL_END(gl);
            end_frame();
        }
        assert_int_equal(driver.query_count, 16);
        destroy_and_check_driver(gl, &driver);
    });
    assert_int_equal(zoe_test_count_spans(capture, "pass"), 20);
    assert_int_equal(zoe_test_count_spans(capture, "heavy"), 70);
    assert_int_equal(zoe_test_count_spans(capture, "light"), 70);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_DROPPED], 920);
    assert_true(zoe_test_get_main_frame(capture, first_frame + 9)->flags & ZOE_FRAME_INCOMPLETE);
    assert_false(zoe_test_get_main_frame(capture, first_frame + 10)->flags & ZOE_FRAME_INCOMPLETE);
    zoe_test_free(capture);
}

static void a_long_zone_does_not_delay_its_children(void **state) {
    (void)state;
    reset_driver(&driver, "4.6", nullptr);
    driver.query_buffer = 7;
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        zoe_gl *gl = create_collector(64);
        ZOE_GL_BEGIN(gl, "world");
        ZOE_GL_BEGIN(gl, "level");
        for (int i = 0; i < 100; i++) {
            draw_in_zone(gl, "draw");
            end_frame();
        }
        ZOE_GL_END(gl);
        ZOE_GL_END(gl);
        draw_in_zone(gl, "after");
        destroy_and_check_driver(gl, &driver);
    });
    assert_int_equal(driver.query_buffer, 7);
    assert_int_equal(zoe_test_count_spans(capture, "draw"), 100);
    const zoe_test_span *level = zoe_test_get_span(capture, "level", 0);
    assert_int_equal(level->end_ns - level->start_ns, 1600 * MS);
    assert_int_equal(level->children_ns, 100 * (100 * US));
    assert_string_equal(level->parent, "world");
    assert_int_equal(zoe_test_get_span(capture, "world", 0)->children_ns, 1600 * MS);
    for (size_t i = 0; i < 100; i++) {
        assert_string_equal(zoe_test_get_span(capture, "draw", i)->parent, "level");
        assert_int_equal(zoe_test_get_span(capture, "draw", i)->depth, 2);
    }
    assert_int_equal(zoe_test_get_span(capture, "after", 0)->depth, 0);
    assert_int_equal(capture->gpu_losses[0] + capture->diagnostics[0], 0);
    zoe_test_free(capture);
}

/* The program reuses every query name, as the preload would report, with several frames in
 * flight. */
static void releasing_query_names_never_blocks_and_counts_losses(void **state) {
    (void)state;
    reset_driver(&driver, "4.6", nullptr);
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        zoe_gl *gl = create_collector(0);
        ZOE_GL_BEGIN(gl, "level");
        for (unsigned frame = 0; frame < 20; frame++) {
            ZOE_GL_BEGIN(gl, "pass");
            draw_in_zone(gl, "draw");
            for (unsigned name = 1; frame == 10 && name <= 4200; name++) {
                zoe_gl_release_query(gl, name);
                assert_false(driver.queries[name].is_allocated || zoe_gl_owns_query(gl, name));
                driver.queries[name].is_allocated = true;
            }
            ZOE_GL_END(gl);
            end_frame();
        }
        ZOE_GL_END(gl);
        destroy_and_check_driver(gl, &driver);
    });
    assert_int_equal(capture->spans.count + capture->gpu_losses[ZOE_GPU_LOSS_INVALID], 41);
    /* "level", and both zones of the three frames within the latency of 40 ms. */
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_INVALID], 1 + 2 * 3);
    assert_int_equal(capture->gpu_losses[0], 1 + 2 * 3);
    for (size_t i = 0; i < zoe_test_count_spans(capture, "draw"); i++) {
        const zoe_test_span *span = zoe_test_get_span(capture, "draw", i);
        assert_int_equal(span->end_ns - span->start_ns, 100 * US);
    }
    zoe_test_free(capture);
}

static void unbalanced_zones_are_diagnosed_and_timing_continues(void **state) {
    (void)state;
    reset_driver(&driver, "4.6", nullptr);
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        zoe_gl *gl = create_collector(256);
        draw_in_zone(gl, "ended twice");
        ZOE_GL_END(gl);
        for (int i = 0; i < 200; i++) {
            ZOE_GL_BEGIN(gl, "never ended");
            draw_in_zone(gl, "draw");
            end_frame();
        }
        destroy_and_check_driver(gl, &driver);
    });
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0)->name,
                        "ended twice");
    assert_string_equal(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 1)->name,
                        "never ended");
    assert_int_equal(zoe_test_count_spans(capture, "draw"), 200);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_UNFINISHED], 200);
    zoe_test_free(capture);
}

static void results_are_collected_without_frame_marks(void **state) {
    (void)state;
    reset_driver(&driver, "3.3", nullptr);
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        zoe_gl *gl = create_collector(512);
        for (int i = 0; i < 5000; i++) {
            draw_in_zone(gl, "draw");
            fake_clock_advance(MS);
        }
        destroy_and_check_driver(gl, &driver);
    });
    assert_int_equal(capture->spans.count, 5000);
    zoe_test_free(capture);
}

static void undelivered_spans_are_counted_once(void **state) {
    (void)state;
    reset_driver(&driver, "4.6", nullptr);
    zoe_gl *gl = nullptr;
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        gl = create_collector(0);
        draw_in_zone(gl, "in flight at the stop");
    });
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_UNFINISHED], 1);
    zoe_test_free(capture);

    ZOE_TEST_RECORD_HERE(capture, {
        draw_in_zone(gl, "delivered");
        fake_clock_advance(100 * MS);
        draw_in_zone(gl, "context lost");
        driver.is_lost = true;
        zoe_gl_collect(gl);
        draw_in_zone(gl, "context gone");
        fake_gl_make_current(nullptr);
        zoe_gl_destroy(gl);
    });
    assert_int_equal(capture->spans.count, 1);
    assert_string_equal(capture->spans.items[0].name, "delivered");
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_INVALID], 1);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_UNFINISHED], 1);
    zoe_test_free(capture);
}

static void zones_nest_across_a_pause(void **state) {
    (void)state;
    reset_driver(&driver, "4.6", nullptr);
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        zoe_gl *gl = create_collector(0);
        ZOE_GL_BEGIN(gl, "outer");
        zoe_pause();
        ZOE_GL_BEGIN(gl, "paused");
        zoe_resume();
        draw_in_zone(gl, "inner");
        ZOE_GL_END(gl);
        ZOE_GL_END(gl);
        destroy_and_check_driver(gl, &driver);
    });
    assert_int_equal(capture->spans.count, 2);
    assert_string_equal(zoe_test_get_span(capture, "inner", 0)->parent, "outer");
    assert_int_equal(capture->gpu_losses[0] + capture->diagnostics[0], 0);
    zoe_test_free(capture);
}

int main(void) {
    fake_clock_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thousand_frames_never_wait_for_the_gpu),
        cmocka_unit_test(a_slow_clock_read_makes_calibration_back_off),
        cmocka_unit_test(a_disjoint_event_marks_the_work_in_flight),
        cmocka_unit_test(a_context_without_timer_queries_is_diagnosed),
        cmocka_unit_test(two_contexts_on_one_thread_have_their_own_tracks),
        cmocka_unit_test(a_context_keeps_its_track_across_threads),
        cmocka_unit_test(an_exhausted_pool_counts_its_drops_and_recovers),
        cmocka_unit_test(a_long_zone_does_not_delay_its_children),
        cmocka_unit_test(releasing_query_names_never_blocks_and_counts_losses),
        cmocka_unit_test(unbalanced_zones_are_diagnosed_and_timing_continues),
        cmocka_unit_test(results_are_collected_without_frame_marks),
        cmocka_unit_test(undelivered_spans_are_counted_once),
        cmocka_unit_test(zones_nest_across_a_pause),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
