/* GPU spans for labels, render passes, dispatches and draws. */
#include <math.h>

#include "inject/vulkan/layer.h"

static _Atomic zoe_site pass_site, dispatch_site, trace_site, draw_site;

/* NULL if nothing is to be recorded in it. */
static zoe_vk_buffer *find_recorded_buffer(const zoe_layer_device *device,
                                           VkCommandBuffer commands) {
    return zoe_layer_is_recording(device) ? zoe_vk_find_open_buffer(commands) : nullptr;
}

static zoe_site create_label_site(const VkDebugUtilsLabelEXT *label) {
    uint32_t color = 0;
    for (int i = 0; i < 3; i++) {
        color = color << 8 | (uint32_t)(255 * fminf(fmaxf(label->color[i], 0), 1) + 0.5f);
    }
    return zoe_site_create(&(zoe_site_desc){label->pLabelName, ZOE_STRLEN, .color = color});
}

void zoe_layer_vkCmdBeginDebugUtilsLabelEXT(VkCommandBuffer commands,
                                            const VkDebugUtilsLabelEXT *label) {
    zoe_layer_device *device = zoe_layer_find_device(commands);
    zoe_vk_buffer *buffer = find_recorded_buffer(device, commands);
    ZOE_LAYER_NEXT(device, vkCmdBeginDebugUtilsLabelEXT)(commands, label);
    if (buffer) {
        ZOE_PRESERVE_LAST_ERROR();
        zoe_vk_mark_zone(buffer, create_label_site(label));
    }
}

void zoe_layer_vkCmdEndDebugUtilsLabelEXT(VkCommandBuffer commands) {
    zoe_layer_device *device = zoe_layer_find_device(commands);
    zoe_vk_buffer *buffer = find_recorded_buffer(device, commands);
    if (buffer) {
        ZOE_PRESERVE_LAST_ERROR();
        zoe_vk_mark_zone(buffer, 0);
    }
    ZOE_LAYER_NEXT(device, vkCmdEndDebugUtilsLabelEXT)(commands);
}

/* NULL if nothing is to be recorded on it. */
static zoe_vk_queue *find_recorded_queue(const zoe_layer_device *device, VkQueue queue) {
    return zoe_layer_is_recording(device) ? zoe_vk_find_queue(queue) : nullptr;
}

void zoe_layer_vkQueueBeginDebugUtilsLabelEXT(VkQueue handle, const VkDebugUtilsLabelEXT *label) {
    zoe_layer_device *device = zoe_layer_find_device(handle);
    zoe_vk_queue *queue = find_recorded_queue(device, handle);
    if (queue) {
        ZOE_PRESERVE_LAST_ERROR();
        zoe_vk_label_queue(queue, create_label_site(label));
    }
    ZOE_LAYER_NEXT(device, vkQueueBeginDebugUtilsLabelEXT)(handle, label);
}

void zoe_layer_vkQueueEndDebugUtilsLabelEXT(VkQueue handle) {
    zoe_layer_device *device = zoe_layer_find_device(handle);
    zoe_vk_queue *queue = find_recorded_queue(device, handle);
    if (queue) {
        ZOE_PRESERVE_LAST_ERROR();
        zoe_vk_label_queue(queue, 0);
    }
    ZOE_LAYER_NEXT(device, vkQueueEndDebugUtilsLabelEXT)(handle);
}

static zoe_layer_device *begin_span(VkCommandBuffer commands, _Atomic zoe_site *site,
                                    const char *name) {
    zoe_layer_device *device = zoe_layer_find_device(commands);
    zoe_vk_buffer *buffer = find_recorded_buffer(device, commands);
    if (buffer) {
        ZOE_PRESERVE_LAST_ERROR();
        zoe_vk_prepare_action(buffer);
        zoe_vk_mark_begin(buffer, ZOE_VK_KIND_COMMAND,
                          zoe_layer_get_site(site, name, ZOE_WAIT_NONE));
    }
    return device;
}

