/* The public functions of jobs and locks. */
#include <zoe/jobs.h>
#include <zoe/locks.h>

#include "core/client/producer.h"
#include "core/format/job_records.h"

/* Writes a record and, with `ends_zone`, the end of the innermost zone, with one clock read. */
ZOE_DETAIL_INLINE void emit_sync_event(zoe_record_type type, const uint64_t *fields,
                                       uint8_t field_count, bool ends_zone) {
    zoe_thread *thread = &zoe_detail_thread;
    bool is_written = false, has_ended = false;
    if (ZOE_DETAIL_LIKELY(zoe_is_ready(thread))) {
        zoe_thread_set_mode(ZOE_THREAD_BUSY);
        zoe_block *block = thread->state.block;
        uint64_t ticks = 0;
        zoe_queue_event event = {.header = {(uint8_t)type, field_count}, .fields = fields};
        is_written = zoe_append_to_block(block, &event, &ticks);
        has_ended = ends_zone && is_written &&
                    zoe_append_to_block(block, &(zoe_queue_event){ZOE_TAG_END}, &ticks);
        zoe_thread_set_mode(ZOE_THREAD_READY);
    }
    if (!is_written) {
        zoe_emit(type, fields, field_count, (zoe_slice){0}, ZOE_SKIP_IF_PAUSED);
    }
    if (ends_zone && !has_ended) {
        zoe_end();
    }
}

void zoe_job_queued(uint64_t job) {
    emit_sync_event(ZOE_RECORD_JOB_QUEUED, &job, 1, false);
}

void zoe_job_started(uint64_t job) {
    emit_sync_event(ZOE_RECORD_JOB_STARTED, &job, 1, false);
}

void zoe_job_finished(uint64_t job) {
    emit_sync_event(ZOE_RECORD_JOB_FINISHED, &job, 1, false);
}

void zoe_job_awaited(uint64_t job) {
    emit_sync_event(ZOE_RECORD_JOB_AWAITED, &job, 1, false);
}

zoe_lock zoe_lock_create(const char *name, size_t length) {
    return zoe_intern_definition(ZOE_DEFINITION_SITE, zoe_slice_from_text(name, length), 0, 0,
                                 ZOE_WAIT_WORK);
}

void zoe_lock_waiting(zoe_lock lock) {
    zoe_begin(lock);
}

void zoe_lock_acquired(zoe_lock lock, uint64_t mutex, uint32_t flags) {
    uint64_t fields[] = {
        [ZOE_LOCK_SITE] = lock, [ZOE_LOCK_MUTEX] = mutex, [ZOE_LOCK_FLAGS] = flags};
    emit_sync_event(ZOE_RECORD_LOCK_ACQUIRED, fields, ZOE_LOCK_FIELDS, flags & ZOE_LOCK_WAITED);
}

void zoe_lock_released(zoe_lock lock, uint64_t mutex) {
    uint64_t fields[] = {[ZOE_LOCK_SITE] = lock, [ZOE_LOCK_MUTEX] = mutex};
    emit_sync_event(ZOE_RECORD_LOCK_RELEASED, fields, ZOE_LOCK_FLAGS, false);
}
