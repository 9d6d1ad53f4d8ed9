#include "tool/viewer/queries/request.h"

#include <inttypes.h>
#include <string.h>

#include "core/os/assert.h"

void zoe_request_init(zoe_request *request, const char *name) {
    snprintf(request->name, sizeof request->name, "%s", name);
    request->size = 0;
    request->error[0] = '\0';
}

bool zoe_request_fail(zoe_request *request, const char *message) {
    if (!request->error[0]) {
        snprintf(request->error, sizeof request->error, "%s", message);
    }
    return false;
}

void zoe_request_add(zoe_request *request, const char *key, const char *value) {
    size_t key_size = strlen(key) + 1;
    size_t value_size = strlen(value) + 1;
    if (key_size + value_size > sizeof request->parameters - request->size) {
        zoe_request_fail(request, "The query's parameters are too long.");
        return;
    }
    memcpy(request->parameters + request->size, key, key_size);
    memcpy(request->parameters + request->size + key_size, value, value_size);
    request->size += key_size + value_size;
}

void zoe_request_add_number(zoe_request *request, const char *key, int64_t value) {
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, value);
    zoe_request_add(request, key, text);
}

bool zoe_requests_are_equal(const zoe_request *a, const zoe_request *b) {
    return strcmp(a->name, b->name) == 0 && a->size == b->size &&
           memcmp(a->parameters, b->parameters, a->size) == 0;
}

const char *zoe_request_get_text(const zoe_request *request, const char *key) {
    for (const char *cursor = request->parameters; cursor < request->parameters + request->size;) {
        const char *value = cursor + strlen(cursor) + 1;
        if (strcmp(cursor, key) == 0) {
            return value;
        }
        cursor = value + strlen(value) + 1;
    }
    return nullptr;
}

int64_t zoe_request_get_number(zoe_request *request, const char *key, int64_t min, int64_t max,
                               int64_t default_value) {
    const char *text = zoe_request_get_text(request, key);
    if (!text) {
        return default_value;
    }
    /* strtoll saturates on overflow, so the range check rejects that too. */
    ZOE_ASSERT(min > INT64_MIN && max < INT64_MAX);
    char *end;
    int64_t value = strtoll(text, &end, 10);
    if (end == text || *end || value < min || value > max) {
        char message[128];
        snprintf(message, sizeof message,
                 "'%s' must be an integer from %" PRId64 " to %" PRId64 ".", key, min, max);
        zoe_request_fail(request, message);
        return default_value;
    }
    return value;
}

int64_t zoe_request_get_time(zoe_request *request, const char *key, const zoe_capture *capture,
                             int64_t default_value) {
    int64_t time =
        zoe_request_get_number(request, key, -ZOE_MAX_TIME_NS, ZOE_MAX_TIME_NS, INT64_MAX);
    return time == INT64_MAX ? default_value
                             : ZOE_MIN(ZOE_MAX(capture->start_ns + time, -1), ZOE_MAX_TIME_NS);
}

bool zoe_request_get_track(zoe_request *request, const zoe_capture *capture, zoe_track *track) {
    return zoe_parse_track(capture, zoe_request_get_text(request, "track"), track) ||
           zoe_request_fail(request, "The capture has no such track.");
}

bool zoe_request_get_frame(zoe_request *request, const zoe_capture *capture, zoe_track *track,
                           zoe_frame *frame) {
    uint64_t number = (uint64_t)zoe_request_get_number(request, "frame", 0, ZOE_MAX_TIME_NS, 0);
    return zoe_request_get_track(request, capture, track) &&
           (zoe_capture_find_frame(capture, track->stream, track->id, number, frame) ||
            zoe_request_fail(request, "The capture has no frame with that number."));
}
