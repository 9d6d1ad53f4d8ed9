#include "workload.h"

workload workload_open(void) {
    workload work = {fixture_open((fixture_options){0})};
    work.device = (gpu_device){work.gpu.instance, .physical = work.gpu.physical,
                               .handle = work.gpu.device, .queue = work.gpu.queues[0]};
    VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    VkRenderPass pass = create_pass(&work.device, format, VK_IMAGE_LAYOUT_GENERAL);
    work.target = create_target(&work.device, pass, format, (VkExtent2D){512, 512}, VK_NULL_HANDLE);
    work.scene = create_scene(&work.device, pass);
    work.commands = fixture_allocate_primary(&work.gpu);
    draw_sky(workload_begin_commands(&work), &work.scene);
    fixture_submit_and_wait(&work.gpu, 1, (VkCommandBuffer[]){fixture_end_commands(work.commands)});
    return work;
}

void workload_close(const workload *work) {
    destroy_scene(&work->device, &work->scene);
    destroy_target(&work->device, &work->target);
    vkDestroyRenderPass(work->gpu.device, work->target.pass, nullptr);
    fixture_close(&work->gpu);
}

VkCommandBuffer workload_begin_commands(const workload *work) {
    bind_scene(fixture_begin_commands(work->commands, 0), &work->scene, 0, work->target.size);
    return work->commands;
}

/* Instances are rasterised one over the other. Lavapipe would skip all but the last wherever they
 * cover a tile of 64 by 64, so they are drawn in lower strips. */
void workload_draw(const workload *work, uint32_t rounds) {
    vkCmdBindPipeline(work->commands, VK_PIPELINE_BIND_POINT_GRAPHICS, work->scene.draw_landscape);
    for (uint32_t y = 0; y < work->target.size.height; y += 64) {
        vkCmdSetScissor(work->commands, 0, 1,
                        &(VkRect2D){{0, (int32_t)y}, {work->target.size.width, 63}});
        vkCmdDraw(work->commands, 3, rounds, 0, 0);
    }
}

/* Each row of groups writes the same values. */
void workload_dispatch(const workload *work, uint32_t rounds) {
    VkMemoryBarrier order = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                             VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    vkCmdBindPipeline(work->commands, VK_PIPELINE_BIND_POINT_COMPUTE, work->scene.move_fireflies);
    vkCmdDispatch(work->commands, 8, rounds, 1);
    vkCmdPipelineBarrier(work->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &order, 0, nullptr, 0,
                         nullptr);
}
