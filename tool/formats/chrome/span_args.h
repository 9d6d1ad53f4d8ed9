/* GPU span encodings shared by the trace-event exporter and importer. */
#ifndef ZOE_TOOL_FORMATS_CHROME_SPAN_ARGS_H
#define ZOE_TOOL_FORMATS_CHROME_SPAN_ARGS_H

#include "core/format/records.h"

/* The names in "args" of the fields that are copied unchanged. */
static const char *const zoe_span_arg_names[ZOE_SPAN_FIELDS] = {
    [ZOE_SPAN_TRACK] = "track",
    [ZOE_SPAN_SITE] = "site",
    [ZOE_SPAN_CHILDREN_NS] = "children_ns",
    [ZOE_SPAN_DEPTH] = "depth",
    [ZOE_SPAN_PARENT_SITE] = "parent_site",
    [ZOE_SPAN_SUBMIT_ID] = "submit_id",
    [ZOE_SPAN_SUBMIT_THREAD] = "submit_thread",
    [ZOE_SPAN_ERROR_NS] = "error_ns",
    [ZOE_SPAN_FLAGS] = "flags",
    [ZOE_SPAN_BYTES] = "bytes",
};

/* Serializes a span for a sorter. `span->run` is the caller's own thread number. */
static inline void zoe_span_serialize(zoe_buffer *out, const zoe_record *span) {
    zoe_put_varint(out, span->run);
    zoe_put_signed(out, span->time_ns);
    for (size_t i = 0; i < ZOE_SPAN_FIELDS; i++) {
        zoe_put_varint(out, span->fields[i]);
    }
    zoe_put_text(out, span->text);
}

static inline zoe_record zoe_span_deserialize(zoe_slice record, uint64_t fields[ZOE_SPAN_FIELDS]) {
    zoe_cursor cursor = zoe_cursor_from_slice(record);
    zoe_record span = {ZOE_RECORD_GPU_SPAN, zoe_get_u32(&cursor), .fields = fields};
    span.time_ns = zoe_get_signed(&cursor);
    for (size_t i = 0; i < ZOE_SPAN_FIELDS; i++) {
        fields[i] = zoe_get_varint(&cursor);
    }
    span.text = zoe_get_text(&cursor);
    return span;
}

#endif
