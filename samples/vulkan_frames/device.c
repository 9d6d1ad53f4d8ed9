#include "device.h"

#include <zoe/vulkan.h>

void check_result(VkResult result, const char *call) {
    if (result < 0) {
        sample_fail("Vulkan error %d from %s%s", result, call,
                    result == VK_ERROR_INCOMPATIBLE_DRIVER
                        ? "\nNo Vulkan driver was found. Mesa has one that needs no GPU."
                        : "");
    }
}

/* Selects the first queue family that supports graphics, compute and presentation. */
static void select_queue_family(gpu_device *device) {
    VkPhysicalDevice physical_devices[16];
    uint32_t device_count = 16;
    CHECK(vkEnumeratePhysicalDevices(device->instance, &device_count, physical_devices));
    for (uint32_t i = 0; i < device_count; i++) {
        VkQueueFamilyProperties families[16];
        uint32_t family_count = 16;
        vkGetPhysicalDeviceQueueFamilyProperties(physical_devices[i], &family_count, families);
        for (uint32_t family = 0; family < family_count; family++) {
            VkBool32 can_present = VK_TRUE;
            if (device->surface) {
                CHECK(vkGetPhysicalDeviceSurfaceSupportKHR(physical_devices[i], family,
                                                           device->surface, &can_present));
            }
            VkQueueFlags required_flags = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
            if (can_present && (families[family].queueFlags & required_flags) == required_flags) {
                device->physical = physical_devices[i];
                device->family = family;
                return;
            }
        }
    }
    sample_fail(
        "No Vulkan device has a queue for graphics, compute and presentation. Try --headless.");
}

gpu_device create_device(GLFWwindow *window) {
    gpu_device device = {0};
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "vulkan_frames",
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
    if (window) {
        instance.ppEnabledExtensionNames =
            glfwGetRequiredInstanceExtensions(&instance.enabledExtensionCount);
    }
    CHECK(vkCreateInstance(&instance, nullptr, &device.instance));
    if (window) {
        CHECK(glfwCreateWindowSurface(device.instance, window, nullptr, &device.surface));
    }
    select_queue_family(&device);

    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = device.family, .queueCount = 1,
                                     .pQueuePriorities = &(float){1}};
    const char *swapchain = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue, .enabledExtensionCount = window ? 1 : 0,
                               .ppEnabledExtensionNames = &swapchain};

    /* The profiler's only set-up: this replaces vkCreateDevice. */
    zoe_vk_desc zoe = {vkGetInstanceProcAddr, device.instance, device.physical, VK_API_VERSION_1_1};
    CHECK(zoe_vk_create_device(&zoe, &info, nullptr, &device.handle));

    vkGetDeviceQueue(device.handle, device.family, 0, &device.queue);
    return device;
}

void destroy_device(const gpu_device *device) {
    ZOE_VK(vkDestroyDevice, device->handle, nullptr); /* records the last frames' spans */
    if (device->surface) {
        vkDestroySurfaceKHR(device->instance, device->surface, nullptr);
    }
    vkDestroyInstance(device->instance, nullptr);
}

static VkDeviceMemory allocate_memory(const gpu_device *device, VkMemoryRequirements requirements,
                                      VkMemoryPropertyFlags flags) {
    VkPhysicalDeviceMemoryProperties properties;
    vkGetPhysicalDeviceMemoryProperties(device->physical, &properties);
    uint32_t type = 0; /* Vulkan guarantees a match for both uses here */
    while (!(requirements.memoryTypeBits >> type & 1) ||
           (properties.memoryTypes[type].propertyFlags & flags) != flags) {
        type++;
    }
    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, requirements.size,
                                 type};
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(device->handle, &info, nullptr, &memory));
    return memory;
}

gpu_buffer create_buffer(const gpu_device *device, VkDeviceSize size, VkBufferUsageFlags usage) {
    gpu_buffer buffer;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage};
    CHECK(vkCreateBuffer(device->handle, &info, nullptr, &buffer.handle));
    VkMemoryRequirements requirements;
    vkGetBufferMemoryRequirements(device->handle, buffer.handle, &requirements);
    buffer.memory =
        allocate_memory(device, requirements,
                        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    CHECK(vkBindBufferMemory(device->handle, buffer.handle, buffer.memory, 0));
    CHECK(vkMapMemory(device->handle, buffer.memory, 0, VK_WHOLE_SIZE, 0, &buffer.mapped));
    return buffer;
}

