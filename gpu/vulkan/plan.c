/* Plans the profiler command buffers that surround the program's in a batch.
 *
 * A *segment* is a range of a batch in which no query is written twice. One profiler buffer resets
 * the segment's queries before it, and another copies the results after it. Both are inside the
 * program's batch, so its semaphores and fences cover them. Nearly every batch is one segment. */
#include "gpu/vulkan/plan.h"

#include "core/base/allocator.h"

static void add_slot(zoe_vk_plan *plan, zoe_vk_slot slot) {
    ZOE_ASSERT(plan->queue->slots.count < plan->queue->slots.capacity);
    plan->queue->slots.items[plan->queue->slots.count++] = slot;
}

static bool copies_timestamps(const zoe_vk_queue *queue) {
    const VkQueueFamilyProperties *family = &queue->device->driver.families[queue->family];
    return family->timestampValidBits && zoe_vk_family_manages_queries(family);
}

bool zoe_vk_queue_is_timed(const zoe_vk_queue *queue) {
    const zoe_vk_driver *driver = &queue->device->driver;
    return copies_timestamps(queue) ||
           (driver->families[queue->family].timestampValidBits && driver->ResetQueryPool);
}

static void add_full_barrier(const zoe_vk_device *device, VkCommandBuffer commands) {
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                               VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_MEMORY_READ_BIT};
    device->driver.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                      VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &barrier, 0,
                                      nullptr, 0, nullptr);
}

/* The host may reset queries only once they are idle. A buffer that is not for simultaneous use is
 * idle when it is submitted again, though the earlier run's timestamps may not have been read yet.
 */
static void prepare_host_readback(zoe_vk_device *device, zoe_vk_run *run, bool may_be_running) {
    zoe_vk_recording *recording = run->recording;
    if (may_be_running) {
        recording->overlapping_runs = recording->runs_in_flight;
        zoe_vk_report_misuse(device, 0, ZOE_VK_SIMULTANEOUS_TRANSFER_MESSAGE);
        return;
    }
    run->values = zoe_allocate_zeroed(recording->timestamp_count, sizeof *run->values);
    for (size_t i = 0; i < zoe_vk_count_members(recording); i++) {
        zoe_vk_recording *member = zoe_vk_get_member(recording, i);
        if (member->unread_run != run) {
            zoe_vk_read_on_host(device, member->unread_run);
        }
        member->unread_run = run->values ? run : nullptr;
    }
    zoe_vk_reset_queries(device, nullptr, &recording->reserved_queries);
    run->readback = run->values ? ZOE_VK_RUN_READ_BY_HOST : ZOE_VK_RUN_LOST;
}

static void write_resets(zoe_vk_plan *plan) {
    zoe_vk_reset_queries(plan->queue->device, plan->profiler_commands,
                         &(zoe_vk_ranges){&plan->pending_reset, plan->pending_reset.count != 0});
    plan->pending_reset.count = 0;
}

/* A reset may cost the GPU a dispatch, so adjacent ranges share one. */
static void merge_resets(zoe_vk_plan *plan, const zoe_vk_ranges *ranges) {
    for (size_t i = 0; i < ranges->count; i++) {
        if (plan->pending_reset.count &&
            zoe_vk_ranges_are_adjacent(plan->pending_reset, ranges->items[i])) {
            plan->pending_reset.count += ranges->items[i].count;
        } else {
            write_resets(plan);
            plan->pending_reset = ranges->items[i];
        }
    }
}

