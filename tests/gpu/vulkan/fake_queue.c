/* The fake driver: recording commands, and running them. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/array.h"
#include "fake_objects.h"

/* Guards queues, fences and queries. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

VkResult vkResetCommandBuffer(VkCommandBuffer commands, VkCommandBufferResetFlags flags) {
    FAKE_REQUIRE(!commands->pending);
    commands->count = 0;
    commands->is_open = false;
    return VK_SUCCESS;
}

VkResult vkBeginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo *info) {
    FAKE_REQUIRE(!commands->is_open);
    vkResetCommandBuffer(commands, 0);
    if (commands->pool->belongs_to_collector && fake_vk_should_fail()) {
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    commands->usage = info->flags;
    commands->is_open = true;
    return VK_SUCCESS;
}

VkResult vkEndCommandBuffer(VkCommandBuffer commands) {
    FAKE_REQUIRE(commands->is_open);
    commands->is_open = false;
    return commands->pool->belongs_to_collector && fake_vk_should_fail()
               ? VK_ERROR_OUT_OF_HOST_MEMORY
               : VK_SUCCESS;
}

static void add_command(VkCommandBuffer commands, fake_command command) {
    FAKE_REQUIRE(commands->is_open);
    if (commands->count == commands->capacity) {
        commands->capacity = 2 * commands->capacity + 8;
        commands->commands = reallocarray(commands->commands, commands->capacity, sizeof command);
        FAKE_REQUIRE(commands->commands);
    }
    commands->commands[commands->count++] = command;
}

void fake_vk_record_work(VkCommandBuffer commands, int64_t ns) {
    add_command(commands, (fake_command){FAKE_WORK, .ns = ns});
}

void vkCmdWriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits workload,
                         VkQueryPool pool, uint32_t query) {
    FAKE_REQUIRE(commands->pool->family != FAKE_UNTIMED_FAMILY && query < pool->count);
    FAKE_REQUIRE(!commands->is_per_tile);
    add_command(commands, (fake_command){FAKE_TIMESTAMP, query, .pool = pool});
}

void vkCmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                         uint32_t count) {
    FAKE_REQUIRE(commands->pool->family < FAKE_TRANSFER_FAMILY && first + count <= pool->count);
    add_command(commands, (fake_command){FAKE_RESET, first, count, .pool = pool});
}

void vkCmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                               uint32_t count, VkBuffer buffer, VkDeviceSize offset,
                               VkDeviceSize stride, VkQueryResultFlags flags) {
    FAKE_REQUIRE(commands->pool->family < FAKE_TRANSFER_FAMILY && first + count <= pool->count);
    FAKE_REQUIRE(stride == 8 && offset + count * stride <= buffer->size);
    FAKE_REQUIRE((flags | VK_QUERY_RESULT_WAIT_BIT) ==
                 (VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT));
    add_command(commands,
                (fake_command){FAKE_COPY, first, count, flags, 0, pool, buffer->memory + offset});
}

void vkCmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from,
                          VkPipelineStageFlags to, VkDependencyFlags flags, uint32_t count,
                          const VkMemoryBarrier *barriers, uint32_t buffer_count,
                          const VkBufferMemoryBarrier *buffers, uint32_t image_count,
                          const VkImageMemoryBarrier *images) {
    if (to == VK_PIPELINE_STAGE_HOST_BIT && barriers->dstAccessMask == VK_ACCESS_HOST_READ_BIT) {
        add_command(commands, (fake_command){FAKE_HOST_BARRIER});
    }
}

void vkCmdBeginRendering(VkCommandBuffer commands, const VkRenderingInfo *info) {
    add_command(commands, (fake_command){FAKE_BEGIN_PASS, 0, info->viewMask, info->flags});
}

void vkCmdEndRendering(VkCommandBuffer commands) {
    add_command(commands, (fake_command){FAKE_END_PASS});
}

void vkCmdBeginRenderPass(VkCommandBuffer commands, const VkRenderPassBeginInfo *info,
                          VkSubpassContents contents) {
    add_command(commands, (fake_command){FAKE_BEGIN_PASS, 0, info->renderPass->view_mask});
}

void vkCmdEndRenderPass(VkCommandBuffer commands) {
    vkCmdEndRendering(commands);
}

void vkCmdExecuteCommands(VkCommandBuffer commands, uint32_t count,
                          const VkCommandBuffer *secondaries) {
    FAKE_REQUIRE(count);
    for (uint32_t i = 0; i < count; i++) {
        add_command(commands, (fake_command){FAKE_EXECUTE, .target = secondaries[i]});
    }
}

/* Adds `delta` to the pending counts of `commands` and its queries. Returns its duration in
 * nanoseconds. */
