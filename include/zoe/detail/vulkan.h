/* What the macros of <zoe/vulkan.h> expand to. Not for direct use. */
#ifndef ZOE_DETAIL_VULKAN_H
#define ZOE_DETAIL_VULKAN_H

#if defined(ZOE_DISABLE)

#define ZOE_DETAIL_VK_BEGIN(commands, name, color) ZOE_DETAIL_CALL(commands)
#define ZOE_DETAIL_VK_BEGIN_NAMED(commands, name, length) \
    ZOE_DETAIL_CALL(zoe_vk_begin(commands, zoe_site_named(0, name, length)))
#define ZOE_DETAIL_VK_SCOPE(commands, begin, name, detail) begin(commands, name, detail)

#else

#define ZOE_DETAIL_VK_BEGIN(commands, name, color)                     \
    do {                                                               \
        ZOE_DETAIL_SITE(zoe_here, name, color, ZOE_WAIT_NONE);         \
        zoe_vk_begin(commands, zoe_get_static_site_handle(&zoe_here)); \
    } while (0)

#define ZOE_DETAIL_VK_BEGIN_NAMED(commands, name, length)                                  \
    do {                                                                                   \
        ZOE_DETAIL_SITE(zoe_here, "", 0, ZOE_WAIT_NONE);                                   \
        zoe_vk_begin(commands,                                                             \
                     zoe_site_named(zoe_get_static_site_handle(&zoe_here), name, length)); \
    } while (0)

#define ZOE_DETAIL_VK_SCOPE(commands, begin, name, detail)                                       \
    ZOE_DETAIL_COUNTER_BEGIN ZOE_DETAIL_VK_SCOPE_AS(ZOE_DETAIL_JOIN(zoe_vk_scope_, __COUNTER__), \
                                                    commands, begin, name, detail)               \
        ZOE_DETAIL_COUNTER_END

#if defined(__cplusplus)

struct zoe_vk_scope {
    VkCommandBuffer commands;
    explicit zoe_vk_scope(VkCommandBuffer buffer) : commands(buffer) {
    }
    zoe_vk_scope(const zoe_vk_scope &) = delete;
    zoe_vk_scope &operator=(const zoe_vk_scope &) = delete;
    ~zoe_vk_scope() {
        zoe_vk_end(commands);
    }
};

#define ZOE_DETAIL_VK_SCOPE_AS(scope, buffer, begin, name, detail) \
    zoe_vk_scope scope(buffer);                                    \
    begin((scope).commands, name, detail)

#elif defined(__GNUC__)

ZOE_DETAIL_INLINE void zoe_vk_scope_exit(const VkCommandBuffer *commands) {
    zoe_vk_end(*commands);
}

#define ZOE_DETAIL_VK_SCOPE_AS(scope, buffer, begin, name, detail)              \
    __attribute__((cleanup(zoe_vk_scope_exit))) VkCommandBuffer scope = buffer; \
    begin(scope, name, detail)

#endif

