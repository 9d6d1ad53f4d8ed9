#include "tool/viewer/queries/timeline_items.h"

#include "tool/capture/details.h"

#include <math.h>
#include <string.h>
#include <zoe/zoe.h>

static zoe_timeline_item make_span_item(const zoe_record *record) {
    uint64_t flags = record->fields[ZOE_SPAN_FLAGS];
    bool matched = !(flags & ZOE_SPAN_UNMATCHED);
    int64_t duration_ns = zoe_get_field_ns(record, ZOE_SPAN_DURATION_NS);
    return (zoe_timeline_item){
        .start_ns = zoe_get_field_ns(record, ZOE_SPAN_START_NS),
        .duration_ns = duration_ns,
        .self_ns = ZOE_MAX(0, duration_ns - zoe_get_field_ns(record, ZOE_SPAN_CHILDREN_NS)),
        .site = (uint32_t)record->fields[ZOE_SPAN_SITE],
        .flags = flags & (ZOE_SPAN_REANCHORED | ZOE_SPAN_DISJOINT | ZOE_SPAN_UNMATCHED)
                     ? ZOE_CELL_UNCERTAIN
                     : 0,
        .frame = matched ? record->fields[ZOE_SPAN_FRAME] + 1 : 0,
        .submit_ns = matched ? zoe_get_field_ns(record, ZOE_SPAN_SUBMIT_NS) : 0,
        .submit_thread = (uint32_t)record->fields[ZOE_SPAN_SUBMIT_THREAD],
        .error_ns = (uint32_t)ZOE_MIN(record->fields[ZOE_SPAN_ERROR_NS], UINT32_MAX),
    };
}

bool zoe_cell_from_record(uint32_t stream, const zoe_record *record, zoe_track *track,
                          uint32_t *depth, zoe_cell *cell) {
    *depth = 0;
    *cell = (zoe_cell){record->time_ns, record->time_ns, 1};
    if (record->type == ZOE_RECORD_GPU_SPAN) {
        *track = (zoe_track){ZOE_TRACK_GPU, stream, (uint32_t)record->fields[ZOE_SPAN_TRACK]};
        *depth = (uint32_t)ZOE_MIN(record->fields[ZOE_SPAN_DEPTH], ZOE_MAX_TRACK_DEPTH);
        cell->longest = make_span_item(record);
        cell->start_ns = cell->longest.start_ns;
        cell->end_ns = cell->start_ns + cell->longest.duration_ns;
        return true;
    }
    if (record->type == ZOE_RECORD_MESSAGE) {
        uint32_t level = (uint32_t)ZOE_MIN(record->fields[0], ZOE_LEVEL_ERROR);
        *track = (zoe_track){ZOE_TRACK_MESSAGES, stream, 0};
        cell->longest =
            (zoe_timeline_item){record->time_ns, .flags = level << ZOE_CELL_CATEGORY_SHIFT};
        return true;
    }
    double value = (double)(int64_t)record->fields[ZOE_PLOT_VALUE];
    if (record->type == ZOE_RECORD_PLOT_DOUBLE) {
        memcpy(&value, &record->fields[ZOE_PLOT_VALUE], sizeof value);
    }
    *track = (zoe_track){ZOE_TRACK_PLOT, stream, (uint32_t)record->fields[ZOE_PLOT_ID]};
    cell->values.min = cell->values.max = cell->values.last = value;
    return (record->type == ZOE_RECORD_PLOT_INT || record->type == ZOE_RECORD_PLOT_DOUBLE) &&
           isfinite(value);
}

void zoe_lod_grid_add_record(zoe_lod_grid *grid, zoe_track track, uint32_t depth, zoe_cell *cell,
                             zoe_slice text) {
    if (track.kind != ZOE_TRACK_PLOT) {
        cell->longest.text = zoe_lod_grid_store_text(grid, text);
    }
    zoe_lod_grid_add(grid, zoe_lod_grid_get_row(grid, track, depth), cell);
}

void zoe_lod_grid_add_frame(zoe_lod_grid *grid, uint32_t stream, const zoe_frame *frame) {
    zoe_depth_row *row =
        zoe_lod_grid_get_row(grid, (zoe_track){ZOE_TRACK_FRAMES, stream, frame->set}, 0);
    uint32_t flags = zoe_frame_is_timed(frame) ? 0 : ZOE_CELL_UNTIMED;
    zoe_lod_grid_add_item(
        grid, row,
        (zoe_timeline_item){frame->start_ns, zoe_frame_get_time_ns(frame), -1,
                            .flags = flags | frame->verdict << ZOE_CELL_CATEGORY_SHIFT,
                            .frame = frame->number + 1});
}

void zoe_lod_grid_add_run(zoe_lod_grid *grid, uint32_t stream, const zoe_directory *directory,
                          const zoe_run *run) {
    zoe_track track = {ZOE_TRACK_THREAD, stream, run->thread};
    int64_t length_ns = run->end_ns - run->start_ns;
    const zoe_zone *zone = &run->longest;
    zoe_timeline_item longest = {zone->start_ns, zone->end_ns - zone->start_ns, -1, zone->site};
    uint32_t depth_count = ZOE_MAX(run->before_count, run->after_count);
    depth_count =
        ZOE_MIN(ZOE_MAX(depth_count, zone->site ? zone->depth + 1 : 0), ZOE_MAX_TRACK_DEPTH);

    for (uint32_t depth = zoe_run_get_min_depth(directory, run); depth < depth_count; depth++) {
        zoe_depth_row *row = zoe_lod_grid_get_row(grid, track, depth);
        zoe_cell busy = {run->start_ns, run->end_ns, 0, {{run->start_ns}}};
        bool is_longest = zone->site && zone->depth == depth;
        const zoe_open_zone *open_zone =
            depth < run->before_count ? &directory->open.items[run->before_first + depth] : nullptr;
        /* The index stores the end time of the longest zone only. For another zone, the run's start
         * is a close lower bound if the zone is longer than the run. */
        if (open_zone && !(is_longest && open_zone->start_ns == zone->start_ns) &&
            run->start_ns - open_zone->start_ns > length_ns) {
            zoe_lod_grid_add_item(grid, row,
                                  (zoe_timeline_item){open_zone->start_ns,
                                                      run->start_ns - open_zone->start_ns, -1,
                                                      open_zone->site, ZOE_CELL_AT_LEAST});
        }
        if (is_longest && longest.duration_ns > length_ns) {
            zoe_lod_grid_add_item(grid, row, longest);
        } else if (is_longest) {
            busy.longest = longest;
            busy.start_ns = ZOE_MIN(busy.start_ns, longest.start_ns);
        }
        if (run->begun > 0) {
            zoe_lod_grid_add(grid, row, &busy);
        }
    }
}
