/* The tracker's entry points: the functions behind ZOE_VK, and the wrappers of zoe_vk_wrap. */
#include <string.h>

#include "core/base/allocator.h"
#include "core/os/error_state.h"
#include "core/os/log.h"
#include "gpu/vulkan/actions.h"
#include "gpu/vulkan/tracker.h"

#define LIST_INDEX(name, ...) CALL_##name,
enum {
    ZOE_DETAIL_VK_CALLS(LIST_INDEX, LIST_INDEX) ZOE_VK_NEWER_CALLS(LIST_INDEX) CALL_COUNT
};

/* A device's real functions. They outlive zoe_vk_detach, because the program retains the
 * wrappers. */
typedef struct real_functions {
    _Atomic(PFN_vkVoidFunction) functions[CALL_COUNT + ZOE_VK_ACTION_COUNT];
} real_functions;

static zoe_vk_handle_table wrapped_devices;
static zoe_mutex add_lock;
static _Atomic(PFN_vkGetDeviceProcAddr) real_get_device_proc_addr;

static PFN_vkVoidFunction get_real_function(const void *handle, size_t call) {
    real_functions *real = zoe_vk_handle_table_get(&wrapped_devices, handle);
    return real ? atomic_load_explicit(&real->functions[call], memory_order_relaxed) : nullptr;
}

PFN_vkVoidFunction zoe_vk_get_real_action(VkCommandBuffer commands, size_t index) {
    return get_real_function(commands, CALL_COUNT + index);
}

#define UNPACK(...) __VA_ARGS__
#define FIRST(first, ...) first

/* The tracker calls the driver before and after the real function, but only the real function may
 * change the thread's last error. So the tracker is passed forward_NAME, which finds the real
 * function in `innermost_call`. */
typedef struct tracked_call {
    PFN_vkVoidFunction real;
    zoe_saved_error error; /* as the program, and later the real function, left it */
    struct tracked_call *outer;
} tracked_call;

static thread_local tracked_call *innermost_call __attribute__((tls_model("initial-exec")));

static void end_tracked_call(const tracked_call *call) {
    innermost_call = call->outer;
    zoe_os_restore_last_error(&call->error);
}

static void save_real_error(tracked_call *const *call) {
    (*call)->error = zoe_os_save_last_error();
}

/* Each lasts to the end of the scope. */
#define BEGIN_TRACKED_CALL(real)                                               \
    __attribute__((cleanup(end_tracked_call))) tracked_call call = {           \
        (PFN_vkVoidFunction)(real), zoe_os_save_last_error(), innermost_call}; \
    innermost_call = &call
#define BEGIN_REAL_CALL()                                                          \
    __attribute__((cleanup(save_real_error))) tracked_call *call = innermost_call; \
    zoe_os_restore_last_error(&call->error)

/* `prefix` is `return`, or empty for a void function. */
/* NOLINTBEGIN(bugprone-macro-parentheses): these take types and keywords */
#define DEFINE_TRACKING(type, prefix, name, arguments, ...)         \
    static VKAPI_ATTR type VKAPI_CALL forward_##name(__VA_ARGS__) { \
        BEGIN_REAL_CALL();                                          \
        prefix((PFN_##name)call->real) arguments;                   \
    }                                                               \
    static type track_##name(PFN_##name real, __VA_ARGS__) {        \
        BEGIN_TRACKED_CALL(real);                                   \
        prefix zoe_on_##name(forward_##name, UNPACK arguments);     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* `real` is NULL in a wrapper only for vkDestroyDevice of a null device. ZOE_VK around a wrapper
 * must not track the call twice. */
#define DEFINE_RESULT(name, arguments, ...)                                                    \
    DEFINE_TRACKING(VkResult, return, name, arguments, __VA_ARGS__)                            \
    static VKAPI_ATTR VkResult VKAPI_CALL wrapped_##name(__VA_ARGS__) {                        \
        PFN_##name real = (PFN_##name)get_real_function(FIRST arguments, CALL_##name);         \
        return real ? track_##name(real, UNPACK arguments) : VK_ERROR_DEVICE_LOST;             \
    }                                                                                          \
    VkResult zoe_##name(PFN_##name real, __VA_ARGS__) {                                        \
        return real == wrapped_##name ? real arguments : track_##name(real, UNPACK arguments); \
    }
