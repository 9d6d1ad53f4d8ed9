/* Zoetrope's overlay: frame times and the top zones, drawn over the game. Link zoe::overlay.
 *
 * <zoe/overlay_vulkan.h> and <zoe/overlay_opengl.h> draw it. This header has their settings, and
 * the triangles and the font for any other renderer.
 *
 *   Threads    One thread at a time for each overlay.
 *   Units      Pixels count from the top left corner of the target. Times are nanoseconds. */
#ifndef ZOE_OVERLAY_H
#define ZOE_OVERLAY_H

#include "zoe.h"

/* The maximum size of a zoe_overlay_list. */
#define ZOE_OVERLAY_MAX_VERTICES 12288
#define ZOE_OVERLAY_MAX_INDICES 18432

ZOE_DECLARATIONS_BEGIN

typedef enum zoe_overlay_form {
    ZOE_OVERLAY_COMPACT,  /* frame rate, verdict and graph */
    ZOE_OVERLAY_DETAILED, /* also percentiles, lows, and the top CPU and GPU zones */
    ZOE_OVERLAY_WORST,    /* a frozen timeline of the worst recent frame */
    ZOE_OVERLAY_HIDDEN,
} zoe_overlay_form;

typedef enum zoe_overlay_corner {
    ZOE_OVERLAY_TOP_LEFT,
    ZOE_OVERLAY_TOP_RIGHT,
    ZOE_OVERLAY_BOTTOM_LEFT,
    ZOE_OVERLAY_BOTTOM_RIGHT,
} zoe_overlay_corner;

/* Zero, or a value out of range, means the default. They may change from frame to frame. */
typedef struct zoe_overlay_settings {
    uint32_t form;        /* a zoe_overlay_form */
    uint32_t corner;      /* a zoe_overlay_corner */
    float scale;          /* 1: relative to a size derived from the target; reduced to fit */
    float opacity;        /* 0.9: of the background, up to 1 */
    int64_t budget_ns;    /* 16,666,667: the time that a frame should take at most */
    uint64_t reserved[4]; /* must be zero; for future options */
} zoe_overlay_settings;

/* The form after `form`, for a key that steps through them all. */
ZOE_API uint32_t zoe_overlay_next_form(uint32_t form) ZOE_IF_DISABLED(form);

/* Changes the settings that `text` names, for a console command or a variable such as ZOE_OVERLAY:
 * "detailed,top-right,scale=1.5,opacity=0.7,budget=8.3". The budget is in milliseconds, and "1" and
 * "0" stand for "compact" and "hidden". For an invalid item, it logs the item and returns
 * ZOE_ERROR_ARGUMENT; the other items still apply. */
ZOE_API zoe_status zoe_overlay_parse_settings(const char *text, zoe_overlay_settings *settings)
    ZOE_IF_DISABLED(ZOE_OK);

/* ---- For other renderers ----
 * Draw the list as indexed triangles, with no culling or depth test. A pixel has the vertex's
 * colour, with its alpha multiplied by the atlas; blend by source alpha. */

typedef struct zoe_overlay zoe_overlay;

typedef struct zoe_overlay_vertex {
    float x, y;
    float u, v;       /* from 0 to 1; v = 0 is the atlas's first row */
    uint8_t color[4]; /* sRGB red, green and blue, and alpha, not premultiplied */
} zoe_overlay_vertex;

typedef struct zoe_overlay_list {
    const zoe_overlay_vertex *vertices;
    /* Every list uses a prefix of one constant array of ZOE_OVERLAY_MAX_INDICES indices, so a
     * renderer can upload those once. */
    const uint16_t *indices;
    uint32_t vertex_count;
    uint32_t index_count;
} zoe_overlay_list;

typedef struct zoe_overlay_atlas {
    const uint8_t *alpha; /* a byte for each pixel, row-major; use nearest filtering */
    uint32_t width;
    uint32_t height;
} zoe_overlay_atlas;

/* Turns on the statistics of <zoe/stats.h>. NULL when memory runs out. */
ZOE_API zoe_overlay *zoe_overlay_create(void) ZOE_IF_DISABLED(NULL);
/* Like the functions below, it accepts a NULL overlay. */
ZOE_API void zoe_overlay_destroy(zoe_overlay *overlay) ZOE_IF_DISABLED();

/* Fills in the font atlas, which is constant and valid until exit. Any thread may call it. */
ZOE_API void zoe_overlay_get_atlas(zoe_overlay_atlas *atlas) ZOE_IF_DISABLED();

/* Lays out the latest statistics for a target of this size, without allocating, blocking or I/O.
 * `settings` may be NULL. The list belongs to the overlay and is valid until its next layout. It is
 * NULL when there is nothing to draw. */
ZOE_API const zoe_overlay_list *zoe_overlay_layout(zoe_overlay *overlay, uint32_t width,
                                                   uint32_t height,
                                                   const zoe_overlay_settings *settings)
    ZOE_IF_DISABLED(NULL);

/* Call it after drawing the list, so that the overlay's displayed cost includes the drawing. */
ZOE_API void zoe_overlay_drawn(zoe_overlay *overlay) ZOE_IF_DISABLED();

ZOE_DECLARATIONS_END

#endif
