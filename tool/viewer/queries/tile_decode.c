/* Fills a tile by decoding chunks. */
#include "tool/analysis/scan/keyed_array.h"
#include "tool/viewer/queries/tile.h"
#include "tool/viewer/queries/timeline_items.h"

/* Limits on the search for the ends of zones that outlast the tile. */
static constexpr unsigned MAX_EXTRA_LOADS = 24;
static constexpr unsigned MAX_EXTRA_STEPS = 8192;
static constexpr unsigned STEPS_BETWEEN_JUMPS = 16;

/* The zones that a thread has open, as far as the chunks have been read. */
typedef struct open_thread {
    uint32_t thread;
    ZOE_ARRAY(zoe_open_zone) zones;
} open_thread;

typedef struct decoder {
    zoe_tile *tile;
    const zoe_capture *capture;
    uint32_t stream;
    zoe_chunk_loader loader;
    ZOE_ARRAY(open_thread) threads;
    zoe_map thread_numbers; /* 1 + an index into `threads` */
    uint64_t next_sequence;
} decoder;

static open_thread *find_thread(const decoder *self, uint32_t thread) {
    uint64_t number = zoe_map_get(&self->thread_numbers, thread);
    return number ? &self->threads.items[number - 1] : nullptr;
}

static zoe_track get_thread_track(const decoder *self, uint32_t thread) {
    return (zoe_track){ZOE_TRACK_THREAD, self->stream, thread};
}

static bool store_open_zones(decoder *self, const zoe_directory *directory, const zoe_run *run) {
    open_thread *thread = zoe_array_find_or_add(&self->threads, &self->thread_numbers, run->thread,
                                                (open_thread){run->thread});
    if (!thread) {
        return false;
    }
    thread->zones.count = 0;
    for (uint32_t i = 0; i < run->after_count && i < ZOE_MAX_TRACK_DEPTH; i++) {
        const zoe_open_zone *zone = &directory->open.items[run->after_first + i];
        if (zone->start_ns < self->tile->end_ns && !zoe_array_push(&thread->zones, *zone)) {
            return false;
        }
    }
    return true;
}

static void store_run_states(decoder *self, const zoe_chunk_entry *entry,
                             const zoe_directory *directory) {
    for (size_t i = 0; i < directory->runs.count; i++) {
        self->tile->grid.failed |= !store_open_zones(self, directory, &directory->runs.items[i]);
    }
    self->next_sequence = entry->sequence + 1;
}

static void add_style(decoder *self, const zoe_record *record) {
    zoe_tile *tile = self->tile;
    const zoe_run *run = &self->loader.events.directory.runs.items[record->run];
    if (record->zone >= run->before_count + run->begun) {
        return;
    }
    const zoe_zone *zone = &self->loader.events.zones.items[run->first_zone + record->zone];
    bool finished = zone->end_ns != ZOE_STILL_OPEN;
    bool wide = !finished || (zone->end_ns - zone->start_ns) >> tile->level > 0;
    if ((!finished || zone->end_ns >= tile->start_ns) && zone->start_ns < tile->end_ns &&
        tile->styles.entries.count < (wide ? ZOE_MAX_STYLES : ZOE_MAX_STYLES / 4)) {
        uint64_t key = zoe_make_zone_key(self->stream, run->thread, zone->depth, zone->start_ns);
        zoe_styles_add(&tile->styles, key, record);
    }
}

static void add_records(decoder *self, bool has_zones) {
    zoe_tile *tile = self->tile;
    zoe_record_reader reader;
    zoe_record record;
    bool readable = zoe_events_read_records(&self->loader.events, &reader);
    while (readable && zoe_record_read_next(&reader, &record)) {
        zoe_track track;
        uint32_t depth;
        zoe_cell cell;
        if (record.type < ZOE_RECORD_TYPES && ZOE_RECORD_BIT(record.type) & ZOE_DETAIL_RECORDS) {
            if (has_zones) {
                add_style(self, &record);
            }
        } else if ((record.type == ZOE_RECORD_GPU_SPAN ||
                    (record.time_ns >= tile->start_ns && record.time_ns < tile->end_ns)) &&
                   zoe_cell_from_record(self->stream, &record, &track, &depth, &cell) &&
                   cell.start_ns < tile->end_ns && cell.end_ns >= tile->start_ns &&
                   (track.kind != ZOE_TRACK_GPU ||
                    cell.longest.duration_ns >= tile->model->min_zone_ns)) {
            zoe_lod_grid_add_record(&tile->grid, track, depth, &cell, record.text);
        }
    }
}

static void add_run(decoder *self, const zoe_run *run, size_t count) {
    zoe_tile *tile = self->tile;
    if (count > 0) {
        zoe_lod_grid_add_zones(&tile->grid, get_thread_track(self, run->thread),
                               &self->loader.events.zones.items[run->first_zone], count,
                               tile->start_ns, tile->end_ns, tile->model->min_zone_ns);
    }
}

