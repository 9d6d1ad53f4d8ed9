#include "gpu/overlay/settings.h"

#include <string.h>

#include "core/base/array.h"
#include "core/os/clock.h"
#include "core/os/log.h"
#include "core/os/sanitizers.h"
#include "core/os/text.h"

static constexpr float MAX_SCALE = 100;
static constexpr int MAX_BUDGET_MS = 60000;

/* The caller's other fields may be uninitialized, and stay so. */
#define SET_FIELD(field, value) \
    ((field) = (value), zoe_sanitizer_mark_initialized(&(field), sizeof(field)))

zoe_overlay_settings zoe_overlay_resolve_settings(const zoe_overlay_settings *settings) {
    zoe_overlay_settings requested = settings ? *settings : (zoe_overlay_settings){0};
    bool has_budget =
        requested.budget_ns > 0 && requested.budget_ns <= MAX_BUDGET_MS * ZOE_NS_PER_MS;
    return (zoe_overlay_settings){
        .form = requested.form <= ZOE_OVERLAY_HIDDEN ? requested.form : ZOE_OVERLAY_COMPACT,
        .corner = requested.corner,
        .scale = requested.scale > 0 && requested.scale <= MAX_SCALE ? requested.scale : 1,
        .opacity = requested.opacity > 0 && requested.opacity <= 1 ? requested.opacity : 0.9f,
        .budget_ns = has_budget ? requested.budget_ns : 16666667,
    };
}

uint32_t zoe_overlay_next_form(uint32_t form) {
    return form < ZOE_OVERLAY_HIDDEN ? form + 1 : ZOE_OVERLAY_COMPACT;
}

static bool parse_keyword(const char *token, size_t length, const char *const names[4],
                          uint32_t *value) {
    for (uint32_t i = 0; i < 4; i++) {
        if (names[i] && strlen(names[i]) == length && memcmp(names[i], token, length) == 0) {
            SET_FIELD(*value, i);
            return true;
        }
    }
    return false;
}

/* Parses `token` as NAME=NUMBER, in the C locale: the host's decimal separator may be a comma. */
static bool parse_numeric_setting(const char *token, size_t length, const char *name, double max,
                                  double *number) {
    size_t name_length = strlen(name);
    char text[64] = "";
    if (strncmp(token, name, name_length) != 0 || length - name_length >= sizeof text) {
        return false;
    }
    memcpy(text, token + name_length, length - name_length);
    return zoe_os_parse_number(text, number) && *number > 0 && *number <= max;
}

static bool apply_setting(const char *token, size_t length, zoe_overlay_settings *settings) {
    static const char *const forms[4] = {"compact", "detailed", "worst", "hidden"};
    static const char *const booleans[4] = {[ZOE_OVERLAY_COMPACT] = "1",
                                            [ZOE_OVERLAY_HIDDEN] = "0"};
    static const char *const corners[4] = {"top-left", "top-right", "bottom-left", "bottom-right"};
    double number;
    if (parse_numeric_setting(token, length, "scale=", MAX_SCALE, &number)) {
        SET_FIELD(settings->scale, (float)number);
    } else if (parse_numeric_setting(token, length, "opacity=", 1, &number)) {
        SET_FIELD(settings->opacity, (float)number);
    } else if (parse_numeric_setting(token, length, "budget=", MAX_BUDGET_MS, &number)) {
        SET_FIELD(settings->budget_ns, (int64_t)(number * ZOE_NS_PER_MS + 0.25));
    } else {
        return parse_keyword(token, length, forms, &settings->form) ||
               parse_keyword(token, length, booleans, &settings->form) ||
               parse_keyword(token, length, corners, &settings->corner);
    }
    return true;
}

zoe_status zoe_overlay_parse_settings(const char *text, zoe_overlay_settings *settings) {
    if (!settings) {
        return ZOE_ERROR_ARGUMENT;
    }
    zoe_status status = ZOE_OK;
    for (size_t length; text && *(text += strspn(text, ", ")); text += length) {
        length = strcspn(text, ", ");
        if (!apply_setting(text, length, settings)) {
            zoe_log("the overlay has no setting '%.*s'; use compact, detailed, worst or hidden, "
                    "a corner such as top-right, scale=1.5, opacity=0.7 or budget=8.3",
                    (int)ZOE_MIN(length, 64), text);
            status = ZOE_ERROR_ARGUMENT;
        }
    }
    return status;
}
