/* A row for each frame, CPU zone or GPU span (RFC 4180). Times count from the capture's start. */
#include <string.h>

#include "core/os/log.h"
#include "tool/capture/frame_sets.h"
#include "tool/formats/common/visit.h"
#include "tool/text/digits.h"
#include "tool/text/escape.h"

typedef struct csv_writer {
    const zoe_export *job;
    const zoe_capture_stream *stream;
    zoe_buffer row;
    zoe_buffer cell;
    zoe_span_frame_finder span_frames;
} csv_writer;

static void put_raw(csv_writer *table, const char *text) {
    zoe_put_bytes(&table->row, zoe_slice_from_text(text, SIZE_MAX));
}

/* Newlines are preserved, and other control characters are escaped. */
static void make_printable(zoe_buffer *cell, zoe_slice text) {
    cell->count = 0;
    for (const uint8_t *end; text.size > 0 && (end = memchr(text.data, '\n', text.size));) {
        size_t length = (size_t)(end - text.data);
        zoe_put_printable(cell, (zoe_slice){text.data, length}, SIZE_MAX);
        zoe_put_bytes(cell, zoe_slice_from_text("\n", 1));
        text = (zoe_slice){end + 1, text.size - length - 1};
    }
    zoe_put_printable(cell, text, SIZE_MAX);
}

static bool is_safe_unquoted(zoe_slice text) {
    bool is_safe = text.size == 0 || text.data[0] >= 'A' || text.data[0] == '/';
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        is_safe &= byte >= ' ' && byte <= '~' && byte != '"' && byte != ',' && byte != ';';
    }
    return is_safe;
}

/* Each cell ends in a comma, and the row's last comma becomes its line break. */
static void put_comma(csv_writer *table) {
    table->row.failed |= !zoe_array_push(&table->row, ',');
}

static void put_text(csv_writer *table, zoe_slice text) {
    if (is_safe_unquoted(text)) {
        zoe_put_bytes(&table->row, text);
        put_comma(table);
        return;
    }
    zoe_buffer *cell = &table->cell;
    make_printable(cell, text);
    size_t first = 0;
    while (first < cell->count && (cell->items[first] == ' ' || cell->items[first] == '\n')) {
        first++;
    }
    /* A spreadsheet would run it as a formula, even in quotes. */
    bool is_formula = first < cell->count && strchr("=+-@", cell->items[first]);
    bool quoted = is_formula;
    for (size_t i = 0; i < cell->count; i++) {
        quoted |= strchr("\",;\n", cell->items[i]) != nullptr;
    }
    put_raw(table, is_formula ? "\"'" : quoted ? "\"" : "");
    for (size_t i = 0; quoted && i < cell->count; i++) {
        zoe_put_bytes(&table->row, (zoe_slice){cell->items + i, 1});
        put_raw(table, cell->items[i] == '"' ? "\"" : "");
    }
    zoe_put_bytes(&table->row, quoted ? zoe_slice_from_text("\"", 1) : zoe_buffer_to_slice(cell));
    put_comma(table);
}

static void put_string(csv_writer *table, const char *text) {
    put_text(table, zoe_slice_from_text(text, SIZE_MAX));
}

static void put_name(csv_writer *table, uint64_t id, zoe_definition_kind kind) {
    const zoe_definition *name = zoe_dictionary_get(&table->stream->dictionary, (uint32_t)id, kind);
    put_text(table, zoe_slice_from_text(name->text, name->length));
}

static void put_number_if(csv_writer *table, bool is_present, int64_t value) {
    if (is_present) {
        char digits[ZOE_DIGITS_SIZE];
        uint64_t magnitude = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
        zoe_put_bytes(&table->row, zoe_format_digits(digits, value < 0, magnitude, 0));
    }
    put_comma(table);
}

static void put_number(csv_writer *table, int64_t value) {
    put_number_if(table, true, value);
}

static void begin_row(csv_writer *table) {
    table->row.count = 0;
    put_string(table, table->stream->process.program);
    put_number(table, table->stream->process.pid);
}

static void end_row(csv_writer *table) {
    if (!table->row.failed) {
        table->row.items[table->row.count - 1] = '\n';
        fwrite(table->row.items, 1, table->row.count, table->job->out);
    }
}

#define ZONE_COLUMNS "thread,thread_id,name,start_ns,duration_ns,self_ns,depth,file,line,text,value"

static void put_zone(void *context, uint32_t thread_number, const zoe_zone *zone,
                     const zoe_zone_attributes *attributes, [[maybe_unused]] bool shares_end) {
    csv_writer *table = context;
    const zoe_capture_thread *thread = zoe_capture_find_thread(table->stream, thread_number);
    zoe_site_info site = zoe_dictionary_get_site(&table->stream->dictionary, zone->site);
    bool finished = zone->end_ns != ZOE_STILL_OPEN;
    begin_row(table);
    put_name(table, thread ? thread->name : 0, ZOE_DEFINITION_TEXT);
    put_number(table, thread ? thread->os_thread : 0);
    put_name(table, zone->site, ZOE_DEFINITION_SITE);
    put_number(table, zone->start_ns - table->job->capture->start_ns);
    put_number_if(table, finished, zone->end_ns - zone->start_ns);
    put_number_if(table, finished, zone->end_ns - zone->start_ns - zone->children_ns);
    put_number(table, zone->depth);
    put_string(table, site.file);
    put_number_if(table, site.line > 0, site.line);
    put_text(table, attributes->text);
    put_number_if(table, attributes->has_value, attributes->value);
    end_row(table);
}

#define SPAN_COLUMNS                                                                       \
    "api,device,queue,name,frame,submit_ns,submit_thread_id,start_ns,duration_ns,self_ns," \
    "depth,error_ns,bytes,text"

