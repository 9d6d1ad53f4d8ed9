/* Recording zones: timestamps in the command buffer, and the marks that identify them. */

#include "core/client/emit.h"
#include "gpu/vulkan/tracker.h"

zoe_vk_recording *zoe_vk_reserve_mark(zoe_vk_buffer *buffer) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    if (!state->recording && (state->recording = zoe_vk_recording_create(buffer->device))) {
        state->recording->is_simultaneous =
            state->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
        state->recording->is_secondary = state->inherits;
        state->recording->frame = zoe_frame_number();
    }
    zoe_vk_recording *recording = state->recording;
    if (recording && zoe_array_reserve(&recording->marks, recording->marks.count + 1) &&
        zoe_array_reserve(&recording->written_queries, recording->written_queries.count + 2)) {
        return recording;
    }
    state->has_missing_marks = true;
    return nullptr;
}

static inline zoe_vk_recording *ensure_mark_capacity(zoe_vk_buffer *buffer) {
    zoe_vk_recording *recording = buffer->state.recording;
    return recording && recording->marks.count < recording->marks.capacity &&
                   recording->written_queries.count + 2 <= recording->written_queries.capacity
               ? recording
               : zoe_vk_reserve_mark(buffer);
}

static bool acquire_blocks(zoe_vk_buffer *buffer) {
    zoe_vk_device *device = buffer->device;
    if (zoe_vk_acquire_query_blocks(device, buffer->state.recording)) {
        return true;
    }
    if (buffer->state.is_out_of_queries) {
        return false;
    }
    buffer->state.is_out_of_queries = true;
    zoe_vk_collect_device(device);
    if (zoe_vk_acquire_query_blocks(device, buffer->state.recording)) {
        return true;
    }
    zoe_vk_report_misuse(device, 0,
                         device->intercepts_all
                             ? "GPU zones were dropped because all queries are in use; raise "
                               "max_queries in zoe_vk_desc"
                             : "GPU zones were dropped because all queries are in use; raise "
                               "max_queries in zoe_vk_desc, or wrap vkAllocateCommandBuffers, "
                               "vkFreeCommandBuffers and vkDestroyCommandPool in ZOE_VK");
    return false;
}

static inline uint32_t count_available_timestamps(const zoe_vk_buffer *buffer) {
    const struct zoe_vk_buffer_state *state = &buffer->state;
    uint32_t in_block = state->end_query - state->next_query;
    uint32_t blocks = (uint32_t)state->recording->blocks.count - state->used_block_count;
    uint32_t per_block = buffer->device->queries_per_block;
    return state->view_count == 1
               ? in_block + blocks * per_block
               : in_block / state->view_count + blocks * (per_block / state->view_count);
}

/* Returns whether `timestamp_count` timestamps can be written at this position. */
static inline bool reserve_timestamps(zoe_vk_buffer *buffer, zoe_site site,
                                      uint32_t timestamp_count) {
    const char *reason = buffer->state.buffer_restriction ? buffer->state.buffer_restriction
                                                          : buffer->state.position_restriction;
    if (reason) {
        if (*reason) {
            zoe_vk_report_misuse(buffer->device, site, reason);
        }
        return false;
    }
    while (count_available_timestamps(buffer) < timestamp_count) {
        if (buffer->state.view_count > buffer->device->queries_per_block ||
            !acquire_blocks(buffer)) {
            return false;
        }
    }
    return true;
}

/* Advances to the next block, and merges the adjacent blocks into it. */
static void enter_block(zoe_vk_buffer *buffer) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    const zoe_vk_recording *recording = state->recording;
    state->next_query = state->end_query = recording->blocks.items[state->used_block_count];
    do {
        state->used_block_count++;
        state->end_query += buffer->device->queries_per_block;
    } while (state->used_block_count < recording->blocks.count &&
             state->end_query % ZOE_VK_POOL_QUERIES &&
             recording->blocks.items[state->used_block_count] == state->end_query);
    if (state->resets_own_queries) {
        zoe_vk_range block = {state->next_query, state->end_query - state->next_query};
        zoe_vk_reset_queries(buffer->device, buffer->handle, &(zoe_vk_ranges){&block, 1});
    }
}

ZOE_DETAIL_INLINE void write_timestamp(const zoe_vk_device *device, VkCommandBuffer commands,
                                       VkPipelineStageFlagBits stage, uint32_t query) {
    device->driver.CmdWriteTimestamp(commands, stage,
                                     device->query_pools[query / ZOE_VK_POOL_QUERIES],
                                     query % ZOE_VK_POOL_QUERIES);
}

/* With several views only the first query is read, since some drivers never fill the others. */
static void append_timestamp(zoe_vk_buffer *buffer, VkPipelineStageFlagBits stage) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    if (state->end_query - state->next_query < state->view_count) {
        enter_block(buffer);
    }
    uint32_t query = state->next_query;
    state->next_query += state->view_count;
    state->recording->timestamp_count++;
    zoe_vk_ranges_add(&state->recording->written_queries, (zoe_vk_range){query, 1});
    write_timestamp(buffer->device, buffer->handle, stage, query);
}

