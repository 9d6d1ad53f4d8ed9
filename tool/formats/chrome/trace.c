#include "tool/formats/chrome/trace.h"

#include <zoe/zoe.h>

#include "tool/formats/common/decimal.h"

/* No monotonic clock reaches the year 2001, so a later time is a Unix time. */
static constexpr int64_t EARLIEST_UNIX_NS = INT64_C(1000000000000000000);

/* ---- Processes and threads ---- */

/* Sets `*number` to `id`, or to `fallback` and returns false if `id` is not numeric. */
static bool parse_numeric_id(zoe_slice id, uint32_t fallback, uint32_t *number) {
    int64_t value = 0;
    bool numeric = id.size == 0 || (zoe_decimal_parse(id, 0, &value) && value == (uint32_t)value);
    *number = numeric ? (uint32_t)value : fallback;
    return numeric;
}

void zoe_trace_copy_metadata(char metadata[ZOE_METADATA_SIZE], zoe_slice text) {
    text = zoe_truncate_utf8(text, ZOE_METADATA_SIZE - 1);
    snprintf(metadata, ZOE_METADATA_SIZE, "%.*s", (int)text.size,
             text.size ? (const char *)text.data : "");
}

static void set_thread_name(const zoe_trace_thread *thread, zoe_slice name) {
    zoe_builder_stream *stream = thread->process->stream;
    stream->threads.items[thread->number].name =
        zoe_builder_define(stream, ZOE_DEFINITION_TEXT, name, 0, 0, 0);
}

static zoe_trace_process *add_process(zoe_trace *trace, zoe_slice pid, uint64_t key) {
    if (trace->processes.count == ZOE_IMPORT_MAX_PROCESSES) {
        zoe_import_reject(trace->import,
                          " has more processes than the limit of %d; import a part of it",
                          ZOE_IMPORT_MAX_PROCESSES);
        return nullptr;
    }
    zoe_trace_process *process = calloc(1, sizeof *process);
    if (!process || !(process->stream = zoe_builder_add_stream(&trace->import->builder)) ||
        !zoe_map_put_pointer(&trace->process_by_id, key, process) ||
        !zoe_array_push(&trace->processes, process)) {
        free(process);
        zoe_import_check(trace->import, ZOE_OS_ERROR_NO_MEMORY);
        return nullptr;
    }
    bool numeric = parse_numeric_id(pid, 0, &process->stream->process.pid);
    zoe_trace_copy_metadata(process->stream->process.program,
                            numeric ? zoe_slice_from_text("trace", SIZE_MAX) : pid);
    return process;
}

zoe_trace_process *zoe_trace_get_process(zoe_trace *trace, zoe_slice pid) {
    uint64_t key = zoe_make_text_key(pid);
    zoe_trace_process *process = zoe_map_get_pointer(&trace->process_by_id, key);
    return process ? process : add_process(trace, pid, key);
}

static zoe_trace_thread *add_thread(zoe_trace *trace, zoe_trace_process *process, zoe_slice tid,
                                    uint64_t key) {
    uint32_t index = (uint32_t)trace->threads.count;
    uint32_t os_thread;
    bool numeric = parse_numeric_id(tid, INT32_MAX - index, &os_thread);
    uint32_t number = zoe_import_add_thread(trace->import, process->stream, os_thread, index);
    zoe_trace_thread *thread = number ? malloc(sizeof *thread) : nullptr;
    if (!thread || !zoe_map_put_pointer(&process->thread_by_id, key, thread) ||
        !zoe_array_push(&trace->threads, thread)) {
        free(thread);
        zoe_import_check(trace->import, ZOE_OS_ERROR_NO_MEMORY);
        return nullptr;
    }
    *thread = (zoe_trace_thread){process, number, index};
    if (!numeric) {
        set_thread_name(thread, tid);
    }
    return thread;
}

