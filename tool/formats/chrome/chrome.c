/* Trace-event JSON. Data that the format cannot represent goes into metadata events named zoe_*,
 * which other readers ignore and zoe import restores. */
#include "tool/formats/chrome/chrome.h"

#include <float.h>
#include <math.h>
#include <stdckdint.h>
#include <string.h>

#include "core/format/job_records.h"
#include "core/os/base64.h"
#include "core/os/log.h"

/* Above every process and thread id of Linux. */
static constexpr uint32_t FIRST_SYNTHETIC_ID = 5000000;
static constexpr int FS_PER_NS = 1000000;
/* A duration reduced by this much still rounds to the same nanosecond. */
static constexpr int MAX_MARGIN_FS = 300000;

void zoe_chrome_begin_event(zoe_chrome_writer *out, const char *phase, const char *category,
                            zoe_slice name, uint64_t tid, int64_t time_ns) {
    zoe_json *json = &out->json;
    zoe_json_begin_object(json, nullptr);
    zoe_json_write_string(json, "ph", phase);
    zoe_json_write_string(json, "cat", category);
    zoe_json_write_text(json, "name", name);
    zoe_json_write_uint(json, "pid", out->pid);
    zoe_json_write_uint(json, "tid", tid);
    zoe_json_write_fixed(json, "ts", time_ns - out->origin_ns, 3);
}

void zoe_chrome_write_duration(zoe_chrome_writer *out, int64_t start_ns, int64_t end_ns,
                               uint64_t depth) {
    int64_t duration_ns = end_ns - start_ns, duration_fs;
    double error_fs = 4 * DBL_EPSILON * (double)(end_ns - out->origin_ns) * FS_PER_NS;
    double margin_fs = fmin(ceil(error_fs) * ((double)depth + 1), MAX_MARGIN_FS);
    /* After some days, a double has no sub-nanosecond precision, and exact nanoseconds have
     * priority. */
    if (duration_ns <= 0 || ckd_mul(&duration_fs, duration_ns, FS_PER_NS) ||
        error_fs > MAX_MARGIN_FS) {
        zoe_json_write_fixed(&out->json, "dur", duration_ns, 3);
    } else {
        zoe_json_write_fixed(&out->json, "dur", duration_fs - (int64_t)margin_fs, 9);
    }
}

void zoe_chrome_begin_args(zoe_chrome_writer *out) {
    zoe_json_begin_object(&out->json, "args");
}

void zoe_chrome_end_args(zoe_chrome_writer *out) {
    zoe_json_end_object(&out->json);
    zoe_json_end_object(&out->json);
}

zoe_slice zoe_chrome_get_name(const zoe_chrome_writer *out, uint64_t id, zoe_definition_kind kind) {
    const zoe_definition *name = zoe_dictionary_get(&out->stream->dictionary, (uint32_t)id, kind);
    return zoe_slice_from_text(name->text, name->length);
}

static void begin_metadata(zoe_chrome_writer *out, const char *name, uint64_t tid,
                           int64_t time_ns) {
    zoe_chrome_begin_event(out, "M", "__metadata", zoe_slice_from_text(name, SIZE_MAX), tid,
                           time_ns);
    zoe_chrome_begin_args(out);
}

static void put_name(zoe_chrome_writer *out, const char *event_name, uint64_t tid, zoe_slice name) {
    begin_metadata(out, event_name, tid, out->origin_ns);
    zoe_json_write_text(&out->json, "name", name);
    zoe_chrome_end_args(out);
}

uint64_t zoe_chrome_add_track(zoe_chrome_writer *out, const char *name) {
    put_name(out, "thread_name", out->next_unused_id, zoe_slice_from_text(name, SIZE_MAX));
    return out->next_unused_id++;
}

static uint64_t allocate_id(zoe_chrome_writer *out, zoe_map *used_ids, uint32_t preferred_id) {
    bool is_free = preferred_id > 0 && preferred_id < FIRST_SYNTHETIC_ID &&
                   !zoe_map_get(used_ids, preferred_id);
    out->failed |= is_free && !zoe_map_put(used_ids, preferred_id, 1);
    return is_free ? preferred_id : out->next_unused_id++;
}

