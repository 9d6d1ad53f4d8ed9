/* The Vulkan tracker, shared by ZOE_VK, zoe_vk_wrap and the layer.
 *
 * A zone writes timestamps into the program's command buffer, and appends a begin and an end *mark*
 * to that buffer's *recording*. A submit inserts one profiler command buffer before the program's,
 * to reset the queries, and one after, to copy the results to mapped memory. When the fence of the
 * *submission* signals, its marks are replayed in execution order and become nested spans.
 *
 * Lock order: queue, buffer registry, device. */
#ifndef ZOE_VULKAN_TRACKER_H
#define ZOE_VULKAN_TRACKER_H

#include <vulkan/vk_layer.h>
#include <zoe/gpu.h>

#include "core/base/map.h"
#include "core/os/assert.h"
#include "gpu/vulkan/chain.h"
#include "gpu/vulkan/driver.h"
#include "gpu/vulkan/handle_table.h"
#include "gpu/vulkan/newer_types.h"

static constexpr uint32_t ZOE_VK_POOL_QUERIES = 4096u;
/* A program's own collector passes this name to vkGetDeviceProcAddr, which makes the layer stop
 * recording on that device. */
#define ZOE_VK_COLLECTOR_QUERY "zoeCollectorIsAttached"
/* The same from a static build, whose frame marks the layer's libzoe cannot see. */
#define ZOE_VK_COLLECTOR_QUERY_STATIC ZOE_VK_COLLECTOR_QUERY "Statically"
static constexpr uint32_t ZOE_VK_MAX_OPEN_ZONES = 256;
#define ZOE_VK_SIMULTANEOUS_TRANSFER_MESSAGE                                           \
    "GPU zones are not timed on a transfer-only queue in a command buffer begun with " \
    "VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT; remove that flag"
#define ZOE_VK_KEY(handle) ((uint64_t)(uintptr_t)(handle))

typedef struct zoe_vk_device zoe_vk_device;
typedef struct zoe_vk_queue zoe_vk_queue;
typedef struct zoe_vk_pool zoe_vk_pool;

/* An end closes the innermost zone of its own kind, since kinds need not nest in each other. */
typedef enum zoe_vk_mark_kind : uint8_t {
    ZOE_VK_KIND_ZONE,    /* the program's zones and labels */
    ZOE_VK_KIND_COMMAND, /* a render pass, a dispatch or a draw */
    ZOE_VK_KIND_SUBMIT,
    ZOE_VK_KIND_QUEUE_LABEL,
    /* The remaining kinds are single timestamps, not zones. */
    ZOE_VK_KIND_SHARED_TIMESTAMP, /* later marks reuse its time */
    ZOE_VK_KIND_CLOCK,            /* for calibration */
} zoe_vk_mark_kind;

typedef struct zoe_vk_mark {
    zoe_site site; /* 0 for an end */
    zoe_vk_mark_kind kind;
    /* The mark's time is the first of these, or with 0 the queue's previous timestamp. */
    uint8_t timestamp_count;
    bool is_lost; /* it has no timestamp, or a later run overwrites it */
} zoe_vk_mark;

/* Queries are numbered across a device's pools. A range stays inside one pool. */
typedef struct zoe_vk_range {
    uint32_t first;
    uint32_t count;
} zoe_vk_range;

typedef ZOE_ARRAY(zoe_vk_range) zoe_vk_ranges;

typedef struct zoe_vk_secondary_execution {
    struct zoe_vk_recording *recording;
    size_t first_mark;
} zoe_vk_secondary_execution;

/* The marks and queries of a command buffer, from one vkBeginCommandBuffer to the next. It outlives
 * the buffer while a submission or a primary buffer refers to it. */
typedef struct zoe_vk_recording {
    /* The next three arrays include those of the executed secondary buffers. */
    ZOE_ARRAY(zoe_vk_mark) marks;
    zoe_vk_ranges written_queries;  /* in the order of the marks */
    zoe_vk_ranges reserved_queries; /* reset before each run */
    ZOE_ARRAY(uint32_t) blocks;
    ZOE_ARRAY(zoe_vk_secondary_execution) secondaries;
    /* Maps a simultaneous-use recording to 1 + its last index in `secondaries`. */
    zoe_map latest_secondaries;
    uint32_t timestamp_count;
    uint64_t frame; /* the frame in which recording began */
    bool is_simultaneous;
    bool is_secondary;

    /* Under the device's lock. */
    uint32_t reference_count;
    bool has_run;
    uint32_t runs_in_flight;
    const zoe_vk_queue *queue;     /* of the latest run */
    uint32_t runs_on_queue;        /* in flight on `queue` */
    uint32_t overlapping_runs;     /* in flight, that may overwrite each other's timestamps */
    uint64_t segment;              /* the latest segment that ran it; see plan.c */
    struct zoe_vk_run *unread_run; /* a run whose results the host has not read yet */
    struct zoe_vk_recording *next_free;
} zoe_vk_recording;

