/* EVENTS chunks and their decoder. Each decodes independently, so chunks can be read in any order.
 *
 * The drain works in passes. A pass consumes all threads' events up to one timestamp, and writes
 * one or more chunks. A chunk holds runs: sequences of consecutive events of one thread. */
#ifndef ZOE_CORE_FORMAT_EVENTS_H
#define ZOE_CORE_FORMAT_EVENTS_H

#include "core/base/array.h"
#include "core/format/chunk.h"
#include "core/format/records.h"

#define ZOE_CHUNK_EVENTS_LIMIT 65536
#define ZOE_MAX_DEPTH 16384
/* Ticks become nanoseconds through a fixed-point factor with this many fractional bits. */
#define ZOE_TICK_SCALE_BITS 28
#define ZOE_STILL_OPEN INT64_C(-1)

enum {
    ZOE_SECTION_DIRECTORY,
    ZOE_SECTION_RECORDS,
    ZOE_SECTION_TAGS,
    ZOE_SECTION_BEGIN_DELTAS,
    ZOE_SECTION_END_DELTAS,
    ZOE_SECTION_LONG_DELTAS,
    ZOE_EVENT_SECTIONS
};

/* Returns the most bytes that `events` zone events can occupy in `section`, plus padding for the
 * decoder's over-read. */
static inline size_t zoe_get_section_capacity(unsigned section, size_t events) {
    static const uint8_t bytes_per_event[ZOE_EVENT_SECTIONS] = {[ZOE_SECTION_TAGS] = 3,
                                                                [ZOE_SECTION_BEGIN_DELTAS] = 1,
                                                                [ZOE_SECTION_END_DELTAS] = 1,
                                                                [ZOE_SECTION_LONG_DELTAS] = 8};
    return bytes_per_event[section] * (events + 8);
}

typedef struct zoe_zone {
    int64_t start_ns;    /* before its run, if it began in an earlier one */
    int64_t end_ns;      /* ZOE_STILL_OPEN if it outlasts the run */
    int64_t children_ns; /* in finished zones directly inside it, those of earlier runs too */
    uint32_t site;
    uint32_t depth;
} zoe_zone;

typedef struct zoe_open_zone {
    int64_t start_ns;
    int64_t children_ns;
    uint32_t site;
    uint32_t unrecorded; /* open zones directly inside it whose begin was not recorded */
} zoe_open_zone;

enum {
    ZOE_RUN_THREAD_ENDED = 1
};

typedef struct zoe_run {
    uint32_t thread;    /* unique in the stream; 0 is the profiler itself */
    uint32_t os_thread; /* the system's id, which may be reused */
    uint32_t name;      /* a TEXT definition; the latest run's value applies */
    uint32_t flags;
    int64_t start_ns; /* the times of its first and last events */
    int64_t end_ns;
    uint32_t zone_events;
    uint32_t record_count;
    uint32_t begun;   /* zones that begin in it */
    zoe_zone longest; /* of the zones that end in it, with no children_ns; site 0 if none does */
    /* The zones open before and after it, outermost first, as ranges of the directory's `open`. */
    uint32_t before_first, before_count;
    uint32_t after_first, after_count;
    /* The state from which an encoder resumes after this run. */
    uint64_t position; /* words consumed from the thread's queue */
    uint32_t unrecorded;
    int64_t pacing_ns, gpu_wait_ns;
    /* Not stored: where its `before_count + begun` zones are in zoe_events.zones. */
    uint32_t first_zone;
} zoe_run;

/* A zone that is open after a run, and that ran on its fiber before. Only a drain needs it. */
typedef struct zoe_resumption {
    uint32_t run;
    uint32_t depth;
    uint64_t earlier_ticks, waited_ticks;
} zoe_resumption;

typedef struct zoe_directory {
    int64_t start_ns; /* the end of the previous pass */
    int64_t end_ns;   /* the end of this pass; a preempted thread may add older events */
    bool ends_pass;   /* the last chunk of its pass: the stream is complete up to `end_ns` */
    /* It includes lost events. Any excess over the previous chunk's zoe_count_events_after is the
     * size of a gap. */
    uint64_t events_before;
    uint64_t events; /* zone events and records */
    uint64_t lost;   /* events that the program could not record during the pass */
    uint64_t tick_scale;
    ZOE_ARRAY(zoe_run) runs;
    ZOE_ARRAY(zoe_open_zone) open;
    ZOE_ARRAY(zoe_resumption) resumptions; /* by run, then by depth */
} zoe_directory;

