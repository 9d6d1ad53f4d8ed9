#include "gpu/vulkan/driver.h"

#include <string.h>

#include "core/os/error_state.h"
#include "gpu/vulkan/chain.h"

/* Video decoding, video encoding and optical flow, which older headers do not all name. */
static constexpr VkQueueFlags MEDIA_QUEUE_FLAGS = 0x20u | 0x40u | 0x100u;
static constexpr VkQueueFlags TIMESTAMP_QUEUE_FLAGS =
    VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT | MEDIA_QUEUE_FLAGS;

/* The two extensions have the same structures and values, under different names. */
static const struct {
    const char *extension;
    const char *list_domains;
    const char *get_timestamps;
} calibration_extensions[] = {
    {"VK_KHR_calibrated_timestamps", "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR",
     "vkGetCalibratedTimestampsKHR"},
    {"VK_EXT_calibrated_timestamps", "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT",
     "vkGetCalibratedTimestampsEXT"},
};

zoe_vk_instance_functions zoe_vk_load_instance_functions(const zoe_vk_desc *desc) {
#define LOAD(name) .name = ZOE_VK_INSTANCE_FUNCTION(desc, name),
    zoe_vk_instance_functions functions = {ZOE_VK_INSTANCE_FUNCTIONS(LOAD)};
#undef LOAD
    for (size_t i = 0; i < ZOE_COUNT_OF(calibration_extensions); i++) {
        functions.list_time_domains[i] =
            (PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT)desc->get_instance_proc_addr(
                desc->instance, calibration_extensions[i].list_domains);
    }
    return functions;
}

bool zoe_vk_is_listed(const char *const *names, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(names[i], name) == 0) {
            return true;
        }
    }
    return false;
}

static bool is_enabled(const VkDeviceCreateInfo *info, const char *extension) {
    return zoe_vk_is_listed(info->ppEnabledExtensionNames, info->enabledExtensionCount, extension);
}

static bool has_host_reset(const VkDeviceCreateInfo *info) {
    const VkPhysicalDeviceVulkan12Features *core_features =
        zoe_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    const VkPhysicalDeviceHostQueryResetFeatures *extension_features =
        zoe_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
    return (core_features && core_features->hostQueryReset) ||
           (extension_features && extension_features->hostQueryReset);
}

static bool has_multiview(const VkDeviceCreateInfo *info) {
    const VkPhysicalDeviceVulkan11Features *core_features =
        zoe_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    const VkPhysicalDeviceMultiviewFeatures *extension_features =
        zoe_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES);
    return (core_features && core_features->multiview) ||
           (extension_features && extension_features->multiview) ||
           is_enabled(info, VK_KHR_MULTIVIEW_EXTENSION_NAME);
}

static bool has_dynamic_rendering(const VkDeviceCreateInfo *info) {
    const VkPhysicalDeviceVulkan13Features *core_features =
        zoe_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    const VkPhysicalDeviceDynamicRenderingFeatures *extension_features = zoe_vk_chain_find(
        info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_FEATURES);
    return (core_features && core_features->dynamicRendering) ||
           (extension_features && extension_features->dynamicRendering);
}

static void read_families(const zoe_vk_instance_functions *instance, VkPhysicalDevice physical,
                          VkQueueFamilyProperties families[ZOE_VK_MAX_FAMILIES]) {
    uint32_t count = 0;
    instance->GetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
    count = ZOE_MIN(count, ZOE_VK_MAX_FAMILIES);
    instance->GetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    /* A family may report timestampValidBits and still not support vkCmdWriteTimestamp. */
    for (uint32_t i = 0; i < count; i++) {
        if (!(families[i].queueFlags & TIMESTAMP_QUEUE_FLAGS)) {
            families[i].timestampValidBits = 0;
        }
    }
}

