#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void fixture_check_result(VkResult result, const char *call) {
    if (result != VK_SUCCESS) {
        fprintf(stderr, "%s returned VkResult %d\n", call, result);
        abort();
    }
}

fixture fixture_open(fixture_options options) {
    fixture gpu = {.queue_count = options.queues ? options.queues : 1};
    gpu.instance = fixture_open_driver(&gpu.physical);
    static const float priority = 1;
    VkDeviceQueueCreateInfo queues[FIXTURE_MAX_QUEUES];
    for (uint32_t i = 0; i < gpu.queue_count; i++) {
        queues[i] = (VkDeviceQueueCreateInfo){
            VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, i, 1, &priority};
    }
    VkPhysicalDeviceVulkan11Features features11 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, .multiview = options.multiview};
    VkPhysicalDeviceVulkan12Features features12 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &features11,
        .hostQueryReset = options.host_reset, .timelineSemaphore = VK_TRUE};
    VkPhysicalDeviceVulkan13Features features13 = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, &features12,
        .synchronization2 = VK_TRUE, .dynamicRendering = VK_TRUE};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features13, 0,
                               gpu.queue_count, queues};
    if (options.extension) {
        const void *rest = info.pNext;
        memcpy((char *)options.extension + offsetof(VkBaseInStructure, pNext), &rest, sizeof rest);
        info.pNext = options.extension;
    }
    zoe_vk_desc desc = {vkGetInstanceProcAddr, gpu.instance,        gpu.physical,
                        VK_API_VERSION_1_3,    options.max_queries, options.debug_labels};
    if (options.uses_attach) {
        FIXTURE_CHECK(vkCreateDevice(gpu.physical, &info, nullptr, &gpu.device));
        zoe_vk_attach(&desc, &info, gpu.device);
    } else {
        FIXTURE_CHECK(zoe_vk_create_device(&desc, &info, nullptr, &gpu.device));
    }
    for (uint32_t i = 0; i < gpu.queue_count; i++) {
        vkGetDeviceQueue(gpu.device, i, 0, &gpu.queues[i]);
        gpu.pools[i] = fixture_create_pool(&gpu, i);
    }
    return gpu;
}

void fixture_close(const fixture *gpu) {
    vkDeviceWaitIdle(gpu->device);
    for (uint32_t i = 0; i < gpu->queue_count; i++) {
        ZOE_VK(vkDestroyCommandPool, gpu->device, gpu->pools[i], nullptr);
    }
    ZOE_VK(vkDestroyDevice, gpu->device, nullptr);
    fixture_close_driver(gpu->instance);
}

VkCommandPool fixture_create_pool(const fixture *gpu, uint32_t family) {
    VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    VkCommandPool pool;
    FIXTURE_CHECK(ZOE_VK(vkCreateCommandPool, gpu->device, &info, nullptr, &pool));
    return pool;
}

VkCommandBuffer fixture_allocate_commands(const fixture *gpu, VkCommandPool pool,
                                          VkCommandBufferLevel level) {
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                        pool, level, 1};
    VkCommandBuffer commands;
    FIXTURE_CHECK(ZOE_VK(vkAllocateCommandBuffers, gpu->device, &info, &commands));
    return commands;
}

VkCommandBuffer fixture_allocate_primary(const fixture *gpu) {
    return fixture_allocate_commands(gpu, gpu->pools[0], VK_COMMAND_BUFFER_LEVEL_PRIMARY);
}

VkCommandBuffer fixture_begin_commands(VkCommandBuffer commands, VkCommandBufferUsageFlags usage) {
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage};
    FIXTURE_CHECK(ZOE_VK(vkBeginCommandBuffer, commands, &info));
    return commands;
}

VkCommandBuffer fixture_end_commands(VkCommandBuffer commands) {
    FIXTURE_CHECK(vkEndCommandBuffer(commands));
    return commands;
}

void fixture_begin_secondary(VkCommandBuffer commands, VkCommandBufferUsageFlags usage,
                             bool rendering, uint32_t view_mask) {
    VkCommandBufferInheritanceRenderingInfo pass = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO, .viewMask = view_mask,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkCommandBufferInheritanceInfo inherited = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO,
                                                rendering ? &pass : nullptr};
    usage |= rendering ? VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT : 0;
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage,
                                     &inherited};
    FIXTURE_CHECK(ZOE_VK(vkBeginCommandBuffer, commands, &info));
}

void fixture_begin_rendering(VkCommandBuffer commands, uint32_t view_mask, VkRenderingFlags flags) {
    VkRenderingInfo info = {
        VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, flags, {.extent = {64, 64}}, 1, view_mask};
    ZOE_VK(vkCmdBeginRendering, commands, &info);
}

void fixture_submit(VkQueue queue, uint32_t count, const VkCommandBuffer *buffers, VkFence fence) {
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count,
                         .pCommandBuffers = buffers};
    FIXTURE_CHECK(ZOE_VK(vkQueueSubmit, queue, 1, &info, fence));
}

void fixture_submit_and_wait(const fixture *gpu, uint32_t count, const VkCommandBuffer *buffers) {
    fixture_submit(gpu->queues[0], count, buffers, VK_NULL_HANDLE);
    FIXTURE_CHECK(vkDeviceWaitIdle(gpu->device));
}
