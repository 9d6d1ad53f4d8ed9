#include "tool/viewer/queries/tile.h"

#include "core/os/assert.h"
#include "tool/viewer/queries/timeline_items.h"

static constexpr size_t EXACT_CELLS = 5000;
static constexpr size_t MAX_CELLS = 40000;
static constexpr size_t MAX_EXACT_FRAMES = 30000;
/* The cost of decoding, in events. A view has two to five tiles. */
static constexpr uint64_t CHUNK_COST = 3000;
static constexpr uint64_t MAX_DEFAULT_COST = 1500000;
static constexpr uint64_t MAX_REFINED_COST = 80000000;

/* Stops counting once the cost is past `limit`. */
static uint64_t estimate_decode_cost(const zoe_tile *tile, uint64_t limit) {
    zoe_chunk_iterator iterator = {tile->model->capture, ZOE_ALL_STREAMS, tile->start_ns,
                                   tile->end_ns};
    zoe_chunk_entry entry;
    uint64_t cost = 0;
    while (cost <= limit && zoe_chunk_iterator_next(&iterator, &entry)) {
        if (zoe_chunk_iterator_has_spans(&iterator) || zoe_chunk_iterator_has_events(&iterator)) {
            cost += ZOE_MIN(entry.events, MAX_REFINED_COST) + CHUNK_COST;
        }
    }
    zoe_chunk_iterator_free(&iterator);
    return cost;
}

/* The range of a row's cells that may touch the tile. */
static void find_cells(const zoe_tile *tile, const zoe_depth_row *row, size_t *first, size_t *end) {
    *first = zoe_row_find_cell_after(row, tile->start_ns - row->max_cell_width_ns - 1);
    *end = zoe_row_find_cell_after(row, tile->end_ns - 1);
}

static void copy_row(zoe_tile *tile, const zoe_lod_grid *source, const zoe_depth_row *row) {
    bool has_durations = row->track.kind == ZOE_TRACK_THREAD || row->track.kind == ZOE_TRACK_GPU;
    size_t first, end;
    find_cells(tile, row, &first, &end);
    zoe_depth_row *copy =
        first < end ? zoe_lod_grid_get_row(&tile->grid, row->track, row->depth) : nullptr;
    for (size_t i = first; i < end; i++) {
        zoe_cell cell = row->cells.items[i];
        if (cell.end_ns < tile->start_ns ||
            (has_durations && cell.longest.duration_ns < tile->model->min_zone_ns)) {
            continue;
        }
        if (row->track.kind != ZOE_TRACK_PLOT && cell.longest.text) {
            zoe_slice text =
                zoe_slice_from_text(zoe_get_label(&source->texts, cell.longest.text), SIZE_MAX);
            cell.longest.text = zoe_lod_grid_store_text(&tile->grid, text);
        }
        zoe_lod_grid_add(&tile->grid, copy, &cell);
    }
}

static void add_frames(zoe_tile *tile, const zoe_depth_row *row) {
    size_t first, end;
    uint64_t count = 0;
    find_cells(tile, row, &first, &end);
    for (size_t i = first; i < end && count <= MAX_EXACT_FRAMES; i++) {
        count += row->cells.items[i].count;
    }
    if (count == end - first || count > MAX_EXACT_FRAMES) {
        tile->exact &= count <= MAX_EXACT_FRAMES;
        copy_row(tile, &tile->model->overview.zones, row);
        return;
    }
    zoe_frame_iterator iterator = {tile->model->capture, row->track.stream, row->track.id,
                                   .start_ns = tile->start_ns, .end_ns = tile->end_ns - 1};
    zoe_frame frame;
    while (zoe_frame_iterator_next(&iterator, &frame)) {
        zoe_lod_grid_add_frame(&tile->grid, row->track.stream, &frame);
    }
    zoe_frame_iterator_free(&iterator);
}

/* A plot's value applies until its next point, so the tile includes the last point before
 * start_ns. */
static void add_earlier_value(zoe_tile *tile, const zoe_depth_row *row) {
    size_t after = zoe_row_find_cell_after(row, tile->start_ns - 1);
    const zoe_depth_row *tile_row = zoe_lod_grid_find_row(&tile->grid, row->track, 0);
    if (after == 0 || (tile_row && zoe_row_find_cell_after(tile_row, tile->start_ns - 1) > 0)) {
        return;
    }
    zoe_cell cell = row->cells.items[after - 1];
    if (cell.end_ns < tile->start_ns) {
        cell.start_ns = cell.end_ns;
        cell.values.min = cell.values.max = cell.values.last;
    }
    zoe_lod_grid_add(&tile->grid, zoe_lod_grid_get_row(&tile->grid, row->track, 0), &cell);
}

