#include "tool/formats/common/decimal.h"

#include <stdckdint.h>

#include "core/base/array.h"
#include "core/format/chunk.h"

/* Past this exponent, any number rounds to zero or overflows. */
static constexpr int64_t MAX_EXPONENT = 100000;

static bool consume_byte(zoe_cursor *cursor, uint8_t expected) {
    bool found = cursor->position != cursor->end && *cursor->position == expected;
    if (found) {
        cursor->position++;
    }
    return found;
}

static zoe_slice read_digits(zoe_cursor *cursor) {
    const uint8_t *start = cursor->position;
    while (cursor->position != cursor->end && *cursor->position >= '0' &&
           *cursor->position <= '9') {
        cursor->position++;
    }
    return (zoe_slice){start, (size_t)(cursor->position - start)};
}

static int64_t read_exponent(zoe_cursor *cursor) {
    if (!consume_byte(cursor, 'e') && !consume_byte(cursor, 'E')) {
        return 0;
    }
    bool negative = !consume_byte(cursor, '+') && consume_byte(cursor, '-');
    zoe_slice digits = read_digits(cursor);
    int64_t exponent = 0;
    for (size_t i = 0; i < digits.size; i++) {
        exponent = ZOE_MIN(exponent * 10 + (digits.data[i] - '0'), MAX_EXPONENT);
    }
    cursor->failed |= digits.size == 0;
    return negative ? -exponent : exponent;
}

static unsigned get_digit(zoe_slice integer, zoe_slice fraction, size_t index) {
    if (index < integer.size) {
        return integer.data[index] - (unsigned)'0';
    }
    index -= integer.size;
    return index < fraction.size ? fraction.data[index] - (unsigned)'0' : 0;
}

bool zoe_decimal_parse(zoe_slice text, int shift, int64_t *value) {
    zoe_cursor cursor = zoe_cursor_from_slice(text);
    bool negative = consume_byte(&cursor, '-');
    zoe_slice integer = read_digits(&cursor);
    zoe_slice fraction = consume_byte(&cursor, '.') ? read_digits(&cursor) : (zoe_slice){0};
    int64_t digit_count = (int64_t)integer.size + shift + read_exponent(&cursor);
    if (integer.size == 0 || cursor.failed || cursor.position != cursor.end) {
        return false;
    }
    /* Trailing zeros either change nothing, or overflow within twenty digits. */
    digit_count = ZOE_MIN(digit_count, (int64_t)(integer.size + fraction.size) + 20);
    uint64_t magnitude = 0;
    for (int64_t index = 0; index < digit_count; index++) {
        if (ckd_mul(&magnitude, magnitude, 10) ||
            ckd_add(&magnitude, magnitude, get_digit(integer, fraction, (size_t)index))) {
            return false;
        }
    }
    bool rounds_up = digit_count >= 0 && get_digit(integer, fraction, (size_t)digit_count) >= 5;
    int64_t result;
    if (ckd_add(&magnitude, magnitude, rounds_up ? 1 : 0) ||
        ckd_mul(&result, magnitude, negative ? -1 : 1)) {
        return false;
    }
    *value = result;
    return true;
}

static bool is_valid_time(int64_t time_ns) {
    return time_ns >= -ZOE_MAX_TIME_NS && time_ns <= ZOE_MAX_TIME_NS;
}

bool zoe_add_time(int64_t time_ns, int64_t offset_ns, int64_t *sum_ns) {
    return !ckd_add(sum_ns, time_ns, offset_ns) && is_valid_time(*sum_ns);
}

bool zoe_decimal_parse_time(zoe_slice text, int shift, int64_t *time_ns) {
    return zoe_decimal_parse(text, shift, time_ns) && is_valid_time(*time_ns);
}

bool zoe_decimal_read_integer(zoe_cursor *cursor, uint64_t *bits) {
    bool negative = consume_byte(cursor, '-');
    zoe_slice digits = read_digits(cursor);
    uint64_t magnitude = 0;
    for (size_t i = 0; i < digits.size; i++) {
        magnitude = magnitude * 10 + (digits.data[i] - (unsigned)'0');
    }
    *bits = negative ? 0 - magnitude : magnitude;
    return digits.size > 0;
}

uint64_t zoe_decimal_parse_bits(zoe_slice text) {
    zoe_cursor cursor = zoe_cursor_from_slice(text);
    uint64_t bits;
    return zoe_decimal_read_integer(&cursor, &bits) && cursor.position == cursor.end ? bits : 0;
}
