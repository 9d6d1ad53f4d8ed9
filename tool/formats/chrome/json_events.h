/* A streaming parser that splits trace-event JSON into events, without interpreting them. */
#ifndef ZOE_TOOL_FORMATS_CHROME_JSON_EVENTS_H
#define ZOE_TOOL_FORMATS_CHROME_JSON_EVENTS_H

#include <string.h>

#include "tool/formats/common/source.h"

#define ZOE_MAX_EVENT_ARGS 256
#define ZOE_EVENT_FIELDS 17

typedef struct zoe_event_arg {
    zoe_slice key;
    zoe_slice value; /* an array or object is serialized without quotes or spaces */
} zoe_event_arg;

/* Numbers are stored as text. An absent field is empty. */
typedef struct zoe_event {
    union {
        struct {
            zoe_slice phase, name, pid, tid, ts, dur, category, id;
            zoe_slice plot, site, order, depth; /* from zoe export */
            zoe_slice scope, binding, flow, flow_in, flow_out;
        };
        zoe_slice fields[ZOE_EVENT_FIELDS];
    };
    bool has_local_id; /* `id` is local to the process */
    size_t arg_count;
    const zoe_event_arg *args;
    bool is_device; /* an item of PyTorch's "deviceProperties" instead of an event */
} zoe_event;

typedef struct zoe_event_sink {
    void *context;
    /* Runs on another thread; `event` is valid only during the call. Returning false stops the
     * parser. */
    bool (*consume)(void *context, const zoe_event *event);
} zoe_event_sink;

/* `sink` may use `source->import`. Afterwards, the parser merges its own error, skip counts and
 * wall clock into it. False if the import has an error. */
bool zoe_read_json_events(zoe_source *source, const zoe_event_sink *sink);

static inline bool zoe_text_equals(zoe_slice text, const char *expected) {
    return text.size == strlen(expected) && memcmp(text.data, expected, text.size) == 0;
}

static inline bool zoe_text_has_prefix(zoe_slice text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

/* Empty if `key` is absent. */
static inline zoe_slice zoe_event_get_arg(const zoe_event *event, const char *key) {
    for (size_t i = 0; i < event->arg_count; i++) {
        if (zoe_text_equals(event->args[i].key, key)) {
            return event->args[i].value;
        }
    }
    return (zoe_slice){0};
}

#endif