/* Writes the timestamps of a begin, if `reserved_count` more fit after them. Returns the number
 * written. */
static inline uint8_t write_begin_timestamps(zoe_vk_buffer *buffer, zoe_site site,
                                             uint32_t reserved_count) {
    uint8_t timestamp_count = buffer->device->driver.needs_second_timestamp ? 2 : 1;
    if (!reserve_timestamps(buffer, site, timestamp_count + reserved_count)) {
        return 0;
    }
    if (timestamp_count == 2) {
        append_timestamp(buffer, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT);
    }
    /* The zone begins when earlier work has ended. At TOP_OF_PIPE it would include that work. */
    append_timestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    return timestamp_count;
}

void zoe_vk_mark_begin(zoe_vk_buffer *buffer, zoe_vk_mark_kind kind, zoe_site site) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    zoe_vk_recording *recording = ensure_mark_capacity(buffer);
    if (!recording) {
        zoe_gpu_lose(0, nullptr, ZOE_GPU_LOST_DROPPED, 1);
        return;
    }
    uint8_t timestamp_count = write_begin_timestamps(buffer, site, state->pending_end_count + 1);
    bool is_timed = timestamp_count != 0;
    state->open_zone_count++;
    state->pending_end_count += is_timed;
    state->untimed_zone_bits = state->untimed_zone_bits << 1 | !is_timed;
    recording->marks.items[recording->marks.count++] =
        (zoe_vk_mark){site, kind, timestamp_count, !is_timed};
}

void zoe_vk_mark_end(zoe_vk_buffer *buffer, zoe_vk_mark_kind kind) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    zoe_vk_recording *recording = ensure_mark_capacity(buffer);
    if (!recording) {
        return;
    }
    bool is_timed = !(state->untimed_zone_bits & 1);
    state->untimed_zone_bits >>= 1;
    state->pending_end_count -= is_timed && state->pending_end_count;
    state->open_zone_count -= state->open_zone_count != 0;
    is_timed = is_timed && reserve_timestamps(buffer, 0, 1);
    if (is_timed) {
        append_timestamp(buffer, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
    }
    recording->marks.items[recording->marks.count++] = (zoe_vk_mark){0, kind, is_timed, !is_timed};
}

zoe_vk_mark *zoe_vk_mark_shared(zoe_vk_buffer *buffer, zoe_vk_mark_kind kind, zoe_site site) {
    zoe_vk_recording *recording = ensure_mark_capacity(buffer);
    if (!recording) {
        zoe_gpu_lose(0, nullptr, ZOE_GPU_LOST_DROPPED, site != 0);
        return nullptr;
    }
    zoe_vk_mark *mark = &recording->marks.items[recording->marks.count++];
    *mark = (zoe_vk_mark){site, kind};
    return mark;
}

void zoe_vk_write_timestamp_for_mark(zoe_vk_buffer *buffer, size_t index) {
    const struct zoe_vk_buffer_state *state = &buffer->state;
    /* The program did not request this timestamp, so a restriction is not reported. */
    bool is_possible =
        !state->buffer_restriction && !state->position_restriction && ensure_mark_capacity(buffer);
    uint8_t timestamp_count =
        is_possible ? write_begin_timestamps(buffer, 0, state->pending_end_count) : 0;
    state->recording->marks.items[index] =
        (zoe_vk_mark){0, ZOE_VK_KIND_SHARED_TIMESTAMP, timestamp_count, !timestamp_count};
}

void zoe_vk_mark_zone(zoe_vk_buffer *buffer, zoe_site site) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    if ((!state->has_action || state->is_suspended) && zoe_vk_must_share_timestamp(buffer)) {
        zoe_vk_mark_shared(buffer, ZOE_VK_KIND_ZONE, site);
        state->untimed_zone_bits =
            site ? state->untimed_zone_bits << 1 : state->untimed_zone_bits >> 1;
        state->open_zone_count =
            site ? state->open_zone_count + 1 : ZOE_MAX(state->open_zone_count, 1) - 1;
    } else if (site) {
        zoe_vk_mark_begin(buffer, ZOE_VK_KIND_ZONE, site);
    } else {
        zoe_vk_mark_end(buffer, ZOE_VK_KIND_ZONE);
    }
}

/* Sets `fast_path_end`: below it, a mark only needs the next query of the current block and
 * range. */
