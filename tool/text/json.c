#include "tool/text/json.h"

#include <math.h>
#include <string.h>
#include <yajl/yajl_gen.h>

#include "core/base/array.h"
#include "tool/text/digits.h"
#include "tool/text/escape.h"

static constexpr size_t FLUSH_SIZE = 65536;

static void flush_pending(zoe_json *json) {
    size_t size = json->pending.count;
    json->failed |= size && fwrite(json->pending.items, 1, size, json->file) != size;
    json->pending.count = 0;
}

/* JSON allows DEL and the C1 controls, so yajl does not escape them, but terminals interpret
 * them. */
static void put_escaped(zoe_json *json, const uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) {
        bool c1_control = bytes[i] == 0xc2 && i + 1 < size && bytes[i + 1] < 0xa0;
        i += c1_control;
        if (c1_control || bytes[i] == 0x7f) {
            char escape[8];
            snprintf(escape, sizeof escape, "\\u%04x", bytes[i]);
            zoe_put_bytes(json->out, zoe_slice_from_text(escape, SIZE_MAX));
        } else {
            zoe_put_bytes(json->out, (zoe_slice){bytes + i, 1});
        }
    }
}

static void append_output(void *context, const char *text, size_t size) {
    zoe_json *json = context;
    zoe_buffer *out = json->out;
    if (json->escaping) {
        put_escaped(json, (const uint8_t *)text, size);
    } else if (size == 1 && out->count < out->capacity) {
        out->items[out->count++] = (uint8_t)*text; /* most tokens are punctuation */
    } else {
        zoe_put_bytes(out, (zoe_slice){(const uint8_t *)text, size});
    }
    if (json->pending.count >= FLUSH_SIZE) {
        flush_pending(json);
    }
}

void zoe_json_init_buffer(zoe_json *json, zoe_buffer *out, unsigned flags) {
    *json = (zoe_json){.generator = yajl_gen_alloc(nullptr), .out = out, .flags = flags};
    json->failed = !json->generator;
    if (json->generator) {
        yajl_gen_config(json->generator, yajl_gen_print_callback, append_output, json);
        yajl_gen_config(json->generator, yajl_gen_beautify, (flags & ZOE_JSON_INDENTED) != 0);
        yajl_gen_config(json->generator, yajl_gen_indent_string, "  ");
    }
}

void zoe_json_init_file(zoe_json *json, FILE *file, unsigned flags) {
    zoe_json_init_buffer(json, &json->pending, flags);
    json->file = file;
}

bool zoe_json_finish(zoe_json *json) {
    flush_pending(json);
    if (json->generator) {
        yajl_gen_free(json->generator);
    }
    bool written = !json->failed && !json->out->failed && !json->repaired.failed;
    zoe_array_free(&json->pending);
    zoe_array_free(&json->repaired);
    return written;
}

static void check_status(zoe_json *json, yajl_gen_status status) {
    json->failed |= status != yajl_gen_status_ok;
}

static void write_text(zoe_json *json, zoe_slice text) {
    bool is_plain_ascii = true;
    for (size_t i = 0; i < text.size; i++) {
        is_plain_ascii &= text.data[i] < 0x7f;
    }
    if (!is_plain_ascii) {
        json->repaired.count = 0;
        (json->flags & ZOE_JSON_REVERSIBLE ? zoe_put_reversible_utf8
                                           : zoe_put_valid_utf8)(&json->repaired, text);
        text = zoe_buffer_to_slice(&json->repaired);
    }
    json->escaping = !is_plain_ascii;
    check_status(json, yajl_gen_string(json->generator, text.size ? text.data : (const uint8_t *)"",
                                       text.size));
    json->escaping = false;
}

/* False once the writer has failed. */
static bool write_key(zoe_json *json, const char *key) {
    if (key && !json->failed) {
        write_text(json, (zoe_slice){(const uint8_t *)key, strlen(key)});
    }
    return !json->failed;
}

static void write_token(zoe_json *json, const char *key,
                        yajl_gen_status (*generate_token)(yajl_gen)) {
    if (write_key(json, key)) {
        check_status(json, generate_token(json->generator));
    }
}

void zoe_json_begin_object(zoe_json *json, const char *key) {
    write_token(json, key, yajl_gen_map_open);
}

void zoe_json_end_object(zoe_json *json) {
    write_token(json, nullptr, yajl_gen_map_close);
}

void zoe_json_begin_array(zoe_json *json, const char *key) {
    write_token(json, key, yajl_gen_array_open);
}

void zoe_json_end_array(zoe_json *json) {
    write_token(json, nullptr, yajl_gen_array_close);
}

void zoe_json_write_null(zoe_json *json, const char *key) {
    write_token(json, key, yajl_gen_null);
}

void zoe_json_write_bool(zoe_json *json, const char *key, bool value) {
    if (write_key(json, key)) {
        check_status(json, yajl_gen_bool(json->generator, value));
    }
}

void zoe_json_write_text(zoe_json *json, const char *key, zoe_slice text) {
    if (write_key(json, key)) {
        write_text(json, text);
    }
}

void zoe_json_write_string(zoe_json *json, const char *key, const char *text) {
    if (text) {
        zoe_json_write_text(json, key, zoe_slice_from_text(text, SIZE_MAX));
    } else {
        zoe_json_write_null(json, key);
    }
}

static void write_decimal(zoe_json *json, const char *key, bool negative, uint64_t magnitude,
                          unsigned decimals) {
    char digits[ZOE_DIGITS_SIZE];
    zoe_slice text = zoe_format_digits(digits, negative, magnitude, decimals);
    if (write_key(json, key)) {
        check_status(json, yajl_gen_number(json->generator, (const char *)text.data, text.size));
    }
}

void zoe_json_write_fixed(zoe_json *json, const char *key, int64_t value, unsigned decimals) {
    write_decimal(json, key, value < 0, value < 0 ? 0 - (uint64_t)value : (uint64_t)value,
                  decimals);
}

void zoe_json_write_int(zoe_json *json, const char *key, int64_t value) {
    zoe_json_write_fixed(json, key, value, 0);
}

void zoe_json_write_uint(zoe_json *json, const char *key, uint64_t value) {
    write_decimal(json, key, false, value, 0);
}

void zoe_json_write_double(zoe_json *json, const char *key, double value) {
    if (!isfinite(value)) {
        zoe_json_write_null(json, key);
        return;
    }
    if (fabs(value) < 1e15 && value == trunc(value)) {
        zoe_json_write_int(json, key, (int64_t)value);
        return;
    }
    /* Fifteen digits give 0.1 where seventeen give 0.10000000000000001. */
    char digits[32];
    int length = snprintf(digits, sizeof digits, "%.15g", value);
    if (strtod(digits, nullptr) != value) {
        length = snprintf(digits, sizeof digits, "%.17g", value);
    }
    if (write_key(json, key)) {
        check_status(json, yajl_gen_number(json->generator, digits, (size_t)length));
    }
}
