/* Thumbnails, decoded again from the capture. */
#include <stdio.h>
#include <string.h>
#include <zoe/thumbnails.h>

#include <jpeglib.h>

#include "core/format/job_records.h"
#include "tests/support/support.h"

static uint8_t pixels[1080][2048][4];

/* Red in the top left quarter, green in the top right, and blue below. */
static void fill_test_pattern(zoe_thumbnail_desc *desc) {
    memset(pixels, 0, sizeof pixels);
    for (uint32_t y = 0; y < desc->height; y++) {
        uint32_t row = desc->flags & ZOE_THUMBNAIL_BOTTOM_UP ? desc->height - 1 - y : y;
        for (uint32_t x = 0; x < desc->width; x++) {
            int channel = y >= desc->height / 2 ? 2 : x >= desc->width / 2;
            pixels[row][x][desc->flags & ZOE_THUMBNAIL_BGRA ? 2 - channel : channel] = 255;
        }
    }
    desc->pixels = pixels;
    desc->stride = sizeof pixels[0];
}

static void expect_test_pattern(const zoe_test_typed_event *record, uint32_t width,
                                uint32_t height) {
    static uint8_t decoded[ZOE_MAX_THUMBNAIL_SIDE][ZOE_MAX_THUMBNAIL_SIDE][3];
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct decoder = {jpeg_std_error(&errors)};
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, (const uint8_t *)record->text, record->text_size);
    jpeg_read_header(&decoder, TRUE);
    jpeg_start_decompress(&decoder);
    assert_int_equal(decoder.output_width, width);
    assert_int_equal(decoder.output_height, height);
    assert_int_equal(record->fields[ZOE_THUMBNAIL_WIDTH], width);
    assert_int_equal(record->fields[ZOE_THUMBNAIL_HEIGHT], height);
    for (uint32_t y = 0; y < height; y++) {
        jpeg_read_scanlines(&decoder, &(JSAMPROW){decoded[y][0]}, 1);
    }
    jpeg_destroy_decompress(&decoder);
    const uint8_t *samples[] = {decoded[height / 4][width / 4], decoded[height / 4][3 * width / 4],
                                decoded[3 * height / 4][width / 2]};
    for (size_t region = 0; region < 3; region++) {
        for (size_t channel = 0; channel < 3; channel++) {
            assert_in_range(samples[region][channel], channel == region ? 235 : 0,
                            channel == region ? 255 : 20);
        }
    }
}

static void submit_images([[maybe_unused]] void *unused) {
    zoe_thumbnail_desc descs[] = {
        {.width = 321, .height = 181},
        {.width = 320, .height = 180, .flags = ZOE_THUMBNAIL_BGRA, .frames_ago = 1},
        {.width = 1920, .height = 1080, .flags = ZOE_THUMBNAIL_BOTTOM_UP},
    };
    for (size_t i = 0; i < ZOE_COUNT_OF(descs); i++) {
        fill_test_pattern(&descs[i]);
        assert_int_equal(zoe_thumbnail(&descs[i]), ZOE_OK);
        memset(pixels, 0, sizeof pixels);
        ZOE_FRAME();
    }
    zoe_pause();
    assert_int_equal(zoe_thumbnail(&descs[0]), ZOE_OK);
}

static void images_preserve_orientation_color_and_frame([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(submit_images, nullptr);
    const uint32_t expected[][3] = {{321, 181, 0}, {320, 180, 0}, {384, 216, 2}};
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_THUMBNAIL), 3);
    for (size_t i = 0; i < 3; i++) {
        const zoe_test_typed_event *record = zoe_test_get_record(capture, ZOE_RECORD_THUMBNAIL, i);
        expect_test_pattern(record, expected[i][0], expected[i][1]);
        assert_int_equal(record->fields[ZOE_THUMBNAIL_FRAME], expected[i][2]);
        assert_int_not_equal(record->thread, zoe_test_get_main_frame(capture, 1)->thread);
    }
    zoe_test_free(capture);
}

static void submit_many_random_images([[maybe_unused]] void *unused) {
    uint64_t seed = 8;
    for (size_t i = 0; i < (size_t)4 * 384 * 384; i++) {
        ((uint8_t *)pixels)[i] = zoe_test_generate_random(&seed, 2) ? 255 : 0;
    }
    for (int i = 0; i < 200; i++) {
        zoe_status status = zoe_thumbnail(&(zoe_thumbnail_desc){pixels, 384, 384});
        assert_true(status == ZOE_OK || (i >= 8 && status == ZOE_ERROR_TIMEOUT));
    }
}

/* At the default JPEG quality, random pixels exceed the size limit of a record. */
static void each_image_is_recorded_or_counted_as_dropped([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(submit_many_random_images, nullptr);
    size_t recorded_count = zoe_test_count_records(capture, ZOE_RECORD_THUMBNAIL);
    assert_true(recorded_count >= 8);
    assert_int_equal(recorded_count + capture->diagnostics[ZOE_DIAGNOSTIC_THUMBNAIL_DROPPED], 200);
    assert_int_equal(capture->diagnostics[ZOE_DIAGNOSTIC_TEXT_TRUNCATED], 0);
    zoe_test_free(capture);
}

static void submit_extreme_sizes([[maybe_unused]] void *unused) {
    const zoe_thumbnail_desc invalid[] = {{nullptr, 1, 1},
                                          {pixels, 0, 1},
                                          {pixels, 1, 0},
                                          {pixels, 2, 2, .stride = 7},
                                          {pixels, 1, 1, .frames_ago = 1}};
    for (size_t i = 0; i < ZOE_COUNT_OF(invalid); i++) {
        assert_int_equal(zoe_thumbnail(&invalid[i]), ZOE_ERROR_ARGUMENT);
    }
    assert_int_equal(zoe_thumbnail(nullptr), ZOE_ERROR_ARGUMENT);
    const uint32_t sizes[][2] = {{1, 1}, {1, 5000}, {5000, 1}, {385, 3}};
    for (size_t i = 0; i < ZOE_COUNT_OF(sizes); i++) {
        void *exact = calloc((size_t)sizes[i][0] * sizes[i][1], 4);
        assert_int_equal(zoe_thumbnail(&(zoe_thumbnail_desc){exact, sizes[i][0], sizes[i][1]}),
                         ZOE_OK);
        free(exact);
    }
}

static void extreme_sizes_are_accepted_and_invalid_ones_rejected([[maybe_unused]] void **state) {
    zoe_test_capture *capture = zoe_test_record(submit_extreme_sizes, nullptr);
    assert_int_equal(zoe_test_count_records(capture, ZOE_RECORD_THUMBNAIL), 4);
    zoe_test_free(capture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(images_preserve_orientation_color_and_frame),
        cmocka_unit_test(each_image_is_recorded_or_counted_as_dropped),
        cmocka_unit_test(extreme_sizes_are_accepted_and_invalid_ones_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