static int64_t update_pending_counts(VkCommandBuffer commands, int delta) {
    FAKE_REQUIRE(!commands->is_open);
    commands->pending += delta;
    FAKE_REQUIRE(commands->pending < 2 || (commands->usage & FIXTURE_SIMULTANEOUS));
    int64_t ns = 0;
    for (size_t i = 0; i < commands->count; i++) {
        const fake_command *command = &commands->commands[i];
        if (command->kind == FAKE_TIMESTAMP) {
            command->pool->queries[command->first].pending_writes += delta;
            ns += fake_vk.timestamp_ns;
        }
        ns += command->kind == FAKE_EXECUTE ? update_pending_counts(command->target, delta)
                                            : command->ns;
    }
    return ns;
}

typedef struct execution {
    int64_t now_ns;
    const fake_command *pass;
    bool is_suspended;
    bool needs_host_barrier;
} execution;

static void write_timestamp(const execution *state, const fake_command *timestamp) {
    uint32_t views =
        state->pass && state->pass->count ? (uint32_t)__builtin_popcount(state->pass->count) : 1;
    FAKE_REQUIRE(timestamp->first + views <= timestamp->pool->count);
    uint64_t ticks = fake_vk_get_ticks(state->now_ns);
    ticks = fake_vk.modify_timestamp ? fake_vk.modify_timestamp(fake_vk.timestamps, ticks) : ticks;
    fake_vk.timestamps++;
    for (uint32_t view = 0; view < views; view++) {
        fake_query *query = &timestamp->pool->queries[timestamp->first + view];
        FAKE_REQUIRE(query->state == FAKE_EMPTY || fake_vk.allows_unreset);
        query->state = FAKE_WRITTEN;
        query->ticks = view ? 0 : ticks;
    }
}

static bool read_queries(const fake_query *queries, uint32_t count, uint64_t *values) {
    bool has_all = true;
    for (uint32_t i = 0; i < count; i++) {
        FAKE_REQUIRE(queries[i].state != FAKE_NEW);
        has_all &= queries[i].state == FAKE_WRITTEN;
        values[i] = queries[i].state == FAKE_WRITTEN ? queries[i].ticks : values[i];
    }
    return has_all;
}

static void execute_commands(execution *state, VkCommandBuffer commands, bool is_secondary) {
    for (const fake_command *c = commands->commands; c < commands->commands + commands->count;
         c++) {
        bool resumes = c->kind == FAKE_BEGIN_PASS && (c->flags & VK_RENDERING_RESUMING_BIT);
        FAKE_REQUIRE(c->kind == FAKE_EXECUTE || state->is_suspended == resumes);
        FAKE_REQUIRE(!state->pass || c->kind == FAKE_END_PASS || c->kind == FAKE_EXECUTE ||
                     is_secondary ||
                     !(state->pass->flags & VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT));
        switch (c->kind) {
        case FAKE_WORK:
            if (fake_vk.work_times) {
                *fake_vk.work_times++ = (fake_vk_work_times){state->now_ns, state->now_ns + c->ns};
            }
            state->now_ns += c->ns;
            break;
        case FAKE_TIMESTAMP:
            write_timestamp(state, c);
            state->now_ns += fake_vk.timestamp_ns;
            break;
        case FAKE_RESET:
            FAKE_REQUIRE(!state->pass);
            for (uint32_t i = 0; i < c->count; i++) {
                c->pool->queries[c->first + i].state = FAKE_EMPTY;
            }
            break;
        case FAKE_COPY:
            FAKE_REQUIRE(!state->pass);
            /* A real GPU would wait for ever. */
            FAKE_REQUIRE(read_queries(c->pool->queries + c->first, c->count, c->target) ||
                         !(c->flags & VK_QUERY_RESULT_WAIT_BIT));
            state->needs_host_barrier = true;
            break;
        case FAKE_HOST_BARRIER:
            state->needs_host_barrier = false;
            break;
        case FAKE_BEGIN_PASS:
            state->pass = c;
            state->is_suspended = false;
            break;
        case FAKE_END_PASS:
            FAKE_REQUIRE(state->pass);
            state->is_suspended = state->pass->flags & VK_RENDERING_SUSPENDING_BIT;
            state->pass = nullptr;
            break;
        case FAKE_EXECUTE:
            execute_commands(state, c->target, true);
            break;
        }
    }
}

