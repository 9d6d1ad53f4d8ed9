#include "gpu/overlay/vulkan/renderer.h"

#include <string.h>

#include "core/base/allocator.h"
#include "core/os/log.h"
#include "gpu/overlay/canvas.h"

static constexpr uint32_t DEFAULT_DRAWS_IN_FLIGHT = 8;
static constexpr VkDeviceSize ATLAS_BYTES = ZOE_ATLAS_WIDTH * ZOE_ATLAS_HEIGHT;
static constexpr VkDeviceSize INDEX_BYTES = ZOE_OVERLAY_MAX_INDICES * sizeof(uint16_t);
static constexpr VkDeviceSize SLOT_BYTES = ZOE_OVERLAY_MAX_VERTICES * sizeof(zoe_overlay_vertex);

static VkDeviceSize get_slot_offset(uint32_t slot) {
    return ATLAS_BYTES + INDEX_BYTES + slot * SLOT_BYTES;
}

static bool has_linear_input(VkFormat format) {
    switch (format) {
    case VK_FORMAT_R8G8B8_SRGB:
    case VK_FORMAT_B8G8R8_SRGB:
    case VK_FORMAT_R8G8B8A8_SRGB:
    case VK_FORMAT_B8G8R8A8_SRGB:
    case VK_FORMAT_A8B8G8R8_SRGB_PACK32:
    case VK_FORMAT_B10G11R11_UFLOAT_PACK32:
    case VK_FORMAT_R16G16B16A16_SFLOAT:
    case VK_FORMAT_R32G32B32A32_SFLOAT:
        return true;
    default:
        return false;
    }
}

static bool load_functions(zoe_vk_overlay *overlay, const zoe_vk_overlay_desc *desc) {
    PFN_vkGetDeviceProcAddr get_device_proc_addr =
        (PFN_vkGetDeviceProcAddr)desc->get_instance_proc_addr(desc->instance,
                                                              "vkGetDeviceProcAddr");
    bool is_loaded = get_device_proc_addr != nullptr;
#define LOAD(name)           \
    is_loaded = is_loaded && \
                (overlay->name = (PFN_vk##name)get_device_proc_addr(desc->device, "vk" #name));
    ZOE_OVERLAY_DEVICE_FUNCTIONS(LOAD)
#undef LOAD
    return is_loaded;
}

/* Prefers mappable device-local memory, which may be absent or exhausted. */
static VkResult allocate_memory(zoe_vk_overlay *overlay, const zoe_vk_overlay_desc *desc) {
    PFN_vkVoidFunction get_memory_properties =
        desc->get_instance_proc_addr(desc->instance, "vkGetPhysicalDeviceMemoryProperties");
    if (!get_memory_properties) {
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    VkPhysicalDeviceMemoryProperties properties;
    ((PFN_vkGetPhysicalDeviceMemoryProperties)get_memory_properties)(desc->physical_device,
                                                                     &properties);
    VkMemoryRequirements requirements;
    overlay->GetBufferMemoryRequirements(overlay->device, overlay->buffer, &requirements);

    const VkFlags mappable =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkFlags excluded_flags = VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;
    const VkFlags preferred_flags[] = {mappable | VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, mappable};
    for (size_t preference = 0; preference < 2; preference++) {
        uint32_t type = 0;
        while (type < properties.memoryTypeCount &&
               (!(requirements.memoryTypeBits >> type & 1) ||
                (properties.memoryTypes[type].propertyFlags &
                 (preferred_flags[preference] | excluded_flags)) != preferred_flags[preference])) {
            type++;
        }
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr,
                                     requirements.size, type};
        VkDeviceMemory memory;
        if (type < properties.memoryTypeCount &&
            overlay->AllocateMemory(overlay->device, &info, nullptr, &memory) == VK_SUCCESS) {
            overlay->memory = memory;
            return overlay->BindBufferMemory(overlay->device, overlay->buffer, memory, 0);
        }
    }
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static VkResult create_buffer(zoe_vk_overlay *overlay, const zoe_vk_overlay_desc *desc) {
    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = get_slot_offset(overlay->slot_count),
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                 VK_BUFFER_USAGE_VERTEX_BUFFER_BIT};
    VkResult result = overlay->CreateBuffer(overlay->device, &info, nullptr, &overlay->buffer);
    if (result != VK_SUCCESS) {
        overlay->buffer = VK_NULL_HANDLE;
        return result;
    }
    void *mapped = nullptr;
    result = allocate_memory(overlay, desc);
    if (result == VK_SUCCESS) {
        result = overlay->MapMemory(overlay->device, overlay->memory, 0, VK_WHOLE_SIZE, 0, &mapped);
    }
    if (result == VK_SUCCESS) {
        overlay->mapped = mapped;
        memset(mapped, 0, info.size); /* incurs the page faults now, and not in a frame */
        memcpy(mapped, zoe_font_get()->atlas, ATLAS_BYTES);
        memcpy(overlay->mapped + ATLAS_BYTES, zoe_canvas_get_indices(), INDEX_BYTES);
    }
    return result;
}

static VkResult create_descriptor(zoe_vk_overlay *overlay) {
    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1,
                                       .poolSizeCount = 1, .pPoolSizes = &size};
    VkResult result =
        overlay->CreateDescriptorPool(overlay->device, &pool, nullptr, &overlay->pool);
    if (result != VK_SUCCESS) {
        overlay->pool = VK_NULL_HANDLE;
        return result;
    }
    VkDescriptorSetAllocateInfo set = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                       overlay->pool, 1, &overlay->set_layout};
    result = overlay->AllocateDescriptorSets(overlay->device, &set, &overlay->set);
    if (result == VK_SUCCESS) {
        VkDescriptorBufferInfo atlas = {overlay->buffer, 0, ATLAS_BYTES};
        VkWriteDescriptorSet write = {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = overlay->set, .descriptorCount = 1,
                                      .descriptorType = size.type, .pBufferInfo = &atlas};
        overlay->UpdateDescriptorSets(overlay->device, 1, &write, 0, nullptr);
    }
    return result;
}

