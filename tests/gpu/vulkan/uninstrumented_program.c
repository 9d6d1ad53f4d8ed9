/* An uninstrumented program that never presents. The argument "labels" selects labelled work
 * instead of a suspended pass. */
#include <stdlib.h>
#include <string.h>

#include "workload.h"

#define LOAD_FUNCTION(name) ((PFN_##name)vkGetDeviceProcAddr(work.gpu.device, #name))

static workload work;

static const VkDebugUtilsLabelEXT *make_label(const char *name) {
    static VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT};
    label.pLabelName = name;
    return &label;
}

static void begin_label(VkCommandBuffer commands, const char *name) {
    LOAD_FUNCTION(vkCmdBeginDebugUtilsLabelEXT)(commands, make_label(name));
}

static void end_label(VkCommandBuffer commands) {
    LOAD_FUNCTION(vkCmdEndDebugUtilsLabelEXT)(commands);
}

static void run_labelled_work(void) {
    VkCommandBuffer inner =
        fixture_allocate_commands(&work.gpu, work.gpu.pools[0], VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    fixture_begin_secondary(inner, 0, false, 0);
    begin_label(inner, "clear");
    vkCmdFillBuffer(inner,
                    create_buffer(&work.device, 1 << 20, VK_BUFFER_USAGE_TRANSFER_DST_BIT).handle,
                    0, VK_WHOLE_SIZE, 0);
    end_label(inner);

    VkCommandBuffer commands = workload_begin_commands(&work);
    begin_label(commands, "barrier");
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 0, nullptr);
    end_label(commands);
    begin_label(commands, "physics");
    workload_dispatch(&work, 1);
    end_label(commands);
    begin_label(commands, "scene");
    begin_pass(commands, &work.target);
    begin_label(commands, "hills");
    workload_draw(&work, 1);
    end_label(commands);
    vkCmdEndRenderPass(commands);
    vkCmdExecuteCommands(commands, 1, (VkCommandBuffer[]){fixture_end_commands(inner)});
    end_label(commands);
    fixture_end_commands(commands);
    for (int i = 0; i < 5; i++) {
        LOAD_FUNCTION(vkQueueBeginDebugUtilsLabelEXT)(work.gpu.queues[0], make_label("step"));
        fixture_submit(work.gpu.queues[0], 1, &commands, VK_NULL_HANDLE);
        LOAD_FUNCTION(vkQueueEndDebugUtilsLabelEXT)(work.gpu.queues[0]);
        /* The last is left running, and nothing is destroyed. */
        if (i < 4) {
            FIXTURE_CHECK(vkQueueWaitIdle(work.gpu.queues[0]));
        }
    }
}

static void run_suspended_pass(void) {
    static const char *const names[] = {"first part", "middle part", "last part"};
    VkCommandBuffer parts[3];
    for (int i = 0; i < 3; i++) {
        begin_label(parts[i] = fixture_begin_commands(fixture_allocate_primary(&work.gpu),
                                                      FIXTURE_ONE_TIME),
                    names[i]);
        fixture_begin_rendering(parts[i], 0,
                                (i > 0 ? VK_RENDERING_RESUMING_BIT : 0) |
                                    (i < 2 ? VK_RENDERING_SUSPENDING_BIT : 0));
        vkCmdEndRendering(parts[i]);
        end_label(parts[i]);
        fixture_end_commands(parts[i]);
    }
    fixture_submit_and_wait(&work.gpu, 3, parts);
}

int main(int argc, char **argv) {
    work = workload_open();
    if (argc > 1 && strcmp(argv[1], "labels") == 0) {
        run_labelled_work();
        return 0;
    }
    run_suspended_pass();
    workload_close(&work);
    return 0;
}
