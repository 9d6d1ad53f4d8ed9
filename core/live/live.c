#include "core/live/live.h"

#include "core/base/allocator.h"
#include "core/client/emit.h"
#include "core/format/job_records.h"
#include "core/frames/aggregator.h"
#include "core/live/flight_recorder.h"
#include "core/live/flight_requests.h"
#include "core/os/clock.h"

struct zoe_live {
    zoe_chunk_history *history;
    zoe_events events;
    zoe_frame_aggregator *aggregator;
    int64_t window_ns;         /* the time of the last reset applied to the components */
    zoe_frame_set primary_set; /* the frame set that the components receive */
    zoe_live_frames frames;
    zoe_live_zones zones;
    zoe_live_plots plots;
    zoe_live_timeline timeline;
    zoe_flight_recorder flight_recorder;
};

static _Atomic int64_t reset_ns;
static _Atomic bool is_polled;

int64_t zoe_live_mark_polled(void) {
    if (!atomic_load(&is_polled)) {
        atomic_store(&is_polled, true);
    }
    return atomic_load(&reset_ns);
}

bool zoe_live_is_polled(void) {
    return atomic_load(&is_polled);
}

void zoe_stats_reset(void) {
    atomic_store(&reset_ns, zoe_os_get_time_ns());
}

const char *zoe_live_get_text(uint64_t id, zoe_definition_kind kind) {
    const zoe_interner_entry *definition = zoe_get_definition((uint32_t)id, kind);
    return definition ? definition->text : "";
}

static void add_frame(void *context, const zoe_frame *frame) {
    zoe_live *live = context;
    if (frame->set == live->primary_set && zoe_frame_is_timed(frame)) {
        const zoe_frame_stats *stats = zoe_live_frames_add(&live->frames, frame, live->window_ns);
        if (frame->end_ns > live->window_ns) {
            zoe_live_timeline_add_candidate(&live->timeline, stats, frame->thread);
        }
        zoe_flight_recorder_add_frame(&live->flight_recorder, &live->frames);
    }
}

static void reset_window(zoe_live *live) {
    live->window_ns = atomic_load(&reset_ns);
    zoe_live_frames_reset(&live->frames);
    zoe_live_zones_reset(&live->zones);
    zoe_live_plots_reset(&live->plots);
    zoe_live_timeline_reset(&live->timeline);
}

/* The frames of two windows are never mixed. */
static void follow_primary_set(zoe_live *live) {
    zoe_frame_set primary_set = zoe_get_primary_frame_set();
    if (live->primary_set != primary_set) {
        live->primary_set = primary_set;
        live->frames.count = 0;
        zoe_live_frames_reset(&live->frames);
        zoe_live_zones_reset(&live->zones);
        zoe_live_timeline_reset(&live->timeline);
    }
}

static void publish_statistics(zoe_live *live, bool skip_rate_limit) {
    zoe_live_frames_publish(&live->frames, live->window_ns);
    zoe_live_zones_publish(&live->zones, live->window_ns, live->history->progress.time_ns);
    zoe_live_plots_publish(&live->plots, live->window_ns);
    zoe_live_timeline_publish(&live->timeline, live->history, live->window_ns, skip_rate_limit);
}

zoe_live *zoe_live_create(zoe_chunk_history *history, const zoe_options *settings) {
    zoe_live *live = zoe_allocate_zeroed(1, sizeof *live);
    if (!live || !(live->aggregator = zoe_frame_aggregator_create(add_frame, live))) {
        zoe_deallocate(live);
        return nullptr;
    }
    live->history = live->flight_recorder.history = history;
    zoe_async_writer_init(&live->flight_recorder.writer, &history->process, settings);
    zoe_flight_requests_init(settings);
    reset_window(live);
    publish_statistics(live, false);
    return live;
}

static void add_record(zoe_live *live, const zoe_record *record, bool are_zones_requested) {
    zoe_frame_aggregator_add_record(live->aggregator, &live->events.directory, record);
    bool is_of_other_window = record->type == ZOE_RECORD_FRAME_MARK &&
                              record->fields[ZOE_MARK_WINDOW_SET] != live->primary_set;
    if (are_zones_requested && !is_of_other_window) {
        zoe_live_zones_add_record(&live->zones, &live->events, record, live->window_ns);
    }
    switch (record->type) {
    case ZOE_RECORD_PLOT_INT:
    case ZOE_RECORD_PLOT_DOUBLE:
        if (record->time_ns > live->window_ns) {
            zoe_live_plots_add_record(&live->plots, record);
        }
        break;
    case ZOE_RECORD_FRAME_MARK:
    case ZOE_RECORD_FRAME_BEGIN:
    case ZOE_RECORD_FRAME_END:
        zoe_flight_recorder_add_record(&live->flight_recorder, record);
        if (record->fields[ZOE_MARK_SET] == ZOE_MAIN_FRAMES) {
            live->timeline.matches_submit_time = record->fields[ZOE_MARK_WINDOW_OFFSET] != 0;
        }
        break;
    default:
        break;
    }
}

void zoe_live_add(zoe_live *live, const zoe_encoded_chunk *encoded) {
    zoe_events *events = &live->events;
    if (live->window_ns != atomic_load(&reset_ns)) {
        reset_window(live);
    }
    follow_primary_set(live);
    if (zoe_events_open_uncompressed(events, encoded->sections)) {
        bool are_zones_requested = zoe_live_zones_are_requested();
        if (are_zones_requested) {
            zoe_live_zones_add(&live->zones, events, live->window_ns);
        }
        uint64_t types = ZOE_AGGREGATED_RECORDS | ZOE_RECORD_BIT(ZOE_RECORD_PLOT_INT) |
                         ZOE_RECORD_BIT(ZOE_RECORD_PLOT_DOUBLE) |
                         (are_zones_requested ? ZOE_RECORD_BIT(ZOE_RECORD_SLICE) : 0);
        zoe_record_reader reader;
        zoe_record record;
        for (zoe_events_read_records(events, &reader);
             zoe_record_read_next_of_types(&reader, types, &record);) {
            add_record(live, &record, are_zones_requested);
        }
        zoe_frame_aggregator_end_chunk(live->aggregator, &events->directory);
    }
    zoe_flight_recorder_collect_chunks(&live->flight_recorder);
    if (encoded->directory->ends_pass) {
        publish_statistics(live, false);
    }
}

bool zoe_live_before_pass(zoe_live *live, int64_t now_ns) {
    return zoe_flight_recorder_before_pass(&live->flight_recorder, now_ns);
}

void zoe_live_after_pass(zoe_live *live) {
    zoe_flight_recorder_after_pass(&live->flight_recorder);
}

void zoe_live_flush(zoe_live *live) {
    publish_statistics(live, true);
    zoe_async_writer_poll(&live->flight_recorder.writer, true);
}

void zoe_live_finish(zoe_live *live) {
    zoe_frame_aggregator_finish(live->aggregator);
    publish_statistics(live, true);
    zoe_flight_recorder_finish(&live->flight_recorder);
    zoe_frame_aggregator_destroy(live->aggregator);
    zoe_live_frames_free(&live->frames);
    zoe_live_zones_free(&live->zones);
    zoe_live_plots_reset(&live->plots);
    zoe_live_timeline_free(&live->timeline);
    zoe_events_free(&live->events);
    zoe_deallocate(live);
}
