/* The registry of command buffers and their pools, from allocation to freeing. */
#include "core/base/allocator.h"
#include "gpu/vulkan/tracker.h"

static constexpr uint32_t UNKNOWN_FAMILY = UINT32_MAX;

/* Buffers whose allocation was not intercepted are in a pool whose `handle` is null. */
struct zoe_vk_pool {
    VkCommandPool handle;
    uint32_t family;
    bool is_protected;
    zoe_vk_buffer *first;
};

_Atomic(zoe_vk_buffer *) zoe_vk_buffer_cache[1 << ZOE_VK_CACHE_BITS];

static struct {
    zoe_mutex lock;
    zoe_map buffers;
    zoe_vk_buffer *free_buffers;
} registry;

zoe_vk_buffer *zoe_vk_find_registered_buffer(VkCommandBuffer handle) {
    zoe_mutex_lock(&registry.lock);
    zoe_vk_buffer *buffer = zoe_map_get_pointer(&registry.buffers, ZOE_VK_KEY(handle));
    zoe_mutex_unlock(&registry.lock);
    if (buffer) {
        atomic_store_explicit(zoe_vk_get_cache_slot(handle), buffer, memory_order_release);
    }
    return buffer;
}

static void discard_recording(zoe_vk_buffer *buffer) {
    if (buffer->state.recording) {
        zoe_mutex_lock(&buffer->device->lock);
        zoe_vk_recording_release(buffer->device, buffer->state.recording);
        zoe_mutex_unlock(&buffer->device->lock);
    }
    buffer->state = (struct zoe_vk_buffer_state){0};
    atomic_store_explicit(&buffer->is_open, false, memory_order_relaxed);
}

/* The callers of the next five functions hold the registry's lock. */

static void remove_buffer(zoe_vk_buffer *buffer) {
    if (!buffer) {
        return;
    }
    discard_recording(buffer);
    *(buffer->previous ? &buffer->previous->next : &buffer->pool->first) = buffer->next;
    if (buffer->next) {
        buffer->next->previous = buffer->previous;
    }
    zoe_map_remove(&registry.buffers, ZOE_VK_KEY(atomic_exchange(&buffer->handle, nullptr)));
    buffer->next = registry.free_buffers;
    registry.free_buffers = buffer;
}

static zoe_vk_pool *find_or_add_pool(zoe_vk_device *device, VkCommandPool handle) {
    zoe_vk_pool *pool = zoe_map_get_pointer(&device->command_pools, ZOE_VK_KEY(handle));
    if (pool) {
        return pool;
    }
    pool = zoe_allocate(sizeof *pool);
    if (!pool || !zoe_map_put_pointer(&device->command_pools, ZOE_VK_KEY(handle), pool)) {
        zoe_deallocate(pool);
        return nullptr;
    }
    *pool = (zoe_vk_pool){.handle = handle, .family = UNKNOWN_FAMILY};
    return pool;
}

static void free_pool(zoe_vk_pool *pool) {
    while (pool && pool->first) {
        remove_buffer(pool->first);
    }
    zoe_deallocate(pool);
}

static void remove_pool(zoe_vk_device *device, VkCommandPool handle) {
    free_pool(zoe_map_get_pointer(&device->command_pools, ZOE_VK_KEY(handle)));
    zoe_map_remove(&device->command_pools, ZOE_VK_KEY(handle));
}

/* Replaces any buffer with the same `handle`, whose vkFreeCommandBuffers was not intercepted. */
static zoe_vk_buffer *add_buffer(zoe_vk_device *device, VkCommandPool pool_handle,
                                 VkCommandBuffer handle, bool is_secondary) {
    remove_buffer(zoe_map_get_pointer(&registry.buffers, ZOE_VK_KEY(handle)));
    if (!registry.free_buffers) {
        registry.free_buffers = zoe_allocate_zeroed(1, sizeof *registry.free_buffers);
    }
    zoe_vk_buffer *buffer = registry.free_buffers;
    zoe_vk_pool *pool = find_or_add_pool(device, pool_handle);
    if (!buffer || !pool || !zoe_map_put_pointer(&registry.buffers, ZOE_VK_KEY(handle), buffer)) {
        return nullptr;
    }
    registry.free_buffers = buffer->next;
    buffer->device = device;
    buffer->pool = pool;
    buffer->is_secondary = is_secondary;
    buffer->previous = nullptr;
    buffer->next = pool->first;
    if (pool->first) {
        pool->first->previous = buffer;
    }
    pool->first = buffer;
    atomic_store_explicit(&buffer->handle, handle, memory_order_release);
    return buffer;
}

