#include "screenshot.h"

#include "tests/environment/cmocka.h"

#include <stdlib.h>
#include <string.h>
#include <zoe/overlay_vulkan.h>

#include "tests/environment/validation.h"

#define ASSERT_SUCCESS(call) assert_int_equal(call, VK_SUCCESS)
#define GENERAL VK_IMAGE_LAYOUT_GENERAL

typedef struct target_image {
    VkImage handle;
    VkDeviceMemory memory;
    VkImageView view;
} target_image;

static const VkImageSubresourceRange color_subresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
static int validation_error_count;

static VkBool32 on_validation_message(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                      VkFlags types,
                                      const VkDebugUtilsMessengerCallbackDataEXT *data,
                                      void *user) {
    (void)severity, (void)types, (void)user;
    validation_error_count += is_validation_error(data);
    return VK_FALSE;
}

static VkDebugUtilsMessengerEXT open_device(zoe_vk_overlay_desc *gpu, bool uses_dynamic_rendering) {
    const char *layer = "VK_LAYER_KHRONOS_validation";
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = uses_dynamic_rendering ? VK_API_VERSION_1_3
                                                                          : VK_API_VERSION_1_0};
    VkInstanceCreateInfo instance = {
        VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application, 1, &layer, 1, &extension};
    ASSERT_SUCCESS(vkCreateInstance(&instance, nullptr, &gpu->instance));
    VkDebugUtilsMessengerCreateInfoEXT messenger_info = {
        VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = on_validation_message};
    VkDebugUtilsMessengerEXT messenger;
    PFN_vkVoidFunction create_messenger =
        vkGetInstanceProcAddr(gpu->instance, "vkCreateDebugUtilsMessengerEXT");
    ASSERT_SUCCESS(((PFN_vkCreateDebugUtilsMessengerEXT)create_messenger)(
        gpu->instance, &messenger_info, nullptr, &messenger));

    assert_true(vkEnumeratePhysicalDevices(gpu->instance, &(uint32_t){1}, &gpu->physical_device) >=
                0);
    VkPhysicalDeviceVulkan13Features features = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .dynamicRendering = VK_TRUE};
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo device = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 uses_dynamic_rendering ? &features : nullptr, 0, 1, &queue};
    ASSERT_SUCCESS(vkCreateDevice(gpu->physical_device, &device, nullptr, &gpu->device));
    return messenger;
}

/* lavapipe has one type of memory, which can be mapped. */
static VkDeviceMemory allocate_memory(VkDevice device, VkMemoryRequirements requirements) {
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, requirements.size,
                                 0};
    VkDeviceMemory memory;
    ASSERT_SUCCESS(vkAllocateMemory(device, &info, nullptr, &memory));
    return memory;
}

static target_image create_image(const zoe_vk_overlay_desc *gpu, VkCommandBuffer commands,
                                 VkExtent3D size, VkSampleCountFlagBits samples) {
    target_image image;
    VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              nullptr,
                              0,
                              VK_IMAGE_TYPE_2D,
                              gpu->color_format,
                              size,
                              1,
                              1,
                              samples,
                              .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_SRC_BIT |
                                       VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    ASSERT_SUCCESS(vkCreateImage(gpu->device, &info, nullptr, &image.handle));
    VkMemoryRequirements requirements;
    vkGetImageMemoryRequirements(gpu->device, image.handle, &requirements);
    image.memory = allocate_memory(gpu->device, requirements);
    ASSERT_SUCCESS(vkBindImageMemory(gpu->device, image.handle, image.memory, 0));
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  nullptr,
                                  0,
                                  image.handle,
                                  VK_IMAGE_VIEW_TYPE_2D,
                                  gpu->color_format,
                                  .subresourceRange = color_subresource};
    ASSERT_SUCCESS(vkCreateImageView(gpu->device, &view, nullptr, &image.view));
    VkImageMemoryBarrier layout = {
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .newLayout = GENERAL, .image = image.handle, .subresourceRange = color_subresource};
    VkFlags all_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, all_stages, all_stages, 0, 0, nullptr, 0, nullptr, 1, &layout);
    return image;
}

static void destroy_image(VkDevice device, target_image image) {
    vkDestroyImageView(device, image.view, nullptr);
    vkDestroyImage(device, image.handle, nullptr);
    vkFreeMemory(device, image.memory, nullptr);
}

static void record_write_barrier(VkCommandBuffer commands) {
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                               VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_MEMORY_READ_BIT};
    VkFlags all_stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    vkCmdPipelineBarrier(commands, all_stages, all_stages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, nullptr, 0, nullptr);
}

