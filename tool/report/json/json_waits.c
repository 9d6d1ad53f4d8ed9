/* Waits, locks and jobs as JSON. */
#include "tool/report/json/json.h"

static void write_interval(zoe_json *json, const zoe_scope *scope, const zoe_wait_row *row,
                           uint32_t thread, int64_t start_ns, int64_t end_ns) {
    zoe_json_write_string(json, "thread",
                          zoe_get_thread_name(zoe_scope_get_stream(scope, row->stream), thread));
    zoe_json_write_int(json, "start_ns", start_ns - scope->capture->start_ns);
    zoe_json_write_int(json, "time_ns", end_ns - start_ns);
}

static void write_wait_members(zoe_json *json, const zoe_scope *scope, const zoe_wait_row *row) {
    zoe_json_write_site(json, zoe_scope_get_site(scope, row->stream, row->site));
    zoe_json_write_uint(json, "waits", row->count);
    zoe_json_write_int(json, "waited_ns", row->total_ns);
    if (row->count) {
        zoe_json_begin_object(json, "longest");
        write_interval(json, scope, row, row->longest.thread, row->longest.start_ns,
                       row->longest.end_ns);
        zoe_json_end_object(json);
    } else {
        zoe_json_write_null(json, "longest");
    }
    if (row->cause.known) {
        zoe_json_begin_object(json, "cause");
        zoe_json_write_site(json, zoe_scope_get_site(scope, row->stream, row->cause.zone));
        write_interval(json, scope, row, row->cause.thread, row->cause.start_ns, row->cause.end_ns);
        zoe_json_end_object(json);
    } else {
        zoe_json_write_null(json, "cause");
    }
}

void zoe_json_write_waits(zoe_json *json, const char *key, const zoe_scope *scope,
                          const zoe_waits *waits) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < waits->count; i++) {
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_string(json, "kind", waits->rows[i].for_lock ? "lock" : "job");
        zoe_json_write_uint(json, "depth", waits->rows[i].depth);
        write_wait_members(json, scope, &waits->rows[i]);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

void zoe_json_write_locks(zoe_json *json, const char *key, const zoe_scope *scope,
                          const zoe_contention *contention) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < contention->locks.count; i++) {
        const zoe_lock_row *lock = &contention->locks.items[i];
        zoe_json_begin_object(json, nullptr);
        write_wait_members(json, scope, &lock->waits);
        zoe_json_write_uint(json, "pid",
                            zoe_scope_get_stream(scope, lock->waits.stream)->process.pid);
        zoe_json_write_uint(json, "count", lock->acquisitions);
        zoe_json_write_int(json, "held_ns", lock->held_ns);
        zoe_json_write_int(json, "max_held_ns", lock->longest_hold_ns);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}

void zoe_json_write_jobs(zoe_json *json, const char *key, const zoe_scope *scope,
                         const zoe_contention *contention) {
    zoe_json_begin_array(json, key);
    for (size_t i = 0; i < contention->jobs.count; i++) {
        const zoe_job_row *job = &contention->jobs.items[i];
        const zoe_capture_stream *stream = zoe_scope_get_stream(scope, job->stream);
        zoe_json_begin_object(json, nullptr);
        zoe_json_write_site(json, zoe_scope_get_site(scope, job->stream, job->site));
        zoe_json_write_uint(json, "pid", stream->process.pid);
        zoe_json_write_string(json, "queued_in",
                              zoe_get_definition_text(stream, job->queued_in, ZOE_DEFINITION_SITE));
        zoe_json_write_uint(json, "count", job->count);
        zoe_json_write_int(json, "delay_ns", job->delay_ns);
        zoe_json_write_int(json, "max_delay_ns", job->longest_delay_ns);
        zoe_json_end_object(json);
    }
    zoe_json_end_array(json);
}