/* Runs the batch that ends first, if it has ended. A lost device drops all of them. */
static bool run_next_batch(VkDevice device) {
    VkQueue next = nullptr;
    for (VkQueue queue = device->queues; queue < device->queues + FIXTURE_MAX_QUEUES; queue++) {
        if (queue->first && (!next || queue->first->end_ns < next->first->end_ns)) {
            next = queue;
        }
    }
    if (!next || (!fake_vk.is_lost && next->first->end_ns > zoe_now_ns())) {
        return false;
    }
    fake_batch *batch = next->first;
    execution state = {batch->start_ns};
    for (uint32_t i = 0; i < batch->count; i++) {
        if (!fake_vk.is_lost) {
            execute_commands(&state, batch->buffers[i], false);
        }
        update_pending_counts(batch->buffers[i], -1);
    }
    FAKE_REQUIRE(!state.needs_host_barrier && !state.is_suspended);
    if (batch->fence) {
        *batch->fence = (struct VkFence_T){.is_signalled = true};
    }
    next->first = batch->next;
    free(batch);
    return true;
}

void fake_vk_run_due_work(VkDevice device) {
    pthread_mutex_lock(&lock);
    while (run_next_batch(device)) {
    }
    pthread_mutex_unlock(&lock);
}

static void enqueue_batch(VkQueue queue, fake_batch *batch, VkFence fence) {
    pthread_mutex_lock(&lock);
    int64_t arrival_ns = zoe_now_ns() + (batch->count ? fake_vk.latency_ns : 0);
    batch->start_ns = batch->end_ns = ZOE_MAX(arrival_ns, queue->idle_ns);
    for (uint32_t i = 0; i < batch->count; i++) {
        FAKE_REQUIRE(batch->buffers[i]->pool->family == queue->family ||
                     fake_vk.allows_family_mismatch);
        batch->end_ns += update_pending_counts(batch->buffers[i], 1);
    }
    queue->idle_ns = batch->end_ns;
    batch->fence = fence;
    if (fence) {
        FAKE_REQUIRE(!fence->is_pending && !fence->is_signalled);
        fence->is_pending = true;
    }
    *(queue->first ? &queue->last->next : &queue->first) = batch;
    queue->last = batch;
    pthread_mutex_unlock(&lock);
}

static fake_batch *create_batch(uint32_t count) {
    fake_batch *batch = fake_vk_allocate(sizeof *batch + count * sizeof(VkCommandBuffer));
    batch->count = count;
    return batch;
}

