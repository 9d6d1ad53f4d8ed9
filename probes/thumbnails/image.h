/* A thumbnail's pixels: downscaled from the program's image, and compressed as JPEG. */
#ifndef ZOE_THUMBNAILS_IMAGE_H
#define ZOE_THUMBNAILS_IMAGE_H

#include <zoe/thumbnails.h>

typedef struct zoe_image {
    uint32_t width;
    uint32_t height;
    bool is_bgra;
    uint32_t pixels[ZOE_MAX_THUMBNAIL_SIDE * ZOE_MAX_THUMBNAIL_SIDE]; /* from the top row down */
} zoe_image;

/* Its time depends on the size of the thumbnail alone. */
void zoe_image_downscale(zoe_image *image, const zoe_thumbnail_desc *desc);
/* Returns the size of the file, at the best quality that fits; 0 when memory runs out. */
size_t zoe_image_compress(zoe_image *image, uint8_t file[ZOE_MAX_TEXT]);

#endif