static void put_process(zoe_chrome_writer *out) {
    const zoe_capture_stream *stream = out->stream;
    const zoe_process *process = &stream->process;
    zoe_json *json = &out->json;
    char name[ZOE_METADATA_SIZE + 16];
    snprintf(name, sizeof name, "%s%s", process->program,
             zoe_stream_is_counters(stream) ? " (counters)" : "");
    put_name(out, "process_name", 0, zoe_slice_from_text(name, SIZE_MAX));

    begin_metadata(out, "zoe_process", 0, stream->start_ns);
    zoe_json_write_int(json, "duration_ns", stream->end_ns - stream->start_ns);
    zoe_json_write_uint(json, "pid", process->pid);
    zoe_json_write_uint(json, "parent_pid", process->parent_pid);
    zoe_json_write_uint(json, "cores", process->cores);
    if (process->start_unix_ns) {
        zoe_json_write_int(json, "unix_ns",
                           (int64_t)((uint64_t)process->start_unix_ns +
                                     (uint64_t)(stream->start_ns - process->start_ns)));
    }
    zoe_json_write_string(json, "program", process->program);
    zoe_json_write_string(json, "build", process->build);
    zoe_json_write_string(json, "host", process->host);
    zoe_json_write_string(json, "system", process->system);
    zoe_json_write_string(json, "cpu", process->cpu);
    zoe_json_write_string(json, "clock", process->clock);
    if (stream->ended) {
        zoe_json_write_uint(json, "end_reason", stream->end.reason);
        zoe_json_write_uint(json, "end_code", stream->end.code);
    }
    zoe_chrome_end_args(out);
}

static void put_definitions(zoe_chrome_writer *out) {
    for (size_t id = 1; id < out->stream->dictionary.entries.count; id++) {
        const zoe_definition *entry = &out->stream->dictionary.entries.items[id];
        begin_metadata(out, "zoe_definition", 0, out->origin_ns);
        zoe_json_write_uint(&out->json, "id", id);
        zoe_json_write_text(&out->json, "text", zoe_slice_from_text(entry->text, entry->length));
        zoe_json_begin_array(&out->json, "fields");
        for (size_t i = 0; i < ZOE_COUNT_OF(entry->numbers); i++) {
            zoe_json_write_uint(&out->json, nullptr, entry->numbers[i]);
        }
        zoe_json_end_array(&out->json);
        zoe_chrome_end_args(out);
    }
}

static void put_threads(zoe_chrome_writer *out) {
    zoe_map used_ids = {0};
    zoe_map_clear(&out->tid_by_thread);
    for (size_t i = 0; i < out->stream->threads.count; i++) {
        const zoe_capture_thread *thread = &out->stream->threads.items[i];
        uint64_t tid = allocate_id(out, &used_ids, thread->os_thread);
        out->failed |= !zoe_map_put(&out->tid_by_thread, thread->thread, tid);
        begin_metadata(out, "zoe_thread", tid, out->origin_ns);
        zoe_json_write_uint(&out->json, "id", thread->os_thread);
        zoe_json_write_uint(&out->json, "number", thread->thread);
        zoe_chrome_end_args(out);
        if (thread->name) {
            put_name(out, "thread_name", tid,
                     zoe_chrome_get_name(out, thread->name, ZOE_DEFINITION_TEXT));
        }
    }
    zoe_map_free(&used_ids);
}

static void put_zone(void *context, uint32_t thread, const zoe_zone *zone,
                     const zoe_zone_attributes *attributes, bool shares_end) {
    zoe_chrome_writer *out = context;
    bool finished = zone->end_ns != ZOE_STILL_OPEN;
    zoe_chrome_begin_event(out, finished ? "X" : "B", "zoe.cpu",
                           zoe_chrome_get_name(out, zone->site, ZOE_DEFINITION_SITE),
                           zoe_map_get(&out->tid_by_thread, thread), zone->start_ns);
    if (finished && shares_end) {
        zoe_chrome_write_duration(out, zone->start_ns, zone->end_ns, zone->depth);
    } else if (finished) {
        zoe_json_write_fixed(&out->json, "dur", zone->end_ns - zone->start_ns, 3);
    }
    /* Some readers group zones by "args", so keys that only zoe needs are outside it. */
    zoe_json_write_uint(&out->json, "site", zone->site);
    if (attributes->order) {
        zoe_json_write_uint(&out->json, "order", attributes->order);
    }
    if (zone->end_ns == zone->start_ns) {
        zoe_json_write_uint(&out->json, "depth", zone->depth);
    }
    zoe_chrome_begin_args(out);
    if (attributes->text.size > 0) {
        zoe_json_write_text(&out->json, "text", attributes->text);
    }
    if (attributes->has_value) {
        zoe_json_write_int(&out->json, "value", attributes->value);
    }
    if (attributes->color) {
        zoe_json_write_uint(&out->json, "color", attributes->color);
    }
    zoe_chrome_end_args(out);
}

static void put_position(zoe_chrome_writer *out, zoe_record_position position) {
    zoe_json_write_uint(&out->json, "depth", position.depth);
    if (position.preceding_begins) {
        zoe_json_write_uint(&out->json, "after", position.preceding_begins);
    }
}

