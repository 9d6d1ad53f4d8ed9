/* GPU spans as trace events. The slices of one track must nest, while spans may overlap, so each
 * queue gets as many tracks as it needs. */

#include "tool/formats/chrome/chrome.h"
#include "tool/formats/chrome/span_args.h"

typedef struct gpu_track {
    uint64_t tid;
    ZOE_ARRAY(int64_t) ends; /* of its open spans, outermost first */
} gpu_track;

typedef ZOE_ARRAY(gpu_track) gpu_tracks;

void zoe_chrome_defer_span(zoe_chrome_writer *out, uint64_t tid, const zoe_record *record) {
    out->entry.count = 0;
    zoe_record deferred = *record;
    deferred.run = (uint32_t)tid;
    zoe_span_serialize(&out->entry, &deferred);
    out->failed |= out->entry.failed;
    zoe_sort_key key = {zoe_get_field_ns(record, ZOE_SPAN_START_NS),
                        -zoe_get_field_ns(record, ZOE_SPAN_DURATION_NS),
                        (uint32_t)record->fields[ZOE_SPAN_TRACK]};
    zoe_sorter_add(&out->spans, key, zoe_buffer_to_slice(&out->entry));
}

static gpu_track *add_track(zoe_chrome_writer *out, gpu_tracks *tracks, uint32_t id) {
    const zoe_definition *track =
        zoe_dictionary_get(&out->stream->dictionary, id, ZOE_DEFINITION_TRACK);
    const char *device =
        zoe_dictionary_get(&out->stream->dictionary, track->numbers[2], ZOE_DEFINITION_TEXT)->text;
    char number[32] = "";
    if (tracks->count > 0) {
        snprintf(number, sizeof number, ", lane %zu", tracks->count + 1);
    }
    char title[2 * ZOE_METADATA_SIZE];
    snprintf(title, sizeof title, "GPU %.200s%s%.200s%s%s", track->text, *device ? " (" : "",
             device, *device ? ")" : "", number);
    gpu_track added = {.tid = zoe_chrome_add_track(out, title)};
    return zoe_array_push(tracks, added) ? &tracks->items[tracks->count - 1] : nullptr;
}

/* A nested span goes under a span that encloses it, and any other to an empty track. */
static gpu_track *select_track(gpu_tracks *tracks, int64_t start_ns, int64_t end_ns,
                               uint64_t depth) {
    gpu_track *empty = nullptr;
    for (size_t i = 0; i < tracks->count; i++) {
        gpu_track *candidate = &tracks->items[i];
        while (candidate->ends.count > 0 &&
               candidate->ends.items[candidate->ends.count - 1] <= start_ns) {
            candidate->ends.count--;
        }
        if (candidate->ends.count == depth &&
            (depth == 0 || candidate->ends.items[depth - 1] >= end_ns)) {
            return candidate;
        }
        empty = empty || candidate->ends.count > 0 ? empty : candidate;
    }
    return empty;
}

static void put_submit_flow(zoe_chrome_writer *out, const zoe_record *span, uint64_t tid) {
    zoe_slice name = zoe_slice_from_text("submit", SIZE_MAX);
    uint64_t thread = span->fields[ZOE_SPAN_SUBMIT_THREAD];
    int64_t submit_ns = zoe_get_field_ns(span, ZOE_SPAN_SUBMIT_NS);
    int64_t start_ns = zoe_get_field_ns(span, ZOE_SPAN_START_NS);
    if (submit_ns < out->origin_ns || submit_ns > start_ns) {
        return;
    }
    out->flow_count++;
    /* A flow must start at a slice, and a submit need not be inside a zone. DevTools requires one
     * category for the flow and both slices. */
    zoe_chrome_begin_event(out, "X", "zoe.gpu", name, thread, submit_ns);
    zoe_json_write_int(&out->json, "dur", 0);
    zoe_json_end_object(&out->json);
    zoe_chrome_begin_event(out, "s", "zoe.gpu", name, thread, submit_ns);
    zoe_json_write_uint(&out->json, "id", out->flow_count);
    zoe_json_end_object(&out->json);
    zoe_chrome_begin_event(out, "f", "zoe.gpu", name, tid, start_ns);
    zoe_json_write_uint(&out->json, "id", out->flow_count);
    zoe_json_write_string(&out->json, "bp", "e");
    zoe_json_end_object(&out->json);
}

