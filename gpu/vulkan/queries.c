/* Query pools, allocated in blocks, and the recordings that own those blocks. */
#include "core/base/allocator.h"
#include "gpu/vulkan/tracker.h"

/* This many discarded recordings, with no submit intercepted, indicate a missing ZOE_VK. */
static constexpr uint32_t DISCARD_REPORT_THRESHOLD = 16;
static constexpr uint32_t MAX_BLOCKS_PER_ACQUIRE = 16u;

static bool add_pool(zoe_vk_device *device) {
    uint32_t first = device->created_query_count;
    uint32_t count = ZOE_MIN(ZOE_VK_POOL_QUERIES, device->max_queries - first);
    VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                  .queryCount = count};
    /* `free_blocks` has capacity for every block, so that releasing one cannot fail. */
    if (!count ||
        !zoe_array_reserve(&device->free_blocks, (first + count) / device->queries_per_block) ||
        device->driver.CreateQueryPool(device->handle, &info, nullptr,
                                       &device->query_pools[first / ZOE_VK_POOL_QUERIES])) {
        return false;
    }
    device->created_query_count += count;
    for (uint32_t end = first + count; end > first; end -= device->queries_per_block) {
        device->free_blocks.items[device->free_blocks.count++] = end - device->queries_per_block;
    }
    return true;
}

bool zoe_vk_acquire_query_blocks(zoe_vk_device *device, zoe_vk_recording *recording) {
    /* A long recording acquires several blocks at once, and leaves at most a fifth of its blocks
     * unused. */
    size_t old_count = recording->blocks.count;
    size_t requested_count = 1 + ZOE_MIN(old_count / 4, MAX_BLOCKS_PER_ACQUIRE - 1);
    if (!zoe_array_reserve(&recording->blocks, old_count + requested_count) ||
        !zoe_array_reserve(&recording->reserved_queries,
                           recording->reserved_queries.count + requested_count)) {
        return false;
    }
    zoe_mutex_lock(&device->lock);
    while (requested_count-- && (device->free_blocks.count || add_pool(device))) {
        uint32_t first = device->free_blocks.items[--device->free_blocks.count];
        recording->blocks.items[recording->blocks.count++] = first;
        zoe_vk_ranges_add(&recording->reserved_queries,
                          (zoe_vk_range){first, device->queries_per_block});
    }
    zoe_mutex_unlock(&device->lock);
    return recording->blocks.count > old_count;
}

void zoe_vk_reset_queries(const zoe_vk_device *device, VkCommandBuffer commands,
                          const zoe_vk_ranges *ranges) {
    for (size_t i = 0; i < ranges->count; i++) {
        zoe_vk_range range = ranges->items[i];
        VkQueryPool pool = device->query_pools[range.first / ZOE_VK_POOL_QUERIES];
        uint32_t first = range.first % ZOE_VK_POOL_QUERIES;
        if (commands) {
            device->driver.CmdResetQueryPool(commands, pool, first, range.count);
        } else {
            device->driver.ResetQueryPool(device->handle, pool, first, range.count);
        }
    }
}

zoe_vk_recording *zoe_vk_recording_create(zoe_vk_device *device) {
    zoe_mutex_lock(&device->lock);
    zoe_vk_recording *recording = device->free_recordings;
    if (recording) {
        device->free_recordings = recording->next_free;
    }
    zoe_mutex_unlock(&device->lock);
    if (!recording) {
        recording = zoe_allocate_zeroed(1, sizeof *recording);
    }
    if (recording) {
        recording->reference_count = 1;
    }
    return recording;
}

void zoe_vk_check_unsubmitted(zoe_vk_device *device, uint32_t min_count) {
    if (device->intercepts_all) {
        return;
    }
    if (device->unsubmitted_count >= min_count && !device->intercepts_submits) {
        device->unsubmitted_count = 0;
        zoe_vk_report_misuse(device, 0,
                             "GPU zones were recorded, but no submit was intercepted; submit with "
                             "ZOE_VK(vkQueueSubmit, ...) or ZOE_VK(vkQueueSubmit2, ...)");
    }
    if (device->unexecuted_count >= min_count && !device->intercepts_executes) {
        device->unexecuted_count = 0;
        zoe_vk_report_misuse(
            device, 0,
            "GPU zones were recorded in secondary command buffers whose execution was not "
            "intercepted; execute them with ZOE_VK(vkCmdExecuteCommands, ...)");
    }
}

void zoe_vk_recording_release(zoe_vk_device *device, zoe_vk_recording *recording) {
    ZOE_ASSERT(recording->reference_count > 0);
    if (--recording->reference_count) {
        return;
    }
    if (!recording->has_run) {
        ++*(recording->is_secondary ? &device->unexecuted_count : &device->unsubmitted_count);
        zoe_vk_check_unsubmitted(device, DISCARD_REPORT_THRESHOLD);
    }
    for (size_t i = 0; i < recording->secondaries.count; i++) {
        zoe_vk_recording_release(device, recording->secondaries.items[i].recording);
    }
    /* Backwards, so that the next recording gets them in order, and needs few resets and copies. */
    for (size_t i = recording->blocks.count; i-- > 0;) {
        device->free_blocks.items[device->free_blocks.count++] = recording->blocks.items[i];
    }
    if (recording->latest_secondaries.capacity) {
        zoe_map_free(&recording->latest_secondaries);
    }
    /* The run counts are already 0, and zoe_vk_reserve_mark sets the remaining members. */
    recording->marks.count = recording->written_queries.count = recording->reserved_queries.count =
        0;
    recording->blocks.count = recording->secondaries.count = 0;
    recording->timestamp_count = 0;
    recording->has_run = false;
    recording->queue = nullptr;
    recording->segment = 0;
    recording->overlapping_runs = 0;
    recording->next_free = device->free_recordings;
    device->free_recordings = recording;
}

uint64_t zoe_vk_count_zones(const zoe_vk_recording *recording) {
    uint64_t count = 0;
    for (size_t i = 0; i < recording->marks.count; i++) {
        count += recording->marks.items[i].site != 0;
    }
    return count;
}

void zoe_vk_queries_destroy(zoe_vk_device *device) {
    for (uint32_t first = 0; first < device->created_query_count; first += ZOE_VK_POOL_QUERIES) {
        device->driver.DestroyQueryPool(device->handle,
                                        device->query_pools[first / ZOE_VK_POOL_QUERIES], nullptr);
    }
    while (device->free_recordings) {
        zoe_vk_recording *recording = device->free_recordings;
        device->free_recordings = recording->next_free;
        zoe_array_free(&recording->marks);
        zoe_array_free(&recording->written_queries);
        zoe_array_free(&recording->reserved_queries);
        zoe_array_free(&recording->blocks);
        zoe_array_free(&recording->secondaries);
        zoe_deallocate(recording);
    }
    zoe_array_free(&device->free_blocks);
    zoe_deallocate(device->query_pools);
}
