/* The Vulkan objects behind a queue's submissions: fences, command buffers and the ring. */
#include <string.h>

#include "core/base/allocator.h"
#include "gpu/vulkan/tracker.h"

zoe_vk_submission *zoe_vk_submission_create(zoe_vk_queue *queue, size_t runs) {
    zoe_vk_device *device = queue->device;
    if (!queue->free_submissions) {
        queue->free_submissions = zoe_allocate_zeroed(1, sizeof *queue->free_submissions);
    }
    zoe_vk_submission *submission = queue->free_submissions;
    if (!submission || !zoe_array_reserve(&submission->runs, runs)) {
        return nullptr;
    }
    VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence = submission->fence;
    if (fence ? device->driver.ResetFences(device->handle, 1, &fence)
              : device->driver.CreateFence(device->handle, &info, nullptr, &fence)) {
        return nullptr;
    }
    queue->free_submissions = submission->next;
    submission->fence = fence;
    submission->next = nullptr;
    submission->used_command_count = 0;
    submission->ended_label_count = 0;
    submission->has_missing_marks = false;
    submission->submit = (zoe_gpu_submit){0};
    return submission;
}

static bool allocate_commands(zoe_vk_queue *queue, zoe_vk_submission *submission) {
    zoe_vk_device *device = queue->device;
    VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                         .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT |
                                                  VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                         .queueFamilyIndex = queue->family};
    VkCommandPool pool = queue->command_pool;
    if (!pool && device->driver.CreateCommandPool(device->handle, &pool_info, nullptr, &pool)) {
        return false;
    }
    queue->command_pool = pool;
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = pool,
                                        .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                        .commandBufferCount = 1};
    VkCommandBuffer commands;
    return device->driver.AllocateCommandBuffers(device->handle, &info, &commands) == VK_SUCCESS &&
           (!device->set_loader_data ||
            device->set_loader_data(device->handle, commands) == VK_SUCCESS) &&
           zoe_array_push(&submission->commands, commands);
}

VkCommandBuffer zoe_vk_submission_begin_commands(zoe_vk_queue *queue,
                                                 zoe_vk_submission *submission) {
    if (submission->used_command_count == submission->commands.count &&
        !allocate_commands(queue, submission)) {
        return nullptr;
    }
    VkCommandBuffer commands = submission->commands.items[submission->used_command_count++];
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    return queue->device->driver.BeginCommandBuffer(commands, &info) ? nullptr : commands;
}

static void clear_unread_run(zoe_vk_run *run) {
    for (size_t i = 0; i < zoe_vk_count_members(run->recording); i++) {
        zoe_vk_recording *member = zoe_vk_get_member(run->recording, i);
        if (member->unread_run == run) {
            member->unread_run = nullptr;
        }
    }
}

void zoe_vk_read_on_host(zoe_vk_device *device, zoe_vk_run *run) {
    if (!run || run->recording->unread_run != run) {
        return;
    }
    clear_unread_run(run);
    uint64_t *values = run->values;
    const zoe_vk_ranges *written_queries = &run->recording->written_queries;
    for (size_t i = 0; i < written_queries->count; i++) {
        zoe_vk_range range = written_queries->items[i];
        size_t size = range.count * sizeof *values;
        VkResult result = device->driver.GetQueryPoolResults(
            device->handle, device->query_pools[range.first / ZOE_VK_POOL_QUERIES],
            range.first % ZOE_VK_POOL_QUERIES, range.count, size, values, sizeof *values,
            VK_QUERY_RESULT_64_BIT);
        /* The result of an unavailable query is undefined. With 0, its span counts as lost. */
        if (!zoe_vk_check_result(device, result)) {
            memset(values, 0, size);
        }
        values += range.count;
    }
}

void zoe_vk_submission_release(zoe_vk_queue *queue, zoe_vk_submission *submission) {
    zoe_vk_device *device = queue->device;
    zoe_mutex_lock(&device->lock);
    for (size_t i = submission->runs.count; i-- > 0;) {
        zoe_vk_run *run = &submission->runs.items[i];
        clear_unread_run(run);
        for (size_t k = 0; k < zoe_vk_count_members(run->recording); k++) {
            zoe_vk_recording *member = zoe_vk_get_member(run->recording, k);
            member->runs_in_flight--;
            member->runs_on_queue -= member->queue == queue && member->runs_on_queue;
            member->overlapping_runs -= member->overlapping_runs != 0;
        }
        zoe_vk_recording_release(device, run->recording);
        zoe_deallocate(run->values);
    }
    zoe_mutex_unlock(&device->lock);
    submission->runs.count = 0;
}