/* Adds the zones that are open at the end of the stream. They are flagged unfinished unless the
 * program is still running. */
static void add_unfinished_zones(zoe_tile *tile, uint32_t index) {
    const zoe_view_model *model = tile->model;
    const zoe_capture_stream *stream = &model->capture->streams.items[index];
    bool running = model->live.connected && model->live.stream == stream->id && !stream->ended;
    for (size_t i = 0; stream->end_ns >= tile->start_ns && i < stream->threads.count; i++) {
        const zoe_capture_thread *thread = &stream->threads.items[i];
        zoe_track track = {ZOE_TRACK_THREAD, index, thread->thread};
        int64_t end_ns = thread->ended ? thread->end_ns : stream->end_ns;
        for (uint32_t depth = 0; end_ns >= tile->start_ns && depth < thread->open.count; depth++) {
            const zoe_open_zone *zone = &thread->open.items[depth];
            if (zone->start_ns < tile->end_ns) {
                zoe_timeline_item item = {zone->start_ns, ZOE_MAX(0, end_ns - zone->start_ns), -1,
                                          zone->site,
                                          running ? ZOE_CELL_AT_LEAST : ZOE_CELL_UNFINISHED};
                zoe_lod_grid_add_item(&tile->grid, zoe_lod_grid_get_row(&tile->grid, track, depth),
                                      item);
            }
        }
    }
}

bool zoe_tile_build(zoe_tile *tile, const zoe_view_model *model, unsigned level, int64_t index,
                    bool refine) {
    ZOE_ASSERT(level <= ZOE_MAX_LEVEL);
    const zoe_overview *overview = &model->overview;
    int64_t span_ns = (int64_t)1 << (level + ZOE_TILE_BITS);
    int64_t start_ns = model->capture->start_ns + index * span_ns;
    *tile = (zoe_tile){model, level, start_ns, start_ns + span_ns, {EXACT_CELLS, MAX_CELLS, level}};

    uint64_t cost = estimate_decode_cost(tile, MAX_REFINED_COST);
    tile->exact = tile->decoded = cost <= (refine ? MAX_REFINED_COST : MAX_DEFAULT_COST);
    tile->refinable = !tile->decoded && cost <= MAX_REFINED_COST && !model->is_export;
    if (tile->decoded) {
        zoe_tile_decode(tile);
    }
    for (size_t i = 0; i < overview->zones.rows.count; i++) {
        const zoe_depth_row *row = overview->zones.rows.items[i];
        if (row->track.kind == ZOE_TRACK_FRAMES) {
            add_frames(tile, row);
        } else if (!tile->decoded) {
            copy_row(tile, &overview->zones, row);
        }
    }
    for (size_t i = 0; i < overview->records.rows.count; i++) {
        const zoe_depth_row *row = overview->records.rows.items[i];
        if (!tile->decoded) {
            copy_row(tile, &overview->records, row);
        }
        if (row->track.kind == ZOE_TRACK_PLOT) {
            add_earlier_value(tile, row);
        }
    }
    for (uint32_t i = 0; i < model->capture->streams.count; i++) {
        add_unfinished_zones(tile, i);
        if (tile->decoded && model->capture->streams.items[i].record_types & ZOE_DETAIL_RECORDS) {
            zoe_tile_add_boundary_styles(tile, i);
        }
    }
    tile->exact &= !tile->grid.binned;
    return !tile->grid.failed && !tile->styles.failed && !overview->failed;
}

void zoe_tile_free(zoe_tile *tile) {
    zoe_lod_grid_free(&tile->grid);
    zoe_styles_free(&tile->styles);
}

bool zoe_query_tile(const zoe_view_model *model, zoe_request *request, zoe_json *json) {
    unsigned level = (unsigned)zoe_request_get_number(request, "level", 0, ZOE_MAX_LEVEL, 0);
    int64_t last_index = ZOE_MAX_TIME_NS >> (level + ZOE_TILE_BITS);
    int64_t index = zoe_request_get_number(request, "index", 0, last_index, 0);
    bool refine = zoe_request_get_number(request, "refine", 0, 1, 0);
    zoe_tile tile;
    bool written =
        zoe_tile_build(&tile, model, level, index, refine) && zoe_tile_write(&tile, json);
    zoe_tile_free(&tile);
    return written;
}
