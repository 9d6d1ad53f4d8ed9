/* Real work for a real driver, from the sample's scene, on a target of 512 by 512. */
#ifndef ZOE_TESTS_GPU_VULKAN_WORKLOAD_H
#define ZOE_TESTS_GPU_VULKAN_WORKLOAD_H

#include "fixture.h"
#include "samples/vulkan_frames/scene.h"

typedef struct workload {
    fixture gpu;
    gpu_device device;
    gpu_target target;
    gpu_scene scene;
    VkCommandBuffer commands;
} workload;

workload workload_open(void);
void workload_close(const workload *work);
/* Begins `work->commands`, and binds the resources for workload_draw and workload_dispatch. */
VkCommandBuffer workload_begin_commands(const workload *work);
/* The cost of each is in proportion to `rounds`. Drawing goes inside begin_pass. */
void workload_draw(const workload *work, uint32_t rounds);
void workload_dispatch(const workload *work, uint32_t rounds);

#endif
