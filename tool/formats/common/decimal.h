/* Decimal numbers, read exactly: a double cannot hold the nanoseconds of a time since 1970. */
#ifndef ZOE_TOOL_FORMATS_COMMON_DECIMAL_H
#define ZOE_TOOL_FORMATS_COMMON_DECIMAL_H

#include "core/base/bytes.h"

/* Parses a JSON number times 10^`shift`, rounded to the nearest. False if `text` is no number, or
 * on overflow. */
bool zoe_decimal_parse(zoe_slice text, int shift, int64_t *value);
/* The same for a time, which must lie within ZOE_MAX_TIME_NS of zero. */
bool zoe_decimal_parse_time(zoe_slice text, int shift, int64_t *time_ns);
/* False if the sum is further than ZOE_MAX_TIME_NS from zero. */
[[nodiscard]] bool zoe_add_time(int64_t time_ns, int64_t offset_ns, int64_t *sum_ns);
/* Reads the low 64 bits of the integer at `cursor`. False if there is none. */
bool zoe_decimal_read_integer(zoe_cursor *cursor, uint64_t *bits);
/* The same for all of `text`; 0 if it is not an integer. */
uint64_t zoe_decimal_parse_bits(zoe_slice text);

#endif