static void put_plot(zoe_chrome_writer *out, uint64_t tid, const zoe_record *record) {
    double value;
    memcpy(&value, &record->fields[ZOE_PLOT_VALUE], sizeof value);
    zoe_chrome_begin_event(
        out, "C", "zoe.plot",
        zoe_chrome_get_name(out, record->fields[ZOE_PLOT_ID], ZOE_DEFINITION_PLOT), tid,
        record->time_ns);
    /* Each of a counter's "args" is drawn as a series, so the id is outside it. */
    zoe_json_write_uint(&out->json, "plot", record->fields[ZOE_PLOT_ID]);
    zoe_chrome_begin_args(out);
    if (record->type == ZOE_RECORD_PLOT_INT) {
        zoe_json_write_int(&out->json, "value", (int64_t)record->fields[ZOE_PLOT_VALUE]);
    } else if (isfinite(value)) {
        zoe_json_write_double(&out->json, "value", value);
    } else {
        zoe_json_write_string(&out->json, "value",
                              isnan(value) ? "nan"
                              : value > 0  ? "inf"
                                           : "-inf");
    }
    zoe_chrome_end_args(out);
}

static void put_raw_record(zoe_chrome_writer *out, uint64_t tid, const zoe_record *record,
                           zoe_record_position position) {
    size_t count = ZOE_RECORD_FIELDS;
    while (count > 0 && record->fields[count - 1] == 0) {
        count--;
    }
    begin_metadata(out, "zoe_record", tid, record->time_ns);
    zoe_json_write_uint(&out->json, "type", record->type);
    zoe_json_begin_array(&out->json, "fields");
    for (size_t i = 0; i < count; i++) {
        bool is_time = zoe_record_field_is_time(record->type, i);
        zoe_json_write_int(&out->json, nullptr,
                           (int64_t)(record->fields[i] - (is_time ? (uint64_t)out->origin_ns : 0)));
    }
    zoe_json_end_array(&out->json);
    put_position(out, position);
    if (record->type == ZOE_RECORD_THUMBNAIL) {
        out->entry.count = 0;
        zoe_put_base64(&out->entry, record->text);
        out->failed |= out->entry.failed;
        zoe_json_write_text(&out->json, "base64", zoe_buffer_to_slice(&out->entry));
    } else if (record->text.size > 0) {
        zoe_json_write_text(&out->json, "text", record->text);
    }
    zoe_chrome_end_args(out);
}

static void put_record(void *context, uint32_t thread, const zoe_record *record,
                       zoe_record_position position) {
    zoe_chrome_writer *out = context;
    uint64_t tid = zoe_map_get(&out->tid_by_thread, thread);
    switch (record->type) {
    case ZOE_RECORD_MESSAGE:
        zoe_chrome_begin_event(out, "i", "zoe.message", record->text, tid, record->time_ns);
        zoe_json_write_string(&out->json, "s", "t");
        zoe_chrome_begin_args(out);
        zoe_json_write_uint(&out->json, "level", record->fields[0]);
        put_position(out, position);
        zoe_chrome_end_args(out);
        break;
    case ZOE_RECORD_PLOT_INT:
    case ZOE_RECORD_PLOT_DOUBLE:
        put_plot(out, tid, record);
        break;
    case ZOE_RECORD_GPU_SPAN:
        zoe_chrome_defer_span(out, tid, record);
        break;
    default:
        put_raw_record(out, tid, record, position);
    }
}

static void put_frame(zoe_chrome_writer *out, uint64_t tid, zoe_slice name,
                      const zoe_frame *frame) {
    zoe_json *json = &out->json;
    zoe_chrome_begin_event(out, "X", "zoe.frame", name, tid, frame->start_ns);
    zoe_chrome_write_duration(out, frame->start_ns, frame->end_ns, 0);
    zoe_chrome_begin_args(out);
    zoe_json_write_uint(json, "frame", frame->number);
    zoe_json_write_bool(json, "timed", zoe_frame_is_timed(frame));
    zoe_json_write_string(json, "verdict", zoe_get_bound_name(frame->verdict));
    zoe_json_write_int(json, "cpu_ns", zoe_frame_get_cpu_ns(frame));
    if (frame->gpu_spans > 0) {
        zoe_json_write_int(json, "gpu_busy_ns", frame->gpu_busy_ns);
        zoe_json_write_int(json, "gpu_extent_ns", zoe_frame_get_gpu_extent_ns(frame));
        zoe_json_write_int(json, "queue_delay_ns", frame->queue_delay_ns);
        zoe_json_write_int(json, "latency_ns", zoe_frame_get_latency_ns(frame));
    }
    zoe_chrome_end_args(out);
}

