/* Each allocation and each driver call of the collector fails in turn. The program must continue,
 * every span must be correct, and every missing span must be counted. */
#include "simulation.h"

#define FRAMES 4
#define ZONES_PER_FRAME 5

static uint64_t allocations_until_failure;

static bool should_fail(void) {
    return allocations_until_failure && --allocations_until_failure == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
#define WRAP(name, arguments, ...)                                \
    void *__real_##name(__VA_ARGS__);                             \
    void *__wrap_##name(__VA_ARGS__);                             \
    void *__wrap_##name(__VA_ARGS__) {                            \
        return should_fail() ? nullptr : __real_##name arguments; \
    }
WRAP(zoe_allocate, (size), size_t size)
WRAP(zoe_allocate_zeroed, (count, size), size_t count, size_t size)
WRAP(zoe_reallocate, (memory, size), void *memory, size_t size)
/* NOLINTEND(bugprone-reserved-identifier) */

/* A zone's name is its length in milliseconds. */
static void add_zone(VkCommandBuffer commands) {
    ZOE_VK_ZONE(commands, "1");
    fake_vk_record_work(commands, MS);
}

static void submit_frame(const fixture *gpu, VkFence fence) {
    VkCommandBuffer inner =
        fixture_allocate_commands(gpu, gpu->pools[0], VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    fixture_begin_secondary(inner, FIXTURE_ONE_TIME, false, 0);
    add_zone(inner);
    VkCommandBuffer first = fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME);
    ZOE_VK_BEGIN(first, "3");
    add_zone(first);
    ZOE_VK(vkCmdExecuteCommands, first, 1, (VkCommandBuffer[]){fixture_end_commands(inner)});
    VkCommandBuffer second =
        fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME);
    add_zone(second);
    ZOE_VK_END(second);
    fixture_submit(gpu->queues[0], 1, (VkCommandBuffer[]){fixture_end_commands(first)},
                   VK_NULL_HANDLE);
    fixture_submit(gpu->queues[0], 1, (VkCommandBuffer[]){fixture_end_commands(second)}, fence);

    VkCommandBuffer upload =
        fixture_allocate_commands(gpu, gpu->pools[2], VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    add_zone(fixture_begin_commands(upload, FIXTURE_ONE_TIME));
    fixture_submit(gpu->queues[2], 1, (VkCommandBuffer[]){fixture_end_commands(upload)},
                   VK_NULL_HANDLE);
}

/* Returns whether the countdown reached its failure. */
static bool run_with_failure(uint64_t *countdown, uint64_t failure_index) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        *countdown = failure_index;
        fixture gpu = fixture_open((fixture_options){.queues = 3, .max_queries = 512});
        for (int frame = 0; frame < FRAMES; frame++) {
            uint64_t remaining = *countdown;
            *countdown = 0;
            VkFence fence;
            vkCreateFence(gpu.device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                          nullptr, &fence);
            *countdown = frame < 2 ? remaining : 0;
            submit_frame(&gpu, fence);
            vkDeviceWaitIdle(gpu.device);
            vkDestroyFence(gpu.device, fence, nullptr);
            ZOE_FRAME();
            if (frame == 1) {
                failure_index = *countdown;
            }
        }
        fixture_close(&gpu);
    });
    assert_int_equal(capture->spans.count + capture->gpu_losses[0], FRAMES * ZONES_PER_FRAME);
    for (size_t i = 0; i < capture->spans.count; i++) {
        const zoe_test_span *span = &capture->spans.items[i];
        int64_t expected_ns = (span->name[0] - '0') * MS;
        assert_in_range(span->end_ns - span->start_ns, expected_ns - US, expected_ns + US);
    }
    zoe_test_free(capture);
    return !failure_index;
}

static void fail_each_call(void **state, uint64_t *countdown) {
    uint64_t failure_index = 0;
    do {
        start_simulation(state);
        /* Without memory for its own command buffer, the collector cannot reset queries. */
        fake_vk.allows_unreset = true;
    } while (run_with_failure(countdown, ++failure_index));
    assert_true(failure_index > 30);
}

static void any_allocation_may_fail(void **state) {
    fail_each_call(state, &allocations_until_failure);
}

static void any_driver_call_may_fail(void **state) {
    fail_each_call(state, &fake_vk.calls_until_failure);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(any_driver_call_may_fail),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
