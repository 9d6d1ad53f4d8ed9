/* The data for coarse tiles and the frame strip, in memory that does not grow with the capture.
 * Zones and frames come from the index only. Threads may read an overview concurrently while none
 * updates it. */
#ifndef ZOE_TOOL_VIEWER_QUERIES_OVERVIEW_H
#define ZOE_TOOL_VIEWER_QUERIES_OVERVIEW_H

#include "core/statistics/histogram.h"
#include "tool/viewer/queries/lod_grid.h"
#include "tool/viewer/queries/styles.h"

/* One set of frames. */
typedef struct zoe_frame_series {
    zoe_track track;
    zoe_histogram times;
    int64_t median_ns;
    zoe_frame last;
    /* The slowest of each group of frames whose numbers differ only in the low `shift` bits. */
    ZOE_ARRAY(zoe_frame) slowest;
    unsigned shift;
} zoe_frame_series;

/* The resume position of a pass over one stream's chunks. */
typedef struct zoe_stream_position {
    uint64_t sequence;
    int64_t time_ns;
} zoe_stream_position;

typedef struct zoe_overview_stream {
    zoe_stream_position runs, records;
    uint64_t events_in_runs, events_in_records; /* the stream's event count after each pass */
} zoe_overview_stream;

typedef struct zoe_overview {
    zoe_lod_grid zones; /* and frames */
    zoe_lod_grid records;
    zoe_styles styles; /* from the runs in which their zones neither begin nor end */
    ZOE_ARRAY(zoe_frame_series) series;
    ZOE_ARRAY(zoe_overview_stream) streams;
    bool has_all_records;
    bool failed;
    zoe_chunk_loader loader;
} zoe_overview;

void zoe_overview_init(zoe_overview *overview);
void zoe_overview_free(zoe_overview *overview);

/* Reads the index entries that were added since the last call. */
void zoe_overview_read_index(zoe_overview *overview, const zoe_capture *capture);
/* Reads plots, messages, GPU spans and styles from the chunks, until all are read or
 * zoe_os_get_time_ns passes `deadline_ns`. The next call resumes there. */
void zoe_overview_read_records(zoe_overview *overview, const zoe_capture *capture,
                               int64_t deadline_ns);

/* Returns nullptr if `track` has no frames. */
const zoe_frame_series *zoe_overview_find_series(const zoe_overview *overview, zoe_track track);

/* The frame time above which a frame is slow. `budget_ns` is the --budget option, or 0. */
int64_t zoe_series_get_slow_threshold_ns(const zoe_frame_series *series, int64_t budget_ns);
#define ZOE_DEFAULT_BUDGET_NS INT64_C(16666667)

/* The time by which frames are ranked. */
static inline int64_t zoe_frame_get_rank_ns(const zoe_frame *frame) {
    return zoe_frame_is_timed(frame) ? zoe_frame_get_time_ns(frame) : -1;
}

#endif
