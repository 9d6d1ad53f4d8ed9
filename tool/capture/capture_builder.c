/* Collects a builder's events. */
#include "tool/capture/capture_builder.h"

#include <zoe/zoe.h>

#include "core/format/probe_records.h"
#include "tool/capture/builder_entry.h"

zoe_builder_stream *zoe_builder_add_stream(zoe_capture_builder *builder) {
    zoe_builder_stream *stream = calloc(1, sizeof *stream);
    if (!stream || !zoe_array_push(&builder->streams, stream)) {
        free(stream);
        builder->error = ZOE_OS_ERROR_NO_MEMORY;
        return nullptr;
    }
    stream->builder = builder;
    stream->index = (uint32_t)builder->streams.count - 1;
    stream->start_ns = INT64_MAX;
    stream->end_ns = INT64_MIN;
    zoe_builder_add_thread(stream, 0);
    if (!zoe_interner_init(&stream->definitions, ZOE_DEFINITION_ID_BITS, ZOE_DEFINITION_BYTES)) {
        builder->error = ZOE_OS_ERROR_NO_MEMORY;
    }
    return builder->error ? nullptr : stream;
}

uint32_t zoe_builder_add_thread(zoe_builder_stream *stream, uint32_t os_thread) {
    zoe_builder_thread thread = {(uint32_t)stream->threads.count, os_thread};
    if (!zoe_array_push(&stream->threads, thread)) {
        stream->builder->error = ZOE_OS_ERROR_NO_MEMORY;
        return 0;
    }
    return thread.number;
}

uint32_t zoe_builder_define(zoe_builder_stream *stream, zoe_definition_kind kind, zoe_slice text,
                            uint32_t a, uint32_t b, uint32_t c) {
    return zoe_insert_definition(&stream->definitions, &(zoe_interner_key){{kind, a, b, c}, text});
}

uint32_t zoe_builder_define_site(zoe_builder_stream *stream, zoe_slice name,
                                 const zoe_site_info *site) {
    zoe_slice file = zoe_slice_from_text(site->file, SIZE_MAX);
    zoe_slice function = zoe_slice_from_text(site->function, SIZE_MAX);
    uint32_t location = 0;
    if (file.size > 0 || function.size > 0) {
        uint32_t file_id = zoe_builder_define(stream, ZOE_DEFINITION_TEXT, file, 0, 0, 0);
        location =
            zoe_builder_define(stream, ZOE_DEFINITION_LOCATION, function, file_id, site->line, 0);
    }
    return zoe_builder_define(stream, ZOE_DEFINITION_SITE, name, location, site->color, site->wait);
}

void zoe_builder_extend_time(zoe_builder_stream *stream, int64_t time_ns) {
    stream->start_ns = ZOE_MIN(stream->start_ns, time_ns);
    stream->end_ns = ZOE_MAX(stream->end_ns, time_ns);
}

static zoe_buffer *begin_entry(zoe_builder_stream *stream, uint32_t thread, uint32_t kind,
                               uint32_t depth) {
    zoe_buffer *entry = &stream->builder->entry;
    entry->count = 0;
    zoe_put_varints(entry, (uint64_t[]){thread, kind, depth}, 3);
    return entry;
}

static void end_entry(zoe_builder_stream *stream, int64_t time_ns, int64_t rank) {
    zoe_capture_builder *builder = stream->builder;
    zoe_builder_extend_time(stream, time_ns);
    builder->error = builder->entry.failed ? ZOE_OS_ERROR_NO_MEMORY : builder->error;
    zoe_sorter_add(&builder->events, (zoe_sort_key){time_ns, rank, stream->index},
                   zoe_buffer_to_slice(&builder->entry));
}

static void write_attributes(const zoe_zone_attributes *attributes, zoe_buffer *out) {
    if (attributes->text.size > 0 || attributes->has_value || attributes->color) {
        zoe_put_text(out, zoe_truncate_utf8(attributes->text, ZOE_MAX_TEXT));
        zoe_put_varint(out, attributes->has_value);
        zoe_put_signed(out, attributes->value);
        zoe_put_varint(out, attributes->color);
    }
}

zoe_zone_attributes zoe_zone_attributes_read(zoe_cursor *cursor) {
    zoe_zone_attributes attributes = {0};
    if (zoe_cursor_get_remaining(cursor) > 0) {
        attributes.text = zoe_get_text(cursor);
        attributes.has_value = zoe_get_varint(cursor);
        attributes.value = zoe_get_signed(cursor);
        attributes.color = zoe_get_u32(cursor);
    }
    return attributes;
}

/* A zone with a position gets an even rank, which leaves odd ranks to records. Other zones sort by
 * descending duration, saturated at three days. */
static int64_t compute_zone_rank(uint64_t duration_ns, const zoe_zone_attributes *attributes) {
    uint64_t length = ZOE_MIN(duration_ns, UINT64_C(1) << 48);
    return attributes->has_position
               ? 2 * (int64_t)attributes->order
               : ZOE_MIN(attributes->order, ZOE_MAX_DEPTH - 1) - (int64_t)length * ZOE_MAX_DEPTH;
}

