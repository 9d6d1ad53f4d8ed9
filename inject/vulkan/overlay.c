/* The overlay on a swapchain's images. */
#include <string.h>
#include <zoe/overlay_vulkan.h>

#include "core/os/clock.h"
#include "core/os/log.h"
#include "inject/vulkan/layer.h"

static constexpr uint32_t DRAWS_IN_FLIGHT = 8;

/* clang-format off */
#define OVERLAY_FUNCTIONS(X)                                                                     \
    X(CmdBeginRenderPass) X(CmdEndRenderPass) X(CreateFramebuffer) X(CreateImageView)             \
    X(CreateRenderPass) X(CreateSemaphore) X(DestroyFramebuffer) X(DestroyImageView)              \
    X(DestroyRenderPass) X(DestroySemaphore) X(GetSwapchainImagesKHR)
/* clang-format on */

/* VkImageUsageFlags2CreateInfoKHR, which the oldest supported headers lack. It overrides a
 * swapchain's imageUsage. */
static constexpr VkStructureType IMAGE_USAGE_2_TYPE = (VkStructureType)1000668002;
typedef struct image_usage_2 {
    VkBaseInStructure header;
    uint64_t usage;
} image_usage_2;

typedef struct render_target {
    VkImageView view;
    VkFramebuffer framebuffer;
    VkSemaphore draw_finished; /* reusable once its image is acquired again */
} render_target;

/* The overlay's resources for one swapchain. Vulkan lets only one thread at a time present a
 * swapchain. */
typedef struct swapchain_overlay {
    zoe_layer_device *device;
    const zoe_vk_driver *driver;
    OVERLAY_FUNCTIONS(ZOE_VK_DECLARE_FUNCTION)
    VkFormat format;
    VkColorSpaceKHR color_space;
    VkExtent2D size;
    zoe_overlay_settings settings;
    bool has_mutable_format; /* its images may have usages that `format` lacks */
    bool has_failed;

    uint32_t family;
    VkCommandPool pool;
    VkRenderPass pass;
    zoe_vk_overlay *renderer;
    ZOE_ARRAY(VkImage) images;
    ZOE_ARRAY(render_target) targets;
    ZOE_ARRAY(VkPipelineStageFlags) wait_stages;
    VkCommandBuffer commands[DRAWS_IN_FLIGHT];
    VkFence fences[DRAWS_IN_FLIGHT];
    bool is_pending[DRAWS_IN_FLIGHT];
    uint32_t next_draw;
} swapchain_overlay;

