/* The fake driver: its capabilities and objects. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/array.h"
#include "fake_objects.h"
#include "gpu/vulkan/driver.h"
#include "gpu/vulkan/newer_types.h"

fake_vk_state fake_vk = {.calibration = "EXT", .timestamp_ns = 100};

void fake_vk_report_violation(const char *rule, const char *function) {
    fprintf(stderr, "fake Vulkan driver: %s requires %s\n", function, rule);
    abort();
}

void *fake_vk_allocate(size_t size) {
    void *memory = reallocarray(nullptr, 1, size);
    FAKE_REQUIRE(memory);
    return memset(memory, 0, size);
}

bool fake_vk_should_fail(void) {
    return fake_vk.calls_until_failure && --fake_vk.calls_until_failure == 0;
}

uint64_t fake_vk_get_ticks(int64_t ns) {
    return fake_vk.get_ticks ? fake_vk.get_ticks(ns) : (uint64_t)ns;
}

void fake_vk_advance_time(int64_t ns) {
    if (fake_vk.advance_time) {
        fake_vk.advance_time(ns);
        return;
    }
    for (int64_t end_ns = zoe_now_ns() + ns; zoe_now_ns() < end_ns;) {
    }
}

VkInstance fixture_open_driver(VkPhysicalDevice *physical) {
    *physical = (VkPhysicalDevice)&fake_vk;
    return (VkInstance)&fake_vk;
}

void fixture_close_driver(VkInstance instance) {
}

static void get_properties(VkPhysicalDevice physical, VkPhysicalDeviceProperties *properties) {
    *properties = (VkPhysicalDeviceProperties){VK_API_VERSION_1_3, .deviceName = "fake GPU"};
    properties->limits.timestampPeriod = fake_vk.period_ns > 0 ? fake_vk.period_ns : 1;
}

static void get_memory(VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties *memory) {
    const VkFlags mapped =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkFlags unusable_flags =
        VK_MEMORY_PROPERTY_HOST_CACHED_BIT | VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD;
    *memory = (VkPhysicalDeviceMemoryProperties){
        3, {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT}, {mapped}, {mapped | unusable_flags}}};
}

static void get_families(VkPhysicalDevice physical, uint32_t *count,
                         VkQueueFamilyProperties *families) {
    static const VkQueueFlags flags[] = {VK_QUEUE_GRAPHICS_BIT, VK_QUEUE_COMPUTE_BIT,
                                         VK_QUEUE_TRANSFER_BIT, VK_QUEUE_TRANSFER_BIT};
    uint32_t bits = fake_vk.bits ? fake_vk.bits : 64;
    *count = FIXTURE_MAX_QUEUES;
    for (uint32_t i = 0; families && i < FIXTURE_MAX_QUEUES; i++) {
        families[i] = (VkQueueFamilyProperties){flags[i], 1, i == FAKE_UNTIMED_FAMILY ? 0 : bits};
    }
    if (families && fake_vk.has_sparse_family) {
        families[FAKE_UNTIMED_FAMILY] =
            (VkQueueFamilyProperties){VK_QUEUE_SPARSE_BINDING_BIT, 1, bits};
    }
}

static VkResult list_extensions(VkPhysicalDevice physical, const char *layer, uint32_t *count,
                                VkExtensionProperties *extensions) {
    *count = fake_vk.calibration != nullptr;
    if (extensions && fake_vk.calibration) {
        snprintf(extensions->extensionName, sizeof extensions->extensionName,
                 "VK_%s_calibrated_timestamps", fake_vk.calibration);
    }
    return fake_vk_should_fail() ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

static VkResult list_domains(VkPhysicalDevice physical, uint32_t *count, VkTimeDomainEXT *domains) {
    *count = fake_vk.hides_cpu_clock ? 1 : 2;
    for (uint32_t i = 0; domains && i < *count; i++) {
        domains[i] = i ? VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT : VK_TIME_DOMAIN_DEVICE_EXT;
    }
    return fake_vk_should_fail() ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

/* The counter is read at one end of the deviation, and the CPU's clock at the other. */
static VkResult get_calibrated_timestamps(VkDevice device, uint32_t count,
                                          const VkCalibratedTimestampInfoEXT *infos,
                                          uint64_t *values, uint64_t *deviation) {
    FAKE_REQUIRE(device->has_calibration);
    fake_vk.calibration_count++;
    uint64_t ticks = fake_vk_get_ticks(zoe_now_ns() + fake_vk.calibration_error_ns);
    fake_vk_advance_time(fake_vk.deviation_ns);
    for (uint32_t i = 0; i < count; i++) {
        bool is_device = infos[i].timeDomain == VK_TIME_DOMAIN_DEVICE_EXT;
        FAKE_REQUIRE(is_device || !fake_vk.hides_cpu_clock);
        values[i] = is_device ? ticks : (uint64_t)zoe_now_ns();
    }
    *deviation = (uint64_t)fake_vk.deviation_ns + 1;
    return fake_vk_should_fail() ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_SUCCESS;
}