VkResult vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence) {
    if (fake_vk.is_lost || (!count && fake_vk_should_fail())) {
        return fake_vk.is_lost ? VK_ERROR_DEVICE_LOST : VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    for (uint32_t i = 0; i < count; i++) {
        const VkDeviceGroupSubmitInfo *group = batches[i].pNext;
        while (group && group->sType != VK_STRUCTURE_TYPE_DEVICE_GROUP_SUBMIT_INFO) {
            group = group->pNext;
        }
        FAKE_REQUIRE(!group || group->commandBufferCount == batches[i].commandBufferCount);
        fake_batch *batch = create_batch(batches[i].commandBufferCount);
        for (uint32_t k = 0; k < batch->count; k++) {
            batch->buffers[k] = batches[i].pCommandBuffers[k];
            fake_vk.last_device_mask = group ? group->pCommandBufferDeviceMasks[k] : 0;
        }
        enqueue_batch(queue, batch, VK_NULL_HANDLE);
    }
    enqueue_batch(queue, create_batch(0), fence);
    return VK_SUCCESS;
}

VkResult vkQueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                        VkFence fence) {
    for (const VkSubmitInfo2 *info = batches; info < batches + count; info++) {
        fake_batch *batch = create_batch(info->commandBufferInfoCount);
        for (uint32_t k = 0; k < batch->count; k++) {
            batch->buffers[k] = info->pCommandBufferInfos[k].commandBuffer;
        }
        enqueue_batch(queue, batch, VK_NULL_HANDLE);
    }
    enqueue_batch(queue, create_batch(0), fence);
    return VK_SUCCESS;
}

VkResult vkGetFenceStatus(VkDevice device, VkFence fence) {
    fake_vk_run_due_work(device);
    pthread_mutex_lock(&lock);
    VkResult result = fence->is_signalled ? VK_SUCCESS : VK_NOT_READY;
    pthread_mutex_unlock(&lock);
    return fake_vk.is_lost ? VK_ERROR_DEVICE_LOST : result;
}

VkResult vkResetFences(VkDevice device, uint32_t count, const VkFence *fences) {
    FAKE_REQUIRE(count == 1 && !(*fences)->is_pending);
    if (fake_vk_should_fail()) {
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    }
    (*fences)->is_signalled = false;
    return VK_SUCCESS;
}

static void advance_time_until(VkDevice device, int64_t end_ns) {
    int64_t remaining_ns = end_ns - zoe_now_ns();
    if (remaining_ns > 0 && !fake_vk.is_lost) {
        fake_vk_advance_time(remaining_ns);
    }
    fake_vk_run_due_work(device);
}

VkResult vkWaitForFences(VkDevice device, uint32_t count, const VkFence *fences, VkBool32 all,
                         uint64_t timeout) {
    FAKE_REQUIRE(count == 1 && ((*fences)->is_pending || (*fences)->is_signalled));
    fake_vk.wait_count++;
    int64_t end_ns = 0;
    for (VkQueue queue = device->queues; queue < device->queues + FIXTURE_MAX_QUEUES; queue++) {
        for (const fake_batch *batch = queue->first; batch; batch = batch->next) {
            end_ns = batch->fence == *fences ? batch->end_ns : end_ns;
        }
    }
    advance_time_until(device, ZOE_MIN(end_ns, zoe_now_ns() + (int64_t)timeout));
    VkResult result = vkGetFenceStatus(device, *fences);
    return result == VK_NOT_READY ? VK_TIMEOUT : result;
}

VkResult vkDeviceWaitIdle(VkDevice device) {
    for (VkQueue queue = device->queues; queue < device->queues + FIXTURE_MAX_QUEUES; queue++) {
        advance_time_until(device, queue->idle_ns);
    }
    return fake_vk.is_lost ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
}

void vkResetQueryPool(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count) {
    FAKE_REQUIRE(device->has_host_reset && first + count <= pool->count);
    for (fake_query *query = pool->queries + first; count--; query++) {
        FAKE_REQUIRE(!query->pending_writes);
        query->state = FAKE_EMPTY;
    }
}

VkResult vkGetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t first, uint32_t count,
                               size_t size, void *data, VkDeviceSize stride,
                               VkQueryResultFlags flags) {
    FAKE_REQUIRE(first + count <= pool->count && stride == 8 && size >= count * stride);
    fake_vk.wait_count += (flags & VK_QUERY_RESULT_WAIT_BIT) != 0;
    if (fake_vk_should_fail()) {
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    /* What is written for a query that is not available is undefined: here, its earlier value. */
    uint64_t *values = data;
    for (uint32_t i = 0; i < count; i++) {
        values[i] = pool->queries[first + i].ticks;
    }
    return read_queries(pool->queries + first, count, values) ? VK_SUCCESS : VK_NOT_READY;
}