static void add_overlay(zoe_layer_device *device, const VkSwapchainCreateInfoKHR *info,
                        VkSwapchainKHR swapchain) {
    swapchain_overlay *overlay = calloc(1, sizeof *overlay);
    zoe_mutex_lock(&device->lock);
    bool is_added =
        overlay && zoe_map_put_pointer(&device->swapchains, ZOE_VK_KEY(swapchain), overlay);
    zoe_mutex_unlock(&device->lock);
    if (!is_added) {
        zoe_log("no overlay: out of memory");
        free(overlay);
        return;
    }
    overlay->device = device;
    overlay->driver = &device->tracker->driver;
    overlay->format = info->imageFormat;
    overlay->color_space = info->imageColorSpace;
    overlay->settings = device->overlay_settings;
    overlay->size = info->imageExtent;
    overlay->has_mutable_format = info->flags & VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR;
#define LOAD(name) \
    overlay->name = (PFN_vk##name)device->get_next_proc_addr(device->handle, "vk" #name);
    OVERLAY_FUNCTIONS(LOAD)
#undef LOAD
}

/* Every surface allows this usage. False if memory runs out. */
static bool add_color_attachment_usage(VkSwapchainCreateInfoKHR *info,
                                       zoe_vk_chain_copies *copies) {
    if (!zoe_vk_chain_find(info->pNext, IMAGE_USAGE_2_TYPE)) {
        info->imageUsage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
        return true;
    }
    image_usage_2 *usage = zoe_vk_chain_edit(&info->pNext, IMAGE_USAGE_2_TYPE, copies);
    if (usage) {
        usage->usage |= VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    }
    return usage;
}

VkResult zoe_layer_vkCreateSwapchainKHR(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
                                        const VkAllocationCallbacks *allocator,
                                        VkSwapchainKHR *swapchain) {
    zoe_layer_device *device = zoe_layer_find_device(handle);
    bool draws_overlay = device->has_overlay;
    if (draws_overlay && ((info->flags & VK_SWAPCHAIN_CREATE_PROTECTED_BIT_KHR) ||
                          info->presentMode == VK_PRESENT_MODE_SHARED_DEMAND_REFRESH_KHR ||
                          info->presentMode == VK_PRESENT_MODE_SHARED_CONTINUOUS_REFRESH_KHR)) {
        zoe_log("no overlay: the swapchain is protected, or shares one image with the display");
        draws_overlay = false;
    }
    VkSwapchainCreateInfoKHR modified_info = *info;
    zoe_vk_chain_copies copies = {0};
    if (draws_overlay && !add_color_attachment_usage(&modified_info, &copies)) {
        zoe_log("no overlay: out of memory");
        draws_overlay = false;
    }
    VkResult result =
        ZOE_LAYER_NEXT(device, vkCreateSwapchainKHR)(handle, &modified_info, allocator, swapchain);
    ZOE_PRESERVE_LAST_ERROR();
    zoe_vk_chain_copies_free(&copies);
    if (result == VK_SUCCESS) {
        zoe_mutex_lock(&device->lock);
        zoe_map_put(&device->surfaces, ZOE_VK_KEY(*swapchain), ZOE_VK_KEY(info->surface));
        zoe_mutex_unlock(&device->lock);
    }
    if (result == VK_SUCCESS && draws_overlay) {
        add_overlay(device, info, *swapchain);
    }
    return result;
}

/* The semaphores are destroyed later, because a present may still be waiting for one. */
static void destroy_draw_resources(swapchain_overlay *overlay) {
    ZOE_PRESERVE_LAST_ERROR();
    VkDevice device = overlay->device->handle;
    for (size_t i = 0; i < DRAWS_IN_FLIGHT; i++) {
        if (overlay->is_pending[i]) {
            overlay->driver->WaitForFences(device, 1, &overlay->fences[i], VK_TRUE, ZOE_NS_PER_S);
        }
        overlay->driver->DestroyFence(device, overlay->fences[i], nullptr);
    }
    overlay->driver->DestroyCommandPool(device, overlay->pool, nullptr);
    for (size_t i = 0; i < overlay->targets.count; i++) {
        overlay->DestroyFramebuffer(device, overlay->targets.items[i].framebuffer, nullptr);
        overlay->DestroyImageView(device, overlay->targets.items[i].view, nullptr);
    }
    zoe_vk_overlay_destroy(overlay->renderer);
    overlay->DestroyRenderPass(device, overlay->pass, nullptr);
}

static void free_overlay(swapchain_overlay *overlay) {
    ZOE_PRESERVE_LAST_ERROR();
    for (size_t i = 0; i < overlay->targets.count; i++) {
        overlay->DestroySemaphore(overlay->device->handle, overlay->targets.items[i].draw_finished,
                                  nullptr);
    }
    zoe_array_free(&overlay->images);
    zoe_array_free(&overlay->targets);
    zoe_array_free(&overlay->wait_stages);
    free(overlay);
}

void zoe_layer_vkDestroySwapchainKHR(VkDevice handle, VkSwapchainKHR swapchain,
                                     const VkAllocationCallbacks *allocator) {
    zoe_layer_device *device = zoe_layer_find_device(handle);
    zoe_mutex_lock(&device->lock);
    zoe_map_remove(&device->surfaces, ZOE_VK_KEY(swapchain));
    swapchain_overlay *overlay = zoe_map_get_pointer(&device->swapchains, ZOE_VK_KEY(swapchain));
    zoe_map_remove(&device->swapchains, ZOE_VK_KEY(swapchain));
    zoe_mutex_unlock(&device->lock);
    if (overlay) {
        destroy_draw_resources(overlay);
    }
    ZOE_LAYER_NEXT(device, vkDestroySwapchainKHR)(handle, swapchain, allocator);
    if (overlay) {
        free_overlay(overlay);
    }
}

void zoe_layer_destroy_swapchains(zoe_layer_device *device) {
    for (size_t i = 0; i < device->swapchains.capacity; i++) {
        swapchain_overlay *overlay = zoe_map_value_to_pointer(device->swapchains.slots[i].value);
        if (overlay) {
            destroy_draw_resources(overlay);
            free_overlay(overlay);
        }
    }
    zoe_map_free(&device->swapchains);
    zoe_map_free(&device->surfaces);
}

/* The overlay's renderer must call the next layer, and not this one again. It never dereferences
 * its VkInstance, so that parameter carries the zoe_layer_device. */
static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL
get_renderer_proc_addr(VkInstance device_as_instance, const char *name) {
    const zoe_layer_device *device = (const zoe_layer_device *)device_as_instance;
    const zoe_vk_hook functions[] = {
        {"vkGetDeviceProcAddr", (PFN_vkVoidFunction)device->get_next_proc_addr},
        {"vkGetPhysicalDeviceMemoryProperties",
         (PFN_vkVoidFunction)device->instance.GetPhysicalDeviceMemoryProperties}};
    const zoe_vk_hook *found = zoe_vk_find_hook(functions, ZOE_COUNT_OF(functions), name);
    return found ? found->function : nullptr;
}

static bool create_pass(swapchain_overlay *overlay) {
    VkAttachmentDescription image = {.format = overlay->format,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                     .initialLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                     .finalLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR};
    VkAttachmentReference color = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &color};
    VkSubpassDependency after_program = {.srcSubpass = VK_SUBPASS_EXTERNAL,
                                         .srcStageMask = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                         .dstStageMask =
                                             VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT,
                                         .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                         .dstAccessMask = VK_ACCESS_COLOR_ATTACHMENT_READ_BIT |
                                                          VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
    VkRenderPassCreateInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                   nullptr,
                                   0,
                                   1,
                                   &image,
                                   1,
                                   &subpass,
                                   1,
                                   &after_program};
    VkRenderPass pass;
    if (overlay->CreateRenderPass(overlay->device->handle, &info, nullptr, &pass)) {
        return false;
    }
    overlay->pass = pass;
    return true;
}

