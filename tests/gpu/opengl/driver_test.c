/* The OpenGL collector on a real driver: llvmpipe, or the machine's GPU under TEST_HARDWARE. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <zoe/opengl.h>

#include "context.h"
#include "core/os/clock.h"
#include "tests/support/support.h"

#define MS ZOE_NS_PER_MS
#define MAX_ATTEMPTS 6

typedef void work_function(test_gl *context, int iteration_count);

static zoe_gl *create_collector(void) {
    zoe_gl *gl = zoe_gl_create(&(zoe_gl_desc){eglGetProcAddress});
    assert_non_null(gl);
    return gl;
}

static void check_errors_and_close(const test_gl *context) {
    assert_int_equal(glGetError(), GL_NO_ERROR);
    assert_int_equal(test_gl_count_debug_errors(), 0);
    test_gl_close(context);
}

/* A software driver's wall time depends on the machine's load, so its work is measured in CPU
 * time. */
static int64_t read_work_clock_ns(void) {
    return getenv("LIBGL_ALWAYS_SOFTWARE") ? (int64_t)clock() * (ZOE_NS_PER_S / CLOCKS_PER_SEC)
                                           : zoe_now_ns();
}

static int64_t measure_work_ns(test_gl *context, work_function *work, int iteration_count) {
    int64_t min_ns = INT64_MAX;
    for (int i = 0; i < 3; i++) {
        int64_t start_ns = read_work_clock_ns();
        work(context, iteration_count);
        glFinish();
        int64_t elapsed_ns = read_work_clock_ns() - start_ns;
        min_ns = ZOE_MIN(min_ns, elapsed_ns);
    }
    return min_ns;
}

static int calibrate_iteration_count(test_gl *context, work_function *work, int64_t target_ns) {
    int iteration_count = 4;
    while (measure_work_ns(context, work, iteration_count) < target_ns) {
        iteration_count *= 2;
    }
    return iteration_count;
}

static bool is_near(int64_t value, int64_t expected) {
    return value > expected * 7 / 10 && value < expected * 13 / 10;
}

/* A software driver shares its cores with other programs, so one undisturbed attempt is enough. */
static void assert_durations_scale(test_gl_api api, work_function *work) {
    static const char *const names[] = {"1", "2", "4"};
    test_gl context = test_gl_open(api);
    int iteration_count = calibrate_iteration_count(&context, work, 10 * MS);
    int64_t times_ns[3][5];
    bool is_proportional = false;
    for (int attempt = 0; attempt < 4 * MAX_ATTEMPTS && !is_proportional; attempt++) {
        int64_t elapsed_ns = 0;
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(capture, {
            zoe_gl *gl = create_collector();
            int64_t start_ns = zoe_now_ns();
            for (int i = 0; i < 15; i++) {
                ZOE_GL_ZONE_NAMED(gl, names[i % 3], 1);
                work(&context, iteration_count << i % 3);
            }
            glFinish();
            elapsed_ns = zoe_now_ns() - start_ns;
            zoe_gl_destroy(gl);
        });
        assert_int_equal(capture->spans.count, 15);
        int64_t total_ns = 0;
        for (size_t i = 0; i < 15; i++) {
            const zoe_test_span *span = zoe_test_get_span(capture, names[i % 3], i / 3);
            assert_int_equal(span->flags, 0);
            times_ns[i % 3][i / 3] = span->end_ns - span->start_ns;
            total_ns += span->end_ns - span->start_ns;
        }
        zoe_test_free(capture);
        assert_true(total_ns <= elapsed_ns);
        for (size_t i = 0; i < 3; i++) {
            qsort(times_ns[i], 5, sizeof(int64_t), zoe_compare_int64);
        }
        is_proportional = is_near(times_ns[1][2], 2 * times_ns[0][2]) &&
                          is_near(times_ns[2][2], 4 * times_ns[0][2]) &&
                          is_near(total_ns, elapsed_ns);
    }
    printf("%s: %.2f, %.2f and %.2f ms\n", glGetString(GL_RENDERER), (double)times_ns[0][2] / 1e6,
           (double)times_ns[1][2] / 1e6, (double)times_ns[2][2] / 1e6);
    assert_true(is_proportional);
    check_errors_and_close(&context);
}

static void draw_durations_scale_with_the_work(void **state) {
    (void)state;
    assert_durations_scale(TEST_GL_CORE, test_gl_draw);
    assert_durations_scale(TEST_GL_ES, test_gl_draw);
}

static void dispatch_durations_scale_with_the_work(void **state) {
    (void)state;
    assert_durations_scale(TEST_GL_CORE, test_gl_compute);
    assert_durations_scale(TEST_GL_ES, test_gl_compute);
}

typedef enum workload {
    BUSY_CPU,
    BUSY_GPU,
    BUSY_WORKER,
    FRAME_LIMITED
} workload;

static void *spin_for_25_ms(void *unused) {
    for (int64_t end_ns = zoe_now_ns() + 25 * MS; zoe_now_ns() < end_ns;) {
    }
    return unused;
}

