/* The Vulkan device, and its buffers, render passes and render targets. */
#ifndef SAMPLE_DEVICE_H
#define SAMPLE_DEVICE_H

#include <vulkan/vulkan.h>

#include <GLFW/glfw3.h>

#include "options.h"

#define CHECK(call) check_result(call, #call)
void check_result(VkResult result, const char *call);

typedef struct gpu_device {
    VkInstance instance;
    VkSurfaceKHR surface; /* none when headless */
    VkPhysicalDevice physical;
    VkDevice handle;
    uint32_t family;
    VkQueue queue;
} gpu_device;

typedef struct gpu_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *mapped;
} gpu_buffer;

/* An image to draw into. `memory` is VK_NULL_HANDLE for a swapchain image. */
typedef struct gpu_target {
    VkImage image;
    VkDeviceMemory memory;
    VkImageView view;
    VkFramebuffer framebuffer;
    VkRenderPass pass;
    VkExtent2D size;
} gpu_target;

/* `window` is nullptr when headless. */
gpu_device create_device(GLFWwindow *window);
void destroy_device(const gpu_device *device);

gpu_buffer create_buffer(const gpu_device *device, VkDeviceSize size, VkBufferUsageFlags usage);
void destroy_buffer(const gpu_device *device, const gpu_buffer *buffer);

VkRenderPass create_pass(const gpu_device *device, VkFormat format, VkImageLayout final_layout);
/* Also creates the image, if `image` is VK_NULL_HANDLE. */
gpu_target create_target(const gpu_device *device, VkRenderPass pass, VkFormat format,
                         VkExtent2D size, VkImage image);
void destroy_target(const gpu_device *device, const gpu_target *target);
void begin_pass(VkCommandBuffer commands, const gpu_target *target);

#endif
