#include "tool/viewer/queries/lod_grid.h"

#include <string.h>

static constexpr size_t MAX_ROWS = 32768;
static constexpr unsigned MAX_SHIFT = 60;
static constexpr size_t MAX_LABEL_BYTES = 200;
static constexpr size_t MAX_TEXT_BYTES = (size_t)4 << 20;

const zoe_depth_row *zoe_lod_grid_find_row(const zoe_lod_grid *grid, zoe_track track,
                                           uint32_t depth) {
    return depth < ZOE_MAX_TRACK_DEPTH
               ? zoe_map_get_pointer(&grid->rows_by_key, zoe_make_track_key(track, depth))
               : nullptr;
}

zoe_depth_row *zoe_lod_grid_get_row(zoe_lod_grid *grid, zoe_track track, uint32_t depth) {
    zoe_depth_row *row = (zoe_depth_row *)zoe_lod_grid_find_row(grid, track, depth);
    if (row || depth >= ZOE_MAX_TRACK_DEPTH || grid->rows.count >= MAX_ROWS) {
        return row;
    }
    row = calloc(1, sizeof *row);
    if (!row || !zoe_array_push(&grid->rows, row)) {
        free(row);
        grid->failed = true;
        return nullptr;
    }
    *row = (zoe_depth_row){.track = track, .depth = depth};
    grid->failed |= !zoe_map_put_pointer(&grid->rows_by_key, zoe_make_track_key(track, depth), row);
    return row;
}

size_t zoe_row_find_cell_after(const zoe_depth_row *row, int64_t time_ns) {
    size_t count = row->cells.count;
    if (count == 0 || row->cells.items[count - 1].start_ns <= time_ns) {
        return count;
    }
    size_t index = 0;
    ZOE_BISECT(index, count, row->cells.items[index].start_ns <= time_ns);
    return index;
}

static bool is_narrow(const zoe_lod_grid *grid, const zoe_cell *cell) {
    return cell->count != 1 || (cell->end_ns - cell->start_ns) >> grid->shift < 2;
}

static bool is_same_bin(const zoe_lod_grid *grid, const zoe_cell *a, const zoe_cell *b) {
    return grid->binned && a->start_ns >> grid->shift == b->start_ns >> grid->shift &&
           is_narrow(grid, a) && is_narrow(grid, b);
}

/* The longer item wins, or of two messages the more severe. An untimed start-up frame always
 * loses. */
static bool is_higher_priority(const zoe_timeline_item *a, const zoe_timeline_item *b) {
    if ((a->flags ^ b->flags) & ZOE_CELL_UNTIMED) {
        return b->flags & ZOE_CELL_UNTIMED;
    }
    return a->duration_ns != b->duration_ns ? a->duration_ns > b->duration_ns : a->flags > b->flags;
}

static void merge_cell(zoe_depth_row *row, zoe_cell *target, const zoe_cell *cell) {
    if (row->track.kind == ZOE_TRACK_PLOT) {
        target->values.min = ZOE_MIN(target->values.min, cell->values.min);
        target->values.max = ZOE_MAX(target->values.max, cell->values.max);
        target->values.last =
            cell->end_ns >= target->end_ns ? cell->values.last : target->values.last;
    } else if (is_higher_priority(&cell->longest, &target->longest)) {
        target->longest = cell->longest;
    }
    target->start_ns = ZOE_MIN(target->start_ns, cell->start_ns);
    target->end_ns = ZOE_MAX(target->end_ns, cell->end_ns);
    target->count = target->count && cell->count ? target->count + cell->count : 0;
    row->max_cell_width_ns = ZOE_MAX(row->max_cell_width_ns, target->end_ns - target->start_ns);
}

static void rebin_row(zoe_lod_grid *grid, zoe_depth_row *row) {
    size_t retained_count = 0;
    for (size_t i = 0; i < row->cells.count; i++) {
        if (retained_count > 0 &&
            is_same_bin(grid, &row->cells.items[retained_count - 1], &row->cells.items[i])) {
            merge_cell(row, &row->cells.items[retained_count - 1], &row->cells.items[i]);
        } else {
            row->cells.items[retained_count++] = row->cells.items[i];
        }
    }
    grid->cell_count -= row->cells.count - retained_count;
    row->cells.count = retained_count;
    /* Rows peak at different times, so retaining their capacity would exceed the memory bound. */
    zoe_cell *smaller =
        retained_count < row->cells.capacity / 4
            ? zoe_reallocate(row->cells.items, (retained_count + 1) * sizeof *smaller)
            : nullptr;
    if (smaller) {
        row->cells.items = smaller;
        row->cells.capacity = retained_count + 1;
    }
}