/* Member 0 is `recording` itself, and the others are the secondary recordings that it executes. */
static inline size_t zoe_vk_count_members(const zoe_vk_recording *recording) {
    return recording->secondaries.count + 1;
}

static inline zoe_vk_recording *zoe_vk_get_member(zoe_vk_recording *recording, size_t index) {
    return index ? recording->secondaries.items[index - 1].recording : recording;
}

/* Whether another run may write the same queries, in the same batch or while this is in flight. */
static inline bool zoe_vk_may_run_repeatedly(const zoe_vk_recording *recording) {
    return recording->is_simultaneous || recording->secondaries.count;
}

/* A tracked command buffer. Vulkan's external synchronization of the handle also guards this. */
typedef struct zoe_vk_buffer {
    _Atomic(VkCommandBuffer) handle; /* NULL while in the free list */
    zoe_vk_device *device;
    zoe_vk_pool *pool;
    struct zoe_vk_buffer *previous, *next; /* in that pool */
    bool is_secondary;                     /* valid only if the allocation was intercepted */

    struct zoe_vk_buffer_state {
        zoe_vk_recording *recording; /* NULL until the first mark */
        VkCommandBufferUsageFlags usage;
        bool inherits;
        const char *buffer_restriction;   /* why the buffer allows no timestamp, or NULL */
        const char *position_restriction; /* the same for the current position */
        uint32_t view_count;              /* queries per timestamp at this position */
        uint32_t next_query;              /* the first free query of the current block */
        uint32_t end_query;               /* the end of that block */
        uint32_t fast_path_end;    /* the fast path may use queries below this; see marks.c */
        uint32_t used_block_count; /* of `recording->blocks` */
        uint32_t open_zone_count;
        /* Open zones that began where no debug label is allowed. */
        uint32_t skipped_label_count;
        uint32_t pending_end_count; /* timed open zones, each with a query reserved for its end */
        uint64_t untimed_zone_bits; /* a bit for each open zone, the innermost lowest */
        bool is_out_of_queries;
        bool resets_own_queries;
        bool has_missing_marks; /* memory ran out, so begins and ends may not pair */
        /* See suspension.c. */
        bool may_render;    /* with dynamic rendering, which alone can be suspended */
        bool has_rendering; /* it has begun dynamic rendering */
        bool resumes;       /* a pass that an earlier buffer suspended */
        bool will_suspend;
        bool is_suspended;
        bool has_action; /* it can no longer resume a pass */
        bool needs_shared_timestamp;
    } state;
    atomic_bool is_open; /* begun, and not yet submitted or executed */
} zoe_vk_buffer;

/* One execution of a recording. */
typedef struct zoe_vk_run {
    zoe_vk_recording *recording;
    enum {
        ZOE_VK_RUN_LOST,
        ZOE_VK_RUN_COPIED,
        ZOE_VK_RUN_READ_BY_HOST
    } readback;
    bool may_be_stale; /* the buffer may have been re-recorded without the tracker */
    uint64_t position; /* of the copied timestamps in the queue's ring */
    uint64_t *values;  /* timestamps read by the host */
} zoe_vk_run;

typedef struct zoe_vk_submission {
    zoe_gpu_submit submit;
    VkFence fence;
    /* False if submitting the fence failed; a later submission's fence then covers it. */
    bool has_fence;
    bool has_missing_marks;
    uint32_t ended_label_count; /* queue labels that ended after this submission */
    /* Never reallocated while in use, because `unread_run` points into it. */
    ZOE_ARRAY(zoe_vk_run) runs;
    ZOE_ARRAY(VkCommandBuffer) commands;
    size_t used_command_count;
    uint64_t ring_end;
    struct zoe_vk_submission *next;
} zoe_vk_submission;

