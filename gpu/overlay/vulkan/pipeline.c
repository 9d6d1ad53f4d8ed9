#include "gpu/overlay/vulkan/renderer.h"

#include "core/base/array.h"

#include "overlay_frag.h"
#include "overlay_vert.h"

static VkResult create_layouts(zoe_vk_overlay *overlay) {
    VkDescriptorSetLayoutBinding atlas = {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                          VK_SHADER_STAGE_FRAGMENT_BIT};
    VkDescriptorSetLayoutCreateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = 1, .pBindings = &atlas};
    VkResult result =
        overlay->CreateDescriptorSetLayout(overlay->device, &set, nullptr, &overlay->set_layout);
    if (result != VK_SUCCESS) {
        overlay->set_layout = VK_NULL_HANDLE;
        return result;
    }
    VkPushConstantRange constants = {ZOE_OVERLAY_STAGES, 0, sizeof(zoe_overlay_constants)};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1, .pSetLayouts = &overlay->set_layout,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &constants};
    result = overlay->CreatePipelineLayout(overlay->device, &layout, nullptr, &overlay->layout);
    if (result != VK_SUCCESS) {
        overlay->layout = VK_NULL_HANDLE;
    }
    return result;
}

/* On failure `*result_module` is unchanged. */
static VkResult create_shader_module(const zoe_vk_overlay *overlay, const uint32_t *code,
                                     size_t size, VkShaderModule *result_module) {
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size,
                                     .pCode = code};
    VkShaderModule module;
    VkResult result = overlay->CreateShaderModule(overlay->device, &info, nullptr, &module);
    if (result == VK_SUCCESS) {
        *result_module = module;
    }
    return result;
}

static VkResult create_graphics_pipeline(zoe_vk_overlay *overlay, const zoe_vk_overlay_desc *desc,
                                         const VkPipelineShaderStageCreateInfo stages[2]) {
    VkVertexInputBindingDescription binding = {0, sizeof(zoe_overlay_vertex),
                                               VK_VERTEX_INPUT_RATE_VERTEX};
    VkVertexInputAttributeDescription attributes[] = {
        {0, 0, VK_FORMAT_R32G32_SFLOAT, offsetof(zoe_overlay_vertex, x)},
        {1, 0, VK_FORMAT_R32G32_SFLOAT, offsetof(zoe_overlay_vertex, u)},
        {2, 0, VK_FORMAT_R8G8B8A8_UNORM, offsetof(zoe_overlay_vertex, color)}};
    VkPipelineVertexInputStateCreateInfo input = {
        VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
        .vertexBindingDescriptionCount = 1, .pVertexBindingDescriptions = &binding,
        .vertexAttributeDescriptionCount = ZOE_COUNT_OF(attributes),
        .pVertexAttributeDescriptions = attributes};
    VkPipelineInputAssemblyStateCreateInfo assembly = {
        VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    VkPipelineViewportStateCreateInfo viewport = {
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
        .scissorCount = 1};
    VkPipelineRasterizationStateCreateInfo raster = {
        VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {
        VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = desc->samples ? desc->samples : VK_SAMPLE_COUNT_1_BIT};
    VkPipelineDepthStencilStateCreateInfo no_depth = {
        VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
    VkPipelineColorBlendAttachmentState alpha_blending = {
        .blendEnable = VK_TRUE,
        .srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA,
        .dstColorBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
        .dstAlphaBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
        .colorWriteMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT |
                          VK_COLOR_COMPONENT_B_BIT | VK_COLOR_COMPONENT_A_BIT};
    VkPipelineColorBlendStateCreateInfo blend = {
        VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO, .attachmentCount = 1,
        .pAttachments = &alpha_blending};
    VkDynamicState states[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR};
    VkPipelineDynamicStateCreateInfo dynamic = {
        VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
        .dynamicStateCount = ZOE_COUNT_OF(states), .pDynamicStates = states};
    VkPipelineRenderingCreateInfoKHR rendering = {
        VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO_KHR, .colorAttachmentCount = 1,
        .pColorAttachmentFormats = &desc->color_format, .depthAttachmentFormat = desc->depth_format,
        .stencilAttachmentFormat = desc->stencil_format};
    VkGraphicsPipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         .pNext = desc->render_pass ? nullptr : &rendering,
                                         .stageCount = 2,
                                         .pStages = stages,
                                         .pVertexInputState = &input,
                                         .pInputAssemblyState = &assembly,
                                         .pViewportState = &viewport,
                                         .pRasterizationState = &raster,
                                         .pMultisampleState = &samples,
                                         .pDepthStencilState = &no_depth,
                                         .pColorBlendState = &blend,
                                         .pDynamicState = &dynamic,
                                         .layout = overlay->layout,
                                         .renderPass = desc->render_pass,
                                         .subpass = desc->subpass};
    return overlay->CreateGraphicsPipelines(overlay->device, VK_NULL_HANDLE, 1, &info, nullptr,
                                            &overlay->pipeline);
}

VkResult zoe_vk_overlay_create_pipeline(zoe_vk_overlay *overlay, const zoe_vk_overlay_desc *desc) {
    VkPipelineShaderStageCreateInfo stages[] = {
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_VERTEX_BIT,
         .pName = "main"},
        {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
         .pName = "main"},
    };
    VkResult result = create_layouts(overlay);
    if (result == VK_SUCCESS) {
        result =
            create_shader_module(overlay, overlay_vert, sizeof overlay_vert, &stages[0].module);
    }
    if (result == VK_SUCCESS) {
        result =
            create_shader_module(overlay, overlay_frag, sizeof overlay_frag, &stages[1].module);
    }
    if (result == VK_SUCCESS) {
        result = create_graphics_pipeline(overlay, desc, stages);
    }
    overlay->DestroyShaderModule(overlay->device, stages[0].module, nullptr);
    overlay->DestroyShaderModule(overlay->device, stages[1].module, nullptr);
    return result;
}
