#include "tool/viewer/queries/overview.h"

#include "core/os/clock.h"
#include "tool/analysis/frames/frame_stats.h"
#include "tool/viewer/queries/timeline_items.h"

static constexpr uint64_t OVERVIEW_RECORDS = ZOE_DRAWN_RECORDS | ZOE_DETAIL_RECORDS;
static constexpr size_t MAX_CELLS = 150000;
static constexpr size_t MAX_FRAME_GROUPS = 65536; /* in all series together */
static constexpr size_t MIN_FRAME_GROUPS = 64;    /* in each */

void zoe_overview_init(zoe_overview *overview) {
    zoe_lod_grid grid = {.exact_limit = MAX_CELLS, .limit = MAX_CELLS, .shift = 10};
    *overview = (zoe_overview){.zones = grid, .records = grid};
}

void zoe_overview_free(zoe_overview *overview) {
    for (size_t i = 0; i < overview->series.count; i++) {
        zoe_histogram_free(&overview->series.items[i].times);
        zoe_array_free(&overview->series.items[i].slowest);
    }
    zoe_array_free(&overview->series);
    zoe_array_free(&overview->streams);
    zoe_lod_grid_free(&overview->zones);
    zoe_lod_grid_free(&overview->records);
    zoe_styles_free(&overview->styles);
    zoe_chunk_loader_free(&overview->loader);
}

const zoe_frame_series *zoe_overview_find_series(const zoe_overview *overview, zoe_track track) {
    for (size_t i = 0; i < overview->series.count; i++) {
        if (zoe_make_track_key(overview->series.items[i].track, 0) ==
            zoe_make_track_key(track, 0)) {
            return &overview->series.items[i];
        }
    }
    return nullptr;
}

/* With no budget, a frame is slow if it is a hitch, or if it misses 60 Hz and exceeds the median by
 * a quarter. */
int64_t zoe_series_get_slow_threshold_ns(const zoe_frame_series *series, int64_t budget_ns) {
    int64_t missed_ns = ZOE_MAX(ZOE_DEFAULT_BUDGET_NS, series->median_ns + series->median_ns / 4);
    return budget_ns ? budget_ns : ZOE_MIN(series->median_ns * ZOE_HITCH_FACTOR, missed_ns);
}

/* Merges `frame` into the first `count` groups, and returns the new group count. */
static size_t add_to_groups(zoe_frame_series *series, size_t count, const zoe_frame *frame) {
    zoe_frame *groups = series->slowest.items;
    if (count == 0 || groups[count - 1].number >> series->shift != frame->number >> series->shift) {
        groups[count++] = *frame;
    } else if (zoe_frame_get_rank_ns(frame) > zoe_frame_get_rank_ns(&groups[count - 1])) {
        groups[count - 1] = *frame;
    }
    return count;
}

static bool add_frame(zoe_frame_series *series, const zoe_frame *frame, size_t max_groups) {
    while (series->slowest.count >= max_groups) {
        size_t count = 0;
        series->shift++;
        for (size_t i = 0; i < series->slowest.count; i++) {
            count = add_to_groups(series, count, &series->slowest.items[i]);
        }
        series->slowest.count = count;
    }
    if (!zoe_array_reserve(&series->slowest, series->slowest.count + 1)) {
        return false;
    }
    series->slowest.count = add_to_groups(series, series->slowest.count, frame);
    series->last = *frame;
    return !zoe_frame_is_timed(frame) ||
           zoe_histogram_add(&series->times, zoe_frame_get_time_ns(frame));
}

static bool read_frames(zoe_overview *overview, const zoe_capture *capture, uint32_t stream,
                        const zoe_capture_set *set) {
    zoe_track track = {ZOE_TRACK_FRAMES, stream, set->set};
    if (!zoe_overview_find_series(overview, track) &&
        !zoe_array_push(&overview->series, (zoe_frame_series){track, {.coarse = true}})) {
        return false;
    }
    zoe_frame_series *series = (zoe_frame_series *)zoe_overview_find_series(overview, track);
    if (series->slowest.count > 0 && series->last.number >= set->last_number) {
        return true;
    }
    size_t max_groups =
        ZOE_MAX(MIN_FRAME_GROUPS, MAX_FRAME_GROUPS / ZOE_MAX(overview->series.count, 1));
    zoe_frame_iterator iterator = {capture, stream, set->set,
                                   .first_number =
                                       series->slowest.count ? series->last.number + 1 : 0};
    zoe_frame frame;
    bool added = true;
    while (added && zoe_frame_iterator_next(&iterator, &frame)) {
        /* Only a damaged index goes backwards, and the groups must stay in order. */
        if (series->slowest.count == 0 || frame.number > series->last.number) {
            zoe_lod_grid_add_frame(&overview->zones, stream, &frame);
            added = add_frame(series, &frame, max_groups);
        }
    }
    zoe_frame_iterator_free(&iterator);
    series->median_ns = zoe_histogram_get_percentile(&series->times, 500);
    return added;
}

