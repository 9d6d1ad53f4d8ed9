#include "core/drain/settings.h"

#include <stdio.h>
#include <string.h>

#include "core/base/array.h"
#include "core/os/directory.h"
#include "core/os/log.h"
#include "core/os/process.h"
#include "core/os/text.h"

typedef enum setting_kind {
    TEXT,
    PATH,
    BOOLEAN,
    INTEGER,
    NUMBER
} setting_kind;

typedef struct setting {
    const char *variable;
    size_t offset;
    setting_kind kind;
    double minimum, maximum, default_value;
} setting;

#define FIELD(name) offsetof(zoe_options, name)

static const setting setting_table[] = {
    {"ZOE_OUTPUT", FIELD(output), PATH},
    {"ZOE_LISTEN", FIELD(listen), TEXT},
    {"ZOE_TOKEN", FIELD(token), TEXT},
    {"ZOE_BUILD", FIELD(build), TEXT},
    {"ZOE_CLOCK", FIELD(clock), TEXT},
    {"ZOE_SOCKET_DIR", FIELD(socket_dir), PATH},
    {"ZOE_SPIKE_DIR", FIELD(spike_dir), PATH},
    {"ZOE_SPIKE_MS", FIELD(spike_ms), NUMBER, 0, 3600000},
    {"ZOE_SPIKE_RATIO", FIELD(spike_ratio), NUMBER, 1, 1000000},
    {"ZOE_SPIKE_MIB", FIELD(spike_mib), INTEGER, 1, 1048576, 256},
    {"ZOE_QUEUE_MIB", FIELD(queue_mib), INTEGER, 1, 4096, 16},
    {"ZOE_HISTORY_MIB", FIELD(history_mib), INTEGER, 1, 4096, 8},
    {"ZOE_OVERWRITE", FIELD(overwrite), BOOLEAN},
    {"ZOE_PAUSED", FIELD(paused), BOOLEAN},
    {"ZOE_NO_SERVER", FIELD(no_server), BOOLEAN},
    {"ZOE_MANUAL", FIELD(manual), BOOLEAN},
};

static bool read_boolean(const setting *row, const char *text, bool *value) {
    static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < ZOE_COUNT_OF(words); i++) {
        if (zoe_os_equals_ignoring_case(text, words[i])) {
            *value = i % 2;
            return true;
        }
    }
    zoe_log("%s is \"%s\", so it stays off; set it to 1 or 0", row->variable, text);
    return false;
}

static bool read_number(const setting *row, const char *text, double *number) {
    bool is_from_variable = *number == 0 && text;
    double value = *number;
    bool is_valid = (!is_from_variable || zoe_os_parse_number(text, &value)) &&
                    (value == 0 || (value >= row->minimum && value <= row->maximum &&
                                    (row->kind == NUMBER || value == (uint32_t)value)));
    if (!is_valid) {
        zoe_log("%s%s%s is not a %snumber from %.0f to %.0f, so it takes its default",
                row->variable, is_from_variable ? "=" : "'s option", is_from_variable ? text : "",
                row->kind == NUMBER ? "" : "whole ", row->minimum, row->maximum);
    }
    *number = is_valid && value != 0 ? value : row->default_value;
    return is_valid;
}

static bool read_text(zoe_settings *settings, const setting *row, const char *text,
                      const char **field) {
    text = *field && **field ? *field : text;
    *field = nullptr;
    if (!text) {
        return true;
    }
    char *copy = settings->texts + settings->text_bytes;
    size_t capacity = sizeof settings->texts - settings->text_bytes;
    if (row->kind == PATH) {
        zoe_os_absolute_path(text, copy, capacity);
    } else {
        snprintf(copy, capacity, "%s", text);
    }
    if (strlen(copy) + 1 == capacity) {
        zoe_log("%s is too long, so it takes its default; the options may have %zu bytes in all",
                row->variable, sizeof settings->texts);
        return false;
    }
    settings->text_bytes += strlen(copy) + 1;
    *field = copy;
    return true;
}

static bool read_setting(zoe_settings *settings, const setting *row) {
    void *field = (char *)&settings->options + row->offset;
    const char *text = zoe_os_get_variable(row->variable);
    if (row->kind == TEXT || row->kind == PATH) {
        return read_text(settings, row, text, field);
    }
    if (row->kind == BOOLEAN) {
        return *(bool *)field || !text || read_boolean(row, text, field);
    }
    if (row->kind == NUMBER) {
        return read_number(row, text, field);
    }
    double number = *(uint32_t *)field;
    bool is_valid = read_number(row, text, &number);
    *(uint32_t *)field = (uint32_t)number;
    return is_valid;
}

zoe_status zoe_settings_read(zoe_settings *settings, const zoe_options *options) {
    settings->options = options ? *options : (zoe_options){0};
    settings->text_bytes = 0;
    bool is_valid = true;
    for (size_t i = 0; i < ZOE_COUNT_OF(setting_table); i++) {
        is_valid &= read_setting(settings, &setting_table[i]);
    }
    const char *clock = settings->options.clock;
    if (clock && strcmp(clock, "auto") != 0 && strcmp(clock, "os") != 0) {
        zoe_log("ZOE_CLOCK is \"%s\", so it takes its default; set it to auto or os", clock);
        is_valid = false;
    }
    return is_valid ? ZOE_OK : ZOE_ERROR_ARGUMENT;
}

void zoe_settings_make_variables_absolute(void) {
    for (size_t i = 0; i < ZOE_COUNT_OF(setting_table); i++) {
        const char *path = setting_table[i].kind == PATH
                               ? zoe_os_get_variable(setting_table[i].variable)
                               : nullptr;
        if (path) {
            char absolute[sizeof((zoe_settings *)0)->texts];
            zoe_os_absolute_path(path, absolute, sizeof absolute);
            if (strcmp(absolute, path) != 0) {
                zoe_os_replace_variable(setting_table[i].variable, absolute);
            }
        }
    }
}
