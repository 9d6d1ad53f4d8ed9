/* The state of a trace-event export, shared by its CPU and GPU halves. */
#ifndef ZOE_TOOL_FORMATS_CHROME_CHROME_H
#define ZOE_TOOL_FORMATS_CHROME_CHROME_H

#include "tool/capture/frame_sets.h"
#include "tool/formats/common/visit.h"
#include "tool/text/json.h"

typedef struct zoe_chrome_writer {
    const zoe_export *job;
    zoe_json json;
    int64_t origin_ns;
    /* Readers identify processes and threads by id alone, so a duplicate id is replaced. */
    zoe_map pids;
    uint64_t next_unused_id;
    bool failed;

    const zoe_capture_stream *stream;
    uint64_t pid;
    zoe_map tid_by_thread;
    zoe_sorter spans;
    zoe_buffer entry;
    uint64_t flow_count;
} zoe_chrome_writer;

/* Opens an event's object, for the caller to add to and end. */
void zoe_chrome_begin_event(zoe_chrome_writer *out, const char *phase, const char *category,
                            zoe_slice name, uint64_t tid, int64_t time_ns);
/* Adds "dur" to a slice that may end exactly where another begins or ends. Readers add "dur" to
 * "ts" as doubles, and misplace a slice that overlaps through rounding. So the duration is reduced
 * by a fraction of a nanosecond that grows with `depth`. */
void zoe_chrome_write_duration(zoe_chrome_writer *out, int64_t start_ns, int64_t end_ns,
                               uint64_t depth);
/* The first opens the event's "args"; the second closes that and the event. */
void zoe_chrome_begin_args(zoe_chrome_writer *out);
void zoe_chrome_end_args(zoe_chrome_writer *out);
/* Adds a track that is not a thread, and returns its tid. */
uint64_t zoe_chrome_add_track(zoe_chrome_writer *out, const char *name);
zoe_slice zoe_chrome_get_name(const zoe_chrome_writer *out, uint64_t id, zoe_definition_kind kind);

/* Spans are deferred to the end of the stream, since tracks must be assigned in time order. */
void zoe_chrome_defer_span(zoe_chrome_writer *out, uint64_t tid, const zoe_record *record);
/* On failure, sets the last error and returns false. */
bool zoe_chrome_write_spans(zoe_chrome_writer *out);

#endif
