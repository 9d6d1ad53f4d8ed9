/* Converts frames, records and the index's runs to the cells of a zoe_lod_grid. */
#ifndef ZOE_TOOL_VIEWER_QUERIES_TIMELINE_ITEMS_H
#define ZOE_TOOL_VIEWER_QUERIES_TIMELINE_ITEMS_H

#include "tool/analysis/scan/scan.h"
#include "tool/viewer/queries/lod_grid.h"

/* The record types that are drawn on a track. */
#define ZOE_DRAWN_RECORDS                                                       \
    (ZOE_RECORD_BIT(ZOE_RECORD_MESSAGE) | ZOE_RECORD_BIT(ZOE_RECORD_PLOT_INT) | \
     ZOE_RECORD_BIT(ZOE_RECORD_PLOT_DOUBLE) | ZOE_RECORD_BIT(ZOE_RECORD_GPU_SPAN))

/* False for a record that is not drawn. It does not store the record's text. */
bool zoe_cell_from_record(uint32_t stream, const zoe_record *record, zoe_track *track,
                          uint32_t *depth, zoe_cell *cell);
/* Adds a cell from zoe_cell_from_record, and stores the record's `text`. */
void zoe_lod_grid_add_record(zoe_lod_grid *grid, zoe_track track, uint32_t depth, zoe_cell *cell,
                             zoe_slice text);

void zoe_lod_grid_add_frame(zoe_lod_grid *grid, uint32_t stream, const zoe_frame *frame);

/* Approximates `run` from the index, without decoding: its time range and its long zones. */
void zoe_lod_grid_add_run(zoe_lod_grid *grid, uint32_t stream, const zoe_directory *directory,
                          const zoe_run *run);

#endif
