/* The clock model, through <zoe/gpu.h>, against simulated GPUs whose actual times are known. */
#include <stdio.h>
#include <stdlib.h>
#include <zoe/gpu.h>

#include "fake_clock.h"
#include "tests/support/support.h"

#define US INT64_C(1000)
#define MS (1000 * US)
#define SECOND (1000 * MS)

typedef struct device {
    fake_counter counter;
    uint32_t reported_bits;
    double reported_period; /* 0 for `counter.period` */
    int64_t deviation_ns;   /* the width of a pair */
    int64_t read_cost_ns;
    int64_t pair_error_ns;
    bool has_no_pairs;

    uint64_t random;
    zoe_gpu_clock clock;
    zoe_gpu_track track;
    uint64_t pairs_read;
} device;

static void open_device(device *gpu) {
    gpu->counter.origin_ns = fake_clock_get_time_ns();
    gpu->random += 1;
    gpu->clock = zoe_gpu_clock_create(
        gpu->reported_period > 0 ? gpu->reported_period : gpu->counter.period, gpu->reported_bits);
    gpu->track = zoe_gpu_track_create(&(zoe_gpu_track_desc){"queue", ZOE_STRLEN});
}

static int64_t get_random_up_to(device *gpu, int64_t limit) {
    return (int64_t)zoe_test_generate_random(&gpu->random, (uint64_t)limit + 1);
}

static void read_pair_if_due(device *gpu) {
    if (gpu->has_no_pairs || !zoe_gpu_clock_due(gpu->clock)) {
        return;
    }
    int64_t read_ns = fake_clock_get_time_ns();
    int64_t earliest_ns = read_ns - get_random_up_to(gpu, gpu->deviation_ns);
    fake_clock_advance(gpu->read_cost_ns);
    zoe_gpu_clock_pair(gpu->clock,
                       fake_counter_read_at(&gpu->counter, read_ns + gpu->pair_error_ns),
                       earliest_ns, earliest_ns + gpu->deviation_ns);
    gpu->pairs_read++;
}

/* The span's `bytes` holds its actual start time. */
static zoe_gpu_span make_span(const device *gpu, const char *name, const zoe_gpu_submit *submit,
                              int64_t start_ns, int64_t duration_ns) {
    return (zoe_gpu_span){.begin = fake_counter_read_at(&gpu->counter, start_ns),
                          .end = fake_counter_read_at(&gpu->counter, start_ns + duration_ns),
                          .submit = submit,
                          .site = zoe_site_named(0, name, ZOE_STRLEN),
                          .bytes = (uint64_t)start_ns};
}

static void run_job(device *gpu, const char *name, int64_t delay_ns, int64_t duration_ns,
                    int64_t total_ns) {
    zoe_gpu_submit submit;
    assert_true(zoe_gpu_submit_begin(&submit));
    zoe_gpu_span span = make_span(gpu, name, &submit, submit.time_ns + delay_ns, duration_ns);
    fake_clock_advance(total_ns);
    int64_t completed_ns = fake_clock_get_time_ns();
    read_pair_if_due(gpu);
    zoe_gpu_spans(gpu->track, gpu->clock, &span, 1, completed_ns);
    zoe_gpu_submit_end(&submit);
}

static void run_frames(device *gpu, const char *name, int count) {
    for (int i = 0; i < count; i++) {
        run_job(gpu, name, 20 * US + get_random_up_to(gpu, MS), 5 * MS, 16 * MS);
    }
}

static int64_t get_start_error_ns(const zoe_test_span *span) {
    return llabs(span->start_ns - (int64_t)span->bytes);
}

static void assert_within_bounds(const zoe_test_capture *capture, size_t expected_count) {
    assert_int_equal(capture->gpu_losses[0], 0);
    assert_int_equal(capture->spans.count, expected_count);
    for (size_t i = 0; i < capture->spans.count; i++) {
        const zoe_test_span *span = &capture->spans.items[i];
        if (get_start_error_ns(span) > span->error_ns || span->start_ns < span->submit_ns) {
            fail_msg("span %zu, '%s', is %lld ns off, with a bound of %lld", i, span->name,
                     (long long)get_start_error_ns(span), (long long)span->error_ns);
        }
    }
}

