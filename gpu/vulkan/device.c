/* Attaching to a device, and detaching from it. */
#include <stdio.h>
#include <string.h>

#include "core/base/allocator.h"
#include "core/client/emit.h"
#include "core/os/clock.h"
#include "core/os/log.h"
#include "gpu/vulkan/tracker.h"

/* Queries are created on demand, whereas a queue's ring is allocated at its full size. */
static constexpr uint32_t DEFAULT_MAX_QUERIES = 1u << 21;
static constexpr uint32_t DEFAULT_RING_SIZE = 1u << 18;
static constexpr uint32_t MAX_QUERIES_LIMIT = 1u << 24;
static constexpr uint32_t MIN_RING_SIZE = 4096u;
/* The profiler's fence is submitted after the program's, so it may signal later even on an idle
 * device. */
static constexpr int64_t TEARDOWN_TIMEOUT_NS = ZOE_NS_PER_S;

static zoe_vk_handle_table devices;
/* A bit for each attached device, so that a device that replaces a lost one gets the same
 * tracks. */
static _Atomic uint64_t used_ordinals;

zoe_vk_device *zoe_vk_find_device(const void *handle) {
    return zoe_vk_handle_table_get(&devices, handle);
}

zoe_vk_queue *zoe_vk_find_queue(VkQueue handle) {
    zoe_vk_device *device = zoe_vk_find_device(handle);
    for (size_t i = 0; device && i < device->queues.count; i++) {
        if (device->queues.items[i].handle == handle) {
            return &device->queues.items[i];
        }
    }
    return nullptr;
}

void zoe_vk_report_misuse(const zoe_vk_device *device, zoe_site site, const char *text) {
    if (!device || !device->is_layer) {
        zoe_gpu_mistake(site, text, ZOE_STRLEN);
    }
}

bool zoe_vk_check_result(zoe_vk_device *device, VkResult result) {
    if (result == VK_ERROR_DEVICE_LOST) {
        device->is_lost = true;
    }
    return result == VK_SUCCESS;
}

static uint32_t acquire_ordinal(void) {
    uint32_t ordinal = 0;
    while (ordinal < 63 &&
           (atomic_fetch_or(&used_ordinals, UINT64_C(1) << ordinal) >> ordinal & 1)) {
        ordinal++;
    }
    return ordinal;
}

static void name_track(zoe_vk_queue *queue, const char *name, size_t length) {
    queue->track = zoe_gpu_track_create(&(zoe_gpu_track_desc){
        name, length, "Vulkan", ZOE_STRLEN, queue->device->driver.properties.deviceName, ZOE_STRLEN,
        queue->device->ordinal});
}

static const char *get_queue_kind(const zoe_vk_queue *queue) {
    VkQueueFlags flags = queue->device->driver.families[queue->family].queueFlags;
    return flags & VK_QUEUE_GRAPHICS_BIT   ? "graphics"
           : flags & VK_QUEUE_COMPUTE_BIT  ? "compute"
           : flags & VK_QUEUE_TRANSFER_BIT ? "transfer"
                                           : "queue";
}

static void name_queues(zoe_vk_device *device) {
    for (size_t i = 0; i < device->queues.count; i++) {
        const char *kind = get_queue_kind(&device->queues.items[i]);
        size_t index = 0;
        size_t same_kind_count = 0;
        for (size_t k = 0; k < device->queues.count; k++) {
            bool is_same_kind = strcmp(kind, get_queue_kind(&device->queues.items[k])) == 0;
            same_kind_count += is_same_kind;
            index += is_same_kind && k < i;
        }
        char indexed_name[32];
        snprintf(indexed_name, sizeof indexed_name, "%s %zu", kind, index);
        name_track(&device->queues.items[i], same_kind_count > 1 ? indexed_name : kind, ZOE_STRLEN);
    }
}

