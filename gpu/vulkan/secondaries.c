/* vkCmdExecuteCommands: a secondary buffer's marks become part of its primary's. */
#include "gpu/vulkan/tracker.h"

static bool append_ranges(zoe_vk_ranges *destination, const zoe_vk_ranges *source) {
    if (!zoe_array_reserve(destination, destination->count + source->count)) {
        return false;
    }
    for (size_t i = 0; i < source->count; i++) {
        zoe_vk_ranges_add(destination, source->items[i]);
    }
    return true;
}

/* Appends `secondary`, and the recordings that it executes, to the recording of `primary`. */
static void merge_secondary(zoe_vk_buffer *primary, zoe_vk_recording *secondary) {
    zoe_vk_recording *merged = zoe_vk_reserve_mark(primary);
    size_t first_mark = merged ? merged->marks.count : 0;
    if (!merged || !zoe_array_reserve(&merged->marks, first_mark + secondary->marks.count) ||
        !zoe_array_reserve(&merged->secondaries,
                           merged->secondaries.count + secondary->secondaries.count + 1) ||
        !append_ranges(&merged->reserved_queries, &secondary->reserved_queries) ||
        !append_ranges(&merged->written_queries, &secondary->written_queries)) {
        zoe_gpu_lose(0, nullptr, ZOE_GPU_LOST_DROPPED, zoe_vk_count_zones(secondary));
        primary->state.has_missing_marks = true;
        return;
    }
    for (size_t i = 0; i < secondary->marks.count; i++) {
        merged->marks.items[merged->marks.count++] = secondary->marks.items[i];
    }
    merged->timestamp_count += secondary->timestamp_count;

    zoe_mutex_lock(&primary->device->lock);
    for (size_t i = 0; i <= secondary->secondaries.count; i++) {
        zoe_vk_secondary_execution execution =
            i ? secondary->secondaries.items[i - 1] : (zoe_vk_secondary_execution){secondary, 0};
        execution.first_mark += first_mark;
        execution.recording->reference_count++;
        merged->secondaries.items[merged->secondaries.count++] = execution;
        if (execution.recording->is_simultaneous) {
            primary->state.has_missing_marks |=
                !zoe_map_put(&merged->latest_secondaries, ZOE_VK_KEY(execution.recording),
                             merged->secondaries.count);
        }
    }
    zoe_mutex_unlock(&primary->device->lock);
}

/* Returns whether `primary` has already executed `secondary`. Both runs write the same queries, so
 * the marks of the earlier one are set to lost. */
static bool drop_earlier_run(const zoe_vk_buffer *primary, const zoe_vk_recording *secondary) {
    const zoe_vk_recording *merged = primary->state.recording;
    if (!merged || !secondary->is_simultaneous || !secondary->timestamp_count) {
        return false;
    }
    uint64_t latest = zoe_map_get(&merged->latest_secondaries, ZOE_VK_KEY(secondary));
    for (size_t i = 0; latest && i < secondary->marks.count; i++) {
        merged->marks.items[merged->secondaries.items[latest - 1].first_mark + i].is_lost = true;
    }
    /* If memory ran out, an earlier run may be unrecorded. A redundant reset is harmless. */
    return latest || primary->state.has_missing_marks;
}

void zoe_on_vkCmdExecuteCommands(PFN_vkCmdExecuteCommands real, VkCommandBuffer commands,
                                 uint32_t count, const VkCommandBuffer *secondaries) {
    zoe_vk_buffer *primary = zoe_vk_find_open_buffer(commands);
    uint32_t executed_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        zoe_vk_buffer *secondary = zoe_vk_find_buffer(secondaries[i]);
        zoe_vk_recording *recording = secondary ? secondary->state.recording : nullptr;
        bool needs_timestamp = primary && zoe_vk_prepare_secondary(primary, secondary);
        if (primary && secondary) {
            primary->state.has_missing_marks |= secondary->state.has_missing_marks;
        }
        if (!recording) {
            continue;
        }
        zoe_vk_device *device = secondary->device;
        atomic_store_explicit(&device->intercepts_executes, true, memory_order_relaxed);
        atomic_store_explicit(&secondary->is_open, false, memory_order_relaxed);
        if (!primary) {
            zoe_gpu_lose(0, nullptr, ZOE_GPU_LOST_DROPPED, zoe_vk_count_zones(recording));
            zoe_vk_report_misuse(
                device, 0,
                "GPU zones are executed from a command buffer whose vkBeginCommandBuffer was not "
                "intercepted; begin it with ZOE_VK(vkBeginCommandBuffer, ...)");
            continue;
        }
        bool is_repeated = drop_earlier_run(primary, recording);
        if ((is_repeated || needs_timestamp) && executed_count < i) {
            real(commands, i - executed_count, secondaries + executed_count);
            executed_count = i;
        }
        if (needs_timestamp) {
            zoe_vk_write_shared_timestamp(primary);
        }
        if (is_repeated) {
            zoe_vk_reset_queries(device, commands, &recording->reserved_queries);
            zoe_vk_report_misuse(
                device, 0,
                "a secondary command buffer runs more than once in a primary, so only "
                "its last run is timed; record one for each run");
        }
        merge_secondary(primary, recording);
    }
    real(commands, count - executed_count, secondaries + executed_count);
}
