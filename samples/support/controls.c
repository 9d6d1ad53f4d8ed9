#include "controls.h"

#include <stdio.h>
#include <time.h>

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>

#include <zoe/stats.h>

static zoe_overlay_settings overlay_settings = {.form = ZOE_OVERLAY_DETAILED};

static void save_capture(void) {
    char path[64];
    snprintf(path, sizeof path, "saved-%lld-frame-%llu.zoe", (long long)time(nullptr),
             (unsigned long long)zoe_frame_number());
    if (zoe_save_history(path) == ZOE_OK) {
        printf("Saving %s\n", path);
    }
}

static void handle_key(GLFWwindow *window, int key, [[maybe_unused]] int scancode, int action,
                       [[maybe_unused]] int modifiers) {
    if (action != GLFW_PRESS) {
        return;
    }
    if (key == GLFW_KEY_O) {
        overlay_settings.form = zoe_overlay_next_form(overlay_settings.form);
    } else if (key == GLFW_KEY_S) {
        save_capture();
    } else if (key == GLFW_KEY_ESCAPE) {
        glfwSetWindowShouldClose(window, GLFW_TRUE);
    }
}

const zoe_overlay_settings *sample_attach_controls(GLFWwindow *window) {
    if (window) {
        glfwSetKeyCallback(window, handle_key);
        glfwSetWindowTitle(window, "Zoetrope sample: O changes the overlay, S saves a capture");
    }
    return &overlay_settings;
}
