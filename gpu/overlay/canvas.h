/* Rectangles and text as a vertex list, on a panel that is a grid of characters. */
#ifndef ZOE_OVERLAY_CANVAS_H
#define ZOE_OVERLAY_CANVAS_H

#include <zoe/overlay.h>

#include "gpu/overlay/font.h"

/* 0xRRGGBBAA */
typedef uint32_t zoe_color;

/* Blue and orange are distinguishable with every kind of colour blindness. */
static constexpr zoe_color ZOE_COLOR_CPU = 0x56b4e9ffu;
static constexpr zoe_color ZOE_COLOR_GPU = 0xe69f00ffu;
static constexpr zoe_color ZOE_COLOR_CPU_SHADE = 0x1f4c68ffu;
static constexpr zoe_color ZOE_COLOR_GPU_SHADE = 0x694a08ffu;
static constexpr zoe_color ZOE_COLOR_TEXT = 0xf2f2f2ffu;
static constexpr zoe_color ZOE_COLOR_DIM = 0xaab0bcffu;
static constexpr zoe_color ZOE_COLOR_WAIT = 0x555b69ffu;
static constexpr zoe_color ZOE_COLOR_GRAPH_BACKGROUND = 0x000000a0u;
static constexpr zoe_color ZOE_COLOR_DARK = 0x0e1016ffu;

typedef struct zoe_canvas {
    const zoe_font_face *face;
    int column_width;    /* of a character, in pixels */
    int row_height;      /* of a character: twice `column_width` */
    int half_row_height; /* the unit of heights and of vertical gaps */
    int line_width;      /* in pixels */
    int left;            /* the grid's position on the target; the origin of all drawing */
    int top;
    uint32_t vertex_count;
    zoe_overlay_vertex vertices[ZOE_OVERLAY_MAX_VERTICES];
} zoe_canvas;

/* Clears `canvas` and draws an empty panel, in the largest size that `settings` and the target
 * allow. */
void zoe_canvas_begin(zoe_canvas *canvas, int columns, int half_rows, uint32_t target_width,
                      uint32_t target_height, const zoe_overlay_settings *settings);

/* Quads beyond ZOE_OVERLAY_MAX_VERTICES are omitted. */
void zoe_canvas_fill_rectangle(zoe_canvas *canvas, int x, int y, int width, int height,
                               zoe_color color);
/* Truncates `text` to `max_columns`. Returns the x coordinate of its end. */
int zoe_canvas_draw_text(zoe_canvas *canvas, int x, int y, int max_columns, zoe_color color,
                         const char *text);

zoe_overlay_list zoe_canvas_get_list(const zoe_canvas *canvas);
/* The ZOE_OVERLAY_MAX_INDICES indices of every list. */
const uint16_t *zoe_canvas_get_indices(void);

#endif
