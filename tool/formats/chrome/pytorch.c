/* PyTorch's traces, which Kineto writes. GPU work is listed in processes named after the devices,
 * and shares a correlation id with the call that launched it. */
#include <zoe/zoe.h>

#include "tool/formats/chrome/trace.h"
#include "tool/formats/common/decimal.h"

#define STEP_NAME "ProfilerStep"

/* The ranks in `launches`. */
enum {
    RANK_LAUNCH,
    RANK_GPU_WORK
};

typedef struct kernel_launch {
    const zoe_trace_thread *thread;
    bool is_recorded; /* if false, only `thread` is valid */
    int64_t correlation;
    int64_t time_ns;
} kernel_launch;

/* These also accept the category names of older versions. */
static bool is_gpu_work(zoe_slice category) {
    return zoe_text_equals(category, "kernel") || zoe_text_equals(category, "gpu_memcpy") ||
           zoe_text_equals(category, "gpu_memset") || zoe_text_equals(category, "Kernel") ||
           zoe_text_equals(category, "Memcpy") || zoe_text_equals(category, "Memset");
}

static bool is_api_call(zoe_slice category) {
    return zoe_text_equals(category, "cuda_runtime") || zoe_text_equals(category, "cuda_driver") ||
           zoe_text_equals(category, "Runtime");
}

static bool is_profiler_event(const zoe_event *event) {
    return (zoe_text_equals(event->category, "Trace") && zoe_text_equals(event->pid, "Spans")) ||
           (zoe_text_equals(event->category, "overhead") && zoe_text_equals(event->pid, "-1")) ||
           zoe_text_equals(event->name, "Iteration Start: PyTorch Profiler") ||
           zoe_text_equals(event->name, "Record Window End");
}

static bool has_suffix(zoe_slice text, const char *suffix) {
    size_t length = strlen(suffix);
    return text.size >= length &&
           zoe_text_equals((zoe_slice){text.data + text.size - length, length}, suffix);
}

static bool parse_step_number(zoe_slice name, int64_t *number) {
    size_t length = strlen(STEP_NAME "#");
    return zoe_text_has_prefix(name, STEP_NAME "#") &&
           zoe_decimal_parse((zoe_slice){name.data + length, name.size - length}, 0, number) &&
           *number >= 0;
}

static void defer_gpu_work(zoe_trace *trace, const zoe_event *event, int64_t correlation) {
    int64_t start_ns, end_ns;
    zoe_trace_process *process = zoe_trace_get_process(trace, event->pid);
    if (!process || !zoe_trace_parse_times(trace, event, &start_ns, &end_ns)) {
        return;
    }
    zoe_buffer *record = &trace->entry;
    zoe_put_varint(record, process->stream->index);
    zoe_put_signed(record, start_ns);
    zoe_put_signed(record, end_ns - start_ns);
    zoe_put_varint(record, zoe_decimal_parse_bits(zoe_event_get_arg(event, "bytes")));
    zoe_put_varint(record, zoe_decimal_parse_bits(zoe_event_get_arg(event, "device")));
    zoe_put_varint(record, zoe_decimal_parse_bits(zoe_event_get_arg(event, "stream")));
    zoe_put_text(record, event->name);
    zoe_put_text(record, zoe_trace_format_args(trace, event));
    zoe_trace_defer_entry(trace, &trace->launches, (zoe_sort_key){correlation, RANK_GPU_WORK});
}

/* Adds a zone for `event`, and returns its thread, or nullptr. */
static const zoe_trace_thread *add_zone(zoe_trace *trace, const zoe_event *event, zoe_slice name,
                                        uint32_t wait, zoe_zone_attributes attributes,
                                        int64_t times_ns[2]) {
    zoe_trace_process *process = zoe_trace_get_process(trace, event->pid);
    zoe_trace_thread *thread = process ? zoe_trace_get_thread(trace, process, event->tid) : nullptr;
    if (!thread || !zoe_import_check_names(trace->import, process->stream) ||
        !zoe_trace_parse_times(trace, event, &times_ns[0], &times_ns[1])) {
        return nullptr;
    }
    uint32_t site = zoe_builder_define(process->stream, ZOE_DEFINITION_SITE, name, 0, 0, wait);
    attributes.text = zoe_trace_format_args(trace, event);
    thread->has_complete_events = true;
    zoe_trace_add_zone(trace, thread, site, times_ns[0], times_ns[1], &attributes);
    return thread;
}

