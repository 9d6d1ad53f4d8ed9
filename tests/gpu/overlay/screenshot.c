#include "screenshot.h"

#include "tests/environment/cmocka.h"

#include <stdlib.h>

#include "core/base/array.h"
#include "synthetic_frames.h"

/* Each graph is 32 pixels for 40 ms, and has a bar 2 pixels wide for each of 128 frames. */
#define GRAPH_LEFT 80
#define GRAPH_HEIGHT 32
#define CPU_TOP 40
#define GPU_TOP 80
#define BUDGET_ROW 16

static bool has_color(screenshot image, int x, int y, uint32_t color) {
    const uint8_t *pixel = image.pixels[(size_t)y * image.width + (size_t)x];
    return abs(pixel[0] - (int)(color >> 16)) <= 1 &&
           abs(pixel[1] - (int)(color >> 8 & 255)) <= 1 && abs(pixel[2] - (int)(color & 255)) <= 1;
}

static void assert_bar(screenshot image, int x, int top, int height, uint32_t color) {
    for (int row = 0; row < GRAPH_HEIGHT; row++) {
        if (row == BUDGET_ROW) {
            assert_true(has_color(image, x, top + row, 0xf2f2f2));
        } else {
            assert_int_equal(has_color(image, x, top + row, color), row >= GRAPH_HEIGHT - height);
        }
    }
}

void assert_shows_synthetic_frames(screenshot image) {
    for (int x = 0; x < 2 * 128; x++) {
        bool is_slow = x / 2 == 127 - SYNTHETIC_FRAMES_AFTER_SLOW;
        assert_bar(image, GRAPH_LEFT + x, CPU_TOP, is_slow ? 24 : 4, 0x56b4e9);
        assert_bar(image, GRAPH_LEFT + x, GPU_TOP, is_slow ? 20 : 8, 0xe69f00);
    }
    /* The scene is untouched beside the panel, and dark enough behind its text. */
    assert_true(has_color(image, 7, 7, 0xffffff));
    assert_true(has_color(image, 344, 100, 0xffffff));
    assert_in_range(image.pixels[10 * image.width + 10][1], 25, 45);
}

int compute_max_difference(screenshot expected, screenshot actual) {
    int max_difference = 0;
    for (size_t i = 0; i < (size_t)expected.width * expected.height; i++) {
        for (int channel = 0; channel < 4; channel++) {
            max_difference = ZOE_MAX(max_difference,
                                     abs(expected.pixels[i][channel] - actual.pixels[i][channel]));
        }
    }
    free(actual.pixels);
    return max_difference;
}
