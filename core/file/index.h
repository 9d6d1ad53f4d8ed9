/* INDEX chunks. Each is a page of the index, and describes the file range since the previous page.
 * docs/format-index.md is the specification. On invalid bytes, readers set `cursor->failed`. */
#ifndef ZOE_CORE_FILE_INDEX_H
#define ZOE_CORE_FILE_INDEX_H

#include "core/file/threads.h"
#include "core/frames/frame.h"

enum {
    ZOE_INDEX_SUMMARY,  /* a zoe_page_link, then a zoe_stream_page for each changed stream */
    ZOE_INDEX_METADATA, /* copies of PROCESS, DEFINITIONS and END chunks */
    ZOE_INDEX_CHUNKS,   /* a zoe_index_entry for each EVENTS chunk */
    ZOE_INDEX_FRAMES,   /* the frames that became final, group by group */
    ZOE_INDEX_STATE,    /* the state from which an indexer resumes */
    ZOE_INDEX_WINDOWS,  /* the same for streams with several windows; absent if there is none */
    ZOE_INDEX_SECTIONS
};

typedef struct zoe_page_link {
    uint64_t offset;          /* of this page, and the end of the range that it describes */
    uint64_t previous_offset; /* the offset of the page before it, or 0 */
    uint64_t start_offset;    /* the start of that range */
    bool is_last;
    bool has_windows; /* the page has the WINDOWS section */
} zoe_page_link;

typedef enum zoe_gap_kind : uint32_t {
    ZOE_GAP_LOST,    /* the program could not record these events */
    ZOE_GAP_SKIPPED, /* chunks from the middle or the end of the stream are not in the file */
    ZOE_GAP_EARLIER, /* events before the capture, as when a reader attaches late: no loss */
} zoe_gap_kind;

typedef struct zoe_gap {
    uint32_t kind;
    uint64_t sequence; /* of the chunk at which the gap was detected */
    uint64_t events;
    int64_t from_ns;
    int64_t until_ns;
} zoe_gap;

/* A stream's totals from the start of the file. */
typedef struct zoe_stream_totals {
    uint64_t next_sequence;
    uint64_t next_event;
    uint64_t events;
    uint64_t zones;
    uint64_t record_types;
    int64_t start_ns;
    int64_t end_ns;
} zoe_stream_totals;

/* The frames of one set in one page. */
typedef struct zoe_frame_group {
    uint32_t set;
    uint64_t count;
    uint64_t first_number;
    uint64_t last_number;
    int64_t start_ns;
    int64_t end_ns;
    uint64_t size; /* of its bytes in the FRAMES section */
} zoe_frame_group;

typedef struct zoe_stream_page {
    uint64_t id;
    uint64_t first_event; /* `next_event` as the page began */
    zoe_stream_totals totals;
    int64_t start_ns; /* covers its chunks in this page, with their GPU spans; or both 0 */
    int64_t end_ns;
    ZOE_ARRAY(zoe_gap) gaps;
    ZOE_ARRAY(zoe_frame_group) groups;
    zoe_thread_table threads;
} zoe_stream_page;

typedef struct zoe_index_entry {
    uint64_t stream;
    uint64_t offset;
    uint32_t size;
    uint64_t sequence;
    uint64_t events;
    uint64_t record_types;
    int64_t start_ns;
    int64_t end_ns;
    int64_t gpu_start_ns;
    int64_t gpu_end_ns;
    zoe_slice directory;
} zoe_index_entry;

void zoe_page_link_write(const zoe_page_link *link, zoe_buffer *out);
zoe_page_link zoe_page_link_read(zoe_cursor *cursor);

void zoe_stream_totals_write(const zoe_stream_totals *totals, zoe_buffer *out);
zoe_stream_totals zoe_stream_totals_read(zoe_cursor *cursor);

void zoe_stream_page_write(const zoe_stream_page *page, zoe_buffer *out);
/* Call zoe_stream_page_free on the result, even if the cursor failed. */
[[nodiscard]] zoe_stream_page zoe_stream_page_read(zoe_cursor *cursor);
void zoe_stream_page_free(zoe_stream_page *page);

/* Stores `entry` as a delta from `previous`, which is zeroed for the first entry of a page. */
void zoe_index_entry_write(const zoe_index_entry *previous, const zoe_index_entry *entry,
                           zoe_buffer *out);
/* `entry` holds the previous entry, and receives the next. `entry->directory` points into the
 * cursor's bytes. */
void zoe_index_entry_read(zoe_cursor *cursor, zoe_index_entry *entry);

#endif
