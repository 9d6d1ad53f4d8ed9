/* The timeline of the worst recent frame, read back from the history. */
#include <string.h>

#include "core/client/emit.h"
#include "core/live/components.h"
#include "core/os/clock.h"
#include "core/os/sanitizers.h"

/* A frame stays published for this long, unless a slower one replaces it. */
constexpr int64_t HOLD_NS = 5 * ZOE_NS_PER_S;
constexpr int64_t REBUILD_INTERVAL_NS = 250 * ZOE_NS_PER_MS;
/* Zones shorter than the frame divided by this are too narrow to draw. */
constexpr int MIN_WIDTH_DIVISOR = 500;

/* The snapshot holds the frame, padded to FRAME_ITEMS items, followed by its zones. */
constexpr size_t FRAME_ITEMS = (sizeof(zoe_frame_stats) - 1) / sizeof(zoe_timeline_zone) + 1;
constexpr size_t LIST_ITEMS = FRAME_ITEMS + ZOE_STATS_MAX_TIMELINE;
static_assert(LIST_ITEMS * sizeof(zoe_timeline_zone) <=
                  ZOE_SNAPSHOT_BUFFER_WORDS * sizeof(uint64_t),
              "the timeline must fit in a snapshot page");

static zoe_snapshot_buffer snapshot;
static _Atomic bool is_requested;

void zoe_live_timeline_add_candidate(zoe_live_timeline *timeline, const zoe_frame_stats *frame,
                                     uint32_t thread) {
    /* The successor is selected from the last second of HOLD_NS, so that it is still in the
     * history. */
    bool is_successor = frame->start_ns - timeline->published.start_ns > HOLD_NS - ZOE_NS_PER_S;
    int64_t cost_ns = zoe_frame_stats_get_cost_ns(frame);
    if (atomic_load(&is_requested) && cost_ns > zoe_frame_stats_get_cost_ns(&timeline->candidate) &&
        (is_successor || cost_ns > zoe_frame_stats_get_cost_ns(&timeline->published))) {
        timeline->candidate = *frame;
        timeline->candidate_thread = thread;
    }
}

void zoe_live_timeline_reset(zoe_live_timeline *timeline) {
    timeline->published = timeline->candidate = (zoe_frame_stats){0};
    zoe_snapshot_buffer_publish(&snapshot, 0, nullptr, 0, sizeof(zoe_timeline_zone));
}

static void add_zone(zoe_live_timeline *timeline, uint64_t site_id, zoe_timeline_zone zone) {
    const zoe_interner_entry *site = zoe_get_definition((uint32_t)site_id, ZOE_DEFINITION_SITE);
    if (site && zone.end_ns - zone.start_ns >
                    zoe_frame_stats_get_cost_ns(&timeline->published) / MIN_WIDTH_DIVISOR) {
        zone.name = site->text;
        zone.color = site->numbers[2];
        zone.wait = site->numbers[3];
        (void)zoe_array_push(&timeline->zones, zone);
    }
}

/* A zone that is open after a run provisionally ends with the frame; a later run replaces it. */
static void remove_provisional_zone(zoe_live_timeline *timeline, const zoe_timeline_zone *zone) {
    for (size_t i = timeline->zones.count; i-- > 0;) {
        const zoe_timeline_zone *other = &timeline->zones.items[i];
        if (other->kind == zone->kind && other->track == zone->track &&
            other->depth == zone->depth && other->start_ns == zone->start_ns) {
            zoe_array_remove(&timeline->zones, i, 1);
            return;
        }
    }
}

static void add_run(zoe_live_timeline *timeline, const zoe_run *run) {
    const zoe_frame_stats *frame = &timeline->published;
    for (uint32_t i = 0; i < run->before_count + run->begun; i++) {
        const zoe_zone *zone = &timeline->events.zones.items[run->first_zone + i];
        int64_t end_ns =
            zone->end_ns == ZOE_STILL_OPEN ? INT64_MAX : zone->end_ns - frame->start_ns;
        zoe_timeline_zone clipped = {
            .start_ns = ZOE_MAX(zone->start_ns - frame->start_ns, 0),
            .end_ns = ZOE_MIN(end_ns, frame->time_ns),
            .track = run->thread == timeline->candidate_thread ? 0 : run->thread,
            .depth = zone->depth,
            .kind = ZOE_ZONES_CPU};
        if (i < run->before_count) {
            remove_provisional_zone(timeline, &clipped);
        }
        if (clipped.end_ns > clipped.start_ns) {
            clipped.track_name = zoe_live_get_text(run->name, ZOE_DEFINITION_TEXT);
            add_zone(timeline, zone->site, clipped);
        }
    }
}

static bool is_span_of_frame(const zoe_live_timeline *timeline, const uint64_t *span) {
    const zoe_frame_stats *frame = &timeline->published;
    int64_t submit_ns = (int64_t)span[ZOE_SPAN_SUBMIT_NS] - frame->start_ns;
    return !(span[ZOE_SPAN_FLAGS] & ZOE_SPAN_UNMATCHED) &&
           (timeline->matches_submit_time ? submit_ns > 0 && submit_ns <= frame->time_ns
                                          : span[ZOE_SPAN_FRAME] == frame->number);
}

