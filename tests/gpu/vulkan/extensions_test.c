/* Rules for features that lavapipe lacks or does not enforce, on the fake driver. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "gpu/vulkan/newer_types.h"
#include "simulation.h"

#define UNKNOWN_TYPE ((VkStructureType)1000999000)

static VkCommandBuffer add_zone(VkCommandBuffer commands, const char *name) {
    ZOE_VK_BEGIN_NAMED(commands, name, ZOE_STRLEN);
    ZOE_VK_END(commands);
    return commands;
}

ZOE_VK_DECLARE_PFN(void, vkCmdEndRendering2EXT, VkCommandBuffer, const VkRenderingEndInfoKHR *)
ZOE_VK_DECLARE_PFN(void, vkCmdBeginPerTileExecutionQCOM, VkCommandBuffer,
                   const VkPerTileBeginInfoQCOM *)
ZOE_VK_DECLARE_PFN(void, vkCmdEndPerTileExecutionQCOM, VkCommandBuffer,
                   const VkPerTileEndInfoQCOM *)
/* fake_vk_record_work, as an action command that the collector does not know. */
ZOE_VK_DECLARE_PFN(void, vkCmdWorkFAKE, VkCommandBuffer, int64_t)

#define LOAD_WRAPPED(gpu, name) ((PFN_##name)zoe_vk_wrap(vkGetDeviceProcAddr)((gpu)->device, #name))

static void record_known_action(const fixture *gpu, VkCommandBuffer commands, int64_t duration_ns) {
    LOAD_WRAPPED(gpu, vkCmdFillBuffer)(commands, VK_NULL_HANDLE, 0, (VkDeviceSize)duration_ns, 0);
}

static void submit_to_group(const fixture *gpu, uint32_t mask, bool behind_unknown) {
    VkCommandBuffer commands = fixture_end_commands(
        add_zone(fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME), "zone"));
    VkDeviceGroupSubmitInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                                     .commandBufferCount = 1, .pCommandBufferDeviceMasks = &mask};
    VkDeviceGroupSubmitInfo unknown = {UNKNOWN_TYPE, &group};
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, behind_unknown ? &unknown : &group,
                          .commandBufferCount = 1, .pCommandBuffers = &commands};
    FIXTURE_CHECK(ZOE_VK(vkQueueSubmit, gpu->queues[0], 1, &batch, VK_NULL_HANDLE));
}

static void assert_counts_and_free(zoe_test_capture *capture, size_t spans, size_t lost,
                                   const char *diagnostic) {
    assert_int_equal(capture->spans.count, spans);
    assert_int_equal(capture->gpu_losses[0], lost);
    if (diagnostic) {
        zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0)->text,
                            diagnostic);
    } else {
        assert_int_equal(capture->diagnostics[0], 0);
    }
    zoe_test_free(capture);
}

static void device_group_masks_are_preserved(void **) {
    VkDeviceGroupDeviceCreateInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO,
                                           .physicalDeviceCount = 2};
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.extension = &group});
        submit_to_group(&gpu, 2, false);
        fixture_close(&gpu);
    });
    assert_int_equal(fake_vk.last_device_mask, 2);
    assert_counts_and_free(capture, 0, 1, nullptr);
}

static void unknown_chain_structures_drop_no_zone(void **) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + page, page, PROT_NONE), 0);
    void *guard_page = pages + page;
    VkBaseOutStructure *last_in_memory = (VkBaseOutStructure *)guard_page - 1;
    last_in_memory->sType = UNKNOWN_TYPE;
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.queues = 3, .extension = last_in_memory});
        submit_work(&gpu, 2, MS);
        submit_to_group(&gpu, 1, true);
        fixture_close(&gpu);
    });
    munmap(pages, 2 * page);
    assert_counts_and_free(capture, 2, 0, nullptr);
}

static void a_sparse_only_queue_gets_no_timestamp(void **) {
    fake_vk.has_sparse_family = true;
    fake_vk.calibration = nullptr;
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.queues = 4});
        submit_work(&gpu, 0, MS);
        fixture_close(&gpu);
    });
    assert_counts_and_free(capture, 1, 0, nullptr);
}