zoe_trace_thread *zoe_trace_get_thread(zoe_trace *trace, zoe_trace_process *process,
                                       zoe_slice tid) {
    uint64_t key = zoe_make_text_key(tid);
    zoe_trace_thread *thread = zoe_map_get_pointer(&process->thread_by_id, key);
    return thread ? thread : add_thread(trace, process, tid, key);
}

zoe_trace_thread *zoe_trace_add_async_row(zoe_trace *trace, zoe_trace_process *process) {
    char name[32];
    snprintf(name, sizeof name, "async %u", ++process->async_row_count);
    return add_thread(trace, process, zoe_slice_from_text(name, SIZE_MAX),
                      process->async_row_count);
}

uint64_t zoe_trace_make_id_key(const zoe_event *event, zoe_slice id_namespace) {
    uint64_t key = zoe_hash_text(zoe_make_text_key(event->id) + id_namespace.size, id_namespace);
    key = zoe_hash_text(key + event->scope.size, event->scope);
    return (event->has_local_id ? zoe_hash_text(key, event->pid) : key) | 1;
}

/* ---- Conversions shared by all tracers ---- */

bool zoe_trace_parse_times(zoe_trace *trace, const zoe_event *event, int64_t *start_ns,
                           int64_t *end_ns) {
    int64_t duration_ns = 0;
    bool is_valid = zoe_decimal_parse_time(event->ts, 3, start_ns) &&
                    (!zoe_text_equals(event->phase, "X") ||
                     (zoe_decimal_parse_time(event->dur, 3, &duration_ns) && duration_ns >= 0)) &&
                    zoe_add_time(*start_ns, duration_ns, end_ns);
    trace->import->skipped[ZOE_SKIP_UNTIMED] += !is_valid;
    return is_valid;
}

void zoe_trace_put_arg(zoe_buffer *text, zoe_event_arg arg) {
    zoe_put_bytes(text, zoe_slice_from_text("\n", text->count > 0));
    zoe_put_bytes(text, arg.key);
    zoe_put_bytes(text, zoe_slice_from_text(": ", 2));
    zoe_put_bytes(text, arg.value);
}

static void append_args(zoe_buffer *text, const zoe_event *event) {
    for (size_t i = 0; i < event->arg_count; i++) {
        zoe_trace_put_arg(text, event->args[i]);
    }
}

zoe_slice zoe_trace_format_args(zoe_trace *trace, const zoe_event *event) {
    trace->text.count = 0;
    append_args(&trace->text, event);
    return zoe_buffer_to_slice(&trace->text);
}

void zoe_trace_defer_entry(zoe_trace *trace, zoe_sorter *sorter, zoe_sort_key key) {
    zoe_sorter_add(sorter, key, zoe_buffer_to_slice(&trace->entry));
    zoe_import_check(trace->import, trace->entry.failed ? ZOE_OS_ERROR_NO_MEMORY : sorter->error);
    trace->entry.count = 0;
}

void zoe_trace_add_zone(zoe_trace *trace, const zoe_trace_thread *thread, uint32_t site,
                        int64_t start_ns, int64_t end_ns, const zoe_zone_attributes *attributes) {
    zoe_trace_process *process = thread->process;
    zoe_builder_add_zone(process->stream, thread->number, site, start_ns, end_ns, attributes);
    if (end_ns == ZOE_BUILDER_NO_END) {
        trace->import->unfinished++;
        return;
    }
    trace->import->zones++;
    if (trace->import->frame_zone) {
        const zoe_interner_entry *name = zoe_interner_get(&process->stream->definitions, site);
        zoe_import_add_frame_marker(trace->import, &process->frames, name ? name->text : "",
                                    thread->number, end_ns);
    }
}

static bool is_integer(zoe_slice number) {
    return !memchr(number.data, '.', number.size) && !memchr(number.data, 'e', number.size) &&
           !memchr(number.data, 'E', number.size);
}

