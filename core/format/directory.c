/* The first section of an EVENTS chunk: its runs, and the zones open around each. */
#include <stdckdint.h>
#include <string.h>

#include "core/format/definitions.h"
#include "core/format/events.h"

/* These limits exceed what an encoder writes. They bound a reader's allocations for a damaged
 * chunk. */
static constexpr size_t MAX_EVENTS = 2 * ZOE_CHUNK_EVENTS_LIMIT;
static constexpr size_t MAX_OPEN_ZONES = 8 * ZOE_MAX_DEPTH;

static void put_open_zones(zoe_buffer *out, const zoe_directory *directory, size_t first,
                           size_t count, int64_t previous_ns) {
    zoe_put_varint(out, count);
    for (size_t i = first; i < first + count; i++) {
        const zoe_open_zone *zone = &directory->open.items[i];
        zoe_put_varint(out, zone->site);
        zoe_put_signed(out, zone->start_ns - previous_ns);
        zoe_put_varint(out, (uint64_t)zone->children_ns);
        zoe_put_varint(out, zone->unrecorded);
        previous_ns = zone->start_ns;
    }
}

static void put_run(zoe_buffer *out, const zoe_directory *directory, const zoe_run *run) {
    zoe_put_varint(out, run->thread);
    zoe_put_varint(out, run->os_thread);
    zoe_put_varint(out, run->name);
    zoe_put_varint(out, run->flags);
    zoe_put_signed(out, run->start_ns - directory->start_ns);
    zoe_put_signed(out, run->end_ns - run->start_ns);
    zoe_put_varint(out, run->zone_events);
    zoe_put_varint(out, run->record_count);
    zoe_put_varint(out, run->begun);
    zoe_put_varint(out, run->longest.site);
    if (run->longest.site) {
        zoe_put_varint(out, run->longest.depth);
        zoe_put_signed(out, run->longest.start_ns - run->start_ns);
        zoe_put_signed(out, run->longest.end_ns - run->longest.start_ns);
    }
    zoe_put_varint(out, run->position);
    zoe_put_varint(out, run->unrecorded);
    zoe_put_varint(out, (uint64_t)run->pacing_ns);
    zoe_put_varint(out, (uint64_t)run->gpu_wait_ns);

    const zoe_open_zone *open = directory->open.items;
    uint32_t shared_count = 0;
    while (shared_count < ZOE_MIN(run->before_count, run->after_count) &&
           memcmp(&open[run->before_first + shared_count], &open[run->after_first + shared_count],
                  sizeof *open) == 0) {
        shared_count++;
    }
    put_open_zones(out, directory, run->before_first, run->before_count, run->start_ns);
    zoe_put_varint(out, shared_count);
    put_open_zones(out, directory, run->after_first + shared_count, run->after_count - shared_count,
                   run->end_ns);
}

void zoe_directory_write(const zoe_directory *directory, zoe_buffer *out) {
    zoe_put_varint(out, (uint64_t)directory->start_ns);
    zoe_put_signed(out, directory->end_ns - directory->start_ns);
    zoe_put_varint(out, directory->ends_pass);
    zoe_put_varint(out, directory->events_before);
    zoe_put_varint(out, directory->lost);
    zoe_put_varint(out, directory->tick_scale);
    zoe_put_varint(out, directory->runs.count);
    for (size_t i = 0; i < directory->runs.count; i++) {
        put_run(out, directory, &directory->runs.items[i]);
    }
    if (directory->resumptions.count) {
        zoe_put_varint(out, directory->resumptions.count);
    }
    for (size_t i = 0; i < directory->resumptions.count; i++) {
        const zoe_resumption *zone = &directory->resumptions.items[i];
        zoe_put_varints(
            out, (uint64_t[]){zone->run, zone->depth, zone->earlier_ticks, zone->waited_ticks}, 4);
    }
}

static int64_t get_time_not_before(zoe_cursor *cursor, int64_t earliest_ns) {
    int64_t time_ns = zoe_get_time_from(cursor, earliest_ns);
    cursor->failed |= time_ns < earliest_ns;
    return time_ns;
}

static void push_open_zone(zoe_cursor *cursor, zoe_directory *directory, zoe_open_zone zone) {
    cursor->failed |=
        directory->open.count >= MAX_OPEN_ZONES || !zoe_array_push(&directory->open, zone);
}

static void get_open_zones(zoe_cursor *cursor, zoe_directory *directory, size_t max_count,
                           int64_t latest_ns) {
    int64_t previous_ns = latest_ns;
    for (uint64_t remaining = zoe_get_bounded(cursor, max_count); remaining && !cursor->failed;
         remaining--) {
        zoe_open_zone zone;
        zone.site = zoe_get_definition_id(cursor);
        zone.start_ns = previous_ns = zoe_get_time_from(cursor, previous_ns);
        zone.children_ns = zoe_get_time(cursor);
        zone.unrecorded = zoe_get_u32(cursor);
        cursor->failed |= zone.children_ns > latest_ns - zone.start_ns;
        push_open_zone(cursor, directory, zone);
    }
}

