/* The layer's side of the loader's protocol: instances, devices and finding functions. */
#include <string.h>

#include "core/os/log.h"
#include "core/os/process.h"
#include "inject/vulkan/layer.h"

typedef struct layer_instance {
    zoe_vk_desc desc;
    zoe_vk_instance_functions functions;
    PFN_vkDestroyInstance destroy;
    PFN_vkDestroySurfaceKHR destroy_surface;
    /* OpenGL on Vulkan, whose frames the OpenGL preload records. */
    bool is_zink;
} layer_instance;

static zoe_vk_handle_table instances;
zoe_vk_handle_table zoe_layer_devices;

#define LIST_HOOK(name, ...) {#name, (PFN_vkVoidFunction)zoe_layer_##name},
static const zoe_vk_hook hooks[] = {ZOE_LAYER_HOOKS(LIST_HOOK)};
static const zoe_vk_hook label_hooks[] = {ZOE_LAYER_LABELS(LIST_HOOK)};

/* The loader's instance and device nodes have the same leading members. Layers modify them. */
static void *find_loader_node(const void *chain, VkStructureType type, VkLayerFunction function) {
    const VkLayerDeviceCreateInfo *node = zoe_vk_chain_find(chain, type);
    while (node && node->function != function) {
        node = zoe_vk_chain_find(node->pNext, type);
    }
    return (void *)node;
}

