#include "tool/analysis/frames/frame_breakdown.h"

#include "core/format/probe_records.h"
#include "tool/analysis/scan/keyed_array.h"
#include "tool/analysis/scan/scan.h"

/* The minimum interval between a thread's THREAD_TIMES records, which frame marks emit. */
constexpr int64_t THREAD_TIMES_INTERVAL_NS = 1000000;
/* The maximum delay between taking a sample and writing its record. */
constexpr int64_t SAMPLE_DELAY_NS = 200000000;

typedef struct probe_reader {
    const zoe_scope *scope;
    const zoe_frame *frame;
    uint32_t os_thread;
    zoe_scheduler_sample first, last;
    zoe_frame_components *components;
    zoe_map component_by_function;
} probe_reader;

static void add_scheduler_sample(probe_reader *reader, const zoe_record *record) {
    zoe_scheduler_sample *sample =
        record->time_ns <= reader->frame->start_ns ? &reader->first : &reader->last;
    if (record->fields[ZOE_THREAD_TIMES_THREAD] == reader->os_thread &&
        record->time_ns <= reader->frame->end_ns && record->time_ns > sample->time_ns) {
        *sample = zoe_scheduler_sample_from_record(record);
    }
}

static bool add_stack_sample(probe_reader *reader, const zoe_record *record) {
    const zoe_scope *scope = reader->scope;
    if (record->fields[ZOE_SAMPLE_THREAD] != reader->os_thread ||
        !zoe_scope_has_time(scope, zoe_get_field_ns(record, ZOE_SAMPLE_TIME_NS))) {
        return true;
    }
    const zoe_capture_stream *stream = zoe_scope_get_stream(scope, scope->stream);
    uint32_t stack = zoe_get_field_id(record, ZOE_SAMPLE_STACK);
    uint32_t function =
        zoe_dictionary_get(&stream->dictionary, stack, ZOE_DEFINITION_STACK)->numbers[2];
    zoe_frame_component *component = zoe_array_find_or_add(
        reader->components, &reader->component_by_function, function,
        (zoe_frame_component){zoe_get_definition_text(stream, function, ZOE_DEFINITION_LOCATION),
                              ZOE_CAUSE_FUNCTION, stack});
    if (!component) {
        return false;
    }
    component->time_ns =
        zoe_add_saturating(component->time_ns, zoe_get_field_ns(record, ZOE_SAMPLE_CPU_NS));
    return true;
}

static bool visit_record(void *context, const zoe_record_context *source,
                         const zoe_record *record) {
    probe_reader *reader = context;
    if (source->stream != reader->scope->stream) {
        return true;
    }
    if (record->type == ZOE_RECORD_SAMPLE) {
        return add_stack_sample(reader, record);
    }
    add_scheduler_sample(reader, record);
    return true;
}

static zoe_thread_time compute_thread_time(const probe_reader *reader) {
    const zoe_scheduler_sample *first = &reader->first;
    const zoe_scheduler_sample *last = &reader->last;
    if (first->time_ns < reader->frame->start_ns - 2 * THREAD_TIMES_INTERVAL_NS ||
        last->time_ns < reader->frame->end_ns - 2 * THREAD_TIMES_INTERVAL_NS ||
        first->time_ns < 0 || last->time_ns < 0) {
        return (zoe_thread_time){0};
    }
    int64_t interval_ns = last->time_ns - first->time_ns;
    zoe_thread_time time = zoe_subtract_scheduler_samples(first, last);
    /* After short frames, the `first` sample is from an earlier mark. */
    int64_t frame_ns = zoe_frame_get_time_ns(reader->frame);
    if (interval_ns > frame_ns) {
        double fraction = (double)frame_ns / (double)interval_ns;
        time.running_ns = (int64_t)((double)time.running_ns * fraction);
        time.preempted_ns = (int64_t)((double)time.preempted_ns * fraction);
        time.blocked_ns = frame_ns - time.running_ns - time.preempted_ns;
    }
    return time;
}

static bool read_probes(const zoe_scope *scope, const zoe_frame *frame,
                        zoe_frame_breakdown *breakdown) {
    const zoe_capture_stream *stream = zoe_scope_get_stream(scope, scope->stream);
    const zoe_capture_thread *thread = zoe_capture_find_thread(stream, frame->thread);
    probe_reader reader = {.scope = scope,
                           .frame = frame,
                           .os_thread = thread ? thread->os_thread : 0,
                           .first.time_ns = -1,
                           .last.time_ns = -1,
                           .components = &breakdown->components};
    bool sampled = stream->record_types & ZOE_RECORD_BIT(ZOE_RECORD_SAMPLE);
    zoe_scope scan_scope =
        zoe_scope_from_times(scope, frame->start_ns - 2 * THREAD_TIMES_INTERVAL_NS,
                             frame->end_ns + (sampled ? SAMPLE_DELAY_NS : 0));
    zoe_record_scan scan = {.types = ZOE_RECORD_BIT(ZOE_RECORD_THREAD_TIMES) |
                                     ZOE_RECORD_BIT(ZOE_RECORD_SAMPLE),
                            .visit = visit_record,
                            .context = &reader};
    bool ok = zoe_scan_records(&scan_scope, &scan);
    zoe_map_free(&reader.component_by_function);
    breakdown->thread_time = compute_thread_time(&reader);
    return ok;
}

bool zoe_compute_frame_breakdown(const zoe_scope *scope, const zoe_frame *frame,
                                 zoe_frame_breakdown *breakdown) {
    *breakdown = (zoe_frame_breakdown){0};
    const zoe_profile *profile = &breakdown->profile;
    bool ok = zoe_analyze_zones(scope, ZOE_PROFILE_NO_HISTOGRAMS, &breakdown->profile);
    for (uint32_t i = 0; ok && i < profile->rows.count; i++) {
        const zoe_zone_row *row = &profile->rows.items[i];
        /* A zone around the mark has one call's end and the next one's start in each frame. */
        zoe_frame_component component = {row->name, row->kind, i, row->totals.self_ns,
                                         ZOE_MAX(row->totals.count, row->totals.open)};
        ok = zoe_array_push(&breakdown->components, component);
    }
    if (ok && !scope->name && profile->groups.count && profile->groups.items[0].marks_frames) {
        int64_t measured_ns = profile->nodes.items[profile->groups.items[0].node].totals.total_ns;
        zoe_frame_component outside_zones = {
            "", ZOE_CAUSE_NO_ZONE, 0, ZOE_MAX(zoe_frame_get_time_ns(frame) - measured_ns, 0)};
        ok = zoe_array_push(&breakdown->components, outside_zones);
    }
    return ok && read_probes(scope, frame, breakdown);
}

void zoe_frame_breakdown_free(zoe_frame_breakdown *breakdown) {
    zoe_profile_free(&breakdown->profile);
    zoe_array_free(&breakdown->components);
}
