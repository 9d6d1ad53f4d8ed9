#include "tool/formats/mantid/mantid.h"

#include <ctype.h>
#include <string.h>

#include "tool/formats/common/decimal.h"
#include "tool/formats/common/frames.h"

typedef struct mantid_reader {
    zoe_import *import;
    zoe_builder_stream *stream;
    zoe_map thread_by_id;
    zoe_import_frames frames;
    int64_t start_point_ns;
    uint32_t algorithm_count;
} mantid_reader;

static zoe_slice trim_spaces(zoe_slice text) {
    while (text.size > 0 && isspace(text.data[text.size - 1])) {
        text.size--;
    }
    while (text.size > 0 && isspace(text.data[0])) {
        text = (zoe_slice){text.data + 1, text.size - 1};
    }
    return text;
}

/* Removes the last `label` and its value from the end of `line`. Parsing backwards lets a name
 * contain commas and equals signs. */
static bool pop_last_field(zoe_slice *line, const char *label, zoe_slice *value) {
    size_t length = strlen(label);
    for (size_t end = line->size; end >= length; end--) {
        if (line->data[end - 1] == (uint8_t)label[length - 1] &&
            memcmp(line->data + end - length, label, length) == 0) {
            *value = trim_spaces((zoe_slice){line->data + end, line->size - end});
            *line = trim_spaces((zoe_slice){line->data, end - length});
            line->size -= line->size > 0 && line->data[line->size - 1] == ',';
            return true;
        }
    }
    return false;
}

/* The parsers of a line return its syntax error, or nullptr. */
static const char *parse_start_point(mantid_reader *reader, zoe_slice line) {
    zoe_slice value;
    pop_last_field(&line, "MAX_THREAD:", &value);
    if (!pop_last_field(&line, "START_POINT:", &value) ||
        !zoe_decimal_parse_time(value, 0, &reader->start_point_ns)) {
        return "expected 'START_POINT: NANOSECONDS MAX_THREAD: COUNT'; fix that line";
    }
    return nullptr;
}

static uint32_t get_or_add_thread(mantid_reader *reader, zoe_slice id) {
    uint64_t key = zoe_decimal_parse_bits(id);
    uint32_t thread = (uint32_t)zoe_map_get(&reader->thread_by_id, key);
    if (thread) {
        return thread;
    }
    /* `id` does not fit in an OS thread id, so it goes into the name. */
    size_t count = reader->thread_by_id.count;
    thread = zoe_import_add_thread(reader->import, reader->stream, (uint32_t)count + 1, count);
    if (thread) {
        char name[48];
        snprintf(name, sizeof name, "thread %.*s", (int)ZOE_MIN(id.size, 20),
                 (const char *)id.data);
        reader->stream->threads.items[thread].name = zoe_builder_define(
            reader->stream, ZOE_DEFINITION_TEXT, zoe_slice_from_text(name, SIZE_MAX), 0, 0, 0);
        zoe_import_check_memory(reader->import, zoe_map_put(&reader->thread_by_id, key, thread));
    }
    return thread;
}

static bool read_time(const mantid_reader *reader, zoe_slice text, int64_t *time_ns) {
    return zoe_decimal_parse_time(text, 0, time_ns) &&
           zoe_add_time(*time_ns, reader->start_point_ns, time_ns);
}

static const char *parse_algorithm(mantid_reader *reader, zoe_slice line) {
    zoe_slice id, name, start, end;
    int64_t start_ns, end_ns;
    if (!pop_last_field(&line, "EndTime=", &end) || !pop_last_field(&line, "StartTime=", &start) ||
        !pop_last_field(&line, "AlgorithmName=", &name) ||
        !pop_last_field(&line, "ThreadID=", &id) || line.size > 0) {
        return "expected 'ThreadID=ID, AlgorithmName=NAME, StartTime=NS, EndTime=NS'; fix or "
               "remove that line";
    }
    zoe_cursor digits = zoe_cursor_from_slice(id);
    if (!zoe_decimal_read_integer(&digits, &(uint64_t){0}) ||
        zoe_cursor_get_remaining(&digits) > 0) {
        return "ThreadID is not a number; fix or remove that line";
    }
    if (!read_time(reader, start, &start_ns) || !read_time(reader, end, &end_ns)) {
        return "StartTime or EndTime is not a time in nanoseconds; fix or remove that line";
    }
    if (end_ns < start_ns) {
        return "EndTime is before StartTime; fix or remove that line";
    }
    uint32_t thread = get_or_add_thread(reader, id);
    if (thread && zoe_import_check_names(reader->import, reader->stream)) {
        uint32_t site = zoe_builder_define(reader->stream, ZOE_DEFINITION_SITE, name, 0, 0, 0);
        /* Algorithms are listed as they finish, so of two with equal times the later is the
         * parent. */
        zoe_zone_attributes attributes = {.order = ZOE_MAX_DEPTH - 1 -
                                                   reader->algorithm_count++ % ZOE_MAX_DEPTH};
        zoe_builder_add_zone(reader->stream, thread, site, start_ns, end_ns, &attributes);
        zoe_import_add_frame_marker(reader->import, &reader->frames,
                                    zoe_interner_get(&reader->stream->definitions, site)->text,
                                    thread, end_ns);
        reader->import->zones++;
    }
    return nullptr;
}

static const char *parse_line(mantid_reader *reader, zoe_slice line) {
    line = trim_spaces(line);
    if (line.size == 0) {
        return nullptr;
    }
    return line.data[0] == 'S' ? parse_start_point(reader, line) : parse_algorithm(reader, line);
}

/* Parses and consumes the block's complete lines. */
static bool parse_lines(mantid_reader *reader, zoe_source *source) {
    const zoe_buffer *block = &source->block;
    size_t start = 0;
    for (const uint8_t *end; (end = memchr(block->items + start, '\n', block->count - start));) {
        size_t length = (size_t)(end - block->items) - start;
        const char *syntax_error = parse_line(reader, (zoe_slice){block->items + start, length});
        if (syntax_error || reader->import->error[0]) {
            return syntax_error && zoe_source_reject(source, start, syntax_error);
        }
        start += length + 1;
    }
    zoe_source_consume(source, start);
    return block->count < ZOE_IMPORT_MAX_TOKEN ||
           zoe_source_reject(source, 0, "the line is longer than the limit of 64 MiB; remove it");
}

bool zoe_read_mantid(zoe_import *import, zoe_source *source) {
    mantid_reader reader = {.import = import, .stream = zoe_builder_add_stream(&import->builder)};
    if (!reader.stream) {
        return zoe_import_check(import, ZOE_OS_ERROR_NO_MEMORY);
    }
    reader.stream->process = (zoe_process){.program = "Mantid"};
    import->has_wall_clock = true;
    while (parse_lines(&reader, source) && zoe_source_read(source, source->block.count)) {
    }
    if (!import->error[0] && !import->is_truncated) {
        /* An invalid last line without a newline means that the writer was interrupted. */
        import->is_truncated = parse_line(&reader, zoe_buffer_to_slice(&source->block)) != nullptr;
    }
    zoe_import_mark_frames(&reader.frames, reader.stream);
    zoe_array_free(&reader.frames);
    zoe_map_free(&reader.thread_by_id);
    return !import->error[0];
}