static bool create_commands(swapchain_overlay *overlay) {
    VkDevice device = overlay->device->handle;
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    overlay->family};
    VkCommandBufferAllocateInfo buffers = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandBufferCount = DRAWS_IN_FLIGHT};
    if (overlay->driver->CreateCommandPool(device, &pool, nullptr, &buffers.commandPool)) {
        return false;
    }
    overlay->pool = buffers.commandPool;
    if (overlay->driver->AllocateCommandBuffers(device, &buffers, overlay->commands)) {
        return false;
    }
    for (size_t i = 0; i < DRAWS_IN_FLIGHT; i++) {
        VkFenceCreateInfo info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
        VkFence fence;
        if (overlay->device->tracker->set_loader_data(device, overlay->commands[i]) ||
            overlay->driver->CreateFence(device, &info, nullptr, &fence)) {
            return false;
        }
        overlay->fences[i] = fence;
    }
    return true;
}

static bool create_draw_resources(swapchain_overlay *overlay, VkSwapchainKHR swapchain) {
    zoe_layer_device *device = overlay->device;
    uint32_t count = 0;
    if (overlay->GetSwapchainImagesKHR(device->handle, swapchain, &count, nullptr) ||
        !zoe_array_resize(&overlay->images, count) || !zoe_array_resize(&overlay->targets, count) ||
        overlay->GetSwapchainImagesKHR(device->handle, swapchain, &count, overlay->images.items) ||
        !create_pass(overlay) || !create_commands(overlay)) {
        return false;
    }
    overlay->renderer = zoe_vk_overlay_create(&(zoe_vk_overlay_desc){
        get_renderer_proc_addr, (VkInstance)device, device->desc.physical_device, device->handle,
        overlay->format, overlay->pass, .samples = VK_SAMPLE_COUNT_1_BIT,
        .draws_in_flight = DRAWS_IN_FLIGHT, .color_space = overlay->color_space});
    return overlay->renderer;
}

/* On first use, since an image may have no memory until it is acquired. */
static bool create_target(swapchain_overlay *overlay, uint32_t index) {
    VkDevice device = overlay->device->handle;
    render_target *target = &overlay->targets.items[index];
    render_target created;
    VkImageViewUsageCreateInfo usage = {VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, nullptr,
                                        VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  overlay->has_mutable_format ? &usage : nullptr,
                                  .image = overlay->images.items[index],
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = overlay->format,
                                  .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    if (overlay->CreateImageView(device, &view, nullptr, &created.view)) {
        return false;
    }
    target->view = created.view;
    VkFramebufferCreateInfo framebuffer = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                           .renderPass = overlay->pass,
                                           .attachmentCount = 1,
                                           .pAttachments = &created.view,
                                           .width = overlay->size.width,
                                           .height = overlay->size.height,
                                           .layers = 1};
    if (overlay->CreateFramebuffer(device, &framebuffer, nullptr, &created.framebuffer)) {
        return false;
    }
    target->framebuffer = created.framebuffer;
    VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    if (overlay->CreateSemaphore(device, &semaphore, nullptr, &created.draw_finished)) {
        return false;
    }
    target->draw_finished = created.draw_finished;
    return true;
}

static bool record_draw(swapchain_overlay *overlay, VkCommandBuffer commands,
                        const render_target *target) {
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    if (overlay->driver->BeginCommandBuffer(commands, &begin)) {
        return false;
    }
    VkRenderPassBeginInfo pass = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                  nullptr,
                                  overlay->pass,
                                  target->framebuffer,
                                  {.extent = overlay->size}};
    overlay->CmdBeginRenderPass(commands, &pass, VK_SUBPASS_CONTENTS_INLINE);
    zoe_vk_overlay_draw(overlay->renderer, commands, overlay->size.width, overlay->size.height,
                        &overlay->settings);
    overlay->CmdEndRenderPass(commands);
    return overlay->driver->EndCommandBuffer(commands) == VK_SUCCESS;
}