static void put_frames(zoe_chrome_writer *out, uint32_t stream, uint32_t set) {
    bool is_main = set == out->stream->main_set;
    zoe_slice name =
        zoe_slice_from_text(is_main ? "Frame" : zoe_get_frame_set_name(out->stream, set), SIZE_MAX);
    char title[ZOE_METADATA_SIZE];
    snprintf(title, sizeof title, "Frames%s%s", is_main ? "" : ": ",
             is_main ? "" : (const char *)name.data);
    uint64_t tid = zoe_chrome_add_track(out, title);
    zoe_frame_iterator iterator = {out->job->capture, stream, set};
    for (zoe_frame frame; zoe_frame_iterator_next(&iterator, &frame);) {
        put_frame(out, tid, name, &frame);
    }
    zoe_frame_iterator_free(&iterator);
}

static void put_gap(void *context, const zoe_gap *gap) {
    zoe_chrome_writer *out = context;
    if (gap->kind == ZOE_GAP_EARLIER) {
        begin_metadata(out, "zoe_gap", 0, gap->from_ns);
    } else {
        zoe_chrome_begin_event(out, "i", "zoe.gap",
                               zoe_slice_from_text("Events were lost", SIZE_MAX), 0, gap->from_ns);
        zoe_json_write_string(&out->json, "s", "p");
        zoe_chrome_begin_args(out);
    }
    zoe_json_write_uint(&out->json, "events", gap->events);
    zoe_json_write_uint(&out->json, "kind", gap->kind);
    zoe_json_write_fixed(&out->json, "until_ts", gap->until_ns - out->origin_ns, 3);
    zoe_chrome_end_args(out);
}

static bool put_stream(zoe_chrome_writer *out, uint32_t index) {
    const zoe_capture *capture = out->job->capture;
    const zoe_capture_stream *stream = out->stream = &capture->streams.items[index];
    out->pid =
        allocate_id(out, &out->pids, zoe_stream_is_counters(stream) ? 0 : stream->process.pid);
    put_process(out);
    put_definitions(out);
    put_threads(out);
    for (size_t i = 0; i < stream->sets.count; i++) {
        put_frames(out, index, stream->sets.items[i].set);
    }
    for (size_t i = 0; i < stream->gaps.count; i++) {
        put_gap(out, &stream->gaps.items[i]);
    }
    zoe_visitor visitor = {out, put_zone, put_record, put_gap};
    out->failed |= !zoe_visit_stream(out->job, index, &visitor);
    return zoe_chrome_write_spans(out);
}

/* Readers drop events before 0, and a zone or a span can have begun before its capture. */
static int64_t find_earliest_ns(const zoe_capture *capture) {
    int64_t earliest = capture->start_ns;
    zoe_chunk_iterator iterator = {capture, ZOE_ALL_STREAMS};
    for (zoe_chunk_entry entry; zoe_chunk_iterator_next(&iterator, &entry);) {
        const zoe_directory *directory = zoe_chunk_iterator_get_directory(&iterator);
        for (size_t i = 0; directory && i < directory->open.count; i++) {
            earliest = ZOE_MIN(earliest, directory->open.items[i].start_ns);
        }
        earliest = entry.gpu_end_ns ? ZOE_MIN(earliest, entry.gpu_start_ns) : earliest;
    }
    zoe_chunk_iterator_free(&iterator);
    return earliest;
}

bool zoe_export_chrome(const zoe_export *job) {
    zoe_chrome_writer out = {.job = job,
                             .origin_ns = find_earliest_ns(job->capture),
                             .next_unused_id = FIRST_SYNTHETIC_ID};
    zoe_json_init_file(&out.json, job->out, ZOE_JSON_REVERSIBLE);
    zoe_json_begin_object(&out.json, nullptr);
    zoe_json_write_string(&out.json, "displayTimeUnit", "ns");
    zoe_json_write_bool(&out.json, "zoeReversibleText", true);
    zoe_json_begin_array(&out.json, "traceEvents");
    bool sorted = true;
    for (uint32_t i = 0; sorted && i < job->capture->streams.count; i++) {
        sorted = put_stream(&out, i);
    }
    if (!sorted) {
        zoe_log("cannot sort the GPU spans: %s; set TMPDIR to a disk with free space",
                zoe_os_describe_last_error());
    }
    zoe_json_end_array(&out.json);
    zoe_json_end_object(&out.json);
    out.failed |= !zoe_json_finish(&out.json) && !ferror(job->out);
    fputc('\n', job->out);
    zoe_map_free(&out.pids);
    zoe_map_free(&out.tid_by_thread);
    zoe_array_free(&out.entry);
    if (out.failed) {
        zoe_log("out of memory; free some memory, or export a range extracted with zoe trim");
    }
    return sorted && !out.failed;
}