/* Returns the framebuffer, or VK_NULL_HANDLE with dynamic rendering. */
static VkFramebuffer begin_drawing(zoe_vk_overlay_desc *gpu, VkCommandBuffer commands,
                                   VkImageView view, const screenshot_desc *desc) {
    VkRect2D area = {.extent = {desc->width, desc->height}};
    VkClearValue white = {{{1, 1, 1, 1}}};
    if (desc->uses_dynamic_rendering) {
        VkRenderingAttachmentInfo color = {VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                           nullptr,
                                           view,
                                           GENERAL,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                           .clearValue = white};
        VkRenderingInfo info = {
            VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, area, 1, 0, 1, &color};
        vkCmdBeginRendering(commands, &info);
        return VK_NULL_HANDLE;
    }
    VkAttachmentDescription color = {0,
                                     gpu->color_format,
                                     gpu->samples,
                                     VK_ATTACHMENT_LOAD_OP_CLEAR,
                                     .initialLayout = GENERAL,
                                     .finalLayout = GENERAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1,
                                    .pColorAttachments = &(VkAttachmentReference){0, GENERAL}};
    VkRenderPassCreateInfo pass = {
        VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &color, 1, &subpass};
    ASSERT_SUCCESS(vkCreateRenderPass(gpu->device, &pass, nullptr, &gpu->render_pass));
    VkFramebufferCreateInfo info = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                    nullptr,
                                    0,
                                    gpu->render_pass,
                                    1,
                                    &view,
                                    desc->width,
                                    desc->height,
                                    1};
    VkFramebuffer framebuffer;
    ASSERT_SUCCESS(vkCreateFramebuffer(gpu->device, &info, nullptr, &framebuffer));
    VkRenderPassBeginInfo begin = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   nullptr,
                                   gpu->render_pass,
                                   framebuffer,
                                   area,
                                   1,
                                   &white};
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    return framebuffer;
}

/* Ends the command buffer and runs it. */
static screenshot read_back_image(VkDevice device, VkCommandBuffer commands, VkImage image,
                                  VkExtent3D size) {
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = (size_t)4 * size.width * size.height,
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    ASSERT_SUCCESS(vkCreateBuffer(device, &info, nullptr, &buffer));
    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(device, buffer, &requirements);
    VkDeviceMemory memory = allocate_memory(device, requirements);
    ASSERT_SUCCESS(vkBindBufferMemory(device, buffer, memory, 0));
    VkBufferImageCopy copy = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                              .imageExtent = size};
    vkCmdCopyImageToBuffer(commands, image, GENERAL, buffer, 1, &copy);
    record_write_barrier(commands);
    ASSERT_SUCCESS(vkEndCommandBuffer(commands));

    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &commands};
    ASSERT_SUCCESS(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    ASSERT_SUCCESS(vkDeviceWaitIdle(device));
    void *mapped;
    ASSERT_SUCCESS(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    screenshot result = {size.width, size.height, malloc(info.size)};
    memcpy(result.pixels, mapped, info.size);
    vkDestroyBuffer(device, buffer, nullptr);
    vkFreeMemory(device, memory, nullptr);
    return result;
}

screenshot draw_with_vulkan(const screenshot_desc *desc) {
    zoe_vk_overlay_desc gpu = {
        vkGetInstanceProcAddr,
        .color_format = desc->is_srgb ? VK_FORMAT_R8G8B8A8_SRGB : VK_FORMAT_R8G8B8A8_UNORM,
        .samples = desc->is_multisampled ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT,
        .color_space =
            desc->is_hdr10 ? VK_COLOR_SPACE_HDR10_ST2084_EXT : VK_COLOR_SPACE_SRGB_NONLINEAR_KHR};
    VkDebugUtilsMessengerEXT messenger = open_device(&gpu, desc->uses_dynamic_rendering);
    VkCommandPool pool;
    ASSERT_SUCCESS(vkCreateCommandPool(
        gpu.device, &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO}, nullptr,
        &pool));
    VkCommandBufferAllocateInfo allocate_info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = pool, .commandBufferCount = 1};
    VkCommandBuffer commands;
    ASSERT_SUCCESS(vkAllocateCommandBuffers(gpu.device, &allocate_info, &commands));
    ASSERT_SUCCESS(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));

    VkExtent3D size = {desc->width, desc->height, 1};
    target_image drawn = create_image(&gpu, commands, size, gpu.samples);
    target_image resolved = create_image(&gpu, commands, size, VK_SAMPLE_COUNT_1_BIT);
    VkFramebuffer framebuffer = begin_drawing(&gpu, commands, drawn.view, desc);
    zoe_vk_overlay *overlay = zoe_vk_overlay_create(&gpu);
    assert_non_null(overlay);
    zoe_vk_overlay_draw(overlay, commands, desc->width, desc->height, &desc->settings);
    /* The next frame, on a target one pixel large, must not disturb this one's vertices. */
    zoe_vk_overlay_draw(overlay, commands, 1, 1, nullptr);
    (framebuffer ? vkCmdEndRenderPass : vkCmdEndRendering)(commands);
    record_write_barrier(commands);
    if (desc->is_multisampled) {
        VkImageSubresourceLayers color = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
        VkImageResolve region = {.srcSubresource = color, .dstSubresource = color, .extent = size};
        vkCmdResolveImage(commands, drawn.handle, GENERAL, resolved.handle, GENERAL, 1, &region);
        record_write_barrier(commands);
    }
    screenshot result = read_back_image(
        gpu.device, commands, desc->is_multisampled ? resolved.handle : drawn.handle, size);

    zoe_vk_overlay_destroy(overlay);
    vkDestroyCommandPool(gpu.device, pool, nullptr);
    vkDestroyFramebuffer(gpu.device, framebuffer, nullptr);
    vkDestroyRenderPass(gpu.device, gpu.render_pass, nullptr);
    destroy_image(gpu.device, drawn);
    destroy_image(gpu.device, resolved);
    vkDestroyDevice(gpu.device, nullptr);
    PFN_vkVoidFunction destroy_messenger =
        vkGetInstanceProcAddr(gpu.instance, "vkDestroyDebugUtilsMessengerEXT");
    ((PFN_vkDestroyDebugUtilsMessengerEXT)destroy_messenger)(gpu.instance, messenger, nullptr);
    vkDestroyInstance(gpu.instance, nullptr);
    assert_int_equal(validation_error_count, 0);
    return result;
}