/* A zone that a queue has begun and not ended. */
typedef struct zoe_vk_open_zone {
    enum {
        ZOE_VK_ZONE_LOST,
        ZOE_VK_ZONE_BATCHED, /* its span is in the queue's batch */
        ZOE_VK_ZONE_DETACHED /* its batch was written before it ended */
    } state;
    zoe_vk_mark_kind kind;
    uint32_t span; /* if batched */
    zoe_site site;
    uint64_t begin;        /* if detached */
    zoe_gpu_submit submit; /* if detached */
    int64_t children_ns;   /* if detached: the total of the children already written */
} zoe_vk_open_zone;

/* One command buffer of a rewritten batch. */
typedef struct zoe_vk_slot {
    VkCommandBuffer profiler_commands; /* NULL for a buffer of the program's */
    uint32_t application_index;        /* the index of that buffer in the original batch */
} zoe_vk_slot;

struct zoe_vk_queue {
    zoe_vk_device *device;
    VkQueue handle;
    uint32_t family;
    zoe_gpu_clock clock;
    bool owns_clock;

    zoe_mutex lock; /* guards the rest */
    zoe_gpu_track track;
    VkCommandPool command_pool;
    VkQueryPool sentinel_pool;          /* see plan.c */
    zoe_vk_submission *oldest, *newest; /* in flight */
    zoe_vk_submission *replayed;        /* their spans are in the batch */
    zoe_vk_submission *free_submissions;

    /* A ring buffer in mapped memory that receives the timestamps. `ring_head` and `ring_tail` only
     * increase. */
    VkBuffer ring_buffer;
    VkDeviceMemory ring_memory;
    uint64_t *ring;
    uint64_t ring_head, ring_tail;

    ZOE_ARRAY(zoe_site) labels; /* begun on the queue, and waiting for its next submit */
    uint64_t last_ticks;        /* of the latest mark that was replayed */
    bool has_last_ticks;
    /* Marks were lost, so an unpaired mark is not reported as misuse. */
    bool has_unpaired_marks;
    bool has_skipped_marks;                 /* a submit reached the driver untracked */
    ZOE_ARRAY(zoe_vk_open_zone) open_zones; /* capacity ZOE_VK_MAX_OPEN_ZONES */
    ZOE_ARRAY(zoe_gpu_span) batch;
    int64_t batch_start_ns;
    int64_t completed_ns; /* when the latest submission was found complete */

    /* Scratch arrays for rewriting a submit. */
    ZOE_ARRAY(zoe_vk_buffer *) buffers;
    ZOE_ARRAY(zoe_vk_slot) slots;
    ZOE_ARRAY(VkSubmitInfo) batches;
    ZOE_ARRAY(VkSubmitInfo2) batches2;
    ZOE_ARRAY(VkCommandBuffer) handles;
    ZOE_ARRAY(VkCommandBufferSubmitInfo) infos;
    ZOE_ARRAY(uint32_t) device_masks;
};

struct zoe_vk_device {
    zoe_vk_driver driver;
    VkDevice handle;
    PFN_vkSetDeviceLoaderData set_loader_data; /* only in the layer */
    bool is_layer;
    ZOE_ARRAY(zoe_vk_queue) queues;
    uint32_t ordinal;
    uint32_t max_queries;
    uint32_t queries_per_block; /* a power of two */
    uint32_t ring_size;         /* a power of two, in timestamps */
    VkQueryPool *query_pools;

    _Atomic zoe_site submit_site; /* of a span around each batch, or 0 for none */
    atomic_bool is_lost;
    atomic_bool is_exiting;
    atomic_bool intercepts_all; /* the layer or zoe_vk_wrap intercepts every call */
    atomic_bool intercepts_destroy;
    atomic_bool intercepts_passes;
    atomic_bool intercepts_submits;
    atomic_bool intercepts_executes;
    atomic_bool has_unknown_action; /* the program loaded an action that has no wrapper */
    atomic_bool has_suspended;
    atomic_bool has_mispredicted_resume; /* a buffer was wrongly expected to resume a pass */

    zoe_map command_pools; /* under the registry's lock */

    zoe_mutex lock; /* guards the rest */
    uint32_t created_query_count;
    ZOE_ARRAY(uint32_t) free_blocks; /* each by its first query */
    zoe_vk_recording *free_recordings;
    zoe_map pass_view_counts;
    uint64_t segment_count;
    uint32_t unsubmitted_count, unexecuted_count; /* recordings that were discarded without a run */
};

/* ---- device.c ---- */

/* The entry points of the driver, or of the next layer. */
typedef struct zoe_vk_dispatch {
    zoe_vk_instance_functions instance;
    PFN_vkGetDeviceProcAddr get_device_proc_addr;
    PFN_vkSetDeviceLoaderData set_loader_data;
    bool is_layer;
} zoe_vk_dispatch;

