/* A Vulkan game loop with CPU and GPU zones. To profile your own, copy the lines that contain ZOE
 * or zoe: those here, and the two in device.c that create and destroy the device. */
#include <string.h>

#include <zoe/overlay_vulkan.h>
#include <zoe/vulkan.h>

#include "controls.h"
#include "flock.h"
#include "scene.h"
#include "screen.h"

constexpr size_t FRAMES_IN_FLIGHT = 2;

typedef struct frame_slot {
    VkCommandBuffer commands;
    VkFence finished;
    VkSemaphore acquired;
    gpu_buffer birds;
} frame_slot;

static GLFWwindow *window;
static gpu_device device;
static gpu_screen screen;
static gpu_scene scene;
static VkCommandPool command_pool;
static frame_slot slots[FRAMES_IN_FLIGHT];
static zoe_vk_overlay *overlay;
static const zoe_overlay_settings *overlay_settings;

static void record_commands(const frame_slot *slot, const gpu_target *target, float seconds) {
    VkCommandBuffer commands = slot->commands;
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    CHECK(ZOE_VK(vkBeginCommandBuffer, commands, &begin));
    bind_scene(commands, &scene, seconds, target->size);

    ZOE_VK_BEGIN(commands, "move fireflies");
    move_fireflies(commands, &scene);
    ZOE_VK_END(commands);

    ZOE_VK_BEGIN(commands, "sky pass");
    draw_sky(commands, &scene);
    ZOE_VK_END(commands);

    ZOE_VK_BEGIN(commands, "main pass");
    begin_pass(commands, target);
    {
        ZOE_VK_ZONE(commands, "landscape");
        draw_landscape(commands, &scene);
    }
    {
        ZOE_VK_ZONE(commands, "sprites");
        draw_fireflies(commands, &scene);
        draw_birds(commands, &scene, &slot->birds);
    }
    {
        ZOE_VK_ZONE(commands, "overlay");
        zoe_vk_overlay_draw(overlay, commands, target->size.width, target->size.height,
                            overlay_settings);
    }
    vkCmdEndRenderPass(commands);
    ZOE_VK_END(commands);

    CHECK(vkEndCommandBuffer(commands));
}

static void submit_commands(const frame_slot *slot) {
    VkPipelineStageFlags wait_stage = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .waitSemaphoreCount = window ? 1 : 0,
                         .pWaitSemaphores = &slot->acquired,
                         .pWaitDstStageMask = &wait_stage,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &slot->commands,
                         .signalSemaphoreCount = window ? 1 : 0,
                         .pSignalSemaphores = &screen.render_finished[screen.current]};
    CHECK(vkResetFences(device.handle, 1, &slot->finished));
    CHECK(ZOE_VK(vkQueueSubmit, device.queue, 1, &info, slot->finished));
}

static void run_frame(uint64_t frame_number) {
    const frame_slot *slot = &slots[frame_number % FRAMES_IN_FLIGHT];

    ZOE_BEGIN("input");
    if (window) {
        glfwPollEvents();
    }

    ZOE_NEXT("simulate");
    const flock_bird *birds = flock_step();

    /* The wait kinds determine the frame's verdict: CPU-bound, GPU-bound or paced. */
    ZOE_NEXT_WAIT("wait for GPU", ZOE_WAIT_GPU);
    CHECK(vkWaitForFences(device.handle, 1, &slot->finished, VK_TRUE, UINT64_MAX));

    ZOE_NEXT_WAIT("acquire", ZOE_WAIT_PACING);
    const gpu_target *target = acquire_target(&device, &screen, slot->acquired);

    ZOE_NEXT("record commands");
    memcpy(slot->birds.mapped, birds, FLOCK_BIRDS * sizeof *birds);
    record_commands(slot, target, (float)frame_number / 60);

    ZOE_NEXT("submit");
    submit_commands(slot);

    ZOE_NEXT_WAIT("present", ZOE_WAIT_PACING);
    present_screen(&device, &screen);
    ZOE_END();

    ZOE_FRAME();
}

static void open_window(const sample_options *options) {
    if (glfwInit()) {
        glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
        window = glfwCreateWindow((int)options->width, (int)options->height, "vulkan_frames",
                                  nullptr, nullptr);
    }
    if (!window) {
        const char *cause = "";
        glfwGetError(&cause);
        sample_fail("Cannot open a window (%s). Try --headless.", cause);
    }
}

static void set_up(const sample_options *options) {
    ZOE_ZONE("set up");
    if (!options->headless) {
        open_window(options);
    }
    device = create_device(window);
    screen = create_screen(&device, window, (VkExtent2D){options->width, options->height});
    scene = create_scene(&device, screen.pass);
    zoe_vk_overlay_desc desc = {vkGetInstanceProcAddr,
                                device.instance,
                                device.physical,
                                device.handle,
                                screen.format,
                                screen.pass,
                                .samples = VK_SAMPLE_COUNT_1_BIT};
    overlay = zoe_vk_overlay_create(&desc);
    overlay_settings = sample_attach_controls(window);

    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = device.family};
    CHECK(vkCreateCommandPool(device.handle, &pool, nullptr, &command_pool));
    for (frame_slot *slot = slots; slot < slots + FRAMES_IN_FLIGHT; slot++) {
        VkCommandBufferAllocateInfo commands = {
            VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = command_pool,
            .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY, .commandBufferCount = 1};
        CHECK(vkAllocateCommandBuffers(device.handle, &commands, &slot->commands));
        VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO,
                                   .flags = VK_FENCE_CREATE_SIGNALED_BIT};
        CHECK(vkCreateFence(device.handle, &fence, nullptr, &slot->finished));
        VkSemaphoreCreateInfo semaphore = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
        CHECK(vkCreateSemaphore(device.handle, &semaphore, nullptr, &slot->acquired));
        slot->birds = create_buffer(&device, FLOCK_BIRDS * sizeof(flock_bird),
                                    VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
    }
    flock_start();
}

static void tear_down(void) {
    flock_stop();
    CHECK(vkDeviceWaitIdle(device.handle));
    for (frame_slot *slot = slots; slot < slots + FRAMES_IN_FLIGHT; slot++) {
        vkDestroyFence(device.handle, slot->finished, nullptr);
        vkDestroySemaphore(device.handle, slot->acquired, nullptr);
        destroy_buffer(&device, &slot->birds);
    }
    vkDestroyCommandPool(device.handle, command_pool, nullptr);
    zoe_vk_overlay_destroy(overlay);
    destroy_scene(&device, &scene);
    destroy_screen(&device, &screen);
    destroy_device(&device);
    if (window) {
        glfwTerminate();
    }
}

int main(int argc, char **argv) {
    sample_options options = sample_parse_options(argc, argv);
    ZOE_THREAD_NAME("main");
    set_up(&options);
    for (uint64_t frame = 0; frame < options.frames; frame++) {
        run_frame(frame);
        if (window && glfwWindowShouldClose(window)) {
            break;
        }
    }
    tear_down();
    return 0;
}