void zoe_trace_add_plot(zoe_trace *trace, const zoe_trace_thread *thread, uint32_t plot,
                        int64_t time_ns, zoe_slice value) {
    uint64_t fields[ZOE_PLOT_FIELDS] = {[ZOE_PLOT_ID] = plot};
    uint32_t type = ZOE_RECORD_PLOT_INT;
    int64_t integer;
    if (is_integer(value) && zoe_decimal_parse(value, 0, &integer)) {
        fields[ZOE_PLOT_VALUE] = (uint64_t)integer;
    } else {
        char digits[400], *end;
        snprintf(digits, sizeof digits, "%.*s", (int)value.size, (const char *)value.data);
        double floating = strtod(digits, &end);
        if (end == digits || *end) {
            trace->import->skipped[ZOE_SKIP_NOT_A_NUMBER]++;
            return;
        }
        type = ZOE_RECORD_PLOT_DOUBLE;
        memcpy(&fields[ZOE_PLOT_VALUE], &floating, sizeof floating);
    }
    zoe_builder_add_positioned_record(
        thread->process->stream, thread->number, ZOE_UNSPECIFIED_POSITION,
        &(zoe_record){type, .time_ns = time_ns, .fields = fields}, ZOE_PLOT_FIELDS);
    trace->import->plot_values++;
}

void zoe_trace_add_span(zoe_trace *trace, zoe_builder_stream *stream, const zoe_record *span) {
    int64_t start_ns = (int64_t)span->fields[ZOE_SPAN_START_NS];
    int64_t submit_ns = (int64_t)span->fields[ZOE_SPAN_SUBMIT_NS];
    int64_t end_ns = start_ns + (int64_t)span->fields[ZOE_SPAN_DURATION_NS];
    zoe_builder_add_positioned_record(stream, span->run, ZOE_UNSPECIFIED_POSITION, span,
                                      ZOE_SPAN_FIELDS);
    zoe_import_extend_time(trace->import, ZOE_MIN(start_ns, submit_ns), ZOE_MAX(end_ns, submit_ns));
    trace->import->spans++;
}

/* ---- The phases ---- */

static bool is_phase_in(zoe_slice phase, const char *letters) {
    return phase.size == 1 && phase.data[0] && strchr(letters, phase.data[0]);
}

static uint32_t define_site(const zoe_trace_thread *thread, const zoe_event *event) {
    return is_phase_in(event->phase, "EeF")
               ? 0
               : zoe_builder_define(thread->process->stream, ZOE_DEFINITION_SITE, event->name, 0, 0,
                                    0);
}

static void import_zone(zoe_trace *trace, zoe_trace_thread *thread, const zoe_event *event,
                        int64_t start_ns, int64_t end_ns) {
    if (zoe_text_equals(event->phase, "X")) {
        thread->has_complete_events = true;
        zoe_trace_add_zone(trace, thread, define_site(thread, event), start_ns, end_ns,
                           &(zoe_zone_attributes){.text = zoe_trace_format_args(trace, event)});
    } else {
        zoe_trace_defer_boundary(trace, thread, event, define_site(thread, event), 0, start_ns);
    }
    if (event->flow.size > 0) {
        zoe_trace_import_zone_flow(thread, event, start_ns);
    }
}

/* The older phases, S and F, identify operations by name, and the newer ones by category. */
static void import_async_event(zoe_trace *trace, const zoe_trace_thread *thread,
                               const zoe_event *event, int64_t time_ns) {
    zoe_slice id_namespace = is_phase_in(event->phase, "SF") ? event->name : event->category;
    zoe_trace_defer_boundary(trace, thread, event, define_site(thread, event),
                             zoe_trace_make_id_key(event, id_namespace), time_ns);
}

