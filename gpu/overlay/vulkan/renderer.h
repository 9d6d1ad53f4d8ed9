/* The state of the overlay's Vulkan renderer. */
#ifndef ZOE_OVERLAY_VULKAN_RENDERER_H
#define ZOE_OVERLAY_VULKAN_RENDERER_H

#define VK_NO_PROTOTYPES
#include <zoe/overlay_vulkan.h>

#define ZOE_OVERLAY_DEVICE_FUNCTIONS(X) \
    X(AllocateDescriptorSets)           \
    X(AllocateMemory)                   \
    X(BindBufferMemory)                 \
    X(CmdBindDescriptorSets)            \
    X(CmdBindIndexBuffer)               \
    X(CmdBindPipeline)                  \
    X(CmdBindVertexBuffers)             \
    X(CmdDrawIndexed)                   \
    X(CmdPushConstants)                 \
    X(CmdSetScissor)                    \
    X(CmdSetViewport)                   \
    X(CreateBuffer)                     \
    X(CreateDescriptorPool)             \
    X(CreateDescriptorSetLayout)        \
    X(CreateGraphicsPipelines)          \
    X(CreatePipelineLayout)             \
    X(CreateShaderModule)               \
    X(DestroyBuffer)                    \
    X(DestroyDescriptorPool)            \
    X(DestroyDescriptorSetLayout)       \
    X(DestroyPipeline)                  \
    X(DestroyPipelineLayout)            \
    X(DestroyShaderModule)              \
    X(FreeMemory)                       \
    X(GetBufferMemoryRequirements)      \
    X(MapMemory)                        \
    X(UpdateDescriptorSets)

#define ZOE_OVERLAY_STAGES (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_FRAGMENT_BIT)

/* The push constants of shaders/overlay. */
typedef struct zoe_overlay_constants {
    float target[4];
    uint32_t atlas_size[2];
} zoe_overlay_constants;

struct zoe_vk_overlay {
#define DECLARE(name) PFN_vk##name name;
    ZOE_OVERLAY_DEVICE_FUNCTIONS(DECLARE)
#undef DECLARE
    zoe_overlay *content;
    VkDevice device;
    /* One buffer holds the atlas, the indices, and a slot of vertices for each draw in flight. */
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint8_t *mapped;
    uint32_t slot_count;
    uint32_t next_slot;
    float encoding; /* see shaders/overlay/vertex.glsl */
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkPipeline pipeline;
};

/* Creates the layouts and the pipeline. After a failure, zoe_vk_overlay_destroy frees the partial
 * result. */
VkResult zoe_vk_overlay_create_pipeline(zoe_vk_overlay *overlay, const zoe_vk_overlay_desc *desc);

#endif
