/* An uninstrumented program with two windows: ten frames in both, and then five in the second,
 * which gets a new swapchain half way through those. */
#include "fixture.h"
#include "samples/vulkan_frames/screen.h"

typedef struct view {
    GLFWwindow *window;
    gpu_device device;
    gpu_screen screen;
} view;

static VkCommandBuffer commands;
static VkSemaphore acquired;

static void draw_and_present(view *target) {
    begin_pass(fixture_begin_commands(commands, FIXTURE_ONE_TIME),
               acquire_target(&target->device, &target->screen, acquired));
    vkCmdEndRenderPass(commands);
    VkPipelineStageFlags wait_stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    VkSubmitInfo batch = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          nullptr,
                          1,
                          &acquired,
                          &wait_stage,
                          1,
                          &commands,
                          1,
                          &target->screen.render_finished[target->screen.current]};
    fixture_end_commands(commands);
    CHECK(vkQueueSubmit(target->device.queue, 1, &batch, VK_NULL_HANDLE));
    present_screen(&target->device, &target->screen);
    CHECK(vkDeviceWaitIdle(target->device.handle));
}

int main(void) {
    if (!glfwInit()) {
        sample_fail("no display");
    }
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    view views[2];
    for (view *created = views; created < views + 2; created++) {
        created->window = glfwCreateWindow(320, 200, "", nullptr, nullptr);
        if (created == views) {
            created->device = create_device(created->window);
        } else {
            created->device = views->device;
            CHECK(glfwCreateWindowSurface(created->device.instance, created->window, nullptr,
                                          &created->device.surface));
        }
        created->screen = create_screen(&created->device, created->window, (VkExtent2D){320, 200});
    }
    fixture gpu = {.device = views->device.handle};
    gpu.pools[0] = fixture_create_pool(&gpu, views->device.family);
    commands = fixture_allocate_primary(&gpu);
    CHECK(vkCreateSemaphore(gpu.device,
                            &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO},
                            nullptr, &acquired));
    for (int frame = 0; frame < 15; frame++) {
        if (frame == 10) {
            destroy_screen(&views->device, &views->screen);
            vkDestroySurfaceKHR(views->device.instance, views->device.surface, nullptr);
        } else if (frame == 12) {
            destroy_screen(&views[1].device, &views[1].screen);
            views[1].screen =
                create_screen(&views[1].device, views[1].window, (VkExtent2D){320, 200});
        }
        for (int i = frame < 10 ? 0 : 1; i < 2; i++) {
            draw_and_present(&views[i]);
        }
    }
    destroy_screen(&views[1].device, &views[1].screen);
    vkDestroySemaphore(gpu.device, acquired, nullptr);
    vkDestroyCommandPool(gpu.device, gpu.pools[0], nullptr);
    destroy_device(&views[1].device);
    glfwTerminate();
    return 0;
}
