/* A level-of-detail grid: any number of zones in a bounded number of cells.
 *
 * At first each zone has its own cell. Above a limit, time is divided into bins, and the narrow
 * cells that start in one bin are merged, retaining the longest item. The bin width doubles
 * whenever the limit is exceeded again. Threads may read a grid concurrently while none adds to
 * it. */
#ifndef ZOE_TOOL_VIEWER_QUERIES_LOD_GRID_H
#define ZOE_TOOL_VIEWER_QUERIES_LOD_GRID_H

#include "core/base/map.h"
#include "tool/viewer/queries/track.h"

/* The page's Flag has the same values. */
enum {
    ZOE_CELL_UNFINISHED = 1,
    ZOE_CELL_UNCERTAIN = 2,
    ZOE_CELL_SPIKE = 4,
    ZOE_CELL_SLOW = 8,
    ZOE_CELL_AT_LEAST = 16, /* the duration is a lower bound */
    ZOE_CELL_UNTIMED = 32,
    ZOE_CELL_CATEGORY_SHIFT = 6, /* a frame's verdict, or a message's level */
};

/* One zone, span, frame or message. */
typedef struct zoe_timeline_item {
    int64_t start_ns;
    int64_t duration_ns;
    int64_t self_ns; /* -1 if it is not known */
    uint32_t site;
    uint32_t flags;
    uint64_t frame; /* 1 + its frame's number, or 0 */
    int64_t submit_ns;
    uint32_t submit_thread; /* the system's id */
    uint32_t error_ns;
    uint32_t text; /* from zoe_lod_grid_store_text */
} zoe_timeline_item;

typedef struct zoe_cell {
    int64_t start_ns;
    int64_t end_ns;
    uint64_t count; /* 0 for an unknown number of items */
    union {
        zoe_timeline_item longest;
        struct {
            double min, max, last;
        } values; /* on a plot */
    };
} zoe_cell;

typedef struct zoe_depth_row {
    zoe_track track;
    uint32_t depth;
    int64_t max_cell_width_ns;
    ZOE_ARRAY(zoe_cell) cells; /* by start */
} zoe_depth_row;

/* Set the first members, and zero the rest. Failure is sticky. */
typedef struct zoe_lod_grid {
    size_t exact_limit; /* above this cell count, binning begins, with bins of 2^shift ns */
    size_t limit;       /* above this cell count, the bin width doubles */
    unsigned shift;

    bool binned;
    bool failed;
    size_t cell_count;
    ZOE_ARRAY(zoe_depth_row *) rows;
    zoe_map rows_by_key;
    zoe_buffer texts;
} zoe_lod_grid;

/* Finds or creates a row. Returns nullptr above the limit on depth or row count; the add functions
 * accept that. */
zoe_depth_row *zoe_lod_grid_get_row(zoe_lod_grid *grid, zoe_track track, uint32_t depth);
/* Returns nullptr if the row does not exist. */
const zoe_depth_row *zoe_lod_grid_find_row(const zoe_lod_grid *grid, zoe_track track,
                                           uint32_t depth);

/* Cells may be added in any order; ascending start_ns is the fastest. */
void zoe_lod_grid_add(zoe_lod_grid *grid, zoe_depth_row *row, const zoe_cell *cell);
void zoe_lod_grid_add_item(zoe_lod_grid *grid, zoe_depth_row *row, zoe_timeline_item item);
/* Adds the finished zones of one run that overlap [start_ns, end_ns) and last at least `min_ns`. */
void zoe_lod_grid_add_zones(zoe_lod_grid *grid, zoe_track track, const zoe_zone *zones,
                            size_t count, int64_t start_ns, int64_t end_ns, int64_t min_ns);

/* Appends up to 200 bytes of `text` to `labels`, and returns its id, or 0 if allocation fails. The
 * id 0 reads as "". */
uint32_t zoe_store_label(zoe_buffer *labels, zoe_slice text);
const char *zoe_get_label(const zoe_buffer *labels, uint32_t id);
/* Stores a label in `grid->texts`. Returns 0 if `text` is empty or that storage is full. */
uint32_t zoe_lod_grid_store_text(zoe_lod_grid *grid, zoe_slice text);

/* The index of the first cell that starts after `time_ns`. */
size_t zoe_row_find_cell_after(const zoe_depth_row *row, int64_t time_ns);

void zoe_lod_grid_free(zoe_lod_grid *grid);

#endif