static void load_calibration(zoe_vk_driver *driver, const zoe_vk_desc *desc,
                             const zoe_vk_instance_functions *instance, PFN_vkGetDeviceProcAddr get,
                             const VkDeviceCreateInfo *info, VkDevice device) {
    for (size_t i = 0; i < ZOE_COUNT_OF(calibration_extensions); i++) {
        if (!is_enabled(info, calibration_extensions[i].extension)) {
            continue;
        }
        PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list = instance->list_time_domains[i];
        VkTimeDomainEXT domains[16];
        uint32_t count = 0;
        if (!list || list(desc->physical_device, &count, nullptr) < 0) {
            continue;
        }
        count = ZOE_MIN(count, (uint32_t)ZOE_COUNT_OF(domains));
        if (list(desc->physical_device, &count, domains) < 0) {
            continue;
        }
        for (uint32_t k = 0; k < count; k++) {
            driver->reads_cpu_clock |= domains[k] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
            if (domains[k] == VK_TIME_DOMAIN_DEVICE_EXT) {
                driver->GetCalibratedTimestamps = (PFN_vkGetCalibratedTimestampsEXT)get(
                    device, calibration_extensions[i].get_timestamps);
            }
        }
        if (driver->GetCalibratedTimestamps) {
            return;
        }
    }
}

bool zoe_vk_driver_load(zoe_vk_driver *driver, const zoe_vk_desc *desc,
                        const zoe_vk_instance_functions *instance,
                        PFN_vkGetDeviceProcAddr get_device_proc_addr,
                        const VkDeviceCreateInfo *info, VkDevice device) {
    size_t missing_count = 0;
#define LOAD(name)                                                         \
    driver->name = (PFN_vk##name)get_device_proc_addr(device, "vk" #name); \
    missing_count += !driver->name;
    ZOE_VK_CORE_FUNCTIONS(LOAD)
#undef LOAD
    if (missing_count || !instance->GetPhysicalDeviceProperties) {
        return false;
    }

    VkPhysicalDevice physical = desc->physical_device;
    instance->GetPhysicalDeviceProperties(physical, &driver->properties);
    instance->GetPhysicalDeviceMemoryProperties(physical, &driver->memory);
    read_families(instance, physical, driver->families);
    driver->multiview = has_multiview(info);
    driver->dynamic_rendering = has_dynamic_rendering(info);
    driver->needs_second_timestamp = strncmp(driver->properties.deviceName, "llvmpipe", 8) == 0;

    driver->GetDeviceQueue2 =
        (PFN_vkGetDeviceQueue2)get_device_proc_addr(device, "vkGetDeviceQueue2");
    if (has_host_reset(info)) {
        bool as_extension = is_enabled(info, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME);
        driver->ResetQueryPool = (PFN_vkResetQueryPool)get_device_proc_addr(
            device, as_extension ? "vkResetQueryPoolEXT" : "vkResetQueryPool");
    }
    if (desc->debug_labels) {
        driver->CmdBeginLabel = ZOE_VK_INSTANCE_FUNCTION(desc, CmdBeginDebugUtilsLabelEXT);
        driver->CmdEndLabel = ZOE_VK_INSTANCE_FUNCTION(desc, CmdEndDebugUtilsLabelEXT);
    }
    load_calibration(driver, desc, instance, get_device_proc_addr, info, device);
    return true;
}

/* A copy of a VkDeviceCreateInfo, with storage for added extensions and features. */
typedef struct extended_create_info {
    VkDeviceCreateInfo info;
    ZOE_ARRAY(VkExtensionProperties) available;
    ZOE_ARRAY(const char *) extensions;
    VkPhysicalDeviceHostQueryResetFeatures host_reset;
    zoe_vk_chain_copies copies;
} extended_create_info;

static bool list_extensions(extended_create_info *extended, const zoe_vk_desc *desc,
                            const zoe_vk_instance_functions *instance) {
    PFN_vkEnumerateDeviceExtensionProperties list = instance->EnumerateDeviceExtensionProperties;
    uint32_t count = 0;
    uint32_t enabled_count = extended->info.enabledExtensionCount;
    if (list(desc->physical_device, nullptr, &count, nullptr) != VK_SUCCESS ||
        !zoe_array_reserve(&extended->available, count) ||
        list(desc->physical_device, nullptr, &count, extended->available.items) < 0 ||
        !zoe_array_resize(&extended->extensions, (size_t)enabled_count + 2)) {
        return false;
    }
    extended->available.count = count;
    for (uint32_t i = 0; i < enabled_count; i++) {
        extended->extensions.items[i] = extended->info.ppEnabledExtensionNames[i];
    }
    extended->info.ppEnabledExtensionNames = extended->extensions.items;
    return true;
}

/* Returns whether `extension` is enabled afterwards. */
static bool enable_extension(extended_create_info *extended, const char *extension) {
    if (is_enabled(&extended->info, extension)) {
        return true;
    }
    for (size_t i = 0; i < extended->available.count; i++) {
        if (strcmp(extended->available.items[i].extensionName, extension) == 0) {
            extended->extensions.items[extended->info.enabledExtensionCount++] = extension;
            return true;
        }
    }
    return false;
}

static bool needs_host_reset(const zoe_vk_desc *desc, const zoe_vk_instance_functions *instance,
                             const VkDeviceCreateInfo *info) {
    VkQueueFamilyProperties families[ZOE_VK_MAX_FAMILIES] = {0};
    read_families(instance, desc->physical_device, families);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        uint32_t family = info->pQueueCreateInfos[i].queueFamilyIndex;
        if (family < ZOE_VK_MAX_FAMILIES && families[family].timestampValidBits &&
            !zoe_vk_family_manages_queries(&families[family])) {
            return true;
        }
    }
    return false;
}

