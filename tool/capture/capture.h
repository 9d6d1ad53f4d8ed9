/* Reads a capture file through its index, in memory nearly independent of its length. A truncated
 * or damaged file opens too, and yields its intact chunks.
 *
 * Any number of threads may read one capture at once, each with its own iterators and loaders.
 * zoe_capture_refresh and zoe_capture_close need exclusive access. Times are nanoseconds on the
 * capture's clock; subtract `start_ns` to display them. */
#ifndef ZOE_CAPTURE_CAPTURE_H
#define ZOE_CAPTURE_CAPTURE_H

#include "core/file/index.h"
#include "core/format/control.h"
#include "core/format/definitions.h"
#include "core/format/events.h"
#include "core/frames/frame.h"

#define ZOE_CAPTURE_ERROR_SIZE 1024
#define ZOE_ALL_STREAMS UINT32_MAX
#define ZOE_NO_NAME UINT32_MAX

/* Limits on the sum over all streams. They bound the memory that a small, malicious file can
 * allocate. */
#define ZOE_CAPTURE_MAX_STREAMS 100000
#define ZOE_CAPTURE_MAX_THREADS 10000000
#define ZOE_CAPTURE_MAX_NAME_BYTES ((size_t)512 << 20)

typedef struct zoe_capture_set {
    uint32_t set; /* a FRAME_SET definition, or 0 for the main frames */
    uint64_t count;
    uint64_t first_number;
    uint64_t last_number;
} zoe_capture_set;

/* What one profiler in one process recorded. */
typedef struct zoe_capture_stream {
    uint64_t id;
    zoe_process process; /* zero if it is missing */
    zoe_dictionary dictionary;
    ZOE_ARRAY(uint32_t) site_names; /* for zoe_get_site_name_index */
    bool ended;                     /* `end` holds its END chunk */
    zoe_stream_end end;
    int64_t start_ns; /* the time that the file covers */
    int64_t end_ns;
    uint64_t zones; /* begun */
    uint64_t events;
    uint64_t lost_events;            /* in LOST and SKIPPED gaps */
    uint64_t record_types;           /* 1 << type for each record type present */
    zoe_thread_table threads;        /* with the zones that are unfinished when the capture ends */
    ZOE_ARRAY(zoe_capture_set) sets; /* that have frames, by `set`, ascending */
    /* The default set: that of the window with the most frames, or else 0. */
    uint32_t main_set;
    /* The FRAME_SET that names set 0, if several windows presented and the program marked no frames
     * itself; or else 0. */
    uint32_t first_window_name;
    ZOE_ARRAY(zoe_gap) gaps; /* in time order; past MAX_GAPS, neighbours merge */
} zoe_capture_stream;

/* The members are read-only; pointers into them are valid until the next refresh. */
typedef struct zoe_capture {
    ZOE_ARRAY(zoe_capture_stream) streams; /* in order of appearance; an index never changes */
    uint32_t main_stream;          /* the one with the most main frames, or else the most events */
    ZOE_ARRAY(const char *) names; /* the distinct site names; an index never changes */
    int64_t start_ns;
    int64_t end_ns;
    uint64_t file_size;
    struct zoe_capture_file *file;
} zoe_capture;

typedef enum zoe_capture_mode {
    ZOE_CAPTURE_STATIC,  /* a snapshot with at least one stream */
    ZOE_CAPTURE_GROWING, /* still being written, so it may be empty; frames appear once final */
} zoe_capture_mode;

/* Returns nullptr on failure, with the file, the cause and the remedy in `error`. */
[[nodiscard]] zoe_capture *zoe_capture_open(const char *path, zoe_capture_mode mode,
                                            char error[ZOE_CAPTURE_ERROR_SIZE]);
/* Accepts nullptr. */
void zoe_capture_close(zoe_capture *capture);
/* Reads the data appended to a GROWING file, and returns whether there was any. It invalidates all
 * iterators. */
bool zoe_capture_refresh(zoe_capture *capture);

/* Both return nullptr if there is no match. */
const zoe_capture_thread *zoe_capture_find_thread(const zoe_capture_stream *stream,
                                                  uint32_t thread);
const zoe_capture_set *zoe_capture_find_set(const zoe_capture_stream *stream, uint32_t set);
/* The index in `names` of the name of `site`; 0, the empty name, if `site` is invalid. */
static inline uint32_t zoe_get_site_name_index(const zoe_capture_stream *stream, uint32_t site) {
    return site < stream->site_names.count ? stream->site_names.items[site] : 0;
}
/* ZOE_NO_NAME if no site has it. */
uint32_t zoe_capture_find_name(const zoe_capture *capture, const char *name);
/* Whether `stream` holds the recorder's process counters instead of a profiled process. */
bool zoe_stream_is_counters(const zoe_capture_stream *stream);
/* Whether `stream` represents a descendant process that could not be recorded. Such a stream has no
 * events and no END chunk. Its `process.build` is the cause, as in "runs as another user". */
bool zoe_stream_is_missing(const zoe_capture_stream *stream);
#define ZOE_MISSING_CLOCK "missing"

/* ---- Integrity ---- */

typedef struct zoe_capture_integrity {
    bool complete;           /* every stream has its END chunk */
    bool is_truncated;       /* the file stops before its last index */
    uint64_t lost_events;    /* in all streams' gaps, and in damaged chunks */
    uint64_t damaged_chunks; /* found so far; loading chunks may find more */
    uint64_t damaged_bytes;
} zoe_capture_integrity;

