/* Zones around suspended render passes.
 *
 * Vulkan allows no timestamp between a suspended pass and its resumption, and the start of a
 * command buffer may turn out to be such a position. A zone there uses an earlier *shared
 * timestamp*: either one written just before the suspension, or a *deferred* one, which is written
 * only when the buffer's first action command proves that it is allowed. */
#include "core/os/error_state.h"
#include "gpu/vulkan/tracker.h"

/* The device and frame in which this thread suspended a pass, if it has begun no pass since. */
static thread_local struct {
    const zoe_vk_device *device;
    uint64_t frame;
} last_suspension;

/* Deferring a timestamp is exact only if every action is intercepted. The layer intercepts all.
 * Wrappers miss the actions of other libraries, so they defer only after a first suspension. ZOE_VK
 * intercepts none, and predicts a resumption from `last_suspension`. */
static bool may_resume(const zoe_vk_buffer *buffer) {
    const zoe_vk_device *device = buffer->device;
    if (!buffer->state.may_render || !(device->is_layer || device->has_suspended)) {
        return false;
    }
    return device->intercepts_all ||
           (last_suspension.device == device && last_suspension.frame == zoe_frame_number() &&
            !device->has_mispredicted_resume);
}

/* The deferred mark is always the buffer's first. */
static zoe_vk_mark *get_deferred_mark(const zoe_vk_buffer *buffer) {
    return buffer->state.recording->marks.items;
}

/* An action with no wrapper may have been recorded since the deferred mark, which would then get
 * the wrong time. A resumption proves that there was none, and restores the mark. */
static void invalidate_if_actions_are_unknown(zoe_vk_buffer *buffer) {
    if (buffer->state.needs_shared_timestamp && buffer->device->has_unknown_action) {
        get_deferred_mark(buffer)->is_lost = true;
    }
}

bool zoe_vk_must_share_timestamp(zoe_vk_buffer *buffer) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    invalidate_if_actions_are_unknown(buffer);
    if (state->has_action || state->needs_shared_timestamp) {
        return state->is_suspended || state->needs_shared_timestamp;
    }
    if (!may_resume(buffer)) {
        state->has_action = true;
        return false;
    }
    zoe_vk_mark *deferred_mark = zoe_vk_mark_shared(buffer, ZOE_VK_KIND_SHARED_TIMESTAMP, 0);
    if (deferred_mark) {
        /* Unless the buffer resumes a pass, actions that were not intercepted may lie between the
         * marks. */
        deferred_mark->is_lost =
            !buffer->device->intercepts_all || buffer->device->has_unknown_action;
        state->needs_shared_timestamp = true;
    }
    return true;
}

bool zoe_vk_confirm_shared_timestamp(const zoe_vk_buffer *buffer) {
    if (!get_deferred_mark(buffer)->is_lost) {
        return true;
    }
    if (buffer->device->intercepts_all && buffer->device->has_unknown_action) {
        zoe_vk_report_misuse(
            buffer->device, 0,
            "GPU zones at the start of a command buffer were dropped, because the program has "
            "loaded a Vulkan command that has no wrapper; update Zoetrope");
        return false;
    }
    buffer->device->has_mispredicted_resume = true;
    zoe_vk_report_misuse(buffer->device, 0,
                         "GPU zones were dropped in a command buffer that was expected to resume a "
                         "render pass; load the device's functions through zoe_vk_wrap");
    return false;
}

void zoe_vk_prepare_action(zoe_vk_buffer *buffer) {
    if (!buffer || buffer->state.has_action) {
        return;
    }
    ZOE_PRESERVE_LAST_ERROR();
    invalidate_if_actions_are_unknown(buffer);
    if (buffer->state.needs_shared_timestamp && zoe_vk_confirm_shared_timestamp(buffer)) {
        zoe_vk_write_timestamp_for_mark(buffer, 0);
    }
    buffer->state.has_action = true;
    buffer->state.needs_shared_timestamp = false;
}

static void record_suspension(zoe_vk_device *device) {
    if (!atomic_load_explicit(&device->has_suspended, memory_order_relaxed)) {
        device->has_suspended = true;
    }
}

static void resume_pass_of_earlier_buffer(zoe_vk_buffer *buffer) {
    struct zoe_vk_buffer_state *state = &buffer->state;
    record_suspension(buffer->device);
    if (state->needs_shared_timestamp) {
        get_deferred_mark(buffer)->is_lost = false;
    } else if (state->recording && state->recording->timestamp_count) {
        zoe_vk_report_misuse(
            buffer->device, 0,
            "a GPU zone wrote a timestamp before its command buffer resumed a render "
            "pass, which Vulkan forbids; move it after vkCmdBeginRendering");
    }
    state->resumes = state->has_action = true;
    state->needs_shared_timestamp = false;
    /* Queries cannot be reset between two runs inside one pass. */
    if (state->usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT) {
        state->buffer_restriction =
            "GPU zones are not timed in a command buffer that resumes a render pass and may be "
            "pending more than once; begin it without VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT";
    }
}

void zoe_vk_prepare_rendering(zoe_vk_buffer *buffer, bool resumes) {
    last_suspension.device = nullptr;
    if (resumes && !buffer->state.has_rendering) {
        resume_pass_of_earlier_buffer(buffer);
    }
    zoe_vk_prepare_action(buffer);
    buffer->state.has_rendering = true;
    buffer->state.is_suspended = false;
}

void zoe_vk_write_shared_timestamp(zoe_vk_buffer *buffer) {
    if (zoe_vk_mark_shared(buffer, ZOE_VK_KIND_SHARED_TIMESTAMP, 0)) {
        zoe_vk_write_timestamp_for_mark(buffer, buffer->state.recording->marks.count - 1);
    }
}

void zoe_vk_suspend_pass(zoe_vk_buffer *buffer) {
    zoe_vk_device *device = buffer->device;
    record_suspension(device);
    if (!device->is_layer || device->submit_site) {
        zoe_vk_write_shared_timestamp(buffer);
    }
    buffer->state.is_suspended = true;
    last_suspension.device = device;
    last_suspension.frame = zoe_frame_number();
}

bool zoe_vk_prepare_secondary(zoe_vk_buffer *primary, const zoe_vk_buffer *secondary) {
    if (secondary && secondary->state.has_rendering) {
        zoe_vk_prepare_rendering(primary, secondary->state.resumes);
        primary->state.is_suspended = secondary->state.is_suspended;
    } else if (secondary && secondary->state.needs_shared_timestamp) {
        return !zoe_vk_must_share_timestamp(primary) && zoe_vk_confirm_shared_timestamp(secondary);
    } else if (!secondary || secondary->state.has_action || !primary->device->intercepts_all) {
        zoe_vk_prepare_action(primary);
    }
    return false;
}