static zoe_run get_run(zoe_cursor *cursor, zoe_directory *directory) {
    zoe_run run = {0};
    run.thread = zoe_get_u32(cursor);
    run.os_thread = zoe_get_u32(cursor);
    run.name = zoe_get_u32(cursor);
    run.flags = zoe_get_u32(cursor);
    run.start_ns = zoe_get_time_from(cursor, directory->start_ns);
    run.end_ns = get_time_not_before(cursor, run.start_ns);
    run.zone_events = zoe_get_u32(cursor);
    run.record_count = zoe_get_u32(cursor);
    run.begun = (uint32_t)zoe_get_bounded(cursor, run.zone_events);
    run.longest.site = zoe_get_definition_id(cursor);
    if (run.longest.site) {
        run.longest.depth = (uint32_t)zoe_get_bounded(cursor, ZOE_MAX_DEPTH - 1);
        run.longest.start_ns = zoe_get_time_from(cursor, run.start_ns);
        run.longest.end_ns = get_time_not_before(cursor, run.longest.start_ns);
    }
    run.position = zoe_get_varint(cursor);
    run.unrecorded = zoe_get_u32(cursor);
    run.pacing_ns = zoe_get_time(cursor);
    run.gpu_wait_ns = zoe_get_time(cursor);

    run.before_first = (uint32_t)directory->open.count;
    get_open_zones(cursor, directory, ZOE_MAX_DEPTH, run.start_ns);
    run.after_first = (uint32_t)directory->open.count;
    run.before_count = run.after_first - run.before_first;
    size_t shared_count = zoe_get_bounded(cursor, run.before_count);
    for (size_t i = 0; i < shared_count; i++) {
        push_open_zone(cursor, directory, directory->open.items[run.before_first + i]);
    }
    get_open_zones(cursor, directory, ZOE_MAX_DEPTH - shared_count, run.end_ns);
    run.after_count = (uint32_t)directory->open.count - run.after_first;
    return run;
}

static void get_resumptions(zoe_cursor *cursor, zoe_directory *directory) {
    uint64_t remaining =
        zoe_cursor_get_remaining(cursor) ? zoe_get_bounded(cursor, directory->open.count) : 0;
    for (; remaining && !cursor->failed; remaining--) {
        zoe_resumption zone;
        zone.run = zoe_get_u32(cursor);
        zone.depth = zoe_get_u32(cursor);
        zone.earlier_ticks = zoe_get_varint(cursor);
        zone.waited_ticks = zoe_get_varint(cursor);
        cursor->failed |= zone.run >= directory->runs.count ||
                          zone.depth >= directory->runs.items[zone.run].after_count ||
                          !zoe_array_push(&directory->resumptions, zone);
    }
}

bool zoe_directory_parse(zoe_directory *directory, zoe_slice bytes) {
    zoe_cursor cursor = zoe_cursor_from_slice(bytes);
    directory->runs.count = directory->open.count = directory->resumptions.count = 0;
    directory->events = 0;
    directory->start_ns = zoe_get_time(&cursor);
    directory->end_ns = get_time_not_before(&cursor, directory->start_ns);
    directory->ends_pass = zoe_get_varint(&cursor) & 1;
    directory->events_before = zoe_get_bounded(&cursor, INT64_MAX);
    directory->lost = zoe_get_bounded(&cursor, INT64_MAX);
    directory->tick_scale = zoe_get_varint(&cursor);
    uint32_t zone_count = 0;
    for (uint64_t remaining = zoe_get_bounded(&cursor, MAX_EVENTS); remaining && !cursor.failed;
         remaining--) {
        zoe_run run = get_run(&cursor, directory);
        run.first_zone = zone_count;
        directory->events += (uint64_t)run.zone_events + run.record_count;
        cursor.failed |= ckd_add(&zone_count, zone_count, (uint64_t)run.before_count + run.begun) ||
                         directory->events > MAX_EVENTS || !zoe_array_push(&directory->runs, run);
    }
    uint64_t events_after;
    cursor.failed |=
        ckd_add(&events_after, directory->events_before + directory->lost, directory->events);
    get_resumptions(&cursor, directory);
    if (cursor.failed) {
        directory->runs.count = 0;
    }
    return !cursor.failed;
}

void zoe_directory_free(zoe_directory *directory) {
    zoe_array_free(&directory->runs);
    zoe_array_free(&directory->open);
    zoe_array_free(&directory->resumptions);
}

bool zoe_events_write_initial_chunk(zoe_codec *codec, zoe_buffer *out, uint64_t stream,
                                    int64_t start_ns) {
    zoe_buffer_clear(&codec->scratch);
    zoe_directory_write(&(zoe_directory){start_ns, start_ns, true, .tick_scale = 1},
                        &codec->scratch);
    zoe_section sections[ZOE_EVENT_SECTIONS] = {{zoe_buffer_to_slice(&codec->scratch)}};
    zoe_chunk_header header = {.type = ZOE_CHUNK_EVENTS, .stream = stream};
    return !codec->scratch.failed &&
           zoe_chunk_write(codec, out, header, sections, ZOE_EVENT_SECTIONS);
}
