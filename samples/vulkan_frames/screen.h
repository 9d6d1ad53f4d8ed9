/* The final render target: a window's swapchain, or one image when headless. */
#ifndef SAMPLE_SCREEN_H
#define SAMPLE_SCREEN_H

#include "device.h"

#define MAX_IMAGES 16

typedef struct gpu_screen {
    GLFWwindow *window;
    VkExtent2D requested_size;
    VkFormat format;
    VkRenderPass pass;
    VkSwapchainKHR swapchain;
    bool outdated;
    uint32_t image_count;
    uint32_t current;
    gpu_target targets[MAX_IMAGES];
    VkSemaphore render_finished[MAX_IMAGES]; /* for the submit to signal, when there is a window */
} gpu_screen;

gpu_screen create_screen(const gpu_device *device, GLFWwindow *window, VkExtent2D size);
void destroy_screen(const gpu_device *device, const gpu_screen *screen);

/* With a window, `acquired` is signalled once the target may be drawn into. */
const gpu_target *acquire_target(const gpu_device *device, gpu_screen *screen,
                                 VkSemaphore acquired);
void present_screen(const gpu_device *device, gpu_screen *screen);

#endif
