/* The Vulkan layer. Each hook adds what an instrumented program would have written, and then calls
 * the tracker's wrapper of the next layer's function. Only that call may change errno. */
#ifndef ZOE_INJECT_VULKAN_LAYER_H
#define ZOE_INJECT_VULKAN_LAYER_H

#include <zoe/overlay.h>

#include "core/gpu/windows.h"
#include "core/os/error_state.h"
#include "gpu/vulkan/tracker.h"
#include "inject/vulkan/hooks.h"

#define ZOE_LAYER_INDEX(name, ...) ZOE_LAYER_##name,
enum {
    ZOE_LAYER_HOOKS(ZOE_LAYER_INDEX) ZOE_LAYER_HOOK_COUNT
};

#define ZOE_LAYER_DECLARE(name, ...) typeof(*(PFN_##name){0}) zoe_layer_##name;
ZOE_LAYER_HOOKS(ZOE_LAYER_DECLARE)

typedef struct zoe_layer_device {
    VkDevice handle;
    zoe_vk_desc desc;
    zoe_vk_instance_functions instance;
    PFN_vkGetDeviceProcAddr get_next_proc_addr;
    _Atomic(PFN_vkVoidFunction) next[ZOE_LAYER_HOOK_COUNT];
    zoe_vk_device *tracker; /* NULL if the layer does not record this device */
    bool times_draws;
    bool has_overlay;
    zoe_overlay_settings overlay_settings;

    /* The program has a collector of its own, so the layer adds only frames and the overlay. */
    atomic_bool defers_to_program;
    atomic_bool skips_frame_marks;

    zoe_mutex lock; /* guards the rest */
    zoe_map allocations;
    zoe_map surfaces;   /* by swapchain */
    zoe_map swapchains; /* maps a swapchain to its overlay state */
} zoe_layer_device;

extern zoe_vk_handle_table zoe_layer_devices;

/* From any dispatchable handle of the device. */
static inline zoe_layer_device *zoe_layer_find_device(const void *handle) {
    return zoe_vk_handle_table_get(&zoe_layer_devices, handle);
}

#define ZOE_LAYER_NEXT(device, name) \
    ((PFN_##name)atomic_load_explicit(&(device)->next[ZOE_LAYER_##name], memory_order_relaxed))

static inline bool zoe_layer_is_recording(const zoe_layer_device *device) {
    return device->tracker &&
           !atomic_load_explicit(&device->defers_to_program, memory_order_relaxed);
}

/* A site with no source line, since that would be the layer's. */
static inline zoe_site zoe_layer_get_site(_Atomic zoe_site *cache, const char *name,
                                          zoe_wait wait) {
    zoe_site site = atomic_load_explicit(cache, memory_order_acquire);
    if (!site) {
        site = zoe_site_create(&(zoe_site_desc){name, ZOE_STRLEN, .wait = wait});
        atomic_store_explicit(cache, site, memory_order_release);
    }
    return site;
}

/* calls.c: subtracts the device's allocations from the plot, and frees their map. */
void zoe_layer_remove_allocations(zoe_layer_device *device);

/* overlay.c: draws the overlay on the image at `swapchain_index` of `info`. It edits `info` to wait
 * for that draw, and to include it in the damage regions. `copies` must outlive `info`. */
void zoe_layer_draw_overlay(zoe_layer_device *device, VkQueue queue, VkPresentInfoKHR *info,
                            uint32_t swapchain_index, zoe_vk_chain_copies *copies);
void zoe_layer_destroy_swapchains(zoe_layer_device *device);

#endif
