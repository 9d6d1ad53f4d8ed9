/* A streaming JSON writer, for one thread at a time. Failure is sticky: zoe_json_finish reports it.
 *
 * Each value takes a `key`, which is nullptr inside an array and at the top level. Strings may
 * contain any bytes: invalid UTF-8 becomes U+FFFD, and all control characters are escaped. */
#ifndef ZOE_TOOL_TEXT_JSON_H
#define ZOE_TOOL_TEXT_JSON_H

#include <stdio.h>

#include "core/base/bytes.h"

enum {
    ZOE_JSON_INDENTED = 1,
    ZOE_JSON_REVERSIBLE = 2, /* repairs strings with zoe_put_reversible_utf8 */
};

/* It must not move in memory between initialization and zoe_json_finish. */
typedef struct zoe_json {
    struct yajl_gen_t *generator;
    FILE *file;
    zoe_buffer *out;
    zoe_buffer pending; /* not yet written to `file` */
    zoe_buffer repaired;
    unsigned flags;
    bool escaping;
    bool failed;
} zoe_json;

void zoe_json_init_file(zoe_json *json, FILE *file, unsigned flags);
/* Appends to `out`. */
void zoe_json_init_buffer(zoe_json *json, zoe_buffer *out, unsigned flags);
/* Writes pending output to the file, without fflush, and frees the writer. False if any write
 * failed. */
bool zoe_json_finish(zoe_json *json);

/* Objects and arrays nest to a depth of 127. */
void zoe_json_begin_object(zoe_json *json, const char *key);
void zoe_json_end_object(zoe_json *json);
void zoe_json_begin_array(zoe_json *json, const char *key);
void zoe_json_end_array(zoe_json *json);

/* A nullptr `text` is written as null. Inside an object, a nullptr `key` makes these two write
 * `text` as the next key. */
void zoe_json_write_string(zoe_json *json, const char *key, const char *text);
void zoe_json_write_text(zoe_json *json, const char *key, zoe_slice text);

void zoe_json_write_int(zoe_json *json, const char *key, int64_t value);
void zoe_json_write_uint(zoe_json *json, const char *key, uint64_t value);
/* Exactly value / 10^decimals, for 0 to 18 decimals: nanoseconds as microseconds take 3. */
void zoe_json_write_fixed(zoe_json *json, const char *key, int64_t value, unsigned decimals);
/* Reads back as the same double. NaN and the infinities are written as null. */
void zoe_json_write_double(zoe_json *json, const char *key, double value);
void zoe_json_write_bool(zoe_json *json, const char *key, bool value);
void zoe_json_write_null(zoe_json *json, const char *key);

#endif