static void update_fast_path_end(zoe_vk_buffer *buffer) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    const zoe_vk_driver *driver = &buffer->device->driver;
    const zoe_vk_recording *recording = state->recording;
    /* A buffer that has a block has a recording, and no deferred timestamp. */
    if (state->next_query == state->end_query || state->view_count != 1 ||
        state->buffer_restriction || state->position_restriction || state->is_suspended ||
        state->untimed_zone_bits || state->open_zone_count != state->pending_end_count ||
        driver->needs_second_timestamp || driver->CmdBeginLabel) {
        return;
    }
    zoe_vk_range latest = recording->written_queries.items[recording->written_queries.count - 1];
    if (zoe_vk_ranges_are_adjacent(latest, (zoe_vk_range){state->next_query})) {
        size_t free_mark_count = recording->marks.capacity - recording->marks.count;
        state->fast_path_end =
            (uint32_t)ZOE_MIN(state->end_query, state->next_query + free_mark_count);
    }
}

ZOE_DETAIL_INLINE void add_mark_fast(zoe_vk_buffer *buffer, VkCommandBuffer commands, zoe_site site,
                                     int depth_change) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    zoe_vk_recording *recording = state->recording;
    uint32_t query = state->next_query++;
    state->open_zone_count = state->pending_end_count += (uint32_t)depth_change;
    recording->timestamp_count++;
    recording->written_queries.items[recording->written_queries.count - 1].count++;
    recording->marks.items[recording->marks.count++] = (zoe_vk_mark){site, ZOE_VK_KIND_ZONE, 1};
    write_timestamp(buffer->device, commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, query);
}

static void begin_label(zoe_vk_buffer *buffer, zoe_site site) {
    if (zoe_vk_allows_only_secondaries(buffer)) {
        buffer->state.skipped_label_count++;
        return;
    }
    const zoe_interner_entry *definition = zoe_get_definition(site, ZOE_DEFINITION_SITE);
    uint32_t color = definition ? definition->numbers[2] : 0;
    VkDebugUtilsLabelEXT label = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
        .pLabelName = definition ? definition->text : "",
        .color = {(float)(color >> 16 & 0xff) / 255, (float)(color >> 8 & 0xff) / 255,
                  (float)(color & 0xff) / 255, color ? 1.0f : 0.0f},
    };
    buffer->device->driver.CmdBeginLabel(buffer->handle, &label);
}

static void end_label(zoe_vk_buffer *buffer) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    /* A secondary buffer may close only its own labels. */
    bool may_close = state->open_zone_count || !state->inherits;
    if (state->skipped_label_count) {
        state->skipped_label_count--;
    } else if (may_close && !zoe_vk_allows_only_secondaries(buffer)) {
        buffer->device->driver.CmdEndLabel(buffer->handle);
    }
}

__attribute__((noinline)) static void begin_zone_slow(VkCommandBuffer commands, zoe_site site) {
    zoe_vk_buffer *buffer = zoe_vk_find_open_buffer(commands);
    if (!buffer) {
        zoe_gpu_lose(0, nullptr, ZOE_GPU_LOST_DROPPED, 1);
        zoe_vk_report_misuse(
            nullptr, site,
            !commands ? "a GPU zone has a null command buffer"
            : zoe_vk_find_device(commands)
                ? "a GPU zone is in a command buffer whose vkBeginCommandBuffer was not "
                  "intercepted; begin it with ZOE_VK(vkBeginCommandBuffer, ...)"
                : "a GPU zone is on a device that is not attached; create the device with "
                  "zoe_vk_create_device, or call zoe_vk_attach");
        return;
    }
    if (buffer->device->driver.CmdBeginLabel) {
        begin_label(buffer, site);
    }
    zoe_vk_mark_zone(buffer, site ? site : zoe_site_named(0, nullptr, 0));
    update_fast_path_end(buffer);
}

__attribute__((noinline)) static void end_zone_slow(VkCommandBuffer commands) {
    zoe_vk_buffer *buffer = zoe_vk_find_open_buffer(commands);
    if (!buffer) {
        return;
    }
    if (buffer->device->driver.CmdEndLabel) {
        end_label(buffer);
    }
    zoe_vk_mark_zone(buffer, 0);
    update_fast_path_end(buffer);
}

ZOE_DETAIL_INLINE bool can_use_fast_path(const zoe_vk_buffer *buffer, uint32_t timestamp_count) {
    return atomic_load_explicit(&buffer->is_open, memory_order_relaxed) &&
           buffer->state.next_query + timestamp_count <= buffer->state.fast_path_end;
}

void zoe_vk_begin(VkCommandBuffer commands, zoe_site site) {
    zoe_vk_buffer *buffer = zoe_vk_find_cached_buffer(commands);
    if (ZOE_DETAIL_LIKELY(buffer && site &&
                          can_use_fast_path(buffer, buffer->state.pending_end_count + 2))) {
        add_mark_fast(buffer, commands, site, 1);
    } else {
        begin_zone_slow(commands, site);
    }
}

void zoe_vk_end(VkCommandBuffer commands) {
    zoe_vk_buffer *buffer = zoe_vk_find_cached_buffer(commands);
    if (ZOE_DETAIL_LIKELY(buffer && can_use_fast_path(buffer, 1) &&
                          buffer->state.pending_end_count)) {
        add_mark_fast(buffer, commands, 0, -1);
    } else {
        end_zone_slow(commands);
    }
}