/* The calls that the collector tracks: name, arguments, parameters. */
/* clang-format off */
#define ZOE_DETAIL_VK_CALLS(RESULT, VOID) \
    RESULT(vkCreateCommandPool, (device, info, allocator, pool), \
        VkDevice device, const VkCommandPoolCreateInfo *info, \
        const VkAllocationCallbacks *allocator, VkCommandPool *pool) \
    RESULT(vkResetCommandPool, (device, pool, flags), \
        VkDevice device, VkCommandPool pool, VkCommandPoolResetFlags flags) \
    VOID(vkDestroyCommandPool, (device, pool, allocator), \
        VkDevice device, VkCommandPool pool, const VkAllocationCallbacks *allocator) \
    RESULT(vkAllocateCommandBuffers, (device, info, buffers), \
        VkDevice device, const VkCommandBufferAllocateInfo *info, VkCommandBuffer *buffers) \
    VOID(vkFreeCommandBuffers, (device, pool, count, buffers), \
        VkDevice device, VkCommandPool pool, uint32_t count, const VkCommandBuffer *buffers) \
    RESULT(vkBeginCommandBuffer, (commands, info), \
        VkCommandBuffer commands, const VkCommandBufferBeginInfo *info) \
    RESULT(vkResetCommandBuffer, (commands, flags), \
        VkCommandBuffer commands, VkCommandBufferResetFlags flags) \
    VOID(vkCmdExecuteCommands, (commands, count, secondaries), \
        VkCommandBuffer commands, uint32_t count, const VkCommandBuffer *secondaries) \
    RESULT(vkCreateRenderPass, (device, info, allocator, pass), \
        VkDevice device, const VkRenderPassCreateInfo *info, \
        const VkAllocationCallbacks *allocator, VkRenderPass *pass) \
    RESULT(vkCreateRenderPass2, (device, info, allocator, pass), \
        VkDevice device, const VkRenderPassCreateInfo2 *info, \
        const VkAllocationCallbacks *allocator, VkRenderPass *pass) \
    VOID(vkDestroyRenderPass, (device, pass, allocator), \
        VkDevice device, VkRenderPass pass, const VkAllocationCallbacks *allocator) \
    VOID(vkCmdBeginRenderPass, (commands, info, contents), \
        VkCommandBuffer commands, const VkRenderPassBeginInfo *info, VkSubpassContents contents) \
    VOID(vkCmdBeginRenderPass2, (commands, info, begin), \
        VkCommandBuffer commands, const VkRenderPassBeginInfo *info, \
        const VkSubpassBeginInfo *begin) \
    VOID(vkCmdNextSubpass, (commands, contents), \
        VkCommandBuffer commands, VkSubpassContents contents) \
    VOID(vkCmdNextSubpass2, (commands, begin, end), \
        VkCommandBuffer commands, const VkSubpassBeginInfo *begin, const VkSubpassEndInfo *end) \
    VOID(vkCmdEndRenderPass, (commands), VkCommandBuffer commands) \
    VOID(vkCmdEndRenderPass2, (commands, end), \
        VkCommandBuffer commands, const VkSubpassEndInfo *end) \
    VOID(vkCmdBeginRendering, (commands, info), \
        VkCommandBuffer commands, const VkRenderingInfo *info) \
    VOID(vkCmdEndRendering, (commands), VkCommandBuffer commands) \
    RESULT(vkQueueSubmit, (queue, count, batches, fence), \
        VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence) \
    RESULT(vkQueueSubmit2, (queue, count, batches, fence), \
        VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence) \
    VOID(vkDestroyDevice, (device, allocator), \
        VkDevice device, const VkAllocationCallbacks *allocator)
/* clang-format on */

#define zoe_vkCreateRenderPass2KHR zoe_vkCreateRenderPass2
#define zoe_vkCmdBeginRenderPass2KHR zoe_vkCmdBeginRenderPass2
#define zoe_vkCmdNextSubpass2KHR zoe_vkCmdNextSubpass2
#define zoe_vkCmdEndRenderPass2KHR zoe_vkCmdEndRenderPass2
#define zoe_vkCmdBeginRenderingKHR zoe_vkCmdBeginRendering
#define zoe_vkCmdEndRenderingKHR zoe_vkCmdEndRendering
#define zoe_vkQueueSubmit2KHR zoe_vkQueueSubmit2

#define ZOE_DETAIL_VK_RESULT(name, arguments, ...) \
    ZOE_API VkResult zoe_##name(PFN_##name real, __VA_ARGS__);
#define ZOE_DETAIL_VK_VOID(name, arguments, ...) \
    ZOE_API void zoe_##name(PFN_##name real, __VA_ARGS__);

ZOE_DECLARATIONS_BEGIN
ZOE_DETAIL_VK_CALLS(ZOE_DETAIL_VK_RESULT, ZOE_DETAIL_VK_VOID)
ZOE_DECLARATIONS_END

#endif
#endif
