#include "tool/cli/values.h"

#include <math.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/array.h"
#include "core/format/chunk.h"
#include "core/os/clock.h"

#define DIGITS "0123456789"

/* These return the text after the number, or nullptr. They reject the spaces, signs, hexadecimal
 * and "inf" that the C library accepts. */
static const char *read_count(const char *text, uint64_t *count) {
    size_t length = strspn(text, DIGITS);
    *count = 0;
    for (size_t i = 0; i < length; i++) {
        if (ckd_mul(count, *count, 10) || ckd_add(count, *count, text[i] - '0')) {
            return nullptr;
        }
    }
    return length > 0 ? text + length : nullptr;
}

static const char *read_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    bool decimal = strspn(text, DIGITS ".") > 0 && text + strspn(text, DIGITS ".eE+-") >= end;
    return decimal && end != text && isfinite(*number) ? end : nullptr;
}

bool zoe_parse_count(const char *text, uint64_t *count) {
    uint64_t value;
    const char *suffix = read_count(text, &value);
    if (!suffix || *suffix) {
        return false;
    }
    *count = value;
    return true;
}

bool zoe_parse_number(const char *text, double *number) {
    double value;
    const char *suffix = read_number(text, &value);
    if (!suffix || (*suffix && strcmp(suffix, "%") != 0)) {
        return false;
    }
    *number = value;
    return true;
}

bool zoe_parse_duration(const char *text, int64_t unit_ns, int64_t *ns) {
    const struct {
        const char *name;
        int64_t ns;
    } units[] = {
        {"", unit_ns},
        {"ns", 1},
        {"us", 1000},
        {"ms", ZOE_NS_PER_MS},
        {"s", ZOE_NS_PER_S},
        {"m", 60 * ZOE_NS_PER_S},
        {"min", 60 * ZOE_NS_PER_S},
        {"h", 3600 * ZOE_NS_PER_S},
    };
    double value;
    const char *suffix = read_number(text, &value);
    for (size_t i = 0; suffix && i < ZOE_COUNT_OF(units); i++) {
        double scaled = value * (double)units[i].ns;
        if (strcmp(suffix, units[i].name) == 0 && scaled < (double)ZOE_MAX_TIME_NS) {
            *ns = llround(scaled);
            return true;
        }
    }
    return false;
}

bool zoe_parse_range(const char *text, zoe_range *range) {
    zoe_range value = ZOE_FULL_RANGE;
    const char *suffix = *text == ':' ? text : read_count(text, &value.first);
    if (!suffix) {
        return false;
    }
    if (!*suffix) {
        value.last = value.first;
    } else if (!strchr(":-", *suffix) || (suffix[1] && !zoe_parse_count(suffix + 1, &value.last))) {
        return false;
    }
    if (value.first > value.last) {
        return false;
    }
    *range = value;
    return true;
}
