/* Builds a capture from unordered events. Its memory grows with names and threads, and is nearly
 * independent of the event count. One thread at a time may use it. Errors are sticky, and
 * zoe_builder_write reports them. Times are nanoseconds within ZOE_MAX_TIME_NS of zero. */
#ifndef ZOE_TOOL_CAPTURE_CAPTURE_BUILDER_H
#define ZOE_TOOL_CAPTURE_CAPTURE_BUILDER_H

#include "core/base/map.h"
#include "core/file/index.h"
#include "tool/capture/sorter.h"
#include "tool/capture/stream_builder.h"

typedef struct zoe_builder_thread {
    uint32_t number; /* in the capture; by default, its index in `threads` */
    uint32_t os_thread;
    uint32_t name; /* a TEXT definition */
} zoe_builder_thread;

/* The caller may set the members before `builder` at any time. */
typedef struct zoe_builder_stream {
    zoe_process process;                   /* its start_ns is set to that of the stream */
    zoe_stream_end end;                    /* the reason and code */
    bool unfinished;                       /* omits the END chunk */
    ZOE_ARRAY(zoe_builder_thread) threads; /* by number; 0 is for events of no thread */

    struct zoe_capture_builder *builder;
    uint32_t index;
    zoe_interner definitions;
    uint64_t earlier_events;
    int64_t start_ns; /* of its events; `start_ns` > `end_ns` while it has none */
    int64_t end_ns;
} zoe_builder_stream;

/* Zero-initialize it. It must not move once it has a stream. */
typedef struct zoe_capture_builder {
    size_t min_events_per_pass; /* a pass lasts at least 50 ms and this many events */
    bool merges_adjacent_zones; /* an end and a begin at the same time become one event, as by
                                   ZOE_NEXT */
    uint64_t overlaps;          /* zones that did not nest, and moved to an overflow thread */
    bool has_too_many_overlaps; /* writing failed: the overflow threads ran out */
    bool exceeds_max_depth;     /* writing failed: zones nest deeper than ZOE_MAX_DEPTH */
    ZOE_ARRAY(zoe_builder_stream *) streams;
    zoe_sorter events;
    zoe_buffer entry;
    zoe_os_error error;
} zoe_capture_builder;

/* What is attached to one zone. Zero means none. */
typedef struct zoe_zone_attributes {
    zoe_slice text;
    bool has_value;
    int64_t value;
    uint32_t color;
    /* Of a thread's zones with equal times, the one of lowest order is the parent. */
    uint32_t order;
    /* Whether every zone of the thread has a `depth`, and an `order` among those with its start
     * time. Times alone do not determine the parent of a zero-length zone. */
    bool has_position;
    uint32_t depth;
} zoe_zone_attributes;

/* `builder` owns the stream; nullptr if allocation fails. A stream with no time range is not
 * written. */
zoe_builder_stream *zoe_builder_add_stream(zoe_capture_builder *builder);
/* Returns the new thread's number. */
uint32_t zoe_builder_add_thread(zoe_builder_stream *stream, uint32_t os_thread);
/* As zoe_stream_builder_define. */
uint32_t zoe_builder_define(zoe_builder_stream *stream, zoe_definition_kind kind, zoe_slice text,
                            uint32_t a, uint32_t b, uint32_t c);
/* Defines a SITE and its location. A null string is empty. */
uint32_t zoe_builder_define_site(zoe_builder_stream *stream, zoe_slice name,
                                 const zoe_site_info *site);

/* Extends the stream's time range to include `time_ns`. Adding an event does so too. */
void zoe_builder_extend_time(zoe_builder_stream *stream, int64_t time_ns);

#define ZOE_BUILDER_NO_END INT64_MAX
#define ZOE_BUILDER_MAX_OVERFLOW_THREADS 256

/* Of two zones with equal times, the first added is the parent. `attributes` may be nullptr. */
void zoe_builder_add_zone(zoe_builder_stream *stream, uint32_t thread, uint32_t site,
                          int64_t start_ns, int64_t end_ns, const zoe_zone_attributes *attributes);
/* The record sorts after zones that end at `time_ns`, and before those that begin then. */
void zoe_builder_add_record(zoe_builder_stream *stream, uint32_t thread, int64_t time_ns,
                            uint32_t type, const uint64_t *fields, size_t field_count,
                            zoe_slice text);
/* A record's position on a thread whose zones set `has_position`. */
typedef struct zoe_record_position {
    uint32_t depth;            /* the count of enclosing zones */
    uint32_t preceding_begins; /* the count of zones that begin before it at the same time */
} zoe_record_position;

void zoe_builder_add_positioned_record(zoe_builder_stream *stream, uint32_t thread,
                                       zoe_record_position position, const zoe_record *record,
                                       size_t field_count);
/* Adds a one-field record at the begin of the thread's first zone from `time_ns` on. */
void zoe_builder_add_record_at_next_zone(zoe_builder_stream *stream, uint32_t thread,
                                         int64_t time_ns, uint32_t type, uint64_t field);
void zoe_builder_add_lost_events(zoe_builder_stream *stream, int64_t time_ns, uint64_t events);
/* Adds lost events with the kind and time range of `gap`. */
void zoe_builder_add_gap(zoe_builder_stream *stream, const zoe_gap *gap);

/* Writes every stream, once, with `shift_ns` added to all times, which must bring them into
 * [0, ZOE_MAX_TIME_NS]. On failure, sets the last error and returns false. */
[[nodiscard]] bool zoe_builder_write(zoe_capture_builder *builder, zoe_writer *writer,
                                     int64_t shift_ns);
void zoe_builder_free(zoe_capture_builder *builder);

/* Whether that field of a record is a timestamp, and so must be shifted with the capture's
 * clock. */
bool zoe_record_field_is_time(uint32_t type, size_t field);

/* Reads a zone's text, value and colour in the builder's encoding. */
zoe_zone_attributes zoe_zone_attributes_read(zoe_cursor *cursor);

#endif
