/* A minimal Vulkan program, for both the fake driver and real ones. */
#ifndef ZOE_TESTS_GPU_VULKAN_FIXTURE_H
#define ZOE_TESTS_GPU_VULKAN_FIXTURE_H

#include <zoe/vulkan.h>

#define FIXTURE_ONE_TIME VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT
#define FIXTURE_SIMULTANEOUS VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
#define FIXTURE_MAX_QUEUES 4

typedef struct fixture_options {
    uint32_t max_queries;
    uint32_t queues;  /* one from each of the first `queues` families; 1 by default */
    bool uses_attach; /* so that the collector enables no extension or feature */
    bool host_reset;
    bool multiview;
    bool debug_labels;
    void *extension; /* a structure that is put first in the device's chain */
} fixture_options;

typedef struct fixture {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    uint32_t queue_count;
    VkQueue queues[FIXTURE_MAX_QUEUES];
    VkCommandPool pools[FIXTURE_MAX_QUEUES];
} fixture;

/* fake_device.c or real_driver.c defines these. Closing aborts if the driver detected any
 * misuse. */
VkInstance fixture_open_driver(VkPhysicalDevice *physical);
void fixture_close_driver(VkInstance instance);

/* Any failure in these aborts with a message. */
#define FIXTURE_CHECK(call) fixture_check_result(call, #call)
void fixture_check_result(VkResult result, const char *call);

fixture fixture_open(fixture_options options);
void fixture_close(const fixture *gpu);
VkCommandPool fixture_create_pool(const fixture *gpu, uint32_t family);
VkCommandBuffer fixture_allocate_commands(const fixture *gpu, VkCommandPool pool,
                                          VkCommandBufferLevel level);
/* From the first queue's pool. */
VkCommandBuffer fixture_allocate_primary(const fixture *gpu);
/* These two return `commands`. */
VkCommandBuffer fixture_begin_commands(VkCommandBuffer commands, VkCommandBufferUsageFlags usage);
VkCommandBuffer fixture_end_commands(VkCommandBuffer commands);
/* With `rendering`, the buffer continues a pass of fixture_begin_rendering that has `view_mask`. */
void fixture_begin_secondary(VkCommandBuffer commands, VkCommandBufferUsageFlags usage,
                             bool rendering, uint32_t view_mask);
/* A pass with no attachments. */
void fixture_begin_rendering(VkCommandBuffer commands, uint32_t view_mask, VkRenderingFlags flags);
void fixture_submit(VkQueue queue, uint32_t count, const VkCommandBuffer *buffers, VkFence fence);
/* Submits to the first queue, and waits. */
void fixture_submit_and_wait(const fixture *gpu, uint32_t count, const VkCommandBuffer *buffers);

#endif
