/* Formats and draws labels. It avoids printf, which is slow on a cold cache and depends on the
 * locale. */
#include "gpu/overlay/forms.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "core/base/array.h"

zoe_label zoe_label_format_fixed(uint64_t value, int decimals, const char *unit) {
    char reversed[24];
    int length = 0;
    for (int digits = 0; (value > 0 || digits <= decimals) && length < 18; digits++, value /= 10) {
        if (digits == decimals && digits > 0) {
            reversed[length++] = '.';
        }
        reversed[length++] = (char)('0' + value % 10);
    }
    zoe_label label;
    for (int i = 0; i < length; i++) {
        label.text[i] = reversed[length - 1 - i];
    }
    memcpy(label.text + length, unit, strlen(unit) + 1);
    return label;
}

zoe_label zoe_label_format_ms(int64_t ns, const char *unit) {
    int decimals = ns < 9995000 ? 2 : ns < 99950000 ? 1 : 0;
    uint64_t step = decimals == 2 ? 10000 : decimals == 1 ? 100000 : 1000000;
    return zoe_label_format_fixed(((uint64_t)ZOE_MAX(ns, 0) + step / 2) / step, decimals, unit);
}

zoe_label zoe_label_format_magnitude(double value) {
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    double magnitude = fabs(value);
    size_t prefix_index = 0;
    for (; magnitude >= (prefix_index ? 1e3 : 1e6) && prefix_index + 1 < ZOE_COUNT_OF(prefixes);
         prefix_index++) {
        magnitude /= 1000;
    }
    int decimals = magnitude == floor(magnitude) || magnitude >= 1000 ? 0 : magnitude >= 10 ? 1 : 3;
    double digits = magnitude * (decimals == 3 ? 1000 : decimals == 1 ? 10 : 1) + 0.5;
    return magnitude < 1e6
               ? zoe_label_format_fixed((uint64_t)digits, decimals, prefixes[prefix_index])
               : (zoe_label){"?"};
}

int zoe_draw_text(zoe_canvas *canvas, int x, int y, zoe_color color, const char *text) {
    return zoe_canvas_draw_text(canvas, x, y, INT_MAX, color, text);
}

int zoe_draw_text_right_aligned(zoe_canvas *canvas, int x, int y, zoe_color color,
                                const char *text) {
    for (const uint8_t *cursor = (const uint8_t *)text; *cursor; zoe_read_code_point(&cursor)) {
        x -= canvas->column_width;
    }
    zoe_draw_text(canvas, x, y, color, text);
    return x;
}

void zoe_draw_verdict(zoe_canvas *canvas, int right, int y, uint32_t verdict) {
    static const char *const names[] = {"CPU-bound", "GPU-bound", "paced"};
    static const zoe_color colors[] = {ZOE_COLOR_CPU, ZOE_COLOR_GPU, ZOE_COLOR_TEXT};
    zoe_draw_text_right_aligned(canvas, right, y, colors[verdict], names[verdict]);
}

void zoe_draw_footer(zoe_draw_context *context, int right, int y) {
    zoe_canvas *canvas = &context->canvas;
    zoe_canvas_fill_rectangle(canvas, 0, y + canvas->half_row_height, 2 * canvas->column_width,
                              canvas->line_width, ZOE_COLOR_TEXT);
    int x = zoe_draw_text(canvas, 3 * canvas->column_width, y, ZOE_COLOR_DIM, "budget ");
    zoe_draw_text(canvas, x, y, ZOE_COLOR_DIM,
                  zoe_label_format_ms(context->settings.budget_ns, " ms").text);

    uint64_t cost_us = (uint64_t)(context->snapshot.cost_ns + 999) / 1000;
    x = zoe_draw_text_right_aligned(canvas, right, y, ZOE_COLOR_DIM,
                                    zoe_label_format_fixed(cost_us, 0, " us").text);
    zoe_draw_text_right_aligned(canvas, x, y, ZOE_COLOR_DIM, "overlay ");
}