void zoe_vk_buffer_set_submitted(zoe_vk_buffer *buffer) {
    if (!(buffer->state.usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT)) {
        atomic_store_explicit(&buffer->is_open, false, memory_order_relaxed);
    } else if (buffer->pool->handle) {
        discard_recording(buffer);
    } else {
        zoe_mutex_lock(&registry.lock);
        remove_buffer(buffer);
        zoe_mutex_unlock(&registry.lock);
    }
}

void zoe_vk_buffers_remove_device(zoe_vk_device *device) {
    zoe_mutex_lock(&registry.lock);
    for (size_t i = 0; i < device->command_pools.capacity; i++) {
        free_pool(zoe_map_value_to_pointer(device->command_pools.slots[i].value));
    }
    zoe_map_free(&device->command_pools);
    zoe_mutex_unlock(&registry.lock);
}

VkResult zoe_on_vkCreateCommandPool(PFN_vkCreateCommandPool real, VkDevice handle,
                                    const VkCommandPoolCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkCommandPool *pool) {
    VkResult result = real(handle, info, allocator, pool);
    zoe_vk_device *device = zoe_vk_find_device(handle);
    if (result == VK_SUCCESS && device) {
        zoe_mutex_lock(&registry.lock);
        remove_pool(device, *pool);
        zoe_vk_pool *new_pool = find_or_add_pool(device, *pool);
        if (new_pool) {
            new_pool->family = info->queueFamilyIndex;
            new_pool->is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
        }
        zoe_mutex_unlock(&registry.lock);
    }
    return result;
}

VkResult zoe_on_vkResetCommandPool(PFN_vkResetCommandPool real, VkDevice handle, VkCommandPool pool,
                                   VkCommandPoolResetFlags flags) {
    zoe_vk_device *device = zoe_vk_find_device(handle);
    if (device && pool) {
        zoe_mutex_lock(&registry.lock);
        zoe_vk_pool *tracked_pool = zoe_map_get_pointer(&device->command_pools, ZOE_VK_KEY(pool));
        for (zoe_vk_buffer *buffer = tracked_pool ? tracked_pool->first : nullptr; buffer;
             buffer = buffer->next) {
            discard_recording(buffer);
        }
        zoe_mutex_unlock(&registry.lock);
    }
    return real(handle, pool, flags);
}

void zoe_on_vkDestroyCommandPool(PFN_vkDestroyCommandPool real, VkDevice handle, VkCommandPool pool,
                                 const VkAllocationCallbacks *allocator) {
    zoe_vk_device *device = zoe_vk_find_device(handle);
    if (device && pool) {
        zoe_mutex_lock(&registry.lock);
        remove_pool(device, pool);
        zoe_mutex_unlock(&registry.lock);
    }
    real(handle, pool, allocator);
}

VkResult zoe_on_vkAllocateCommandBuffers(PFN_vkAllocateCommandBuffers real, VkDevice handle,
                                         const VkCommandBufferAllocateInfo *info,
                                         VkCommandBuffer *buffers) {
    VkResult result = real(handle, info, buffers);
    zoe_vk_device *device = zoe_vk_find_device(handle);
    if (result == VK_SUCCESS && device) {
        zoe_mutex_lock(&registry.lock);
        for (uint32_t i = 0; i < info->commandBufferCount; i++) {
            add_buffer(device, info->commandPool, buffers[i],
                       info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY);
        }
        zoe_mutex_unlock(&registry.lock);
    }
    return result;
}

