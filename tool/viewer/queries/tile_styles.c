/* Finds the styles of zones that cross a tile's boundary, whose records may be anywhere in the
 * zone. The chunks at each zone's start and end are searched, and the overview has the styles
 * between. */
#include "tool/viewer/queries/tile.h"

typedef struct boundary_search {
    zoe_tile *tile;
    uint32_t stream;
    zoe_map zones;
    ZOE_ARRAY(int64_t) times; /* the start and end times of `zones` */
} boundary_search;

static void add_if_on_boundary(boundary_search *self, const zoe_depth_row *row,
                               const zoe_timeline_item *item) {
    zoe_tile *tile = self->tile;
    int64_t end_ns = item->start_ns + item->duration_ns;
    if (item->start_ns > tile->start_ns && end_ns < tile->end_ns) {
        return;
    }
    uint64_t key = zoe_make_zone_key(self->stream, row->track.id, row->depth, item->start_ns);
    zoe_styles_copy(&tile->styles, key, &tile->model->overview.styles);
    tile->styles.failed |= !zoe_map_put(&self->zones, key, 1) ||
                           !zoe_array_push(&self->times, item->start_ns) ||
                           !zoe_array_push(&self->times, end_ns);
}

static void add_style(void *context, uint64_t key, const zoe_run *, const zoe_record *record) {
    zoe_styles_add(context, key, record);
}

static void search_boundary_chunks(boundary_search *self, zoe_chunk_loader *loader) {
    zoe_detail_search search = {&self->zones, add_style, &self->tile->styles};
    uint64_t next_sequence = 0;
    int64_t searched_ns = -1;
    zoe_array_sort(&self->times, zoe_compare_int64);
    for (size_t i = 0; i < self->times.count; i++) {
        int64_t time_ns = self->times.items[i];
        zoe_chunk_iterator iterator = {self->tile->model->capture, self->stream, time_ns,
                                       time_ns + 1};
        bool is_new = time_ns >= searched_ns;
        for (zoe_chunk_entry entry; is_new && zoe_chunk_iterator_next(&iterator, &entry);) {
            if (entry.sequence >= next_sequence && entry.start_ns <= iterator.end_ns) {
                next_sequence = entry.sequence + 1;
                searched_ns = ZOE_MAX(searched_ns, entry.end_ns);
                zoe_search_details(&search, &iterator, &entry, loader);
            }
        }
        zoe_chunk_iterator_free(&iterator);
    }
}

void zoe_tile_add_boundary_styles(zoe_tile *tile, uint32_t stream) {
    boundary_search self = {tile, stream};
    for (size_t i = 0; i < tile->grid.rows.count; i++) {
        const zoe_depth_row *row = tile->grid.rows.items[i];
        bool is_thread = row->track.kind == ZOE_TRACK_THREAD && row->track.stream == stream;
        for (size_t k = 0; is_thread && k < row->cells.count; k++) {
            if (row->cells.items[k].count == 1) {
                add_if_on_boundary(&self, row, &row->cells.items[k].longest);
            }
        }
    }
    zoe_chunk_loader loader = {0};
    search_boundary_chunks(&self, &loader);
    zoe_capture_cache_loader(tile->model->capture, &loader);
    zoe_map_free(&self.zones);
    zoe_array_free(&self.times);
}
