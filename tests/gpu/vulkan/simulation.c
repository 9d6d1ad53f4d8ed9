#include "simulation.h"

fake_counter simulated_counter;
fake_vk_work_times actual_times[20000];

static uint64_t read_counter(int64_t ns) {
    return fake_counter_read_at(&simulated_counter, ns);
}

int start_simulation(void **) {
    fake_clock_start();
    simulated_counter = (fake_counter){987654321012, 10, .origin_ns = fake_clock_get_time_ns()};
    fake_vk = (fake_vk_state){read_counter,
                              fake_clock_advance,
                              .period_ns = 10,
                              .calibration = "EXT",
                              .deviation_ns = 1000,
                              .latency_ns = 200 * US,
                              .work_times = actual_times};
    return 0;
}

void submit_work(const fixture *gpu, uint32_t queue, int64_t ns) {
    VkCommandBuffer commands =
        fixture_allocate_commands(gpu, gpu->pools[queue], VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    fixture_begin_commands(commands, FIXTURE_ONE_TIME);
    ZOE_VK_BEGIN(commands, "work");
    fake_vk_record_work(commands, ns);
    ZOE_VK_END(commands);
    fixture_submit(gpu->queues[queue], 1, (VkCommandBuffer[]){fixture_end_commands(commands)},
                   VK_NULL_HANDLE);
}

void run_frame(const fixture *gpu, int64_t work_ns, int64_t frame_ns) {
    submit_work(gpu, 0, work_ns);
    fake_clock_advance(frame_ns);
    ZOE_FRAME();
}

int64_t check_spans_and_get_max_error(const zoe_test_capture *capture) {
    assert_int_equal(capture->spans.count, fake_vk.work_times - actual_times);
    int64_t max_error_ns = 0;
    for (size_t i = 0; i < capture->spans.count; i++) {
        const zoe_test_span *span = &capture->spans.items[i];
        int64_t error_ns = ZOE_MAX(llabs(span->start_ns - actual_times[i].start_ns),
                                   llabs(span->end_ns - actual_times[i].end_ns));
        assert_in_range(error_ns, 0, span->error_ns);
        max_error_ns = ZOE_MAX(max_error_ns, error_ns);
    }
    return max_error_ns;
}
