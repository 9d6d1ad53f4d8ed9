/* Clock pairs for the shared clock model. */
#include "core/os/clock.h"
#include "gpu/vulkan/tracker.h"

static constexpr int MAX_READS_PER_PAIR = 3;
static constexpr int64_t TARGET_PAIR_WIDTH_NS = 4000;
static constexpr int INITIAL_TIMESTAMP_COUNT = 8;

typedef struct clock_pair {
    uint64_t ticks;
    int64_t earliest_ns;
    int64_t latest_ns;
} clock_pair;

static bool read_pair(zoe_vk_device *device, clock_pair *pair) {
    static const VkCalibratedTimestampInfoEXT domains[] = {
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, nullptr, VK_TIME_DOMAIN_DEVICE_EXT},
        {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, nullptr,
         VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT},
    };
    const zoe_vk_driver *driver = &device->driver;
    uint64_t values[2] = {0};
    uint64_t deviation = 0;
    int64_t start_ns = zoe_now_ns();
    if (!zoe_vk_check_result(
            device, driver->GetCalibratedTimestamps(device->handle, driver->reads_cpu_clock ? 2 : 1,
                                                    domains, values, &deviation))) {
        return false;
    }
    *pair = (clock_pair){values[0], start_ns, zoe_now_ns()};
    if (driver->reads_cpu_clock && deviation < ZOE_NS_PER_S && values[1] < INT64_MAX / 2) {
        pair->earliest_ns = (int64_t)values[1] - (int64_t)deviation;
        pair->latest_ns = (int64_t)values[1] + (int64_t)deviation;
    }
    return true;
}

void zoe_vk_calibrate_clock(zoe_vk_queue *queue) {
    if (!queue->clock || !queue->device->driver.GetCalibratedTimestamps ||
        !zoe_gpu_clock_due(queue->clock)) {
        return;
    }
    clock_pair best = {0};
    int64_t width_ns = INT64_MAX;
    clock_pair pair;
    for (int i = 0; i < MAX_READS_PER_PAIR && width_ns > TARGET_PAIR_WIDTH_NS; i++) {
        if (read_pair(queue->device, &pair) && pair.latest_ns - pair.earliest_ns < width_ns) {
            best = pair;
            width_ns = pair.latest_ns - pair.earliest_ns;
        }
    }
    if (width_ns != INT64_MAX) {
        zoe_gpu_clock_pair(queue->clock, best.ticks, best.earliest_ns, best.latest_ns);
    }
}

/* Without calibrated timestamps, a timestamp's CPU time is bounded by its submit and its fence. */
static void calibrate_by_submits(zoe_vk_queue *queue, int64_t deadline_ns) {
    bool ok = true;
    for (int i = 0; ok && i < INITIAL_TIMESTAMP_COUNT && zoe_vk_submit_clock_timestamp(queue);
         i++) {
        zoe_mutex_lock(&queue->lock);
        ok = zoe_vk_wait_for_queue(queue, deadline_ns);
        zoe_mutex_unlock(&queue->lock);
    }
}

void zoe_vk_clocks_create(zoe_vk_device *device) {
    const zoe_vk_driver *driver = &device->driver;
    for (size_t i = 0; i < device->queues.count; i++) {
        zoe_vk_queue *queue = &device->queues.items[i];
        uint32_t bits = driver->families[queue->family].timestampValidBits;
        /* Only the calibration extension guarantees that a device's queues share a counter. */
        for (size_t k = 0; driver->GetCalibratedTimestamps && k < i; k++) {
            if (driver->families[device->queues.items[k].family].timestampValidBits == bits) {
                queue->clock = device->queues.items[k].clock;
            }
        }
        if (bits && !queue->clock) {
            queue->clock = zoe_gpu_clock_create(driver->properties.limits.timestampPeriod, bits);
            queue->owns_clock = true;
        }
    }
    int64_t deadline_ns = zoe_now_ns() + ZOE_NS_PER_S;
    for (size_t i = 0; device->max_queries && i < device->queues.count; i++) {
        if (driver->GetCalibratedTimestamps) {
            zoe_vk_calibrate_clock(&device->queues.items[i]);
        } else {
            calibrate_by_submits(&device->queues.items[i], deadline_ns);
        }
    }
}