/* Both Vulkan 1.2 and the extension require the driver to support the feature. */
static void enable_host_reset(extended_create_info *extended, uint32_t version) {
    if (version < VK_API_VERSION_1_2 &&
        !enable_extension(extended, VK_EXT_HOST_QUERY_RESET_EXTENSION_NAME)) {
        return;
    }
    const VkStructureType core_type = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES;
    const VkStructureType extension_type =
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES;
    const void **chain = &extended->info.pNext;
    if (zoe_vk_chain_find(*chain, core_type)) {
        VkPhysicalDeviceVulkan12Features *core_features =
            zoe_vk_chain_edit(chain, core_type, &extended->copies);
        if (core_features) {
            core_features->hostQueryReset = VK_TRUE;
        }
    } else if (zoe_vk_chain_find(*chain, extension_type)) {
        VkPhysicalDeviceHostQueryResetFeatures *extension_features =
            zoe_vk_chain_edit(chain, extension_type, &extended->copies);
        if (extension_features) {
            extension_features->hostQueryReset = VK_TRUE;
        }
    } else {
        extended->host_reset =
            (VkPhysicalDeviceHostQueryResetFeatures){extension_type, (void *)*chain, VK_TRUE};
        *chain = &extended->host_reset;
    }
}

static void enable_profiling_extensions(extended_create_info *extended, const zoe_vk_desc *desc,
                                        const zoe_vk_instance_functions *instance) {
    VkPhysicalDeviceProperties properties;
    instance->GetPhysicalDeviceProperties(desc->physical_device, &properties);
    uint32_t version = ZOE_MIN(desc->api_version, properties.apiVersion);
    /* Both additions depend on this instance extension, which became part of Vulkan 1.1. */
    if ((version < VK_API_VERSION_1_1 && !instance->GetPhysicalDeviceProperties2KHR) ||
        !list_extensions(extended, desc, instance)) {
        return;
    }
    /* Prefer the EXT form, which every loader and layer supports. */
    if (!is_enabled(&extended->info, calibration_extensions[0].extension) &&
        !enable_extension(extended, calibration_extensions[1].extension)) {
        enable_extension(extended, calibration_extensions[0].extension);
    }
    if (!has_host_reset(&extended->info) && needs_host_reset(desc, instance, &extended->info)) {
        enable_host_reset(extended, version);
    }
}

VkResult zoe_vk_create_device_with_extensions(
    const zoe_vk_desc *desc, const zoe_vk_instance_functions *instance, PFN_vkCreateDevice create,
    const VkDeviceCreateInfo *info, const VkAllocationCallbacks *allocator, VkDevice *device,
    zoe_vk_device_created_callback created, void *user) {
    zoe_saved_error saved_error = zoe_os_save_last_error();
    extended_create_info extended = {.info = *info};
    enable_profiling_extensions(&extended, desc, instance);
    zoe_os_restore_last_error(&saved_error);
    VkResult result = create(desc->physical_device, &extended.info, allocator, device);
    ZOE_PRESERVE_LAST_ERROR();
    if (result == VK_SUCCESS) {
        created(user, &extended.info, *device);
    }
    zoe_array_free(&extended.available);
    zoe_array_free(&extended.extensions);
    zoe_vk_chain_copies_free(&extended.copies);
    return result;
}
