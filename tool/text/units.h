/* Human-readable numbers. Any thread may call these. Results are returned by value, so
 * `zoe_format_duration(ns).text` is valid until the end of the full expression. */
#ifndef ZOE_TOOL_TEXT_UNITS_H
#define ZOE_TOOL_TEXT_UNITS_H

#include <stdint.h>

typedef struct zoe_formatted {
    char text[48];
} zoe_formatted;

/* Three significant digits: "840 ns", "16.7 ms", "25.0 min". */
zoe_formatted zoe_format_duration(double ns);
/* "512 B", "1.50 MiB". */
zoe_formatted zoe_format_bytes(double bytes);
/* Exact, with thousands separators: "1,234,567". */
zoe_formatted zoe_format_count(uint64_t count);
/* A count and a singular `noun` of up to 19 bytes: "1 frame", "1,200 frames". */
zoe_formatted zoe_format_plural(uint64_t count, const char *noun);
/* No separators, as a command-line option expects. */
zoe_formatted zoe_format_id(uint64_t id);
/* Any quantity: "3", "0.125", "12.3", "1,235", "1.2e+20". */
zoe_formatted zoe_format_number(double value);
/* A fraction of 1: "42.5%". */
zoe_formatted zoe_format_percent(double fraction);
/* Prefixes "+" unless `number` is negative. */
zoe_formatted zoe_add_plus_sign(zoe_formatted number);

/* "" for 1 and "s" for any other count. */
static inline const char *zoe_get_plural_suffix(uint64_t count) {
    return count == 1 ? "" : "s";
}

#endif
