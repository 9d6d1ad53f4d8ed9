/* Zoetrope: a thumbnail of each frame, which the viewer shows. Link zoe::thumbnails.
 * The rules at the top of <zoe/zoe.h> apply, except that signal handlers must not call it.
 */
#ifndef ZOE_THUMBNAILS_H
#define ZOE_THUMBNAILS_H

#include "zoe.h"

ZOE_DECLARATIONS_BEGIN

/* A larger image is downscaled by an integer factor, until neither side is longer than this. */
#define ZOE_MAX_THUMBNAIL_SIDE 384

enum {
    ZOE_THUMBNAIL_BGRA = 1,      /* blue comes first, as in most swapchains */
    ZOE_THUMBNAIL_BOTTOM_UP = 2, /* the first row is the lowest, as from glReadPixels */
};

typedef struct zoe_thumbnail_desc {
    const void *pixels; /* four bytes each: red, green, blue and one that is ignored; sRGB */
    uint32_t width;
    uint32_t height;
    uint32_t stride;     /* bytes from one row to the next; 0 for width * 4 */
    uint32_t flags;      /* ZOE_THUMBNAIL_* */
    uint32_t frames_ago; /* the readback's delay; 0 for the open main frame */
} zoe_thumbnail_desc;

/* Copies the image and returns; a profiler thread compresses it. While paused or stopped
 * it does nothing. Failures: ZOE_ERROR_ARGUMENT if `pixels` is NULL, `width` or `height` is 0,
 * `stride` is too small, or `frames_ago` precedes the first frame; ZOE_ERROR_TIMEOUT if that
 * thread's queue is full; ZOE_ERROR_SYSTEM with no memory or thread. In the last two cases the
 * capture counts the image as dropped. */
ZOE_API zoe_status zoe_thumbnail(const zoe_thumbnail_desc *desc) ZOE_IF_DISABLED(ZOE_OK);

ZOE_DECLARATIONS_END

#endif
