/* The device functions that the layer intercepts, beyond those of the tracker, including their KHR
 * and EXT forms. A list of generated hooks gives each one's name, arguments and parameters. */
#ifndef ZOE_INJECT_VULKAN_HOOKS_H
#define ZOE_INJECT_VULKAN_HOOKS_H

#include "gpu/vulkan/newer_types.h"

ZOE_VK_DECLARE_PFN(VkResult, vkWaitForPresent2KHR, VkDevice, VkSwapchainKHR,
                   const VkPresentWait2InfoKHR *)

/* clang-format off */
#define ZOE_LAYER_DRAWS(X) \
    X(vkCmdDraw, (commands, a, b, c, d), uint32_t a, uint32_t b, uint32_t c, uint32_t d) \
    X(vkCmdDrawIndexed, (commands, a, b, c, d, e), \
        uint32_t a, uint32_t b, uint32_t c, int32_t d, uint32_t e) \
    ZOE_LAYER_INDIRECT(X, vkCmdDrawIndirect) \
    ZOE_LAYER_INDIRECT(X, vkCmdDrawIndexedIndirect) \
    ZOE_LAYER_INDIRECT(X, vkCmdDrawMeshTasksIndirectEXT) \
    ZOE_LAYER_INDIRECT_COUNT(X, vkCmdDrawIndirectCount) \
    ZOE_LAYER_INDIRECT_COUNT(X, vkCmdDrawIndexedIndirectCount) \
    ZOE_LAYER_INDIRECT_COUNT(X, vkCmdDrawMeshTasksIndirectCountEXT) \
    X(vkCmdDrawMeshTasksEXT, (commands, x, y, z), uint32_t x, uint32_t y, uint32_t z) \
    X(vkCmdDrawMultiEXT, (commands, a, b, c, d, e), \
        uint32_t a, const VkMultiDrawInfoEXT *b, uint32_t c, uint32_t d, uint32_t e) \
    X(vkCmdDrawMultiIndexedEXT, (commands, a, b, c, d, e, f), uint32_t a, \
        const VkMultiDrawIndexedInfoEXT *b, uint32_t c, uint32_t d, uint32_t e, const int32_t *f)
#define ZOE_LAYER_INDIRECT(X, name) \
    X(name, (commands, a, b, c, d), VkBuffer a, VkDeviceSize b, uint32_t c, uint32_t d)
#define ZOE_LAYER_INDIRECT_COUNT(X, name) \
    X(name, (commands, a, b, c, d, e, f), \
        VkBuffer a, VkDeviceSize b, VkBuffer c, VkDeviceSize d, uint32_t e, uint32_t f)

#define ZOE_LAYER_DISPATCHES(X) \
    X(vkCmdDispatch, (commands, x, y, z), uint32_t x, uint32_t y, uint32_t z) \
    X(vkCmdDispatchBase, (commands, a, b, c, x, y, z), \
        uint32_t a, uint32_t b, uint32_t c, uint32_t x, uint32_t y, uint32_t z) \
    X(vkCmdDispatchIndirect, (commands, a, b), VkBuffer a, VkDeviceSize b)

#define ZOE_LAYER_BINDING_TABLES \
    const VkStridedDeviceAddressRegionKHR *a, const VkStridedDeviceAddressRegionKHR *b, \
    const VkStridedDeviceAddressRegionKHR *c, const VkStridedDeviceAddressRegionKHR *d
#define ZOE_LAYER_TRACES(X) \
    X(vkCmdTraceRaysKHR, (commands, a, b, c, d, x, y, z), \
        ZOE_LAYER_BINDING_TABLES, uint32_t x, uint32_t y, uint32_t z) \
    X(vkCmdTraceRaysIndirectKHR, (commands, a, b, c, d, e), ZOE_LAYER_BINDING_TABLES, VkDeviceAddress e) \
    X(vkCmdTraceRaysIndirect2KHR, (commands, a), VkDeviceAddress a)