void zoe_builder_add_zone(zoe_builder_stream *stream, uint32_t thread, uint32_t site,
                          int64_t start_ns, int64_t end_ns, const zoe_zone_attributes *attributes) {
    static const zoe_zone_attributes no_attributes;
    uint64_t duration_ns = (uint64_t)end_ns - (uint64_t)start_ns;
    attributes = attributes ? attributes : &no_attributes;
    zoe_buffer *entry = begin_entry(stream, thread, ZOE_BUILDER_ZONE,
                                    attributes->has_position ? attributes->depth : 0);
    zoe_put_varints(entry, (uint64_t[]){site, end_ns == ZOE_BUILDER_NO_END ? 0 : duration_ns + 1},
                    2);
    write_attributes(attributes, entry);
    if (end_ns != ZOE_BUILDER_NO_END) {
        zoe_builder_extend_time(stream, end_ns);
    }
    end_entry(stream, start_ns, compute_zone_rank(duration_ns, attributes));
}

void zoe_builder_add_positioned_record(zoe_builder_stream *stream, uint32_t thread,
                                       zoe_record_position position, const zoe_record *record,
                                       size_t field_count) {
    const uint64_t *fields = record->fields;
    zoe_buffer *entry = begin_entry(stream, thread, ZOE_BUILDER_RECORD, position.depth);
    zoe_put_varint(entry, record->type);
    zoe_put_varint(entry, field_count);
    for (size_t i = 0; i < field_count; i++) {
        zoe_put_varint(entry, fields[i]);
    }
    zoe_put_text(entry, zoe_truncate_utf8(record->text, ZOE_MAX_TEXT));
    end_entry(stream, record->time_ns,
              position.preceding_begins ? 2 * (int64_t)position.preceding_begins - 1 : INT64_MIN);
}

void zoe_builder_add_record(zoe_builder_stream *stream, uint32_t thread, int64_t time_ns,
                            uint32_t type, const uint64_t *fields, size_t field_count,
                            zoe_slice text) {
    zoe_record record = {.type = type, .time_ns = time_ns, .fields = fields, .text = text};
    zoe_builder_add_positioned_record(stream, thread, (zoe_record_position){0}, &record,
                                      field_count);
}

void zoe_builder_add_record_at_next_zone(zoe_builder_stream *stream, uint32_t thread,
                                         int64_t time_ns, uint32_t type, uint64_t field) {
    zoe_buffer *entry = begin_entry(stream, thread, ZOE_BUILDER_PENDING_RECORD, 0);
    zoe_put_varints(entry, (uint64_t[]){type, field}, 2);
    end_entry(stream, time_ns, INT64_MIN);
}

bool zoe_record_field_is_time(uint32_t type, size_t field) {
    return (type == ZOE_RECORD_GPU_SPAN &&
            (field == ZOE_SPAN_START_NS || field == ZOE_SPAN_SUBMIT_NS)) ||
           (type == ZOE_RECORD_SAMPLE && field == ZOE_SAMPLE_TIME_NS);
}

void zoe_builder_add_lost_events(zoe_builder_stream *stream, int64_t time_ns, uint64_t events) {
    zoe_builder_add_record(stream, 0, time_ns, ZOE_BUILDER_LOSS, &events, 1,
                           zoe_slice_from_text(nullptr, 0));
}

static void add_pass_end(zoe_builder_stream *stream, int64_t time_ns, uint64_t events,
                         int64_t length_ns) {
    zoe_buffer *entry = begin_entry(stream, 0, ZOE_BUILDER_PASS_END, 0);
    zoe_put_varint(entry, events);
    zoe_put_signed(entry, length_ns);
    end_entry(stream, time_ns, INT64_MAX);
}

void zoe_builder_add_gap(zoe_builder_stream *stream, const zoe_gap *gap) {
    if (gap->kind == ZOE_GAP_EARLIER) {
        stream->earlier_events = gap->events;
    } else if (gap->kind == ZOE_GAP_SKIPPED) {
        add_pass_end(stream, gap->from_ns, gap->events, gap->until_ns - gap->from_ns);
        zoe_builder_extend_time(stream, gap->until_ns);
    } else {
        add_pass_end(stream, gap->from_ns, 0, 0);
        zoe_builder_add_lost_events(stream, gap->until_ns, gap->events);
        add_pass_end(stream, gap->until_ns, 0, 0);
    }
}

void zoe_builder_free(zoe_capture_builder *builder) {
    for (size_t i = 0; i < builder->streams.count; i++) {
        zoe_interner_free(&builder->streams.items[i]->definitions);
        zoe_array_free(&builder->streams.items[i]->threads);
        free(builder->streams.items[i]);
    }
    zoe_array_free(&builder->streams);
    zoe_array_free(&builder->entry);
    zoe_sorter_free(&builder->events);
}
