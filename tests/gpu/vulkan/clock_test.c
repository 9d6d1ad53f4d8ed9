/* GPU clocks that differ from the CPU's, on the fake driver. */
#include <stdio.h>

#include "simulation.h"

static zoe_test_capture *record_frames(fixture_options options, int frames, int64_t frame_ns,
                                       void (*before_frame)(int frame)) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open(options);
        uint64_t wait_count = fake_vk.wait_count;
        for (int frame = 0; frame < frames; frame++) {
            if (before_frame) {
                before_frame(frame);
            }
            uint64_t calibration_count = fake_vk.calibration_count;
            run_frame(&gpu, 5 * MS, frame_ns);
            assert_in_range(fake_vk.calibration_count - calibration_count, 0, 3);
        }
        assert_int_equal(fake_vk.wait_count, wait_count);
        fixture_close(&gpu);
    });
    return capture;
}

static void calibration_tracks_an_hour_of_drift(void **state) {
    for (int i = 0; i < 3; i++) {
        start_simulation(state);
        simulated_counter.drift_ppm = 50;
        fake_vk.calibration = i == 1 ? "KHR" : "EXT";
        fake_vk.hides_cpu_clock = i == 2;
        zoe_test_capture *capture = record_frames((fixture_options){0}, 7200, SECOND / 2, nullptr);
        int64_t error_ns = check_spans_and_get_max_error(capture);
        printf("largest error in an hour at 50 ppm: %.2f us\n", (double)error_ns / 1000);
        assert_in_range(error_ns, 0, 10 * US);
        zoe_test_free(capture);
    }
}

/* Only submits and completions correct the clock here, and a completion is detected a frame late.
 */
static void error_bound_holds_without_calibration(void **state) {
    for (int sign = -1; sign <= 1; sign++) {
        start_simulation(state);
        simulated_counter.drift_ppm = 50 * sign;
        fake_vk.calibration = nullptr;
        zoe_test_capture *capture = record_frames((fixture_options){0}, 6000, 16 * MS, nullptr);
        int64_t error_ns = check_spans_and_get_max_error(capture);
        printf("largest error in 96 s at %d ppm, uncalibrated: %.0f us\n", 50 * sign,
               (double)error_ns / 1000);
        assert_in_range(error_ns, 0, sign > 0 ? 16 * MS : MS);
        zoe_test_free(capture);
    }
}

static uint64_t calibrations_before;

static void increase_deviation(int frame) {
    if (frame == 1000) {
        fake_vk.deviation_ns *= 10;
        calibrations_before = fake_vk.calibration_count;
    }
}

static void a_larger_deviation_widens_the_bound(void **) {
    fake_vk.deviation_ns = 5 * US;
    zoe_test_capture *capture =
        record_frames((fixture_options){0}, 5000, 16 * MS, increase_deviation);
    check_spans_and_get_max_error(capture);
    assert_true(fake_vk.calibration_count > calibrations_before + 10);
    assert_true(capture->spans.items[4999].error_ns > 3 * capture->spans.items[990].error_ns);
    zoe_test_free(capture);
}

static void a_gpu_several_frames_behind_is_never_waited_for(void **) {
    fake_vk.latency_ns = 70 * MS;
    zoe_test_capture *capture = record_frames((fixture_options){0}, 1000, 16 * MS, nullptr);
    assert_in_range(check_spans_and_get_max_error(capture), 0, 10 * US);
    for (size_t i = 0; i < 1000; i++) {
        const zoe_frame *frame = &capture->frames.items[i].frame;
        assert_int_equal(capture->spans.items[i].frame, frame->number);
        assert_in_range(frame->queue_delay_ns, 70 * MS - 10 * US, 70 * MS + 10 * US);
    }
    zoe_test_free(capture);
}

static void a_wrong_calibration_is_overridden_by_submit_times(void **) {
    fake_vk.calibration_error_ns = 12 * SECOND;
    zoe_test_capture *capture = record_frames((fixture_options){0}, 200, 16 * MS, nullptr);
    assert_in_range(check_spans_and_get_max_error(capture), 0, MS);
    for (size_t i = 0; i < capture->spans.count; i++) {
        assert_int_equal(capture->spans.items[i].flags, ZOE_SPAN_REANCHORED);
    }
    zoe_test_free(capture);
}

static void a_narrow_counter_wraps_inside_spans(void **state) {
    for (uint32_t claimed = 36; claimed <= 64; claimed += 28) {
        start_simulation(state);
        simulated_counter.bits = 36;
        simulated_counter.period = fake_vk.period_ns = 1;
        simulated_counter.offset = (UINT64_C(1) << 36) - (uint64_t)(SECOND + 3 * MS);
        fake_vk.bits = claimed;
        zoe_test_capture *capture = record_frames((fixture_options){0}, 2200, 100 * MS, nullptr);
        assert_in_range(check_spans_and_get_max_error(capture), 0, 10 * US);
        assert_true(fake_vk.get_ticks(actual_times[10].end_ns) <
                    fake_vk.get_ticks(actual_times[10].start_ns));
        for (size_t i = 0; i < capture->spans.count; i++) {
            const zoe_test_span *span = &capture->spans.items[i];
            assert_in_range(span->end_ns - span->start_ns, 5 * MS - 100, 5 * MS + 100);
        }
        zoe_test_free(capture);
    }
}

/* Frame 2 is reversed, frame 4 is zero and frame 6 is huge. */
static uint64_t corrupt_timestamp(uint64_t index, uint64_t ticks) {
    return index == 5 ? ticks - 600000 : index / 2 == 4 ? 0 : index == 13 ? ticks << 20 : ticks;
}

static void invalid_timestamps_are_counted_and_discarded(void **) {
    fake_vk.modify_timestamp = corrupt_timestamp;
    zoe_test_capture *capture = record_frames((fixture_options){0}, 10, 16 * MS, nullptr);
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_INVALID], 3);
    assert_int_equal(capture->gpu_losses[0], 3);
    assert_int_equal(capture->spans.count, 7);
    for (size_t i = 0; i < 7; i++) {
        const zoe_test_span *span = &capture->spans.items[i];
        uint64_t frame = span->frame - capture->frames.items[0].frame.number;
        assert_in_range(llabs(span->end_ns - actual_times[frame].end_ns), 0, 10 * US);
    }
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calibration_tracks_an_hour_of_drift),
        cmocka_unit_test(error_bound_holds_without_calibration),
        SIMULATED_TEST(a_larger_deviation_widens_the_bound),
        SIMULATED_TEST(a_gpu_several_frames_behind_is_never_waited_for),
        SIMULATED_TEST(a_wrong_calibration_is_overridden_by_submit_times),
        cmocka_unit_test(a_narrow_counter_wraps_inside_spans),
        SIMULATED_TEST(invalid_timestamps_are_counted_and_discarded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