zoe_vk_overlay *zoe_vk_overlay_create(const zoe_vk_overlay_desc *desc) {
    if (!desc || !desc->get_instance_proc_addr || !desc->instance || !desc->physical_device ||
        !desc->device || !desc->color_format) {
        zoe_log("no overlay: `desc` must set get_instance_proc_addr, instance, "
                "physical_device, device and color_format");
        return nullptr;
    }
    zoe_vk_overlay loaded = {
        .device = desc->device,
        .slot_count = desc->draws_in_flight ? desc->draws_in_flight : DEFAULT_DRAWS_IN_FLIGHT,
        .encoding = desc->color_space == VK_COLOR_SPACE_HDR10_ST2084_EXT
                        ? 2.0f
                        : (float)has_linear_input(desc->color_format),
    };
    if (!load_functions(&loaded, desc)) {
        zoe_log("no overlay: get_instance_proc_addr returns NULL for this device's functions");
        return nullptr;
    }
    zoe_vk_overlay *overlay = zoe_allocate(sizeof *overlay);
    VkResult result = VK_ERROR_OUT_OF_HOST_MEMORY;
    if (overlay) {
        *overlay = loaded;
        overlay->content = zoe_overlay_create();
        result = overlay->content ? create_buffer(overlay, desc) : result;
    }
    if (result == VK_SUCCESS) {
        result = zoe_vk_overlay_create_pipeline(overlay, desc);
    }
    if (result == VK_SUCCESS) {
        result = create_descriptor(overlay);
    }
    if (result != VK_SUCCESS) {
        zoe_log("no overlay: creating its buffer and pipeline failed with VkResult %d", result);
        zoe_vk_overlay_destroy(overlay);
        return nullptr;
    }
    return overlay;
}

void zoe_vk_overlay_draw(zoe_vk_overlay *overlay, VkCommandBuffer commands, uint32_t width,
                         uint32_t height, const zoe_overlay_settings *settings) {
    const zoe_overlay_list *list =
        overlay ? zoe_overlay_layout(overlay->content, width, height, settings) : nullptr;
    if (!list) {
        return;
    }
    VkDeviceSize offset = get_slot_offset(overlay->next_slot);
    overlay->next_slot = (overlay->next_slot + 1) % overlay->slot_count;
    memcpy(overlay->mapped + offset, list->vertices, list->vertex_count * sizeof *list->vertices);

    zoe_overlay_constants constants = {{2 / (float)width, 2 / (float)height, overlay->encoding},
                                       {ZOE_ATLAS_WIDTH, ZOE_ATLAS_HEIGHT}};
    VkPipelineBindPoint graphics = VK_PIPELINE_BIND_POINT_GRAPHICS;
    overlay->CmdBindPipeline(commands, graphics, overlay->pipeline);
    overlay->CmdBindDescriptorSets(commands, graphics, overlay->layout, 0, 1, &overlay->set, 0,
                                   nullptr);
    overlay->CmdPushConstants(commands, overlay->layout, ZOE_OVERLAY_STAGES, 0, sizeof constants,
                              &constants);
    overlay->CmdBindVertexBuffers(commands, 0, 1, &overlay->buffer, &offset);
    overlay->CmdBindIndexBuffer(commands, overlay->buffer, ATLAS_BYTES, VK_INDEX_TYPE_UINT16);
    overlay->CmdSetViewport(commands, 0, 1, &(VkViewport){0, 0, (float)width, (float)height, 0, 1});
    overlay->CmdSetScissor(commands, 0, 1, &(VkRect2D){.extent = {width, height}});
    overlay->CmdDrawIndexed(commands, list->index_count, 1, 0, 0, 0);
    zoe_overlay_drawn(overlay->content);
}

void zoe_vk_overlay_destroy(zoe_vk_overlay *overlay) {
    if (!overlay) {
        return;
    }
    VkDevice device = overlay->device;
    overlay->DestroyPipeline(device, overlay->pipeline, nullptr);
    overlay->DestroyPipelineLayout(device, overlay->layout, nullptr);
    overlay->DestroyDescriptorPool(device, overlay->pool, nullptr);
    overlay->DestroyDescriptorSetLayout(device, overlay->set_layout, nullptr);
    overlay->DestroyBuffer(device, overlay->buffer, nullptr);
    overlay->FreeMemory(device, overlay->memory, nullptr);
    zoe_overlay_destroy(overlay->content);
    zoe_deallocate(overlay);
}
