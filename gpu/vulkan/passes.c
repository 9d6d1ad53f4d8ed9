/* Render passes, which determine where a timestamp is allowed and how many queries it uses. */
#include <string.h>

#include "gpu/vulkan/tracker.h"

/* These are newer than the oldest supported headers. */
/* VK_RENDERING_CONTENTS_INLINE_BIT_KHR */
static constexpr VkRenderingFlags RENDERING_CONTENTS_INLINE = 0x10u;
/* VkRenderPassTileShadingCreateInfoQCOM, and its flag. */
static constexpr VkStructureType TILE_SHADING_TYPE = (VkStructureType)1000309002;
static constexpr VkFlags TILE_SHADING_PER_TILE = 0x2u;

static const char *const only_secondaries_message =
    "a GPU zone is in a render pass that allows only secondary command buffers; move it into one "
    "of those, and wrap vkCmdNextSubpass and vkCmdEndRenderPass in ZOE_VK";
static const char *const per_tile_message =
    "a GPU zone is among commands that run once for each tile; move it outside "
    "vkCmdBeginPerTileExecutionQCOM and vkCmdEndPerTileExecutionQCOM";

static uint32_t count_views(uint32_t mask) {
    return mask ? (uint32_t)__builtin_popcount(mask) : 1;
}

/* For an unknown view count. Queries that are reserved and not written are harmless. */
static uint32_t get_max_view_count(const zoe_vk_device *device) {
    return device->driver.multiview ? ZOE_VK_MAX_VIEWS : 1;
}

uint32_t zoe_vk_get_default_view_count(const zoe_vk_device *device) {
    return device->intercepts_all || device->intercepts_passes ? 1 : get_max_view_count(device);
}

/* Returns the largest view count among the subpasses of `pass`. */
static uint32_t get_pass_view_count(zoe_vk_device *device, VkRenderPass pass) {
    if (!device->driver.multiview) {
        return 1;
    }
    zoe_mutex_lock(&device->lock);
    uint64_t view_count = zoe_map_get(&device->pass_view_counts, ZOE_VK_KEY(pass));
    zoe_mutex_unlock(&device->lock);
    return view_count ? (uint32_t)view_count : get_max_view_count(device);
}

/* A `view_count` of 0 removes the entry. */
static void set_pass_view_count(VkDevice handle, VkRenderPass pass, uint32_t view_count) {
    zoe_vk_device *device = zoe_vk_find_device(handle);
    if (device && device->driver.multiview) {
        zoe_mutex_lock(&device->lock);
        if (!view_count || !zoe_map_put(&device->pass_view_counts, ZOE_VK_KEY(pass), view_count)) {
            zoe_map_remove(&device->pass_view_counts, ZOE_VK_KEY(pass));
        }
        zoe_mutex_unlock(&device->lock);
    }
}

uint32_t zoe_vk_get_inherited_view_count(zoe_vk_device *device,
                                         const VkCommandBufferInheritanceInfo *inheritance) {
    if (!inheritance) {
        return get_max_view_count(device);
    }
    if (inheritance->renderPass) {
        return get_pass_view_count(device, inheritance->renderPass);
    }
    const VkCommandBufferInheritanceRenderingInfo *rendering = zoe_vk_chain_find(
        inheritance->pNext, VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO);
    return rendering ? count_views(rendering->viewMask) : get_max_view_count(device);
}

const char *zoe_vk_get_timestamp_restriction(const VkCommandBufferInheritanceInfo *inheritance) {
    const char *tiling =
        inheritance ? zoe_vk_chain_find(inheritance->pNext, TILE_SHADING_TYPE) : nullptr;
    VkFlags flags = 0;
    if (tiling) {
        memcpy(&flags, tiling + sizeof(VkBaseInStructure), sizeof flags);
    }
    return flags & TILE_SHADING_PER_TILE ? per_tile_message : nullptr;
}

bool zoe_vk_allows_only_secondaries(const zoe_vk_buffer *buffer) {
    return buffer->state.position_restriction == only_secondaries_message;
}

VkResult zoe_on_vkCreateRenderPass(PFN_vkCreateRenderPass real, VkDevice device,
                                   const VkRenderPassCreateInfo *info,
                                   const VkAllocationCallbacks *allocator, VkRenderPass *pass) {
    VkResult result = real(device, info, allocator, pass);
    if (result == VK_SUCCESS) {
        const VkRenderPassMultiviewCreateInfo *multiview =
            zoe_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
        uint32_t view_count = 1;
        for (uint32_t i = 0; multiview && i < multiview->subpassCount; i++) {
            view_count = ZOE_MAX(view_count, count_views(multiview->pViewMasks[i]));
        }
        set_pass_view_count(device, *pass, view_count);
    }
    return result;
}

VkResult zoe_on_vkCreateRenderPass2(PFN_vkCreateRenderPass2 real, VkDevice device,
                                    const VkRenderPassCreateInfo2 *info,
                                    const VkAllocationCallbacks *allocator, VkRenderPass *pass) {
    VkResult result = real(device, info, allocator, pass);
    if (result == VK_SUCCESS) {
        uint32_t view_count = 1;
        for (uint32_t i = 0; i < info->subpassCount; i++) {
            view_count = ZOE_MAX(view_count, count_views(info->pSubpasses[i].viewMask));
        }
        set_pass_view_count(device, *pass, view_count);
    }
    return result;
}

