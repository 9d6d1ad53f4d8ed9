#include "tool/capture/details.h"

uint32_t zoe_run_get_min_depth(const zoe_directory *directory, const zoe_run *run) {
    uint32_t min_depth = 0;
    for (; min_depth < run->before_count && min_depth < run->after_count; min_depth++) {
        const zoe_open_zone *before = &directory->open.items[run->before_first + min_depth];
        const zoe_open_zone *after = &directory->open.items[run->after_first + min_depth];
        if (before->start_ns != after->start_ns || before->site != after->site) {
            break;
        }
    }
    return min_depth;
}

bool zoe_record_get_zone_key(uint32_t stream, zoe_events *events, const zoe_record *record,
                             uint64_t *key) {
    const zoe_run *run = &events->directory.runs.items[record->run];
    if (record->zone < run->before_count) {
        int64_t start_ns = events->directory.open.items[run->before_first + record->zone].start_ns;
        *key = zoe_make_zone_key(stream, run->thread, record->zone, start_ns);
        return true;
    }
    if (record->zone == ZOE_NO_ZONE || !zoe_events_ensure_zones(events)) {
        return false;
    }
    const zoe_zone *zone = &events->zones.items[run->first_zone + record->zone];
    *key = zoe_make_zone_key(stream, run->thread, zone->depth, zone->start_ns);
    return true;
}

/* The start of the outermost requested zone at `depth` or deeper, among those open before or after
 * `run`. INT64_MAX if there is none. */
static int64_t find_requested_zone_start(const zoe_detail_search *search, uint32_t stream,
                                         const zoe_directory *directory, const zoe_run *run,
                                         bool is_after_run, uint32_t depth) {
    uint32_t first = is_after_run ? run->after_first : run->before_first;
    for (; depth < (is_after_run ? run->after_count : run->before_count); depth++) {
        int64_t start_ns = directory->open.items[first + depth].start_ns;
        if (zoe_map_get(search->zones, zoe_make_zone_key(stream, run->thread, depth, start_ns))) {
            return start_ns;
        }
    }
    return INT64_MAX;
}

/* The earliest known start of a requested zone in `run`. INT64_MAX if there is none. */
static int64_t find_first_begin_ns(const zoe_detail_search *search, uint32_t stream,
                                   const zoe_directory *directory, const zoe_run *run) {
    const int64_t *inner_ns = search->inner_start_ns;
    int64_t open_ns = find_requested_zone_start(search, stream, directory, run, true,
                                                zoe_run_get_min_depth(directory, run));
    return inner_ns && *inner_ns >= run->start_ns && *inner_ns <= run->end_ns
               ? ZOE_MIN(*inner_ns, open_ns)
               : open_ns;
}

/* A record belongs to the innermost open zone, whose depth is at least the run's minimum depth -
 * 1. */
static bool may_have_details(const zoe_detail_search *search, uint32_t stream,
                             const zoe_directory *directory) {
    for (size_t i = 0; i < directory->runs.count; i++) {
        const zoe_run *run = &directory->runs.items[i];
        uint32_t top = ZOE_MAX(zoe_run_get_min_depth(directory, run), 1) - 1;
        if (run->record_count > 0 &&
            (find_requested_zone_start(search, stream, directory, run, false, top) < INT64_MAX ||
             find_first_begin_ns(search, stream, directory, run) < INT64_MAX)) {
            return true;
        }
    }
    return false;
}

void zoe_search_details(const zoe_detail_search *search, zoe_chunk_iterator *iterator,
                        const zoe_chunk_entry *entry, zoe_chunk_loader *loader) {
    const zoe_directory *directory = entry->record_types & ZOE_DETAIL_RECORDS
                                         ? zoe_chunk_iterator_get_directory(iterator)
                                         : nullptr;
    zoe_events *events = &loader->events;
    zoe_record_reader reader;
    if (!directory || !may_have_details(search, entry->stream, directory) ||
        !zoe_capture_load(iterator->capture, entry, ZOE_LOAD_RECORDS, loader) ||
        !zoe_events_read_records(events, &reader)) {
        return;
    }
    const zoe_run *run = nullptr;
    int64_t first_begin_ns = INT64_MAX;
    for (zoe_record record; zoe_record_read_next_of_types(&reader, ZOE_DETAIL_RECORDS, &record);) {
        if (run != &events->directory.runs.items[record.run]) {
            run = &events->directory.runs.items[record.run];
            first_begin_ns = find_first_begin_ns(search, entry->stream, &events->directory, run);
        }
        uint64_t key;
        if ((record.zone < run->before_count || record.time_ns >= first_begin_ns) &&
            zoe_record_get_zone_key(entry->stream, events, &record, &key) &&
            zoe_map_get(search->zones, key)) {
            search->visit(search->context, key, run, &record);
        }
    }
}