/* Advances to the next chunk at or after `position`, and moves `position` past it. */
static bool next_unread_chunk(zoe_chunk_iterator *iterator, zoe_stream_position *position,
                              zoe_chunk_entry *entry) {
    while (zoe_chunk_iterator_next(iterator, entry)) {
        if (entry->sequence >= position->sequence) {
            *position = (zoe_stream_position){entry->sequence + 1, entry->start_ns};
            return true;
        }
    }
    return false;
}

static void read_runs(zoe_overview *overview, const zoe_capture *capture, uint32_t stream) {
    zoe_stream_position *position = &overview->streams.items[stream].runs;
    zoe_chunk_iterator iterator = {capture, stream, position->time_ns};
    zoe_chunk_entry entry;
    while (next_unread_chunk(&iterator, position, &entry)) {
        const zoe_directory *directory = zoe_chunk_iterator_get_directory(&iterator);
        for (size_t i = 0; directory && i < directory->runs.count; i++) {
            zoe_lod_grid_add_run(&overview->zones, stream, directory, &directory->runs.items[i]);
        }
    }
    zoe_chunk_iterator_free(&iterator);
}

void zoe_overview_read_index(zoe_overview *overview, const zoe_capture *capture) {
    overview->failed |= !zoe_array_resize(&overview->streams, capture->streams.count);
    for (uint32_t i = 0; i < overview->streams.count; i++) {
        const zoe_capture_stream *stream = &capture->streams.items[i];
        if (overview->streams.items[i].events_in_runs != stream->events) {
            overview->streams.items[i].events_in_runs = stream->events;
            overview->has_all_records = false;
            read_runs(overview, capture, i);
        }
        for (size_t set = 0; set < stream->sets.count; set++) {
            overview->failed |= !read_frames(overview, capture, i, &stream->sets.items[set]);
        }
    }
    overview->failed |= overview->zones.failed;
}

/* The overview stores a style only for a zone that is open throughout a run. */
static bool has_records_to_read(zoe_chunk_iterator *iterator, const zoe_chunk_entry *entry) {
    bool has_drawn = entry->record_types & ZOE_DRAWN_RECORDS;
    const zoe_directory *directory = !has_drawn && entry->record_types & ZOE_DETAIL_RECORDS
                                         ? zoe_chunk_iterator_get_directory(iterator)
                                         : nullptr;
    for (size_t i = 0; directory && i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        if (run->record_count > 0 && zoe_run_get_min_depth(directory, run) > 0) {
            return true;
        }
    }
    return has_drawn;
}

static void add_style(zoe_overview *overview, uint32_t stream, const zoe_record *record) {
    uint64_t key;
    if (zoe_record_get_zone_key(stream, &overview->loader.events, record, &key) &&
        (overview->styles.entries.count < ZOE_MAX_STYLES ||
         zoe_styles_find(&overview->styles, key))) {
        zoe_styles_add(&overview->styles, key, record);
    }
}

static void read_chunk_records(zoe_overview *overview, const zoe_capture *capture,
                               const zoe_chunk_entry *entry) {
    zoe_record_reader reader;
    zoe_record record;
    if (!zoe_capture_load(capture, entry, ZOE_LOAD_RECORDS, &overview->loader) ||
        !zoe_events_read_records(&overview->loader.events, &reader)) {
        return;
    }
    const zoe_directory *directory = &overview->loader.events.directory;
    for (uint32_t run = UINT32_MAX, min_depth = 0;
         zoe_record_read_next_of_types(&reader, OVERVIEW_RECORDS, &record);) {
        if (run != record.run) {
            run = record.run;
            min_depth = zoe_run_get_min_depth(directory, &directory->runs.items[run]);
        }
        zoe_track track;
        uint32_t depth;
        zoe_cell cell;
        if (ZOE_RECORD_BIT(record.type) & ZOE_DETAIL_RECORDS && record.zone < min_depth) {
            add_style(overview, entry->stream, &record);
        } else if (zoe_cell_from_record(entry->stream, &record, &track, &depth, &cell)) {
            zoe_lod_grid_add_record(&overview->records, track, depth, &cell, record.text);
        }
    }
}

void zoe_overview_read_records(zoe_overview *overview, const zoe_capture *capture,
                               int64_t deadline_ns) {
    bool before_deadline = true;
    for (uint32_t i = 0; before_deadline && i < overview->streams.count; i++) {
        const zoe_capture_stream *stream = &capture->streams.items[i];
        zoe_overview_stream *progress = &overview->streams.items[i];
        if (progress->events_in_records == stream->events ||
            !(stream->record_types & OVERVIEW_RECORDS)) {
            continue;
        }
        zoe_chunk_iterator iterator = {capture, i, progress->records.time_ns};
        zoe_chunk_entry entry;
        while (before_deadline && next_unread_chunk(&iterator, &progress->records, &entry)) {
            if (has_records_to_read(&iterator, &entry)) {
                read_chunk_records(overview, capture, &entry);
                before_deadline = zoe_os_get_time_ns() < deadline_ns;
            }
        }
        zoe_chunk_iterator_free(&iterator);
        progress->events_in_records = before_deadline ? stream->events : 0;
    }
    overview->has_all_records = before_deadline;
    overview->failed |= overview->records.failed || overview->styles.failed;
}
