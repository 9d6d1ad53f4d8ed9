/* A typed wrapper for each command of ZOE_VK_ACTIONS. */
#include "gpu/vulkan/actions.h"

#include <string.h>

#include "gpu/vulkan/tracker.h"

/* Expands F(type, name) for each of up to 14 types, with the names a1, a2 and so on. */
#define MAP(F, ...) __VA_OPT__(MAP_1(F, __VA_ARGS__))
#define MAP_1(F, type, ...) F(type, a1) __VA_OPT__(MAP_2(F, __VA_ARGS__))
#define MAP_2(F, type, ...) F(type, a2) __VA_OPT__(MAP_3(F, __VA_ARGS__))
#define MAP_3(F, type, ...) F(type, a3) __VA_OPT__(MAP_4(F, __VA_ARGS__))
#define MAP_4(F, type, ...) F(type, a4) __VA_OPT__(MAP_5(F, __VA_ARGS__))
#define MAP_5(F, type, ...) F(type, a5) __VA_OPT__(MAP_6(F, __VA_ARGS__))
#define MAP_6(F, type, ...) F(type, a6) __VA_OPT__(MAP_7(F, __VA_ARGS__))
#define MAP_7(F, type, ...) F(type, a7) __VA_OPT__(MAP_8(F, __VA_ARGS__))
#define MAP_8(F, type, ...) F(type, a8) __VA_OPT__(MAP_9(F, __VA_ARGS__))
#define MAP_9(F, type, ...) F(type, a9) __VA_OPT__(MAP_10(F, __VA_ARGS__))
#define MAP_10(F, type, ...) F(type, a10) __VA_OPT__(MAP_11(F, __VA_ARGS__))
#define MAP_11(F, type, ...) F(type, a11) __VA_OPT__(MAP_12(F, __VA_ARGS__))
#define MAP_12(F, type, ...) F(type, a12) __VA_OPT__(MAP_13(F, __VA_ARGS__))
#define MAP_13(F, type, ...) F(type, a13) __VA_OPT__(MAP_14(F, __VA_ARGS__))
#define MAP_14(F, type) F(type, a14)
#define PARAMETER(type, name) , type name
#define ARGUMENT(type, name) , name

#define DEFINE_WRAPPER(name, ...)                                                        \
    ZOE_VK_DECLARE_PFN(void, name, VkCommandBuffer commands MAP(PARAMETER, __VA_ARGS__)) \
    static VKAPI_ATTR void VKAPI_CALL wrapped_##name(                                    \
        VkCommandBuffer commands MAP(PARAMETER, __VA_ARGS__)) {                          \
        PFN_##name real = (PFN_##name)prepare_action(commands, ZOE_VK_ACTION_##name);    \
        real(commands MAP(ARGUMENT, __VA_ARGS__));                                       \
    }

/* Returns the real function. */
__attribute__((noinline)) static PFN_vkVoidFunction prepare_action(VkCommandBuffer commands,
                                                                   size_t index) {
    zoe_vk_prepare_action(zoe_vk_find_open_buffer(commands));
    return zoe_vk_get_real_action(commands, index);
}

ZOE_VK_ACTIONS(DEFINE_WRAPPER)

#define LIST_WRAPPER(name, ...) {#name, (PFN_vkVoidFunction)wrapped_##name},
static const zoe_vk_hook wrappers[] = {ZOE_VK_ACTIONS(LIST_WRAPPER)};

PFN_vkVoidFunction zoe_vk_get_action_wrapper(const char *name, size_t *index) {
    for (size_t i = 0; i < ZOE_COUNT_OF(wrappers); i++) {
        if (strcmp(name, wrappers[i].name) == 0) {
            *index = i;
            return wrappers[i].function;
        }
    }
    return nullptr;
}

static bool has_prefix(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

bool zoe_vk_is_action_name(const char *name) {
    /* Commands that set state or labels, and those that are valid only inside a render pass. */
    static const char *const prefixes[] = {"vkCmdSet", "vkCmdBind", "vkCmdPush", "vkCmdDraw",
                                           "vkCmdDispatchTile"};
    bool is_action =
        has_prefix(name, "vkCmd") && !strstr(name, "Debug") && !strstr(name, "TransformFeedback");
    for (size_t i = 0; is_action && i < ZOE_COUNT_OF(prefixes); i++) {
        is_action = !has_prefix(name, prefixes[i]);
    }
    return is_action || has_prefix(name, "vkCmdSetEvent");
}
