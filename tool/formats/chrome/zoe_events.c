/* Imports everything that zoe export writes, so that a round trip changes no metric. Its events
 * have categories that begin with "zoe.", and its metadata has names that begin with "zoe_". */
#include "core/os/base64.h"
#include "tool/formats/chrome/span_args.h"
#include "tool/formats/chrome/trace.h"
#include "tool/formats/common/decimal.h"

/* An event that zoe export wrote. */
typedef struct native_event {
    zoe_trace *trace;
    zoe_trace_process *process;
    zoe_builder_stream *stream;
    const zoe_event *event;
    int64_t start_ns;
    int64_t end_ns;
} native_event;

static zoe_slice get_arg(const native_event *native, const char *key) {
    return zoe_event_get_arg(native->event, key);
}

static uint64_t get_integer_arg(const native_event *native, const char *key) {
    return zoe_decimal_parse_bits(get_arg(native, key));
}

static int64_t get_time_arg(const native_event *native, const char *key) {
    int64_t time_ns;
    return zoe_decimal_parse_time(get_arg(native, key), 3, &time_ns) ? time_ns : native->start_ns;
}

/* Reads the list "fields", and returns its length. */
static size_t read_fields(const native_event *native, uint64_t *fields, size_t limit) {
    zoe_cursor list = zoe_cursor_from_slice(get_arg(native, "fields"));
    size_t count = 0;
    while (count < limit && zoe_get_bytes(&list, 1).size &&
           zoe_decimal_read_integer(&list, &fields[count])) {
        count++;
    }
    return count;
}

static zoe_trace_thread *get_thread(const native_event *native) {
    return zoe_trace_get_thread(native->trace, native->process, native->event->tid);
}

/* The definition `id`, or a new one if the event was renamed after the export. */
static uint32_t resolve_definition(const native_event *native, uint64_t id,
                                   zoe_definition_kind kind) {
    const zoe_interner_entry *entry = zoe_interner_get(&native->stream->definitions, (uint32_t)id);
    zoe_slice name = native->event->name;
    if (entry && entry->numbers[0] == kind && entry->length == name.size &&
        (name.size == 0 || memcmp(entry->text, name.data, name.size) == 0)) {
        return (uint32_t)id;
    }
    zoe_import_check_names(native->trace->import, native->stream);
    return zoe_builder_define(native->stream, kind, name, 0, 0, 0);
}

static void import_process(const native_event *native) {
    zoe_import *import = native->trace->import;
    zoe_process *process = &native->stream->process;
    /* Reproduce the original passes, since a frame's GPU timeout is checked at the end of a
     * pass. */
    import->builder.merges_adjacent_zones = true;
    import->builder.min_events_per_pass = 0;
    process->pid = (uint32_t)get_integer_arg(native, "pid");
    process->parent_pid = (uint32_t)get_integer_arg(native, "parent_pid");
    process->cores = (uint32_t)get_integer_arg(native, "cores");
    zoe_trace_copy_metadata(process->program, get_arg(native, "program"));
    zoe_trace_copy_metadata(process->build, get_arg(native, "build"));
    zoe_trace_copy_metadata(process->host, get_arg(native, "host"));
    zoe_trace_copy_metadata(process->system, get_arg(native, "system"));
    zoe_trace_copy_metadata(process->cpu, get_arg(native, "cpu"));
    zoe_trace_copy_metadata(process->clock, get_arg(native, "clock"));
    int64_t unix_ns;
    if (!import->has_wall_clock &&
        zoe_decimal_parse_time(get_arg(native, "unix_ns"), 0, &unix_ns)) {
        import->has_wall_clock = true;
        import->zero_unix_ns = unix_ns - native->start_ns;
    }
    native->stream->unfinished = get_arg(native, "end_reason").size == 0;
    native->stream->end =
        (zoe_stream_end){.reason = (uint32_t)get_integer_arg(native, "end_reason"),
                         .code = (uint32_t)get_integer_arg(native, "end_code")};
    int64_t duration_ns =
        (int64_t)ZOE_MIN(get_integer_arg(native, "duration_ns"), (uint64_t)ZOE_MAX_TIME_NS);
    zoe_builder_extend_time(native->stream, native->start_ns);
    zoe_builder_extend_time(native->stream,
                            ZOE_MIN(native->start_ns + duration_ns, ZOE_MAX_TIME_NS));
}