static void an_hour_of_drift_stays_within_ten_microseconds(void **) {
    device gpu = {{.offset = 123456789, .period = 1, .drift_ppm = 50}, .deviation_ns = 10 * US};
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_device(&gpu);
        for (int i = 0; i < 36000; i++) {
            run_job(&gpu, "work", get_random_up_to(&gpu, 30 * MS), 5 * MS, 100 * MS);
        }
    });
    assert_within_bounds(capture, 36000);
    for (size_t i = 0; i < capture->spans.count; i++) {
        const zoe_test_span *span = &capture->spans.items[i];
        assert_in_range(get_start_error_ns(span), 0, 10 * US);
        assert_int_equal(span->flags, 0);
        assert_in_range(span->error_ns, 1, i < 20 ? 200 * US : 15 * US);
    }
    zoe_test_free(capture);
}

static void wider_pairs_widen_the_bound_and_calibration_continues(void **) {
    device gpu = {{.offset = 5, .period = 1, .drift_ppm = -20}, .deviation_ns = 5 * US};
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_device(&gpu);
        run_frames(&gpu, "before", 600);
        gpu.deviation_ns *= 10;
        gpu.pairs_read = 0;
        run_frames(&gpu, "after", 1200);
    });
    assert_within_bounds(capture, 1800);
    assert_in_range(gpu.pairs_read, 20, 100);
    int64_t before_ns = 0;
    int64_t after_ns = 0;
    for (size_t i = 0; i < 300; i++) {
        before_ns += capture->spans.items[300 + i].error_ns;
        after_ns += capture->spans.items[1500 + i].error_ns;
    }
    assert_true(after_ns > 3 * before_ns);
    zoe_test_free(capture);
}

static void slow_reads_are_requested_less_often(void **) {
    device gpu = {{.offset = 5, .period = 1}, .deviation_ns = US, .read_cost_ns = 4 * MS};
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_device(&gpu);
        run_frames(&gpu, "work", 1000);
    });
    assert_within_bounds(capture, 1000);
    assert_in_range(gpu.pairs_read, 3, 7);
    zoe_test_free(capture);
}

static void wrong_pairs_are_overridden_and_flagged(void **) {
    for (int64_t error_ns = -12 * SECOND; error_ns <= 12 * SECOND; error_ns += 24 * SECOND) {
        device gpu = {{.offset = UINT64_C(1) << 40, .period = 1, .drift_ppm = 30},
                      .deviation_ns = US,
                      .pair_error_ns = error_ns};
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(capture, {
            open_device(&gpu);
            run_frames(&gpu, "wrong pairs", 300);
            gpu.pair_error_ns = 0;
            run_frames(&gpu, "correct pairs", 300);
        });
        assert_within_bounds(capture, 600);
        for (size_t i = 0; i < 300; i++) {
            const zoe_test_span *span = zoe_test_get_span(capture, "wrong pairs", i);
            assert_int_equal(span->flags, ZOE_SPAN_REANCHORED);
            assert_in_range(get_start_error_ns(span), 0, 1100 * US);
        }
        assert_int_equal(capture->spans.items[599].flags, 0);
        assert_in_range(capture->spans.items[599].error_ns, 1, 5 * US);
        assert_in_range(gpu.pairs_read, 20, 70);
        zoe_test_free(capture);
    }
}

static void a_clock_with_no_pairs_is_anchored_by_its_submits(void **) {
    device gpu = {{.offset = 77, .period = 10, .drift_ppm = 200}, .has_no_pairs = true};
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_device(&gpu);
        run_frames(&gpu, "work", 2000);
    });
    assert_within_bounds(capture, 2000);
    assert_in_range(get_start_error_ns(&capture->spans.items[1999]), 0, 1100 * US);
    zoe_test_free(capture);
}