void zoe_vk_submission_count_lost(zoe_vk_queue *queue, zoe_vk_submission *submission,
                                  zoe_gpu_lost reason) {
    uint64_t zone_count = 0;
    for (size_t i = 0; i < submission->runs.count; i++) {
        zone_count += zoe_vk_count_zones(submission->runs.items[i].recording);
    }
    zoe_gpu_lose(queue->track, &submission->submit, reason, zone_count);
    zoe_gpu_submit_end(&submission->submit);
    submission->submit.id = 0;
}

/* Every device has coherent memory that buffers can use. Cached memory is much faster to read. */
static uint32_t select_memory_type(const VkPhysicalDeviceMemoryProperties *memory,
                                   uint32_t type_bits) {
    const VkMemoryPropertyFlags required_flags =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkMemoryPropertyFlags excluded_flags = VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;
    uint32_t selected = UINT32_MAX;
    for (uint32_t i = 0; i < memory->memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = memory->memoryTypes[i].propertyFlags;
        if ((type_bits >> i & 1) && (flags & (required_flags | excluded_flags)) == required_flags) {
            if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) {
                return i;
            }
            selected = ZOE_MIN(selected, i);
        }
    }
    return selected;
}

static bool create_ring(zoe_vk_queue *queue) {
    const zoe_vk_driver *driver = &queue->device->driver;
    VkDevice device = queue->device->handle;
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = queue->device->ring_size * sizeof *queue->ring,
                               .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    VkBuffer buffer;
    if (driver->CreateBuffer(device, &info, nullptr, &buffer)) {
        return false;
    }
    VkMemoryRequirements requirements;
    driver->GetBufferMemoryRequirements(device, buffer, &requirements);
    VkMemoryAllocateInfo allocation = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = requirements.size,
        .memoryTypeIndex = select_memory_type(&driver->memory, requirements.memoryTypeBits)};
    VkDeviceMemory memory;
    void *mapped;
    if (allocation.memoryTypeIndex != UINT32_MAX &&
        !driver->AllocateMemory(device, &allocation, nullptr, &memory)) {
        if (!driver->BindBufferMemory(device, buffer, memory, 0) &&
            !driver->MapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &mapped)) {
            queue->ring_buffer = buffer;
            queue->ring_memory = memory;
            queue->ring = mapped;
            return true;
        }
        driver->FreeMemory(device, memory, nullptr);
    }
    driver->DestroyBuffer(device, buffer, nullptr);
    return false;
}

bool zoe_vk_ring_reserve(zoe_vk_queue *queue, uint32_t timestamp_count, uint64_t *position) {
    if (queue->ring_head + timestamp_count - queue->ring_tail > queue->device->ring_size ||
        (!queue->ring && !create_ring(queue))) {
        return false;
    }
    *position = queue->ring_head;
    queue->ring_head += timestamp_count;
    return true;
}

static void destroy_submissions(zoe_vk_queue *queue, zoe_vk_submission *submission,
                                bool is_device_destroyed) {
    while (submission) {
        zoe_vk_submission *next = submission->next;
        zoe_vk_submission_release(queue, submission);
        if (!is_device_destroyed) {
            queue->device->driver.DestroyFence(queue->device->handle, submission->fence, nullptr);
        }
        zoe_array_free(&submission->runs);
        zoe_array_free(&submission->commands);
        zoe_deallocate(submission);
        submission = next;
    }
}

void zoe_vk_queue_destroy(zoe_vk_queue *queue, bool is_device_destroyed) {
    const zoe_vk_device *device = queue->device;
    destroy_submissions(queue, queue->oldest, is_device_destroyed);
    destroy_submissions(queue, queue->free_submissions, is_device_destroyed);
    if (!is_device_destroyed) {
        device->driver.DestroyCommandPool(device->handle, queue->command_pool, nullptr);
        device->driver.DestroyQueryPool(device->handle, queue->sentinel_pool, nullptr);
        device->driver.DestroyBuffer(device->handle, queue->ring_buffer, nullptr);
        device->driver.FreeMemory(device->handle, queue->ring_memory, nullptr);
    }
    if (queue->owns_clock) {
        zoe_gpu_clock_destroy(queue->clock);
    }
    zoe_array_free(&queue->labels);
    zoe_array_free(&queue->open_zones);
    zoe_array_free(&queue->batch);
    zoe_array_free(&queue->buffers);
    zoe_array_free(&queue->slots);
    zoe_array_free(&queue->batches);
    zoe_array_free(&queue->batches2);
    zoe_array_free(&queue->handles);
    zoe_array_free(&queue->infos);
    zoe_array_free(&queue->device_masks);
}