VkResult vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkDevice *handle) {
    VkDevice device = *handle = fake_vk_allocate(sizeof *device);
    device->self = device;
    for (uint32_t i = 0; i < FIXTURE_MAX_QUEUES; i++) {
        device->queues[i] = (struct VkQueue_T){device, i};
    }
    for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
        FAKE_REQUIRE(fake_vk.calibration &&
                     strstr(info->ppEnabledExtensionNames[i], fake_vk.calibration));
        device->has_calibration = true;
    }
    for (const VkBaseInStructure *next = info->pNext; next; next = next->pNext) {
        FAKE_REQUIRE(next->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
        if (next->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES) {
            device->has_host_reset =
                ((const VkPhysicalDeviceVulkan12Features *)next)->hostQueryReset;
        }
    }
    return VK_SUCCESS;
}

void vkDestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator) {
    FAKE_REQUIRE(device->objects == 0);
    free(device);
}

void vkGetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue) {
    *queue = &device->queues[family];
}

/* NULL when the call is to fail. */
static void *create_object(VkDevice device, size_t size) {
    if (fake_vk_should_fail()) {
        return nullptr;
    }
    device->objects++;
    return fake_vk_allocate(size);
}

static VkResult get_creation_result(const void *object) {
    return object ? VK_SUCCESS : VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

static void destroy_object(VkDevice device, void *object) {
    device->objects -= object != nullptr;
    free(object);
}

VkResult vkCreateFence(VkDevice device, const VkFenceCreateInfo *info,
                       const VkAllocationCallbacks *allocator, VkFence *fence) {
    return get_creation_result(*fence = create_object(device, sizeof **fence));
}

void vkDestroyFence(VkDevice device, VkFence fence, const VkAllocationCallbacks *allocator) {
    FAKE_REQUIRE(!fence || !fence->is_pending);
    destroy_object(device, fence);
}

VkResult vkCreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo *info,
                           const VkAllocationCallbacks *allocator, VkQueryPool *pool) {
    *pool = create_object(device, sizeof **pool + info->queryCount * sizeof(fake_query));
    if (*pool) {
        (*pool)->count = info->queryCount;
        fake_vk.queries_created += info->queryCount;
    }
    return get_creation_result(*pool);
}

void vkDestroyQueryPool(VkDevice device, VkQueryPool pool, const VkAllocationCallbacks *allocator) {
    for (uint32_t i = 0; pool && i < pool->count; i++) {
        FAKE_REQUIRE(!pool->queries[i].pending_writes);
    }
    destroy_object(device, pool);
}

VkResult vkCreateRenderPass(VkDevice device, const VkRenderPassCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkRenderPass *pass) {
    const VkRenderPassMultiviewCreateInfo *multiview = info->pNext;
    *pass = fake_vk_allocate(sizeof **pass);
    (*pass)->view_mask = multiview ? *multiview->pViewMasks : 0;
    return VK_SUCCESS;
}

void vkDestroyRenderPass(VkDevice device, VkRenderPass pass,
                         const VkAllocationCallbacks *allocator) {
    free(pass);
}

VkResult vkCreateFramebuffer(VkDevice device, const VkFramebufferCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkFramebuffer *framebuffer) {
    *framebuffer = VK_NULL_HANDLE;
    return VK_SUCCESS;
}

void vkDestroyFramebuffer(VkDevice device, VkFramebuffer framebuffer,
                          const VkAllocationCallbacks *allocator) {
}

VkResult vkCreateBuffer(VkDevice device, const VkBufferCreateInfo *info,
                        const VkAllocationCallbacks *allocator, VkBuffer *buffer) {
    *buffer = create_object(device, sizeof **buffer);
    if (*buffer) {
        (*buffer)->size = info->size;
    }
    return get_creation_result(*buffer);
}

void vkDestroyBuffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks *allocator) {
    destroy_object(device, buffer);
}

void vkGetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                   VkMemoryRequirements *requirements) {
    *requirements = (VkMemoryRequirements){buffer->size, 8, 7};
}

VkResult vkAllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                          const VkAllocationCallbacks *allocator, VkDeviceMemory *memory) {
    FAKE_REQUIRE(info->memoryTypeIndex == 1);
    return get_creation_result(*memory = create_object(device, info->allocationSize));
}

void vkFreeMemory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks *allocator) {
    destroy_object(device, memory);
}

VkResult vkBindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                            VkDeviceSize offset) {
    return get_creation_result(buffer->memory =
                                   fake_vk_should_fail() ? nullptr : (char *)memory + offset);
}

VkResult vkMapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize size,
                     VkMemoryMapFlags flags, void **mapped) {
    return get_creation_result(*mapped = fake_vk_should_fail() ? nullptr : (char *)memory + offset);
}