/* Call it after reading: damage inside a chunk is detected only when that chunk is loaded. */
zoe_capture_integrity zoe_capture_get_integrity(const zoe_capture *capture);
/* Describes the missing data in one sentence. For an intact capture, writes "" and returns
 * false. */
bool zoe_capture_describe_integrity(const zoe_capture *capture, char *text, size_t size);

/* ---- Chunks ---- */

/* The index entry of an EVENTS chunk. It may be copied, and is valid until the capture closes. */
typedef struct zoe_chunk_entry {
    uint32_t stream; /* an index into `streams` */
    uint32_t size;
    uint64_t offset;
    uint64_t sequence;
    uint64_t events;
    uint64_t record_types; /* 1 << type for each record type present */
    int64_t start_ns;      /* covers its drain pass and all its events */
    int64_t end_ns;
    int64_t gpu_start_ns; /* covers the execution of its GPU spans; or both 0 */
    int64_t gpu_end_ns;
} zoe_chunk_entry;

/* Visits chunks in file order, which is also each stream's order. It reads only the index.
 * Initialize the members before `state`, and zero the rest. */
typedef struct zoe_chunk_iterator {
    const zoe_capture *capture;
    uint32_t stream;  /* or ZOE_ALL_STREAMS */
    int64_t start_ns; /* selects chunks whose CPU or GPU time overlaps this inclusive range */
    int64_t end_ns;   /* 0 for no limit */
    struct zoe_iterator_state *state;
} zoe_chunk_iterator;

bool zoe_chunk_iterator_next(zoe_chunk_iterator *iterator, zoe_chunk_entry *entry);
/* The current entry's directory, from the index: each run's thread, times, counts, longest zone and
 * open zones. It is valid until the iterator advances; nullptr if it is damaged. */
const zoe_directory *zoe_chunk_iterator_get_directory(zoe_chunk_iterator *iterator);
/* Whether the current entry has an event in the iterator's range. The entry's own times cannot
 * tell, since they cover its whole drain pass. */
bool zoe_chunk_iterator_has_events(zoe_chunk_iterator *iterator);
/* Whether it has GPU spans that executed in that range. */
bool zoe_chunk_iterator_has_spans(const zoe_chunk_iterator *iterator);
/* Whether it may have records about that range. `types` has 1 << type for each record type. */
bool zoe_chunk_iterator_has_records(zoe_chunk_iterator *iterator, uint64_t types);
void zoe_chunk_iterator_free(zoe_chunk_iterator *iterator);

/* One thread's buffers for decoding the chunks of one capture. Zero-initialize it. */
typedef struct zoe_chunk_loader {
    zoe_events events;
    zoe_buffer bytes;
    uint64_t chunk_key; /* 1 + the offset of the chunk that it holds, or 0 */
} zoe_chunk_loader;

enum {
    ZOE_LOAD_ZONES = 1,   /* fills `events.zones` */
    ZOE_LOAD_RECORDS = 2, /* makes sure that zoe_events_read_records will succeed */
};

/* Reads a chunk into `loader->events`, which is read-only. Returns false for a damaged chunk, and
 * counts it in the capture's integrity; the caller skips it. */
bool zoe_capture_load(const zoe_capture *capture, const zoe_chunk_entry *entry, unsigned parts,
                      zoe_chunk_loader *loader);
/* Counts damage that the caller detects in a loaded chunk. */
void zoe_capture_count_damage(const zoe_capture *capture, const zoe_chunk_entry *entry);
void zoe_chunk_loader_free(zoe_chunk_loader *loader);
/* An alternative to zoe_chunk_loader_free, for when the next pass is likely to load the same
 * chunk. */
void zoe_capture_cache_loader(const zoe_capture *capture, zoe_chunk_loader *loader);
/* Frees the cached loaders. Call it when no further pass is expected soon. */
void zoe_capture_free_cached_loaders(const zoe_capture *capture);

/* Decodes the zones of a loaded chunk, unless they are decoded already. */
static inline bool zoe_events_ensure_zones(zoe_events *events) {
    return events->zones.count || zoe_events_read_zones(events);
}

/* A thread has no runs while it stays inside a zone, so an iterator from `time_ns` would miss it.
 * This fills `open_zones` with a run for each thread that has open zones (its `after` range) after
 * all chunks that end before `time_ns`. Free it with zoe_directory_free. */
bool zoe_capture_find_open_zones(const zoe_capture *capture, uint32_t stream, int64_t time_ns,
                                 zoe_directory *open_zones);

/* ---- Frames ---- */

/* Visits the frames of one set in order. It reads only the index. Initialize the members before
 * `state`, and zero the rest. */
typedef struct zoe_frame_iterator {
    const zoe_capture *capture;
    uint32_t stream;
    uint32_t set;
    uint64_t first_number;
    uint64_t end_number; /* one past the last; 0 for no limit */
    int64_t start_ns;    /* selects frames that overlap this inclusive range */
    int64_t end_ns;      /* 0 for no limit */
    struct zoe_iterator_state *state;
} zoe_frame_iterator;

/* Returns false at the end, and `frame` is then unspecified. */
bool zoe_frame_iterator_next(zoe_frame_iterator *iterator, zoe_frame *frame);
void zoe_frame_iterator_free(zoe_frame_iterator *iterator);

/* False if the capture does not hold that frame. */
bool zoe_capture_find_frame(const zoe_capture *capture, uint32_t stream, uint32_t set,
                            uint64_t number, zoe_frame *frame);

#endif
