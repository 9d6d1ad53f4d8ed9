#include "workload.h"

#include "tests/environment/cmocka.h"

#include <stdio.h>
#include <zoe/vulkan.h>

#include "spin_comp.h"

#define ASSERT_SUCCESS(call) assert_int_equal(call, VK_SUCCESS)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define GROUP_COUNT 1024

static zoe_vk_desc gpu = {vkGetInstanceProcAddr, .api_version = VK_API_VERSION_1_2};
static VkDevice device;
static VkQueue queue;
static VkCommandPool command_pool;
static VkCommandBuffer commands;
static VkFence fence;
static VkBuffer buffer;
static VkDeviceMemory memory;
static VkDescriptorSetLayout set_layout;
static VkDescriptorPool set_pool;
static VkDescriptorSet set;
static VkPipelineLayout layout;
static VkPipeline pipeline;

/* The loader lists real devices before software ones. */
const char *workload_find_device(workload_info *info) {
    *info = (workload_info){"Vulkan", .measures = {"fence wait"}, .sample = "vulkan_frames",
                            .sample_span_count = 6};
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = gpu.api_version};
    VkInstanceCreateInfo instance = {TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    uint32_t count = 1;
    if (vkCreateInstance(&instance, nullptr, &gpu.instance) < 0 ||
        vkEnumeratePhysicalDevices(gpu.instance, &count, &gpu.physical_device) < 0 || !count) {
        return "Vulkan has no device";
    }
    /* NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): driverID is an output */
    VkPhysicalDeviceDriverProperties driver = {TYPE(PHYSICAL_DEVICE_DRIVER_PROPERTIES)};
    VkPhysicalDeviceProperties2 device_info = {TYPE(PHYSICAL_DEVICE_PROPERTIES_2), &driver};
    vkGetPhysicalDeviceProperties2(gpu.physical_device, &device_info);
    snprintf(info->device_name, sizeof info->device_name, "%s", device_info.properties.deviceName);
    snprintf(info->driver, sizeof info->driver, "%s %s", driver.driverName, driver.driverInfo);
    info->is_software = device_info.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    return nullptr;
}

static uint32_t find_compute_family(void) {
    VkQueueFamilyProperties families[16];
    uint32_t count = 16;
    vkGetPhysicalDeviceQueueFamilyProperties(gpu.physical_device, &count, families);
    uint32_t family = 0;
    while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT)) {
        family++;
    }
    return family;
}

static void create_output(void) {
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = GROUP_COUNT * 64 * sizeof(float),
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    ASSERT_SUCCESS(vkCreateBuffer(device, &info, nullptr, &buffer));
    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(device, buffer, &requirements);
    VkMemoryAllocateInfo allocation = {TYPE(MEMORY_ALLOCATE_INFO), nullptr, requirements.size,
                                       (uint32_t)__builtin_ctz(requirements.memoryTypeBits)};
    ASSERT_SUCCESS(vkAllocateMemory(device, &allocation, nullptr, &memory));
    ASSERT_SUCCESS(vkBindBufferMemory(device, buffer, memory, 0));

    VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    VkDescriptorSetLayoutBinding binding = {0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo bindings = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
                                                .bindingCount = 1, .pBindings = &binding};
    ASSERT_SUCCESS(vkCreateDescriptorSetLayout(device, &bindings, nullptr, &set_layout));
    VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &(VkDescriptorPoolSize){type, 1}};
    ASSERT_SUCCESS(vkCreateDescriptorPool(device, &pool, nullptr, &set_pool));
    VkDescriptorSetAllocateInfo set_info = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), nullptr, set_pool,
                                            1, &set_layout};
    ASSERT_SUCCESS(vkAllocateDescriptorSets(device, &set_info, &set));
    VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), .dstSet = set, .descriptorCount = 1,
                                  .descriptorType = type,
                                  .pBufferInfo = &(VkDescriptorBufferInfo){buffer, 0, info.size}};
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
}

static void create_pipeline(void) {
    VkPushConstantRange rounds = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t)};
    VkPipelineLayoutCreateInfo inputs = {
        TYPE(PIPELINE_LAYOUT_CREATE_INFO), nullptr, 0, 1, &set_layout, 1, &rounds};
    ASSERT_SUCCESS(vkCreatePipelineLayout(device, &inputs, nullptr, &layout));
    VkShaderModuleCreateInfo code = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = sizeof spin_comp,
                                     .pCode = spin_comp};
    VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout,
                                        .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO),
                                                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                                  .pName = "main"}};
    ASSERT_SUCCESS(vkCreateShaderModule(device, &code, nullptr, &info.stage.module));
    ASSERT_SUCCESS(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline));
    vkDestroyShaderModule(device, info.stage.module, nullptr);
}

void workload_start(void) {
    uint32_t family = find_compute_family();
    VkDeviceQueueCreateInfo queues = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueFamilyIndex = family,
                                      .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), nullptr, 0, 1, &queues};
    ASSERT_SUCCESS(zoe_vk_create_device(&gpu, &info, nullptr, &device));
    vkGetDeviceQueue(device, family, 0, &queue);
    VkCommandPoolCreateInfo pool = {TYPE(COMMAND_POOL_CREATE_INFO), nullptr,
                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family};
    ASSERT_SUCCESS(vkCreateCommandPool(device, &pool, nullptr, &command_pool));
    VkCommandBufferAllocateInfo primary = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
                                           .commandPool = command_pool, .commandBufferCount = 1};
    ASSERT_SUCCESS(vkAllocateCommandBuffers(device, &primary, &commands));
    ASSERT_SUCCESS(
        vkCreateFence(device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO)}, nullptr, &fence));
    create_output();
    create_pipeline();
}

void workload_run(uint32_t size, int64_t measured_ns[WORKLOAD_MEASURES]) {
    VkCommandBufferBeginInfo begin = {TYPE(COMMAND_BUFFER_BEGIN_INFO)};
    ASSERT_SUCCESS(ZOE_VK(vkBeginCommandBuffer, commands, &begin));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0,
                            nullptr);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof size, &size);
    ZOE_VK_BEGIN(commands, "work");
    vkCmdDispatch(commands, GROUP_COUNT, 1, 1);
    ZOE_VK_END(commands);
    ASSERT_SUCCESS(vkEndCommandBuffer(commands));
    ASSERT_SUCCESS(vkResetFences(device, 1, &fence));

    VkSubmitInfo submit = {TYPE(SUBMIT_INFO), .commandBufferCount = 1,
                           .pCommandBuffers = &commands};
    int64_t start_ns = zoe_now_ns();
    ASSERT_SUCCESS(ZOE_VK(vkQueueSubmit, queue, 1, &submit, fence));
    ASSERT_SUCCESS(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
    measured_ns[0] = zoe_now_ns() - start_ns;
}

void workload_stop(void) {
    ASSERT_SUCCESS(vkDeviceWaitIdle(device));
    vkDestroyPipeline(device, pipeline, nullptr);
    vkDestroyPipelineLayout(device, layout, nullptr);
    vkDestroyDescriptorPool(device, set_pool, nullptr);
    vkDestroyDescriptorSetLayout(device, set_layout, nullptr);
    vkDestroyBuffer(device, buffer, nullptr);
    vkFreeMemory(device, memory, nullptr);
    vkDestroyFence(device, fence, nullptr);
    vkDestroyCommandPool(device, command_pool, nullptr);
    ZOE_VK(vkDestroyDevice, device, nullptr);
    vkDestroyInstance(gpu.instance, nullptr);
}