static void a_pass_stays_suspended_across_an_empty_buffer(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){0});
        VkCommandBuffer secondary =
            fixture_allocate_commands(&gpu, gpu.pools[0], VK_COMMAND_BUFFER_LEVEL_SECONDARY);
        fixture_begin_secondary(secondary, FIXTURE_SIMULTANEOUS, false, 0);
        fixture_end_commands(add_zone(secondary, "twice"));
        VkCommandBuffer buffers[4];
        for (int i = 0; i < 4; i++) {
            buffers[i] = fixture_begin_commands(fixture_allocate_primary(&gpu), FIXTURE_ONE_TIME);
        }
        ZOE_VK(vkCmdExecuteCommands, buffers[0], 1, &secondary);
        fixture_begin_rendering(buffers[1], 0, VK_RENDERING_SUSPENDING_BIT);
        ZOE_VK(vkCmdEndRendering, buffers[1]);
        fixture_begin_rendering(buffers[3], 0, VK_RENDERING_RESUMING_BIT);
        ZOE_VK(vkCmdEndRendering, buffers[3]);
        ZOE_VK(vkCmdExecuteCommands, buffers[3], 1, &secondary);
        for (int i = 0; i < 4; i++) {
            fixture_end_commands(buffers[i]);
        }
        fixture_submit_and_wait(&gpu, 4, buffers);
        fixture_close(&gpu);
    });
    assert_counts_and_free(capture, 2, 0, nullptr);
}

static VkCommandBuffer record_part(VkCommandBuffer commands, const char *name,
                                   VkRenderingFlags flags) {
    ZOE_VK_BEGIN_NAMED(fixture_begin_commands(commands, FIXTURE_ONE_TIME), name, ZOE_STRLEN);
    fixture_begin_rendering(commands, 0, flags);
    fake_vk_record_work(commands, MS);
    ZOE_VK(vkCmdEndRendering, commands);
    ZOE_VK_END(commands);
    return fixture_end_commands(commands);
}

static void assert_duration(const zoe_test_capture *capture, const char *name, int64_t ns) {
    const zoe_test_span *span = zoe_test_get_span(capture, name, 0);
    assert_in_range(span->end_ns - span->start_ns, ns - US, ns + US);
}

/* The parts are recorded out of order, among buffers that start with work or hold none. */
static void record_through_wrappers(const fixture *gpu) {
    assert_non_null(LOAD_WRAPPED(gpu, vkBeginCommandBuffer));
    VkCommandBuffer buffers[7];
    buffers[0] = record_part(fixture_allocate_primary(gpu), "first", VK_RENDERING_SUSPENDING_BIT);
    buffers[2] = record_part(fixture_allocate_primary(gpu), "last", VK_RENDERING_RESUMING_BIT);
    buffers[1] = fixture_end_commands(add_zone(
        fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME), "between"));

    ZOE_VK_BEGIN(buffers[3] =
                     fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME),
                 "compute");
    record_known_action(gpu, buffers[3], 2 * MS);
    ZOE_VK_END(buffers[3]);
    record_known_action(gpu, buffers[3], 10 * MS);
    ZOE_VK_BEGIN(buffers[4] =
                     fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME),
                 "around");
    VkCommandBuffer inner[2];
    for (int i = 0; i < 2; i++) {
        inner[i] = fixture_allocate_commands(gpu, gpu->pools[0], VK_COMMAND_BUFFER_LEVEL_SECONDARY);
        fixture_begin_secondary(inner[i], 0, false, 0);
    }
    record_known_action(gpu, inner[0], 3 * MS);
    ZOE_VK_BEGIN(inner[1], "from a secondary");
    buffers[5] = fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME);
    ZOE_VK(vkCmdExecuteCommands, buffers[5], 2,
           ((VkCommandBuffer[]){fixture_end_commands(inner[0]), fixture_end_commands(inner[1])}));
    record_known_action(gpu, buffers[5], 4 * MS);
    ZOE_VK_END(buffers[6] =
                   fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME));
    ZOE_VK_END(buffers[6]);
    for (int i = 3; i < 7; i++) {
        fixture_end_commands(buffers[i]);
    }
    fixture_submit_and_wait(gpu, 7, buffers);
}

static void ignore_call(void) {
}

static PFN_vkVoidFunction get_placeholder(VkDevice, const char *) {
    return ignore_call;
}