static void import_instant(zoe_trace *trace, const zoe_trace_thread *thread, const zoe_event *event,
                           int64_t time_ns) {
    zoe_buffer *text = &trace->text;
    text->count = 0;
    zoe_put_bytes(text, event->name);
    zoe_put_bytes(text, zoe_slice_from_text("", 1));
    if (!text->failed) {
        zoe_import_add_frame_marker(trace->import, &thread->process->frames,
                                    (const char *)text->items, thread->number, time_ns);
        text->count--;
    }
    append_args(text, event);
    zoe_record record = {ZOE_RECORD_MESSAGE, .time_ns = time_ns,
                         .fields = &(uint64_t){ZOE_LEVEL_INFO}, .text = zoe_buffer_to_slice(text)};
    zoe_builder_add_positioned_record(thread->process->stream, thread->number,
                                      ZOE_UNSPECIFIED_POSITION, &record, 1);
    trace->import->messages++;
}

static void append_word(zoe_buffer *text, zoe_slice word) {
    zoe_put_bytes(text, zoe_slice_from_text(" ", text->count > 0 && word.size > 0));
    zoe_put_bytes(text, word);
}

/* Each argument is a series. A counter's id is a part of its name. */
static void import_counter(zoe_trace *trace, const zoe_trace_thread *thread, const zoe_event *event,
                           int64_t time_ns) {
    zoe_builder_stream *stream = thread->process->stream;
    for (size_t i = 0; i < event->arg_count && zoe_import_check_names(trace->import, stream); i++) {
        const zoe_event_arg *series = &event->args[i];
        trace->text.count = 0;
        append_word(&trace->text, event->name);
        append_word(&trace->text, event->id);
        if (event->arg_count > 1 || !zoe_text_equals(series->key, "value")) {
            append_word(&trace->text, series->key);
        }
        uint32_t plot = zoe_builder_define(stream, ZOE_DEFINITION_PLOT,
                                           zoe_buffer_to_slice(&trace->text), 0, 0, 0);
        zoe_trace_add_plot(trace, thread, plot, time_ns, series->value);
    }
}

static void import_metadata(zoe_trace *trace, zoe_trace_process *process, const zoe_event *event) {
    zoe_slice name = zoe_event_get_arg(event, "name");
    if (zoe_text_equals(event->name, "process_name")) {
        zoe_trace_copy_metadata(process->stream->process.program, name);
    } else if (zoe_text_equals(event->name, "thread_name")) {
        const zoe_trace_thread *thread = zoe_trace_get_thread(trace, process, event->tid);
        if (thread) {
            set_thread_name(thread, name);
        }
    } else {
        trace->import->skipped[ZOE_SKIP_METADATA]++;
    }
}

/* Chrome omits the duration of an unfinished zone, and Perfetto writes -1. */
static bool is_unfinished(const zoe_event *event) {
    return zoe_text_equals(event->phase, "X") &&
           (event->dur.size == 0 || zoe_text_equals(event->dur, "-1"));
}

static void import_timed_event(zoe_trace *trace, zoe_trace_process *process,
                               const zoe_event *event) {
    int64_t start_ns, end_ns = ZOE_BUILDER_NO_END;
    zoe_trace_thread *thread = zoe_trace_get_thread(trace, process, event->tid);
    if (!thread || !((is_unfinished(event) && zoe_decimal_parse_time(event->ts, 3, &start_ns)) ||
                     zoe_trace_parse_times(trace, event, &start_ns, &end_ns))) {
        return;
    }
    if (is_phase_in(event->phase, "XBE")) {
        import_zone(trace, thread, event, start_ns, end_ns);
    } else if (is_phase_in(event->phase, "C")) {
        import_counter(trace, thread, event, start_ns);
    } else if (is_phase_in(event->phase, "beSF")) {
        import_async_event(trace, thread, event, start_ns);
    } else if (is_phase_in(event->phase, "stf")) {
        zoe_trace_import_flow(thread, event, start_ns);
    } else {
        import_instant(trace, thread, event, start_ns);
    }
}

static zoe_skip get_skip_reason(zoe_slice phase) {
    return is_phase_in(phase, "beSFstf") ? ZOE_SKIP_NO_ID
           : is_phase_in(phase, "P")     ? ZOE_SKIP_SAMPLE
           : is_phase_in(phase, "NODVv") ? ZOE_SKIP_OBJECT
           : is_phase_in(phase, "c()=")  ? ZOE_SKIP_METADATA
                                         : ZOE_SKIP_UNKNOWN;
}

