#include "gpu/overlay/canvas.h"

#include <string.h>

#include "core/base/array.h"
#include "core/os/thread.h"

/* The default text is 16 pixels high up to 1080p, 24 at 1440p and 32 at 4K. */
static constexpr int MIN_TEXT_HEIGHT = 16;
static constexpr int ROWS_PER_TARGET = 54;

static uint16_t indices[ZOE_OVERLAY_MAX_INDICES];

static void build_indices(void) {
    static const int corners[] = {0, 1, 2, 2, 1, 3};
    for (int i = 0; i < ZOE_OVERLAY_MAX_INDICES; i++) {
        indices[i] = (uint16_t)(i / 6 * 4 + corners[i % 6]);
    }
}

const uint16_t *zoe_canvas_get_indices(void) {
    static zoe_once once;
    zoe_os_run_once(&once, build_indices);
    return indices;
}

zoe_overlay_list zoe_canvas_get_list(const zoe_canvas *canvas) {
    return (zoe_overlay_list){canvas->vertices, zoe_canvas_get_indices(), canvas->vertex_count,
                              canvas->vertex_count / 4 * 6};
}

typedef struct rectangle {
    float left, top, right, bottom;
} rectangle;

static inline void add_quad(zoe_canvas *canvas, int x, int y, int width, int height, rectangle uv,
                            zoe_color color) {
    if (canvas->vertex_count == ZOE_OVERLAY_MAX_VERTICES) {
        return;
    }
    x += canvas->left;
    y += canvas->top;
    rectangle bounds = {(float)x, (float)y, (float)(x + width), (float)(y + height)};
    uint8_t bytes[] = {(uint8_t)(color >> 24), (uint8_t)(color >> 16), (uint8_t)(color >> 8),
                       (uint8_t)color};
    zoe_overlay_vertex *corners = canvas->vertices + canvas->vertex_count;
    canvas->vertex_count += 4;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        corners[i].x = i & 1 ? bounds.right : bounds.left;
        corners[i].y = i & 2 ? bounds.bottom : bounds.top;
        corners[i].u = i & 1 ? uv.right : uv.left;
        corners[i].v = i & 2 ? uv.bottom : uv.top;
        memcpy(corners[i].color, bytes, sizeof bytes);
    }
}

static rectangle get_atlas_uv(int x, int y, int width, int height) {
    const float u_per_pixel = 1.0f / ZOE_ATLAS_WIDTH;
    const float v_per_pixel = 1.0f / ZOE_ATLAS_HEIGHT;
    return (rectangle){(float)x * u_per_pixel, (float)y * v_per_pixel,
                       (float)(x + width) * u_per_pixel, (float)(y + height) * v_per_pixel};
}

void zoe_canvas_fill_rectangle(zoe_canvas *canvas, int x, int y, int width, int height,
                               zoe_color color) {
    if (width > 0 && height > 0) {
        add_quad(canvas, x, y, width, height, get_atlas_uv(1, 1, 0, 0), color);
    }
}

int zoe_canvas_draw_text(zoe_canvas *canvas, int x, int y, int max_columns, zoe_color color,
                         const char *text) {
    const zoe_font_face *face = canvas->face;
    const uint8_t *cursor = (const uint8_t *)text;
    for (int remaining_columns = max_columns; *cursor && remaining_columns > 0;
         remaining_columns--, x += canvas->column_width) {
        uint32_t code_point = zoe_read_code_point(&cursor);
        if (remaining_columns == 1 && *cursor) {
            code_point = '~';
        }
        if (code_point > ' ') {
            zoe_glyph glyph = face->glyphs[code_point < ZOE_FONT_CODE_POINTS ? code_point : '?'];
            add_quad(canvas, x, y, canvas->column_width, canvas->row_height,
                     get_atlas_uv(glyph.x, glyph.y, face->width, face->height), color);
        }
    }
    return x;
}

/* Selects the tallest face, or integer multiple of one, that fits `max_width` and `max_height`. If
 * none fits, it selects the smallest. */
static void select_face(zoe_canvas *canvas, int max_width, int max_height) {
    const zoe_font_face *faces = zoe_font_get()->faces;
    int best_zoom = 1;
    canvas->face = faces;
    for (const zoe_font_face *face = faces; face < faces + ZOE_FONT_FACE_COUNT; face++) {
        int zoom = ZOE_MIN(max_width / face->width, max_height / face->height);
        zoom = face->height > MIN_TEXT_HEIGHT ? zoom : ZOE_MIN(zoom, 1);
        if (zoom * face->height >= best_zoom * canvas->face->height) {
            canvas->face = face;
            best_zoom = zoom;
        }
    }
    canvas->column_width = canvas->face->width * best_zoom;
    canvas->row_height = canvas->face->height * best_zoom;
    canvas->half_row_height = canvas->row_height / 2;
    canvas->line_width = ZOE_MAX(1, canvas->row_height / 16);
}

void zoe_canvas_begin(zoe_canvas *canvas, int columns, int half_rows, uint32_t target_width,
                      uint32_t target_height, const zoe_overlay_settings *settings) {
    int width = (int)ZOE_MIN(target_width, UINT16_MAX);
    int height = (int)ZOE_MIN(target_height, UINT16_MAX);
    int default_text_height = ZOE_MAX(MIN_TEXT_HEIGHT, ZOE_MIN(width, height) / ROWS_PER_TARGET);
    int requested_text_height = (int)((float)default_text_height * settings->scale);
    /* The padding and the margin are a column wide each, which is half a row. */
    select_face(canvas, width / (columns + 4),
                ZOE_MIN(requested_text_height, 2 * height / (half_rows + 4)));

    int padding = canvas->column_width;
    int panel_width = columns * canvas->column_width + 2 * padding;
    int panel_height = half_rows * canvas->half_row_height + 2 * padding;
    uint32_t corner = settings->corner;
    bool is_right = corner == ZOE_OVERLAY_TOP_RIGHT || corner == ZOE_OVERLAY_BOTTOM_RIGHT;
    bool is_bottom = corner == ZOE_OVERLAY_BOTTOM_LEFT || corner == ZOE_OVERLAY_BOTTOM_RIGHT;
    canvas->left = padding + (is_right ? ZOE_MAX(0, width - panel_width - padding) : padding);
    canvas->top = padding + (is_bottom ? ZOE_MAX(0, height - panel_height - padding) : padding);
    canvas->vertex_count = 0;
    zoe_canvas_fill_rectangle(canvas, -padding, -padding, panel_width, panel_height,
                              (ZOE_COLOR_DARK & ~0xffu) | (zoe_color)(settings->opacity * 255));
}
