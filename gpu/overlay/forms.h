/* The overlay's forms, and their shared drawing functions. */
#ifndef ZOE_OVERLAY_FORMS_H
#define ZOE_OVERLAY_FORMS_H

#include "gpu/overlay/canvas.h"
#include "gpu/overlay/snapshot.h"

/* In half rows. A line of text takes two, and most parts have a gap of one below them. */
static constexpr int ZOE_TITLE_HEIGHT = 3;
static constexpr int ZOE_FOOTER_HEIGHT = 2;

typedef struct zoe_draw_context {
    zoe_canvas canvas;
    zoe_overlay_snapshot snapshot;
    zoe_overlay_settings settings;
    uint32_t width;
    uint32_t height;
} zoe_draw_context;

/* The compact and the detailed form. */
void zoe_draw_dashboard(zoe_draw_context *context);
void zoe_draw_timeline(zoe_draw_context *context);

typedef struct zoe_label {
    char text[24];
} zoe_label;

/* Formats `value` / 10^`decimals`, followed by `unit`, which has at most 3 bytes. */
zoe_label zoe_label_format_fixed(uint64_t value, int decimals, const char *unit);
/* Formats `ns` as milliseconds, with about three significant digits. */
zoe_label zoe_label_format_ms(int64_t ns, const char *unit);
/* Formats the absolute value of `value`, from 1e6 on with an SI prefix, as in "12.5M". */
zoe_label zoe_label_format_magnitude(double value);

/* The first returns the x coordinate of the text's end, and the second that of its start. */
int zoe_draw_text(zoe_canvas *canvas, int x, int y, zoe_color color, const char *text);
int zoe_draw_text_right_aligned(zoe_canvas *canvas, int x, int y, zoe_color color,
                                const char *text);
void zoe_draw_verdict(zoe_canvas *canvas, int right, int y, uint32_t verdict);
/* The budget, and the overlay's own cost. */
void zoe_draw_footer(zoe_draw_context *context, int right, int y);

#endif
