/* CPU zones for blocking or expensive calls, frame marks for presents, and the device memory
 * plot. */
#include "inject/vulkan/layer.h"

static bool begin_call(const zoe_layer_device *device, _Atomic zoe_site *site, const char *name,
                       zoe_wait wait) {
    bool is_recording = zoe_layer_is_recording(device);
    if (is_recording) {
        zoe_begin(zoe_layer_get_site(site, name, wait));
    }
    return is_recording;
}

/* Collects after a wait, because work has just completed and the next submit may be much later. */
static void end_call(const zoe_layer_device *device, zoe_wait wait) {
    ZOE_PRESERVE_LAST_ERROR();
    zoe_end();
    if (wait != ZOE_WAIT_NONE) {
        zoe_vk_collect_device(device->tracker);
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments have their own */
#define CALL_IN_ZONE(device, name, wait, arguments)           \
    static _Atomic zoe_site site;                             \
    bool has_zone = begin_call(device, &site, #name, wait);   \
    VkResult result = ZOE_LAYER_NEXT(device, name) arguments; \
    if (has_zone) {                                           \
        end_call(device, wait);                               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE_TIMED_CALL(name, wait, arguments, ...)            \
    VkResult zoe_layer_##name(__VA_ARGS__) {                     \
        zoe_layer_device *device = zoe_layer_find_device(owner); \
        CALL_IN_ZONE(device, name, wait, arguments)              \
        return result;                                           \
    }
ZOE_LAYER_TIMED_CALLS(DEFINE_TIMED_CALL)

VkResult zoe_layer_vkGetQueryPoolResults(VkDevice handle, VkQueryPool pool, uint32_t first,
                                         uint32_t count, size_t size, void *data,
                                         VkDeviceSize stride, VkQueryResultFlags flags) {
    zoe_layer_device *device = zoe_layer_find_device(handle);
    if (!(flags & VK_QUERY_RESULT_WAIT_BIT)) {
        return ZOE_LAYER_NEXT(device, vkGetQueryPoolResults)(handle, pool, first, count, size, data,
                                                             stride, flags);
    }
    CALL_IN_ZONE(device, vkGetQueryPoolResults, ZOE_WAIT_GPU,
                 (handle, pool, first, count, size, data, stride, flags))
    return result;
}

/* A window is identified by its surface, because resizing replaces the swapchain. */
static zoe_window_id get_window_id(zoe_layer_device *device, VkSwapchainKHR swapchain) {
    zoe_mutex_lock(&device->lock);
    uint64_t surface = zoe_map_get(&device->surfaces, ZOE_VK_KEY(swapchain));
    zoe_mutex_unlock(&device->lock);
    return (zoe_window_id){ZOE_WINDOW_VULKAN, device->desc.instance,
                           surface ? surface : ZOE_VK_KEY(swapchain)};
}

VkResult zoe_layer_vkQueuePresentKHR(VkQueue queue, const VkPresentInfoKHR *info) {
    zoe_layer_device *device = zoe_layer_find_device(queue);
    int saved_errno = errno;
    VkPresentInfoKHR modified_info = *info;
    zoe_vk_chain_copies copies = {0};
    for (uint32_t i = 0; device->has_overlay && i < info->swapchainCount; i++) {
        if (zoe_window_will_be_primary(get_window_id(device, info->pSwapchains[i]))) {
            zoe_layer_draw_overlay(device, queue, &modified_info, i, &copies);
            break;
        }
    }
    errno = saved_errno;
    CALL_IN_ZONE(device, vkQueuePresentKHR, ZOE_WAIT_PACING, (queue, &modified_info))
    ZOE_PRESERVE_LAST_ERROR();
    zoe_vk_chain_copies_free(&copies);
    for (uint32_t i = 0; !device->skips_frame_marks && i < info->swapchainCount; i++) {
        zoe_window_end_frame(get_window_id(device, info->pSwapchains[i]));
    }
    return result;
}

/* The plot is the total over all devices. */
static void plot_memory(const zoe_layer_device *device, int64_t delta_bytes) {
    static zoe_mutex lock;
    static int64_t bytes;
    zoe_mutex_lock(&lock);
    bytes += delta_bytes;
    if (delta_bytes && zoe_layer_is_recording(device)) {
        ZOE_PLOT_UNIT("Vulkan device memory", bytes, "bytes");
    }
    zoe_mutex_unlock(&lock);
}

VkResult zoe_layer_vkAllocateMemory(VkDevice handle, const VkMemoryAllocateInfo *info,
                                    const VkAllocationCallbacks *allocator,
                                    VkDeviceMemory *memory) {
    zoe_layer_device *device = zoe_layer_find_device(handle);
    VkResult result = ZOE_LAYER_NEXT(device, vkAllocateMemory)(handle, info, allocator, memory);
    ZOE_PRESERVE_LAST_ERROR();
    if (result == VK_SUCCESS && info->allocationSize) {
        zoe_mutex_lock(&device->lock);
        bool is_tracked =
            zoe_map_put(&device->allocations, ZOE_VK_KEY(*memory), info->allocationSize);
        zoe_mutex_unlock(&device->lock);
        plot_memory(device, is_tracked ? (int64_t)info->allocationSize : 0);
    }
    return result;
}

void zoe_layer_vkFreeMemory(VkDevice handle, VkDeviceMemory memory,
                            const VkAllocationCallbacks *allocator) {
    zoe_layer_device *device = zoe_layer_find_device(handle);
    zoe_mutex_lock(&device->lock);
    uint64_t size = zoe_map_get(&device->allocations, ZOE_VK_KEY(memory));
    zoe_map_remove(&device->allocations, ZOE_VK_KEY(memory));
    zoe_mutex_unlock(&device->lock);
    plot_memory(device, -(int64_t)size);
    ZOE_LAYER_NEXT(device, vkFreeMemory)(handle, memory, allocator);
}

void zoe_layer_remove_allocations(zoe_layer_device *device) {
    uint64_t size = 0;
    for (size_t i = 0; i < device->allocations.capacity; i++) {
        size += device->allocations.slots[i].value;
    }
    plot_memory(device, -(int64_t)size);
    zoe_map_free(&device->allocations);
}