static bool find_queues(zoe_vk_device *device, const VkDeviceCreateInfo *info) {
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        const VkDeviceQueueCreateInfo *group = &info->pQueueCreateInfos[i];
        uint32_t family = group->queueFamilyIndex;
        for (uint32_t k = 0; family < ZOE_VK_MAX_FAMILIES && k < group->queueCount; k++) {
            VkQueue handle = nullptr;
            if (!group->flags) {
                device->driver.GetDeviceQueue(device->handle, family, k, &handle);
            } else if (device->driver.GetDeviceQueue2) {
                VkDeviceQueueInfo2 requested = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, nullptr,
                                                group->flags, family, k};
                device->driver.GetDeviceQueue2(device->handle, &requested, &handle);
            }
            if (!handle ||
                (device->set_loader_data && device->set_loader_data(device->handle, handle)) ||
                !zoe_array_push(&device->queues, (zoe_vk_queue){device, handle, family}) ||
                !zoe_array_reserve(&device->queues.items[device->queues.count - 1].open_zones,
                                   ZOE_VK_MAX_OPEN_ZONES)) {
                return false;
            }
        }
    }
    return true;
}

static bool set_query_limits(zoe_vk_device *device, uint32_t max_queries) {
    uint32_t in_flight = max_queries ? ZOE_MIN(max_queries, MAX_QUERIES_LIMIT) : DEFAULT_RING_SIZE;
    max_queries = max_queries ? in_flight : DEFAULT_MAX_QUERIES;
    /* A small `max_queries` gets small blocks, so that several buffers can share it, but a block
     * must hold the queries of one multiview timestamp. */
    uint32_t requested = device->driver.multiview ? max_queries : max_queries / 16;
    device->queries_per_block = ZOE_VK_MAX_VIEWS;
    while (device->queries_per_block > 2 && device->queries_per_block > requested) {
        device->queries_per_block /= 2;
    }
    device->max_queries = max_queries - max_queries % device->queries_per_block;
    device->ring_size = MIN_RING_SIZE;
    while (device->ring_size < in_flight) {
        device->ring_size *= 2;
    }
    device->query_pools =
        zoe_allocate_zeroed(max_queries / ZOE_VK_POOL_QUERIES + 1, sizeof(VkQueryPool));
    return device->query_pools;
}

/* Returns NULL if the device can be timed. */
static const char *get_unsupported_reason(const zoe_vk_device *device,
                                          const VkDeviceCreateInfo *info) {
    const VkDeviceGroupDeviceCreateInfo *group =
        zoe_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    if (group && group->physicalDeviceCount > 1) {
        return "it is a group of several GPUs";
    }
    for (size_t i = 0; i < device->queues.count; i++) {
        if (device->driver.families[device->queues.items[i].family].timestampValidBits) {
            return nullptr;
        }
    }
    return "none of its queues has timestamps";
}

/* Collects the submissions in flight at exit. The profiler itself stops later, after drivers and
 * layers have destroyed their static objects. */
static void collect_at_exit(void) {
    int64_t deadline_ns = zoe_now_ns() + TEARDOWN_TIMEOUT_NS;
    zoe_mutex_lock(&devices.write_lock);
    for (zoe_vk_handle_entry *entry = devices.first; entry; entry = entry->next) {
        zoe_vk_device *device = entry->value;
        if (!device || !device->intercepts_destroy || atomic_exchange(&device->is_exiting, true)) {
            continue;
        }
        for (size_t i = 0; i < device->queues.count; i++) {
            if (zoe_mutex_try_lock(&device->queues.items[i].lock)) {
                zoe_vk_wait_for_queue(&device->queues.items[i], deadline_ns);
                zoe_mutex_unlock(&device->queues.items[i].lock);
            }
        }
    }
    zoe_mutex_unlock(&devices.write_lock);
}

/* A driver does not survive a fork, and the work in flight is the parent's to report. */
static void disable_devices_in_child(void) {
    devices.write_lock = (zoe_mutex){0};
    for (zoe_vk_handle_entry *entry = devices.first; entry; entry = entry->next) {
        zoe_vk_device *device = entry->value;
        if (device) {
            device->is_lost = device->is_exiting = true;
        }
    }
}

/* Runs in zoe_stop. Unless vkDestroyDevice is intercepted, the device may already be destroyed, so
 * the driver must not be called. */
