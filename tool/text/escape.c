#include "tool/text/escape.h"

#include <string.h>

#include "core/base/array.h"
#include "core/os/terminal.h"

static constexpr uint32_t FIRST_ESCAPE_CODE_POINT = 0x10ff80;

typedef struct character {
    uint32_t code_point; /* the code point, or the byte if it is not valid UTF-8 */
    size_t size;
    bool valid;
} character;

static character decode_character(const uint8_t *bytes, size_t available) {
    uint32_t code_point = 0;
    size_t size = *bytes < 0x80 ? 0 : zoe_os_decode_utf8(bytes, available, &code_point);
    return size ? (character){code_point, size, true} : (character){*bytes, 1, *bytes < 0x80};
}

void zoe_put_valid_utf8(zoe_buffer *out, zoe_slice text) {
    for (size_t offset = 0; offset < text.size;) {
        character next = decode_character(text.data + offset, text.size - offset);
        zoe_put_bytes(out, next.valid ? (zoe_slice){text.data + offset, next.size}
                                      : zoe_slice_from_text("\ufffd", SIZE_MAX));
        offset += next.size;
    }
}

void zoe_put_reversible_utf8(zoe_buffer *out, zoe_slice text) {
    for (size_t offset = 0; offset < text.size;) {
        uint8_t byte = text.data[offset];
        character next = decode_character(text.data + offset, text.size - offset);
        bool is_verbatim = next.valid && next.code_point < FIRST_ESCAPE_CODE_POINT;
        uint8_t escape[] = {0xf4, 0x8f, 0xbc | byte >> 6, 0x80 | (byte & 0x3f)};
        zoe_put_bytes(out, is_verbatim ? (zoe_slice){text.data + offset, next.size}
                                       : (zoe_slice){escape, sizeof escape});
        offset += is_verbatim ? next.size : 1;
    }
}

void zoe_put_decoded_reversible_utf8(zoe_buffer *out, zoe_slice text) {
    for (size_t offset = 0; offset < text.size;) {
        character next = decode_character(text.data + offset, text.size - offset);
        zoe_put_bytes(out, next.code_point < FIRST_ESCAPE_CODE_POINT
                               ? (zoe_slice){text.data + offset, next.size}
                               : (zoe_slice){&(uint8_t){(uint8_t)next.code_point}, 1});
        offset += next.size;
    }
}

static bool is_bidi_control(uint32_t code_point) {
    return code_point == 0x61c || code_point == 0x200e || code_point == 0x200f ||
           (code_point >= 0x2028 && code_point <= 0x202e) ||
           (code_point >= 0x2066 && code_point <= 0x2069);
}

/* Returns the length of the escape sequence. */
static size_t format_escape(character next, char escape[12]) {
    const char *short_escape = next.code_point == '\n'   ? "\\n"
                               : next.code_point == '\t' ? "\\t"
                               : next.code_point == '\r' ? "\\r"
                                                         : nullptr;
    if (short_escape) {
        return (size_t)snprintf(escape, 12, "%s", short_escape);
    }
    if (next.size == 1) {
        return (size_t)snprintf(escape, 12, "\\x%02x", next.code_point);
    }
    return (size_t)snprintf(escape, 12, next.code_point > 0xffff ? "\\U%08x" : "\\u%04x",
                            next.code_point);
}

/* Appends the prefix that fits in `max_columns`, and returns its width. `out` may be nullptr. */
static size_t put_prefix(zoe_buffer *out, zoe_slice text, size_t max_columns) {
    size_t columns = 0;
    for (size_t offset = 0; offset < text.size;) {
        character next = decode_character(text.data + offset, text.size - offset);
        char escape[12];
        int display_width = next.valid && !is_bidi_control(next.code_point)
                                ? zoe_os_get_display_width(next.code_point)
                                : -1;
        size_t escape_length = display_width < 0 ? format_escape(next, escape) : 0;
        size_t width = escape_length ? escape_length : (size_t)display_width;
        if (width > max_columns - columns) {
            break;
        }
        if (out) {
            zoe_put_bytes(out, escape_length ? zoe_slice_from_text(escape, escape_length)
                                             : (zoe_slice){text.data + offset, next.size});
        }
        columns += width;
        offset += next.size;
    }
    return columns;
}

size_t zoe_get_printable_width(zoe_slice text) {
    return put_prefix(nullptr, text, SIZE_MAX);
}

size_t zoe_put_printable(zoe_buffer *out, zoe_slice text, size_t max_columns) {
    if (max_columns == SIZE_MAX || !max_columns || zoe_get_printable_width(text) <= max_columns) {
        return put_prefix(out, text, max_columns);
    }
    size_t columns = put_prefix(out, text, max_columns - 1);
    zoe_put_bytes(out, zoe_slice_from_text("…", SIZE_MAX));
    return columns + 1;
}

void zoe_put_markdown(zoe_buffer *out, zoe_slice text) {
    zoe_buffer line = {0};
    zoe_put_printable(&line, text, SIZE_MAX);
    for (size_t i = 0; i < line.count; i++) {
        if (strchr("\\`*_[]<>|&~#!$@", line.items[i])) {
            zoe_put_bytes(out, zoe_slice_from_text("\\", 1));
        }
        zoe_put_bytes(out, (zoe_slice){line.items + i, 1});
    }
    out->failed |= line.failed;
    zoe_array_free(&line);
}
