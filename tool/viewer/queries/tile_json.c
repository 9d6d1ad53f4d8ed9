/* Writes a tile as JSON: a cell with one item becomes a zone, and merged cells become bars. */
#include <zoe/zoe.h>

#include "core/format/job_records.h"
#include "core/os/clock.h"
#include "tool/capture/frame_sets.h"
#include "tool/viewer/queries/tile.h"

/* A spike is longer than this many times the 90th percentile of its row. */
static constexpr int SPIKE_FACTOR = 3;
static constexpr size_t MIN_NEIGHBOURS = 8;
static constexpr int64_t MIN_SPIKE_NS = ZOE_NS_PER_MS;
/* GPU results and frame ends arrive within this time. */
static constexpr int64_t MAX_RESULT_LATENCY_NS = 3 * ZOE_NS_PER_S;

typedef struct tile_writer {
    const zoe_tile *tile;
    const zoe_capture *capture;
    zoe_json *json;
    ZOE_ARRAY(uint64_t) sites; /* stream and id, in the order of their numbers */
    zoe_map site_numbers;
    ZOE_ARRAY(int64_t) durations;
    zoe_map candidates; /* by site: how many of the row's cells are long enough to be spikes */
    int64_t spike_threshold_ns; /* in the current row */
    zoe_span_frame_finder span_frames;
    bool failed;
} tile_writer;

static void write_site_number(tile_writer *self, const zoe_depth_row *row, uint32_t site) {
    uint64_t key = site ? (uint64_t)row->track.stream << 32 | site : 0;
    if (!zoe_map_get(&self->site_numbers, key)) {
        self->failed |= !zoe_array_push(&self->sites, key) ||
                        !zoe_map_put(&self->site_numbers, key, self->sites.count);
    }
    zoe_json_write_uint(self->json, nullptr, zoe_map_get(&self->site_numbers, key) - 1);
}

/* Sets spike_threshold_ns and `candidates` for `row`. */
static void compute_spike_threshold(tile_writer *self, const zoe_depth_row *row) {
    const zoe_view_model *model = self->tile->model;
    const zoe_frame_series *series = zoe_overview_find_series(&model->overview, row->track);
    self->spike_threshold_ns =
        series ? zoe_series_get_slow_threshold_ns(series, model->budget_ns) : INT64_MAX;
    self->durations.count = 0;
    zoe_map_clear(&self->candidates);
    bool may_have_spike = false;
    for (size_t i = 0; !series && i < row->cells.count; i++) {
        const zoe_timeline_item *item = &row->cells.items[i].longest;
        self->failed |= item->site && !zoe_array_push(&self->durations, item->duration_ns);
        may_have_spike |= item->duration_ns > MIN_SPIKE_NS;
    }
    if (!may_have_spike || self->durations.count < MIN_NEIGHBOURS) {
        return;
    }
    zoe_array_sort(&self->durations, zoe_compare_int64);
    int64_t p90_ns = self->durations.items[(self->durations.count - 1) * 9 / 10];
    self->spike_threshold_ns = ZOE_MAX(MIN_SPIKE_NS, p90_ns * SPIKE_FACTOR);
    for (size_t i = 0; i < row->cells.count; i++) {
        const zoe_timeline_item *item = &row->cells.items[i].longest;
        if (item->duration_ns > self->spike_threshold_ns / 2) {
            uint64_t count = zoe_map_get(&self->candidates, item->site);
            self->failed |= !zoe_map_put(&self->candidates, item->site, count + 1);
        }
    }
}

/* If the stream has frames, a spike must exceed the slow threshold, or fill a third of a slow
 * frame. */