zoe_status zoe_vk_attach_with_dispatch(const zoe_vk_desc *desc, const zoe_vk_dispatch *dispatch,
                                       const VkDeviceCreateInfo *info, VkDevice handle);
/* `handle` is any dispatchable handle of the device. Returns NULL unless the device is attached. */
zoe_vk_device *zoe_vk_find_device(const void *handle);
zoe_vk_queue *zoe_vk_find_queue(VkQueue handle);
/* Emits a diagnostic, except in the layer, whose program makes no profiler calls. */
void zoe_vk_report_misuse(const zoe_vk_device *device, zoe_site site, const char *text);
/* Returns whether `result` is VK_SUCCESS. Sets `device->is_lost` on VK_ERROR_DEVICE_LOST. */
bool zoe_vk_check_result(zoe_vk_device *device, VkResult result);

/* ---- queries.c ---- */

/* Adds at least one block of queries to `recording`. Returns false at `max_queries`. */
[[nodiscard]] bool zoe_vk_acquire_query_blocks(zoe_vk_device *device, zoe_vk_recording *recording);
static inline bool zoe_vk_ranges_are_adjacent(zoe_vk_range lower, zoe_vk_range upper) {
    return lower.first + lower.count == upper.first && upper.first % ZOE_VK_POOL_QUERIES;
}
/* `ranges` must have capacity for one more item. */
static inline void zoe_vk_ranges_add(zoe_vk_ranges *ranges, zoe_vk_range range) {
    size_t count = ranges->count;
    if (count && zoe_vk_ranges_are_adjacent(ranges->items[count - 1], range)) {
        ranges->items[count - 1].count += range.count;
    } else {
        ZOE_ASSERT(count < ranges->capacity);
        ranges->items[ranges->count++] = range;
    }
}
/* Resets on the host if `commands` is NULL. */
void zoe_vk_reset_queries(const zoe_vk_device *device, VkCommandBuffer commands,
                          const zoe_vk_ranges *ranges);
/* Returns a recording with one reference, or NULL if memory runs out. */
[[nodiscard]] zoe_vk_recording *zoe_vk_recording_create(zoe_vk_device *device);
/* The caller holds the device's lock. */
void zoe_vk_recording_release(zoe_vk_device *device, zoe_vk_recording *recording);
uint64_t zoe_vk_count_zones(const zoe_vk_recording *recording);
/* Reports the missing ZOE_VK call if at least `min_count` recordings were discarded without a
 * run. */
void zoe_vk_check_unsubmitted(zoe_vk_device *device, uint32_t min_count);
void zoe_vk_queries_destroy(zoe_vk_device *device);

/* ---- buffers.c ---- */

static constexpr uint32_t ZOE_VK_CACHE_BITS = 15;
extern _Atomic(zoe_vk_buffer *) zoe_vk_buffer_cache[1 << ZOE_VK_CACHE_BITS];

static inline _Atomic(zoe_vk_buffer *) *zoe_vk_get_cache_slot(VkCommandBuffer handle) {
    return &zoe_vk_buffer_cache[ZOE_VK_KEY(handle) * 0x9e3779b97f4a7c15u >>
                                (64 - ZOE_VK_CACHE_BITS)];
}

zoe_vk_buffer *zoe_vk_find_registered_buffer(VkCommandBuffer handle);

/* The cached buffer may belong to another thread or be free, but its memory is never deallocated,
 * so reading its `handle` is safe. */
static inline zoe_vk_buffer *zoe_vk_find_cached_buffer(VkCommandBuffer handle) {
    zoe_vk_buffer *cached =
        atomic_load_explicit(zoe_vk_get_cache_slot(handle), memory_order_acquire);
    return cached && handle && atomic_load_explicit(&cached->handle, memory_order_acquire) == handle
               ? cached
               : nullptr;
}

/* NULL for a buffer that is not tracked. */
static inline zoe_vk_buffer *zoe_vk_find_buffer(VkCommandBuffer handle) {
    zoe_vk_buffer *cached = zoe_vk_find_cached_buffer(handle);
    return cached ? cached : zoe_vk_find_registered_buffer(handle);
}

/* Closes `buffer` for recording, and releases its recording if it is for one-time submit. */
void zoe_vk_buffer_set_submitted(zoe_vk_buffer *buffer);
void zoe_vk_buffers_remove_device(zoe_vk_device *device);

/* ---- marks.c ---- */

/* Returns the buffer if it is being recorded, or NULL. The caller may change its state, so this
 * disables the fast path until the next zone. */
