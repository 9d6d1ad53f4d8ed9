/* The overlay's bitmap font, in several sizes, in one atlas. Glyphs are drawn pixel for pixel. */
#ifndef ZOE_OVERLAY_FONT_H
#define ZOE_OVERLAY_FONT_H

#include <stdint.h>

static constexpr int ZOE_ATLAS_WIDTH = 1024;
static constexpr int ZOE_ATLAS_HEIGHT = 640;
static constexpr int ZOE_FONT_FACE_COUNT = 4;
static constexpr int ZOE_FONT_MAX_GLYPHS = 512;
/* Latin, Greek and Cyrillic end below this. */
static constexpr int ZOE_FONT_CODE_POINTS = 0x500;

typedef struct zoe_glyph {
    uint16_t x, y;
} zoe_glyph;

typedef struct zoe_font_face {
    int width;
    int height;
    zoe_glyph glyphs[ZOE_FONT_CODE_POINTS]; /* a question mark where the font has none */
} zoe_font_face;

typedef struct zoe_font {
    zoe_font_face faces[ZOE_FONT_FACE_COUNT]; /* the smallest first */
    /* The top left 2 by 2 pixels are opaque, for solid rectangles. */
    uint8_t atlas[ZOE_ATLAS_HEIGHT][ZOE_ATLAS_WIDTH];
} zoe_font;

/* The first call builds the font. Any thread may call it. */
const zoe_font *zoe_font_get(void);

/* Decodes one character of NUL-terminated UTF-8, and advances `*text`. Invalid sequences, and those
 * of over two bytes, give UINT32_MAX. */
static inline uint32_t zoe_read_code_point(const uint8_t **text) {
    uint32_t first = *(*text)++;
    if (first < 0x80) {
        return first;
    }
    int continuations = 0;
    for (; (**text & 0xc0) == 0x80; ++*text) {
        continuations++;
    }
    return (first & 0xe0) == 0xc0 && continuations == 1 ? (first & 0x1f) << 6 | ((*text)[-1] & 0x3f)
                                                        : UINT32_MAX;
}

#endif