static void run_frame(test_gl *context, zoe_gl *gl, workload kind, int heavy_iteration_count) {
    if (kind == BUSY_CPU) {
        spin_for_25_ms(nullptr);
    } else if (kind == BUSY_WORKER) {
        pthread_t worker;
        pthread_create(&worker, nullptr, spin_for_25_ms, nullptr);
        ZOE_ZONE_WAIT("wait for the worker", ZOE_WAIT_WORK);
        pthread_join(worker, nullptr);
    }
    ZOE_GL_BEGIN(gl, "draw");
    test_gl_draw(context, kind == BUSY_GPU ? heavy_iteration_count : 1);
    ZOE_GL_END(gl);
    ZOE_BEGIN_WAIT("wait for the GPU", ZOE_WAIT_GPU);
    if (kind == BUSY_GPU || kind == FRAME_LIMITED) {
        glFinish();
    }
    ZOE_NEXT_WAIT("limiter", ZOE_WAIT_PACING);
    if (kind == FRAME_LIMITED) {
        zoe_os_sleep(25 * MS);
    }
    ZOE_END();
    ZOE_FRAME();
}

static void each_kind_of_loop_gets_its_verdict(void **state) {
    (void)state;
    static const zoe_bound expected[] = {[BUSY_CPU] = ZOE_BOUND_CPU,
                                         [BUSY_GPU] = ZOE_BOUND_GPU,
                                         [BUSY_WORKER] = ZOE_BOUND_CPU,
                                         [FRAME_LIMITED] = ZOE_BOUND_PACED};
    test_gl context = test_gl_open(TEST_GL_CORE);
    int heavy_iteration_count = calibrate_iteration_count(&context, test_gl_draw, 30 * MS);
    for (workload kind = BUSY_CPU; kind <= FRAME_LIMITED; kind++) {
        int matching_count = 0;
        for (int attempt = 0; attempt < MAX_ATTEMPTS && matching_count < 7; attempt++) {
            zoe_test_capture *capture;
            ZOE_TEST_RECORD_HERE(capture, {
                zoe_gl *gl = create_collector();
                for (int i = 0; i < 9; i++) {
                    run_frame(&context, gl, kind, heavy_iteration_count);
                }
                zoe_gl_destroy(gl);
            });
            assert_int_equal(capture->frames.count, 9);
            matching_count = 0;
            for (size_t i = 1; i < 9; i++) {
                assert_int_equal(capture->frames.items[i].frame.gpu_spans, 1);
                matching_count += capture->frames.items[i].frame.verdict == expected[kind];
            }
            zoe_test_free(capture);
        }
        assert_in_range(matching_count, 7, 8);
    }
    check_errors_and_close(&context);
}

static void gl_state_errors_and_queries_are_preserved(void **state) {
    (void)state;
    test_gl context = test_gl_open(TEST_GL_COMPATIBILITY);
    GLuint own_query;
    GLuint buffer;
    glGenQueries(1, &own_query);
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_QUERY_BUFFER, buffer);
    glBufferData(GL_QUERY_BUFFER, 64, nullptr, GL_DYNAMIC_READ);
    glDisable(GL_DEBUG_OUTPUT);
    glLineWidth(-1);
    glEnable(GL_DEBUG_OUTPUT);
    glBeginQuery(GL_TIME_ELAPSED, own_query);
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        zoe_gl *gl = create_collector();
        for (int i = 0; i < 5; i++) {
            run_frame(&context, gl, BUSY_GPU, 1);
        }
        zoe_gl_destroy(gl);
    });
    assert_int_equal(capture->spans.count, 5);
    GLint value = 0;
    glGetQueryiv(GL_TIME_ELAPSED, GL_CURRENT_QUERY, &value);
    assert_int_equal(value, own_query);
    glEndQuery(GL_TIME_ELAPSED);
    glGetIntegerv(GL_QUERY_BUFFER_BINDING, &value);
    assert_int_equal(value, buffer);
    assert_int_equal(glGetError(), GL_INVALID_VALUE);
    check_errors_and_close(&context);
    zoe_test_free(capture);
}

static void a_context_that_is_not_current_is_diagnosed(void **state) {
    (void)state;
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        assert_null(zoe_gl_create(&(zoe_gl_desc){eglGetProcAddress}));
        test_gl first = test_gl_open(TEST_GL_CORE);
        zoe_gl *first_gl = zoe_gl_create(&(zoe_gl_desc){eglGetProcAddress, "loader"});
        test_gl second = test_gl_open(TEST_GL_ES);
        zoe_gl *second_gl = create_collector();
        run_frame(&second, second_gl, BUSY_GPU, 1);
        run_frame(&second, first_gl, BUSY_GPU, 1);
        zoe_gl_destroy(second_gl);
        check_errors_and_close(&second);
        test_gl_make_current(&first);
        run_frame(&first, first_gl, BUSY_GPU, 1);
        zoe_gl_destroy(first_gl);
        check_errors_and_close(&first);
    });
    assert_int_equal(capture->spans.count, 2);
    assert_string_equal(capture->spans.items[0].api, "OpenGL ES");
    assert_string_equal(capture->spans.items[1].track, "loader");
    zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0)->text,
                        "no OpenGL context");
    zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 1)->text,
                        "not current");
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draw_durations_scale_with_the_work),
        cmocka_unit_test(dispatch_durations_scale_with_the_work),
        cmocka_unit_test(each_kind_of_loop_gets_its_verdict),
        cmocka_unit_test(gl_state_errors_and_queries_are_preserved),
        cmocka_unit_test(a_context_that_is_not_current_is_diagnosed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