static void add_chunk(decoder *self, const zoe_chunk_entry *entry) {
    zoe_tile *tile = self->tile;
    /* A chunk outside the tile's range is loaded only for its late GPU spans. */
    bool has_zones = entry->start_ns <= tile->end_ns && entry->end_ns >= tile->start_ns;
    bool has_records = entry->record_types & (ZOE_DRAWN_RECORDS | ZOE_DETAIL_RECORDS);
    unsigned parts = (has_zones ? ZOE_LOAD_ZONES : 0u) | (has_records ? ZOE_LOAD_RECORDS : 0u);
    if (!zoe_capture_load(self->capture, entry, parts, &self->loader)) {
        return;
    }
    const zoe_directory *directory = &self->loader.events.directory;
    for (size_t i = 0; has_zones && i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        add_run(self, run, run->before_count + run->begun);
    }
    if (has_zones) {
        store_run_states(self, entry, directory);
    }
    if (has_records) {
        add_records(self, has_zones);
    }
}

/* ---- Zones that outlast the tile ---- */

/* The number of open zones that never end. They are the outermost, and zoe_tile_build adds them. */
static size_t count_unfinished_zones(const decoder *self, const open_thread *thread) {
    const zoe_capture_thread *last =
        zoe_capture_find_thread(&self->capture->streams.items[self->stream], thread->thread);
    size_t count = 0;
    while (last && count < last->open.count && count < thread->zones.count &&
           last->open.items[count].start_ns == thread->zones.items[count].start_ns) {
        count++;
    }
    return count;
}

/* The overview's lower bound on the end of the open zone at `depth`, and at least `min_end_ns`. */
static int64_t get_known_end_ns(const decoder *self, const open_thread *thread, uint32_t depth,
                                int64_t min_end_ns) {
    int64_t start_ns = thread->zones.items[depth].start_ns;
    const zoe_depth_row *row = zoe_lod_grid_find_row(&self->tile->model->overview.zones,
                                                     get_thread_track(self, thread->thread), depth);
    for (size_t i = row ? zoe_row_find_cell_after(row, start_ns) : 0, attempt_count = 0;
         i > 0 && attempt_count < 3; attempt_count++) {
        const zoe_timeline_item *item = &row->cells.items[--i].longest;
        if (item->start_ns == start_ns) {
            min_end_ns = ZOE_MAX(min_end_ns, start_ns + item->duration_ns);
        }
    }
    return min_end_ns;
}

/* The earliest time, from `now_ns` on, at which an open zone may end. INT64_MAX if none will. */
static int64_t get_next_possible_end_ns(const decoder *self, int64_t now_ns) {
    int64_t earliest_ns = INT64_MAX;
    for (size_t i = 0; i < self->threads.count; i++) {
        const open_thread *thread = &self->threads.items[i];
        if (thread->zones.count > count_unfinished_zones(self, thread)) {
            int64_t end_ns =
                get_known_end_ns(self, thread, (uint32_t)thread->zones.count - 1, now_ns);
            earliest_ns = ZOE_MIN(earliest_ns, end_ns);
        }
    }
    return earliest_ns;
}

/* The length of the common prefix of the thread's open zones and `count` entries of the
 * directory's. */
static uint32_t count_common_zones(const open_thread *thread, const zoe_directory *directory,
                                   uint32_t first, uint32_t count) {
    uint32_t shared = 0;
    while (shared < count && shared < thread->zones.count &&
           directory->open.items[first + shared].start_ns == thread->zones.items[shared].start_ns) {
        shared++;
    }
    return shared;
}

/* Adds and pops the thread's open zones at `depth` and deeper, whose ends were not found. */
static void add_unresolved_zones(decoder *self, open_thread *thread, size_t depth, uint32_t flags) {
    zoe_tile *tile = self->tile;
    for (; thread->zones.count > depth; thread->zones.count--) {
        uint32_t inner_depth = (uint32_t)thread->zones.count - 1;
        const zoe_open_zone *zone = &thread->zones.items[inner_depth];
        int64_t end_ns = get_known_end_ns(self, thread, inner_depth, tile->end_ns);
        zoe_depth_row *row =
            zoe_lod_grid_get_row(&tile->grid, get_thread_track(self, thread->thread), inner_depth);
        zoe_lod_grid_add_item(
            &tile->grid, row,
            (zoe_timeline_item){zone->start_ns, end_ns - zone->start_ns, -1, zone->site, flags});
    }
}

