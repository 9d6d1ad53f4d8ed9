/* Checks a collector against independent measures of the same work, and prints a line of the table
 * for each. With TEST_HARDWARE set, it is skipped unless the device is a real one. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <zoe/zoe.h>

#include "core/os/clock.h"
#include "tests/support/support.h"
#include "workload.h"

#define RUN_COUNT 24
#define SIZING_RUN_COUNT 8
#define MIN_DURATION_NS (8 * ZOE_NS_PER_MS)
/* Results are fetched only after this pause, so that a span is not fitted to the wait for it. */
#define PAUSE_NS (10 * ZOE_NS_PER_MS)
#define TOLERANCE 0.05
#define SAMPLE_FRAMES 40
#define SKIP_EXIT_STATUS 77

typedef struct comparison {
    int64_t span_ns;
    int64_t measured_ns;
    int64_t error_ns;
} comparison;

static workload_info info;

static double get_relative_difference(const comparison *run) {
    return (double)(run->span_ns - run->measured_ns) / (double)run->measured_ns;
}

static int compare_differences(const void *left, const void *right) {
    double a = fabs(get_relative_difference(left));
    double b = fabs(get_relative_difference(right));
    return (a > b) - (a < b);
}

static uint32_t find_size(void) {
    for (uint32_t size = 1; size < UINT32_MAX / 8; size *= 2) {
        /* Preemption only lengthens a run, so every one of several runs must be long enough. */
        int long_run_count = 0;
        for (int64_t measured_ns[WORKLOAD_MEASURES]; long_run_count < SIZING_RUN_COUNT;
             long_run_count++) {
            workload_run(size, measured_ns);
            if (measured_ns[0] < MIN_DURATION_NS) {
                break;
            }
        }
        if (long_run_count == SIZING_RUN_COUNT) {
            return size;
        }
    }
    fail_msg("the work does not grow with its size");
    return 0;
}

/* A software driver shares its cores with other programs, so there the best run counts. */
static bool report_comparison(const char *measure, comparison runs[RUN_COUNT]) {
    qsort(runs, RUN_COUNT, sizeof *runs, compare_differences);
    const comparison *representative = &runs[info.is_software ? 0 : RUN_COUNT / 2];
    bool agrees = fabs(get_relative_difference(representative)) <= TOLERANCE;
    printf("table\t%s\t%s\t%s\t%s\t%.3f ms\t%.3f ms\t%+.1f%%\t%.1f us\t%s\n", info.api,
           info.device_name, info.driver, measure, (double)representative->measured_ns / 1e6,
           (double)representative->span_ns / 1e6, 100 * get_relative_difference(representative),
           (double)representative->error_ns / 1e3, agrees ? "passed" : "FAILED");
    return agrees;
}

static void spans_agree_with_other_measures(void **) {
    int64_t measured_ns[RUN_COUNT][WORKLOAD_MEASURES];
    int64_t completed_ns[RUN_COUNT];
    uint64_t first_frame = 0;
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        workload_start();
        uint32_t size = find_size();
        ZOE_FRAME();
        first_frame = zoe_frame_number();
        for (int run = 0; run < RUN_COUNT; run++) {
            workload_run(size << run % 3, measured_ns[run]);
            completed_ns[run] = zoe_now_ns();
            zoe_os_sleep(PAUSE_NS);
            ZOE_FRAME();
        }
        workload_stop();
    });
    assert_int_equal(capture->diagnostics[0] + capture->gpu_losses[0], 0);
    assert_true(capture->spans.count > RUN_COUNT);
    const zoe_test_span *spans = capture->spans.items + capture->spans.count - RUN_COUNT;

    assert_int_equal(spans[-1].frame, first_frame - 1);

    bool agree = true;
    for (int measure = 0; measure < WORKLOAD_MEASURES && info.measures[measure]; measure++) {
        comparison runs[RUN_COUNT];
        for (int run = 0; run < RUN_COUNT; run++) {
            runs[run] = (comparison){spans[run].end_ns - spans[run].start_ns,
                                     measured_ns[run][measure], spans[run].error_ns};
        }
        agree &= report_comparison(info.measures[measure], runs);
    }
    assert_true(agree);
    for (uint32_t run = 0; run < RUN_COUNT; run++) {
        assert_int_equal(spans[run].frame, first_frame + run);
        assert_int_equal(spans[run].flags, 0);
        assert_in_range(spans[run].end_ns, 0, completed_ns[run] + spans[run].error_ns);
    }
    zoe_test_free(capture);
}

static void each_sample_frame_has_all_its_spans(void **) {
    if (!info.sample) {
        skip();
    }
    zoe_test_capture *capture = zoe_test_record_program(
        (const char *const[]){info.sample, "--headless", "--frames=40", "--size=320x200", nullptr},
        nullptr);
    assert_int_equal(zoe_test_count_frames(capture, nullptr), SAMPLE_FRAMES);
    assert_int_equal(capture->diagnostics[0] + capture->gpu_losses[0], 0);
    for (uint64_t number = 1; number < SAMPLE_FRAMES; number++) {
        size_t spans = 0;
        for (size_t i = 0; i < capture->spans.count; i++) {
            spans += capture->spans.items[i].frame == number;
        }
        assert_int_equal(spans, info.sample_span_count);
        /* Results are fetched within three frames. If shader compilation delays them past the
         * frame's timeout, the frame must be flagged as incomplete. */
        const zoe_frame *frame = zoe_test_get_main_frame(capture, number);
        const zoe_frame *later =
            zoe_test_get_main_frame(capture, ZOE_MIN(number + 3, SAMPLE_FRAMES - 1));
        bool may_time_out = later->end_ns - frame->start_ns >= 2 * ZOE_NS_PER_S;
        if (!may_time_out || !(frame->flags & ZOE_FRAME_INCOMPLETE)) {
            assert_int_equal(frame->gpu_spans, spans);
            assert_int_equal(frame->flags, 0);
        }
    }
    zoe_test_free(capture);
}

int main(void) {
    const char *skip_reason = workload_find_device(&info);
    if (!skip_reason && info.is_software && getenv("TEST_HARDWARE")) {
        skip_reason = "the only driver is a software one";
    }
    if (skip_reason) {
        printf("skipped: %s\n", skip_reason);
        return SKIP_EXIT_STATUS;
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spans_agree_with_other_measures),
        cmocka_unit_test(each_sample_frame_has_all_its_spans),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