static inline zoe_vk_buffer *zoe_vk_find_open_buffer(VkCommandBuffer handle) {
    zoe_vk_buffer *buffer = zoe_vk_find_buffer(handle);
    if (!buffer || !atomic_load_explicit(&buffer->is_open, memory_order_relaxed)) {
        return nullptr;
    }
    buffer->state.fast_path_end = 0;
    return buffer;
}

/* Returns the buffer's recording, with capacity for one more mark and its timestamps, or NULL. */
zoe_vk_recording *zoe_vk_reserve_mark(zoe_vk_buffer *buffer);
void zoe_vk_mark_begin(zoe_vk_buffer *buffer, zoe_vk_mark_kind kind, zoe_site site);
void zoe_vk_mark_end(zoe_vk_buffer *buffer, zoe_vk_mark_kind kind);
/* Begins a zone of the program's, or ends one if `site` is 0. It is valid at any position in the
 * buffer. */
void zoe_vk_mark_zone(zoe_vk_buffer *buffer, zoe_site site);
/* Appends a mark that writes no timestamp and shares the previous one. NULL if memory runs out. */
zoe_vk_mark *zoe_vk_mark_shared(zoe_vk_buffer *buffer, zoe_vk_mark_kind kind, zoe_site site);
/* Writes the timestamp of the shared mark at `index`. No later mark may have a timestamp. */
void zoe_vk_write_timestamp_for_mark(zoe_vk_buffer *buffer, size_t index);

/* ---- suspension.c: call each before the driver gets the command ---- */

/* Whether a zone that begins or ends at this position must share an earlier mark's timestamp. */
bool zoe_vk_must_share_timestamp(zoe_vk_buffer *buffer);
/* For an action command; see actions.h. `buffer` may be NULL. */
void zoe_vk_prepare_action(zoe_vk_buffer *buffer);
void zoe_vk_prepare_rendering(zoe_vk_buffer *buffer, bool resumes);
/* Returns whether `primary` must write a shared timestamp before executing `secondary`, which is
 * NULL if it is not tracked. */
bool zoe_vk_prepare_secondary(zoe_vk_buffer *primary, const zoe_vk_buffer *secondary);
void zoe_vk_suspend_pass(zoe_vk_buffer *buffer);
void zoe_vk_write_shared_timestamp(zoe_vk_buffer *buffer);
/* For a buffer that has a deferred timestamp and resumes no pass: returns whether writing it now
 * gives the correct time, and reports the loss if not. */
bool zoe_vk_confirm_shared_timestamp(const zoe_vk_buffer *buffer);

/* ---- passes.c ---- */

/* The number of queries per timestamp outside any intercepted render pass. */
uint32_t zoe_vk_get_default_view_count(const zoe_vk_device *device);
/* For a secondary buffer that continues a render pass. `inheritance` may be NULL. */
uint32_t zoe_vk_get_inherited_view_count(zoe_vk_device *device,
                                         const VkCommandBufferInheritanceInfo *inheritance);
/* Returns why such a secondary buffer allows no timestamp, or NULL. */
const char *zoe_vk_get_timestamp_restriction(const VkCommandBufferInheritanceInfo *inheritance);
/* Whether `buffer` is in a subpass that allows no command but vkCmdExecuteCommands. */
bool zoe_vk_allows_only_secondaries(const zoe_vk_buffer *buffer);

/* ---- submissions.c: the caller holds the queue's lock ---- */

/* Returns a submission with capacity for `runs` runs, or NULL. */
[[nodiscard]] zoe_vk_submission *zoe_vk_submission_create(zoe_vk_queue *queue, size_t runs);
/* Begins the submission's next profiler command buffer. Returns NULL on failure. */
VkCommandBuffer zoe_vk_submission_begin_commands(zoe_vk_queue *queue,
                                                 zoe_vk_submission *submission);
/* Releases the submission's recordings. The GPU must have finished running them. */
void zoe_vk_submission_release(zoe_vk_queue *queue, zoe_vk_submission *submission);
/* Counts the submission's zones as lost, and ends its zoe_gpu_submit. */
void zoe_vk_submission_count_lost(zoe_vk_queue *queue, zoe_vk_submission *submission,
                                  zoe_gpu_lost reason);
/* Reserves `timestamp_count` entries at `*position`. False if the ring is full or cannot be
 * created. */
[[nodiscard]] bool zoe_vk_ring_reserve(zoe_vk_queue *queue, uint32_t timestamp_count,
                                       uint64_t *position);
