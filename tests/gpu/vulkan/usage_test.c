/* The ways in which engines use command buffers. It runs on the fake driver, and on a real one
 * under the validation layer. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "fixture.h"
#include "tests/support/support.h"

static void add_zone(VkCommandBuffer commands, const char *name) {
    ZOE_VK_ZONE_NAMED(commands, name, ZOE_STRLEN);
}

static VkCommandBuffer record_zones(VkCommandBuffer commands, VkCommandBufferUsageFlags usage,
                                    const char *name, int count) {
    fixture_begin_commands(commands, usage);
    while (count--) {
        add_zone(commands, name);
    }
    return fixture_end_commands(commands);
}

static zoe_test_capture *record_capture(void (*body)(const fixture *gpu), fixture_options options) {
    zoe_test_capture *capture;
    ZOE_TEST_RECORD_HERE(capture, {
        fixture gpu = fixture_open(options);
        body(&gpu);
        fixture_close(&gpu);
    });
    return capture;
}

static void assert_lossless_and_free(zoe_test_capture *capture, size_t spans) {
    assert_int_equal(capture->gpu_losses[0], 0);
    assert_int_equal(capture->diagnostics[0], 0);
    assert_int_equal(capture->spans.count, spans);
    zoe_test_free(capture);
}

static void assert_one_in_each_frame(const zoe_test_capture *capture, const char *name,
                                     size_t frames) {
    assert_int_equal(zoe_test_count_spans(capture, name), frames);
    uint64_t frame = capture->frames.items[0].frame.number;
    for (size_t i = 0; i < capture->spans.count; i++) {
        if (strcmp(capture->spans.items[i].name, name) == 0) {
            assert_int_equal(capture->spans.items[i].frame, frame++);
        }
    }
}

static void assert_parent(const zoe_test_capture *capture, const char *name, const char *parent) {
    assert_string_equal(zoe_test_get_span(capture, name, 0)->parent, parent);
}

static size_t timestamps_per_zone;

static void exceed_query_limit_then_recover(const fixture *gpu) {
    VkPhysicalDeviceProperties properties;
    ((PFN_vkGetPhysicalDeviceProperties)vkGetInstanceProcAddr(
        gpu->instance, "vkGetPhysicalDeviceProperties"))(gpu->physical, &properties);
    timestamps_per_zone = strstr(properties.deviceName, "llvmpipe") ? 3 : 2;
    VkCommandBuffer commands = fixture_allocate_primary(gpu);
    for (int frame = 0; frame < 20; frame++) {
        record_zones(commands, FIXTURE_ONE_TIME, frame < 10 ? "heavy" : "light",
                     frame < 10 ? 100 : 4);
        fixture_submit_and_wait(gpu, 1, &commands);
        ZOE_FRAME();
    }
}

static void a_full_pool_drops_complete_zones_and_recovers(void **) {
    zoe_test_capture *capture =
        record_capture(exceed_query_limit_then_recover, (fixture_options){.max_queries = 16});
    size_t retained = zoe_test_count_spans(capture, "heavy");
    assert_int_equal(retained, 10 * (16 / timestamps_per_zone));
    assert_int_equal(capture->gpu_losses[ZOE_GPU_LOSS_DROPPED], 1000 - retained);
    assert_int_equal(capture->gpu_losses[0], 1000 - retained);
    assert_int_equal(zoe_test_count_spans(capture, "light"), 40);
    zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0)->text,
                        "max_queries");
    zoe_test_free(capture);
}

static void discard_a_buffer_each_frame(const fixture *gpu) {
    VkCommandBuffer retained = fixture_allocate_primary(gpu);
    for (int frame = 0; frame < DISCARDING_FRAMES; frame++) {
        VkCommandPool pool = fixture_create_pool(gpu, 0);
        VkCommandBuffer unused =
            fixture_allocate_commands(gpu, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY);
        record_zones(unused, 0, "discarded", 2);
        if (frame % 5 == 0) {
            ZOE_VK(vkFreeCommandBuffers, gpu->device, pool, 1, &unused);
        } else if (frame % 5 == 1) {
            FIXTURE_CHECK(ZOE_VK(vkResetCommandBuffer, unused, 0));
        } else if (frame % 5 == 2) {
            FIXTURE_CHECK(ZOE_VK(vkResetCommandPool, gpu->device, pool, 0));
        } else if (frame % 5 == 3) {
            record_zones(unused, 0, "discarded", 0);
        }
        record_zones(retained, 0, "retained", 1);
        fixture_submit_and_wait(gpu, 1, &retained);
        ZOE_VK(vkDestroyCommandPool, gpu->device, pool, nullptr);
        ZOE_FRAME();
    }
}

static void discarded_buffers_release_their_queries(void **) {
    zoe_test_capture *capture = record_capture(discard_a_buffer_each_frame, (fixture_options){16});
    assert_one_in_each_frame(capture, "retained", DISCARDING_FRAMES);
    assert_lossless_and_free(capture, DISCARDING_FRAMES);
}

static void resubmit_buffer(const fixture *gpu) {
    VkCommandBuffer commands = record_zones(fixture_allocate_primary(gpu), 0, "reused", 1);
    for (int frame = 0; frame < 100; frame++) {
        fixture_submit_and_wait(gpu, 1, &commands);
        ZOE_FRAME();
    }
}

static void a_buffer_recorded_once_gives_a_span_in_each_frame(void **) {
    zoe_test_capture *capture = record_capture(resubmit_buffer, (fixture_options){0});
    assert_one_in_each_frame(capture, "reused", 100);
    assert_lossless_and_free(capture, 100);
}

static void submit_without_waiting(const fixture *gpu) {
    VkCommandBuffer commands =
        record_zones(fixture_allocate_primary(gpu), FIXTURE_SIMULTANEOUS, "twice", 1);
    fixture_submit(gpu->queues[0], 1, &commands, VK_NULL_HANDLE);
    fixture_submit(gpu->queues[0], 1, &commands, VK_NULL_HANDLE);
    fixture_submit_and_wait(gpu, 2, (VkCommandBuffer[]){commands, commands});
}

static void a_buffer_pending_twice_gives_distinct_spans(void **) {
    zoe_test_capture *capture = record_capture(submit_without_waiting, (fixture_options){0});
    for (size_t i = 1; i < capture->spans.count; i++) {
        assert_true(capture->spans.items[i].start_ns >= capture->spans.items[i - 1].end_ns);
        assert_true(capture->spans.items[i].start_ns > capture->spans.items[i - 1].start_ns);
    }
    assert_lossless_and_free(capture, 4);
}

typedef struct secondary_job {
    pthread_t thread;
    VkCommandPool pool;
    VkCommandBuffer commands;
    char name[2];
} secondary_job;

static void *record_secondary(void *argument) {
    secondary_job *job = argument;
    fixture_begin_secondary(job->commands, FIXTURE_SIMULTANEOUS, false, 0);
    add_zone(job->commands, job->name);
    fixture_end_commands(job->commands);
    return nullptr;
}

static void run_secondaries(const fixture *gpu) {
    secondary_job jobs[4];
    for (int i = 0; i < 4; i++) {
        jobs[i] = (secondary_job){.pool = fixture_create_pool(gpu, 0), .name = {(char)('a' + i)}};
        jobs[i].commands =
            fixture_allocate_commands(gpu, jobs[i].pool, VK_COMMAND_BUFFER_LEVEL_SECONDARY);
        pthread_create(&jobs[i].thread, nullptr, record_secondary, &jobs[i]);
    }
    for (int i = 0; i < 4; i++) {
        pthread_join(jobs[i].thread, nullptr);
    }
    VkCommandBuffer commands =
        fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME);
    ZOE_VK_BEGIN(commands, "first");
    ZOE_VK(vkCmdExecuteCommands, commands, 2,
           (VkCommandBuffer[]){jobs[2].commands, jobs[0].commands});
    ZOE_VK_END(commands);
    ZOE_VK_BEGIN(commands, "second");
    VkCommandBuffer remaining[] = {jobs[3].commands, jobs[0].commands, jobs[1].commands};
    ZOE_VK(vkCmdExecuteCommands, commands, 3, remaining);
    ZOE_VK_END(commands);
    fixture_submit_and_wait(gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
    for (int i = 0; i < 4; i++) {
        ZOE_VK(vkDestroyCommandPool, gpu->device, jobs[i].pool, nullptr);
    }
}

static void secondaries_nest_as_they_run_and_a_repeat_is_reported(void **) {
    static const char *const order[][2] = {{"first", ""},   {"c", "first"},  {"second", ""},
                                           {"d", "second"}, {"a", "second"}, {"b", "second"}};
    zoe_test_capture *capture = record_capture(run_secondaries, (fixture_options){0});
    assert_int_equal(capture->spans.count, ZOE_COUNT_OF(order));
    for (size_t i = 0; i < ZOE_COUNT_OF(order); i++) {
        assert_string_equal(capture->spans.items[i].name, order[i][0]);
        assert_string_equal(capture->spans.items[i].parent, order[i][1]);
    }
    assert_int_equal(capture->gpu_losses[0], 1);
    zoe_assert_contains(zoe_test_get_record(capture, ZOE_RECORD_DIAGNOSTIC, 0)->text,
                        "more than once");
    zoe_test_free(capture);
}

static void render_views(const fixture *gpu) {
    VkCommandBuffer commands =
        fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME);
    for (uint32_t mask = 0x3; mask <= 0xf; mask += 0xc) {
        ZOE_VK_BEGIN(commands, "pass");
        fixture_begin_rendering(commands, mask, 0);
        for (int i = 0; i < 11; i++) {
            add_zone(commands, "inline");
        }
        ZOE_VK(vkCmdEndRendering, commands);
        ZOE_VK_END(commands);

        VkCommandBuffer inner =
            fixture_allocate_commands(gpu, gpu->pools[0], VK_COMMAND_BUFFER_LEVEL_SECONDARY);
        fixture_begin_secondary(inner, 0, true, mask);
        add_zone(inner, "secondary");
        fixture_begin_rendering(commands, mask,
                                VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
        ZOE_VK(vkCmdExecuteCommands, commands, 1, (VkCommandBuffer[]){fixture_end_commands(inner)});
        ZOE_VK(vkCmdEndRendering, commands);
    }
    fixture_submit_and_wait(gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
}

static void a_zone_with_several_views_gives_one_span(void **) {
    zoe_test_capture *capture = record_capture(render_views, (fixture_options){.multiview = true});
    assert_int_equal(zoe_test_count_spans(capture, "secondary"), 2);
    assert_parent(capture, "inline", "pass");
    assert_lossless_and_free(capture, 2 * 13);
}

/* The first pass is not intercepted, so the collector must allow for any view count. */
static void render_views_in_pass_objects(const fixture *gpu) {
    VkRenderPassMultiviewCreateInfo views = {VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                             nullptr, 1, &(uint32_t){0xf}};
    VkRenderPassCreateInfo pass = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, &views,
                                   .subpassCount = 1, .pSubpasses = &(VkSubpassDescription){0}};
    VkRenderPassBeginInfo begin = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   .renderArea.extent = {64, 64}};
    FIXTURE_CHECK(ZOE_VK(vkCreateRenderPass, gpu->device, &pass, nullptr, &begin.renderPass));
    VkFramebufferCreateInfo empty = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                     nullptr,
                                     0,
                                     begin.renderPass,
                                     0,
                                     nullptr,
                                     64,
                                     64,
                                     1};
    FIXTURE_CHECK(vkCreateFramebuffer(gpu->device, &empty, nullptr, &begin.framebuffer));
    VkCommandBuffer commands =
        fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME);
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    add_zone(commands, "not intercepted");
    vkCmdEndRenderPass(commands);
    ZOE_VK(vkCmdBeginRenderPass, commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    for (int i = 0; i < 11; i++) {
        add_zone(commands, "intercepted");
    }
    ZOE_VK(vkCmdEndRenderPass, commands);
    fixture_submit_and_wait(gpu, 1, (VkCommandBuffer[]){fixture_end_commands(commands)});
    vkDestroyFramebuffer(gpu->device, begin.framebuffer, nullptr);
    ZOE_VK(vkDestroyRenderPass, gpu->device, begin.renderPass, nullptr);
}