static void flush_device(void *user) {
    zoe_vk_device *device = user;
    int64_t deadline_ns = zoe_now_ns() + TEARDOWN_TIMEOUT_NS;
    bool in_flight = false;
    for (size_t i = 0; i < device->queues.count; i++) {
        zoe_vk_queue *queue = &device->queues.items[i];
        if (zoe_mutex_try_lock(&queue->lock)) {
            if (device->intercepts_destroy && !device->is_exiting) {
                zoe_vk_wait_for_queue(queue, deadline_ns);
            }
            in_flight |= zoe_vk_discard_pending_spans(queue);
            zoe_mutex_unlock(&queue->lock);
        }
    }
    if (in_flight && !device->intercepts_destroy) {
        zoe_vk_report_misuse(
            device, 0,
            "the recording ended before the last GPU zones were read; first call "
            "ZOE_VK(vkDestroyDevice, ...), or vkDeviceWaitIdle and zoe_vk_collect");
    }
}

static void destroy_tracker(zoe_vk_device *device, bool is_device_destroyed) {
    zoe_gpu_flush_remove(flush_device, device);
    int64_t deadline_ns = zoe_now_ns() + TEARDOWN_TIMEOUT_NS;
    for (size_t i = 0; i < device->queues.count; i++) {
        zoe_vk_queue *queue = &device->queues.items[i];
        if (!is_device_destroyed) {
            zoe_vk_wait_for_queue(queue, deadline_ns);
        }
        zoe_vk_report_open_zones(queue);
        zoe_vk_discard_pending_spans(queue);
    }
    for (size_t i = 0; i < device->queues.count; i++) {
        zoe_vk_queue_destroy(&device->queues.items[i], is_device_destroyed);
    }
    zoe_vk_buffers_remove_device(device);
    zoe_vk_check_unsubmitted(device, 1);
    if (is_device_destroyed) {
        device->created_query_count = 0;
    }
    zoe_vk_queries_destroy(device);
    atomic_fetch_and(&used_ordinals, ~(UINT64_C(1) << device->ordinal));
    zoe_array_free(&device->queues);
    zoe_map_free(&device->pass_view_counts);
    zoe_deallocate(device);
}

zoe_status zoe_vk_attach_with_dispatch(const zoe_vk_desc *desc, const zoe_vk_dispatch *dispatch,
                                       const VkDeviceCreateInfo *info, VkDevice handle) {
    zoe_vk_device *previous = zoe_vk_handle_table_remove(&devices, handle);
    if (previous) {
        zoe_vk_report_misuse(previous, 0,
                             "a Vulkan device was attached twice, or its vkDestroyDevice was not "
                             "intercepted; destroy it with ZOE_VK(vkDestroyDevice, ...)");
        destroy_tracker(previous, true);
    }
    zoe_vk_device *device = zoe_allocate_zeroed(1, sizeof *device);
    if (!device) {
        zoe_log("cannot attach to the Vulkan device: out of memory");
        return ZOE_ERROR_SYSTEM;
    }
    if (!dispatch->get_device_proc_addr ||
        !zoe_vk_driver_load(&device->driver, desc, &dispatch->instance,
                            dispatch->get_device_proc_addr, info, handle)) {
        zoe_log("get_instance_proc_addr in zoe_vk_desc does not return Vulkan's device functions; "
                "pass the loader's vkGetInstanceProcAddr and the device's own instance");
        zoe_deallocate(device);
        return ZOE_ERROR_ARGUMENT;
    }
    device->handle = handle;
    device->set_loader_data = dispatch->set_loader_data;
    device->intercepts_all = device->intercepts_destroy = device->is_layer = dispatch->is_layer;
    device->ordinal = acquire_ordinal();
    if (!set_query_limits(device, desc->max_queries) || !find_queues(device, info) ||
        !zoe_vk_handle_table_add(&devices, handle, device)) {
        zoe_log("cannot attach to the Vulkan device: out of memory, or the VkDeviceCreateInfo is "
                "not the one that created the device");
        destroy_tracker(device, true);
        return ZOE_ERROR_SYSTEM;
    }
    if (desc->debug_labels && !device->driver.CmdBeginLabel) {
        zoe_log("debug_labels has no effect; enable VK_EXT_debug_utils in the instance");
    }
    /* An unsupported device stays attached, so that its zones are counted as dropped. */
    const char *unsupported = get_unsupported_reason(device, info);
    if (unsupported) {
        zoe_log("GPU zones are not timed on %s, because %s", device->driver.properties.deviceName,
                unsupported);
        device->max_queries = 0;
    }
    name_queues(device);
    zoe_vk_clocks_create(device);
    zoe_gpu_flush_add(flush_device, device);
    zoe_add_fork_callback(disable_devices_in_child);
    /* Registered for each device, so that it runs before the exit handlers of a driver that was
     * loaded since. */
    atexit(collect_at_exit);
    return unsupported ? ZOE_ERROR_UNSUPPORTED : ZOE_OK;
}

