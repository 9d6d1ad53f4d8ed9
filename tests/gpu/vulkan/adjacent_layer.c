/* A layer that is built twice, to be loaded ABOVE the profiler's and below it. The upper one adds
 * damage regions and 64-bit usage flags to the program's calls, and the lower one prints what it
 * receives. Together they check that the profiler's layer preserves errno in both directions. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <vulkan/vk_layer.h>

#define USAGE_2_TYPE ((VkStructureType)1000668002)

typedef struct usage_2 {
    VkStructureType type;
    const void *next;
    uint64_t usage;
} usage_2;

static PFN_vkGetInstanceProcAddr next_get_instance_proc_addr;
static PFN_vkGetDeviceProcAddr next_get_device_proc_addr;
static PFN_vkGetPhysicalDeviceMemoryProperties next_get_memory;
static PFN_vkQueuePresentKHR next_present;
static VkInstance instance;
static bool is_calling_down;

#define ERRNO_OFFSET 1000

static int begin_errno_check(void) {
    return ABOVE ? errno = EDOM : errno;
}

static void end_errno_check(int initial_errno, const char *name) {
    if (!ABOVE) {
        errno = initial_errno + ERRNO_OFFSET;
    } else if (errno != initial_errno + ERRNO_OFFSET) {
        printf("errno is %d after %s\n", errno, name);
    }
}

/* The first are the program's calls, and the rest are calls that the profiler adds. */
/* clang-format off */
#define CHECKED_CALLS(X) \
    X(VkResult, vkQueueSubmit, (a, b, c, d), VkQueue a, uint32_t b, const VkSubmitInfo *c, VkFence d) \
    X(VkResult, vkWaitForFences, (a, b, c, d, e), \
        VkDevice a, uint32_t b, const VkFence *c, VkBool32 d, uint64_t e) \
    X(VkResult, vkBeginCommandBuffer, (a, b), VkCommandBuffer a, const VkCommandBufferBeginInfo *b) \
    X(VkResult, vkEndCommandBuffer, (a), VkCommandBuffer a) \
    X(void, vkCmdBeginRenderPass, (a, b, c), \
        VkCommandBuffer a, const VkRenderPassBeginInfo *b, VkSubpassContents c) \
    X(void, vkCmdEndRenderPass, (a), VkCommandBuffer a) \
    X(void, vkDestroySwapchainKHR, (a, b, c), \
        VkDevice a, VkSwapchainKHR b, const VkAllocationCallbacks *c) \
    X(void, vkDestroyDevice, (a, b), VkDevice a, const VkAllocationCallbacks *b) \
    X(VkResult, vkGetFenceStatus, (a, b), VkDevice a, VkFence b) \
    X(void, vkDestroyFence, (a, b, c), VkDevice a, VkFence b, const VkAllocationCallbacks *c) \
    X(void, vkCmdWriteTimestamp, (a, b, c, d), \
        VkCommandBuffer a, VkPipelineStageFlagBits b, VkQueryPool c, uint32_t d)
/* clang-format on */

#define ASSIGN_void
#define ASSIGN_VkResult VkResult result =
#define RETURN_void
#define RETURN_VkResult return result
#define DEFINE_CHECKED_CALL(type, name, arguments, ...) \
    static PFN_##name next_##name;                      \
    static type check_##name(__VA_ARGS__) {             \
        int initial_errno = begin_errno_check();        \
        ASSIGN_##type next_##name arguments;            \
        end_errno_check(initial_errno, #name);          \
        RETURN_##type;                                  \
    }
CHECKED_CALLS(DEFINE_CHECKED_CALL)

#define LOAD_NEXT(type, name, ...) \
    next_##name = (PFN_##name)next_get_device_proc_addr(*handle, #name);

static void *find_link(const void *chain, VkStructureType type) {
    const VkLayerDeviceCreateInfo *node = chain;
    while (node->sType != type || node->function != VK_LAYER_LINK_INFO) {
        node = node->pNext;
    }
    return (void *)node;
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
                                const VkAllocationCallbacks *allocator, VkInstance *handle) {
    VkLayerInstanceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    PFN_vkGetInstanceProcAddr get = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result =
        ((PFN_vkCreateInstance)get(nullptr, "vkCreateInstance"))(info, allocator, handle);
    instance = *handle;
    next_get_instance_proc_addr = get;
    next_get_memory = (PFN_vkGetPhysicalDeviceMemoryProperties)get(
        instance, "vkGetPhysicalDeviceMemoryProperties");
    return result;
}

