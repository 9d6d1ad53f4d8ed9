/* The "capture" query: processes, tracks, gaps and notices. */
#include <string.h>

#include "core/format/job_records.h"
#include "core/format/probe_records.h"
#include "core/os/text.h"
#include "tool/analysis/scan/scan.h"
#include "tool/viewer/queries/timeline_items.h"
#include "tool/viewer/queries/view_model.h"

static constexpr size_t DETAIL_SIZE = 2 * ZOE_METADATA_SIZE;
#define LINK_RECORDS                                                                    \
    (ZOE_RECORD_BIT(ZOE_RECORD_FIBER_SWITCH) | ZOE_RECORD_BIT(ZOE_RECORD_JOB_STARTED) | \
     ZOE_RECORD_BIT(ZOE_RECORD_JOB_AWAITED) | ZOE_RECORD_BIT(ZOE_RECORD_LOCK_ACQUIRED))

typedef struct track_writer {
    const zoe_view_model *model;
    zoe_json *json;
    uint32_t process; /* the stream under whose heading the tracks go */
} track_writer;

/* The recorder's counters are a stream of their own, but belong with the program's tracks. */
static uint32_t get_owner_stream(const zoe_capture *capture, uint32_t index) {
    const zoe_capture_stream *stream = &capture->streams.items[index];
    const zoe_capture_stream *main_stream = &capture->streams.items[capture->main_stream];
    return zoe_stream_is_counters(stream) && !zoe_stream_is_counters(main_stream)
               ? capture->main_stream
               : index;
}

/* Leaves the track's object open. */
static void begin_track(const track_writer *self, zoe_track track, const char *name,
                        const char *detail) {
    static const char *const kinds[] = {"frames", "thread", "gpu", "plot", "messages"};
    zoe_json_begin_object(self->json, nullptr);
    zoe_json_write_track(self->json, "id", track);
    zoe_json_write_string(self->json, "kind", kinds[track.kind]);
    zoe_json_write_uint(self->json, "process", self->process);
    zoe_json_write_string(self->json, "name", name);
    zoe_json_write_string(self->json, "detail", detail);
}

static void write_frame_track(const track_writer *self, uint32_t index,
                              const zoe_capture_set *set) {
    const zoe_view_model *model = self->model;
    const zoe_capture_stream *stream = &model->capture->streams.items[index];
    zoe_track track = {ZOE_TRACK_FRAMES, index, set->set};
    const zoe_frame_series *series = zoe_overview_find_series(&model->overview, track);
    if (!series) {
        return;
    }
    zoe_json *json = self->json;
    const char *name = zoe_get_frame_set_name(stream, set->set);
    begin_track(self, track, set->set || *name ? name : "Frames", "");
    zoe_json_begin_object(json, "frames");
    zoe_json_write_bool(json, "main", set->set == stream->main_set);
    zoe_json_write_bool(json, "thumbnails",
                        set->set == 0 &&
                            stream->record_types & ZOE_RECORD_BIT(ZOE_RECORD_THUMBNAIL));
    zoe_json_write_uint(json, "first", set->first_number);
    zoe_json_write_uint(json, "last", set->last_number);
    zoe_json_write_int(json, "end", series->last.end_ns - model->capture->start_ns);
    zoe_json_write_int(json, "median", series->median_ns);
    zoe_json_write_int(json, "mean",
                       series->times.total / (int64_t)ZOE_MAX(series->times.count, 1));
    zoe_json_write_int(json, "slow", zoe_series_get_slow_threshold_ns(series, model->budget_ns));
    zoe_json_end_object(json);
    zoe_json_end_object(json);
}

static void write_thread_track(const track_writer *self, uint32_t index,
                               const zoe_capture_thread *thread) {
    const char *name =
        zoe_get_thread_name(&self->model->capture->streams.items[index], thread->thread);
    char id[32];
    snprintf(id, sizeof id, "thread %u", thread->os_thread);
    if (thread->has_zones) {
        begin_track(self, (zoe_track){ZOE_TRACK_THREAD, index, thread->thread}, *name ? name : id,
                    *name ? id : "");
        zoe_json_end_object(self->json);
    }
}

typedef struct named_thread {
    const char *name;
    const zoe_capture_thread *thread;
} named_thread;

/* Natural order, so "worker 2" precedes "worker 10". Unnamed threads come last. */
static int compare_threads(const void *a, const void *b) {
    const named_thread *left = a;
    const named_thread *right = b;
    int order = *left->name && *right->name ? zoe_os_compare_naturally(left->name, right->name)
                                            : ZOE_COMPARE(!*left->name, !*right->name);
    return order ? order : ZOE_COMPARE(left->thread->thread, right->thread->thread);
}

