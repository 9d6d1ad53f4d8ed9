/* A scripted Vulkan driver, linked instead of the loader. Work takes effect only once its duration
 * has elapsed. It aborts on any misuse of queries, fences, passes or command buffers.
 *
 * Its queue families are graphics, compute, transfer-only, and one without timestamps. */
#ifndef ZOE_TESTS_GPU_VULKAN_FAKE_DRIVER_H
#define ZOE_TESTS_GPU_VULKAN_FAKE_DRIVER_H

#include "fixture.h"

typedef struct fake_vk_work_times {
    int64_t start_ns;
    int64_t end_ns;
} fake_vk_work_times;

typedef struct fake_vk_state {
    /* The counter at a time of zoe_now_ns; by default that time itself. */
    uint64_t (*get_ticks)(int64_t ns);
    /* Advances time while a call waits; by default it spins. */
    void (*advance_time)(int64_t ns);
    /* May modify each timestamp. `index` counts them from 0. */
    uint64_t (*modify_timestamp)(uint64_t index, uint64_t ticks);
    float period_ns;         /* 1 by default */
    uint32_t bits;           /* reported as timestampValidBits; 64 by default */
    const char *calibration; /* the extension's vendor, "EXT" or "KHR", or NULL for none */
    bool hides_cpu_clock;    /* calibration offers only the device's domain */
    int64_t calibration_error_ns;
    int64_t deviation_ns;
    int64_t latency_ns;   /* from a submit to the start of its work, on an idle queue */
    int64_t timestamp_ns; /* the duration of a timestamp command */
    bool is_lost;
    bool allows_unreset; /* a timestamp in a query that was not reset is not counted as misuse */
    bool allows_family_mismatch; /* a command buffer may go to any queue */
    bool has_sparse_family;      /* the last family is sparse-only, but has timestampValidBits */
    /* Counts down, and fails the call that decrements it to 0. Only the collector's calls count, as
     * long as the program creates no pool, buffer or fence meanwhile. */
    uint64_t calls_until_failure;

    /* Counters and captured values. */
    uint64_t timestamps;
    uint64_t wait_count; /* for fences, or for queries on the host */
    uint64_t calibration_count;
    uint64_t queries_created;
    uint64_t labels_begun, labels_ended;
    char last_label[32];
    _Atomic uint32_t last_device_mask;
    fake_vk_work_times *work_times; /* if set, filled in as each fake_vk_record_work runs */
} fake_vk_state;

extern fake_vk_state fake_vk;

/* Records work with a duration of `ns`. */
void fake_vk_record_work(VkCommandBuffer commands, int64_t ns);
/* Runs the work whose time has passed, as any call that looks at the GPU's progress does. */
void fake_vk_run_due_work(VkDevice device);

#endif
