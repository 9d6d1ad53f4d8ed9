/* The overlay, drawn by a real driver over a white scene and read back. */
#ifndef ZOE_TESTS_GPU_OVERLAY_SCREENSHOT_H
#define ZOE_TESTS_GPU_OVERLAY_SCREENSHOT_H

#include <zoe/overlay.h>

typedef struct screenshot_desc {
    uint32_t width;
    uint32_t height;
    zoe_overlay_settings settings;
    bool is_srgb;
    bool is_multisampled;
    bool uses_dynamic_rendering; /* Vulkan only */
    bool is_hdr10;               /* Vulkan only */
    bool is_gles;                /* OpenGL ES instead of OpenGL */
} screenshot_desc;

typedef struct screenshot {
    uint32_t width;
    uint32_t height;
    uint8_t (*pixels)[4]; /* RGBA from the top left, for the caller to free */
} screenshot;

/* The test fails if the validation layer reports an error or warning. */
screenshot draw_with_vulkan(const screenshot_desc *desc);
/* The test fails if GL debug output reports an error or warning. */
screenshot draw_with_opengl(const screenshot_desc *desc);
/* Reads the bound GL framebuffer, whose internal format is `format`. */
screenshot read_opengl_target(uint32_t format, uint32_t width, uint32_t height);

/* Checks the compact form at 1280 x 720, with SYNTHETIC_BUDGET_NS. */
void assert_shows_synthetic_frames(screenshot image);
/* The largest difference in any channel of any pixel. It frees `actual.pixels`. */
int compute_max_difference(screenshot expected, screenshot actual);

#endif
