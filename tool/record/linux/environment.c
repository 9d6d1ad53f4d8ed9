#include "tool/record/linux/environment.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/os/directory.h"
#include "core/os/process.h"
#include "core/os/socket.h"

typedef struct requirement {
    zoe_injection injection;
    const char *variable;
    const char *text;
} requirement;

static ZOE_ARRAY(requirement) requirements;

bool zoe_variable_has_item(const char *variable, const char *item) {
    const char *list = zoe_os_get_variable(variable);
    size_t length = strlen(item);
    for (const char *cursor = list; cursor && (cursor = strstr(cursor, item)); cursor++) {
        if ((cursor == list || cursor[-1] == ':') &&
            (cursor[length] == ':' || cursor[length] == '\0')) {
            return true;
        }
    }
    return false;
}

void zoe_add_to_variable(const char *variable, const char *item, bool prepend) {
    const char *list = zoe_os_get_variable(variable);
    char *joined;
    if (!list) {
        setenv(variable, item, true);
    } else if (!zoe_variable_has_item(variable, item) &&
               asprintf(&joined, "%s:%s", prepend ? item : list, prepend ? list : item) >= 0) {
        setenv(variable, joined, true);
        free(joined);
    }
}

void zoe_make_paths_absolute(void) {
    static const char *const variables[] = {"ZOE_OUTPUT", "ZOE_SPIKE_DIR"};
    char absolute[2 * PATH_MAX];
    for (size_t i = 0; i < ZOE_COUNT_OF(variables); i++) {
        const char *path = zoe_os_get_variable(variables[i]);
        if (path) {
            zoe_os_absolute_path(path, absolute, sizeof absolute);
            setenv(variables[i], absolute, true);
        }
    }
    /* This one stays relative if a socket's path would otherwise be too long. */
    const char *directory = zoe_os_get_variable("ZOE_SOCKET_DIR");
    if (directory && directory[0] != '/' && zoe_os_get_socket_directory(directory, absolute)) {
        setenv("ZOE_SOCKET_DIR", absolute, true);
    }
}

void zoe_require_variable(zoe_injection injection, const char *variable, const char *text) {
    (void)zoe_array_push(&requirements, (requirement){injection, variable, text});
}

bool zoe_is_injection_enabled(zoe_injection injection) {
    bool enabled = false;
    for (size_t i = 0; i < requirements.count; i++) {
        enabled |= requirements.items[i].injection == injection;
    }
    return enabled;
}

static const char *find_value(zoe_slice environment, const char *variable) {
    size_t length = strlen(variable);
    const char *entry = (const char *)environment.data;
    for (const char *end = entry + environment.size; entry < end; entry += strlen(entry) + 1) {
        if (strncmp(entry, variable, length) == 0 && entry[length] == '=') {
            return entry + length + 1;
        }
    }
    return nullptr;
}

const char *zoe_find_removed_variable(zoe_injection injection, zoe_slice environment) {
    for (size_t i = 0; i < requirements.count; i++) {
        const requirement *required = &requirements.items[i];
        const char *variable = required->variable;
        /* The Vulkan loader ignores VK_ADD_LAYER_PATH if VK_LAYER_PATH is set. */
        if (strcmp(variable, "VK_ADD_LAYER_PATH") == 0 &&
            find_value(environment, "VK_LAYER_PATH")) {
            variable = "VK_LAYER_PATH";
        }
        const char *value = find_value(environment, variable);
        if (required->injection == injection && !(value && strstr(value, required->text))) {
            return variable;
        }
    }
    return nullptr;
}
