/* Fast decimal formatting. An export is mostly numbers, and printf would take most of its time. */
#ifndef ZOE_TOOL_TEXT_DIGITS_H
#define ZOE_TOOL_TEXT_DIGITS_H

#include "core/base/bytes.h"
#include "core/os/assert.h"

#define ZOE_DIGITS_SIZE 24

/* Formats exactly magnitude / 10^decimals, for 0 to 18 decimals. The result points into
 * `buffer`. */
static inline zoe_slice zoe_format_digits(char buffer[ZOE_DIGITS_SIZE], bool negative,
                                          uint64_t magnitude, unsigned decimals) {
    ZOE_ASSERT(decimals <= 18);
    char *end = buffer + ZOE_DIGITS_SIZE;
    char *cursor = end;
    for (unsigned position = 0; magnitude || position <= decimals; position++, magnitude /= 10) {
        if (position && position == decimals) {
            *--cursor = '.';
        }
        *--cursor = (char)('0' + magnitude % 10);
    }
    if (negative) {
        *--cursor = '-';
    }
    return (zoe_slice){(const uint8_t *)cursor, (size_t)(end - cursor)};
}

#endif
