/* The machine's first Vulkan driver, under the validation layer unless TEST_NO_VALIDATION is
 * set. */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "fixture.h"
#include "tests/environment/validation.h"

#define INSTANCE_FUNCTION(instance, name) ((PFN_##name)vkGetInstanceProcAddr(instance, #name))

static VkDebugUtilsMessengerEXT messenger;
static atomic_int error_count;

static VkBool32 count_validation_error(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                       VkDebugUtilsMessageTypeFlagsEXT types,
                                       const VkDebugUtilsMessengerCallbackDataEXT *data,
                                       void *user) {
    (void)severity, (void)types, (void)user;
    error_count += is_validation_error(data);
    return VK_FALSE;
}

VkInstance fixture_open_driver(VkPhysicalDevice *physical) {
    static const char *const layer = "VK_LAYER_KHRONOS_validation";
    static const char *const extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkValidationFeatureEnableEXT hazards =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    VkValidationFeaturesEXT features = {VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1,
                                        &hazards};
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pEngineName = getenv("TEST_ENGINE_NAME"),
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 &features,
                                 0,
                                 &application,
                                 1,
                                 &layer,
                                 1,
                                 &extension};
    info.enabledLayerCount = getenv("TEST_NO_VALIDATION") ? 0 : 1;
    VkInstance instance;
    VkResult result = vkCreateInstance(&info, nullptr, &instance);
    /* A user's machine may lack the layer, and its GPU is worth checking even so. */
    if (result == VK_ERROR_LAYER_NOT_PRESENT && getenv("TEST_HARDWARE")) {
        fprintf(stderr, "%s cannot be loaded, so this runs without validation\n", layer);
        info.pNext = nullptr;
        info.enabledLayerCount = 0;
        result = vkCreateInstance(&info, nullptr, &instance);
    }
    FIXTURE_CHECK(result);
    VkDebugUtilsMessengerCreateInfoEXT messenger_info = {
        VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = count_validation_error};
    FIXTURE_CHECK(INSTANCE_FUNCTION(instance, vkCreateDebugUtilsMessengerEXT)(
        instance, &messenger_info, nullptr, &messenger));
    uint32_t count = 1;
    VkResult listed = vkEnumeratePhysicalDevices(instance, &count, physical);
    FIXTURE_CHECK(listed == VK_INCOMPLETE ? VK_SUCCESS : listed);
    return instance;
}

void fixture_close_driver(VkInstance instance) {
    INSTANCE_FUNCTION(instance, vkDestroyDebugUtilsMessengerEXT)(instance, messenger, nullptr);
    vkDestroyInstance(instance, nullptr);
    FIXTURE_CHECK(error_count ? VK_ERROR_VALIDATION_FAILED_EXT : VK_SUCCESS);
}
