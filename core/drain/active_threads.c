#include "core/drain/active_threads.h"

#include <string.h>

#include "core/client/client.h"
#include "core/client/thread_times.h"

/* Reading a thread's times takes a few microseconds, so these two bound the cost. */
constexpr int64_t INTERVAL_NS = 15 * ZOE_NS_PER_MS;
constexpr size_t MAX_THREADS = 128;

static bool is_host_thread_run(const zoe_run *run) {
    const zoe_interner_entry *name = zoe_get_definition(run->name, ZOE_DEFINITION_TEXT);
    return run->thread && !(name && strncmp(name->text, "zoe:", 4) == 0);
}

void zoe_active_threads_add(zoe_active_threads *threads, const zoe_directory *directory) {
    /* The times are used only to explain frames. */
    if (!atomic_load(&zoe_global_client.has_frames)) {
        return;
    }
    for (size_t i = 0; i < directory->runs.count && threads->ids.count < MAX_THREADS; i++) {
        const zoe_run *run = &directory->runs.items[i];
        if (is_host_thread_run(run) &&
            run->os_thread != atomic_load(&zoe_own_thread_times_schedule.marking_thread) &&
            !(run->flags & ZOE_RUN_THREAD_ENDED)) {
            zoe_map_put(&threads->ids, run->os_thread, 1);
        }
    }
}

void zoe_active_threads_emit_times(zoe_active_threads *threads, zoe_queue_reader *queue_reader) {
    int64_t now_ns = queue_reader->calibration.timebase.ns;
    atomic_store(&zoe_own_thread_times_schedule.interval_ticks,
                 ((uint64_t)ZOE_OWN_THREAD_TIMES_INTERVAL_NS << ZOE_TICK_SCALE_BITS) /
                     queue_reader->calibration.timebase.tick_scale);
    if (!threads->ids.count || now_ns - threads->emitted_ns < INTERVAL_NS) {
        return;
    }
    threads->emitted_ns = now_ns;
    zoe_encoder_thread *encoder_thread = zoe_encoder_get_thread(queue_reader->encoder, 0);
    for (size_t i = 0; encoder_thread && i < threads->ids.capacity; i++) {
        uint32_t thread = (uint32_t)threads->ids.slots[i].key;
        zoe_thread_times times;
        if (threads->ids.slots[i].value && zoe_os_read_thread_times(thread, &times)) {
            zoe_encoder_add_record(
                queue_reader->encoder, encoder_thread, queue_reader->calibration.timebase.ticks,
                ZOE_RECORD_THREAD_TIMES, zoe_make_thread_times_record(thread, times).fields,
                ZOE_THREAD_TIMES_FIELDS, (zoe_slice){0});
        }
    }
    zoe_map_clear(&threads->ids);
}