/* With several windows, the span's own field is written as "present", for the importer. */
static void put_frame_number(zoe_chrome_writer *out, zoe_span_frame_finder *finder,
                             const zoe_record *span) {
    const zoe_capture *capture = out->job->capture;
    uint64_t frame = span->fields[ZOE_SPAN_FRAME];
    if (out->stream->first_window_name) {
        zoe_json_write_uint(&out->json, "present", frame);
    }
    if (zoe_find_span_frame(finder, capture, (uint32_t)(out->stream - capture->streams.items),
                            zoe_get_field_ns(span, ZOE_SPAN_SUBMIT_NS), &frame)) {
        zoe_json_write_uint(&out->json, "frame", frame);
    }
}

static void put_span(zoe_chrome_writer *out, zoe_span_frame_finder *finder, const zoe_record *span,
                     uint64_t tid) {
    zoe_json *json = &out->json;
    const uint64_t *fields = span->fields;
    bool matched = !(fields[ZOE_SPAN_FLAGS] & ZOE_SPAN_UNMATCHED);
    int64_t start_ns = zoe_get_field_ns(span, ZOE_SPAN_START_NS);
    zoe_chrome_begin_event(out, "X", "zoe.gpu",
                           zoe_chrome_get_name(out, fields[ZOE_SPAN_SITE], ZOE_DEFINITION_SITE),
                           tid, start_ns);
    zoe_chrome_write_duration(out, start_ns,
                              start_ns + zoe_get_field_ns(span, ZOE_SPAN_DURATION_NS),
                              fields[ZOE_SPAN_DEPTH]);
    zoe_chrome_begin_args(out);
    zoe_json_write_text(json, "queue",
                        zoe_chrome_get_name(out, fields[ZOE_SPAN_TRACK], ZOE_DEFINITION_TRACK));
    if (matched) {
        put_frame_number(out, finder, span);
        zoe_json_write_fixed(json, "submit_ts",
                             zoe_get_field_ns(span, ZOE_SPAN_SUBMIT_NS) - out->origin_ns, 3);
    }
    for (size_t i = 0; i < ZOE_SPAN_FIELDS; i++) {
        if (zoe_span_arg_names[i] && fields[i]) {
            zoe_json_write_uint(json, zoe_span_arg_names[i], fields[i]);
        }
    }
    zoe_json_write_uint(json, "noted_by", span->run);
    zoe_json_write_fixed(json, "noted_ts", span->time_ns - out->origin_ns, 3);
    if (span->text.size > 0) {
        zoe_json_write_text(json, "text", span->text);
    }
    zoe_chrome_end_args(out);
    if (matched && fields[ZOE_SPAN_DEPTH] == 0) {
        put_submit_flow(out, span, tid);
    }
}

static void free_tracks(gpu_tracks *tracks) {
    for (size_t i = 0; i < tracks->count; i++) {
        zoe_array_free(&tracks->items[i].ends);
    }
    zoe_array_free(tracks);
}

bool zoe_chrome_write_spans(zoe_chrome_writer *out) {
    gpu_tracks tracks = {0};
    zoe_span_frame_finder finder = {0};
    uint32_t queue_id = 0;
    zoe_sort_key key;
    for (zoe_slice bytes; zoe_sorter_read_next(&out->spans, &key, &bytes); queue_id = key.group) {
        if (key.group != queue_id) {
            free_tracks(&tracks);
        }
        uint64_t fields[ZOE_SPAN_FIELDS];
        zoe_record span = zoe_span_deserialize(bytes, fields);
        int64_t end_ns = key.time_ns - key.rank;
        gpu_track *selected = select_track(&tracks, key.time_ns, end_ns, fields[ZOE_SPAN_DEPTH]);
        selected = selected ? selected : add_track(out, &tracks, key.group);
        if (!selected || !zoe_array_push(&selected->ends, end_ns)) {
            out->failed = true;
            break;
        }
        put_span(out, &finder, &span, selected->tid);
    }
    zoe_os_error error = out->spans.error;
    free_tracks(&tracks);
    zoe_span_frame_finder_free(&finder);
    zoe_sorter_free(&out->spans);
    zoe_os_set_last_error(error);
    return !error;
}