/* Calls that get a CPU zone. The second column is the zone's zoe_wait. */
#define ZOE_LAYER_TIMED_CALLS(X) \
    X(vkQueueSubmit, ZOE_WAIT_NONE, (owner, a, b, c), \
        VkQueue owner, uint32_t a, const VkSubmitInfo *b, VkFence c) \
    X(vkQueueSubmit2, ZOE_WAIT_NONE, (owner, a, b, c), \
        VkQueue owner, uint32_t a, const VkSubmitInfo2 *b, VkFence c) \
    X(vkAcquireNextImageKHR, ZOE_WAIT_PACING, (owner, a, b, c, d, e), \
        VkDevice owner, VkSwapchainKHR a, uint64_t b, VkSemaphore c, VkFence d, uint32_t *e) \
    X(vkAcquireNextImage2KHR, ZOE_WAIT_PACING, (owner, a, b), \
        VkDevice owner, const VkAcquireNextImageInfoKHR *a, uint32_t *b) \
    X(vkWaitForPresentKHR, ZOE_WAIT_PACING, (owner, a, b, c), \
        VkDevice owner, VkSwapchainKHR a, uint64_t b, uint64_t c) \
    X(vkWaitForPresent2KHR, ZOE_WAIT_PACING, (owner, a, b), \
        VkDevice owner, VkSwapchainKHR a, const VkPresentWait2InfoKHR *b) \
    X(vkWaitForFences, ZOE_WAIT_GPU, (owner, a, b, c, d), \
        VkDevice owner, uint32_t a, const VkFence *b, VkBool32 c, uint64_t d) \
    X(vkWaitSemaphores, ZOE_WAIT_GPU, (owner, a, b), \
        VkDevice owner, const VkSemaphoreWaitInfo *a, uint64_t b) \
    X(vkQueueWaitIdle, ZOE_WAIT_GPU, (owner), VkQueue owner) \
    X(vkDeviceWaitIdle, ZOE_WAIT_GPU, (owner), VkDevice owner) \
    X(vkCreateGraphicsPipelines, ZOE_WAIT_NONE, (owner, a, b, c, d, e), VkDevice owner, \
        VkPipelineCache a, uint32_t b, const VkGraphicsPipelineCreateInfo *c, \
        const VkAllocationCallbacks *d, VkPipeline *e) \
    X(vkCreateComputePipelines, ZOE_WAIT_NONE, (owner, a, b, c, d, e), VkDevice owner, \
        VkPipelineCache a, uint32_t b, const VkComputePipelineCreateInfo *c, \
        const VkAllocationCallbacks *d, VkPipeline *e) \
    X(vkCreateRayTracingPipelinesKHR, ZOE_WAIT_NONE, (owner, a, b, c, d, e, f), VkDevice owner, \
        VkDeferredOperationKHR a, VkPipelineCache b, uint32_t c, \
        const VkRayTracingPipelineCreateInfoKHR *d, const VkAllocationCallbacks *e, VkPipeline *f)

/* The loader requests these through vkGetInstanceProcAddr. */
#define ZOE_LAYER_LABELS(X) \
    X(vkCmdBeginDebugUtilsLabelEXT, ) X(vkCmdEndDebugUtilsLabelEXT, ) \
    X(vkQueueBeginDebugUtilsLabelEXT, ) X(vkQueueEndDebugUtilsLabelEXT, )

#define ZOE_LAYER_OTHER_CALLS(X) \
    X(vkCmdBeginRenderPass, ) X(vkCmdBeginRenderPass2, ) X(vkCmdBeginRendering, ) \
    X(vkCmdEndRenderPass, ) X(vkCmdEndRenderPass2, ) X(vkCmdEndRendering, ) \
    X(vkCmdEndRendering2, ) \
    X(vkAllocateMemory, ) X(vkFreeMemory, ) X(vkGetQueryPoolResults, ) \
    X(vkCreateSwapchainKHR, ) X(vkDestroySwapchainKHR, ) X(vkQueuePresentKHR, )

/* loader.c relies on the labels being first and the draws last. */
#define ZOE_LAYER_HOOKS(X) \
    ZOE_LAYER_LABELS(X) ZOE_LAYER_OTHER_CALLS(X) ZOE_LAYER_TIMED_CALLS(X) ZOE_LAYER_DISPATCHES(X) \
    ZOE_LAYER_TRACES(X) ZOE_LAYER_DRAWS(X)
/* clang-format on */

#endif
