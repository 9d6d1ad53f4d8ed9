/* The imaginary game in which the manual's examples are compiled. */
#ifndef ZOE_TESTS_DOCS_GAME_H
#define ZOE_TESTS_DOCS_GAME_H

#include <stdio.h>
#include <string.h>

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <zoe/gpu.h>
#include <zoe/jobs.h>
#include <zoe/locks.h>
#include <zoe/overlay.h>
#include <zoe/stats.h>
#include <zoe/vulkan.h>

extern bool running;
extern GLFWwindow *window;
extern uint32_t width, height;
extern zoe_overlay_settings settings;
extern void *block, *state, *stream;
extern size_t size;
extern int count;
extern const char *level;

/* A variable, as with volk. */
#define vkGetDeviceProcAddr game_vkGetDeviceProcAddr
extern PFN_vkGetDeviceProcAddr vkGetDeviceProcAddr;
extern zoe_vk_desc zoe;
extern VkInstance instance;
extern VkPhysicalDevice physical_device;
extern VkDeviceCreateInfo device_info;
extern VkDevice device;
extern VkQueue queue;
extern VkFence fence;
extern VkFormat swapchain_format;
extern VkRenderPass render_pass;
extern VkCommandBuffer commands;
extern VkCommandBufferBeginInfo begin_info;
extern VkSubmitInfo submit_info;

extern double nanoseconds_per_tick;
extern uint32_t counter_bits;
extern struct game_packet {
    uint64_t frame;
} packet;
extern struct game_job {
    zoe_site site;
    zoe_gpu_submit submit;
    uint64_t begin_ticks, end_ticks;
} *job;

void simulate(void);
void present(void);

#endif
