#include "tool/formats/chrome/json_events.h"

#include <yajl/yajl_parse.h>

#include "tool/formats/chrome/event_pipe.h"
#include "tool/formats/common/decimal.h"
#include "tool/text/escape.h"

#define FIELD(name) ((int)(offsetof(zoe_event, name) / sizeof(zoe_slice)))
static constexpr int NO_FIELD = -1;
/* The consumer thread read the batch last, so its cache lines are prefetched for writing. */
static constexpr size_t PREFETCH_EVENTS = 4;
static constexpr size_t PREFETCH_BYTES = 256;
static_assert(FIELD(flow_out) == ZOE_EVENT_FIELDS - 1, "each field has a name");

/* The keys of the root object. */
typedef enum root_member {
    MEMBER_OTHER,
    MEMBER_EVENTS,
    MEMBER_DEVICES,
    MEMBER_SAMPLES,
    MEMBER_SYSTEM,
    MEMBER_BASE_TIME,
} root_member;

typedef struct parser {
    zoe_import result; /* separate from the import, which the sink's thread is using */
    zoe_event_pipe *event_pipe;
    bool is_rejected;         /* by the sink */
    const char *syntax_error; /* why a callback stopped the parse */
    bool has_progress;        /* a token was completed */
    size_t depth;             /* of open arrays and objects */
    root_member current_member;
    bool has_events;
    bool has_reversible_text;
    zoe_buffer decoded_text;
    size_t list_depth; /* the depth directly inside the member's array; 0 outside it */
    bool in_event;
    bool in_args;
    bool args_follow;
    bool id_follows;    /* inside "id2" */
    int field;          /* where the event's next value goes, or NO_FIELD */
    zoe_event_arg *arg; /* the one being read, or nullptr */
    bool needs_comma;   /* inside an argument's array or object */
    zoe_event_batch *batch;
    zoe_packed_event *event;
    uint8_t *text; /* the event's */
    size_t text_size;
} parser;

/* Most values are a few bytes long, and a call of memcpy costs more than copying them. */
ZOE_ALWAYS_INLINE void copy_text(uint8_t *destination, zoe_slice text) {
    if (text.size > 16) {
        memcpy(destination, text.data, text.size);
    } else if (text.size >= 8) {
        memcpy(destination, text.data, 8);
        memcpy(destination + text.size - 8, text.data + text.size - 8, 8);
    } else {
        for (size_t i = 0; i < 7 && i < text.size; i++) {
            destination[i] = text.data[i];
        }
    }
}

/* Appends as much of `text` as keeps `text_size` within `limit`. */
static inline zoe_slice store_text(parser *self, zoe_slice text, size_t limit) {
    size_t capacity = limit - ZOE_MIN(limit, self->text_size);
    if (text.size > capacity) {
        text = zoe_truncate_utf8(text, capacity);
    }
    uint8_t *copy = self->text + self->text_size;
    self->text_size += text.size;
    copy_text(copy, text);
    return (zoe_slice){copy, text.size};
}

static void add_to_arg(parser *self, zoe_slice text) {
    if (self->arg) {
        size_t added = store_text(self, text, ZOE_EVENT_ARGS_BYTES).size;
        self->arg->value.size += added;
        if (added < text.size) {
            self->result.skipped[ZOE_SKIP_ARGUMENT]++;
            self->arg = nullptr;
        }
    }
}

static void add_item_to_arg(parser *self, zoe_slice text) {
    if (self->needs_comma) {
        add_to_arg(self, zoe_slice_from_text(",", 1));
    }
    add_to_arg(self, text);
}

static void begin_arg(parser *self, zoe_slice key) {
    bool fits = self->event->arg_count < ZOE_MAX_EVENT_ARGS &&
                self->text_size + key.size < ZOE_EVENT_ARGS_BYTES;
    self->result.skipped[ZOE_SKIP_ARGUMENT] += !fits;
    self->arg =
        fits ? &self->batch->args[self->batch->arg_count + self->event->arg_count++] : nullptr;
    self->needs_comma = false;
    if (fits) {
        *self->arg = (zoe_event_arg){.key = store_text(self, key, ZOE_EVENT_ARGS_BYTES)};
        self->arg->value.data = self->text + self->text_size;
    }
}