static bool is_slow_frame_cause(const zoe_view_model *model, uint32_t stream,
                                const zoe_timeline_item *item) {
    zoe_track track = {ZOE_TRACK_FRAMES, stream, model->capture->streams.items[stream].main_set};
    const zoe_frame_series *series = zoe_overview_find_series(&model->overview, track);
    const zoe_depth_row *frames = zoe_lod_grid_find_row(&model->overview.zones, track, 0);
    int64_t slow_ns = series ? zoe_series_get_slow_threshold_ns(series, model->budget_ns) : 0;
    if (!frames || item->duration_ns > slow_ns) {
        return true;
    }
    size_t after = zoe_row_find_cell_after(frames, item->start_ns + item->duration_ns / 2);
    const zoe_timeline_item *frame = after ? &frames->cells.items[after - 1].longest : nullptr;
    return frame && frame->duration_ns > slow_ns && item->duration_ns > frame->duration_ns / 3 &&
           item->start_ns < frame->start_ns + frame->duration_ns &&
           item->start_ns + item->duration_ns > frame->start_ns;
}

/* ZOE_CELL_SLOW, ZOE_CELL_SPIKE or 0. A site that is often this long is not a spike. */
static uint32_t get_outlier_flag(const tile_writer *self, const zoe_depth_row *row,
                                 const zoe_timeline_item *item) {
    if (item->duration_ns <= self->spike_threshold_ns || item->flags & ZOE_CELL_UNTIMED) {
        return 0;
    }
    if (row->track.kind == ZOE_TRACK_FRAMES) {
        return ZOE_CELL_SLOW;
    }
    const zoe_dictionary *dictionary = &self->capture->streams.items[row->track.stream].dictionary;
    bool rare = zoe_map_get(&self->candidates, item->site) <= 1 + row->cells.count / 50;
    return rare && is_slow_frame_cause(self->tile->model, row->track.stream, item) &&
                   zoe_dictionary_get_site(dictionary, item->site).wait != ZOE_WAIT_PACING
               ? ZOE_CELL_SPIKE
               : 0;
}

static void write_submit(tile_writer *self, const zoe_depth_row *row,
                         const zoe_timeline_item *item) {
    const zoe_capture_stream *stream = &self->capture->streams.items[row->track.stream];
    zoe_json_write_int(self->json, "submit", item->submit_ns - self->capture->start_ns);
    /* Thread ids are reused, so take the latest thread that had started by submit_ns. */
    for (size_t i = stream->threads.count; i-- > 0;) {
        const zoe_capture_thread *thread = &stream->threads.items[i];
        if (thread->os_thread == item->submit_thread && thread->start_ns <= item->submit_ns) {
            zoe_track track = {ZOE_TRACK_THREAD, row->track.stream, thread->thread};
            zoe_json_write_track(self->json, "submitter", track);
            return;
        }
    }
}