static void import_definition(const native_event *native) {
    uint64_t fields[4] = {0};
    read_fields(native, fields, ZOE_COUNT_OF(fields));
    zoe_interner_key key = {
        {(uint32_t)fields[0], (uint32_t)fields[1], (uint32_t)fields[2], (uint32_t)fields[3]},
        get_arg(native, "text")};
    uint32_t id = native->stream->definitions.count + 1;
    if (get_integer_arg(native, "id") == id) {
        zoe_insert_definition_with_id(&native->stream->definitions, id, &key);
    }
}

static void import_thread(const native_event *native) {
    const zoe_trace_thread *thread = get_thread(native);
    if (thread) {
        native->stream->threads.items[thread->number] = (zoe_builder_thread){
            (uint32_t)get_integer_arg(native, "number"), (uint32_t)get_integer_arg(native, "id")};
    }
}

static void add_record(const native_event *native, zoe_record record, size_t field_count) {
    const zoe_trace_thread *thread = get_thread(native);
    zoe_record_position position = {(uint32_t)get_integer_arg(native, "depth"),
                                    (uint32_t)get_integer_arg(native, "after")};
    record.time_ns = native->start_ns;
    if (thread) {
        zoe_builder_add_positioned_record(native->stream, thread->number, position, &record,
                                          field_count);
    }
}

static bool is_main_frame_record(uint32_t type, const uint64_t *fields) {
    return type >= ZOE_RECORD_FRAME_MARK && type <= ZOE_RECORD_FRAME_END
               ? fields[ZOE_MARK_SET] == 0
               : type >= ZOE_RECORD_GPU_SUBMIT && type <= ZOE_RECORD_GPU_FRAME;
}

static void import_record(const native_event *native) {
    uint64_t fields[ZOE_RECORD_FIELDS] = {0};
    size_t count = read_fields(native, fields, ZOE_RECORD_FIELDS);
    uint32_t type = (uint32_t)(get_integer_arg(native, "type") % ZOE_RECORD_TYPES);
    if (type == 0 || (native->trace->import->frame_zone && is_main_frame_record(type, fields))) {
        return;
    }
    for (size_t i = 0; i < ZOE_RECORD_FIELDS; i++) {
        /* The export omits a trailing 0, but a timestamp must still be shifted. */
        count = zoe_record_field_is_time(type, i) ? ZOE_MAX(count, i + 1) : count;
    }
    zoe_record record = {type, .fields = fields, .text = get_arg(native, "text")};
    if (get_arg(native, "base64").size > 0) {
        native->trace->text.count = 0;
        zoe_put_decoded_base64(&native->trace->text, get_arg(native, "base64"));
        record.text = zoe_buffer_to_slice(&native->trace->text);
    }
    add_record(native, record, count);
}

static void import_zone(const native_event *native) {
    const zoe_trace_thread *thread = get_thread(native);
    zoe_zone_attributes attributes = {
        .text = get_arg(native, "text"),
        .has_value = get_arg(native, "value").size > 0,
        .value = (int64_t)get_integer_arg(native, "value"),
        .color = (uint32_t)get_integer_arg(native, "color"),
        .order = (uint32_t)zoe_decimal_parse_bits(native->event->order),
        .has_position = true,
        .depth = (uint32_t)zoe_decimal_parse_bits(native->event->depth)};
    uint64_t site = zoe_decimal_parse_bits(native->event->site);
    if (thread) {
        zoe_trace_add_zone(native->trace, thread,
                           resolve_definition(native, site, ZOE_DEFINITION_SITE), native->start_ns,
                           zoe_text_equals(native->event->phase, "B") ? ZOE_BUILDER_NO_END
                                                                      : native->end_ns,
                           &attributes);
    }
}

static void import_plot(const native_event *native) {
    const zoe_trace_thread *thread = get_thread(native);
    if (thread && native->event->arg_count > 0) {
        uint32_t plot = resolve_definition(native, zoe_decimal_parse_bits(native->event->plot),
                                           ZOE_DEFINITION_PLOT);
        zoe_trace_add_plot(native->trace, thread, plot, native->start_ns,
                           native->event->args[0].value);
    }
}

static void import_message(const native_event *native) {
    uint64_t level = get_integer_arg(native, "level");
    add_record(native,
               (zoe_record){ZOE_RECORD_MESSAGE, .fields = &level, .text = native->event->name}, 1);
    native->trace->import->messages++;
}

