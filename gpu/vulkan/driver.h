/* The driver functions that the collector calls, and the driver's capabilities. */
#ifndef ZOE_VULKAN_DRIVER_H
#define ZOE_VULKAN_DRIVER_H

#include <zoe/vulkan.h>

/* clang-format off */
#define ZOE_VK_CORE_FUNCTIONS(X)                                                                \
    X(AllocateCommandBuffers) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory)       \
    X(CmdCopyQueryPoolResults) X(CmdPipelineBarrier) X(CmdResetQueryPool) X(CmdWriteTimestamp)  \
    X(CreateBuffer) X(CreateCommandPool) X(CreateFence) X(CreateQueryPool) X(DestroyBuffer)     \
    X(DestroyCommandPool) X(DestroyFence) X(DestroyQueryPool) X(EndCommandBuffer) X(FreeMemory) \
    X(GetBufferMemoryRequirements) X(GetDeviceQueue) X(GetFenceStatus) X(GetQueryPoolResults)   \
    X(MapMemory) X(QueueSubmit) X(ResetFences) X(WaitForFences)
#define ZOE_VK_INSTANCE_FUNCTIONS(X)                                                            \
    X(EnumerateDeviceExtensionProperties) X(GetPhysicalDeviceMemoryProperties)                  \
    X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2KHR)                           \
    X(GetPhysicalDeviceQueueFamilyProperties)
/* clang-format on */

#define ZOE_VK_DECLARE_FUNCTION(name) PFN_vk##name name;
#define ZOE_VK_INSTANCE_FUNCTION(desc, name) \
    ((PFN_vk##name)(desc)->get_instance_proc_addr((desc)->instance, "vk" #name))

static constexpr uint32_t ZOE_VK_MAX_FAMILIES = 32;
/* A view mask has 32 bits. */
static constexpr uint32_t ZOE_VK_MAX_VIEWS = 32u;

/* A layer must load these during vkCreateInstance. Afterwards the loader returns those of the
 * topmost layer, which may use other handles. */
typedef struct zoe_vk_instance_functions {
    ZOE_VK_INSTANCE_FUNCTIONS(ZOE_VK_DECLARE_FUNCTION)
    PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list_time_domains[2]; /* KHR and EXT */
} zoe_vk_instance_functions;

zoe_vk_instance_functions zoe_vk_load_instance_functions(const zoe_vk_desc *desc);

typedef struct zoe_vk_driver {
    ZOE_VK_CORE_FUNCTIONS(ZOE_VK_DECLARE_FUNCTION)
    /* These are NULL unless their version, extension or feature is enabled. */
    PFN_vkGetDeviceQueue2 GetDeviceQueue2;
    PFN_vkResetQueryPool ResetQueryPool;
    PFN_vkGetCalibratedTimestampsEXT GetCalibratedTimestamps;
    PFN_vkCmdBeginDebugUtilsLabelEXT CmdBeginLabel;
    PFN_vkCmdEndDebugUtilsLabelEXT CmdEndLabel;

    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceMemoryProperties memory;
    VkQueueFamilyProperties families[ZOE_VK_MAX_FAMILIES];
    bool reads_cpu_clock; /* calibration can read CLOCK_MONOTONIC beside the GPU's counter */
    bool multiview;
    bool dynamic_rendering;
    /* Lavapipe writes a timestamp late, unless a second one follows it. */
    bool needs_second_timestamp;
} zoe_vk_driver;

/* False if a function of Vulkan 1.0 is missing. */
bool zoe_vk_driver_load(zoe_vk_driver *driver, const zoe_vk_desc *desc,
                        const zoe_vk_instance_functions *instance,
                        PFN_vkGetDeviceProcAddr get_device_proc_addr,
                        const VkDeviceCreateInfo *info, VkDevice device);

/* Transfer-only queues can write timestamps, but neither reset nor copy them. */
static inline bool zoe_vk_family_manages_queries(const VkQueueFamilyProperties *family) {
    return family->queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
}

bool zoe_vk_is_listed(const char *const *names, uint32_t count, const char *name);

/* Calls `create` with calibrated timestamps and host query reset added to `info`, if the driver
 * supports them and the queues need them. On success, `created` gets the extended info. */
typedef void (*zoe_vk_device_created_callback)(void *user, const VkDeviceCreateInfo *info,
                                               VkDevice device);
VkResult zoe_vk_create_device_with_extensions(
    const zoe_vk_desc *desc, const zoe_vk_instance_functions *instance, PFN_vkCreateDevice create,
    const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator, VkDevice *device,
    zoe_vk_device_created_callback created, void *user);

#endif