static void import_api_call(zoe_trace *trace, const zoe_event *event, int64_t correlation) {
    uint32_t wait = has_suffix(event->name, "Synchronize") ? ZOE_WAIT_GPU : ZOE_WAIT_NONE;
    int64_t times_ns[2];
    const zoe_trace_thread *thread =
        add_zone(trace, event, event->name, wait, (zoe_zone_attributes){0}, times_ns);
    if (thread) {
        trace->launcher = thread;
        zoe_put_varint(&trace->entry, thread->index);
        zoe_put_signed(&trace->entry, times_ns[0]);
        zoe_trace_defer_entry(trace, &trace->launches, (zoe_sort_key){correlation, RANK_LAUNCH});
    }
}

/* All steps get one name, so that a slow one can be compared with the others. */
static void import_step(zoe_trace *trace, const zoe_event *event, int64_t number) {
    int64_t times_ns[2];
    const zoe_trace_thread *thread =
        add_zone(trace, event, zoe_slice_from_text(STEP_NAME, SIZE_MAX), ZOE_WAIT_NONE,
                 (zoe_zone_attributes){.has_value = true, .value = number}, times_ns);
    if (thread && !trace->import->frame_zone) {
        zoe_import_add_frame(
            trace->import, &thread->process->frames,
            (zoe_import_frame){times_ns[0], times_ns[1], (uint64_t)number, thread->number});
    }
}

bool zoe_trace_import_pytorch_event(zoe_trace *trace, const zoe_event *event) {
    zoe_slice category = event->category;
    bool is_complete = zoe_text_equals(event->phase, "X");
    int64_t number;
    if (is_complete && (is_gpu_work(category) || is_api_call(category)) &&
        zoe_decimal_parse(zoe_event_get_arg(event, "correlation"), 0, &number)) {
        if (is_api_call(category)) {
            import_api_call(trace, event, number);
        } else {
            defer_gpu_work(trace, event, number);
        }
    } else if (zoe_text_equals(category, "cuda_sync") ||
               zoe_text_equals(category, "gpu_user_annotation")) {
        trace->import->skipped[ZOE_SKIP_GPU_ANNOTATION]++;
    } else if (is_complete && parse_step_number(event->name, &number) &&
               !zoe_text_equals(category, "zoe.cpu")) {
        import_step(trace, event, number);
    } else if (is_profiler_event(event)) {
        trace->import->skipped[ZOE_SKIP_METADATA]++;
    } else {
        /* These flows duplicate the correlation ids. */
        return !is_complete && zoe_text_equals(category, "ac2g");
    }
    return true;
}

void zoe_trace_import_device(zoe_trace *trace, const zoe_event *device) {
    zoe_interner_key key = {.text = zoe_truncate_utf8(device->name, ZOE_METADATA_SIZE / 2)};
    uint32_t name = zoe_interner_insert(&trace->device_names, &key);
    if (name && trace->device_name_by_id.count < ZOE_IMPORT_MAX_PROCESSES) {
        bool inserted =
            zoe_map_put(&trace->device_name_by_id, zoe_decimal_parse_bits(device->id), name);
        zoe_import_check_memory(trace->import, inserted);
    }
}

static uint32_t define_text(zoe_builder_stream *stream, const char *text) {
    return zoe_builder_define(stream, ZOE_DEFINITION_TEXT, zoe_slice_from_text(text, SIZE_MAX), 0,
                              0, 0);
}

