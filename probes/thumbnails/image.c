#include "probes/thumbnails/image.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include "core/base/array.h"

static uint32_t load_pixel(const uint8_t *row, size_t x) {
    uint32_t pixel;
    memcpy(&pixel, row + 4 * x, sizeof pixel);
    return pixel;
}

/* Averages all four channels at once. */
static uint32_t average_pixels(uint32_t a, uint32_t b) {
    return (a & b) + ((a ^ b) >> 1 & 0x7f7f7f7f);
}

static const uint8_t *get_row(const zoe_thumbnail_desc *desc, size_t y) {
    size_t stride = desc->stride ? desc->stride : (size_t)desc->width * 4;
    y = ZOE_MIN(y, desc->height - 1);
    y = desc->flags & ZOE_THUMBNAIL_BOTTOM_UP ? desc->height - 1 - y : y;
    return (const uint8_t *)desc->pixels + y * stride;
}

/* Each output pixel is the mean of four pixels from its square of the source. */
void zoe_image_downscale(zoe_image *image, const zoe_thumbnail_desc *desc) {
    uint32_t factor = (ZOE_MAX(desc->width, desc->height) - 1) / ZOE_MAX_THUMBNAIL_SIDE + 1;
    image->width = ZOE_MAX(desc->width / factor, 1);
    image->height = ZOE_MAX(desc->height / factor, 1);
    image->is_bgra = desc->flags & ZOE_THUMBNAIL_BGRA;
    size_t near_offset = factor / 4, far_offset = 3 * (size_t)factor / 4;
    size_t left = ZOE_MIN(near_offset, desc->width - 1),
           right = ZOE_MIN(far_offset, desc->width - 1);
    for (size_t y = 0; y < image->height; y++) {
        uint32_t *out = image->pixels + y * image->width;
        const uint8_t *upper = get_row(desc, y * factor + near_offset);
        const uint8_t *lower = get_row(desc, y * factor + far_offset);
        if (factor == 1) {
            memcpy(out, upper, sizeof *out * image->width);
            continue;
        }
        for (size_t x = 0; x < (size_t)image->width * factor; x += factor) {
            *out++ = average_pixels(
                average_pixels(load_pixel(upper, x + left), load_pixel(upper, x + right)),
                average_pixels(load_pixel(lower, x + left), load_pixel(lower, x + right)));
        }
    }
}

/* libjpeg's default error handler prints the error and exits the process. */
static void abort_compression(j_common_ptr compressor) {
    longjmp(*(jmp_buf *)compressor->client_data, 1);
}

static boolean handle_overflow(j_compress_ptr compressor) {
    abort_compression((j_common_ptr)compressor);
    return FALSE;
}

static void ignore_callback([[maybe_unused]] j_compress_ptr compressor) {
}

static void write_jpeg(j_compress_ptr compressor, zoe_image *image, int quality) {
    compressor->image_width = image->width;
    compressor->image_height = image->height;
    compressor->input_components = 4;
    compressor->in_color_space = image->is_bgra ? JCS_EXT_BGRX : JCS_EXT_RGBX;
    jpeg_set_defaults(compressor);
    jpeg_set_quality(compressor, quality, TRUE);
    jpeg_start_compress(compressor, TRUE);
    for (size_t y = 0; y < image->height; y++) {
        JSAMPROW row = (JSAMPROW)(image->pixels + y * image->width);
        jpeg_write_scanlines(compressor, &row, 1);
    }
    jpeg_finish_compress(compressor);
}

static bool try_quality(j_compress_ptr compressor, struct jpeg_destination_mgr *destination,
                        zoe_image *image, int quality) {
    if (setjmp(*(jmp_buf *)compressor->client_data)) {
        return false;
    }
    jpeg_create_compress(compressor);
    compressor->dest = destination;
    write_jpeg(compressor, image, quality);
    return true;
}

size_t zoe_image_compress(zoe_image *image, uint8_t file[ZOE_MAX_TEXT]) {
    static const int qualities[] = {70, 30, 5};
    for (size_t i = 0; i < ZOE_COUNT_OF(qualities); i++) {
        jmp_buf failure;
        struct jpeg_error_mgr errors;
        struct jpeg_compress_struct compressor = {jpeg_std_error(&errors), .client_data = &failure};
        struct jpeg_destination_mgr destination = {file, ZOE_MAX_TEXT, ignore_callback,
                                                   handle_overflow, ignore_callback};
        errors.error_exit = abort_compression;
        bool fits = try_quality(&compressor, &destination, image, qualities[i]);
        jpeg_destroy_compress(&compressor);
        if (fits) {
            return ZOE_MAX_TEXT - destination.free_in_buffer;
        }
    }
    return 0;
}
