/* A lake at sunset, with fireflies and birds: its pipelines and its draw calls. */
#ifndef SAMPLE_SCENE_H
#define SAMPLE_SCENE_H

#include "device.h"

typedef struct gpu_scene {
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkSampler sampler;
    gpu_target sky;
    gpu_buffer fireflies;
    VkPipeline move_fireflies, draw_sky, draw_landscape, draw_fireflies, draw_birds;
} gpu_scene;

gpu_scene create_scene(const gpu_device *device, VkRenderPass screen_pass);
void destroy_scene(const gpu_device *device, const gpu_scene *scene);

/* Binds what all the passes share. */
void bind_scene(VkCommandBuffer commands, const gpu_scene *scene, float seconds, VkExtent2D size);
void move_fireflies(VkCommandBuffer commands, const gpu_scene *scene);
void draw_sky(VkCommandBuffer commands, const gpu_scene *scene);
/* Call these three inside the screen's pass. */
void draw_landscape(VkCommandBuffer commands, const gpu_scene *scene);
void draw_fireflies(VkCommandBuffer commands, const gpu_scene *scene);
void draw_birds(VkCommandBuffer commands, const gpu_scene *scene, const gpu_buffer *birds);

#endif