static void enforce_cell_limit(zoe_lod_grid *grid) {
    /* Each row needs a few cells, however wide the bins. */
    size_t limit = grid->limit + 2 * grid->rows.count;
    if (grid->cell_count <= (grid->binned ? limit : grid->exact_limit)) {
        return;
    }
    do {
        grid->shift += grid->binned && grid->shift < MAX_SHIFT;
        grid->binned = true;
        for (size_t i = 0; i < grid->rows.count; i++) {
            rebin_row(grid, grid->rows.items[i]);
        }
    } while (grid->cell_count > limit - grid->limit / 4 && grid->shift < MAX_SHIFT);
}

void zoe_lod_grid_add(zoe_lod_grid *grid, zoe_depth_row *row, const zoe_cell *cell) {
    if (!row) {
        return;
    }
    size_t index = zoe_row_find_cell_after(row, cell->start_ns);
    if (index > 0 && is_same_bin(grid, &row->cells.items[index - 1], cell)) {
        merge_cell(row, &row->cells.items[index - 1], cell);
    } else if (index < row->cells.count && is_same_bin(grid, &row->cells.items[index], cell)) {
        merge_cell(row, &row->cells.items[index], cell);
    } else if (zoe_array_reserve(&row->cells, row->cells.count + 1)) {
        zoe_cell *slot = &row->cells.items[index];
        memmove(slot + 1, slot, (row->cells.count++ - index) * sizeof *slot);
        *slot = *cell;
        row->max_cell_width_ns = ZOE_MAX(row->max_cell_width_ns, cell->end_ns - cell->start_ns);
        grid->cell_count++;
        enforce_cell_limit(grid);
    } else {
        grid->failed = true;
    }
}

void zoe_lod_grid_add_item(zoe_lod_grid *grid, zoe_depth_row *row, zoe_timeline_item item) {
    zoe_cell cell = {item.start_ns, item.start_ns + item.duration_ns, 1, {item}};
    zoe_lod_grid_add(grid, row, &cell);
}

/* The fast path for dense rows: merges `zone` into the last cell if only end_ns and count
 * change. */
static bool try_extend_last_cell(const zoe_lod_grid *grid, zoe_depth_row *row,
                                 const zoe_zone *zone) {
    if (row->cells.count == 0) {
        return false;
    }
    zoe_cell *last = &row->cells.items[row->cells.count - 1];
    if (last->count < 2 || zone->end_ns - zone->start_ns > last->longest.duration_ns ||
        zone->start_ns < last->end_ns || (zone->start_ns ^ last->start_ns) >> grid->shift != 0) {
        return false;
    }
    last->end_ns = zone->end_ns;
    last->count++;
    return true;
}

void zoe_lod_grid_add_zones(zoe_lod_grid *grid, zoe_track track, const zoe_zone *zones,
                            size_t count, int64_t start_ns, int64_t end_ns, int64_t min_ns) {
    zoe_depth_row *rows[ZOE_MAX_TRACK_DEPTH];
    uint32_t depth_count = 0;
    for (const zoe_zone *zone = zones; zone != zones + count && zone->start_ns < end_ns; zone++) {
        int64_t duration_ns = zone->end_ns - zone->start_ns;
        if (zone->end_ns < start_ns || duration_ns < min_ns || zone->depth >= ZOE_MAX_TRACK_DEPTH) {
            continue;
        }
        for (; depth_count <= zone->depth; depth_count++) {
            rows[depth_count] = zoe_lod_grid_get_row(grid, track, depth_count);
        }
        zoe_depth_row *row = rows[zone->depth];
        if (row && !try_extend_last_cell(grid, row, zone)) {
            zoe_lod_grid_add_item(grid, row,
                                  (zoe_timeline_item){zone->start_ns, duration_ns,
                                                      ZOE_MAX(0, duration_ns - zone->children_ns),
                                                      zone->site});
        }
    }
}

uint32_t zoe_store_label(zoe_buffer *labels, zoe_slice text) {
    size_t offset = labels->count;
    zoe_put_bytes(labels, zoe_truncate_utf8(text, MAX_LABEL_BYTES));
    zoe_put_bytes(labels, zoe_slice_from_text("", 1));
    return labels->failed ? 0 : (uint32_t)offset + 1;
}

const char *zoe_get_label(const zoe_buffer *labels, uint32_t id) {
    return id ? (const char *)labels->items + id - 1 : "";
}

uint32_t zoe_lod_grid_store_text(zoe_lod_grid *grid, zoe_slice text) {
    return text.size && grid->texts.count <= MAX_TEXT_BYTES ? zoe_store_label(&grid->texts, text)
                                                            : 0;
}

void zoe_lod_grid_free(zoe_lod_grid *grid) {
    for (size_t i = 0; i < grid->rows.count; i++) {
        zoe_array_free(&grid->rows.items[i]->cells);
        free(grid->rows.items[i]);
    }
    zoe_array_free(&grid->rows);
    zoe_map_free(&grid->rows_by_key);
    zoe_array_free(&grid->texts);
}