/* Loads each command of the Vulkan headers. An action with no wrapper would make zones drop. */
static void load_all_commands(const fixture *gpu) {
    PFN_vkGetDeviceProcAddr get = zoe_vk_wrap(get_placeholder);
    FILE *header = fopen(VULKAN_CORE_HEADER, "r");
    assert_non_null(header);
    bool has_wrapped_dispatch = false;
    for (char line[1024], name[128]; fgets(line, sizeof line, header);) {
        const char *type = strstr(line, "*PFN_vkCmd");
        if (type && sscanf(type, "*PFN_%127[^)]", name) == 1) {
            bool is_wrapped = get(gpu->device, name) != ignore_call;
            has_wrapped_dispatch |= is_wrapped && strcmp(name, "vkCmdDispatch") == 0;
        }
    }
    fclose(header);
    assert_true(has_wrapped_dispatch);
}

static void wrappers_time_any_zone_around_a_suspended_pass(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){0});
        load_all_commands(&gpu);
        record_through_wrappers(&gpu);
        fixture_close(&gpu);
    });
    assert_duration(capture, "first", MS);
    assert_duration(capture, "last", MS);
    assert_duration(capture, "compute", 2 * MS);
    assert_duration(capture, "around", 7 * MS);
    assert_duration(capture, "from a secondary", 4 * MS);
    assert_counts_and_free(capture, 6, 0, nullptr);
}

/* The unknown command is loaded only after the first zone has begun. */
static void record_unknown_actions(const fixture *gpu, bool ends_with_known_action) {
    assert_non_null(LOAD_WRAPPED(gpu, vkBeginCommandBuffer));
    VkCommandBuffer buffers[4];
    buffers[0] = record_part(fixture_allocate_primary(gpu), "first", VK_RENDERING_SUSPENDING_BIT);
    for (int i = 2; i < 4; i++) {
        buffers[i] = fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME);
        ZOE_VK_BEGIN(buffers[i], "at the start");
        LOAD_WRAPPED(gpu, vkCmdWorkFAKE)(buffers[i], 2 * MS);
        if (ends_with_known_action) {
            record_known_action(gpu, buffers[i], MS);
        }
        ZOE_VK_END(buffers[i]);
    }
    record_known_action(gpu, buffers[3], MS);
    ZOE_VK_BEGIN(buffers[3], "after a known action");
    LOAD_WRAPPED(gpu, vkCmdWorkFAKE)(buffers[3], 3 * MS);
    ZOE_VK_END(buffers[3]);
    fixture_end_commands(buffers[2]);
    fixture_end_commands(buffers[3]);
    buffers[1] = record_part(fixture_allocate_primary(gpu), "last", VK_RENDERING_RESUMING_BIT);
    fixture_submit_and_wait(gpu, 4, buffers);
}

static void an_unknown_action_drops_only_zones_that_it_could_falsify(void **state) {
    for (int ends_with_known_action = 0; ends_with_known_action < 2; ends_with_known_action++) {
        start_simulation(state);
        zoe_test_capture *capture;
        ZOE_TEST_RECORD_HERE(capture, {
            fixture gpu = fixture_open((fixture_options){0});
            record_unknown_actions(&gpu, ends_with_known_action);
            fixture_close(&gpu);
        });
        assert_duration(capture, "first", MS);
        assert_duration(capture, "last", MS);
        assert_duration(capture, "after a known action", 3 * MS);
        assert_counts_and_free(capture, 3, 2, "a Vulkan command that has no wrapper");
    }
}

static void a_mispredicted_resumption_drops_the_zones_of_one_buffer(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){0});
        record_part(fixture_allocate_primary(&gpu), "never run", VK_RENDERING_SUSPENDING_BIT);
        submit_work(&gpu, 0, MS);
        submit_work(&gpu, 0, MS);
        fixture_close(&gpu);
    });
    assert_duration(capture, "work", MS);
    assert_counts_and_free(capture, 1, 1, "zoe_vk_wrap");
}

static void a_zone_before_an_unpredicted_resumption_is_reported(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){0});
        record_part(fixture_allocate_primary(&gpu), "early", VK_RENDERING_RESUMING_BIT);
        fixture_close(&gpu);
    });
    assert_counts_and_free(capture, 0, 0, "resumed a render pass");
}

static void end_rendering2_ends_a_pass(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){0});
        VkCommandBuffer commands =
            fixture_begin_commands(fixture_allocate_primary(&gpu), FIXTURE_ONE_TIME);
        ZOE_VK_BEGIN(commands, "pass");
        fixture_begin_rendering(commands, 0, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
        LOAD_WRAPPED(&gpu, vkCmdEndRendering2EXT)(commands, nullptr);
        ZOE_VK_END(commands);
        fixture_submit_and_wait(&gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
        fixture_close(&gpu);
    });
    assert_counts_and_free(capture, 1, 0, nullptr);
}

