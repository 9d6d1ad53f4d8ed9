/* vkQueueSubmit and vkQueueSubmit2: rewrites the program's batches according to plan.c. */
#include "gpu/vulkan/plan.h"

/* Collects completed results, and returns the queue locked. Returns NULL for an untracked queue. */
static zoe_vk_queue *collect_and_lock_queue(VkQueue handle) {
    zoe_vk_queue *queue = zoe_vk_find_queue(handle);
    if (!queue) {
        return nullptr;
    }
    if (!atomic_load_explicit(&queue->device->intercepts_submits, memory_order_relaxed)) {
        queue->device->intercepts_submits = true;
    }
    zoe_vk_collect_device(queue->device);
    zoe_mutex_lock(&queue->lock);
    queue->buffers.count = 0;
    return queue;
}

/* For a buffer that is submitted untracked. Its queries are not released, because no fence will
 * signal its completion. */
static void drop_buffer_zones(const zoe_vk_queue *queue, zoe_vk_buffer *buffer) {
    if (buffer && buffer->state.recording) {
        zoe_gpu_lose(queue->track, nullptr,
                     queue->device->is_lost ? ZOE_GPU_LOST_UNFINISHED : ZOE_GPU_LOST_DROPPED,
                     zoe_vk_count_zones(buffer->state.recording));
    }
    if (buffer) {
        atomic_store_explicit(&buffer->is_open, false, memory_order_relaxed);
    }
}

static bool add_buffer(zoe_vk_queue *queue, VkCommandBuffer handle) {
    zoe_vk_buffer *buffer = zoe_vk_find_buffer(handle);
    buffer = buffer && buffer->device == queue->device ? buffer : nullptr;
    if (zoe_array_push(&queue->buffers, buffer)) {
        return true;
    }
    drop_buffer_zones(queue, buffer);
    return false;
}

/* Once the driver has the buffers, another thread may see them complete and re-record them. So a
 * submit must not access them after this. */
static void set_buffers_submitted(zoe_vk_queue *queue) {
    for (size_t i = 0; i < queue->buffers.count; i++) {
        if (queue->buffers.items[i] && queue->buffers.items[i]->handle) {
            zoe_vk_buffer_set_submitted(queue->buffers.items[i]);
        }
    }
}

/* Starts a plan for `queue->buffers`. Returns false, with `queue` unlocked, if the submit must
 * reach the driver unmodified. */
static bool begin_plan(zoe_vk_plan *plan, zoe_vk_queue *queue, uint32_t batches,
                       bool has_capacity) {
    size_t size = zoe_vk_plan_get_max_slots(queue->buffers.count, batches);
    *plan = (zoe_vk_plan){.queue = queue, .batch_site = queue->device->submit_site};
    bool has_marks = plan->batch_site && queue->buffers.count;
    for (size_t i = 0; i < queue->buffers.count; i++) {
        const zoe_vk_buffer *buffer = queue->buffers.items[i];
        has_marks |= buffer && (buffer->state.recording || buffer->state.has_missing_marks);
    }
    if (has_marks && has_capacity && !queue->device->is_lost &&
        zoe_array_reserve(&queue->slots, size)) {
        plan->submission = zoe_vk_submission_create(queue, size + queue->labels.count);
    }
    if (plan->submission) {
        zoe_gpu_submit_begin(&plan->submission->submit);
        plan->submission->has_missing_marks = queue->has_skipped_marks;
        queue->has_skipped_marks = false;
        return true;
    }
    if (has_marks || !has_capacity) {
        queue->has_skipped_marks = true;
        for (size_t i = 0; i < queue->buffers.count; i++) {
            drop_buffer_zones(queue, queue->buffers.items[i]);
        }
    } else {
        set_buffers_submitted(queue);
    }
    zoe_mutex_unlock(&queue->lock);
    return false;
}

/* Returns the fence to submit with: `application_fence`, or else the profiler's. */
static VkFence prepare_submit(zoe_vk_plan *plan, VkFence application_fence) {
    set_buffers_submitted(plan->queue);
    /* Planning takes time, and a later submit time gives a tighter bound on the clock. */
    plan->submission->submit.time_ns = zoe_now_ns();
    for (size_t i = 0; plan->has_failed && i < plan->submission->runs.count; i++) {
        plan->submission->runs.items[i].readback = ZOE_VK_RUN_LOST;
    }
    return application_fence ? application_fence : plan->submission->fence;
}

