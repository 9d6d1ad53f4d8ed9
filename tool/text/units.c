#include "tool/text/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "core/base/array.h"

typedef struct unit {
    const char *name;
    double size;
} unit;

static int get_decimal_count(double size) {
    return size < 9.995 ? 2 : size < 99.95 ? 1 : 0;
}

static zoe_formatted format_scaled(double value, const unit *units, size_t count) {
    size_t index = 0;
    while (index + 1 < count &&
           fabs(value) >= fmin(units[index + 1].size, 999.5 * units[index].size)) {
        index++;
    }
    double scaled = value / units[index].size;
    int decimals = index ? get_decimal_count(fabs(scaled)) : 0;
    zoe_formatted result;
    if (fabs(scaled) < 1e6) {
        snprintf(result.text, sizeof result.text, "%.*f %s", decimals,
                 fabs(scaled) > 0.5 ? scaled : 0.0, units[index].name);
    } else {
        snprintf(result.text, sizeof result.text, "%.3g %s", scaled, units[index].name);
    }
    return result;
}

zoe_formatted zoe_format_duration(double ns) {
    static const unit units[] = {{"ns", 1},  {"µs", 1e3},   {"ms", 1e6},
                                 {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};
    /* Minutes and hours begin where seconds would need four digits. */
    return format_scaled(ns, units, fabs(ns) < 999.5e9 ? 4 : ZOE_COUNT_OF(units));
}

zoe_formatted zoe_format_bytes(double bytes) {
    static const unit units[] = {
        {"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    return format_scaled(bytes, units, ZOE_COUNT_OF(units));
}

static zoe_formatted format_grouped(const char *sign, uint64_t count) {
    zoe_formatted digits = zoe_format_id(count);
    int length = (int)strlen(digits.text);
    zoe_formatted result = {0};
    char *cursor = result.text + snprintf(result.text, sizeof result.text, "%s", sign);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) {
            *cursor++ = ',';
        }
        *cursor++ = digits.text[i];
    }
    return result;
}

zoe_formatted zoe_format_count(uint64_t count) {
    return format_grouped("", count);
}

zoe_formatted zoe_format_plural(uint64_t count, const char *noun) {
    zoe_formatted result = zoe_format_count(count);
    size_t length = strlen(result.text);
    snprintf(result.text + length, sizeof result.text - length, " %s%s", noun,
             zoe_get_plural_suffix(count));
    return result;
}

zoe_formatted zoe_format_id(uint64_t id) {
    zoe_formatted result;
    snprintf(result.text, sizeof result.text, "%" PRIu64, id);
    return result;
}

zoe_formatted zoe_format_number(double value) {
    if (fabs(value) >= 99.95 && fabs(value) < 1e15) {
        return format_grouped(value < 0 ? "-" : "", (uint64_t)llround(fabs(value)));
    }
    zoe_formatted result;
    snprintf(result.text, sizeof result.text, "%.3g", value);
    return result;
}

zoe_formatted zoe_format_percent(double fraction) {
    zoe_formatted result;
    double percent = fraction * 100;
    snprintf(result.text, sizeof result.text, "%.*f%%", fabs(percent) < 99.95, percent);
    return result;
}

zoe_formatted zoe_add_plus_sign(zoe_formatted number) {
    zoe_formatted result;
    snprintf(result.text, sizeof result.text, "%s%.38s", number.text[0] == '-' ? "" : "+",
             number.text);
    return result;
}