void zoe_on_vkFreeCommandBuffers(PFN_vkFreeCommandBuffers real, VkDevice handle, VkCommandPool pool,
                                 uint32_t count, const VkCommandBuffer *buffers) {
    zoe_mutex_lock(&registry.lock);
    for (uint32_t i = 0; i < count; i++) {
        remove_buffer(zoe_map_get_pointer(&registry.buffers, ZOE_VK_KEY(buffers[i])));
    }
    zoe_mutex_unlock(&registry.lock);
    real(handle, pool, count, buffers);
}

VkResult zoe_on_vkResetCommandBuffer(PFN_vkResetCommandBuffer real, VkCommandBuffer commands,
                                     VkCommandBufferResetFlags flags) {
    zoe_vk_buffer *buffer = zoe_vk_find_buffer(commands);
    if (buffer) {
        discard_recording(buffer);
    }
    return real(commands, flags);
}

/* Returns why `buffer` allows no timestamp, or NULL. The reason is "" if the program cannot fix
 * it. */
static const char *get_buffer_restriction(const zoe_vk_buffer *buffer, bool continues_pass) {
    const zoe_vk_driver *driver = &buffer->device->driver;
    bool is_simultaneous = buffer->state.usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    if (buffer->pool->is_protected || !buffer->device->max_queries) {
        return "";
    }
    if (is_simultaneous && continues_pass) {
        return "GPU zones are not timed in a secondary command buffer that may run twice in one "
               "render pass; begin it without VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT";
    }
    if (buffer->pool->family >= ZOE_VK_MAX_FAMILIES) {
        return nullptr;
    }
    const VkQueueFamilyProperties *family = &driver->families[buffer->pool->family];
    if (!family->timestampValidBits) {
        return "";
    }
    if (zoe_vk_family_manages_queries(family)) {
        return nullptr;
    }
    if (!driver->ResetQueryPool) {
        return "GPU zones on a transfer-only queue need the hostQueryReset feature; enable it, or "
               "create the device with zoe_vk_create_device";
    }
    return is_simultaneous ? ZOE_VK_SIMULTANEOUS_TRANSFER_MESSAGE : nullptr;
}

VkResult zoe_on_vkBeginCommandBuffer(PFN_vkBeginCommandBuffer real, VkCommandBuffer commands,
                                     const VkCommandBufferBeginInfo *info) {
    VkResult result = real(commands, info);
    zoe_vk_device *device = zoe_vk_find_device(commands);
    zoe_vk_buffer *buffer = zoe_vk_find_buffer(commands);
    if (!buffer || buffer->device != device) {
        zoe_mutex_lock(&registry.lock);
        remove_buffer(zoe_map_get_pointer(&registry.buffers, ZOE_VK_KEY(commands)));
        buffer = device ? add_buffer(device, VK_NULL_HANDLE, commands, false) : nullptr;
        zoe_mutex_unlock(&registry.lock);
    }
    if (!buffer) {
        return result;
    }
    discard_recording(buffer);

    /* A primary buffer's inheritance is ignored, so the pointer may be anything. */
    bool inherits = buffer->pool->handle ? buffer->is_secondary : info->pInheritanceInfo != nullptr;
    bool continues = inherits && (info->flags & VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT);
    buffer->state.usage = info->flags;
    buffer->state.inherits = inherits;
    uint32_t family = buffer->pool->family;
    buffer->state.may_render = device->driver.dynamic_rendering && !continues &&
                               (family >= ZOE_VK_MAX_FAMILIES ||
                                device->driver.families[family].queueFlags & VK_QUEUE_GRAPHICS_BIT);
    buffer->state.buffer_restriction = get_buffer_restriction(buffer, continues);
    const VkCommandBufferInheritanceInfo *pass =
        continues && buffer->is_secondary ? info->pInheritanceInfo : nullptr;
    buffer->state.position_restriction = zoe_vk_get_timestamp_restriction(pass);
    buffer->state.view_count = continues ? zoe_vk_get_inherited_view_count(device, pass)
                                         : zoe_vk_get_default_view_count(device);
    atomic_store_explicit(&buffer->is_open, result == VK_SUCCESS, memory_order_relaxed);
    return result;
}
