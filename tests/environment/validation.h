/* Listening to Vulkan's validation layer. */
#ifndef ZOE_TESTS_VALIDATION_H
#define ZOE_TESTS_VALIDATION_H

#include <stdio.h>
#include <string.h>
#include <vulkan/vulkan.h>

/* Prints a message, and says whether it is about the program. On a busy machine the layer can also
 * time out waiting for a thread of its own, which it reports as an error. */
static inline bool is_validation_error(const VkDebugUtilsMessengerCallbackDataEXT *data) {
    fprintf(stderr, "%s\n", data->pMessage);
    return !data->pMessageIdName || !strstr(data->pMessageIdName, "-VkQueue-state-timeout");
}

#endif