/* Adds a run to the segment. With `needs_reset`, `plan->profiler_commands` resets its queries. */
static void add_run(zoe_vk_plan *plan, zoe_vk_recording *recording, bool needs_reset) {
    zoe_vk_queue *queue = plan->queue;
    zoe_vk_device *device = queue->device;
    ZOE_ASSERT(plan->submission->runs.count < plan->submission->runs.capacity);
    zoe_vk_run *run = &plan->submission->runs.items[plan->submission->runs.count++];
    *run = (zoe_vk_run){.recording = recording};
    bool may_be_running = false;
    bool is_on_several_queues = false;
    uint64_t frame = zoe_frame_number();

    zoe_mutex_lock(&device->lock);
    recording->reference_count++;
    for (size_t i = 0; i < zoe_vk_count_members(recording); i++) {
        zoe_vk_recording *member = zoe_vk_get_member(recording, i);
        may_be_running |= member->is_simultaneous && member->runs_in_flight;
        run->may_be_stale |= !device->intercepts_all && (member->has_run || member->frame != frame);
        member->has_run = true;
        member->runs_in_flight++;
        member->runs_on_queue = member->queue == queue ? member->runs_on_queue + 1 : 1;
        member->queue = queue;
        if (member->is_simultaneous && member->timestamp_count &&
            member->runs_on_queue < member->runs_in_flight) {
            member->overlapping_runs = member->runs_in_flight;
            is_on_several_queues = true;
        }
        member->segment = plan->segment;
    }
    if (recording->timestamp_count && !copies_timestamps(queue) && zoe_vk_queue_is_timed(queue)) {
        prepare_host_readback(device, run, may_be_running);
    }
    zoe_mutex_unlock(&device->lock);

    if (recording->timestamp_count && !zoe_vk_queue_is_timed(queue)) {
        zoe_vk_report_misuse(device, 0,
                             "GPU zones were submitted to a queue that has no timestamps, or is "
                             "transfer-only without the hostQueryReset feature; wrap "
                             "vkCreateCommandPool and vkAllocateCommandBuffers in ZOE_VK");
    }
    if (!recording->timestamp_count || !copies_timestamps(queue)) {
        return;
    }
    if (needs_reset && plan->profiler_commands) {
        /* A reset that ran ahead of this batch's semaphores could leave the other queue's copy
         * waiting for a timestamp that only this batch would write. */
        if (is_on_several_queues) {
            add_full_barrier(device, plan->profiler_commands);
        }
        merge_resets(plan, &recording->reserved_queries);
    }
    if (plan->submission->submit.id || plan->is_calibration) {
        bool is_reserved = zoe_vk_ring_reserve(queue, recording->timestamp_count, &run->position);
        run->readback = is_reserved ? ZOE_VK_RUN_COPIED : ZOE_VK_RUN_LOST;
    }
}

static void copy_run(zoe_vk_queue *queue, VkCommandBuffer commands, const zoe_vk_run *run) {
    const zoe_vk_device *device = queue->device;
    const zoe_vk_ranges *written_queries = &run->recording->written_queries;
    VkQueryResultFlags wait = run->may_be_stale ? 0 : VK_QUERY_RESULT_WAIT_BIT;
    uint64_t position = run->position;
    for (uint32_t i = 0; run->may_be_stale && i < run->recording->timestamp_count; i++) {
        queue->ring[(position + i) & (device->ring_size - 1)] = 0;
    }
    for (size_t i = 0; i < written_queries->count; i++) {
        for (zoe_vk_range remaining = written_queries->items[i]; remaining.count;) {
            uint32_t ring_index = (uint32_t)(position & (device->ring_size - 1));
            uint32_t count = ZOE_MIN(remaining.count, device->ring_size - ring_index);
            device->driver.CmdCopyQueryPoolResults(
                commands, device->query_pools[remaining.first / ZOE_VK_POOL_QUERIES],
                remaining.first % ZOE_VK_POOL_QUERIES, count, queue->ring_buffer,
                ring_index * sizeof *queue->ring, sizeof *queue->ring,
                VK_QUERY_RESULT_64_BIT | wait);
            position += count;
            remaining = (zoe_vk_range){remaining.first + count, remaining.count - count};
        }
    }
}

/* Waiting for a timestamp that is never written would hang the GPU. So a run with `may_be_stale`
 * waits for a later timestamp in `sentinel_pool` instead, and an unwritten one stays 0. A barrier
 * alone is not enough. */