static inline int find_field(zoe_slice key) {
    return zoe_text_equals(key, "ph")         ? FIELD(phase)
           : zoe_text_equals(key, "ts")       ? FIELD(ts)
           : zoe_text_equals(key, "name")     ? FIELD(name)
           : zoe_text_equals(key, "pid")      ? FIELD(pid)
           : zoe_text_equals(key, "tid")      ? FIELD(tid)
           : zoe_text_equals(key, "dur")      ? FIELD(dur)
           : zoe_text_equals(key, "cat")      ? FIELD(category)
           : zoe_text_equals(key, "id")       ? FIELD(id)
           : zoe_text_equals(key, "site")     ? FIELD(site)
           : zoe_text_equals(key, "order")    ? FIELD(order)
           : zoe_text_equals(key, "depth")    ? FIELD(depth)
           : zoe_text_equals(key, "plot")     ? FIELD(plot)
           : zoe_text_equals(key, "bp")       ? FIELD(binding)
           : zoe_text_equals(key, "scope")    ? FIELD(scope)
           : zoe_text_equals(key, "bind_id")  ? FIELD(flow)
           : zoe_text_equals(key, "flow_in")  ? FIELD(flow_in)
           : zoe_text_equals(key, "flow_out") ? FIELD(flow_out)
                                              : NO_FIELD;
}

static root_member find_root_member(zoe_slice key) {
    return zoe_text_equals(key, "traceEvents")           ? MEMBER_EVENTS
           : zoe_text_equals(key, "deviceProperties")    ? MEMBER_DEVICES
           : zoe_text_equals(key, "samples")             ? MEMBER_SAMPLES
           : zoe_text_equals(key, "systemTraceEvents")   ? MEMBER_SYSTEM
           : zoe_text_equals(key, "baseTimeNanoseconds") ? MEMBER_BASE_TIME
                                                         : MEMBER_OTHER;
}

/* Not inlined, so that the fast path in on_key saves no registers. */
[[gnu::noinline]] static int handle_other_key(parser *self, zoe_slice key) {
    if (self->in_event && self->id_follows) {
        self->field = FIELD(id);
        self->event->has_local_id = zoe_text_equals(key, "local");
    } else if (self->in_args && self->depth == self->list_depth + 2) {
        begin_arg(self, key);
    } else if (self->in_args) {
        add_item_to_arg(self, key);
        add_to_arg(self, zoe_slice_from_text(":", 1));
        self->needs_comma = false;
    } else if (self->depth == 1) {
        self->current_member = find_root_member(key);
        self->has_reversible_text |= zoe_text_equals(key, "zoeReversibleText");
    }
    return true;
}

static int on_key(void *context, const unsigned char *text, size_t size) {
    parser *self = context;
    zoe_slice key = {text, size};
    self->has_progress = true;
    if (!self->in_event || self->depth != self->list_depth + 1) {
        return handle_other_key(self, key);
    }
    self->field = find_field(key);
    self->args_follow = self->field == NO_FIELD && zoe_text_equals(key, "args");
    self->id_follows = self->field == NO_FIELD && zoe_text_equals(key, "id2");
    return true;
}

static bool is_in_event_list(const parser *self) {
    return self->current_member == MEMBER_EVENTS && self->list_depth &&
           self->depth == self->list_depth;
}

static int reject_non_object(parser *self) {
    self->syntax_error = "an event must be an object; check that this is trace-event JSON";
    return false;
}

[[gnu::noinline]] static int handle_other_value(parser *self, zoe_slice text) {
    if (self->in_args) {
        add_item_to_arg(self, text);
        self->needs_comma = true;
    } else if (self->depth == 1 && self->current_member == MEMBER_BASE_TIME) {
        self->result.has_wall_clock = zoe_decimal_parse_time(text, 0, &self->result.zero_unix_ns);
    } else if (self->depth == 1 && self->current_member == MEMBER_SYSTEM) {
        self->result.skipped[ZOE_SKIP_SYSTEM] += text.size > 0;
    } else if (is_in_event_list(self)) {
        return reject_non_object(self);
    }
    return true;
}