static void put_span(void *context, [[maybe_unused]] uint32_t thread, const zoe_record *record,
                     [[maybe_unused]] zoe_record_position position) {
    csv_writer *table = context;
    if (record->type != ZOE_RECORD_GPU_SPAN) {
        return;
    }
    const uint64_t *fields = record->fields;
    const zoe_definition *track = zoe_dictionary_get(
        &table->stream->dictionary, (uint32_t)fields[ZOE_SPAN_TRACK], ZOE_DEFINITION_TRACK);
    bool matched = !(fields[ZOE_SPAN_FLAGS] & ZOE_SPAN_UNMATCHED);
    const zoe_capture *capture = table->job->capture;
    int64_t origin_ns = capture->start_ns;
    int64_t duration_ns = zoe_get_field_ns(record, ZOE_SPAN_DURATION_NS);
    uint64_t frame = fields[ZOE_SPAN_FRAME];
    bool has_frame =
        matched && zoe_find_span_frame(&table->span_frames, capture,
                                       (uint32_t)(table->stream - capture->streams.items),
                                       zoe_get_field_ns(record, ZOE_SPAN_SUBMIT_NS), &frame);
    begin_row(table);
    put_name(table, track->numbers[1], ZOE_DEFINITION_TEXT);
    put_name(table, track->numbers[2], ZOE_DEFINITION_TEXT);
    put_string(table, track->text);
    put_name(table, fields[ZOE_SPAN_SITE], ZOE_DEFINITION_SITE);
    put_number_if(table, has_frame, (int64_t)frame);
    put_number_if(table, matched, zoe_get_field_ns(record, ZOE_SPAN_SUBMIT_NS) - origin_ns);
    put_number_if(table, matched, (int64_t)fields[ZOE_SPAN_SUBMIT_THREAD]);
    put_number(table, zoe_get_field_ns(record, ZOE_SPAN_START_NS) - origin_ns);
    put_number(table, duration_ns);
    put_number(table, ZOE_MAX(duration_ns - zoe_get_field_ns(record, ZOE_SPAN_CHILDREN_NS), 0));
    put_number(table, (int64_t)fields[ZOE_SPAN_DEPTH]);
    put_number(table, zoe_get_field_ns(record, ZOE_SPAN_ERROR_NS));
    put_number_if(table, fields[ZOE_SPAN_BYTES] > 0, (int64_t)fields[ZOE_SPAN_BYTES]);
    put_text(table, record->text);
    end_row(table);
}

#define FRAME_COLUMNS                                                                     \
    "set,frame,start_ns,frame_ns,cpu_ns,pacing_ns,gpu_wait_ns,gpu_busy_ns,gpu_extent_ns," \
    "queue_delay_ns,latency_ns,verdict,timed,gpu_complete"

static void put_frame(csv_writer *table, const zoe_frame *frame) {
    bool has_gpu = frame->gpu_spans > 0;
    begin_row(table);
    put_string(table, zoe_get_frame_set_name(table->stream, frame->set));
    put_number(table, (int64_t)frame->number);
    put_number(table, frame->start_ns - table->job->capture->start_ns);
    put_number(table, zoe_frame_get_time_ns(frame));
    put_number(table, zoe_frame_get_cpu_ns(frame));
    put_number(table, frame->pacing_ns);
    put_number(table, frame->gpu_wait_ns);
    put_number_if(table, has_gpu, frame->gpu_busy_ns);
    put_number_if(table, has_gpu, zoe_frame_get_gpu_extent_ns(frame));
    put_number_if(table, has_gpu, frame->queue_delay_ns);
    put_number_if(table, has_gpu, zoe_frame_get_latency_ns(frame));
    put_string(table, zoe_get_bound_name(frame->verdict));
    put_number(table, zoe_frame_is_timed(frame));
    put_number(table, !(frame->flags & ZOE_FRAME_INCOMPLETE));
    end_row(table);
}

static void put_frames(csv_writer *table, uint32_t stream) {
    for (size_t i = 0; i < table->stream->sets.count; i++) {
        zoe_frame_iterator iterator = {table->job->capture, stream,
                                       table->stream->sets.items[i].set};
        for (zoe_frame frame; zoe_frame_iterator_next(&iterator, &frame);) {
            put_frame(table, &frame);
        }
        zoe_frame_iterator_free(&iterator);
    }
}

bool zoe_export_csv(const zoe_export *job) {
    static const char *const columns[] = {[ZOE_CSV_ZONES] = ZONE_COLUMNS,
                                          [ZOE_CSV_FRAMES] = FRAME_COLUMNS,
                                          [ZOE_CSV_SPANS] = SPAN_COLUMNS};
    fprintf(job->out, "program,pid,%s\n", columns[job->csv_table]);
    csv_writer table = {.job = job};
    zoe_visitor visitor = {&table, job->csv_table == ZOE_CSV_ZONES ? put_zone : nullptr,
                           job->csv_table == ZOE_CSV_SPANS ? put_span : nullptr};
    bool ok = true;
    for (uint32_t i = 0; i < job->capture->streams.count; i++) {
        table.stream = &job->capture->streams.items[i];
        if (job->csv_table == ZOE_CSV_FRAMES) {
            put_frames(&table, i);
        } else {
            ok &= zoe_visit_stream(job, i, &visitor);
        }
    }
    ok &= !table.row.failed && !table.cell.failed;
    zoe_array_free(&table.row);
    zoe_array_free(&table.cell);
    zoe_span_frame_finder_free(&table.span_frames);
    if (!ok) {
        zoe_log("out of memory; free some memory, or export a range extracted with zoe trim");
    }
    return ok;
}