static bool wait_for_earlier_timestamps(zoe_vk_queue *queue, VkCommandBuffer commands) {
    const zoe_vk_device *device = queue->device;
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = 1};
    VkQueryPool pool = queue->sentinel_pool;
    if (!pool && device->driver.CreateQueryPool(device->handle, &info, nullptr, &pool)) {
        return false;
    }
    queue->sentinel_pool = pool;
    uint64_t position;
    if (!zoe_vk_ring_reserve(queue, 1, &position)) {
        return false;
    }
    device->driver.CmdResetQueryPool(commands, pool, 0, 1);
    device->driver.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
    device->driver.CmdCopyQueryPoolResults(
        commands, pool, 0, 1, queue->ring_buffer,
        (position & (device->ring_size - 1)) * sizeof *queue->ring, sizeof *queue->ring,
        VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    add_full_barrier(device, commands);
    return true;
}

static void copy_segment(zoe_vk_plan *plan, VkCommandBuffer commands) {
    const zoe_vk_device *device = plan->queue->device;
    bool is_ordered = false;
    bool copied = false;
    for (; plan->first_run < plan->submission->runs.count; plan->first_run++) {
        zoe_vk_run *run = &plan->submission->runs.items[plan->first_run];
        if (run->readback != ZOE_VK_RUN_COPIED) {
            continue;
        }
        if (commands && run->may_be_stale && !is_ordered) {
            is_ordered = wait_for_earlier_timestamps(plan->queue, commands);
        }
        if (!commands || (run->may_be_stale && !is_ordered)) {
            run->readback = ZOE_VK_RUN_LOST;
            continue;
        }
        copy_run(plan->queue, commands, run);
        copied = true;
    }
    if (copied) {
        VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                   VK_ACCESS_TRANSFER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
        device->driver.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                          VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, nullptr, 0,
                                          nullptr);
    }
}

static void end_profiler_commands(zoe_vk_plan *plan) {
    write_resets(plan);
    if (plan->profiler_commands &&
        plan->queue->device->driver.EndCommandBuffer(plan->profiler_commands) != VK_SUCCESS) {
        plan->has_failed = true;
    }
    plan->profiler_commands = nullptr;
}

/* Appends a new profiler buffer to the batch. It stays open for the segment's resets. */
static void insert_profiler_commands(zoe_vk_plan *plan) {
    end_profiler_commands(plan);
    plan->profiler_commands = zoe_vk_submission_begin_commands(plan->queue, plan->submission);
    plan->has_failed |= !plan->profiler_commands;
    add_slot(plan, (zoe_vk_slot){plan->profiler_commands, 0});
}

static void begin_segment(zoe_vk_plan *plan) {
    zoe_vk_device *device = plan->queue->device;
    zoe_mutex_lock(&device->lock);
    plan->segment = ++device->segment_count;
    zoe_mutex_unlock(&device->lock);
}

/* Writes a begin, or an end if `site` is 0, into `plan->profiler_commands`. */
static void add_profiler_mark(zoe_vk_plan *plan, zoe_vk_mark_kind kind, zoe_site site) {
    zoe_vk_device *device = plan->queue->device;
    zoe_vk_buffer buffer = {
        .handle = plan->profiler_commands,
        .device = device,
        .state = {.view_count = 1, .resets_own_queries = copies_timestamps(plan->queue)},
    };
    buffer.state.buffer_restriction = plan->profiler_commands ? nullptr : "";
    if (site) {
        zoe_vk_mark_begin(&buffer, kind, site);
    } else {
        zoe_vk_mark_end(&buffer, kind);
    }
    plan->submission->has_missing_marks |= buffer.state.has_missing_marks;
    if (buffer.state.recording) {
        add_run(plan, buffer.state.recording, false);
        zoe_mutex_lock(&device->lock);
        zoe_vk_recording_release(device, buffer.state.recording);
        zoe_mutex_unlock(&device->lock);
    }
}

static zoe_vk_recording *get_recording(const zoe_vk_buffer *buffer) {
    return buffer ? buffer->state.recording : nullptr;
}

/* Such a buffer has marks but no action, so only its position in the batch determines whether a
 * timestamp is allowed. */
static bool has_deferred_timestamp(const zoe_vk_buffer *buffer) {
    return buffer && buffer->state.needs_shared_timestamp;
}

/* A buffer with no render pass may come between a suspension and its resumption. */
static bool is_suspended_after(const zoe_vk_buffer *buffer, bool was_suspended) {
    return buffer && buffer->state.has_rendering ? buffer->state.is_suspended : was_suspended;
}