static bool validate_arguments(const zoe_vk_desc *desc, const VkDeviceCreateInfo *info,
                               const void *device) {
    if (desc && desc->get_instance_proc_addr && desc->instance && desc->physical_device && info &&
        device) {
        return true;
    }
    zoe_log("the Vulkan collector needs a zoe_vk_desc with get_instance_proc_addr, instance and "
            "physical_device, and a device with its VkDeviceCreateInfo");
    return false;
}

zoe_status zoe_vk_attach(const zoe_vk_desc *desc, const VkDeviceCreateInfo *info, VkDevice device) {
    if (!validate_arguments(desc, info, device)) {
        return ZOE_ERROR_ARGUMENT;
    }
    zoe_vk_dispatch dispatch = {zoe_vk_load_instance_functions(desc),
                                ZOE_VK_INSTANCE_FUNCTION(desc, GetDeviceProcAddr)};
    if (dispatch.get_device_proc_addr) {
#if defined(ZOE_BUILDING_STATIC)
        dispatch.get_device_proc_addr(device, ZOE_VK_COLLECTOR_QUERY_STATIC);
#else
        dispatch.get_device_proc_addr(device, ZOE_VK_COLLECTOR_QUERY);
#endif
    }
    return zoe_vk_attach_with_dispatch(desc, &dispatch, info, device);
}

static void attach_created_device(void *desc, const VkDeviceCreateInfo *info, VkDevice device) {
    zoe_vk_attach(desc, info, device);
}

VkResult zoe_vk_create_device(const zoe_vk_desc *desc, const VkDeviceCreateInfo *info,
                              const VkAllocationCallbacks *allocator, VkDevice *device) {
    PFN_vkCreateDevice create = validate_arguments(desc, info, device)
                                    ? ZOE_VK_INSTANCE_FUNCTION(desc, CreateDevice)
                                    : nullptr;
    if (!create) {
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    zoe_vk_instance_functions instance = zoe_vk_load_instance_functions(desc);
    return zoe_vk_create_device_with_extensions(desc, &instance, create, info, allocator, device,
                                                attach_created_device, (void *)desc);
}

void zoe_vk_detach(VkDevice device) {
    zoe_vk_device *attached = zoe_vk_handle_table_remove(&devices, device);
    if (attached) {
        destroy_tracker(attached, false);
    }
}

void zoe_on_vkDestroyDevice(PFN_vkDestroyDevice real, VkDevice device,
                            const VkAllocationCallbacks *allocator) {
    zoe_vk_detach(device);
    zoe_vk_remove_real_functions(device);
    real(device, allocator);
}

void zoe_vk_collect(VkDevice device) {
    zoe_vk_device *attached = zoe_vk_find_device(device);
    if (attached) {
        zoe_vk_collect_device(attached);
    }
}

void zoe_vk_name_queue(VkQueue queue, const char *name, size_t length) {
    zoe_vk_queue *tracked_queue = zoe_vk_find_queue(queue);
    if (!tracked_queue) {
        zoe_vk_report_misuse(nullptr, 0,
                             "zoe_vk_name_queue: `queue` belongs to no attached device; call it "
                             "after zoe_vk_create_device or zoe_vk_attach");
        return;
    }
    zoe_mutex_lock(&tracked_queue->lock);
    name_track(tracked_queue, name, length);
    zoe_mutex_unlock(&tracked_queue->lock);
}
