/* The two kinds of pipeline that the scene needs. */
#ifndef SAMPLE_PIPELINES_H
#define SAMPLE_PIPELINES_H

#include "device.h"

#define SPRITE_BYTES (4 * sizeof(float))

typedef struct shader {
    const uint32_t *code;
    size_t size;
} shader;

#define SHADER(array) ((shader){array, sizeof(array)})

VkPipeline create_compute_pipeline(VkDevice device, VkPipelineLayout layout, shader source);
/* Sprites are blended, and take a vec4 for each instance. */
VkPipeline create_graphics_pipeline(VkDevice device, VkPipelineLayout layout, VkRenderPass pass,
                                    shader vertex, shader fragment, bool sprites);

#endif
