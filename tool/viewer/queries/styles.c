#include "tool/viewer/queries/styles.h"

#include <inttypes.h>
#include <stdio.h>

#include "tool/analysis/scan/keyed_array.h"
#include "tool/viewer/queries/lod_grid.h"

const zoe_zone_style *zoe_styles_find(const zoe_styles *styles, uint64_t key) {
    uint64_t number = zoe_map_get(&styles->numbers_by_key, key);
    return number ? &styles->entries.items[number - 1] : nullptr;
}

/* Returns nullptr if allocation fails. */
static zoe_zone_style *get_or_create_style(zoe_styles *styles, uint64_t key) {
    zoe_zone_style *style = zoe_array_find_or_add(&styles->entries, &styles->numbers_by_key, key,
                                                  (zoe_zone_style){.text_ns = -1, .color_ns = -1});
    styles->failed |= !style;
    return style;
}

static void set_text(zoe_styles *styles, zoe_zone_style *style, zoe_slice text, int64_t time_ns) {
    if (text.size > 0 && (!style->text || time_ns < style->text_ns)) {
        style->text = zoe_store_label(&styles->texts, text);
        styles->failed |= !style->text;
        style->text_ns = time_ns;
    }
}

static void set_color(zoe_zone_style *style, uint32_t color, int64_t time_ns) {
    if (time_ns >= style->color_ns) {
        style->color = color;
        style->color_ns = time_ns;
    }
}

void zoe_styles_add(zoe_styles *styles, uint64_t key, const zoe_record *record) {
    zoe_zone_style *style = get_or_create_style(styles, key);
    if (!style) {
        return;
    }
    if (record->type == ZOE_RECORD_SLICE) {
        style->slice_flags = (uint32_t)record->fields[ZOE_SLICE_FLAGS];
        style->earlier_ns = zoe_get_field_ns(record, ZOE_SLICE_EARLIER_NS);
        style->waited_ns = zoe_get_field_ns(record, ZOE_SLICE_WAITED_NS);
    } else if (record->type == ZOE_RECORD_ZONE_COLOR) {
        set_color(style, (uint32_t)record->fields[0], record->time_ns);
    } else if (record->type == ZOE_RECORD_ZONE_TEXT) {
        set_text(styles, style, record->text, record->time_ns);
    } else {
        char value[24];
        snprintf(value, sizeof value, "%" PRId64, (int64_t)record->fields[0]);
        set_text(styles, style, zoe_slice_from_text(value, SIZE_MAX), record->time_ns);
    }
}

void zoe_styles_copy(zoe_styles *styles, uint64_t key, const zoe_styles *source) {
    const zoe_zone_style *source_style = zoe_styles_find(source, key);
    zoe_zone_style *style = source_style ? get_or_create_style(styles, key) : nullptr;
    if (style) {
        set_text(styles, style,
                 zoe_slice_from_text(zoe_get_label(&source->texts, source_style->text), SIZE_MAX),
                 source_style->text_ns);
        set_color(style, source_style->color, source_style->color_ns);
    }
}

void zoe_styles_free(zoe_styles *styles) {
    zoe_array_free(&styles->entries);
    zoe_map_free(&styles->numbers_by_key);
    zoe_array_free(&styles->texts);
}
