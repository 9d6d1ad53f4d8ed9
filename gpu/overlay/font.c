/* Unpacks the embedded PC Screen Fonts, of versions 1 and 2, into the atlas. */
#include "gpu/overlay/font.h"

#include <string.h>

#include "core/base/array.h"
#include "core/base/bytes.h"
#include "core/os/assert.h"
#include "core/os/thread.h"

#include "spleen_12x24.h"
#include "spleen_16x32.h"
#include "spleen_6x12.h"
#include "spleen_8x16.h"

static constexpr uint32_t PSF1_MAGIC = 0x0436;
static constexpr uint32_t END_OF_GLYPH = 0xffff;

typedef struct screen_font {
    bool is_version_1;
    int width;
    int height;
    size_t glyph_count;
    size_t glyph_bytes;
    const uint8_t *bitmaps;
    const uint8_t *table; /* for each glyph, the code points that it shows */
} screen_font;

static zoe_font font;

static screen_font parse_font(const uint8_t *file) {
    screen_font result;
    if (zoe_load_le(file, 2) == PSF1_MAGIC) {
        result = (screen_font){true, 8, file[3], file[2] & 1 ? 512 : 256, file[3], file + 4};
    } else {
        result = (screen_font){.bitmaps = file + zoe_load_le(file + 8, 4),
                               .glyph_count = zoe_load_le(file + 16, 4),
                               .glyph_bytes = zoe_load_le(file + 20, 4),
                               .height = (int)zoe_load_le(file + 24, 4),
                               .width = (int)zoe_load_le(file + 28, 4)};
    }
    result.table = result.bitmaps + result.glyph_count * result.glyph_bytes;
    return result;
}

static uint32_t read_table_entry(screen_font *source) {
    if (source->is_version_1) {
        source->table += 2;
        return (uint32_t)zoe_load_le(source->table - 2, 2);
    }
    if (*source->table == 0xff) {
        source->table++;
        return END_OF_GLYPH;
    }
    return zoe_read_code_point(&source->table);
}

static void copy_bitmap(const screen_font *source, size_t index, zoe_glyph position) {
    const uint8_t *row = source->bitmaps + index * source->glyph_bytes;
    for (int y = 0; y < source->height; y++, row += (source->width + 7) / 8) {
        for (int x = 0; x < source->width; x++) {
            font.atlas[position.y + y][position.x + x] = row[x / 8] & 0x80 >> x % 8 ? 255 : 0;
        }
    }
}

/* `next` is the next free position in the atlas. A 1-pixel gap around each glyph keeps linear
 * filtering from sampling its neighbours. */
static void add_face(zoe_font_face *face, screen_font source, zoe_glyph *next) {
    face->width = source.width;
    face->height = source.height;
    for (size_t index = 0; index < ZOE_MIN(source.glyph_count, ZOE_FONT_MAX_GLYPHS); index++) {
        if (next->x + source.width >= ZOE_ATLAS_WIDTH) {
            *next = (zoe_glyph){1, (uint16_t)(next->y + source.height + 1)};
        }
        ZOE_ASSERT(next->y + source.height < ZOE_ATLAS_HEIGHT);
        copy_bitmap(&source, index, *next);
        for (uint32_t code_point; (code_point = read_table_entry(&source)) != END_OF_GLYPH;) {
            if (code_point < ZOE_FONT_CODE_POINTS) {
                face->glyphs[code_point] = *next;
            }
        }
        next->x = (uint16_t)(next->x + source.width + 1);
    }
    for (size_t code_point = 0; code_point < ZOE_FONT_CODE_POINTS; code_point++) {
        if (face->glyphs[code_point].x == 0) {
            face->glyphs[code_point] = face->glyphs['?'];
        }
    }
}

static void build_font(void) {
    const uint8_t *files[ZOE_FONT_FACE_COUNT] = {spleen_6x12, spleen_8x16, spleen_12x24,
                                                 spleen_16x32};
    memset(font.atlas[0], 255, 2);
    memset(font.atlas[1], 255, 2);
    zoe_glyph next = {3, 1};
    for (size_t i = 0; i < ZOE_FONT_FACE_COUNT; i++) {
        add_face(&font.faces[i], parse_font(files[i]), &next);
    }
}

const zoe_font *zoe_font_get(void) {
    static zoe_once once;
    zoe_os_run_once(&once, build_font);
    return &font;
}
