#include "null_driver.h"

#include <string.h>

null_driver_state null_driver;
static uint64_t memory[1 << 19];

/* These three replace functions of many types, and ignore the arguments. */
static VkResult count_other_call(void) {
    null_driver.other_call_count++;
    return VK_SUCCESS;
}

static void count_draw(void) {
    null_driver.draw_count++;
}

static void ignore_command(void) {
}

static VkResult allocate_memory(VkDevice device, const VkMemoryAllocateInfo *info,
                                const VkAllocationCallbacks *allocator, VkDeviceMemory *handle) {
    (void)device, (void)info, (void)allocator;
    *handle = (VkDeviceMemory)memory;
    return null_driver.is_out_of_memory ? VK_ERROR_OUT_OF_DEVICE_MEMORY : count_other_call();
}

static VkResult map_memory(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset,
                           VkDeviceSize size, VkMemoryMapFlags flags, void **mapped) {
    (void)device, (void)offset, (void)size, (void)flags;
    *mapped = handle;
    return count_other_call();
}

static void get_memory_requirements(VkDevice device, VkBuffer buffer,
                                    VkMemoryRequirements *requirements) {
    (void)device, (void)buffer;
    *requirements = (VkMemoryRequirements){sizeof memory, 1, 1};
}

static void get_memory_properties(VkPhysicalDevice device,
                                  VkPhysicalDeviceMemoryProperties *properties) {
    (void)device;
    *properties = (VkPhysicalDeviceMemoryProperties){
        1, {{VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT}}};
}

static PFN_vkVoidFunction get_function(VkInstance instance, const char *name) {
    (void)instance;
    static const struct {
        const char *prefix;
        PFN_vkVoidFunction function;
    } functions[] = {
        {"vkGetDeviceProcAddr", (PFN_vkVoidFunction)get_function},
        {"vkAllocateMemory", (PFN_vkVoidFunction)allocate_memory},
        {"vkMapMemory", (PFN_vkVoidFunction)map_memory},
        {"vkGetBufferMemoryRequirements", (PFN_vkVoidFunction)get_memory_requirements},
        {"vkGetPhysicalDeviceMemoryProperties", (PFN_vkVoidFunction)get_memory_properties},
        {"vkCmdDraw", count_draw},
        {"vkCmd", ignore_command},
        {"", (PFN_vkVoidFunction)count_other_call}};
    size_t i = 0;
    while (strncmp(name, functions[i].prefix, strlen(functions[i].prefix)) != 0) {
        i++;
    }
    return functions[i].function;
}

zoe_vk_overlay *null_driver_create_overlay(void) {
    void *handle = &null_driver;
    /* NOLINTBEGIN(bugprone-invalid-enum-default-initialization): `samples` documents 0 as 1 */
    return zoe_vk_overlay_create(
        &(zoe_vk_overlay_desc){get_function, handle, handle, handle, VK_FORMAT_B8G8R8A8_SRGB});
    /* NOLINTEND(bugprone-invalid-enum-default-initialization) */
}