static void import_gap(const native_event *native) {
    zoe_builder_add_gap(
        native->stream,
        &(zoe_gap){.kind = (uint32_t)get_integer_arg(native, "kind"),
                   .events = ZOE_MIN(get_integer_arg(native, "events"), UINT64_C(1) << 48),
                   .from_ns = native->start_ns,
                   .until_ns = ZOE_MAX(get_time_arg(native, "until_ts"), native->start_ns)});
}

/* Frames are recomputed from the records. */
static void count_frame(const native_event *native) {
    native->trace->import->frames += !native->trace->import->frame_zone;
}

/* With --frame-zone, a span's frame is unknown until all events are read. */
static void defer_span(const native_event *native) {
    if (native->event->arg_count == 0) {
        return; /* the source slice of a flow */
    }
    const zoe_trace_thread *thread =
        zoe_trace_get_thread(native->trace, native->process, get_arg(native, "noted_by"));
    if (!thread) {
        return;
    }
    uint64_t fields[ZOE_SPAN_FIELDS] = {
        [ZOE_SPAN_START_NS] = (uint64_t)native->start_ns,
        [ZOE_SPAN_DURATION_NS] = (uint64_t)(native->end_ns - native->start_ns),
        [ZOE_SPAN_FRAME] =
            get_integer_arg(native, get_arg(native, "present").size ? "present" : "frame"),
        [ZOE_SPAN_SUBMIT_NS] = (uint64_t)get_time_arg(native, "submit_ts"),
    };
    for (size_t i = 0; i < ZOE_SPAN_FIELDS; i++) {
        fields[i] =
            zoe_span_arg_names[i] ? get_integer_arg(native, zoe_span_arg_names[i]) : fields[i];
    }
    fields[ZOE_SPAN_SITE] = resolve_definition(native, fields[ZOE_SPAN_SITE], ZOE_DEFINITION_SITE);
    zoe_record span = {.run = thread->number,
                       .time_ns = get_time_arg(native, "noted_ts"),
                       .fields = fields,
                       .text = get_arg(native, "text")};
    zoe_span_serialize(&native->trace->entry, &span);
    zoe_trace_defer_entry(native->trace, &native->trace->spans,
                          (zoe_sort_key){.group = native->stream->index});
}

void zoe_trace_add_zoe_spans(zoe_trace *trace) {
    zoe_sort_key key;
    for (zoe_slice bytes; zoe_sorter_read_next(&trace->spans, &key, &bytes);) {
        zoe_trace_process *process = trace->processes.items[key.group];
        uint64_t fields[ZOE_SPAN_FIELDS];
        zoe_record span = zoe_span_deserialize(bytes, fields);
        if (trace->import->frame_zone) {
            span.time_ns = (int64_t)fields[ZOE_SPAN_SUBMIT_NS];
            fields[ZOE_SPAN_FRAME] = zoe_import_find_frame(&process->frames, span.time_ns);
        }
        zoe_trace_add_span(trace, process->stream, &span);
    }
    zoe_import_check(trace->import, trace->spans.error);
}

bool zoe_trace_import_zoe_event(zoe_trace *trace, zoe_trace_process *process,
                                const zoe_event *event) {
    static const struct {
        const char *kind;
        void (*handle)(const native_event *native);
    } handlers[] = {
        {"zoe.cpu", import_zone},        {"zoe.gpu", defer_span},
        {"zoe.frame", count_frame},      {"zoe.plot", import_plot},
        {"zoe.message", import_message}, {"zoe.gap", import_gap},
        {"zoe_gap", import_gap},         {"zoe_record", import_record},
        {"zoe_thread", import_thread},   {"zoe_definition", import_definition},
        {"zoe_process", import_process},
    };
    zoe_slice kind = event->phase.data[0] == 'M' ? event->name : event->category;
    for (size_t i = 0; kind.size > 0 && kind.data[0] == 'z' && i < ZOE_COUNT_OF(handlers); i++) {
        if (zoe_text_equals(kind, handlers[i].kind)) {
            native_event native = {trace, process, process->stream, event};
            if (zoe_trace_parse_times(trace, event, &native.start_ns, &native.end_ns)) {
                handlers[i].handle(&native);
            }
            return true;
        }
    }
    return false;
}
