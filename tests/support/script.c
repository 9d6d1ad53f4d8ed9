#include "tests/support/script.h"

#include <string.h>

#include "core/os/file.h"
#include "tool/capture/capture_builder.h"

struct zoe_script {
    zoe_capture_builder builder;
    zoe_builder_stream *stream;
    zoe_map marks_by_set;
    uint64_t submits;
};

zoe_script *zoe_script_create(void) {
    zoe_script *script = calloc(1, sizeof *script);
    assert_non_null(script);
    return script;
}

void zoe_script_begin_process(zoe_script *script, const zoe_process *process) {
    script->stream = zoe_builder_add_stream(&script->builder);
    assert_non_null(script->stream);
    script->stream->process = *process;
    zoe_builder_extend_time(script->stream, process->start_ns);
    zoe_map_clear(&script->marks_by_set);
}

/* Returns the current stream, after creating its threads up to `thread`. */
static zoe_builder_stream *ensure_thread(zoe_script *script, uint32_t thread) {
    if (!script->stream) {
        zoe_script_begin_process(script, &(zoe_process){.pid = 1, .cores = 1, .program = "test"});
    }
    for (size_t next = script->stream->threads.count; next <= thread; next++) {
        assert_int_equal(zoe_builder_add_thread(script->stream, (uint32_t)next), next);
    }
    return script->stream;
}

void zoe_script_set_end(zoe_script *script, const zoe_stream_end *end) {
    zoe_builder_stream *stream = ensure_thread(script, 0);
    stream->unfinished = !end;
    if (end) {
        stream->end = *end;
        zoe_builder_extend_time(stream, ZOE_MAX(end->time_ns, stream->start_ns));
    }
}

const char *zoe_script_finish(zoe_script *script) {
    const char *path = zoe_test_make_unique_path(".zoe");
    ensure_thread(script, 0);
    zoe_handle handle = zoe_os_create_capture(path, false);
    zoe_writer *writer = zoe_writer_create(handle);
    assert_non_null(writer);
    assert_true(zoe_builder_write(&script->builder, writer, 0));
    assert_true(zoe_writer_finish(writer));
    assert_int_equal(script->builder.overlaps, 0);
    zoe_os_close(handle);
    zoe_builder_free(&script->builder);
    zoe_map_free(&script->marks_by_set);
    free(script);
    return path;
}

uint32_t zoe_script_define(zoe_script *script, zoe_definition_kind kind, const char *text,
                           uint32_t a, uint32_t b, uint32_t c) {
    return zoe_builder_define(ensure_thread(script, 0), kind, zoe_slice_from_text(text, SIZE_MAX),
                              a, b, c);
}

static uint32_t define_unless_empty(zoe_script *script, zoe_definition_kind kind,
                                    const char *text) {
    return text && *text ? zoe_script_define(script, kind, text, 0, 0, 0) : 0;
}

void zoe_script_add_record(zoe_script *script, uint32_t thread, int64_t time_ns, uint32_t type,
                           const uint64_t *fields, size_t field_count, const char *text) {
    zoe_builder_add_record(ensure_thread(script, thread), thread, time_ns, type, fields,
                           field_count, zoe_slice_from_text(text, SIZE_MAX));
}

void zoe_script_set_thread_name(zoe_script *script, uint32_t thread, const char *name) {
    uint32_t id = define_unless_empty(script, ZOE_DEFINITION_TEXT, name);
    ensure_thread(script, thread)->threads.items[thread].name = id;
}

void zoe_script_add_site_zone(zoe_script *script, uint32_t thread, zoe_site_info site,
                              int64_t start_ns, int64_t end_ns) {
    zoe_builder_stream *stream = ensure_thread(script, thread);
    uint32_t id = zoe_builder_define_site(stream, zoe_slice_from_text(site.name, SIZE_MAX), &site);
    assert_true(end_ns >= start_ns || end_ns == ZOE_STILL_OPEN);
    zoe_builder_add_zone(stream, thread, id, start_ns,
                         end_ns == ZOE_STILL_OPEN ? ZOE_BUILDER_NO_END : end_ns, nullptr);
}

void zoe_script_add_zone(zoe_script *script, uint32_t thread, const char *name, int64_t start_ns,
                         int64_t end_ns) {
    zoe_script_add_site_zone(script, thread, (zoe_site_info){.name = name}, start_ns, end_ns);
}

