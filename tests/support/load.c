/* Loads all of a small capture into arrays. */
#include <string.h>

#include "tests/support/support.h"

static const char *get_definition_text(const zoe_capture_stream *stream, uint64_t id,
                                       zoe_definition_kind kind) {
    return zoe_dictionary_get(&stream->dictionary, (uint32_t)id, kind)->text;
}

static void add_zone(zoe_test_capture *capture, uint32_t index, uint32_t thread_number,
                     zoe_zone zone, uint32_t parent_site) {
    const zoe_capture_stream *stream = &capture->reader->streams.items[index];
    const zoe_capture_thread *thread = zoe_capture_find_thread(stream, thread_number);
    assert_non_null(thread);
    zoe_site_info site = zoe_dictionary_get_site(&stream->dictionary, zone.site);
    zoe_test_zone loaded = {
        .name = site.name,
        .site = site,
        .parent = get_definition_text(stream, parent_site, ZOE_DEFINITION_SITE),
        .stream = index,
        .thread = thread_number,
        .os_thread = thread->os_thread,
        .thread_name = get_definition_text(stream, thread->name, ZOE_DEFINITION_TEXT),
        .depth = zone.depth,
        .start_ns = zone.start_ns,
        .end_ns = zone.end_ns,
        .children_ns = zone.children_ns,
    };
    assert_true(zoe_array_push(&capture->zones, loaded));
}

static void load_zones(zoe_test_capture *capture, uint32_t stream, const zoe_events *events) {
    uint32_t sites[ZOE_MAX_DEPTH + 1] = {0};
    for (size_t i = 0; i < events->directory.runs.count; i++) {
        const zoe_run *run = &events->directory.runs.items[i];
        for (size_t k = 0; k < run->before_count + run->begun; k++) {
            zoe_zone zone = events->zones.items[run->first_zone + k];
            sites[zone.depth + 1] = zone.site;
            if (zone.end_ns != ZOE_STILL_OPEN) {
                add_zone(capture, stream, run->thread, zone, sites[zone.depth]);
            }
        }
    }
}

static void load_unfinished_zones(zoe_test_capture *capture, uint32_t stream) {
    const zoe_thread_table *threads = &capture->reader->streams.items[stream].threads;
    for (size_t i = 0; i < threads->count; i++) {
        const zoe_open_zone *open = threads->items[i].open.items;
        for (uint32_t depth = 0; depth < threads->items[i].open.count; depth++) {
            zoe_zone zone = {open[depth].start_ns, ZOE_STILL_OPEN, open[depth].children_ns,
                             open[depth].site, depth};
            add_zone(capture, stream, threads->items[i].thread, zone,
                     depth ? open[depth - 1].site : 0);
        }
    }
}

static void add_span(zoe_test_capture *capture, const zoe_test_typed_event *record) {
    const zoe_capture_stream *stream = &capture->reader->streams.items[record->stream];
    const uint64_t *fields = record->fields;
    const zoe_definition *track = zoe_dictionary_get(
        &stream->dictionary, (uint32_t)fields[ZOE_SPAN_TRACK], ZOE_DEFINITION_TRACK);
    zoe_test_span span = {
        .name = record->name,
        .parent = get_definition_text(stream, fields[ZOE_SPAN_PARENT_SITE], ZOE_DEFINITION_SITE),
        .track = track->text,
        .api = get_definition_text(stream, track->numbers[1], ZOE_DEFINITION_TEXT),
        .device = get_definition_text(stream, track->numbers[2], ZOE_DEFINITION_TEXT),
        .text = record->text,
        .stream = record->stream,
        .track_id = (uint32_t)fields[ZOE_SPAN_TRACK],
        .depth = (uint32_t)fields[ZOE_SPAN_DEPTH],
        .flags = (uint32_t)fields[ZOE_SPAN_FLAGS],
        .submit_thread = (uint32_t)fields[ZOE_SPAN_SUBMIT_THREAD],
        .start_ns = (int64_t)fields[ZOE_SPAN_START_NS],
        .end_ns = (int64_t)(fields[ZOE_SPAN_START_NS] + fields[ZOE_SPAN_DURATION_NS]),
        .children_ns = (int64_t)fields[ZOE_SPAN_CHILDREN_NS],
        .submit_ns = (int64_t)fields[ZOE_SPAN_SUBMIT_NS],
        .error_ns = (int64_t)fields[ZOE_SPAN_ERROR_NS],
        .frame = fields[ZOE_SPAN_FRAME],
        .submit_id = fields[ZOE_SPAN_SUBMIT_ID],
        .bytes = fields[ZOE_SPAN_BYTES],
    };
    assert_true(zoe_array_push(&capture->spans, span));
}