static void per_tile_execution_gets_no_timestamp(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){0});
        VkCommandBuffer commands =
            fixture_begin_commands(fixture_allocate_primary(&gpu), FIXTURE_ONE_TIME);
        fixture_begin_rendering(commands, 0, 0);
        ZOE_VK_BEGIN(commands, "around");
        LOAD_WRAPPED(&gpu, vkCmdBeginPerTileExecutionQCOM)(commands, nullptr);
        add_zone(commands, "inside");
        LOAD_WRAPPED(&gpu, vkCmdEndPerTileExecutionQCOM)(commands, nullptr);
        ZOE_VK_END(commands);
        ZOE_VK(vkCmdEndRendering, commands);
        fixture_submit_and_wait(&gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
        fixture_close(&gpu);
    });
    assert_counts_and_free(capture, 1, 1, "each tile");
}

static void a_secondary_only_pass_gets_no_label(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.debug_labels = true});
        VkCommandBuffer commands =
            fixture_begin_commands(fixture_allocate_primary(&gpu), FIXTURE_ONE_TIME);
        ZOE_VK_BEGIN(commands, "around");
        fixture_begin_rendering(commands, 0, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
        add_zone(commands, "inside");
        ZOE_VK_BEGIN(commands, "ends outside");
        assert_int_equal(fake_vk.labels_ended, 0);
        ZOE_VK(vkCmdEndRendering, commands);
        ZOE_VK_END(commands);
        ZOE_VK_END(commands);
        fixture_submit_and_wait(&gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
        fixture_close(&gpu);
    });
    assert_int_equal(fake_vk.labels_begun, 1);
    assert_int_equal(fake_vk.labels_ended, 1);
    assert_counts_and_free(capture, 1, 2, "only secondary");
}

static void host_readback_ignores_an_unwritten_query(void **) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){.queues = 3});
        VkCommandBuffer upload =
            fixture_allocate_commands(&gpu, gpu.pools[2], VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        add_zone(fixture_begin_commands(upload, 0), "once");
        for (int run = 0; run < 2; run++) {
            fixture_submit(gpu.queues[2], 1, (VkCommandBuffer[]){fixture_end_commands(upload)},
                           VK_NULL_HANDLE);
            vkDeviceWaitIdle(gpu.device);
            vkBeginCommandBuffer(
                upload, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO});
        }
        fixture_close(&gpu);
    });
    assert_counts_and_free(capture, 1, 1, "ran without");
}

static void ten_thousand_buffers_fit_by_default(void **) {
    static VkCommandBuffer buffers[10000];
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open((fixture_options){0});
        for (size_t i = 0; i < ZOE_COUNT_OF(buffers); i++) {
            buffers[i] = fixture_end_commands(
                add_zone(fixture_begin_commands(fixture_allocate_primary(&gpu), 0), "zone"));
        }
        fixture_submit_and_wait(&gpu, ZOE_COUNT_OF(buffers), buffers);
        fixture_close(&gpu);
    });
    assert_counts_and_free(capture, ZOE_COUNT_OF(buffers), 0, nullptr);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SIMULATED_TEST(device_group_masks_are_preserved),
        SIMULATED_TEST(unknown_chain_structures_drop_no_zone),
        SIMULATED_TEST(a_sparse_only_queue_gets_no_timestamp),
        SIMULATED_TEST(a_pass_stays_suspended_across_an_empty_buffer),
        SIMULATED_TEST(wrappers_time_any_zone_around_a_suspended_pass),
        cmocka_unit_test(an_unknown_action_drops_only_zones_that_it_could_falsify),
        SIMULATED_TEST(a_mispredicted_resumption_drops_the_zones_of_one_buffer),
        SIMULATED_TEST(a_zone_before_an_unpredicted_resumption_is_reported),
        SIMULATED_TEST(end_rendering2_ends_a_pass),
        SIMULATED_TEST(per_tile_execution_gets_no_timestamp),
        SIMULATED_TEST(a_secondary_only_pass_gets_no_label),
        SIMULATED_TEST(host_readback_ignores_an_unwritten_query),
        SIMULATED_TEST(ten_thousand_buffers_fit_by_default),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
