#include "core/base/bytes.h"

#include "core/base/array.h"

zoe_slice zoe_truncate_utf8(zoe_slice text, size_t limit) {
    if (text.size > limit) {
        text.size = limit;
        for (int i = 0; i < 3 && text.size > 0 && (text.data[text.size] & 0xc0) == 0x80; i++) {
            text.size--;
        }
    }
    return text;
}

uint8_t *zoe_buffer_grow(zoe_buffer *buffer, size_t size) {
    if (size >= SIZE_MAX - buffer->count || !zoe_array_reserve(buffer, buffer->count + size + 1)) {
        buffer->failed = true;
        return nullptr;
    }
    return buffer->items + buffer->count;
}

void zoe_put_bytes(zoe_buffer *buffer, zoe_slice bytes) {
    uint8_t *destination = zoe_buffer_reserve(buffer, bytes.size);
    if (destination && bytes.size > 0) {
        memcpy(destination, bytes.data, bytes.size);
        buffer->count += bytes.size;
    }
}

void zoe_put_varint(zoe_buffer *buffer, uint64_t value) {
    zoe_put_varints(buffer, &value, 1);
}

void zoe_put_signed(zoe_buffer *buffer, int64_t value) {
    zoe_put_varint(buffer, zoe_zigzag_encode((uint64_t)value));
}

void zoe_put_text(zoe_buffer *buffer, zoe_slice text) {
    zoe_put_varint(buffer, text.size);
    zoe_put_bytes(buffer, text);
}

zoe_slice zoe_get_bytes(zoe_cursor *cursor, uint64_t size) {
    if (size == 0 || size > zoe_cursor_get_remaining(cursor)) {
        cursor->failed |= size > 0;
        return zoe_slice_from_text(nullptr, 0);
    }
    cursor->position += size;
    return (zoe_slice){cursor->position - size, size};
}

zoe_slice zoe_get_text(zoe_cursor *cursor) {
    return zoe_get_bytes(cursor, zoe_get_varint(cursor));
}