static void multiview_render_pass_objects_are_timed(void **) {
    assert_lossless_and_free(
        record_capture(render_views_in_pass_objects, (fixture_options){320, .multiview = true}),
        12);
}

static void *end_zone(void *commands) {
    add_zone(fixture_begin_commands(commands, FIXTURE_ONE_TIME), "in B");
    ZOE_VK_END(commands);
    return fixture_end_commands(commands);
}

static void record_zone_across_buffers(const fixture *gpu) {
    VkCommandBuffer buffers[] = {fixture_allocate_primary(gpu), fixture_allocate_primary(gpu)};
    for (int uses_two_submits = 0; uses_two_submits < 2; uses_two_submits++) {
        pthread_t thread;
        pthread_create(&thread, nullptr, end_zone, buffers[1]);
        pthread_join(thread, nullptr);
        fixture_begin_commands(buffers[0], FIXTURE_ONE_TIME);
        ZOE_VK_BEGIN(buffers[0], "across");
        fixture_end_commands(buffers[0]);
        fixture_submit_and_wait(gpu, uses_two_submits ? 1 : 2, buffers);
        fixture_submit_and_wait(gpu, uses_two_submits ? 1 : 0, buffers + 1);
        ZOE_FRAME();
    }
}

static void a_zone_may_end_in_another_buffer_or_submit(void **) {
    zoe_test_capture *capture = record_capture(record_zone_across_buffers, (fixture_options){0});
    assert_one_in_each_frame(capture, "across", 2);
    for (size_t i = 0; i < 2; i++) {
        const zoe_test_span *inner = zoe_test_get_span(capture, "in B", i);
        assert_string_equal(inner->parent, "across");
        assert_true(inner->end_ns <= zoe_test_get_span(capture, "across", i)->end_ns);
    }
    assert_lossless_and_free(capture, 4);
}