/* The flows of zoe export and PyTorch only duplicate data of their GPU spans. */
static bool is_gpu_flow(const zoe_event *event) {
    return is_phase_in(event->phase, "stf") &&
           (zoe_text_equals(event->category, "zoe.gpu") ||
            zoe_text_equals(event->category, "ac2g") ||
            zoe_text_equals(event->category, "async_cpu_to_gpu"));
}

static void import_event(zoe_trace *trace, const zoe_event *event) {
    if (is_gpu_flow(event) || zoe_trace_import_pytorch_event(trace, event)) {
        return;
    }
    if (!is_phase_in(event->phase, "XBECiIRMnTp") &&
        !(is_phase_in(event->phase, "beSFstf") && event->id.size > 0)) {
        /* Some tracers end their list with {}. */
        bool has_content = event->phase.size > 0 || event->name.size > 0 || event->ts.size > 0;
        trace->import->skipped[get_skip_reason(event->phase)] += has_content;
        return;
    }
    zoe_trace_process *process = zoe_trace_get_process(trace, event->pid);
    if (!process || zoe_trace_import_zoe_event(trace, process, event) ||
        !zoe_import_check_names(trace->import, process->stream)) {
        return;
    }
    if (event->phase.data[0] == 'M') {
        import_metadata(trace, process, event);
    } else {
        import_timed_event(trace, process, event);
    }
}

static bool consume_event(void *context, const zoe_event *event) {
    zoe_trace *trace = context;
    if (event->is_device) {
        zoe_trace_import_device(trace, event);
    } else {
        import_event(trace, event);
    }
    return !trace->import->error[0];
}

static void finalize_trace(zoe_trace *trace) {
    zoe_import *import = trace->import;
    zoe_trace_match_pairs(trace);
    for (size_t i = 0; i < trace->processes.count; i++) {
        zoe_trace_process *process = trace->processes.items[i];
        zoe_import_mark_frames(&process->frames, process->stream);
        zoe_import_extend_time(import, process->stream->start_ns, process->stream->end_ns);
    }
    zoe_trace_add_pytorch_spans(trace);
    zoe_trace_add_zoe_spans(trace);
    import->has_wall_clock |= import->start_ns >= EARLIEST_UNIX_NS;
    zoe_import_check_memory(import, !trace->text.failed);
}

static void free_trace(zoe_trace *trace) {
    for (size_t i = 0; i < trace->processes.count; i++) {
        zoe_array_free(&trace->processes.items[i]->frames);
        zoe_map_free(&trace->processes.items[i]->thread_by_id);
        zoe_array_free(&trace->processes.items[i]->free_async_rows);
        free(trace->processes.items[i]);
    }
    for (size_t i = 0; i < trace->threads.count; i++) {
        free(trace->threads.items[i]);
    }
    zoe_array_free(&trace->processes);
    zoe_array_free(&trace->threads);
    zoe_sorter_free(&trace->pairs);
    zoe_sorter_free(&trace->launches);
    zoe_sorter_free(&trace->spans);
    zoe_map_free(&trace->process_by_id);
    zoe_interner_free(&trace->device_names);
    zoe_map_free(&trace->device_name_by_id);
    zoe_array_free(&trace->text);
    zoe_array_free(&trace->entry);
}

bool zoe_read_trace_events(zoe_import *import, zoe_source *source) {
    zoe_trace trace = {.import = import};
    zoe_event_sink sink = {&trace, consume_event};
    bool ready = zoe_interner_init(&trace.device_names, 10, 1 << 20);
    if (zoe_import_check_memory(import, ready) && zoe_read_json_events(source, &sink)) {
        finalize_trace(&trace);
    }
    free_trace(&trace);
    return !import->error[0];
}