/* Adds the open zones that end in this chunk. Returns whether it tried to load the chunk. */
static bool close_zones(decoder *self, const zoe_chunk_entry *entry, const zoe_directory *index) {
    bool load_attempted = false;
    bool loaded = false;
    for (size_t i = 0; i < index->runs.count; i++) {
        const zoe_run *run = &index->runs.items[i];
        open_thread *thread = find_thread(self, run->thread);
        uint32_t still_open_count =
            thread ? count_common_zones(thread, index, run->after_first, run->after_count) : 0;
        if (!thread || still_open_count == thread->zones.count) {
            continue;
        }
        /* Zones that are not open at the start of the run ended in a gap. */
        add_unresolved_zones(
            self, thread, count_common_zones(thread, index, run->before_first, run->before_count),
            ZOE_CELL_UNFINISHED);
        loaded |= !load_attempted &&
                  zoe_capture_load(self->capture, entry, ZOE_LOAD_ZONES, &self->loader);
        load_attempted = true;
        const zoe_directory *directory = &self->loader.events.directory;
        if (loaded && i < directory->runs.count) {
            const zoe_run *decoded = &directory->runs.items[i];
            add_run(self, decoded, ZOE_MIN(decoded->before_count, thread->zones.count));
            thread->zones.count = ZOE_MIN(still_open_count, thread->zones.count);
        } else {
            add_unresolved_zones(self, thread, still_open_count, ZOE_CELL_UNFINISHED);
        }
    }
    return load_attempted;
}

static void finish_zones(decoder *self) {
    zoe_chunk_iterator iterator = {self->capture, self->stream, self->tile->end_ns};
    zoe_chunk_entry entry = {.end_ns = self->tile->end_ns};
    for (unsigned step = 0, loads = 0; step < MAX_EXTRA_STEPS && loads < MAX_EXTRA_LOADS; step++) {
        if (step % STEPS_BETWEEN_JUMPS == 0) {
            int64_t next_ns = get_next_possible_end_ns(self, entry.end_ns);
            if (next_ns == INT64_MAX) {
                break;
            }
            if (next_ns > entry.end_ns) {
                zoe_chunk_iterator_free(&iterator);
                iterator = (zoe_chunk_iterator){self->capture, self->stream, next_ns};
            }
        }
        if (!zoe_chunk_iterator_next(&iterator, &entry)) {
            break;
        }
        const zoe_directory *directory = entry.sequence >= self->next_sequence
                                             ? zoe_chunk_iterator_get_directory(&iterator)
                                             : nullptr;
        if (directory) {
            self->next_sequence = entry.sequence + 1;
            loads += close_zones(self, &entry, directory);
        }
    }
    zoe_chunk_iterator_free(&iterator);
    for (size_t i = 0; i < self->threads.count; i++) {
        open_thread *thread = &self->threads.items[i];
        size_t unfinished = count_unfinished_zones(self, thread);
        self->tile->exact &= thread->zones.count == unfinished;
        add_unresolved_zones(self, thread, unfinished, ZOE_CELL_AT_LEAST);
    }
}

/* Whether a zone that began before the tile's end ends in this chunk, after it. */
static bool has_late_zone_end(const decoder *self, const zoe_directory *directory) {
    for (size_t i = 0; i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        uint32_t min_depth = zoe_run_get_min_depth(directory, run);
        if (run->start_ns > self->tile->end_ns && min_depth < run->before_count &&
            directory->open.items[run->before_first + min_depth].start_ns < self->tile->end_ns) {
            return true;
        }
    }
    return false;
}

/* Most chunks of a dense drain pass have no events in the tile, and their directory is
 * sufficient. */
static void process_chunk(decoder *self, zoe_chunk_iterator *iterator,
                          const zoe_chunk_entry *entry) {
    bool is_inside =
        zoe_chunk_iterator_has_spans(iterator) || zoe_chunk_iterator_has_events(iterator);
    const zoe_directory *directory =
        is_inside ? nullptr : zoe_chunk_iterator_get_directory(iterator);
    if (!directory || has_late_zone_end(self, directory)) {
        add_chunk(self, entry);
    } else {
        store_run_states(self, entry, directory);
    }
}

static void decode_stream(decoder *self) {
    zoe_tile *tile = self->tile;
    zoe_directory open = {0};
    tile->grid.failed |=
        !zoe_capture_find_open_zones(self->capture, self->stream, tile->start_ns, &open);
    for (size_t i = 0; i < open.runs.count; i++) {
        tile->grid.failed |= !store_open_zones(self, &open, &open.runs.items[i]);
    }
    zoe_directory_free(&open);

    zoe_chunk_iterator iterator = {self->capture, self->stream, tile->start_ns, tile->end_ns};
    zoe_chunk_entry entry;
    while (zoe_chunk_iterator_next(&iterator, &entry)) {
        process_chunk(self, &iterator, &entry);
    }
    zoe_chunk_iterator_free(&iterator);
    finish_zones(self);

    for (size_t i = 0; i < self->threads.count; i++) {
        zoe_array_free(&self->threads.items[i].zones);
    }
    self->threads.count = 0;
    self->next_sequence = 0;
    zoe_map_clear(&self->thread_numbers);
}

void zoe_tile_decode(zoe_tile *tile) {
    decoder self = {tile, tile->model->capture};
    for (; self.stream < self.capture->streams.count; self.stream++) {
        const zoe_capture_stream *stream = &self.capture->streams.items[self.stream];
        if (stream->start_ns <= tile->end_ns && stream->end_ns >= tile->start_ns) {
            decode_stream(&self);
        }
    }
    zoe_array_free(&self.threads);
    zoe_map_free(&self.thread_numbers);
    zoe_capture_cache_loader(self.capture, &self.loader);
}
