/* Parsers of option values. For invalid text, each returns false and leaves its output
 * unchanged. */
#ifndef ZOE_CLI_VALUES_H
#define ZOE_CLI_VALUES_H

#include <stdint.h>

/* An inclusive range. */
typedef struct zoe_range {
    uint64_t first;
    uint64_t last;
} zoe_range;

#define ZOE_FULL_RANGE {0, UINT64_MAX}

/* Only decimal digits. */
bool zoe_parse_count(const char *text, uint64_t *count);
/* A decimal number that is not negative, and may end in "%". */
bool zoe_parse_number(const char *text, double *number);
/* A number followed by ns, us, ms, s, m, min or h; without a unit, a multiple of `unit_ns`. */
bool zoe_parse_duration(const char *text, int64_t unit_ns, int64_t *ns);
/* "A:B", "A-B", "A:", ":B" or "A". */
bool zoe_parse_range(const char *text, zoe_range *range);

#endif
