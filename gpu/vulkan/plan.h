/* Builds one submission. The caller holds the queue's lock throughout. */
#ifndef ZOE_VULKAN_PLAN_H
#define ZOE_VULKAN_PLAN_H

#include "gpu/vulkan/tracker.h"

typedef struct zoe_vk_plan {
    zoe_vk_queue *queue;
    zoe_vk_submission *submission;
    zoe_site batch_site; /* of a span around each batch, or 0 */
    bool has_failed;     /* the profiler's buffers cannot be submitted */

    bool is_calibration;
    uint64_t segment;
    size_t first_run; /* of the segment */
    VkCommandBuffer profiler_commands;
    zoe_vk_range pending_reset; /* not yet recorded in `profiler_commands` */
} zoe_vk_plan;

/* An upper bound on both the slots and the runs of `buffers` command buffers in `batches`
 * batches. */
static inline size_t zoe_vk_plan_get_max_slots(size_t buffers, size_t batches) {
    return 2 * (buffers + batches);
}

/* Each of these fills the queue's slots with one batch. An untracked buffer is NULL. */
void zoe_vk_plan_batch(zoe_vk_plan *plan, zoe_vk_buffer *const *buffers, uint32_t count,
                       bool is_protected);
void zoe_vk_plan_clock_timestamp(zoe_vk_plan *plan);

bool zoe_vk_queue_is_timed(const zoe_vk_queue *queue);

#endif
