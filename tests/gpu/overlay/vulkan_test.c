#include "tests/environment/cmocka.h"

#include <stdlib.h>
#include <string.h>

#include "screenshot.h"
#include "synthetic_frames.h"

static void every_kind_of_target_shows_the_slow_frame(void **state) {
    (void)state;
    screenshot_desc desc = {1280, 720, {.budget_ns = SYNTHETIC_BUDGET_NS}};
    screenshot reference = draw_with_vulkan(&desc);
    for (int kind = 0; kind < 8; kind++) {
        desc.is_srgb = kind & 1;
        desc.is_multisampled = kind & 2;
        desc.uses_dynamic_rendering = kind & 4;
        screenshot image = draw_with_vulkan(&desc);
        assert_shows_synthetic_frames(image);
        /* Translucent parts blend a little differently in linear light. */
        assert_in_range(compute_max_difference(reference, image), 0, desc.is_srgb ? 26 : 1);
    }
    free(reference.pixels);
}

/* The expected image is rasterized as <zoe/overlay.h> specifies for other renderers. */
static void the_screenshot_matches_the_vertex_list_and_atlas(void **state) {
    (void)state;
    screenshot_desc desc = {3840, 2160, {ZOE_OVERLAY_DETAILED, ZOE_OVERLAY_BOTTOM_RIGHT, 1.2f}};
    size_t pixel_count = (size_t)desc.width * desc.height;
    screenshot expected = {desc.width, desc.height, malloc(4 * pixel_count)};
    memset(expected.pixels, 255, 4 * pixel_count);
    zoe_overlay_atlas atlas;
    zoe_overlay_get_atlas(&atlas);
    zoe_overlay *overlay = zoe_overlay_create();
    const zoe_overlay_list *list =
        zoe_overlay_layout(overlay, desc.width, desc.height, &desc.settings);
    for (uint32_t i = 0; i < list->vertex_count; i += 4) {
        zoe_overlay_vertex top_left = list->vertices[i];
        zoe_overlay_vertex bottom_right = list->vertices[i + 3];
        for (size_t y = (size_t)top_left.y; y < (size_t)bottom_right.y; y++) {
            for (size_t x = (size_t)top_left.x; x < (size_t)bottom_right.x; x++) {
                float u = top_left.u + (bottom_right.u - top_left.u) *
                                           ((float)x + 0.5f - top_left.x) /
                                           (bottom_right.x - top_left.x);
                float v = top_left.v + (bottom_right.v - top_left.v) *
                                           ((float)y + 0.5f - top_left.y) /
                                           (bottom_right.y - top_left.y);
                size_t texel = (size_t)(v * (float)atlas.height) * atlas.width +
                               (size_t)(u * (float)atlas.width);
                int alpha = top_left.color[3] * atlas.alpha[texel] / 255;
                uint8_t *pixel = expected.pixels[y * desc.width + x];
                for (int channel = 0; channel < 3; channel++) {
                    pixel[channel] = (uint8_t)((top_left.color[channel] * alpha +
                                                pixel[channel] * (255 - alpha) + 127) /
                                               255);
                }
            }
        }
    }
    zoe_overlay_destroy(overlay);
    assert_in_range(compute_max_difference(expected, draw_with_vulkan(&desc)), 0, 1);
    free(expected.pixels);
}

static void white_is_203_nits_in_hdr10(void **state) {
    (void)state;
    screenshot image = draw_with_vulkan(&(screenshot_desc){
        1280, 720, {.opacity = 1, .budget_ns = SYNTHETIC_BUDGET_NS}, .is_hdr10 = true});
    int brightest = 0;
    for (size_t y = 20; y < 100; y++) {
        for (size_t x = 20; x < 200; x++) {
            int green = image.pixels[y * image.width + x][1];
            brightest = green > brightest ? green : brightest;
        }
    }
    /* The text's 0xf2 is 0.888 of white: 180 nits, which ST 2084 encodes as 144.9 / 255. */
    assert_in_range(brightest, 144, 146);
    free(image.pixels);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kind_of_target_shows_the_slow_frame),
        cmocka_unit_test(the_screenshot_matches_the_vertex_list_and_atlas),
        cmocka_unit_test(white_is_203_nits_in_hdr10),
    };
    return cmocka_run_group_tests(tests, set_up_synthetic_frames, tear_down_synthetic_frames);
}