static void reuse_queries(const fixture *gpu) {
    VkCommandBuffer commands = fixture_allocate_primary(gpu);
    for (int frame = 0; frame < 40; frame++) {
        record_zones(commands, FIXTURE_ONE_TIME, "zone", 8);
        VkCommandBufferSubmitInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                                            commands};
        VkSubmitInfo2 batches[] = {{VK_STRUCTURE_TYPE_SUBMIT_INFO_2},
                                   {VK_STRUCTURE_TYPE_SUBMIT_INFO_2, .commandBufferInfoCount = 1,
                                    .pCommandBufferInfos = &buffer}};
        FIXTURE_CHECK(ZOE_VK(vkQueueSubmit2, gpu->queues[0], 2, batches, VK_NULL_HANDLE));
        FIXTURE_CHECK(vkDeviceWaitIdle(gpu->device));
    }
}

static void queries_are_reused_with_and_without_optional_features(void **) {
    for (int i = 0; i < 4; i++) {
        fixture_options options = {64, .uses_attach = i & 1, .host_reset = i & 2,
                                   .debug_labels = true};
        assert_lossless_and_free(record_capture(reuse_queries, options), 40 * 8);
    }
}

static void suspend_a_pass(const fixture *gpu) {
    VkCommandBuffer first = fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME);
    ZOE_VK_BEGIN(first, "pass");
    fixture_begin_rendering(first, 0, VK_RENDERING_SUSPENDING_BIT);
    add_zone(first, "before");
    ZOE_VK(vkCmdEndRendering, first);
    add_zone(first, "between");
    VkCommandBuffer second =
        fixture_begin_commands(fixture_allocate_primary(gpu), FIXTURE_ONE_TIME);
    ZOE_VK_BEGIN(second, "second part");
    fixture_begin_rendering(second, 0, VK_RENDERING_RESUMING_BIT);
    add_zone(second, "after");
    ZOE_VK(vkCmdEndRendering, second);
    ZOE_VK_END(second);
    ZOE_VK_END(second);
    fixture_submit_and_wait(
        gpu, 2, (VkCommandBuffer[]){fixture_end_commands(first), fixture_end_commands(second)});
}