void destroy_buffer(const gpu_device *device, const gpu_buffer *buffer) {
    vkDestroyBuffer(device->handle, buffer->handle, nullptr);
    vkFreeMemory(device->handle, buffer->memory, nullptr);
}

VkRenderPass create_pass(const gpu_device *device, VkFormat format, VkImageLayout final_layout) {
    VkAttachmentDescription color = {.format = format,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                     .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                     .finalLayout = final_layout};
    VkAttachmentReference output = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    VkSubpassDescription subpass = {.colorAttachmentCount = 1, .pColorAttachments = &output};
    /* Earlier passes finish with the image first, and later ones see what this one drew. */
    VkPipelineStageFlags draw = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    VkPipelineStageFlags sample = VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT;
    VkAccessFlags write = VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT;
    VkSubpassDependency dependencies[] = {
        {VK_SUBPASS_EXTERNAL, 0, draw | sample, draw, write, write},
        {0, VK_SUBPASS_EXTERNAL, draw, sample, write, VK_ACCESS_SHADER_READ_BIT}};
    VkRenderPassCreateInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                   nullptr,
                                   0,
                                   1,
                                   &color,
                                   1,
                                   &subpass,
                                   2,
                                   dependencies};
    VkRenderPass pass;
    CHECK(vkCreateRenderPass(device->handle, &info, nullptr, &pass));
    return pass;
}

gpu_target create_target(const gpu_device *device, VkRenderPass pass, VkFormat format,
                         VkExtent2D size, VkImage image) {
    gpu_target target = {.image = image, .pass = pass, .size = size};
    if (!image) {
        VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                  .imageType = VK_IMAGE_TYPE_2D,
                                  .format = format,
                                  .extent = {size.width, size.height, 1},
                                  .mipLevels = 1,
                                  .arrayLayers = 1,
                                  .samples = VK_SAMPLE_COUNT_1_BIT,
                                  .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
                                           VK_IMAGE_USAGE_SAMPLED_BIT};
        CHECK(vkCreateImage(device->handle, &info, nullptr, &target.image));
        VkMemoryRequirements requirements;
        vkGetImageMemoryRequirements(device->handle, target.image, &requirements);
        target.memory = allocate_memory(device, requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
        CHECK(vkBindImageMemory(device->handle, target.image, target.memory, 0));
    }
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = target.image,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = format,
                                  .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    CHECK(vkCreateImageView(device->handle, &view, nullptr, &target.view));
    VkFramebufferCreateInfo framebuffer = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                           nullptr,
                                           0,
                                           pass,
                                           1,
                                           &target.view,
                                           size.width,
                                           size.height,
                                           1};
    CHECK(vkCreateFramebuffer(device->handle, &framebuffer, nullptr, &target.framebuffer));
    return target;
}

void destroy_target(const gpu_device *device, const gpu_target *target) {
    vkDestroyFramebuffer(device->handle, target->framebuffer, nullptr);
    vkDestroyImageView(device->handle, target->view, nullptr);
    if (target->memory) {
        vkDestroyImage(device->handle, target->image, nullptr);
        vkFreeMemory(device->handle, target->memory, nullptr);
    }
}

void begin_pass(VkCommandBuffer commands, const gpu_target *target) {
    VkRect2D area = {.extent = target->size};
    VkRenderPassBeginInfo info = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, target->pass,
                                  target->framebuffer, area};
    vkCmdBeginRenderPass(commands, &info, VK_SUBPASS_CONTENTS_INLINE);
    VkViewport viewport = {0, 0, (float)area.extent.width, (float)area.extent.height, 0, 1};
    vkCmdSetViewport(commands, 0, 1, &viewport);
    vkCmdSetScissor(commands, 0, 1, &area);
}
