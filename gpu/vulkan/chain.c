#include "gpu/vulkan/chain.h"

#include <string.h>
#include <vulkan/vk_layer.h>

#include "core/base/allocator.h"
#include "core/os/memory.h"

/* Several times the size of any structure in the edited chains. */
static constexpr size_t MAX_STRUCTURE_SIZE = 1024;

/* Returns 0 for an unknown `type`. */
static size_t get_structure_size(VkStructureType type) {
    switch (type) {
    case VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO:
        return sizeof(VkLayerDeviceCreateInfo);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2:
        return sizeof(VkPhysicalDeviceFeatures2);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES:
        return sizeof(VkPhysicalDeviceVulkan11Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES:
        return sizeof(VkPhysicalDeviceVulkan12Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES:
        return sizeof(VkPhysicalDeviceVulkan13Features);
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES:
        return sizeof(VkPhysicalDeviceHostQueryResetFeatures);
    case VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO:
        return sizeof(VkDeviceGroupSubmitInfo);
    case VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO:
        return sizeof(VkProtectedSubmitInfo);
    case VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO:
        return sizeof(VkTimelineSemaphoreSubmitInfo);
    case VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR:
        return sizeof(VkPerformanceQuerySubmitInfoKHR);
    case VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR:
        return sizeof(VkPresentRegionsKHR);
    default:
        return 0;
    }
}

/* Headers are read and written as bytes, since each is part of a structure of another type. */
static VkBaseInStructure read_header(const void *structure) {
    VkBaseInStructure header;
    memcpy(&header, structure, sizeof header);
    return header;
}

const void *zoe_vk_chain_find(const void *chain, VkStructureType type) {
    while (chain && read_header(chain).sType != type) {
        chain = read_header(chain).pNext;
    }
    return chain;
}

/* A structure of unknown size is copied together with the memory that follows it. */
static char *copy_structure(const void *structure) {
    size_t size = get_structure_size(read_header(structure).sType);
    char *copy = zoe_allocate(size ? size : MAX_STRUCTURE_SIZE);
    if (copy && size) {
        return memcpy(copy, structure, size);
    }
    if (copy && zoe_os_copy_memory_safely(copy, structure, MAX_STRUCTURE_SIZE)) {
        return copy;
    }
    zoe_deallocate(copy);
    return nullptr;
}

void *zoe_vk_chain_edit(const void **chain, VkStructureType type, zoe_vk_chain_copies *copies) {
    void *link = (void *)chain;
    for (const void *original = *chain; original; original = read_header(original).pNext) {
        char *copy = copy_structure(original);
        if (!copy || !zoe_array_push(copies, copy)) {
            zoe_deallocate(copy);
            return nullptr;
        }
        memcpy(link, &copy, sizeof copy);
        if (read_header(copy).sType == type) {
            return copy;
        }
        link = copy + offsetof(VkBaseInStructure, pNext);
    }
    return nullptr;
}

void zoe_vk_chain_copies_free(zoe_vk_chain_copies *copies) {
    for (size_t i = 0; i < copies->count; i++) {
        zoe_deallocate(copies->items[i]);
    }
    zoe_array_free(copies);
}