static void counter_wraps_preserve_durations_and_order(void **) {
    /* The counter wraps every 68.7 s, first in the middle of the first span. */
    for (uint32_t reported_bits = 36; reported_bits <= 64; reported_bits += 28) {
        for (int64_t first_wrap_ns = 200 * MS; first_wrap_ns < SECOND; first_wrap_ns += 750 * MS) {
            device gpu = {
                {.offset = (UINT64_C(1) << 36) - (uint64_t)first_wrap_ns, .period = 1, .bits = 36},
                .reported_bits = reported_bits,
                .deviation_ns = 20 * US};
            zoe_test_capture *capture;
            ZOE_TEST_RECORD_HERE(capture, {
                open_device(&gpu);
                for (int i = 0; i < 500; i++) {
                    run_job(&gpu, "work", MS, 400 * MS, 500 * MS);
                }
            });
            assert_within_bounds(capture, 500);
            for (size_t i = 0; i < 500; i++) {
                const zoe_test_span *span = &capture->spans.items[i];
                assert_int_equal(span->end_ns - span->start_ns, 400 * MS);
                assert_in_range(get_start_error_ns(span), 0, 20 * US);
                assert_int_equal(span->flags, 0);
            }
            zoe_test_free(capture);
        }
    }
}

static void span_times_stay_monotonic_across_pairs(void **) {
    device gpu = {{.offset = 9, .period = 1, .drift_ppm = 80}, .deviation_ns = 200 * US};
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_device(&gpu);
        zoe_gpu_submit submit;
        zoe_gpu_submit_begin(&submit);
        fake_clock_advance(20 * MS);
        for (int64_t i = 1; i <= 1000; i++) {
            zoe_gpu_span span =
                make_span(&gpu, "work", &submit, submit.time_ns + i * 4 * MS, 4 * MS);
            fake_clock_advance(4 * MS);
            read_pair_if_due(&gpu);
            zoe_gpu_spans(gpu.track, gpu.clock, &span, 1, 0);
        }
    });
    assert_within_bounds(capture, 1000);
    for (size_t i = 1; i < 1000; i++) {
        assert_true(capture->spans.items[i].start_ns >= capture->spans.items[i - 1].end_ns);
    }
    zoe_test_free(capture);
}

static void work_before_a_discontinuity_uses_the_previous_mapping(void **) {
    device gpu = {{.offset = UINT64_C(1) << 50, .period = 1}, .deviation_ns = US};
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_device(&gpu);
        run_frames(&gpu, "before", 50);
        zoe_gpu_submit submit;
        zoe_gpu_submit_begin(&submit);
        zoe_gpu_span late = make_span(&gpu, "late", &submit, submit.time_ns + 3 * MS, MS);
        fake_clock_advance(5 * MS);
        gpu.counter.offset -= 60 * SECOND;
        run_frames(&gpu, "after", 50);
        zoe_gpu_spans(gpu.track, gpu.clock, &late, 1, 0);
    });
    assert_within_bounds(capture, 101);
    assert_in_range(zoe_test_get_span(capture, "late", 0)->error_ns, 1, 10 * US);
    assert_in_range(zoe_test_get_span(capture, "after", 2)->error_ns, 1, 50 * US);
    zoe_test_free(capture);
}

static void a_wrong_period_is_measured(void **) {
    device gpu = {{.offset = 1000, .period = 41.6667}, .reported_period = 1, .deviation_ns = US};
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        open_device(&gpu);
        run_frames(&gpu, "learning", 10);
        run_frames(&gpu, "learned", 100);
    });
    for (size_t i = 0; i < 100; i++) {
        const zoe_test_span *span = zoe_test_get_span(capture, "learned", i);
        assert_in_range(span->end_ns - span->start_ns, 5 * MS - 5 * US, 5 * MS + 5 * US);
        assert_in_range(get_start_error_ns(span), 0, span->error_ns);
    }
    zoe_test_free(capture);
}

