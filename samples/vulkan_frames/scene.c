#include "scene.h"

#include "flock.h"
#include "pipelines.h"

#include "bird_vert.h"
#include "fireflies_comp.h"
#include "firefly_vert.h"
#include "landscape_frag.h"
#include "screen_vert.h"
#include "sky_frag.h"
#include "sprite_frag.h"

#define SKY_SIZE ((VkExtent2D){256, 192})
constexpr uint32_t FIREFLY_COUNT = 512;
constexpr uint32_t FIREFLIES_PER_GROUP = 64;

static void create_descriptors(VkDevice device, gpu_scene *scene) {
    VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
        {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_FRAGMENT_BIT}};
    VkDescriptorSetLayoutCreateInfo set_layout = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 2,
        .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(device, &set_layout, nullptr, &scene->set_layout));
    VkPushConstantRange constants = {VK_SHADER_STAGE_ALL, 0, 2 * sizeof(float)};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1, .pSetLayouts = &scene->set_layout,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &constants};
    CHECK(vkCreatePipelineLayout(device, &layout, nullptr, &scene->layout));

    VkDescriptorPoolSize sizes[] = {{bindings[0].descriptorType, 1},
                                    {bindings[1].descriptorType, 1}};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                       .poolSizeCount = 2, .pPoolSizes = sizes};
    CHECK(vkCreateDescriptorPool(device, &pool, nullptr, &scene->pool));
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = scene->pool, .descriptorSetCount = 1,
                                       .pSetLayouts = &scene->set_layout};
    CHECK(vkAllocateDescriptorSets(device, &set, &scene->set));

    VkDescriptorBufferInfo fireflies = {scene->fireflies.handle, 0, VK_WHOLE_SIZE};
    VkDescriptorImageInfo sky = {scene->sampler, scene->sky.view,
                                 VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    /* Vulkan reads pImageInfo or pBufferInfo, according to descriptorType. */
    for (uint32_t i = 0; i < 2; i++) {
        VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = scene->set,
                                      .dstBinding = i,
                                      .descriptorCount = 1,
                                      .descriptorType = bindings[i].descriptorType,
                                      .pImageInfo = &sky,
                                      .pBufferInfo = &fireflies};
        vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
    }
}

gpu_scene create_scene(const gpu_device *device, VkRenderPass screen_pass) {
    gpu_scene scene = {0};
    VkDevice handle = device->handle;
    VkFormat format = VK_FORMAT_R8G8B8A8_UNORM;
    VkRenderPass sky_pass = create_pass(device, format, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
    scene.sky = create_target(device, sky_pass, format, SKY_SIZE, VK_NULL_HANDLE);
    scene.fireflies =
        create_buffer(device, FIREFLY_COUNT * SPRITE_BYTES,
                      VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
    VkSamplerCreateInfo sampler = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                   .magFilter = VK_FILTER_LINEAR, .minFilter = VK_FILTER_LINEAR,
                                   .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                   .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE};
    CHECK(vkCreateSampler(handle, &sampler, nullptr, &scene.sampler));
    create_descriptors(handle, &scene);

    VkPipelineLayout layout = scene.layout;
    shader screen = SHADER(screen_vert);
    shader sprite = SHADER(sprite_frag);
    scene.move_fireflies = create_compute_pipeline(handle, layout, SHADER(fireflies_comp));
    scene.draw_sky =
        create_graphics_pipeline(handle, layout, sky_pass, screen, SHADER(sky_frag), false);
    scene.draw_landscape = create_graphics_pipeline(handle, layout, screen_pass, screen,
                                                    SHADER(landscape_frag), false);
    scene.draw_fireflies =
        create_graphics_pipeline(handle, layout, screen_pass, SHADER(firefly_vert), sprite, true);
    scene.draw_birds =
        create_graphics_pipeline(handle, layout, screen_pass, SHADER(bird_vert), sprite, true);
    return scene;
}

void destroy_scene(const gpu_device *device, const gpu_scene *scene) {
    VkDevice handle = device->handle;
    vkDestroyPipeline(handle, scene->move_fireflies, nullptr);
    vkDestroyPipeline(handle, scene->draw_sky, nullptr);
    vkDestroyPipeline(handle, scene->draw_landscape, nullptr);
    vkDestroyPipeline(handle, scene->draw_fireflies, nullptr);
    vkDestroyPipeline(handle, scene->draw_birds, nullptr);
    vkDestroyPipelineLayout(handle, scene->layout, nullptr);
    vkDestroyDescriptorPool(handle, scene->pool, nullptr);
    vkDestroyDescriptorSetLayout(handle, scene->set_layout, nullptr);
    vkDestroySampler(handle, scene->sampler, nullptr);
    destroy_buffer(device, &scene->fireflies);
    destroy_target(device, &scene->sky);
    vkDestroyRenderPass(handle, scene->sky.pass, nullptr);
}

void bind_scene(VkCommandBuffer commands, const gpu_scene *scene, float seconds, VkExtent2D size) {
    float constants[] = {seconds, (float)size.width / (float)size.height};
    vkCmdPushConstants(commands, scene->layout, VK_SHADER_STAGE_ALL, 0, sizeof constants,
                       constants);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, scene->layout, 0, 1,
                            &scene->set, 0, nullptr);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, scene->layout, 0, 1,
                            &scene->set, 0, nullptr);
}

void move_fireflies(VkCommandBuffer commands, const gpu_scene *scene) {
    /* After the last frame's move and draw, and before this frame's draw. */
    VkPipelineStageFlags move = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    VkPipelineStageFlags draw = VK_PIPELINE_STAGE_VERTEX_INPUT_BIT;
    VkMemoryBarrier before = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                              VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT};
    VkMemoryBarrier after = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                             VK_ACCESS_VERTEX_ATTRIBUTE_READ_BIT};
    vkCmdPipelineBarrier(commands, move | draw, move, 0, 1, &before, 0, nullptr, 0, nullptr);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, scene->move_fireflies);
    vkCmdDispatch(commands, FIREFLY_COUNT / FIREFLIES_PER_GROUP, 1, 1);
    vkCmdPipelineBarrier(commands, move, draw, 0, 1, &after, 0, nullptr, 0, nullptr);
}

static void draw_fullscreen_triangle(VkCommandBuffer commands, VkPipeline pipeline) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdDraw(commands, 3, 1, 0, 0);
}

static void draw_sprites(VkCommandBuffer commands, VkPipeline pipeline, const gpu_buffer *sprites,
                         uint32_t count) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdBindVertexBuffers(commands, 0, 1, &sprites->handle, &(VkDeviceSize){0});
    vkCmdDraw(commands, 4, count, 0, 0);
}

void draw_sky(VkCommandBuffer commands, const gpu_scene *scene) {
    begin_pass(commands, &scene->sky);
    draw_fullscreen_triangle(commands, scene->draw_sky);
    vkCmdEndRenderPass(commands);
}

void draw_landscape(VkCommandBuffer commands, const gpu_scene *scene) {
    draw_fullscreen_triangle(commands, scene->draw_landscape);
}

void draw_fireflies(VkCommandBuffer commands, const gpu_scene *scene) {
    draw_sprites(commands, scene->draw_fireflies, &scene->fireflies, FIREFLY_COUNT);
}

void draw_birds(VkCommandBuffer commands, const gpu_scene *scene, const gpu_buffer *birds) {
    draw_sprites(commands, scene->draw_birds, birds, FLOCK_BIRDS);
}