static void add_chunk(zoe_live_timeline *timeline, const zoe_retained_chunk *retained) {
    const zoe_frame_stats *frame = &timeline->published;
    zoe_events *events = &timeline->events;
    zoe_chunk chunk;
    if (zoe_chunk_parse((zoe_slice){retained->bytes, retained->size}, &chunk) != ZOE_CHUNK_OK ||
        !zoe_events_open(events, &chunk)) {
        return;
    }
    if (events->directory.start_ns <= frame->start_ns + frame->time_ns &&
        zoe_events_read_zones(events)) {
        for (size_t i = 0; i < events->directory.runs.count; i++) {
            add_run(timeline, &events->directory.runs.items[i]);
        }
    }
    zoe_record_reader reader;
    zoe_record record;
    for (zoe_events_read_records(events, &reader);
         zoe_record_read_next_of_types(&reader, ZOE_RECORD_BIT(ZOE_RECORD_GPU_SPAN), &record);) {
        const uint64_t *span = record.fields;
        if (is_span_of_frame(timeline, span)) {
            int64_t start_ns = (int64_t)span[ZOE_SPAN_START_NS] - frame->start_ns;
            add_zone(timeline, span[ZOE_SPAN_SITE],
                     (zoe_timeline_zone){.track_name = zoe_live_get_text(span[ZOE_SPAN_TRACK],
                                                                         ZOE_DEFINITION_TRACK),
                                         .start_ns = start_ns,
                                         .end_ns = start_ns + (int64_t)span[ZOE_SPAN_DURATION_NS],
                                         .track = (uint32_t)span[ZOE_SPAN_TRACK],
                                         .depth = (uint32_t)span[ZOE_SPAN_DEPTH],
                                         .kind = ZOE_ZONES_GPU});
        }
    }
}

static int compare_by_duration(const void *left, const void *right) {
    const zoe_timeline_zone *a = left, *b = right;
    int order = ZOE_COMPARE(b->end_ns - b->start_ns, a->end_ns - a->start_ns);
    return order ? order : ZOE_COMPARE(a->depth, b->depth);
}

static int compare_by_track_and_start(const void *left, const void *right) {
    const zoe_timeline_zone *a = left, *b = right;
    int order = ZOE_COMPARE(a->kind, b->kind);
    order = order ? order : ZOE_COMPARE(a->track, b->track);
    order = order ? order : ZOE_COMPARE(a->start_ns, b->start_ns);
    return order ? order : ZOE_COMPARE(a->depth, b->depth);
}

void zoe_live_timeline_publish(zoe_live_timeline *timeline, const zoe_chunk_history *history,
                               int64_t window_ns, bool skip_rate_limit) {
    int64_t now_ns = history->progress.time_ns;
    bool is_due = zoe_frame_stats_get_cost_ns(&timeline->candidate) >
                      zoe_frame_stats_get_cost_ns(&timeline->published) ||
                  now_ns - timeline->published.start_ns > HOLD_NS;
    if (!timeline->candidate.time_ns || !is_due ||
        (!skip_rate_limit && now_ns - timeline->built_ns < REBUILD_INTERVAL_NS)) {
        return;
    }
    timeline->built_ns = now_ns;
    timeline->published = timeline->candidate;
    timeline->candidate = (zoe_frame_stats){0};
    timeline->zones.count = 0;
    for (const zoe_retained_chunk *retained =
             zoe_chunk_history_find(history, 0, timeline->published.start_ns);
         retained; retained = zoe_chunk_history_find(history, retained->sequence + 1, 0)) {
        add_chunk(timeline, retained);
    }
    zoe_array_sort(&timeline->zones, compare_by_duration);
    timeline->zones.count = ZOE_MIN(timeline->zones.count, ZOE_STATS_MAX_TIMELINE);
    zoe_array_sort(&timeline->zones, compare_by_track_and_start);

    zoe_timeline_zone list[LIST_ITEMS] = {0};
    memcpy(list, &timeline->published, sizeof timeline->published);
    const zoe_timeline_zone *zones = timeline->zones.items;
    for (uint32_t i = 0, track = 0; i < timeline->zones.count; i++) {
        track += i && (zones[i].kind != zones[i - 1].kind || zones[i].track != zones[i - 1].track);
        list[FRAME_ITEMS + i] = zones[i];
        list[FRAME_ITEMS + i].track = track;
    }
    zoe_snapshot_buffer_publish(&snapshot, window_ns, list, FRAME_ITEMS + timeline->zones.count,
                                sizeof *list);
}

void zoe_live_timeline_free(zoe_live_timeline *timeline) {
    zoe_events_free(&timeline->events);
    zoe_array_free(&timeline->zones);
}

size_t zoe_stats_worst_frame(zoe_frame_stats *frame, zoe_timeline_zone *zones, size_t capacity) {
    if (!atomic_load(&is_requested)) {
        atomic_store(&is_requested, true);
    }
    zoe_timeline_zone list[LIST_ITEMS];
    size_t requested_count = FRAME_ITEMS + (zones ? ZOE_MIN(capacity, ZOE_STATS_MAX_TIMELINE) : 0);
    size_t count =
        zoe_snapshot_buffer_read(&snapshot, zoe_live_mark_polled(), ZOE_SNAPSHOT_BUFFER_FIRST, list,
                                 requested_count, sizeof *list);
    if (count && frame) {
        memcpy(frame, list, sizeof *frame);
        zoe_sanitizer_mark_initialized(frame, sizeof *frame);
    }
    if (count <= FRAME_ITEMS || !zones) {
        return 0;
    }
    memcpy(zones, list + FRAME_ITEMS, (count - FRAME_ITEMS) * sizeof *zones);
    zoe_sanitizer_mark_initialized(zones, (count - FRAME_ITEMS) * sizeof *zones);
    return count - FRAME_ITEMS;
}