ZOE_ALWAYS_INLINE int handle_value(parser *self, zoe_slice text) {
    int field = self->field;
    self->has_progress = true;
    if (field == NO_FIELD) {
        return handle_other_value(self, text);
    }
    zoe_packed_event *event = self->event;
    const uint8_t *batch_text = self->batch->text;
    zoe_slice stored =
        store_text(self, text, ZOE_MIN(self->text_size + ZOE_MAX_TEXT, ZOE_EVENT_BYTES));
    event->present |= 1u << field;
    event->fields[field].offset = (uint32_t)(stored.data - batch_text);
    event->fields[field].size = (uint32_t)stored.size;
    self->field = NO_FIELD;
    return true;
}

static int on_null(void *context) {
    return handle_value(context, zoe_slice_from_text("null", SIZE_MAX));
}

static int on_boolean(void *context, int value) {
    return handle_value(context, zoe_slice_from_text(value ? "true" : "false", SIZE_MAX));
}

static int on_number(void *context, const char *text, size_t size) {
    return handle_value(context, (zoe_slice){(const uint8_t *)text, size});
}

static int on_string(void *context, const unsigned char *text, size_t size) {
    parser *self = context;
    if (!self->has_reversible_text || !memchr(text, 0xf4, size)) {
        return handle_value(self, (zoe_slice){text, size});
    }
    self->decoded_text.count = 0;
    zoe_put_decoded_reversible_utf8(&self->decoded_text, (zoe_slice){text, size});
    return handle_value(self, zoe_buffer_to_slice(&self->decoded_text));
}

static int enter_container(parser *self, const char *bracket) {
    if (self->in_args) {
        add_item_to_arg(self, zoe_slice_from_text(bracket, 1));
        self->needs_comma = false;
    }
    self->has_progress = true;
    self->field = NO_FIELD;
    if (++self->depth > ZOE_IMPORT_MAX_NESTING) {
        self->syntax_error =
            "arrays and objects nest deeper than the limit of 1,000; remove that value";
    }
    return !self->syntax_error;
}

static void leave_container(parser *self, const char *bracket) {
    self->has_progress = true;
    self->in_args &= --self->depth >= self->list_depth + 2;
    if (self->in_args) {
        add_to_arg(self, zoe_slice_from_text(bracket, 1));
        self->needs_comma = true;
    }
}

static int on_object(void *context) {
    parser *self = context;
    bool is_event = self->list_depth && self->depth == self->list_depth;
    bool is_args = self->in_event && self->args_follow && self->depth == self->list_depth + 1;
    if (is_event) {
        zoe_event_batch *batch = self->batch = zoe_event_pipe_get_batch(self->event_pipe);
        self->event = &batch->events[batch->event_count];
        memset(self->event, 0, offsetof(zoe_packed_event, fields));
        self->event->is_device = self->current_member == MEMBER_DEVICES;
        self->text = batch->text + batch->text_size;
        __builtin_prefetch(self->event + PREFETCH_EVENTS, 1);
        __builtin_prefetch(self->text + PREFETCH_BYTES, 1);
        self->text_size = 0;
        self->in_event = true;
    }
    int ok = enter_container(self, "{");
    self->in_args |= is_args;
    return ok;
}

static int on_object_end(void *context) {
    parser *self = context;
    leave_container(self, "}");
    if (!self->in_event || self->depth != self->list_depth) {
        return true;
    }
    self->in_event = false;
    self->result.skipped[ZOE_SKIP_SAMPLE] += self->current_member == MEMBER_SAMPLES;
    if (self->current_member == MEMBER_EVENTS || self->current_member == MEMBER_DEVICES) {
        self->batch->arg_count += self->event->arg_count;
        self->batch->text_size += self->text_size;
        self->is_rejected = !zoe_event_pipe_commit(self->event_pipe);
    }
    return !self->is_rejected;
}

static int on_array(void *context) {
    parser *self = context;
    if (is_in_event_list(self)) {
        return reject_non_object(self);
    }
    if (self->depth <= 1 && !self->list_depth) {
        self->current_member = self->depth == 0 ? MEMBER_EVENTS : self->current_member;
        self->has_events |= self->current_member == MEMBER_EVENTS;
        self->list_depth = self->current_member == MEMBER_OTHER ? 0 : self->depth + 1;
    }
    return enter_container(self, "[");
}