static VKAPI_ATTR VkResult VKAPI_CALL create_instance(const VkInstanceCreateInfo *info,
                                                      const VkAllocationCallbacks *allocator,
                                                      VkInstance *handle) {
    VkLayerInstanceCreateInfo *link = find_loader_node(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    if (!link) {
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    PFN_vkGetInstanceProcAddr get = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    const VkApplicationInfo *application = info->pApplicationInfo;
    uint32_t version = application ? application->apiVersion : 0;
    const char *engine = application ? application->pEngineName : nullptr;

    /* Before Vulkan 1.1, calibrated timestamps depend on this extension. */
    const char *required_extension = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME;
    VkInstanceCreateInfo extended_info = *info;
    uint32_t count = info->enabledExtensionCount;
    const char **names = calloc((size_t)count + 1, sizeof *names);
    if (names && version < VK_API_VERSION_1_1 &&
        !zoe_vk_is_listed(info->ppEnabledExtensionNames, count, required_extension)) {
        for (uint32_t i = 0; i < count; i++) {
            names[i] = info->ppEnabledExtensionNames[i];
        }
        names[extended_info.enabledExtensionCount++] = required_extension;
        extended_info.ppEnabledExtensionNames = names;
    }
    layer_instance *instance = malloc(sizeof *instance);
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)get(nullptr, "vkCreateInstance");
    VkResult result =
        instance && names ? create(&extended_info, allocator, handle) : VK_ERROR_OUT_OF_HOST_MEMORY;
    ZOE_PRESERVE_LAST_ERROR();
    free(names);
    if (result == VK_SUCCESS) {
        zoe_vk_desc desc = {get, *handle, .api_version = version};
        *instance = (layer_instance){desc, zoe_vk_load_instance_functions(&desc),
                                     ZOE_VK_INSTANCE_FUNCTION(&desc, DestroyInstance),
                                     ZOE_VK_INSTANCE_FUNCTION(&desc, DestroySurfaceKHR),
                                     engine && strcmp(engine, "mesa zink") == 0};
        if (zoe_vk_handle_table_add(&instances, *handle, instance)) {
            return VK_SUCCESS;
        }
        instance->destroy(*handle, allocator);
        result = VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    free(instance);
    return result;
}

static VKAPI_ATTR void VKAPI_CALL destroy_instance(VkInstance handle,
                                                   const VkAllocationCallbacks *allocator) {
    layer_instance *instance = zoe_vk_handle_table_remove(&instances, handle);
    if (instance) {
        zoe_window_remove(instance->desc.instance, 0);
        instance->destroy(handle, allocator);
        free(instance);
    }
}

static VKAPI_ATTR void VKAPI_CALL destroy_surface(VkInstance handle, VkSurfaceKHR surface,
                                                  const VkAllocationCallbacks *allocator) {
    const layer_instance *instance = zoe_vk_handle_table_get(&instances, handle);
    if (surface) {
        zoe_window_remove(instance->desc.instance, ZOE_VK_KEY(surface));
    }
    instance->destroy_surface(handle, surface, allocator);
}

/* Returns NULL if `variable` is unset or "0". */
static const char *get_enabled_option(const char *variable) {
    const char *value = zoe_os_get_variable(variable);
    return value && strcmp(value, "0") != 0 ? value : nullptr;
}

static void attach_tracker(void *user, const VkDeviceCreateInfo *info, VkDevice handle) {
    zoe_layer_device *device = user;
    const VkLayerDeviceCreateInfo *callback = find_loader_node(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VK_LOADER_DATA_CALLBACK);
    if (!callback) {
        zoe_log("Vulkan is not recorded, because the loader provides no VK_LOADER_DATA_CALLBACK; "
                "update the Vulkan loader");
        return;
    }
    zoe_vk_dispatch link = {device->instance, device->get_next_proc_addr,
                            callback->u.pfnSetDeviceLoaderData, true};
    zoe_vk_attach_with_dispatch(&device->desc, &link, info, handle);
    device->tracker = zoe_vk_find_device(handle);
    if (device->tracker && device->tracker->max_queries) {
        device->tracker->submit_site = zoe_site_named(0, "submit", ZOE_STRLEN);
    }
    device->times_draws = get_enabled_option("ZOE_DRAWS");
    const char *overlay = get_enabled_option("ZOE_OVERLAY");
    if (overlay) {
        device->has_overlay = true;
        zoe_overlay_parse_settings(overlay, &device->overlay_settings);
    }
}

static void destroy_layer_device(zoe_layer_device *device, const VkAllocationCallbacks *allocator) {
    zoe_layer_destroy_swapchains(device);
    zoe_layer_remove_allocations(device);
    zoe_vkDestroyDevice(
        (PFN_vkDestroyDevice)device->get_next_proc_addr(device->handle, "vkDestroyDevice"),
        device->handle, allocator);
    free(device);
}

static VKAPI_ATTR VkResult VKAPI_CALL create_device(VkPhysicalDevice physical,
                                                    const VkDeviceCreateInfo *info,
                                                    const VkAllocationCallbacks *allocator,
                                                    VkDevice *handle) {
    VkLayerDeviceCreateInfo *link = find_loader_node(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VK_LAYER_LINK_INFO);
    const layer_instance *instance = zoe_vk_handle_table_get(&instances, physical);
    zoe_layer_device *device = link && instance ? calloc(1, sizeof *device) : nullptr;
    if (!device) {
        return link && instance ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_INITIALIZATION_FAILED;
    }
    device->desc = instance->desc;
    device->desc.physical_device = physical;
    device->instance = instance->functions;
    device->get_next_proc_addr = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(
        instance->desc.instance, "vkCreateDevice");
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result =
        instance->is_zink
            ? create(physical, info, allocator, handle)
            : zoe_vk_create_device_with_extensions(&device->desc, &device->instance, create, info,
                                                   allocator, handle, attach_tracker, device);
    ZOE_PRESERVE_LAST_ERROR();
    if (result != VK_SUCCESS) {
        free(device);
        return result;
    }
    device->handle = *handle;
    for (size_t i = 0; i < ZOE_COUNT_OF(label_hooks); i++) {
        device->next[i] =
            instance->desc.get_instance_proc_addr(instance->desc.instance, label_hooks[i].name);
    }
    if (!zoe_vk_handle_table_add(&zoe_layer_devices, *handle, device)) {
        destroy_layer_device(device, allocator);
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    return VK_SUCCESS;
}

static VKAPI_ATTR void VKAPI_CALL destroy_device(VkDevice handle,
                                                 const VkAllocationCallbacks *allocator) {
    zoe_layer_device *device = zoe_vk_handle_table_remove(&zoe_layer_devices, handle);
    if (device) {
        destroy_layer_device(device, allocator);
    }
}

/* The tracker stays attached, because command buffers may already contain its timestamps. */
static void defer_to_program(zoe_layer_device *device, const char *request) {
    device->defers_to_program = true;
    device->tracker->submit_site = 0;
    device->skips_frame_marks =
        strcmp(request, ZOE_VK_COLLECTOR_QUERY_STATIC) == 0 && !device->has_overlay;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice handle,
                                                                     const char *name) {
    zoe_layer_device *device = zoe_layer_find_device(handle);
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) {
        return (PFN_vkVoidFunction)get_device_proc_addr;
    }
    if (strcmp(name, "vkDestroyDevice") == 0) {
        return (PFN_vkVoidFunction)destroy_device;
    }
    if (!device || !device->tracker) {
        return device ? device->get_next_proc_addr(handle, name) : nullptr;
    }
    if (strncmp(name, ZOE_VK_COLLECTOR_QUERY, strlen(ZOE_VK_COLLECTOR_QUERY)) == 0) {
        defer_to_program(device, name);
        return nullptr;
    }
    PFN_vkVoidFunction next = zoe_vk_get_wrapped_function(device->get_next_proc_addr, handle, name);
    const zoe_vk_hook *hook = next ? zoe_vk_find_hook(hooks, ZOE_COUNT_OF(hooks), name) : nullptr;
    /* A function that is not hooked costs nothing. */
    if (!hook || (hook - hooks >= ZOE_LAYER_vkCmdDraw && !device->times_draws)) {
        return next;
    }
    device->next[hook - hooks] = next;
    return hook->function;
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_instance_proc_addr(VkInstance handle,
                                                                       const char *name) {
    static const zoe_vk_hook instance_hooks[] = {
        {"vkGetInstanceProcAddr", (PFN_vkVoidFunction)get_instance_proc_addr},
        {"vkGetDeviceProcAddr", (PFN_vkVoidFunction)get_device_proc_addr},
        {"vkCreateInstance", (PFN_vkVoidFunction)create_instance},
        {"vkDestroyInstance", (PFN_vkVoidFunction)destroy_instance},
        {"vkCreateDevice", (PFN_vkVoidFunction)create_device},
    };
    const zoe_vk_hook *hook = zoe_vk_find_hook(instance_hooks, ZOE_COUNT_OF(instance_hooks), name);
    if (hook) {
        return hook->function;
    }
    const layer_instance *instance = zoe_vk_handle_table_get(&instances, handle);
    PFN_vkVoidFunction next =
        instance ? instance->desc.get_instance_proc_addr(handle, name) : nullptr;
    if (next && strcmp(name, "vkDestroySurfaceKHR") == 0) {
        return (PFN_vkVoidFunction)destroy_surface;
    }
    hook = next ? zoe_vk_find_hook(label_hooks, ZOE_COUNT_OF(label_hooks), name) : nullptr;
    return hook ? hook->function : next;
}

__attribute__((visibility("default"))) VKAPI_ATTR VkResult VKAPI_CALL
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    if (pVersionStruct->loaderLayerInterfaceVersion < 2) {
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = get_instance_proc_addr;
    pVersionStruct->pfnGetDeviceProcAddr = get_device_proc_addr;
    pVersionStruct->pfnGetPhysicalDeviceProcAddr = nullptr;
    return VK_SUCCESS;
}