static const char *get_record_name(const zoe_capture_stream *stream, const zoe_record *record) {
    switch (record->type) {
    case ZOE_RECORD_PLOT_INT:
    case ZOE_RECORD_PLOT_DOUBLE:
        return get_definition_text(stream, record->fields[ZOE_PLOT_ID], ZOE_DEFINITION_PLOT);
    case ZOE_RECORD_FRAME_MARK:
    case ZOE_RECORD_FRAME_BEGIN:
    case ZOE_RECORD_FRAME_END:
        return get_definition_text(stream, record->fields[ZOE_MARK_SET], ZOE_DEFINITION_FRAME_SET);
    case ZOE_RECORD_DIAGNOSTIC:
        return get_definition_text(stream, record->fields[ZOE_DIAGNOSTIC_SITE],
                                   ZOE_DEFINITION_SITE);
    case ZOE_RECORD_GPU_SPAN:
        return get_definition_text(stream, record->fields[ZOE_SPAN_SITE], ZOE_DEFINITION_SITE);
    default:
        return "";
    }
}

static void add_count(uint64_t counts[16], uint64_t kind, uint64_t count) {
    assert_in_range(kind, 1, 15);
    counts[kind] += count;
    counts[0] += count;
}

static void load_records(zoe_test_capture *capture, uint32_t index, zoe_events *events) {
    const zoe_capture_stream *stream = &capture->reader->streams.items[index];
    zoe_record_reader reader;
    assert_true(zoe_events_read_records(events, &reader));
    for (zoe_record record; zoe_record_read_next(&reader, &record);) {
        const zoe_run *run = &events->directory.runs.items[record.run];
        uint32_t site = record.zone == ZOE_NO_ZONE
                            ? 0
                            : events->zones.items[run->first_zone + record.zone].site;
        char *text = calloc(record.text.size + 1, 1);
        assert_non_null(text);
        zoe_test_typed_event loaded = {
            .type = record.type,
            .stream = index,
            .thread = run->thread,
            .time_ns = record.time_ns,
            .text = memcpy(text, record.text.data, record.text.size),
            .text_size = record.text.size,
            .name = get_record_name(stream, &record),
            .zone = get_definition_text(stream, site, ZOE_DEFINITION_SITE),
            .order = capture->records.count,
        };
        const uint64_t *fields = memcpy(loaded.fields, record.fields, sizeof loaded.fields);
        if (!zoe_array_push(&capture->records, loaded)) {
            abort();
        }
        if (record.type == ZOE_RECORD_GPU_SPAN) {
            add_span(capture, &loaded);
        } else if (record.type == ZOE_RECORD_DIAGNOSTIC) {
            add_count(capture->diagnostics, fields[ZOE_DIAGNOSTIC_KIND],
                      fields[ZOE_DIAGNOSTIC_COUNT]);
        } else if (record.type == ZOE_RECORD_GPU_LOSS) {
            add_count(capture->gpu_losses, fields[ZOE_GPU_LOSS_KIND], fields[ZOE_GPU_LOSS_COUNT]);
        }
    }
    assert_false(reader.cursor.failed);
}

static void load_frames(zoe_test_capture *capture, uint32_t index) {
    const zoe_capture_stream *stream = &capture->reader->streams.items[index];
    for (size_t i = 0; i < stream->sets.count; i++) {
        zoe_frame_iterator iterator = {capture->reader, index, stream->sets.items[i].set};
        zoe_test_frame frame = {
            .stream = index,
            .set = get_definition_text(stream, iterator.set, ZOE_DEFINITION_FRAME_SET)};
        while (zoe_frame_iterator_next(&iterator, &frame.frame)) {
            assert_true(zoe_array_push(&capture->frames, frame));
        }
        zoe_frame_iterator_free(&iterator);
    }
}

#define ORDER_BY(member)                       \
    if (a->member != b->member) {              \
        return a->member < b->member ? -1 : 1; \
    }

static int compare_zones(const void *left, const void *right) {
    const zoe_test_zone *a = left, *b = right;
    ORDER_BY(start_ns)
    ORDER_BY(depth)
    ORDER_BY(stream)
    ORDER_BY(os_thread)
    ORDER_BY(end_ns)
    return strcmp(a->name, b->name);
}

static int compare_spans(const void *left, const void *right) {
    const zoe_test_span *a = left, *b = right;
    ORDER_BY(start_ns)
    ORDER_BY(depth)
    ORDER_BY(end_ns)
    ORDER_BY(submit_id)
    return strcmp(a->name, b->name);
}

static int compare_records(const void *left, const void *right) {
    const zoe_test_typed_event *a = left, *b = right;
    ORDER_BY(time_ns)
    ORDER_BY(order)
    return 0;
}