void zoe_on_vkDestroyRenderPass(PFN_vkDestroyRenderPass real, VkDevice device, VkRenderPass pass,
                                const VkAllocationCallbacks *allocator) {
    set_pass_view_count(device, pass, 0);
    real(device, pass, allocator);
}

static void enter_subpass(zoe_vk_buffer *buffer, bool allows_only_secondaries) {
    if (buffer) {
        buffer->state.position_restriction =
            allows_only_secondaries ? only_secondaries_message : nullptr;
    }
}

static void enter_pass(zoe_vk_buffer *buffer, uint32_t view_count, bool allows_only_secondaries) {
    if (!atomic_load_explicit(&buffer->device->intercepts_passes, memory_order_relaxed)) {
        buffer->device->intercepts_passes = true;
    }
    buffer->state.view_count = view_count;
    buffer->state.will_suspend = false;
    enter_subpass(buffer, allows_only_secondaries);
}

static void enter_render_pass(VkCommandBuffer commands, VkRenderPass pass,
                              VkSubpassContents contents) {
    zoe_vk_buffer *buffer = zoe_vk_find_open_buffer(commands);
    if (buffer) {
        zoe_vk_prepare_action(buffer);
        enter_pass(buffer, get_pass_view_count(buffer->device, pass),
                   contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
    }
}

static void leave_pass(VkCommandBuffer commands) {
    zoe_vk_buffer *buffer = zoe_vk_find_open_buffer(commands);
    if (!buffer) {
        return;
    }
    if (buffer->state.will_suspend) {
        zoe_vk_suspend_pass(buffer);
    }
    buffer->state.view_count = zoe_vk_get_default_view_count(buffer->device);
    buffer->state.position_restriction = nullptr;
}

void zoe_on_vkCmdBeginRenderPass(PFN_vkCmdBeginRenderPass real, VkCommandBuffer commands,
                                 const VkRenderPassBeginInfo *info, VkSubpassContents contents) {
    enter_render_pass(commands, info->renderPass, contents);
    real(commands, info, contents);
}

void zoe_on_vkCmdBeginRenderPass2(PFN_vkCmdBeginRenderPass2 real, VkCommandBuffer commands,
                                  const VkRenderPassBeginInfo *info,
                                  const VkSubpassBeginInfo *begin) {
    enter_render_pass(commands, info->renderPass, begin->contents);
    real(commands, info, begin);
}

void zoe_on_vkCmdNextSubpass(PFN_vkCmdNextSubpass real, VkCommandBuffer commands,
                             VkSubpassContents contents) {
    real(commands, contents);
    enter_subpass(zoe_vk_find_open_buffer(commands),
                  contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
}

void zoe_on_vkCmdNextSubpass2(PFN_vkCmdNextSubpass2 real, VkCommandBuffer commands,
                              const VkSubpassBeginInfo *begin, const VkSubpassEndInfo *end) {
    real(commands, begin, end);
    enter_subpass(zoe_vk_find_open_buffer(commands),
                  begin->contents == VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
}

void zoe_on_vkCmdEndRenderPass(PFN_vkCmdEndRenderPass real, VkCommandBuffer commands) {
    leave_pass(commands);
    real(commands);
}

void zoe_on_vkCmdEndRenderPass2(PFN_vkCmdEndRenderPass2 real, VkCommandBuffer commands,
                                const VkSubpassEndInfo *end) {
    leave_pass(commands);
    real(commands, end);
}

void zoe_on_vkCmdBeginRendering(PFN_vkCmdBeginRendering real, VkCommandBuffer commands,
                                const VkRenderingInfo *info) {
    zoe_vk_buffer *buffer = zoe_vk_find_open_buffer(commands);
    if (buffer) {
        zoe_vk_prepare_rendering(buffer, info->flags & VK_RENDERING_RESUMING_BIT);
        enter_pass(buffer, count_views(info->viewMask),
                   (info->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT) &&
                       !(info->flags & RENDERING_CONTENTS_INLINE));
        buffer->state.will_suspend = info->flags & VK_RENDERING_SUSPENDING_BIT;
    }
    real(commands, info);
}

void zoe_on_vkCmdEndRendering(PFN_vkCmdEndRendering real, VkCommandBuffer commands) {
    leave_pass(commands);
    real(commands);
}

void zoe_on_vkCmdEndRendering2(PFN_vkCmdEndRendering2 real, VkCommandBuffer commands,
                               const VkRenderingEndInfoKHR *info) {
    leave_pass(commands);
    real(commands, info);
}

static void set_per_tile(VkCommandBuffer commands, bool is_per_tile) {
    zoe_vk_buffer *buffer = zoe_vk_find_open_buffer(commands);
    if (buffer && !zoe_vk_allows_only_secondaries(buffer)) {
        buffer->state.position_restriction = is_per_tile ? per_tile_message : nullptr;
    }
}

void zoe_on_vkCmdBeginPerTileExecutionQCOM(PFN_vkCmdBeginPerTileExecutionQCOM real,
                                           VkCommandBuffer commands,
                                           const VkPerTileBeginInfoQCOM *info) {
    real(commands, info);
    set_per_tile(commands, true);
}

void zoe_on_vkCmdEndPerTileExecutionQCOM(PFN_vkCmdEndPerTileExecutionQCOM real,
                                         VkCommandBuffer commands,
                                         const VkPerTileEndInfoQCOM *info) {
    real(commands, info);
    set_per_tile(commands, false);
}
