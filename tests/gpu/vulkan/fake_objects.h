/* The fake driver's objects. */
#ifndef ZOE_TESTS_GPU_VULKAN_FAKE_OBJECTS_H
#define ZOE_TESTS_GPU_VULKAN_FAKE_OBJECTS_H

#include <stdatomic.h>

#include "fake_driver.h"

enum {
    FAKE_TRANSFER_FAMILY = 2,
    FAKE_UNTIMED_FAMILY = 3
};

typedef struct fake_command {
    enum {
        FAKE_WORK,
        FAKE_TIMESTAMP,
        FAKE_RESET,
        FAKE_COPY,
        FAKE_HOST_BARRIER,
        FAKE_BEGIN_PASS,
        FAKE_END_PASS,
        FAKE_EXECUTE
    } kind;
    uint32_t first, count; /* queries; or a pass's view mask, as `count` */
    uint32_t flags;
    int64_t ns;
    VkQueryPool pool;
    void *target; /* of a copy; or the buffer that is executed */
} fake_command;

/* Dispatchable objects start with their device, as a loader's do with its table. */
struct VkCommandBuffer_T {
    VkDevice device;
    VkCommandPool pool;
    VkCommandBuffer next; /* in that pool */
    VkCommandBufferUsageFlags usage;
    bool is_open;
    bool is_per_tile;
    atomic_int pending;
    fake_command *commands;
    size_t count, capacity;
};

struct VkCommandPool_T {
    uint32_t family;
    bool belongs_to_collector;
    VkCommandBuffer first;
};

typedef struct fake_batch {
    int64_t start_ns, end_ns;
    VkFence fence;
    struct fake_batch *next;
    uint32_t count;
    VkCommandBuffer buffers[];
} fake_batch;

struct VkQueue_T {
    VkDevice device;
    uint32_t family;
    int64_t idle_ns;
    fake_batch *first, *last;
};

struct VkDevice_T {
    VkDevice self;
    struct VkQueue_T queues[FIXTURE_MAX_QUEUES];
    bool has_host_reset;
    bool has_calibration;
    atomic_int objects;
};

struct VkFence_T {
    bool is_pending, is_signalled;
};

typedef struct fake_query {
    enum {
        FAKE_NEW,
        FAKE_EMPTY,
        FAKE_WRITTEN
    } state;
    int pending_writes;
    uint64_t ticks;
} fake_query;

struct VkQueryPool_T {
    uint32_t count;
    fake_query queries[];
};

struct VkRenderPass_T {
    uint32_t view_mask;
};

struct VkBuffer_T {
    VkDeviceSize size;
    char *memory;
};

#define FAKE_REQUIRE(rule) ((rule) ? (void)0 : fake_vk_report_violation(#rule, __func__))
[[noreturn]] void fake_vk_report_violation(const char *rule, const char *function);
/* Returns zeroed memory, and is exempt from injected malloc failures. */
void *fake_vk_allocate(size_t size);
bool fake_vk_should_fail(void);
uint64_t fake_vk_get_ticks(int64_t ns);
void fake_vk_advance_time(int64_t ns);

#endif
