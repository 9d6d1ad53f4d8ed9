/* Zoetrope for Vulkan: GPU zones in command buffers. Link zoe::vulkan.
 *
 *     zoe_vk_desc zoe = {vkGetInstanceProcAddr, instance, physical_device, VK_API_VERSION_1_1};
 *     zoe_vk_create_device(&zoe, &device_info, NULL, &device);    // instead of vkCreateDevice
 *     ...
 *     ZOE_VK(vkBeginCommandBuffer, commands, &begin_info);
 *     ZOE_VK_BEGIN(commands, "shadows");  draw_shadows(commands);  ZOE_VK_END(commands);
 *     vkEndCommandBuffer(commands);
 *     ZOE_VK(vkQueueSubmit, queue, 1, &submit_info, fence);
 *     ...
 *     ZOE_VK(vkDestroyDevice, device, NULL);
 *
 * An engine that loads its functions through volk or its own dispatch table needs no ZOE_VK: see
 * zoe_vk_wrap.
 *
 * The rules of <zoe/zoe.h> apply, with these additions:
 *   Threads    As in Vulkan: one thread at a time for each command buffer and each queue.
 *   Waiting    Only set-up and teardown wait for the GPU.
 *   Failures   A zone that cannot be timed is counted in the capture, and a missing ZOE_VK is
 *              reported there and on stderr. The program's own Vulkan calls are always made. */
#ifndef ZOE_VULKAN_H
#define ZOE_VULKAN_H

#include <vulkan/vulkan_core.h>

#include "zoe.h"

ZOE_DECLARATIONS_BEGIN

/* ---- Devices ---- */

typedef struct zoe_vk_desc {
    /* The collector loads all its functions through this, and links no loader. */
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    uint32_t api_version; /* as in the instance's VkApplicationInfo; 0 is Vulkan 1.0 */
    /* The limit on timestamp queries, of which a zone uses two. The default is 2,097,152 recorded,
     * and 262,144 in flight on each queue. */
    uint32_t max_queries;
    /* Also emit debug labels, for RenderDoc and Nsight. The instance must enable
     * VK_EXT_debug_utils. */
    bool debug_labels;
    uint64_t reserved[8]; /* must be zero; for future options */
} zoe_vk_desc;

/* Calls vkCreateDevice and then zoe_vk_attach. If the driver supports them, it also enables
 * calibrated timestamps, and the host query reset that transfer-only queues need. Returns the
 * result of vkCreateDevice. Under ZOE_DISABLE it calls only vkCreateDevice. */
#if defined(ZOE_DISABLE)
static inline VkResult zoe_vk_create_device(const zoe_vk_desc *desc, const VkDeviceCreateInfo *info,
                                            const VkAllocationCallbacks *allocator,
                                            VkDevice *device) {
    PFN_vkVoidFunction create = desc->get_instance_proc_addr(desc->instance, "vkCreateDevice");
    return ((PFN_vkCreateDevice)create)(desc->physical_device, info, allocator, device);
}
#else
ZOE_API VkResult zoe_vk_create_device(const zoe_vk_desc *desc, const VkDeviceCreateInfo *info,
                                      const VkAllocationCallbacks *allocator, VkDevice *device);
#endif

/* Starts collecting on `device`, which was created from `info`. Without calibrated timestamps it
 * makes a few short submits, so no other thread may be using the device's queues. On failure it
 * logs the cause and returns ZOE_ERROR_ARGUMENT, ZOE_ERROR_SYSTEM or ZOE_ERROR_UNSUPPORTED. */
ZOE_API zoe_status zoe_vk_attach(const zoe_vk_desc *desc, const VkDeviceCreateInfo *info,
                                 VkDevice device) ZOE_IF_DISABLED(ZOE_OK);

/* Records the last spans and destroys the collector's objects, as ZOE_VK(vkDestroyDevice) does.
 * The device must be idle or lost, and unused by other threads. Command buffers that contain zones
 * cannot be submitted afterwards. */
ZOE_API void zoe_vk_detach(VkDevice device) ZOE_IF_DISABLED();