static void write_other_threads(const track_writer *self, uint32_t index,
                                const zoe_capture_thread *frame_thread) {
    const zoe_capture_stream *stream = &self->model->capture->streams.items[index];
    ZOE_ARRAY(named_thread) threads = {0};
    for (size_t i = 0; i < stream->threads.count; i++) {
        const zoe_capture_thread *thread = &stream->threads.items[i];
        named_thread named = {zoe_get_thread_name(stream, thread->thread), thread};
        self->json->failed |= thread != frame_thread && !zoe_array_push(&threads, named);
    }
    zoe_array_sort(&threads, compare_threads);
    for (size_t i = 0; i < threads.count; i++) {
        write_thread_track(self, index, threads.items[i].thread);
    }
    zoe_array_free(&threads);
}

/* Depth 1 counts too, since a queue's outermost span may never have finished. */
static bool has_cells(const zoe_view_model *model, zoe_track track) {
    return zoe_lod_grid_find_row(&model->overview.records, track, 0) ||
           zoe_lod_grid_find_row(&model->overview.records, track, 1);
}

static void write_defined_tracks(const track_writer *self, uint32_t index,
                                 zoe_definition_kind kind) {
    const zoe_capture_stream *stream = &self->model->capture->streams.items[index];
    for (uint32_t id = 1; id < stream->dictionary.entries.count; id++) {
        const zoe_definition *definition = &stream->dictionary.entries.items[id];
        zoe_track track = {kind == ZOE_DEFINITION_PLOT ? ZOE_TRACK_PLOT : ZOE_TRACK_GPU, index, id};
        if (definition->numbers[0] != kind || !has_cells(self->model, track)) {
            continue;
        }
        const char *unit_or_api =
            zoe_get_definition_text(stream, definition->numbers[1], ZOE_DEFINITION_TEXT);
        if (kind == ZOE_DEFINITION_PLOT) {
            begin_track(self, track, definition->text, unit_or_api);
            zoe_json_write_string(self->json, "unit", unit_or_api);
        } else {
            const char *device =
                zoe_get_definition_text(stream, definition->numbers[2], ZOE_DEFINITION_TEXT);
            char detail[DETAIL_SIZE];
            snprintf(detail, sizeof detail, "%s%s%s", unit_or_api,
                     *unit_or_api && *device ? ", " : "", device);
            begin_track(self, track, definition->text, detail);
        }
        zoe_json_end_object(self->json);
    }
}

/* The thread that marks frames comes first, followed by the GPU queues. */
static void write_stream_tracks(const track_writer *self, uint32_t index) {
    const zoe_capture_stream *stream = &self->model->capture->streams.items[index];
    const zoe_frame_series *main_series = zoe_overview_find_series(
        &self->model->overview, (zoe_track){ZOE_TRACK_FRAMES, index, stream->main_set});
    const zoe_capture_thread *frame_thread =
        main_series ? zoe_capture_find_thread(stream, main_series->last.thread) : nullptr;
    /* The page selects the first track of frames. */
    const zoe_capture_set *main_set = zoe_capture_find_set(stream, stream->main_set);
    if (main_set) {
        write_frame_track(self, index, main_set);
    }
    for (size_t i = 0; i < stream->sets.count; i++) {
        if (stream->sets.items[i].set != stream->main_set) {
            write_frame_track(self, index, &stream->sets.items[i]);
        }
    }
    if (stream->record_types & ZOE_RECORD_BIT(ZOE_RECORD_MESSAGE)) {
        begin_track(self, (zoe_track){ZOE_TRACK_MESSAGES, index, 0}, "Messages", "");
        zoe_json_end_object(self->json);
    }
    if (frame_thread) {
        write_thread_track(self, index, frame_thread);
        write_defined_tracks(self, index, ZOE_DEFINITION_TRACK);
    }
    write_other_threads(self, index, frame_thread);
    if (!frame_thread) {
        write_defined_tracks(self, index, ZOE_DEFINITION_TRACK);
    }
    write_defined_tracks(self, index, ZOE_DEFINITION_PLOT);
}

static void write_process_tracks(const zoe_view_model *model, zoe_json *json, uint32_t index) {
    track_writer self = {model, json, index};
    if (get_owner_stream(model->capture, index) != index) {
        return;
    }
    write_stream_tracks(&self, index);
    for (uint32_t i = 0; index == model->capture->main_stream && i < model->capture->streams.count;
         i++) {
        if (i != index && get_owner_stream(model->capture, i) == index) {
            write_stream_tracks(&self, i);
        }
    }
}

