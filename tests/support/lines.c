/* Captures as sorted lines of text, which tests compare. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/game.h"
#include "tool/capture/capture_builder.h"

__attribute__((format(printf, 2, 3))) static void add_line(zoe_lines *lines, const char *format,
                                                           ...) {
    char *line;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&line, format, arguments) >= 0);
    va_end(arguments);
    assert_true(zoe_array_push(lines, line));
}

static void add_zone(zoe_lines *lines, const zoe_test_zone *zone, uint64_t stream,
                     int64_t origin_ns) {
    add_line(lines,
             "zone %s in %s, depth %u, process %" PRIu64 ", thread %u %s, %" PRId64 " to %" PRId64
             ", %s:%u, wait %u",
             zone->name, zone->parent, zone->depth, stream, zone->os_thread, zone->thread_name,
             zone->start_ns - origin_ns,
             zone->end_ns == ZOE_STILL_OPEN ? -1 : zone->end_ns - origin_ns, zone->site.file,
             zone->site.line, zone->site.wait);
}

static void add_record(zoe_lines *lines, const zoe_test_typed_event *record, int64_t origin_ns) {
    uint64_t fields[4];
    for (size_t i = 0; i < ZOE_COUNT_OF(fields); i++) {
        fields[i] = record->fields[i] -
                    (zoe_record_field_is_time(record->type, i) ? (uint64_t)origin_ns : 0);
    }
    bool is_plot = record->type == ZOE_RECORD_PLOT_INT || record->type == ZOE_RECORD_PLOT_DOUBLE;
    add_line(lines,
             "record %u in %s at %" PRId64 ": %s %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64
             " %s",
             record->type, is_plot ? "" : record->zone, record->time_ns - origin_ns, record->name,
             fields[0], fields[1], fields[2], fields[3], record->text);
}

static void add_span(zoe_lines *lines, const zoe_test_span *span, int64_t origin_ns) {
    add_line(lines,
             "span %s in %s on %s %s, %" PRId64 " to %" PRId64 ", children %" PRId64
             ", frame %" PRIu64 ", submit %" PRId64 " by %u, error %" PRId64 ": %s",
             span->name, span->parent, span->api, span->track, span->start_ns - origin_ns,
             span->end_ns - origin_ns, span->children_ns, span->frame, span->submit_ns - origin_ns,
             span->submit_thread, span->error_ns, span->text);
}

static void add_frame(zoe_lines *lines, const zoe_test_frame *listed, int64_t origin_ns) {
    const zoe_frame *frame = &listed->frame;
    add_line(lines,
             "frame %s %" PRIu64 ", %" PRId64 " to %" PRId64 ", flags %u, pacing %" PRId64
             ", wait %" PRId64 ", busy %" PRId64 ", latency %" PRId64,
             listed->set, frame->number, frame->start_ns - origin_ns, frame->end_ns - origin_ns,
             frame->flags, frame->pacing_ns, frame->gpu_wait_ns, frame->gpu_busy_ns,
             zoe_frame_get_latency_ns(frame));
}

static int compare_lines(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

zoe_lines zoe_list_capture(const zoe_test_capture *capture, unsigned parts, int64_t origin_ns) {
    zoe_lines lines = {0};
    for (size_t i = 0; parts & ZOE_LIST_ZONES && i < capture->zones.count; i++) {
        const zoe_test_zone *zone = &capture->zones.items[i];
        add_zone(&lines, zone, capture->reader->streams.items[zone->stream].process.pid, origin_ns);
    }
    for (size_t i = 0; parts & ZOE_LIST_RECORDS && i < capture->records.count; i++) {
        uint32_t type = capture->records.items[i].type;
        if (type < ZOE_RECORD_FRAME_MARK || type > ZOE_RECORD_GPU_LOSS ||
            type == ZOE_RECORD_DIAGNOSTIC) {
            add_record(&lines, &capture->records.items[i], origin_ns);
        }
    }
    for (size_t i = 0; parts & ZOE_LIST_SPANS && i < capture->spans.count; i++) {
        add_span(&lines, &capture->spans.items[i], origin_ns);
    }
    for (size_t i = 0; parts & ZOE_LIST_FRAMES && i < capture->frames.count; i++) {
        add_frame(&lines, &capture->frames.items[i], origin_ns);
    }
    zoe_array_sort(&lines, compare_lines);
    return lines;
}

size_t zoe_count_missing_lines(const zoe_lines *superset, const zoe_lines *subset) {
    size_t next = 0;
    for (size_t i = 0; i < subset->count; i++, next++) {
        while (next < superset->count && strcmp(superset->items[next], subset->items[i]) < 0) {
            next++;
        }
        if (next == superset->count || strcmp(superset->items[next], subset->items[i]) != 0) {
            fail_msg("unexpected: %s\nit would follow: %s", subset->items[i],
                     next ? superset->items[next - 1] : "");
        }
    }
    return superset->count - subset->count;
}

void zoe_assert_same_lines(zoe_lines expected, zoe_lines actual) {
    zoe_count_missing_lines(&expected, &actual);
    zoe_count_missing_lines(&actual, &expected);
    zoe_lines_free(&expected);
    zoe_lines_free(&actual);
}

void zoe_lines_free(zoe_lines *lines) {
    for (size_t i = 0; i < lines->count; i++) {
        free(lines->items[i]);
    }
    zoe_array_free(lines);
}
