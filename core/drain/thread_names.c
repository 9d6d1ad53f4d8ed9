#include "core/drain/thread_names.h"

#include "core/client/emit.h"
#include "core/os/clock.h"
#include "core/os/thread.h"

/* Reading a name takes some microseconds. */
constexpr int64_t INTERVAL_NS = 400 * ZOE_NS_PER_MS;
constexpr uint32_t SLOTS_PER_INTERVAL = 16u;

static void update_name(zoe_slot *slot) {
    /* If the thread names itself meanwhile, the exchange fails. */
    uint32_t old_name = atomic_load(&slot->name);
    char name[16] = "";
    if (atomic_load(&slot->state) == ZOE_SLOT_LIVE && ZOE_DETAIL_LOAD(&slot->has_system_name)) {
        zoe_os_read_thread_name(slot->os_thread, name);
    }
    if (name[0]) {
        atomic_compare_exchange_strong(&slot->name, &old_name, zoe_intern_text(name, ZOE_STRLEN));
    }
}

void zoe_thread_names_update(zoe_thread_names *names, zoe_queue *queue, int64_t now_ns,
                             bool is_final) {
    uint32_t slot_count = atomic_load(&queue->header->slots.high_water_mark);
    uint32_t threads_seen = atomic_load(&queue->header->threads_seen);
    bool has_new_threads = threads_seen != names->threads_seen;
    for (uint32_t index = 1; (is_final || has_new_threads) && index <= slot_count; index++) {
        zoe_slot *slot = &queue->slots[index];
        if (atomic_load(&slot->state) == ZOE_SLOT_LIVE &&
            (is_final || slot->thread > names->threads_seen)) {
            update_name(slot);
        }
    }
    names->threads_seen = threads_seen;
    if (now_ns >= names->due_ns) {
        names->due_ns = now_ns + INTERVAL_NS;
        for (uint32_t i = 0; i < ZOE_MIN(slot_count, SLOTS_PER_INTERVAL); i++) {
            update_name(&queue->slots[1 + names->next_slot++ % slot_count]);
        }
    }
}
