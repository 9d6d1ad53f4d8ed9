#include "core/client/thread_times.h"

#include "core/client/producer.h"

zoe_thread_times_record zoe_make_thread_times_record(uint32_t thread, zoe_thread_times times) {
    return (zoe_thread_times_record){{[ZOE_THREAD_TIMES_THREAD] = thread,
                                      [ZOE_THREAD_TIMES_RUNNING_NS] = times.running_ns,
                                      [ZOE_THREAD_TIMES_PREEMPTED_NS] = times.preempted_ns,
                                      [ZOE_THREAD_TIMES_MAJOR_FAULTS] = times.major_faults}};
}

/* The first thread to mark a frame retains its file, as opening takes far longer than reading. */
static _Atomic uint32_t file_owner;
static zoe_exposed_handle cached_file;

static void close_file_in_child(void) {
    atomic_store(&file_owner, 0);
    zoe_os_close_exposed_handle(&cached_file);
}

static zoe_exposed_handle *get_cached_file(uint32_t thread) {
    uint32_t owner = atomic_load(&file_owner);
    if (!owner && atomic_compare_exchange_strong(&file_owner, &owner, thread)) {
        zoe_add_fork_callback(close_file_in_child);
        owner = thread;
    }
    return owner == thread ? &cached_file : nullptr;
}

zoe_thread_times_schedule zoe_own_thread_times_schedule = {.interval_ticks =
                                                               ZOE_OWN_THREAD_TIMES_INTERVAL_NS};

void zoe_emit_own_thread_times(void) {
    uint64_t ticks = zoe_is_recording() ? zoe_read_ticks() : 0;
    zoe_thread_times times;
    if (ticks && zoe_own_thread_times_are_due(ticks)) {
        atomic_store(&zoe_own_thread_times_schedule.emitted_ticks, ticks);
        uint32_t thread = zoe_os_get_thread_id();
        atomic_store(&zoe_own_thread_times_schedule.marking_thread, thread);
        if (zoe_os_read_own_thread_times(get_cached_file(thread), &times)) {
            zoe_emit(ZOE_RECORD_THREAD_TIMES, zoe_make_thread_times_record(thread, times).fields,
                     ZOE_THREAD_TIMES_FIELDS, (zoe_slice){0}, ZOE_SKIP_IF_PAUSED);
        }
    }
}