/* Reads the timestamps of `run` if they are still unread. The caller holds the device's lock. */
void zoe_vk_read_on_host(zoe_vk_device *device, zoe_vk_run *run);
/* Destroys the queue's Vulkan objects. With `is_device_destroyed`, it only frees host memory. */
void zoe_vk_queue_destroy(zoe_vk_queue *queue, bool is_device_destroyed);

/* ---- submit.c ---- */

/* Submits a single timestamp, whose result becomes a clock pair. */
bool zoe_vk_submit_clock_timestamp(zoe_vk_queue *queue);
/* Begins a zone around the queue's next submits, or ends one if `site` is 0. It submits nothing. */
void zoe_vk_label_queue(zoe_vk_queue *queue, zoe_site site);

/* ---- results.c ---- */

/* These write the spans of completed submissions. For the first, the caller holds the queue's lock.
 * The second skips queues that are locked. */
void zoe_vk_collect_queue(zoe_vk_queue *queue);
void zoe_vk_collect_device(zoe_vk_device *device);
/* Waits for the queue's submissions until `deadline_ns`, and collects them. Returns whether all
 * completed. */
bool zoe_vk_wait_for_queue(zoe_vk_queue *queue, int64_t deadline_ns);
/* Writes the batch, and counts every open or in-flight zone as unfinished, without calling the
 * driver. Returns whether any submission was in flight. */
bool zoe_vk_discard_pending_spans(zoe_vk_queue *queue);
/* Ends the innermost label of a queue that has nothing in flight. */
void zoe_vk_end_queue_label(zoe_vk_queue *queue);
/* Reports the zones that are still open on an idle queue. */
void zoe_vk_report_open_zones(const zoe_vk_queue *queue);

/* ---- clocks.c ---- */

void zoe_vk_clocks_create(zoe_vk_device *device);
/* Reads a clock pair, if one is due and the driver can give it. */
void zoe_vk_calibrate_clock(zoe_vk_queue *queue);

/* ---- The handlers of the ZOE_VK calls, defined in the files above ---- */

#define ZOE_VK_DECLARE_RESULT(name, arguments, ...) \
    VkResult zoe_on_##name(PFN_##name real, __VA_ARGS__);
#define ZOE_VK_DECLARE_VOID(name, arguments, ...) void zoe_on_##name(PFN_##name real, __VA_ARGS__);
ZOE_DETAIL_VK_CALLS(ZOE_VK_DECLARE_RESULT, ZOE_VK_DECLARE_VOID)

/* Calls that the oldest supported headers lack, so only wrappers intercept them. */
/* clang-format off */
#define ZOE_VK_NEWER_CALLS(X) \
    X(vkCmdEndRendering2, (commands, info), \
        VkCommandBuffer commands, const VkRenderingEndInfoKHR *info) \
    X(vkCmdBeginPerTileExecutionQCOM, (commands, info), \
        VkCommandBuffer commands, const VkPerTileBeginInfoQCOM *info) \
    X(vkCmdEndPerTileExecutionQCOM, (commands, info), \
        VkCommandBuffer commands, const VkPerTileEndInfoQCOM *info)
/* clang-format on */
#define ZOE_VK_DECLARE_NEWER(name, arguments, ...) \
    ZOE_VK_DECLARE_PFN(void, name, __VA_ARGS__) ZOE_VK_DECLARE_VOID(name, arguments, __VA_ARGS__)
ZOE_VK_NEWER_CALLS(ZOE_VK_DECLARE_NEWER)
ZOE_VK_DECLARE_PFN(void, vkCmdEndRendering2EXT, VkCommandBuffer, const VkRenderingEndInfoKHR *)

/* ---- wrap.c ---- */

typedef struct zoe_vk_hook {
    const char *name;
    PFN_vkVoidFunction function;
} zoe_vk_hook;

/* The hook for a function or its KHR or EXT form, or NULL. */
const zoe_vk_hook *zoe_vk_find_hook(const zoe_vk_hook *hooks, size_t count, const char *name);
/* Call it when `device` is being destroyed. */
void zoe_vk_remove_real_functions(VkDevice device);
/* Returns the result of `real`, or a wrapper of it if the tracker intercepts `name`. */
PFN_vkVoidFunction zoe_vk_get_wrapped_function(PFN_vkGetDeviceProcAddr real, VkDevice device,
                                               const char *name);
PFN_vkVoidFunction zoe_vk_get_real_action(VkCommandBuffer commands, size_t index);

#endif