void zoe_script_add_frame_mark(zoe_script *script, uint32_t thread, const char *set,
                               int64_t time_ns) {
    ensure_thread(script, thread);
    uint32_t id = define_unless_empty(script, ZOE_DEFINITION_FRAME_SET, set);
    uint64_t fields[] = {id, zoe_map_get(&script->marks_by_set, id)};
    assert_true(zoe_map_put(&script->marks_by_set, id, fields[ZOE_MARK_NUMBER] + 1));
    zoe_script_add_record(script, thread, time_ns, ZOE_RECORD_FRAME_MARK, fields, 2, nullptr);
}

void zoe_script_add_span(zoe_script *script, const zoe_test_span *span) {
    uint32_t thread = span->submit_thread ? span->submit_thread : 1;
    uint32_t api = define_unless_empty(script, ZOE_DEFINITION_TEXT, span->api);
    uint32_t device = define_unless_empty(script, ZOE_DEFINITION_TEXT, span->device);
    uint64_t submit[ZOE_SUBMIT_FIELDS] = {++script->submits, span->frame};
    uint64_t fields[ZOE_SPAN_FIELDS] = {
        [ZOE_SPAN_START_NS] = (uint64_t)span->start_ns,
        [ZOE_SPAN_DURATION_NS] = (uint64_t)(span->end_ns - span->start_ns),
        [ZOE_SPAN_CHILDREN_NS] = (uint64_t)span->children_ns,
        [ZOE_SPAN_DEPTH] = span->depth,
        [ZOE_SPAN_FRAME] = span->frame,
        [ZOE_SPAN_SUBMIT_ID] = submit[ZOE_SUBMIT_ID],
        [ZOE_SPAN_SUBMIT_NS] = (uint64_t)span->submit_ns,
        [ZOE_SPAN_SUBMIT_THREAD] = thread,
        [ZOE_SPAN_ERROR_NS] = (uint64_t)span->error_ns,
        [ZOE_SPAN_FLAGS] = span->flags,
        [ZOE_SPAN_BYTES] = span->bytes,
    };
    fields[ZOE_SPAN_TRACK] =
        zoe_script_define(script, ZOE_DEFINITION_TRACK, span->track, api, device, 0);
    fields[ZOE_SPAN_SITE] = zoe_script_define(script, ZOE_DEFINITION_SITE, span->name, 0, 0, 0);
    fields[ZOE_SPAN_PARENT_SITE] = define_unless_empty(script, ZOE_DEFINITION_SITE, span->parent);
    zoe_builder_extend_time(script->stream, span->start_ns);
    int64_t done_ns = ZOE_MAX(span->end_ns, span->submit_ns);
    zoe_script_add_record(script, thread, span->submit_ns, ZOE_RECORD_GPU_SUBMIT, submit, 2,
                          nullptr);
    zoe_script_add_record(script, thread, done_ns, ZOE_RECORD_GPU_SPAN, fields, ZOE_SPAN_FIELDS,
                          span->text);
    zoe_script_add_record(script, thread, done_ns, ZOE_RECORD_GPU_DONE, submit, 2, nullptr);
}

void zoe_script_add_plot(zoe_script *script, const char *name, const char *unit, int64_t time_ns,
                         double value) {
    uint32_t unit_id = define_unless_empty(script, ZOE_DEFINITION_TEXT, unit);
    uint64_t fields[ZOE_PLOT_FIELDS] = {
        zoe_script_define(script, ZOE_DEFINITION_PLOT, name, unit_id, 0, 0)};
    memcpy(&fields[ZOE_PLOT_VALUE], &value, sizeof value);
    zoe_script_add_record(script, 1, time_ns, ZOE_RECORD_PLOT_DOUBLE, fields, ZOE_PLOT_FIELDS,
                          nullptr);
}

void zoe_script_add_message(zoe_script *script, uint32_t thread, int64_t time_ns, uint32_t level,
                            const char *text) {
    zoe_script_add_record(script, thread, time_ns, ZOE_RECORD_MESSAGE, &(uint64_t){level}, 1, text);
}

void zoe_script_add_lost_events(zoe_script *script, int64_t time_ns, uint64_t events) {
    zoe_builder_add_lost_events(ensure_thread(script, 0), time_ns, events);
}