/* Records the spans that have completed. Every submit does so too, so only a program that has
 * stopped submitting needs it. */
ZOE_API void zoe_vk_collect(VkDevice device) ZOE_IF_DISABLED();

/* Names the queue's track, instead of "graphics" or "compute 1". Call it before submitting. */
ZOE_API void zoe_vk_name_queue(VkQueue queue, const char *name, size_t length) ZOE_IF_DISABLED();

/* ---- Zones ----
 * Zones nest in the order in which a queue executes them, so a zone may end in a later command
 * buffer or submit. Each execution of a zone produces a span, in the frame of its submit. */

#define ZOE_VK_BEGIN(commands, name) ZOE_VK_BEGIN_STYLED(commands, name, 0)
#define ZOE_VK_END(commands) ZOE_DETAIL_CALL(zoe_vk_end(commands))
/* A zone to the end of the scope, which must come before vkEndCommandBuffer. It needs C++, or C
 * with GCC or Clang. */
#define ZOE_VK_ZONE(commands, name) ZOE_VK_ZONE_STYLED(commands, name, 0)

/* Zones with a constant colour. */
#define ZOE_VK_BEGIN_STYLED(commands, name, color) ZOE_DETAIL_VK_BEGIN(commands, "" name, color)
#define ZOE_VK_ZONE_STYLED(commands, name, color) \
    ZOE_DETAIL_VK_SCOPE(commands, ZOE_VK_BEGIN_STYLED, name, color)

/* Zones named at run time, such as the passes of a render graph. */
#define ZOE_VK_BEGIN_NAMED(commands, name, length) ZOE_DETAIL_VK_BEGIN_NAMED(commands, name, length)
#define ZOE_VK_ZONE_NAMED(commands, name, length) \
    ZOE_DETAIL_VK_SCOPE(commands, ZOE_VK_BEGIN_NAMED, name, length)

ZOE_API void zoe_vk_begin(VkCommandBuffer commands, zoe_site site) ZOE_IF_DISABLED();
ZOE_API void zoe_vk_end(VkCommandBuffer commands) ZOE_IF_DISABLED();

/* ---- Wrapping Vulkan calls ---- */

/* Calls `function` so that the collector tracks it, and returns its result. Wrap these calls:
 *
 *   Always               vkBeginCommandBuffer, vkQueueSubmit, vkQueueSubmit2, vkDestroyDevice
 *   Freeing or resetting vkAllocateCommandBuffers, vkFreeCommandBuffers, vkResetCommandBuffer,
 *                        vkResetCommandPool, vkDestroyCommandPool
 *   Secondary buffers    vkCmdExecuteCommands
 *   Protected buffers,   vkCreateCommandPool, vkAllocateCommandBuffers
 *   transfer-only queues
 *   Multiview, suspended vkCreateRenderPass, vkDestroyRenderPass, vkCmdBeginRenderPass,
 *   passes, and passes   vkCmdNextSubpass, vkCmdEndRenderPass, vkCmdBeginRendering,
 *   of secondary buffers vkCmdEndRendering
 *
 * Their 2 and KHR variants work too. Each expands to an exported function, such as
 * zoe_vkQueueSubmit, that takes the real function and then its arguments. */
#if defined(ZOE_DISABLE)
#define ZOE_VK(function, ...) function(__VA_ARGS__)
#else
#define ZOE_VK(function, ...) zoe_##function(function, __VA_ARGS__)
#endif

/* Returns a vkGetDeviceProcAddr whose functions all work as if called through ZOE_VK. Load the
 * device's functions from it after attaching, and add only your zones. With volk:
 *
 *     vkGetDeviceProcAddr = zoe_vk_wrap(vkGetDeviceProcAddr);
 *     volkLoadDevice(device);
 *
 * For a device that is not attached it returns the functions of `real`. */
ZOE_API PFN_vkGetDeviceProcAddr zoe_vk_wrap(PFN_vkGetDeviceProcAddr real) ZOE_IF_DISABLED(real);

ZOE_DECLARATIONS_END

#include "detail/vulkan.h"

#endif