/* Returns false on failure. With DRAWS_IN_FLIGHT draws pending, it skips this image instead of
 * waiting. */
static bool submit_draw(swapchain_overlay *overlay, VkQueue queue, VkPresentInfoKHR *info,
                        uint32_t image) {
    VkDevice device = overlay->device->handle;
    uint32_t draw = overlay->next_draw;
    if (overlay->is_pending[draw] &&
        overlay->driver->GetFenceStatus(device, overlay->fences[draw])) {
        return true;
    }
    overlay->is_pending[draw] = false;
    render_target *target = &overlay->targets.items[image];
    if ((!target->draw_finished && !create_target(overlay, image)) ||
        !zoe_array_resize(&overlay->wait_stages, info->waitSemaphoreCount) ||
        overlay->driver->ResetFences(device, 1, &overlay->fences[draw]) ||
        !record_draw(overlay, overlay->commands[draw], target)) {
        return false;
    }
    for (size_t i = 0; i < overlay->wait_stages.count; i++) {
        overlay->wait_stages.items[i] = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    }
    VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .waitSemaphoreCount = info->waitSemaphoreCount,
                          .pWaitSemaphores = info->pWaitSemaphores,
                          .pWaitDstStageMask = overlay->wait_stages.items,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &overlay->commands[draw],
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &target->draw_finished};
    if (overlay->driver->QueueSubmit(queue, 1, &batch, overlay->fences[draw])) {
        return false;
    }
    overlay->is_pending[draw] = true;
    overlay->next_draw = (draw + 1) % DRAWS_IN_FLIGHT;
    info->waitSemaphoreCount = 1;
    info->pWaitSemaphores = &target->draw_finished;
    return true;
}

/* A region with no rectangles stands for the whole image. So does a NULL `pRegions`, but that
 * crashes validation layer 1.4.341, and would drop the regions of the other swapchains. */
static void expand_damage(swapchain_overlay *overlay, VkPresentInfoKHR *info,
                          uint32_t swapchain_index, zoe_vk_chain_copies *copies) {
    const VkStructureType type = VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR;
    const VkPresentRegionsKHR *damage = zoe_vk_chain_find(info->pNext, type);
    if (!damage || !damage->pRegions || !damage->pRegions[swapchain_index].rectangleCount) {
        return;
    }
    /* Pixels that the program does not redraw contain an earlier overlay, which must not show
     * through. */
    overlay->settings.opacity = 1;
    size_t size = damage->swapchainCount * sizeof *damage->pRegions;
    VkPresentRegionKHR *regions = zoe_allocate(size);
    if (!regions || !zoe_array_push(copies, regions)) {
        zoe_deallocate(regions);
        return;
    }
    memcpy(regions, damage->pRegions, size);
    regions[swapchain_index] = (VkPresentRegionKHR){0};
    VkPresentRegionsKHR *expanded = zoe_vk_chain_edit(&info->pNext, type, copies);
    if (expanded) {
        expanded->pRegions = regions;
    }
}

void zoe_layer_draw_overlay(zoe_layer_device *device, VkQueue queue, VkPresentInfoKHR *info,
                            uint32_t swapchain_index, zoe_vk_chain_copies *copies) {
    VkSwapchainKHR swapchain = info->pSwapchains[swapchain_index];
    zoe_mutex_lock(&device->lock);
    swapchain_overlay *overlay = zoe_map_get_pointer(&device->swapchains, ZOE_VK_KEY(swapchain));
    zoe_mutex_unlock(&device->lock);
    const zoe_vk_queue *tracked_queue = zoe_vk_find_queue(queue);
    if (!overlay || overlay->has_failed || !tracked_queue ||
        (overlay->renderer && overlay->family != tracked_queue->family)) {
        return;
    }
    overlay->family = tracked_queue->family;
    expand_damage(overlay, info, swapchain_index, copies);
    if (!(overlay->driver->families[overlay->family].queueFlags & VK_QUEUE_GRAPHICS_BIT)) {
        zoe_log("no overlay: the program presents on a queue without VK_QUEUE_GRAPHICS_BIT");
        overlay->has_failed = true;
    } else if ((!overlay->renderer && !create_draw_resources(overlay, swapchain)) ||
               !submit_draw(overlay, queue, info, info->pImageIndices[swapchain_index])) {
        zoe_log("no overlay: the driver is out of memory, or the device was lost");
        overlay->has_failed = true;
    }
}