static bool is_in_segment(const zoe_vk_plan *plan, zoe_vk_recording *recording) {
    bool found = false;
    zoe_mutex_lock(&plan->queue->device->lock);
    for (size_t i = 0; i < zoe_vk_count_members(recording); i++) {
        const zoe_vk_recording *member = zoe_vk_get_member(recording, i);
        found |= member->timestamp_count && member->segment == plan->segment;
    }
    zoe_mutex_unlock(&plan->queue->device->lock);
    return found;
}

/* Whether a buffer from `first` on has already run in the segment. It searches up to the next
 * position that allows a profiler buffer, which excludes suspended render passes. */
static bool has_repeated_recording(zoe_vk_plan *plan, zoe_vk_buffer *const *first,
                                   zoe_vk_buffer *const *end) {
    bool found = false;
    bool is_suspended = false;
    do {
        zoe_vk_recording *recording = get_recording(*first);
        found |=
            recording && zoe_vk_may_run_repeatedly(recording) && is_in_segment(plan, recording);
        is_suspended = is_suspended_after(*first, is_suspended);
    } while (is_suspended && ++first < end);
    return found;
}

void zoe_vk_plan_batch(zoe_vk_plan *plan, zoe_vk_buffer *const *buffers, uint32_t count,
                       bool is_protected) {
    zoe_site batch_site =
        zoe_vk_queue_is_timed(plan->queue) && count && !is_protected ? plan->batch_site : 0;
    bool has_timestamps = false;
    for (uint32_t i = 0; i < count; i++) {
        has_timestamps |=
            (get_recording(buffers[i]) && get_recording(buffers[i])->timestamp_count) ||
            has_deferred_timestamp(buffers[i]);
    }
    bool needs_profiler_commands =
        batch_site || (has_timestamps && !is_protected && copies_timestamps(plan->queue));
    plan->queue->slots.count = 0;
    begin_segment(plan);
    if (needs_profiler_commands) {
        insert_profiler_commands(plan);
    }
    if (batch_site) {
        for (size_t i = 0; i < plan->queue->labels.count; i++) {
            add_profiler_mark(plan, ZOE_VK_KIND_QUEUE_LABEL, plan->queue->labels.items[i]);
        }
        plan->queue->labels.count = 0;
        add_profiler_mark(plan, ZOE_VK_KIND_SUBMIT, batch_site);
    }
    bool is_suspended = false;
    for (uint32_t i = 0; i < count; i++) {
        bool may_insert = needs_profiler_commands && !is_suspended;
        bool needs_timestamp = may_insert && has_deferred_timestamp(buffers[i]) &&
                               zoe_vk_confirm_shared_timestamp(buffers[i]);
        if (may_insert && i &&
            (needs_timestamp || has_repeated_recording(plan, buffers + i, buffers + count))) {
            insert_profiler_commands(plan);
            copy_segment(plan, plan->profiler_commands);
            begin_segment(plan);
        }
        if (needs_timestamp) {
            add_profiler_mark(plan, ZOE_VK_KIND_SHARED_TIMESTAMP, 0);
        }
        if (get_recording(buffers[i])) {
            add_run(plan, get_recording(buffers[i]), true);
        }
        plan->submission->has_missing_marks |= buffers[i] && buffers[i]->state.has_missing_marks;
        add_slot(plan, (zoe_vk_slot){nullptr, i});
        is_suspended = is_suspended_after(buffers[i], is_suspended);
    }
    if (needs_profiler_commands) {
        insert_profiler_commands(plan);
    }
    if (batch_site) {
        add_profiler_mark(plan, ZOE_VK_KIND_SUBMIT, 0);
    }
    copy_segment(plan, plan->profiler_commands);
    end_profiler_commands(plan);
}

void zoe_vk_plan_clock_timestamp(zoe_vk_plan *plan) {
    plan->queue->slots.count = 0;
    plan->is_calibration = true;
    begin_segment(plan);
    insert_profiler_commands(plan);
    add_profiler_mark(plan, ZOE_VK_KIND_CLOCK, 0);
    copy_segment(plan, plan->profiler_commands);
    end_profiler_commands(plan);
}