static inline uint64_t zoe_count_events_after(const zoe_directory *directory) {
    return directory->events_before + directory->events + directory->lost;
}

/* Returns a field of `record` as a time or a duration, clamped to ZOE_MAX_TIME_NS. */
static inline int64_t zoe_get_field_ns(const zoe_record *record, unsigned field) {
    return (int64_t)ZOE_MIN(record->fields[field], (uint64_t)ZOE_MAX_TIME_NS);
}

/* Both use the uncompressed bytes of the section, which the file index also stores. */
void zoe_directory_write(const zoe_directory *directory, zoe_buffer *out);
bool zoe_directory_parse(zoe_directory *directory, zoe_slice bytes);
void zoe_directory_free(zoe_directory *directory);
/* Appends an empty chunk with sequence number 0. Events that are missing after it count as lost,
 * whereas those before a capture's first chunk do not. */
bool zoe_events_write_initial_chunk(zoe_codec *codec, zoe_buffer *out, uint64_t stream,
                                    int64_t start_ns);

typedef struct zoe_stack_level {
    zoe_zone *zone;
    int64_t children_ns;
} zoe_stack_level;

/* Reads one chunk after another, reusing its memory. A zeroed one is ready; use one per thread.
 * Functions return false for a damaged chunk, or when memory runs out. */
typedef struct zoe_events {
    zoe_directory directory;
    /* Run by run, in the order of their begins, so a zone's parent is the last one before it at a
     * lower depth. A zone that spans runs is in each of them; count it where it has an end. */
    ZOE_ARRAY(zoe_zone) zones;
    zoe_slice sections[ZOE_EVENT_SECTIONS]; /* uncompressed; loaded on demand */

    zoe_chunk chunk;
    uint32_t loaded; /* a bit for each section */
    zoe_codec codec;
    zoe_buffer storage[ZOE_EVENT_SECTIONS];
    ZOE_ARRAY(zoe_stack_level) stack;
} zoe_events;

/* Reads the directory. `chunk->bytes` must stay valid until its zones and records have been
 * read. */
bool zoe_events_open(zoe_events *events, const zoe_chunk *chunk);
/* Like zoe_events_open, from an encoder's uncompressed sections, whose buffers have the capacity
 * that zoe_get_section_capacity returns. */
bool zoe_events_open_uncompressed(zoe_events *events,
                                  const zoe_section sections[ZOE_EVENT_SECTIONS]);
bool zoe_events_read_zones(zoe_events *events);
/* Decompresses a section into `sections`, if it is not there yet. */
bool zoe_events_load(zoe_events *events, unsigned section);
void zoe_events_free(zoe_events *events);

/* The previous values, from which the writer and the reader compute a record's deltas. */
typedef struct zoe_record_delta_state {
    int64_t time_ns;
    uint64_t zone;
    uint64_t known_types; /* a bit for each row of `fields` that has been cleared */
    uint64_t fields[ZOE_RECORD_TYPES][ZOE_RECORD_FIELDS];
    uint8_t field_counts[ZOE_RECORD_TYPES]; /* writer only: the rest of each row is 0 */
} zoe_record_delta_state;

typedef struct zoe_record_reader {
    zoe_cursor cursor; /* `failed` distinguishes damage from the end */
    const zoe_directory *directory;
    uint32_t next_run;
    uint32_t remaining; /* unread records of run `next_run - 1` */
    uint64_t types;     /* a bit for each type seen so far, skipped or not */
    zoe_record_delta_state delta_state;
} zoe_record_reader;

/* Records can be read without the zones. They are ordered by run, and then by time. */
bool zoe_events_read_records(zoe_events *events, zoe_record_reader *reader);
/* Skips records whose bit is not in `types`, which is faster than decoding them. `types` must not
 * gain a bit between calls, since skipped deltas are not applied. */
bool zoe_record_read_next_of_types(zoe_record_reader *reader, uint64_t types, zoe_record *record);

static inline bool zoe_record_read_next(zoe_record_reader *reader, zoe_record *record) {
    return zoe_record_read_next_of_types(reader, UINT64_MAX, record);
}

void zoe_record_delta_state_reset(zoe_record_delta_state *delta_state);
void zoe_record_write(zoe_record_delta_state *delta_state, zoe_buffer *out,
                      const zoe_record *record, size_t field_count);

#endif