#define DEFINE_VOID_WRAPPER(name, arguments, ...)                                      \
    DEFINE_TRACKING(void, , name, arguments, __VA_ARGS__)                              \
    static VKAPI_ATTR void VKAPI_CALL wrapped_##name(__VA_ARGS__) {                    \
        PFN_##name real = (PFN_##name)get_real_function(FIRST arguments, CALL_##name); \
        if (real) {                                                                    \
            track_##name(real, UNPACK arguments);                                      \
        }                                                                              \
    }
#define DEFINE_VOID(name, arguments, ...)                                               \
    DEFINE_VOID_WRAPPER(name, arguments, __VA_ARGS__)                                   \
    void zoe_##name(PFN_##name real, __VA_ARGS__) {                                     \
        real == wrapped_##name ? real arguments : track_##name(real, UNPACK arguments); \
    }
ZOE_DETAIL_VK_CALLS(DEFINE_RESULT, DEFINE_VOID)
ZOE_VK_NEWER_CALLS(DEFINE_VOID_WRAPPER)

#define LIST_WRAPPER(name, ...) {#name, (PFN_vkVoidFunction)wrapped_##name},
static const zoe_vk_hook wrappers[] = {ZOE_DETAIL_VK_CALLS(LIST_WRAPPER, LIST_WRAPPER)
                                           ZOE_VK_NEWER_CALLS(LIST_WRAPPER)};

const zoe_vk_hook *zoe_vk_find_hook(const zoe_vk_hook *hooks, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(hooks[i].name);
        if (strncmp(name, hooks[i].name, length) == 0 &&
            (!name[length] || strcmp(name + length, "KHR") == 0 ||
             strcmp(name + length, "EXT") == 0)) {
            return &hooks[i];
        }
    }
    return nullptr;
}

static real_functions *find_or_add_real_functions(VkDevice device) {
    zoe_mutex_lock(&add_lock);
    real_functions *real = zoe_vk_handle_table_get(&wrapped_devices, device);
    if (!real) {
        real = zoe_allocate_zeroed(1, sizeof *real);
        if (real && !zoe_vk_handle_table_add(&wrapped_devices, device, real)) {
            zoe_deallocate(real);
            real = nullptr;
        }
    }
    zoe_mutex_unlock(&add_lock);
    return real;
}

PFN_vkVoidFunction zoe_vk_get_wrapped_function(PFN_vkGetDeviceProcAddr real, VkDevice device,
                                               const char *name) {
    PFN_vkVoidFunction function = real(device, name);
    zoe_vk_device *attached = zoe_vk_find_device(device);
    if (!function || !attached) {
        return function;
    }
    const zoe_vk_hook *hook = zoe_vk_find_hook(wrappers, CALL_COUNT, name);
    PFN_vkVoidFunction wrapper = hook ? hook->function : nullptr;
    size_t call = hook ? (size_t)(hook - wrappers) : CALL_COUNT;
    if (!hook && attached->driver.dynamic_rendering) {
        size_t index = 0;
        wrapper = zoe_vk_get_action_wrapper(name, &index);
        call += index;
        if (!wrapper && zoe_vk_is_action_name(name) &&
            !atomic_exchange(&attached->has_unknown_action, true)) {
            zoe_log("the Vulkan collector has no wrapper for %s, so it may drop GPU zones at the "
                    "start of a command buffer; update Zoetrope",
                    name);
        }
    }
    real_functions *functions = wrapper ? find_or_add_real_functions(device) : nullptr;
    if (!functions || function == wrapper) {
        return function;
    }
    functions->functions[call] = function;
    if (call == CALL_vkBeginCommandBuffer) {
        attached->intercepts_all = true;
    } else if (call == CALL_vkDestroyDevice) {
        attached->intercepts_destroy = true;
    }
    return wrapper;
}

void zoe_vk_remove_real_functions(VkDevice device) {
    zoe_deallocate(zoe_vk_handle_table_remove(&wrapped_devices, device));
}

static VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL get_device_proc_addr(VkDevice device,
                                                                     const char *name) {
    if (strcmp(name, "vkGetDeviceProcAddr") == 0) {
        return (PFN_vkVoidFunction)get_device_proc_addr;
    }
    return zoe_vk_get_wrapped_function(real_get_device_proc_addr, device, name);
}

PFN_vkGetDeviceProcAddr zoe_vk_wrap(PFN_vkGetDeviceProcAddr real) {
    if (real && real != get_device_proc_addr) {
        real_get_device_proc_addr = real;
    }
    return real ? get_device_proc_addr : nullptr;
}