/* Puts the submission in flight, and unlocks the queue. */
static VkResult finish_submit(zoe_vk_plan *plan, VkFence application_fence, VkResult result) {
    zoe_vk_queue *queue = plan->queue;
    zoe_vk_device *device = queue->device;
    zoe_vk_submission *submission = plan->submission;
    if (zoe_vk_check_result(device, result)) {
        /* An empty submit's fence covers all that came before it. */
        submission->has_fence =
            !application_fence ||
            zoe_vk_check_result(
                device, device->driver.QueueSubmit(queue->handle, 0, nullptr, submission->fence));
        submission->ring_end = queue->ring_head;
        *(queue->oldest ? &queue->newest->next : &queue->oldest) = submission;
        queue->newest = submission;
    } else {
        zoe_vk_submission_count_lost(
            queue, submission, device->is_lost ? ZOE_GPU_LOST_UNFINISHED : ZOE_GPU_LOST_DROPPED);
        zoe_vk_submission_release(queue, submission);
        submission->next = queue->free_submissions;
        queue->free_submissions = submission;
    }
    zoe_mutex_unlock(&queue->lock);
    return result;
}

/* VkDeviceGroupSubmitInfo needs a mask for each buffer. Profiler buffers are added only in a group
 * of one device, so each mask is 1. */
static void match_device_group(zoe_vk_plan *plan, VkSubmitInfo *batch,
                               zoe_vk_chain_copies *copies) {
    const VkStructureType type = VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO;
    const VkDeviceGroupSubmitInfo *original = zoe_vk_chain_find(batch->pNext, type);
    if (!original || original->commandBufferCount == batch->commandBufferCount) {
        return;
    }
    VkDeviceGroupSubmitInfo *group = zoe_vk_chain_edit(&batch->pNext, type, copies);
    plan->has_failed |= !group;
    if (group) {
        for (uint32_t i = 0; i < batch->commandBufferCount; i++) {
            plan->queue->device_masks.items[i] = 1;
        }
        group->commandBufferCount = batch->commandBufferCount;
        group->pCommandBufferDeviceMasks = plan->queue->device_masks.items;
    }
}

VkResult zoe_on_vkQueueSubmit(PFN_vkQueueSubmit real, VkQueue handle, uint32_t count,
                              const VkSubmitInfo *batches, VkFence fence) {
    zoe_vk_queue *queue = collect_and_lock_queue(handle);
    if (!queue) {
        return real(handle, count, batches, fence);
    }
    bool has_capacity = true;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t k = 0; k < batches[i].commandBufferCount; k++) {
            has_capacity &= add_buffer(queue, batches[i].pCommandBuffers[k]);
        }
    }
    size_t size = zoe_vk_plan_get_max_slots(queue->buffers.count, count);
    has_capacity = has_capacity && zoe_array_reserve(&queue->batches, count) &&
                   zoe_array_reserve(&queue->handles, size) &&
                   zoe_array_reserve(&queue->device_masks, size);
    zoe_vk_plan plan;
    if (!begin_plan(&plan, queue, count, has_capacity)) {
        return real(handle, count, batches, fence);
    }

    zoe_vk_chain_copies copies = {0};
    zoe_vk_buffer *const *buffers = queue->buffers.items;
    VkCommandBuffer *out = queue->handles.items;
    for (uint32_t i = 0; i < count; buffers += batches[i++].commandBufferCount) {
        VkSubmitInfo *batch = &queue->batches.items[i];
        *batch = batches[i];
        const VkProtectedSubmitInfo *protection =
            zoe_vk_chain_find(batch->pNext, VK_STRUCTURE_TYPE_PROTECTED_SUBMIT_INFO);
        zoe_vk_plan_batch(&plan, buffers, batch->commandBufferCount,
                          protection && protection->protectedSubmit);
        batch->pCommandBuffers = out;
        batch->commandBufferCount = (uint32_t)queue->slots.count;
        for (size_t k = 0; k < queue->slots.count; k++) {
            zoe_vk_slot slot = queue->slots.items[k];
            *out++ = slot.profiler_commands ? slot.profiler_commands
                                            : batches[i].pCommandBuffers[slot.application_index];
        }
        match_device_group(&plan, batch, &copies);
    }
    VkFence submit_fence = prepare_submit(&plan, fence);
    VkResult result =
        real(handle, count, plan.has_failed ? batches : queue->batches.items, submit_fence);
    zoe_vk_chain_copies_free(&copies);
    return finish_submit(&plan, fence, result);
}