static device make_random_device(uint64_t seed) {
    static const double periods[] = {0.25, 1, 10, 41.6667, 52.0833, 83.333, 1000};
    static const uint32_t widths[] = {30, 32, 36, 48, 63, 64};
    device gpu = {.random = seed * 7919};
    gpu.counter.period = periods[get_random_up_to(&gpu, ZOE_COUNT_OF(periods) - 1)];
    gpu.counter.bits = gpu.reported_bits = widths[get_random_up_to(&gpu, ZOE_COUNT_OF(widths) - 1)];
    gpu.counter.offset = zoe_test_generate_random(&gpu.random, UINT64_MAX);
    gpu.counter.drift_ppm = (double)(get_random_up_to(&gpu, 1600) - 800);
    gpu.has_no_pairs = get_random_up_to(&gpu, 9) == 0;
    return gpu;
}

/* Several submits of several spans, collected together. Returns the number of spans. */
static size_t run_random_batch(device *gpu, const char *name) {
    zoe_gpu_submit submits[3];
    zoe_gpu_span spans[12];
    size_t count = 0;
    int64_t idle_ns = 0;
    for (int64_t i = get_random_up_to(gpu, 2); i >= 0; i--) {
        zoe_gpu_submit_begin(&submits[i]);
        idle_ns = ZOE_MAX(idle_ns, submits[i].time_ns);
        for (int64_t k = get_random_up_to(gpu, 3); k >= 0; k--) {
            int64_t start_ns = idle_ns + get_random_up_to(gpu, 1) * get_random_up_to(gpu, 3 * MS);
            idle_ns = start_ns + get_random_up_to(gpu, 4 * MS);
            spans[count++] = make_span(gpu, name, &submits[i], start_ns, idle_ns - start_ns);
        }
        fake_clock_advance(get_random_up_to(gpu, 5 * MS));
    }
    fake_clock_advance(ZOE_MAX(idle_ns - fake_clock_get_time_ns(), 0) +
                       get_random_up_to(gpu, 1) * get_random_up_to(gpu, 40 * MS));
    if (get_random_up_to(gpu, 30) == 0) {
        fake_clock_advance(get_random_up_to(gpu, 5 * SECOND));
    }
    gpu->deviation_ns = get_random_up_to(gpu, INT64_C(1) << get_random_up_to(gpu, 20));
    read_pair_if_due(gpu);
    zoe_gpu_spans(gpu->track, gpu->clock, spans, count, 0);
    if (get_random_up_to(gpu, 30) == 0) {
        fake_clock_advance(get_random_up_to(gpu, 1000 * SECOND));
    }
    return count;
}

static void actual_times_are_within_the_error_bound(void **) {
    size_t count = 0;
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        for (uint64_t seed = 1; seed <= 300; seed++) {
            char name[32];
            snprintf(name, sizeof name, "seed %d", (int)seed);
            device gpu = make_random_device(seed);
            open_device(&gpu);
            for (int batch = 0; batch < 100; batch++) {
                count += run_random_batch(&gpu, name);
            }
            zoe_gpu_clock_destroy(gpu.clock);
            /* A producer that waited for free blocks would take these jumps in time for a stalled
             * drain. */
            zoe_flush();
        }
    });
    assert_within_bounds(capture, count);
    zoe_test_free(capture);
}

int main(void) {
    fake_clock_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_hour_of_drift_stays_within_ten_microseconds),
        cmocka_unit_test(wider_pairs_widen_the_bound_and_calibration_continues),
        cmocka_unit_test(slow_reads_are_requested_less_often),
        cmocka_unit_test(wrong_pairs_are_overridden_and_flagged),
        cmocka_unit_test(a_clock_with_no_pairs_is_anchored_by_its_submits),
        cmocka_unit_test(counter_wraps_preserve_durations_and_order),
        cmocka_unit_test(span_times_stay_monotonic_across_pairs),
        cmocka_unit_test(work_before_a_discontinuity_uses_the_previous_mapping),
        cmocka_unit_test(a_wrong_period_is_measured),
        cmocka_unit_test(actual_times_are_within_the_error_bound),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