static uint32_t define_track(zoe_trace *trace, zoe_builder_stream *stream, uint64_t device,
                             uint64_t queue) {
    const zoe_interner_entry *model = zoe_interner_get(
        &trace->device_names, (uint32_t)zoe_map_get(&trace->device_name_by_id, device));
    char device_name[ZOE_METADATA_SIZE], name[32];
    snprintf(device_name, sizeof device_name, "%s #%u", model ? model->text : "GPU",
             (unsigned)device);
    snprintf(name, sizeof name, "stream %u", (unsigned)queue);
    uint32_t api = define_text(stream, "CUDA");
    return zoe_builder_define(stream, ZOE_DEFINITION_TRACK, zoe_slice_from_text(name, SIZE_MAX),
                              api, define_text(stream, device_name), (uint32_t)device);
}

/* Work that was launched before the trace began goes to the process of another launch. */
static void add_gpu_work(zoe_trace *trace, const kernel_launch *nearest, int64_t correlation,
                         zoe_cursor record) {
    zoe_trace_process *process = trace->processes.items[zoe_get_varint(&record)];
    process = nearest->thread ? nearest->thread->process : process;
    zoe_builder_stream *stream = process->stream;
    if (!zoe_import_check_names(trace->import, stream)) {
        return;
    }
    uint64_t fields[ZOE_SPAN_FIELDS] = {[ZOE_SPAN_SUBMIT_ID] = (uint64_t)correlation};
    fields[ZOE_SPAN_START_NS] = (uint64_t)zoe_get_signed(&record);
    fields[ZOE_SPAN_DURATION_NS] = (uint64_t)zoe_get_signed(&record);
    fields[ZOE_SPAN_BYTES] = zoe_get_varint(&record);
    uint64_t device = zoe_get_varint(&record);
    fields[ZOE_SPAN_TRACK] = define_track(trace, stream, device, zoe_get_varint(&record));
    fields[ZOE_SPAN_SITE] =
        zoe_builder_define(stream, ZOE_DEFINITION_SITE, zoe_get_text(&record), 0, 0, 0);
    if (nearest->thread && nearest->correlation == correlation && nearest->is_recorded) {
        fields[ZOE_SPAN_FRAME] = zoe_import_find_frame(&process->frames, nearest->time_ns);
        fields[ZOE_SPAN_SUBMIT_NS] = (uint64_t)nearest->time_ns;
        fields[ZOE_SPAN_SUBMIT_THREAD] = stream->threads.items[nearest->thread->number].os_thread;
    } else {
        fields[ZOE_SPAN_SUBMIT_NS] = fields[ZOE_SPAN_START_NS];
        fields[ZOE_SPAN_FLAGS] = ZOE_SPAN_UNMATCHED;
    }
    /* The span is recorded at its launch, since a frame times out waiting for work that runs much
     * later. */
    zoe_record span = {ZOE_RECORD_GPU_SPAN, .time_ns = (int64_t)fields[ZOE_SPAN_SUBMIT_NS],
                       .fields = fields, .text = zoe_get_text(&record)};
    zoe_builder_extend_time(stream, (int64_t)fields[ZOE_SPAN_START_NS]);
    zoe_builder_extend_time(stream,
                            (int64_t)(fields[ZOE_SPAN_START_NS] + fields[ZOE_SPAN_DURATION_NS]));
    zoe_trace_add_span(trace, stream, &span);
}

void zoe_trace_add_pytorch_spans(zoe_trace *trace) {
    kernel_launch nearest = {.thread = trace->launcher};
    zoe_sort_key key;
    for (zoe_slice bytes;
         !trace->import->error[0] && zoe_sorter_read_next(&trace->launches, &key, &bytes);) {
        zoe_cursor record = zoe_cursor_from_slice(bytes);
        if (key.rank == RANK_LAUNCH) {
            nearest =
                (kernel_launch){trace->threads.items[zoe_get_varint(&record)], true, key.time_ns};
            nearest.time_ns = zoe_get_signed(&record);
        } else {
            add_gpu_work(trace, &nearest, key.time_ns, record);
        }
    }
    zoe_import_check(trace->import, trace->launches.error);
}
