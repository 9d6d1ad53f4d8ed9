/* Draws Zoetrope's overlay with Vulkan. Link zoe::overlay. The rules of <zoe/overlay.h> apply.
 *
 *     zoe_vk_overlay_desc desc = {vkGetInstanceProcAddr, instance, physical_device, device,
 *                                 swapchain_format, render_pass};
 *     zoe_vk_overlay *overlay = zoe_vk_overlay_create(&desc);
 *     ...
 *     zoe_vk_overlay_draw(overlay, commands, width, height, NULL);    // last in the pass */
#ifndef ZOE_OVERLAY_VULKAN_H
#define ZOE_OVERLAY_VULKAN_H

#include <vulkan/vulkan_core.h>

#include "overlay.h"

ZOE_DECLARATIONS_BEGIN

typedef struct zoe_vk_overlay zoe_vk_overlay;

typedef struct zoe_vk_overlay_desc {
    /* The renderer loads all its functions through this, and links no loader. */
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    /* Of the pass's one colour attachment. sRGB and floating-point formats get linear colours. */
    VkFormat color_format;
    VkRenderPass render_pass; /* or VK_NULL_HANDLE for dynamic rendering */
    uint32_t subpass;
    VkSampleCountFlagBits samples; /* 1 */
    VkFormat depth_format;         /* with dynamic rendering, if the pass has these attachments */
    VkFormat stencil_format;
    uint32_t draws_in_flight;    /* 8: a draw's vertices are overwritten this many draws later */
    VkColorSpaceKHR color_space; /* of the swapchain; it matters only for HDR10 */
    uint64_t reserved[8];        /* must be zero; for future options */
} zoe_vk_overlay_desc;

/* Needs no queue and no feature beyond Vulkan 1.0. The overlay supports targets of any size. On
 * failure it logs the cause and returns NULL, which the other functions accept. */
ZOE_API zoe_vk_overlay *zoe_vk_overlay_create(const zoe_vk_overlay_desc *desc)
    ZOE_IF_DISABLED(NULL);

/* Records one draw call inside the pass, without allocating or waiting. It replaces the bound
 * graphics pipeline, descriptor set 0, push constants, vertex buffer 0, index buffer, viewport and
 * scissor. `settings` may be NULL. */
ZOE_API void zoe_vk_overlay_draw(zoe_vk_overlay *overlay, VkCommandBuffer commands, uint32_t width,
                                 uint32_t height, const zoe_overlay_settings *settings)
    ZOE_IF_DISABLED();

/* The draws of `overlay` must have completed on the GPU. */
ZOE_API void zoe_vk_overlay_destroy(zoe_vk_overlay *overlay) ZOE_IF_DISABLED();

ZOE_DECLARATIONS_END

#endif
