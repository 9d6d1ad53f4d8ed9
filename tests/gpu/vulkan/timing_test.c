/* Durations and verdicts on a real driver. A software driver shares its cores with other programs,
 * so one undisturbed attempt is enough. */
#include <pthread.h>
#include <stdio.h>
#include <time.h>

#include "core/os/clock.h"
#include "tests/support/support.h"
#include "workload.h"

#define MS ZOE_NS_PER_MS
#define ATTEMPTS 100
#define MAX_ROUNDS 8192 /* maxComputeWorkGroupCount may be only 65,535 */

typedef enum work_kind {
    DRAWS_IN_ONE_PASS,
    PASSES,
    DISPATCHES
} work_kind;

static workload work;

static int open_workload(void **) {
    work = workload_open();
    /* With vkDestroyDevice intercepted, the collector reads the last spans of each recording in
     * zoe_stop. */
    zoe_vk_wrap(vkGetDeviceProcAddr)(work.gpu.device, "vkDestroyDevice");
    zoe_stop();
    return 0;
}

static int close_workload(void **) {
    workload_close(&work);
    return 0;
}

/* Records the first `count` of the zones "1", "2" and "4", which have that multiple of `rounds`. */
static void record_zones(work_kind kind, uint32_t rounds, int count) {
    VkCommandBuffer commands = workload_begin_commands(&work);
    for (int i = 0; i < count; i++) {
        if (kind == DRAWS_IN_ONE_PASS && i == 0) {
            begin_pass(commands, &work.target);
        }
        ZOE_VK_BEGIN_NAMED(commands, &"124"[i], 1);
        if (kind == PASSES) {
            begin_pass(commands, &work.target);
        }
        (kind == DISPATCHES ? workload_dispatch : workload_draw)(&work, rounds << i);
        if (kind == PASSES) {
            vkCmdEndRenderPass(commands);
        }
        ZOE_VK_END(commands);
    }
    if (kind == DRAWS_IN_ONE_PASS) {
        vkCmdEndRenderPass(commands);
    }
    fixture_end_commands(commands);
}

static int64_t measure_submit_ns(void) {
    int64_t start_ns = zoe_now_ns();
    fixture_submit_and_wait(&work.gpu, 1, &work.commands);
    return zoe_now_ns() - start_ns;
}

/* A software driver's work is this process's CPU time, which other programs do not disturb. */
static uint32_t find_round_count(work_kind kind, int64_t target_ns) {
    uint32_t rounds = 1;
    for (int long_run_count = 0; long_run_count < 2 && rounds < MAX_ROUNDS;) {
        record_zones(kind, rounds, 1);
        clock_t start = clock();
        int64_t elapsed_ns = measure_submit_ns();
        if (!getenv("TEST_HARDWARE")) {
            elapsed_ns = (clock() - start) * (ZOE_NS_PER_S / CLOCKS_PER_SEC);
        }
        long_run_count = elapsed_ns >= target_ns ? long_run_count + 1 : 0;
        rounds *= long_run_count ? 1 : 2;
    }
    return rounds;
}

static void assert_durations_scale(work_kind kind) {
    record_zones(kind, find_round_count(kind, 10 * MS), 3);
    double times_ms[3];
    bool is_proportional = false;
    for (int attempt = 0; attempt < ATTEMPTS && !is_proportional; attempt++) {
        int64_t elapsed_ns = 0;
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(capture, elapsed_ns = measure_submit_ns());
        assert_int_equal(capture->spans.count, 3);
        const zoe_test_span *spans = capture->spans.items;
        assert_true(spans[2].end_ns - spans[0].start_ns <= elapsed_ns);
        is_proportional = spans[2].end_ns - spans[0].start_ns > elapsed_ns * 7 / 10;
        for (int i = 0; i < 3; i++) {
            assert_int_equal(spans[i].name[0], "124"[i]);
            assert_int_equal(spans[i].flags, 0);
            times_ms[i] = (double)(spans[i].end_ns - spans[i].start_ns) / MS;
            double ratio = times_ms[i] / times_ms[0] / (1 << i);
            is_proportional = is_proportional && ratio > 0.75 && ratio < 1.25;
        }
        zoe_test_free(capture);
    }
    printf("%.2f, %.2f and %.2f ms\n", times_ms[0], times_ms[1], times_ms[2]);
    assert_true(is_proportional);
}

static void draw_durations_scale_with_work(void **) {
    assert_durations_scale(DRAWS_IN_ONE_PASS);
}

static void pass_durations_scale_with_work(void **) {
    assert_durations_scale(PASSES);
}

static void dispatch_durations_scale_with_work(void **) {
    assert_durations_scale(DISPATCHES);
}

static void *spin_cpu(void *unused) {
    int64_t start_ns = zoe_now_ns();
    while (zoe_now_ns() - start_ns < 25 * MS) {
    }
    return unused;
}

static void *wait_for_worker(void *unused) {
    ZOE_ZONE_WAIT("wait for the worker", ZOE_WAIT_WORK);
    pthread_t worker;
    pthread_create(&worker, nullptr, spin_cpu, nullptr);
    pthread_join(worker, nullptr);
    return unused;
}

static void *limit_frame_rate(void *unused) {
    ZOE_ZONE_WAIT("limiter", ZOE_WAIT_PACING);
    zoe_os_sleep(25 * MS);
    return unused;
}

static void run_frames(void *(*cpu_work)(void *)) {
    for (int frame = 0; frame < 6; frame++) {
        fixture_submit(work.gpu.queues[0], 1, &work.commands, VK_NULL_HANDLE);
        if (cpu_work) {
            cpu_work(nullptr);
        }
        ZOE_BEGIN_WAIT("wait for the GPU", ZOE_WAIT_GPU);
        FIXTURE_CHECK(vkDeviceWaitIdle(work.gpu.device));
        ZOE_END();
        ZOE_FRAME();
    }
}

static void assert_verdict(void *(*cpu_work)(void *), uint32_t rounds, zoe_bound expected) {
    record_zones(DISPATCHES, rounds, 1);
    int match_count = 0;
    for (int attempt = 0; attempt < ATTEMPTS && match_count < 5; attempt++) {
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(capture, run_frames(cpu_work));
        assert_int_equal(capture->spans.count, 6);
        match_count = 0;
        for (size_t i = 1; i < capture->frames.count; i++) {
            match_count += capture->frames.items[i].frame.verdict == expected;
        }
        zoe_test_free(capture);
    }
    assert_int_equal(match_count, 5);
}

static void each_kind_of_loop_gets_its_verdict(void **) {
    assert_verdict(spin_cpu, 1, ZOE_BOUND_CPU);
    assert_verdict(wait_for_worker, 1, ZOE_BOUND_CPU);
    assert_verdict(limit_frame_rate, 1, ZOE_BOUND_PACED);
    assert_verdict(nullptr, find_round_count(DISPATCHES, 15 * MS), ZOE_BOUND_GPU);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draw_durations_scale_with_work),
        cmocka_unit_test(pass_durations_scale_with_work),
        cmocka_unit_test(dispatch_durations_scale_with_work),
        cmocka_unit_test(each_kind_of_loop_gets_its_verdict),
    };
    return cmocka_run_group_tests(tests, open_workload, close_workload);
}