/* The main process comes first, or in a live view the attached one. */
static void write_tracks(const zoe_view_model *model, zoe_json *json) {
    const zoe_capture *capture = model->capture;
    uint32_t first = capture->main_stream;
    for (uint32_t i = 0; model->is_live && i < capture->streams.count; i++) {
        first = capture->streams.items[i].id == model->live.stream ? i : first;
    }
    zoe_json_begin_array(json, "tracks");
    if (first < capture->streams.count) {
        write_process_tracks(model, json, first);
    }
    for (uint32_t i = 0; i < capture->streams.count; i++) {
        if (i != first) {
            write_process_tracks(model, json, i);
        }
    }
    zoe_json_end_array(json);
}

static void write_processes(const zoe_capture *capture, zoe_json *json) {
    zoe_json_begin_array(json, "processes");
    for (size_t i = 0; i < capture->streams.count; i++) {
        const zoe_capture_stream *stream = &capture->streams.items[i];
        const zoe_process *process = &stream->process;
        char exit_text[48] = "";
        if (stream->ended && stream->end.reason == ZOE_END_KILLED) {
            snprintf(exit_text, sizeof exit_text, ", killed by signal %u", stream->end.code);
        }
        char detail[DETAIL_SIZE];
        snprintf(detail, sizeof detail, "process %u%s%s%s", process->pid,
                 *process->host ? " on " : "", process->host, exit_text);
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "name", process->program);
        zoe_json_write_string(json, "detail", detail);
        zoe_json_write_uint(json, "pid", process->pid);
        zoe_json_write_int(json, "end", stream->end_ns - capture->start_ns);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

static void write_gaps(const zoe_capture *capture, zoe_json *json) {
    zoe_json_begin_array(json, "gaps");
    for (uint32_t i = 0; i < capture->streams.count; i++) {
        const zoe_capture_stream *stream = &capture->streams.items[i];
        for (const zoe_gap *gap = stream->gaps.items;
             gap && gap < stream->gaps.items + stream->gaps.count; gap++) {
            if (gap->kind != ZOE_GAP_EARLIER) {
                zoe_json_begin_object(json, nullptr);
                zoe_json_write_uint(json, "process", get_owner_stream(capture, i));
                zoe_json_write_int(json, "start", gap->from_ns - capture->start_ns);
                zoe_json_write_int(json, "end", gap->until_ns - capture->start_ns);
                zoe_json_write_uint(json, "events", gap->events);
                zoe_json_end_object(json);
            }
        }
    }
    zoe_json_end_array(json);
}

static void write_notices(const zoe_view_model *model, zoe_json *json) {
    char integrity[ZOE_CAPTURE_ERROR_SIZE];
    zoe_json_begin_array(json, "notices");
    /* A live capture has no END chunk yet, which is not an error. */
    if (!model->is_live &&
        zoe_capture_describe_integrity(model->capture, integrity, sizeof integrity)) {
        char sentence[sizeof integrity + 32];
        snprintf(sentence, sizeof sentence, "This capture is incomplete: %s.", integrity);
        zoe_json_write_string(json, nullptr, sentence);
    }
    if (model->live.dropped_oldest) {
        zoe_json_write_string(json, nullptr,
                              "The oldest frames were dropped. --keep sets the size limit.");
    }
    for (size_t i = 0; i < ZOE_MAX_NOTICES; i++) {
        if (model->notices[i][0]) {
            zoe_json_write_string(json, nullptr, model->notices[i]);
        }
    }
    zoe_json_end_array(json);
}

bool zoe_query_capture(const zoe_view_model *model, zoe_request *, zoe_json *json) {
    const zoe_capture *capture = model->capture;
    zoe_json_write_uint(json, "version", model->version);
    zoe_json_write_string(json, "title", model->title);
    zoe_json_write_int(json, "origin", capture->start_ns);
    zoe_json_write_int(json, "end", ZOE_MAX(0, capture->end_ns - capture->start_ns));
    zoe_json_write_int(json, "budget", model->budget_ns ? model->budget_ns : ZOE_DEFAULT_BUDGET_NS);
    zoe_json_write_string(json, "baseline", model->baseline);
    zoe_json_write_bool(json, "samples",
                        zoe_capture_has_any_records(capture, ZOE_RECORD_BIT(ZOE_RECORD_SAMPLE)));
    zoe_json_write_bool(json, "links", zoe_capture_has_any_records(capture, LINK_RECORDS));
    zoe_json_write_uint(json, "baselines", model->baseline_count);
    if (model->is_live) {
        zoe_json_begin_object(json, "live");
        zoe_json_write_bool(json, "connected", model->live.connected);
        zoe_json_write_string(json, "target", model->live.target);
        zoe_json_write_string(json, "problem", model->live.error);
        zoe_json_end_object(json);
    }
    write_notices(model, json);
    write_processes(capture, json);
    write_tracks(model, json);
    write_gaps(capture, json);
    return true;
}
