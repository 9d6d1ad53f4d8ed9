/* The state of a trace-event import. trace.c imports the generic events, pairs.c matches begins
 * with ends, flows.c imports flows, and pytorch.c and zoe_events.c handle two tracers'
 * conventions. */
#ifndef ZOE_TOOL_FORMATS_CHROME_TRACE_H
#define ZOE_TOOL_FORMATS_CHROME_TRACE_H

#include "tool/formats/chrome/json_events.h"
#include "tool/formats/common/frames.h"

/* For a record whose enclosing zone is irrelevant: it closes no zone that ends at the same time. */
#define ZOE_UNSPECIFIED_POSITION ((zoe_record_position){.depth = UINT32_MAX})

typedef struct zoe_trace_process {
    zoe_builder_stream *stream;
    zoe_import_frames frames;
    zoe_map thread_by_id;
    uint32_t async_row_count;
    ZOE_ARRAY(uint32_t) free_async_rows; /* their indexes among the trace's threads */
} zoe_trace_process;

typedef struct zoe_trace_thread {
    zoe_trace_process *process;
    uint32_t number; /* in its stream */
    uint32_t index;  /* among the trace's threads */
    bool has_complete_events;
} zoe_trace_thread;

typedef struct zoe_trace {
    zoe_import *import;
    zoe_map process_by_id;
    ZOE_ARRAY(zoe_trace_process *) processes;
    ZOE_ARRAY(zoe_trace_thread *) threads;
    zoe_sorter pairs;                 /* begins and ends, by time */
    zoe_sorter launches;              /* PyTorch's launches and GPU work, by correlation id */
    zoe_sorter spans;                 /* the GPU spans of zoe export */
    const zoe_trace_thread *launcher; /* any thread that has launched GPU work, or nullptr */
    zoe_interner device_names;
    zoe_map device_name_by_id;
    zoe_buffer text;
    zoe_buffer entry;
} zoe_trace;

/* A hash key for an id or a name. Seeding with the size separates short texts of different
 * lengths. */
static inline uint64_t zoe_make_text_key(zoe_slice text) {
    return zoe_hash_text(text.size, text);
}

/* False after setting the import's error. */
bool zoe_read_trace_events(zoe_import *import, zoe_source *source);

/* trace.c. These two create the object on first use, and return nullptr after setting the import's
 * error. */
zoe_trace_process *zoe_trace_get_process(zoe_trace *trace, zoe_slice pid);
zoe_trace_thread *zoe_trace_get_thread(zoe_trace *trace, zoe_trace_process *process, zoe_slice tid);
/* A thread for one async operation at a time. */
zoe_trace_thread *zoe_trace_add_async_row(zoe_trace *trace, zoe_trace_process *process);
/* A non-zero hash key for the event's id within `id_namespace`, such as its category. */
uint64_t zoe_trace_make_id_key(const zoe_event *event, zoe_slice id_namespace);
void zoe_trace_copy_metadata(char metadata[ZOE_METADATA_SIZE], zoe_slice text);
/* Parses the start, and the end of an "X" event. If they are invalid, counts `event` as skipped and
 * returns false. */
bool zoe_trace_parse_times(zoe_trace *trace, const zoe_event *event, int64_t *start_ns,
                           int64_t *end_ns);
void zoe_trace_put_arg(zoe_buffer *text, zoe_event_arg arg);
/* The arguments as lines of "key: value", valid until the next call. */
zoe_slice zoe_trace_format_args(zoe_trace *trace, const zoe_event *event);
void zoe_trace_add_zone(zoe_trace *trace, const zoe_trace_thread *thread, uint32_t site,
                        int64_t start_ns, int64_t end_ns, const zoe_zone_attributes *attributes);
void zoe_trace_add_plot(zoe_trace *trace, const zoe_trace_thread *thread, uint32_t plot,
                        int64_t time_ns, zoe_slice value);
/* `span->run` is the number of the thread that records it. */
void zoe_trace_add_span(zoe_trace *trace, zoe_builder_stream *stream, const zoe_record *span);
/* Adds `trace->entry` to `sorter`, and clears it. */
void zoe_trace_defer_entry(zoe_trace *trace, zoe_sorter *sorter, zoe_sort_key key);

/* flows.c. These import a flow event, and the flows bound to a zone's event. */
void zoe_trace_import_flow(const zoe_trace_thread *thread, const zoe_event *event, int64_t time_ns);
void zoe_trace_import_zone_flow(const zoe_trace_thread *thread, const zoe_event *event,
                                int64_t time_ns);

/* pairs.c. `site` is 0 for an end. `operation` is the key of an async operation, or else 0. */
void zoe_trace_defer_boundary(zoe_trace *trace, const zoe_trace_thread *thread,
                              const zoe_event *event, uint32_t site, uint64_t operation,
                              int64_t time_ns);
void zoe_trace_match_pairs(zoe_trace *trace);

/* pytorch.c and zoe_events.c. Each returns true if it has handled `event`. */
bool zoe_trace_import_pytorch_event(zoe_trace *trace, const zoe_event *event);
bool zoe_trace_import_zoe_event(zoe_trace *trace, zoe_trace_process *process,
                                const zoe_event *event);
void zoe_trace_import_device(zoe_trace *trace, const zoe_event *device);
/* Call these after zoe_import_mark_frames. */
void zoe_trace_add_pytorch_spans(zoe_trace *trace);
void zoe_trace_add_zoe_spans(zoe_trace *trace);

#endif