VkResult vkCreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                             const VkAllocationCallbacks *allocator, VkCommandPool *pool) {
    bool belongs_to_collector = info->flags & VK_COMMAND_POOL_CREATE_TRANSIENT_BIT;
    if (belongs_to_collector && fake_vk_should_fail()) {
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    device->objects++;
    *pool = fake_vk_allocate(sizeof **pool);
    **pool = (struct VkCommandPool_T){info->queueFamilyIndex, belongs_to_collector};
    return VK_SUCCESS;
}

VkResult vkAllocateCommandBuffers(VkDevice device, const VkCommandBufferAllocateInfo *info,
                                  VkCommandBuffer *buffers) {
    VkCommandPool pool = info->commandPool;
    if (pool->belongs_to_collector && fake_vk_should_fail()) {
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    }
    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        buffers[i] = fake_vk_allocate(sizeof **buffers);
        *buffers[i] = (struct VkCommandBuffer_T){device, pool, pool->first};
        pool->first = buffers[i];
    }
    return VK_SUCCESS;
}

void vkFreeCommandBuffers(VkDevice device, VkCommandPool pool, uint32_t count,
                          const VkCommandBuffer *buffers) {
    for (uint32_t i = 0; i < count; i++) {
        VkCommandBuffer freed = buffers[i];
        FAKE_REQUIRE(!freed->pending);
        VkCommandBuffer *link = &pool->first;
        while (*link != freed) {
            link = &(*link)->next;
        }
        *link = freed->next;
        free(freed->commands);
        free(freed);
    }
}

VkResult vkResetCommandPool(VkDevice device, VkCommandPool pool, VkCommandPoolResetFlags flags) {
    for (VkCommandBuffer commands = pool->first; commands; commands = commands->next) {
        vkResetCommandBuffer(commands, 0);
    }
    return VK_SUCCESS;
}

void vkDestroyCommandPool(VkDevice device, VkCommandPool pool,
                          const VkAllocationCallbacks *allocator) {
    while (pool && pool->first) {
        vkFreeCommandBuffers(device, pool, 1, &pool->first);
    }
    destroy_object(device, pool);
}

static void begin_label(VkCommandBuffer commands, const VkDebugUtilsLabelEXT *label) {
    fake_vk.labels_begun++;
    snprintf(fake_vk.last_label, sizeof fake_vk.last_label, "%s", label->pLabelName);
}

static void end_label(VkCommandBuffer commands) {
    fake_vk.labels_ended++;
}

static void end_rendering2(VkCommandBuffer commands, const VkRenderingEndInfoKHR *info) {
    vkCmdEndRendering(commands);
}

static void begin_tiles(VkCommandBuffer commands, const VkPerTileBeginInfoQCOM *info) {
    commands->is_per_tile = true;
}

static void end_tiles(VkCommandBuffer commands, const VkPerTileEndInfoQCOM *info) {
    commands->is_per_tile = false;
}

/* It takes 1 ns for each byte. */
static void fill_buffer(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
                        VkDeviceSize size, uint32_t data) {
    fake_vk_record_work(commands, (int64_t)size);
}

#define ENTRY(name, function) {name, (PFN_vkVoidFunction)(function)},
#define VK_ENTRY(name) ENTRY("vk" #name, vk##name)

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } functions[] = {
        /* clang-format off */
        ZOE_VK_CORE_FUNCTIONS(VK_ENTRY)
        VK_ENTRY(CreateDevice) VK_ENTRY(DestroyDevice) VK_ENTRY(GetDeviceProcAddr) VK_ENTRY(ResetQueryPool)
        VK_ENTRY(QueueSubmit2) VK_ENTRY(FreeCommandBuffers)
        ENTRY("vkQueueSubmit2KHR", vkQueueSubmit2)
        ENTRY("vkGetPhysicalDeviceProperties", get_properties)
        ENTRY("vkGetPhysicalDeviceMemoryProperties", get_memory)
        ENTRY("vkGetPhysicalDeviceQueueFamilyProperties", get_families)
        ENTRY("vkEnumerateDeviceExtensionProperties", list_extensions)
        ENTRY("vkGetPhysicalDeviceCalibrateableTimeDomains", list_domains)
        ENTRY("vkGetCalibratedTimestamps", get_calibrated_timestamps)
        ENTRY("vkCmdBeginDebugUtilsLabelEXT", begin_label)
        ENTRY("vkCmdEndDebugUtilsLabelEXT", end_label)
        ENTRY("vkCmdFillBuffer", fill_buffer)
        ENTRY("vkCmdWorkFAKE", fake_vk_record_work)
        ENTRY("vkCmdEndRendering2EXT", end_rendering2)
        ENTRY("vkCmdBeginPerTileExecutionQCOM", begin_tiles)
        ENTRY("vkCmdEndPerTileExecutionQCOM", end_tiles)
        /* clang-format on */
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(functions); i++) {
        char full_name[64];
        bool has_vendor = strstr(functions[i].name, "Calibrate") && fake_vk.calibration;
        snprintf(full_name, sizeof full_name, "%s%s", functions[i].name,
                 has_vendor ? fake_vk.calibration : "");
        if (strcmp(name, full_name) == 0) {
            return functions[i].function;
        }
    }
    return nullptr;
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char *name) {
    return vkGetInstanceProcAddr(nullptr, name);
}
