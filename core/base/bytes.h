/* Building and parsing bytes. Failure is sticky, so callers check once, at the end. */
#ifndef ZOE_BASE_BYTES_H
#define ZOE_BASE_BYTES_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ZOE_MAX_VARINT 10
/* A branch hint, for inner loops. */
#define ZOE_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ZOE_ALWAYS_INLINE __attribute__((always_inline)) static inline

/* Borrowed bytes. Text is not NUL-terminated unless its source says so. */
typedef struct zoe_slice {
    const uint8_t *data;
    size_t size;
} zoe_slice;

/* Owned bytes. It works with the zoe_array macros; a zeroed one is empty. */
typedef struct zoe_buffer {
    uint8_t *items;
    size_t count;
    size_t capacity;
    bool failed; /* memory ran out since the last clear */
} zoe_buffer;

typedef struct zoe_cursor {
    const uint8_t *position;
    const uint8_t *end;
    bool failed; /* a read passed `end` or its limit; such reads return 0 */
} zoe_cursor;

/* `length` may be SIZE_MAX for a NUL-terminated string. nullptr is empty. */
static inline zoe_slice zoe_slice_from_text(const char *text, size_t length) {
    if (!text) {
        return (zoe_slice){(const uint8_t *)"", 0};
    }
    return (zoe_slice){(const uint8_t *)text, length == SIZE_MAX ? strlen(text) : length};
}

/* The longest prefix of at most `limit` bytes that splits no UTF-8 sequence. */
zoe_slice zoe_truncate_utf8(zoe_slice text, size_t limit);

static inline zoe_slice zoe_buffer_to_slice(const zoe_buffer *buffer) {
    return (zoe_slice){buffer->items, buffer->count};
}

static inline void zoe_buffer_clear(zoe_buffer *buffer) {
    buffer->count = 0;
    buffer->failed = false;
}

uint8_t *zoe_buffer_grow(zoe_buffer *buffer, size_t size);

/* Returns space for `size` more bytes, which the caller then adds to `count`. nullptr on failure.
 */
static inline uint8_t *zoe_buffer_reserve(zoe_buffer *buffer, size_t size) {
    return size < buffer->capacity - buffer->count ? buffer->items + buffer->count
                                                   : zoe_buffer_grow(buffer, size);
}

void zoe_put_bytes(zoe_buffer *buffer, zoe_slice bytes);
void zoe_put_varint(zoe_buffer *buffer, uint64_t value);
void zoe_put_signed(zoe_buffer *buffer, int64_t value);
/* A length, then the bytes. */
void zoe_put_text(zoe_buffer *buffer, zoe_slice text);

static inline uint64_t zoe_zigzag_encode(uint64_t value) {
    return value << 1 ^ (0 - (value >> 63));
}

static inline uint64_t zoe_zigzag_decode(uint64_t value) {
    return value >> 1 ^ (0 - (value & 1));
}

/* Returns the byte after the number. */
static inline uint8_t *zoe_store_varint(uint8_t *position, uint64_t value) {
    for (; value >= 0x80; value >>= 7) {
        *position++ = (uint8_t)(value | 0x80);
    }
    *position++ = (uint8_t)value;
    return position;
}

static inline void zoe_put_varints(zoe_buffer *buffer, const uint64_t *values, size_t count) {
    uint8_t *position = zoe_buffer_reserve(buffer, count * ZOE_MAX_VARINT);
    if (position) {
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++) {
            position = zoe_store_varint(position, values[i]);
        }
        buffer->count = (size_t)(position - buffer->items);
    }
}

/* Little-endian integers of 1 to 8 bytes. */
static inline void zoe_store_le(uint8_t *position, uint64_t value, size_t size) {
    for (size_t i = 0; i < size; i++) {
        position[i] = (uint8_t)(value >> 8 * i);
    }
}

static inline uint64_t zoe_load_le(const uint8_t *position, size_t size) {
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value |= (uint64_t)position[i] << 8 * i;
    }
    return value;
}

static inline zoe_cursor zoe_cursor_from_slice(zoe_slice bytes) {
    return (zoe_cursor){bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data, false};
}

static inline size_t zoe_cursor_get_remaining(const zoe_cursor *cursor) {
    return (size_t)(cursor->end - cursor->position);
}

static inline uint64_t zoe_get_varint(zoe_cursor *cursor) {
    if (!ZOE_UNLIKELY(cursor->position == cursor->end || *cursor->position >= 0x80)) {
        return *cursor->position++;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; cursor->position != cursor->end && shift < 64; shift += 7) {
        uint8_t byte = *cursor->position++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            return value;
        }
    }
    cursor->failed = true;
    return 0;
}

static inline int64_t zoe_get_signed(zoe_cursor *cursor) {
    return (int64_t)zoe_zigzag_decode(zoe_get_varint(cursor));
}

/* A varint that must not exceed `limit`. */
static inline uint64_t zoe_get_bounded(zoe_cursor *cursor, uint64_t limit) {
    uint64_t value = zoe_get_varint(cursor);
    cursor->failed |= value > limit;
    return value > limit ? 0 : value;
}

static inline uint32_t zoe_get_u32(zoe_cursor *cursor) {
    return (uint32_t)zoe_get_bounded(cursor, UINT32_MAX);
}

zoe_slice zoe_get_bytes(zoe_cursor *cursor, uint64_t size);
zoe_slice zoe_get_text(zoe_cursor *cursor);

#endif
