#include "screen.h"

/* The shaders write sRGB values themselves, so prefer a UNORM format. */
static VkFormat select_format(const gpu_device *device) {
    VkSurfaceFormatKHR formats[64];
    uint32_t count = 64;
    CHECK(vkGetPhysicalDeviceSurfaceFormatsKHR(device->physical, device->surface, &count, formats));
    for (uint32_t i = 0; i < count; i++) {
        VkFormat format = formats[i].format;
        if (format == VK_FORMAT_B8G8R8A8_UNORM || format == VK_FORMAT_R8G8B8A8_UNORM) {
            return format;
        }
    }
    return formats[0].format;
}

static void destroy_images(const gpu_device *device, const gpu_screen *screen) {
    for (uint32_t i = 0; i < screen->image_count; i++) {
        destroy_target(device, &screen->targets[i]);
        vkDestroySemaphore(device->handle, screen->render_finished[i], nullptr);
    }
    if (screen->swapchain) {
        vkDestroySwapchainKHR(device->handle, screen->swapchain, nullptr);
    }
}

static void recreate_swapchain(const gpu_device *device, gpu_screen *screen) {
    CHECK(vkDeviceWaitIdle(device->handle));
    destroy_images(device, screen);
    VkSurfaceCapabilitiesKHR surface;
    CHECK(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(device->physical, device->surface, &surface));
    bool is_extent_undefined = surface.currentExtent.width == UINT32_MAX;
    VkSwapchainCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
        .surface = device->surface,
        .minImageCount = surface.minImageCount,
        .imageFormat = screen->format,
        .imageExtent = is_extent_undefined ? screen->requested_size : surface.currentExtent,
        .imageArrayLayers = 1,
        .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
        .preTransform = surface.currentTransform,
        .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
        .presentMode = VK_PRESENT_MODE_FIFO_KHR,
    };
    CHECK(vkCreateSwapchainKHR(device->handle, &info, nullptr, &screen->swapchain));

    VkImage images[MAX_IMAGES];
    screen->image_count = MAX_IMAGES;
    CHECK(vkGetSwapchainImagesKHR(device->handle, screen->swapchain, &screen->image_count, images));
    for (uint32_t i = 0; i < screen->image_count; i++) {
        screen->targets[i] =
            create_target(device, screen->pass, screen->format, info.imageExtent, images[i]);
        VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
        CHECK(vkCreateSemaphore(device->handle, &semaphore, nullptr, &screen->render_finished[i]));
    }
    screen->outdated = false;
}

gpu_screen create_screen(const gpu_device *device, GLFWwindow *window, VkExtent2D size) {
    gpu_screen screen = {.window = window, .outdated = true};
    if (window) {
        screen.format = select_format(device);
        screen.pass = create_pass(device, screen.format, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
    } else {
        screen.format = VK_FORMAT_R8G8B8A8_UNORM;
        screen.pass = create_pass(device, screen.format, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
        screen.targets[0] = create_target(device, screen.pass, screen.format, size, VK_NULL_HANDLE);
        screen.image_count = 1;
    }
    return screen;
}

void destroy_screen(const gpu_device *device, const gpu_screen *screen) {
    destroy_images(device, screen);
    vkDestroyRenderPass(device->handle, screen->pass, nullptr);
}

const gpu_target *acquire_target(const gpu_device *device, gpu_screen *screen,
                                 VkSemaphore acquired) {
    while (screen->window) {
        int width;
        int height;
        glfwGetFramebufferSize(screen->window, &width, &height);
        VkExtent2D size = {(uint32_t)width, (uint32_t)height};
        if (screen->outdated || size.width != screen->requested_size.width ||
            size.height != screen->requested_size.height) {
            screen->requested_size = size;
            recreate_swapchain(device, screen);
        }
        VkResult result = vkAcquireNextImageKHR(device->handle, screen->swapchain, UINT64_MAX,
                                                acquired, VK_NULL_HANDLE, &screen->current);
        screen->outdated = result == VK_ERROR_OUT_OF_DATE_KHR;
        if (!screen->outdated) {
            check_result(result, "vkAcquireNextImageKHR");
            break;
        }
    }
    return &screen->targets[screen->current];
}

void present_screen(const gpu_device *device, gpu_screen *screen) {
    if (screen->window) {
        VkPresentInfoKHR info = {VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                                 nullptr,
                                 1,
                                 &screen->render_finished[screen->current],
                                 1,
                                 &screen->swapchain,
                                 &screen->current};
        VkResult result = vkQueuePresentKHR(device->queue, &info);
        screen->outdated = result == VK_ERROR_OUT_OF_DATE_KHR;
        if (!screen->outdated) {
            check_result(result, "vkQueuePresentKHR");
        }
    }
}