static void write_item(tile_writer *self, const zoe_depth_row *row, const zoe_timeline_item *item) {
    const zoe_tile *tile = self->tile;
    zoe_json *json = self->json;
    uint64_t key = zoe_make_zone_key(row->track.stream, row->track.id, row->depth, item->start_ns);
    const zoe_zone_style *found_style =
        row->track.kind == ZOE_TRACK_THREAD ? zoe_styles_find(&tile->styles, key) : nullptr;
    zoe_zone_style style = found_style ? *found_style : (zoe_zone_style){0};
    const char *text = found_style ? zoe_get_label(&tile->styles.texts, style.text)
                                   : zoe_get_label(&tile->grid.texts, item->text);
    zoe_json_begin_array(json, nullptr);
    zoe_json_write_int(json, nullptr, item->start_ns - tile->start_ns);
    zoe_json_write_int(json, nullptr, item->duration_ns);
    write_site_number(self, row, item->site);
    zoe_json_write_int(json, nullptr, item->self_ns);
    zoe_json_write_uint(json, nullptr, item->flags | get_outlier_flag(self, row, item));
    if (*text || found_style || item->frame || item->error_ns) {
        zoe_json_begin_object(json, nullptr);
        if (*text) {
            zoe_json_write_string(json, "text", text);
        }
        if (style.color) {
            zoe_json_write_uint(json, "color", style.color);
        }
        if (style.slice_flags) {
            zoe_json_begin_object(json, "slice");
            zoe_json_write_bool(json, "suspended", style.slice_flags & ZOE_SLICE_SUSPENDED);
            zoe_json_write_bool(json, "resumed", style.slice_flags & ZOE_SLICE_RESUMED);
            zoe_json_write_int(json, "earlier", style.earlier_ns);
            zoe_json_write_int(json, "waited", style.waited_ns);
            zoe_json_end_object(json);
        }
        uint64_t frame = item->frame - 1;
        if (item->frame && (row->track.kind != ZOE_TRACK_GPU ||
                            zoe_find_span_frame(&self->span_frames, self->capture,
                                                row->track.stream, item->submit_ns, &frame))) {
            zoe_json_write_uint(json, "frame", frame);
        }
        if (item->frame && row->track.kind == ZOE_TRACK_GPU) {
            write_submit(self, row, item);
        }
        if (item->error_ns) {
            zoe_json_write_uint(json, "error", item->error_ns);
        }
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

/* Whether a bar's longest item is also written as a separate zone. */
static bool is_highlighted(const tile_writer *self, const zoe_depth_row *row,
                           const zoe_timeline_item *item) {
    bool is_severe = row->track.kind == ZOE_TRACK_MESSAGES &&
                     item->flags >> ZOE_CELL_CATEGORY_SHIFT >= ZOE_LEVEL_WARNING;
    return is_severe || get_outlier_flag(self, row, item) || item->flags & ZOE_CELL_UNFINISHED;
}

static void write_bar(tile_writer *self, const zoe_depth_row *row, const zoe_cell *bar) {
    zoe_json_begin_array(self->json, nullptr);
    zoe_json_write_int(self->json, nullptr, bar->start_ns - self->tile->start_ns);
    zoe_json_write_int(self->json, nullptr, bar->end_ns - bar->start_ns);
    write_site_number(self, row, bar->longest.site);
    zoe_json_write_uint(self->json, nullptr, bar->count);
    zoe_json_write_int(self->json, nullptr, bar->longest.duration_ns);
    if (row->track.kind == ZOE_TRACK_FRAMES) {
        zoe_json_write_uint(self->json, nullptr, bar->longest.flags);
    }
    zoe_json_end_array(self->json);
}

/* Joins adjacent cells with the same site and flags, up to 32 bins, so that tooltips stay local. */
static void write_bars(tile_writer *self, const zoe_depth_row *row) {
    int64_t bin_ns = (int64_t)1 << self->tile->grid.shift;
    zoe_cell bar = {0};
    bool has_bar = false;
    for (const zoe_cell *cell = row->cells.items; cell != row->cells.items + row->cells.count;
         cell++) {
        if (cell->count == 1) {
            continue;
        }
        bool is_similar = cell->longest.site == bar.longest.site &&
                          cell->longest.flags == bar.longest.flags &&
                          (cell->start_ns - bar.start_ns) / 32 < bin_ns;
        if (has_bar &&
            (cell->end_ns <= bar.end_ns || (is_similar && cell->start_ns - bar.end_ns < bin_ns))) {
            bar.end_ns = ZOE_MAX(bar.end_ns, cell->end_ns);
            bar.count = bar.count && cell->count ? bar.count + cell->count : 0;
            bar.longest =
                cell->longest.duration_ns > bar.longest.duration_ns ? cell->longest : bar.longest;
            continue;
        }
        int64_t start_ns = has_bar ? ZOE_MAX(cell->start_ns, bar.end_ns) : cell->start_ns;
        if (has_bar) {
            write_bar(self, row, &bar);
        }
        bar = *cell;
        bar.start_ns = start_ns;
        has_bar = true;
    }
    if (has_bar) {
        write_bar(self, row, &bar);
    }
}

static void write_row(tile_writer *self, const zoe_depth_row *row) {
    zoe_json *json = self->json;
    compute_spike_threshold(self, row);
    zoe_json_begin_object(json, nullptr);
    zoe_json_write_track(json, "track", row->track);
    zoe_json_write_uint(json, "depth", row->depth);
    zoe_json_begin_array(json, "zones");
    for (size_t i = 0; i < row->cells.count; i++) {
        const zoe_cell *cell = &row->cells.items[i];
        if (cell->count == 1 || is_highlighted(self, row, &cell->longest)) {
            write_item(self, row, &cell->longest);
        }
    }
    zoe_json_end_array(json);
    zoe_json_begin_array(json, "bars");
    write_bars(self, row);
    zoe_json_end_array(json);
    zoe_json_end_object(json);
}

static void write_plot(tile_writer *self, const zoe_depth_row *row) {
    zoe_json *json = self->json;
    zoe_json_begin_object(json, nullptr);
    zoe_json_write_track(json, "track", row->track);
    zoe_json_begin_array(json, "points");
    for (size_t i = 0; i < row->cells.count; i++) {
        const zoe_cell *cell = &row->cells.items[i];
        zoe_json_begin_array(json, nullptr);
        zoe_json_write_int(json, nullptr, cell->start_ns - self->tile->start_ns);
        zoe_json_write_double(json, nullptr, cell->values.last);
        if (cell->values.min < cell->values.max) {
            zoe_json_write_double(json, nullptr, cell->values.min);
            zoe_json_write_double(json, nullptr, cell->values.max);
        }
        zoe_json_end_array(json);
    }
    zoe_json_end_array(json);
    zoe_json_end_object(json);
}

static void write_rows(tile_writer *self, const char *key, bool plots) {
    const zoe_lod_grid *grid = &self->tile->grid;
    zoe_json_begin_array(self->json, key);
    for (size_t i = 0; i < grid->rows.count; i++) {
        const zoe_depth_row *row = grid->rows.items[i];
        if (row->cells.count > 0 && plots == (row->track.kind == ZOE_TRACK_PLOT)) {
            (plots ? write_plot : write_row)(self, row);
        }
    }
    zoe_json_end_array(self->json);
}

static void write_sites(tile_writer *self) {
    zoe_json *json = self->json;
    zoe_json_begin_array(json, "sites");
    for (size_t i = 0; i < self->sites.count; i++) {
        uint64_t key = self->sites.items[i];
        const zoe_capture_stream *stream = &self->capture->streams.items[key >> 32];
        zoe_site_info site = zoe_dictionary_get_site(&stream->dictionary, (uint32_t)key);
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "name", key ? site.name : "");
        zoe_json_write_string(json, "file", site.file);
        zoe_json_write_uint(json, "line", site.line);
        zoe_json_write_uint(json, "color", site.color);
        zoe_json_write_uint(json, "wait", site.wait);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

static bool has_open_zones(const zoe_tile *tile) {
    for (size_t i = 0; i < tile->grid.rows.count; i++) {
        const zoe_depth_row *row = tile->grid.rows.items[i];
        if (row->track.kind == ZOE_TRACK_THREAD && row->cells.count > 0 &&
            row->cells.items[row->cells.count - 1].longest.flags & ZOE_CELL_AT_LEAST) {
            return true;
        }
    }
    return false;
}

bool zoe_tile_write(const zoe_tile *tile, zoe_json *json) {
    const zoe_view_model *model = tile->model;
    tile_writer self = {tile, model->capture, json};
    bool is_final =
        !model->is_live ||
        (tile->end_ns < model->capture->end_ns - MAX_RESULT_LATENCY_NS && !has_open_zones(tile));
    zoe_json_write_int(json, "start", tile->start_ns - model->capture->start_ns);
    zoe_json_write_int(json, "known", model->capture->end_ns - model->capture->start_ns);
    zoe_json_write_bool(json, "exact", tile->exact);
    zoe_json_write_bool(json, "refinable", tile->refinable);
    zoe_json_write_bool(json, "final", is_final && model->overview.has_all_records);
    write_rows(&self, "rows", false);
    write_rows(&self, "plots", true);
    write_sites(&self);
    zoe_array_free(&self.sites);
    zoe_array_free(&self.durations);
    zoe_map_free(&self.site_numbers);
    zoe_map_free(&self.candidates);
    zoe_span_frame_finder_free(&self.span_frames);
    return !self.failed;
}