VkResult zoe_on_vkQueueSubmit2(PFN_vkQueueSubmit2 real, VkQueue handle, uint32_t count,
                               const VkSubmitInfo2 *batches, VkFence fence) {
    zoe_vk_queue *queue = collect_and_lock_queue(handle);
    if (!queue) {
        return real(handle, count, batches, fence);
    }
    bool has_capacity = true;
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t k = 0; k < batches[i].commandBufferInfoCount; k++) {
            has_capacity &= add_buffer(queue, batches[i].pCommandBufferInfos[k].commandBuffer);
        }
    }
    has_capacity =
        has_capacity && zoe_array_reserve(&queue->batches2, count) &&
        zoe_array_reserve(&queue->infos, zoe_vk_plan_get_max_slots(queue->buffers.count, count));
    zoe_vk_plan plan;
    if (!begin_plan(&plan, queue, count, has_capacity)) {
        return real(handle, count, batches, fence);
    }

    zoe_vk_buffer *const *buffers = queue->buffers.items;
    VkCommandBufferSubmitInfo *out = queue->infos.items;
    for (uint32_t i = 0; i < count; buffers += batches[i++].commandBufferInfoCount) {
        VkSubmitInfo2 *batch = &queue->batches2.items[i];
        *batch = batches[i];
        zoe_vk_plan_batch(&plan, buffers, batch->commandBufferInfoCount,
                          batch->flags & VK_SUBMIT_PROTECTED_BIT);
        batch->pCommandBufferInfos = out;
        batch->commandBufferInfoCount = (uint32_t)queue->slots.count;
        for (size_t k = 0; k < queue->slots.count; k++) {
            zoe_vk_slot slot = queue->slots.items[k];
            VkCommandBufferSubmitInfo profiler_info = {
                .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                .commandBuffer = slot.profiler_commands};
            *out++ = slot.profiler_commands
                         ? profiler_info
                         : batches[i].pCommandBufferInfos[slot.application_index];
        }
    }
    VkFence submit_fence = prepare_submit(&plan, fence);
    VkResult result =
        real(handle, count, plan.has_failed ? batches : queue->batches2.items, submit_fence);
    return finish_submit(&plan, fence, result);
}

bool zoe_vk_submit_clock_timestamp(zoe_vk_queue *queue) {
    zoe_mutex_lock(&queue->lock);
    zoe_vk_plan plan = {.queue = queue};
    if (zoe_vk_queue_is_timed(queue) && zoe_array_reserve(&queue->slots, 1)) {
        plan.submission = zoe_vk_submission_create(queue, 1);
    }
    if (!plan.submission) {
        zoe_mutex_unlock(&queue->lock);
        return false;
    }
    zoe_vk_plan_clock_timestamp(&plan);
    VkSubmitInfo batch = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &queue->slots.items[0].profiler_commands};
    VkFence fence = prepare_submit(&plan, VK_NULL_HANDLE);
    VkResult result = plan.has_failed
                          ? VK_ERROR_OUT_OF_HOST_MEMORY
                          : queue->device->driver.QueueSubmit(queue->handle, 1, &batch, fence);
    return finish_submit(&plan, VK_NULL_HANDLE, result) == VK_SUCCESS;
}

void zoe_vk_label_queue(zoe_vk_queue *queue, zoe_site site) {
    zoe_mutex_lock(&queue->lock);
    if (site) {
        if (queue->labels.count == ZOE_VK_MAX_OPEN_ZONES || !zoe_array_push(&queue->labels, site)) {
            zoe_gpu_lose(queue->track, nullptr, ZOE_GPU_LOST_DROPPED, 1);
            queue->has_skipped_marks = true;
        }
    } else if (queue->labels.count) {
        queue->labels.count--; /* no submit was inside the label */
    } else if (queue->oldest) {
        queue->newest->ended_label_count++;
    } else {
        zoe_vk_end_queue_label(queue);
    }
    zoe_mutex_unlock(&queue->lock);
}