static int on_array_end(void *context) {
    parser *self = context;
    leave_container(self, "]");
    self->list_depth = self->depth < self->list_depth ? 0 : self->list_depth;
    return true;
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_boolean,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_object_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_array_end,
};

static bool handle_parse_error(parser *self, yajl_handle json, zoe_source *source) {
    size_t offset = yajl_get_bytes_consumed(json);
    offset -= offset > 0;
    if (self->syntax_error || self->is_rejected) {
        return self->syntax_error && zoe_source_reject(source, offset, self->syntax_error);
    }
    /* Some tracers write a trailing comma before the closing bracket. */
    if (is_in_event_list(self) && offset < source->block.count &&
        source->block.items[offset] == ']') {
        return true;
    }
    unsigned char *cause = yajl_get_error(json, false, nullptr, 0);
    const char *text = cause ? (const char *)cause : "";
    char reason[256];
    int length = (int)strcspn(text, "\n");
    snprintf(reason, sizeof reason,
             "this is not valid JSON (%.*s); fix it, or truncate the file there",
             length - (length > 0 && text[length - 1] == '.'), text);
    yajl_free_error(json, cause);
    return zoe_source_reject(source, offset, reason);
}

static bool parse_blocks(parser *self, yajl_handle json, zoe_source *source) {
    /* yajl rescans an unfinished token with each block, so the block size grows with the token. */
    size_t pending_token_size = 0;
    do {
        self->has_progress = false;
        if (yajl_parse(json, source->block.items, source->block.count) != yajl_status_ok) {
            return handle_parse_error(self, json, source);
        }
        pending_token_size = self->has_progress ? 0 : pending_token_size + source->block.count;
        if (pending_token_size >= ZOE_IMPORT_MAX_TOKEN) {
            return zoe_source_reject(source, 0,
                                     "a value is longer than the limit of 64 MiB; remove it");
        }
        zoe_source_consume(source, source->block.count);
    } while (zoe_source_read(source, pending_token_size));
    /* The array form need not be closed. */
    self->result.is_truncated |= self->depth > (self->list_depth == 1 ? 1u : 0u);
    return !self->result.error[0];
}

static void parse_source(parser *self, zoe_source *source) {
    yajl_handle json = yajl_alloc(&callbacks, nullptr, self);
    if (!json) {
        zoe_import_check(&self->result, ZOE_OS_ERROR_NO_MEMORY);
        return;
    }
    /* Names may contain any bytes; they are escaped on output. */
    yajl_config(json, yajl_dont_validate_strings, 1);
    if (parse_blocks(self, json, source) && !self->has_events && !self->result.is_truncated) {
        zoe_import_reject(&self->result,
                          " is JSON, but has no list named \"traceEvents\"; export it "
                          "in the trace-event format");
    }
    yajl_free(json);
    zoe_import_check_memory(&self->result, !self->decoded_text.failed);
    zoe_array_free(&self->decoded_text);
}

static void merge_result(zoe_import *import, const zoe_import *result) {
    /* The sink's error is about an earlier event. */
    if (!import->error[0]) {
        memcpy(import->error, result->error, sizeof import->error);
    }
    for (size_t i = 0; i < ZOE_SKIP_COUNT; i++) {
        import->skipped[i] += result->skipped[i];
    }
    import->is_truncated |= result->is_truncated;
    if (result->has_wall_clock) {
        import->has_wall_clock = true;
        import->zero_unix_ns = result->zero_unix_ns;
    }
}

bool zoe_read_json_events(zoe_source *source, const zoe_event_sink *sink) {
    zoe_import *import = source->import;
    parser self = {{import->path}, zoe_event_pipe_start(sink), .field = NO_FIELD};
    if (!self.event_pipe) {
        return zoe_import_check(import, ZOE_OS_ERROR_NO_MEMORY);
    }
    source->import = &self.result;
    parse_source(&self, source);
    source->import = import;
    zoe_event_pipe_finish(self.event_pipe);
    merge_result(import, &self.result);
    return !import->error[0];
}