static void end_span(const zoe_layer_device *device, VkCommandBuffer commands) {
    zoe_vk_buffer *buffer = find_recorded_buffer(device, commands);
    if (buffer) {
        ZOE_PRESERVE_LAST_ERROR();
        zoe_vk_mark_end(buffer, ZOE_VK_KIND_COMMAND);
    }
}

#define DEFINE_SPAN(site, text, name, arguments, ...)                \
    void zoe_layer_##name(VkCommandBuffer commands, __VA_ARGS__) {   \
        zoe_layer_device *device = begin_span(commands, site, text); \
        ZOE_LAYER_NEXT(device, name) arguments;                      \
        end_span(device, commands);                                  \
    }
#define DEFINE_DRAW(...) DEFINE_SPAN(&draw_site, "draw", __VA_ARGS__)
#define DEFINE_DISPATCH(...) DEFINE_SPAN(&dispatch_site, "dispatch", __VA_ARGS__)
#define DEFINE_TRACE(...) DEFINE_SPAN(&trace_site, "trace rays", __VA_ARGS__)
ZOE_LAYER_DRAWS(DEFINE_DRAW)
ZOE_LAYER_DISPATCHES(DEFINE_DISPATCH)
ZOE_LAYER_TRACES(DEFINE_TRACE)

static zoe_layer_device *begin_pass(VkCommandBuffer commands) {
    return begin_span(commands, &pass_site, "render pass");
}

void zoe_layer_vkCmdBeginRenderPass(VkCommandBuffer commands, const VkRenderPassBeginInfo *info,
                                    VkSubpassContents contents) {
    ZOE_LAYER_NEXT(begin_pass(commands), vkCmdBeginRenderPass)(commands, info, contents);
}

void zoe_layer_vkCmdBeginRenderPass2(VkCommandBuffer commands, const VkRenderPassBeginInfo *info,
                                     const VkSubpassBeginInfo *begin) {
    ZOE_LAYER_NEXT(begin_pass(commands), vkCmdBeginRenderPass2)(commands, info, begin);
}

void zoe_layer_vkCmdEndRenderPass(VkCommandBuffer commands) {
    zoe_layer_device *device = zoe_layer_find_device(commands);
    ZOE_LAYER_NEXT(device, vkCmdEndRenderPass)(commands);
    end_span(device, commands);
}

void zoe_layer_vkCmdEndRenderPass2(VkCommandBuffer commands, const VkSubpassEndInfo *end) {
    zoe_layer_device *device = zoe_layer_find_device(commands);
    ZOE_LAYER_NEXT(device, vkCmdEndRenderPass2)(commands, end);
    end_span(device, commands);
}

/* A pass that is suspended and resumed gets one span. */
void zoe_layer_vkCmdBeginRendering(VkCommandBuffer commands, const VkRenderingInfo *info) {
    zoe_layer_device *device = zoe_layer_find_device(commands);
    if (!(info->flags & VK_RENDERING_RESUMING_BIT)) {
        begin_pass(commands);
    }
    ZOE_LAYER_NEXT(device, vkCmdBeginRendering)(commands, info);
}

static bool ends_without_suspending(VkCommandBuffer commands) {
    const zoe_vk_buffer *buffer = zoe_vk_find_open_buffer(commands);
    return buffer && !buffer->state.will_suspend;
}

void zoe_layer_vkCmdEndRendering(VkCommandBuffer commands) {
    zoe_layer_device *device = zoe_layer_find_device(commands);
    bool ends = ends_without_suspending(commands);
    ZOE_LAYER_NEXT(device, vkCmdEndRendering)(commands);
    if (ends) {
        end_span(device, commands);
    }
}

void zoe_layer_vkCmdEndRendering2(VkCommandBuffer commands, const VkRenderingEndInfoKHR *info) {
    zoe_layer_device *device = zoe_layer_find_device(commands);
    bool ends = ends_without_suspending(commands);
    ZOE_LAYER_NEXT(device, vkCmdEndRendering2)(commands, info);
    if (ends) {
        end_span(device, commands);
    }
}