static void nothing_is_written_while_a_pass_is_suspended(void **) {
    zoe_test_capture *capture = record_capture(suspend_a_pass, (fixture_options){0});
    assert_parent(capture, "before", "pass");
    assert_parent(capture, "after", "second part");
    assert_int_equal(zoe_test_get_span(capture, "second part", 0)->start_ns,
                     zoe_test_get_span(capture, "between", 0)->end_ns);
    assert_lossless_and_free(capture, 5);
}

static void use_own_table(const fixture *gpu) {
    PFN_vkGetDeviceProcAddr get = zoe_vk_wrap(vkGetDeviceProcAddr);
    PFN_vkBeginCommandBuffer begin =
        (PFN_vkBeginCommandBuffer)get(gpu->device, "vkBeginCommandBuffer");
    PFN_vkQueueSubmit submit = (PFN_vkQueueSubmit)get(gpu->device, "vkQueueSubmit");
    assert_null(get(gpu->device, "vkNoSuchFunction"));
    VkCommandBuffer commands = fixture_allocate_primary(gpu);
    FIXTURE_CHECK(
        begin(commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    add_zone(commands, "wrapped");
    fixture_end_commands(commands);
    VkDeviceGroupSubmitInfo group = {VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO,
                                     .commandBufferCount = 1,
                                     .pCommandBufferDeviceMasks = &(uint32_t){1}};
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO, &group, .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
    for (int frame = 0; frame < 3; frame++) {
        FIXTURE_CHECK(frame ? submit(gpu->queues[0], 1, &batch, VK_NULL_HANDLE)
                            : zoe_vkQueueSubmit(submit, gpu->queues[0], 1, &batch, VK_NULL_HANDLE));
        FIXTURE_CHECK(vkDeviceWaitIdle(gpu->device));
        ZOE_FRAME();
    }
}

static void a_wrapped_table_needs_only_zones(void **) {
    zoe_test_capture *capture = record_capture(use_own_table, (fixture_options){0});
    assert_one_in_each_frame(capture, "wrapped", 3);
    assert_lossless_and_free(capture, 3);
}

static void pause_around_second_submit(const fixture *gpu) {
    VkCommandBuffer commands = record_zones(fixture_allocate_primary(gpu), 0, "zone", 1);
    fixture_submit_and_wait(gpu, 1, &commands);
    zoe_pause();
    fixture_submit_and_wait(gpu, 1, &commands);
    zoe_resume();
    fixture_submit_and_wait(gpu, 1, &commands);
}

static void a_submit_during_a_pause_is_not_recorded(void **) {
    assert_lossless_and_free(record_capture(pause_around_second_submit, (fixture_options){0}), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_pool_drops_complete_zones_and_recovers),
        cmocka_unit_test(discarded_buffers_release_their_queries),
        cmocka_unit_test(a_buffer_recorded_once_gives_a_span_in_each_frame),
        cmocka_unit_test(a_buffer_pending_twice_gives_distinct_spans),
        cmocka_unit_test(secondaries_nest_as_they_run_and_a_repeat_is_reported),
        cmocka_unit_test(a_zone_with_several_views_gives_one_span),
        cmocka_unit_test(multiview_render_pass_objects_are_timed),
        cmocka_unit_test(a_zone_may_end_in_another_buffer_or_submit),
        cmocka_unit_test(queries_are_reused_with_and_without_optional_features),
        cmocka_unit_test(nothing_is_written_while_a_pass_is_suspended),
        cmocka_unit_test(a_wrapped_table_needs_only_zones),
        cmocka_unit_test(a_submit_during_a_pause_is_not_recorded),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