zoe_test_capture *zoe_test_load(const char *path) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_capture *reader = zoe_capture_open(path, ZOE_CAPTURE_STATIC, error);
    if (!reader) {
        fail_msg("%s", error);
        abort(); /* cmocka does not declare that it never returns */
    }
    zoe_test_capture *capture = calloc(1, sizeof *capture);
    assert_non_null(capture);
    capture->path = path;
    capture->reader = reader;
    zoe_chunk_iterator iterator = {reader, ZOE_ALL_STREAMS};
    zoe_chunk_loader loader = {0};
    for (zoe_chunk_entry entry; zoe_chunk_iterator_next(&iterator, &entry);) {
        if (zoe_capture_load(reader, &entry, ZOE_LOAD_ZONES | ZOE_LOAD_RECORDS, &loader)) {
            load_zones(capture, entry.stream, &loader.events);
            load_records(capture, entry.stream, &loader.events);
        }
    }
    zoe_chunk_loader_free(&loader);
    zoe_chunk_iterator_free(&iterator);
    for (uint32_t i = 0; i < reader->streams.count; i++) {
        load_unfinished_zones(capture, i);
        load_frames(capture, i);
    }
    zoe_array_sort(&capture->zones, compare_zones);
    zoe_array_sort(&capture->spans, compare_spans);
    zoe_array_sort(&capture->records, compare_records);
    capture->integrity = zoe_capture_get_integrity(reader);
    return capture;
}

void zoe_test_free(zoe_test_capture *capture) {
    for (size_t i = 0; i < capture->records.count; i++) {
        free((char *)capture->records.items[i].text);
    }
    zoe_array_free(&capture->zones);
    zoe_array_free(&capture->spans);
    zoe_array_free(&capture->records);
    zoe_array_free(&capture->frames);
    zoe_capture_close(capture->reader);
    free(capture);
}

static bool is_name_match(const char *expected, const char *name) {
    return !expected || strcmp(expected, name) == 0;
}

size_t zoe_test_count_zones(const zoe_test_capture *capture, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < capture->zones.count; i++) {
        const zoe_test_zone *zone = &capture->zones.items[i];
        count += zone->end_ns != ZOE_STILL_OPEN && is_name_match(name, zone->name);
    }
    return count;
}

size_t zoe_test_count_spans(const zoe_test_capture *capture, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < capture->spans.count; i++) {
        count += is_name_match(name, capture->spans.items[i].name);
    }
    return count;
}

size_t zoe_test_count_records(const zoe_test_capture *capture, uint32_t type) {
    size_t count = 0;
    for (size_t i = 0; i < capture->records.count; i++) {
        count += capture->records.items[i].type == type;
    }
    return count;
}

size_t zoe_test_count_frames(const zoe_test_capture *capture, const char *set) {
    size_t count = 0;
    for (size_t i = 0; i < capture->frames.count; i++) {
        count += is_name_match(set, capture->frames.items[i].set);
    }
    return count;
}

const zoe_test_zone *zoe_test_get_zone(const zoe_test_capture *capture, const char *name,
                                       size_t index) {
    for (size_t i = 0, seen = 0; i < capture->zones.count; i++) {
        if (is_name_match(name, capture->zones.items[i].name) && seen++ == index) {
            return &capture->zones.items[i];
        }
    }
    fail_msg("zoe_test_get_zone: no zone \"%s\" has index %zu", name ? name : "", index);
    abort();
}

const zoe_test_span *zoe_test_get_span(const zoe_test_capture *capture, const char *name,
                                       size_t index) {
    for (size_t i = 0, seen = 0; i < capture->spans.count; i++) {
        if (is_name_match(name, capture->spans.items[i].name) && seen++ == index) {
            return &capture->spans.items[i];
        }
    }
    fail_msg("zoe_test_get_span: no span \"%s\" has index %zu", name ? name : "", index);
    abort();
}

const zoe_test_typed_event *zoe_test_get_record(const zoe_test_capture *capture, uint32_t type,
                                                size_t index) {
    for (size_t i = 0, seen = 0; i < capture->records.count; i++) {
        if (capture->records.items[i].type == type && seen++ == index) {
            return &capture->records.items[i];
        }
    }
    fail_msg("zoe_test_get_record: no record of type %u has index %zu", type, index);
    abort();
}

const zoe_frame *zoe_test_get_main_frame(const zoe_test_capture *capture, uint64_t number) {
    for (size_t i = 0; i < capture->frames.count; i++) {
        const zoe_test_frame *found = &capture->frames.items[i];
        if (found->stream == capture->reader->main_stream && found->frame.set == 0 &&
            found->frame.number == number) {
            return &found->frame;
        }
    }
    fail_msg("zoe_test_get_main_frame: no frame has number %llu", (unsigned long long)number);
    abort();
}
