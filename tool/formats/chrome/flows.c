/* Flows between zones become jobs: queued where the flow starts, and started where it ends. */
#include "core/format/job_records.h"
#include "tool/formats/chrome/trace.h"

/* The record is inside any zones that begin or end at exactly `time_ns`. */
static void add_job_record(const zoe_trace_thread *thread, uint32_t type, uint64_t job,
                           int64_t time_ns) {
    zoe_builder_add_positioned_record(thread->process->stream, thread->number,
                                      (zoe_record_position){UINT32_MAX, UINT32_MAX},
                                      &(zoe_record){type, .time_ns = time_ns, .fields = &job}, 1);
}

void zoe_trace_import_flow(const zoe_trace_thread *thread, const zoe_event *event,
                           int64_t time_ns) {
    uint64_t job = zoe_hash_text(zoe_trace_make_id_key(event, event->category), event->name);
    uint8_t phase = event->phase.data[0];
    if (phase == 'f' && !zoe_text_equals(event->binding, "e")) {
        zoe_builder_add_record_at_next_zone(thread->process->stream, thread->number, time_ns,
                                            ZOE_RECORD_JOB_STARTED, job);
    } else if (phase != 's') {
        add_job_record(thread, ZOE_RECORD_JOB_STARTED, job, time_ns);
    }
    if (phase != 'f') {
        add_job_record(thread, ZOE_RECORD_JOB_QUEUED, job, time_ns);
    }
}

void zoe_trace_import_zone_flow(const zoe_trace_thread *thread, const zoe_event *event,
                                int64_t time_ns) {
    if (zoe_text_equals(event->flow_in, "true")) {
        add_job_record(thread, ZOE_RECORD_JOB_STARTED, zoe_make_text_key(event->flow), time_ns);
    }
    if (zoe_text_equals(event->flow_out, "true")) {
        add_job_record(thread, ZOE_RECORD_JOB_QUEUED, zoe_make_text_key(event->flow), time_ns);
    }
}