static void get_memory(VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties *memory) {
    if (ABOVE && is_calling_down) {
        puts("a call went up the chain");
    }
    next_get_memory(physical, memory);
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *handle) {
    VkLayerDeviceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    PFN_vkVoidFunction create =
        link->u.pLayerInfo->pfnNextGetInstanceProcAddr(instance, "vkCreateDevice");
    next_get_device_proc_addr = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    is_calling_down = true;
    int initial_errno = begin_errno_check();
    VkResult result = ((PFN_vkCreateDevice)create)(physical, info, allocator, handle);
    end_errno_check(initial_errno, "vkCreateDevice");
    is_calling_down = false;
    CHECKED_CALLS(LOAD_NEXT)
    next_present = (PFN_vkQueuePresentKHR)next_get_device_proc_addr(*handle, "vkQueuePresentKHR");
    return result;
}

static VkResult create_swapchain(VkDevice device, const VkSwapchainCreateInfoKHR *info,
                                 const VkAllocationCallbacks *allocator, VkSwapchainKHR *handle) {
    static const usage_2 transfer_usage = {USAGE_2_TYPE, nullptr, VK_IMAGE_USAGE_TRANSFER_DST_BIT};
    VkSwapchainCreateInfoKHR forwarded = *info;
    forwarded.pNext = ABOVE ? &transfer_usage : nullptr;
    if (!ABOVE) {
        uint64_t usage = ((const usage_2 *)info->pNext)->usage;
        puts(usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT ? "drawable" : "not drawable");
    }
    PFN_vkVoidFunction create = next_get_device_proc_addr(device, "vkCreateSwapchainKHR");
    return ((PFN_vkCreateSwapchainKHR)create)(device, &forwarded, allocator, handle);
}

static VkResult present_queue(VkQueue queue, const VkPresentInfoKHR *info) {
    static const VkRectLayerKHR pixel = {.extent = {1, 1}};
    static const VkPresentRegionKHR region = {1, &pixel};
    static const VkPresentRegionsKHR damage = {VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR, nullptr, 1,
                                               &region};
    int initial_errno = begin_errno_check();
    VkPresentInfoKHR forwarded = *info;
    forwarded.pNext = ABOVE ? &damage : nullptr;
    if (!ABOVE) {
        /* Like validation layer 1.4.341, this assumes that `pRegions` is not NULL. */
        const VkPresentRegionsKHR *received = info->pNext;
        puts(received->pRegions->rectangleCount ? "partial" : "full");
    }
    is_calling_down = true;
    VkResult result = next_present(queue, &forwarded);
    end_errno_check(initial_errno, "vkQueuePresentKHR");
    is_calling_down = false;
    return result;
}

#define RETURN_IF_NAMED(function_name, function) \
    if (strcmp(name, function_name) == 0) {      \
        return (PFN_vkVoidFunction)(function);   \
    }

#define RETURN_CHECKED_IF_NAMED(type, function, ...) RETURN_IF_NAMED(#function, check_##function)

static PFN_vkVoidFunction get_device_proc_addr(VkDevice device, const char *name) {
    CHECKED_CALLS(RETURN_CHECKED_IF_NAMED)
    RETURN_IF_NAMED("vkGetDeviceProcAddr", get_device_proc_addr)
    RETURN_IF_NAMED("vkCreateSwapchainKHR", create_swapchain)
    RETURN_IF_NAMED("vkQueuePresentKHR", present_queue)
    return next_get_device_proc_addr(device, name);
}

static PFN_vkVoidFunction get_instance_proc_addr(VkInstance handle, const char *name) {
    RETURN_IF_NAMED("vkGetInstanceProcAddr", get_instance_proc_addr)
    RETURN_IF_NAMED("vkCreateInstance", create_instance)
    RETURN_IF_NAMED("vkCreateDevice", create_device)
    RETURN_IF_NAMED("vkGetPhysicalDeviceMemoryProperties", get_memory)
    return next_get_instance_proc_addr ? next_get_instance_proc_addr(handle, name) : nullptr;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = get_instance_proc_addr;
    pVersionStruct->pfnGetDeviceProcAddr = get_device_proc_addr;
    return VK_SUCCESS;
}
