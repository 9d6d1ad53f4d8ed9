#include "core/gpu/clocks.h"

#include "core/base/allocator.h"
#include "core/client/emit.h"
#include "core/os/clock.h"
#include "core/os/thread.h"

/* A handle has the slot's index in its low INDEX_BITS, and a nonzero generation above them. */
static constexpr uint32_t INDEX_BITS = 12;
static constexpr uint32_t MAX_CLOCKS = 1u << INDEX_BITS;
static constexpr zoe_gpu_clock FAILED_CLOCK = 1u;

/* Slots are reused but never freed, so a stale handle is always safe to look up. */
typedef struct clock_slot {
    zoe_mutex mutex;
    zoe_gpu_clock handle;
    bool is_alive;
    zoe_gpu_timebase timebase;
} clock_slot;

static clock_slot *_Atomic slots[MAX_CLOCKS];
static zoe_mutex creation_mutex;

static void reset_locks_in_child(void) {
    creation_mutex = (zoe_mutex){0};
    for (uint32_t i = 0; i < MAX_CLOCKS && slots[i]; i++) {
        slots[i]->mutex = (zoe_mutex){0};
    }
}

static clock_slot *lock_clock(zoe_gpu_clock clock) {
    if (clock == ZOE_GPU_CPU_CLOCK) {
        return nullptr;
    }
    clock_slot *slot = slots[clock % MAX_CLOCKS];
    if (slot) {
        zoe_mutex_lock(&slot->mutex);
        if (slot->is_alive && slot->handle == clock) {
            return slot;
        }
        zoe_mutex_unlock(&slot->mutex);
    }
    if (clock != FAILED_CLOCK) {
        zoe_report_invalid_handle("the zoe_gpu_clock handle is invalid or destroyed");
    }
    return nullptr;
}

/* Returns an unused slot with its mutex locked, or NULL. */
static clock_slot *lock_free_slot(void) {
    for (uint32_t index = 0; index < MAX_CLOCKS; index++) {
        clock_slot *slot = slots[index];
        if (!slot) {
            slot = zoe_allocate_zeroed(1, sizeof *slot);
            if (!slot) {
                return nullptr;
            }
            zoe_add_fork_callback(reset_locks_in_child);
            slot->handle = index;
            slots[index] = slot;
        }
        zoe_mutex_lock(&slot->mutex);
        if (!slot->is_alive) {
            return slot;
        }
        zoe_mutex_unlock(&slot->mutex);
    }
    return nullptr;
}

zoe_gpu_clock zoe_gpu_clock_create(double period_ns, uint32_t counter_bits) {
    counter_bits = counter_bits ? counter_bits : 64;
    if (!(period_ns >= 1e-6 && period_ns <= 1e9) || counter_bits < 16 || counter_bits > 64) {
        zoe_gpu_mistake(
            0,
            "zoe_gpu_clock_create: period_ns must be 1e-6 to 1e9, and counter_bits 0 or 16 to 64",
            ZOE_STRLEN);
        return FAILED_CLOCK;
    }
    zoe_mutex_lock(&creation_mutex);
    clock_slot *slot = lock_free_slot();
    zoe_mutex_unlock(&creation_mutex);
    if (!slot) {
        zoe_gpu_mistake(0,
                        "zoe_gpu_clock_create: out of memory, or the limit of 4096 clocks is "
                        "reached; call zoe_gpu_clock_destroy",
                        ZOE_STRLEN);
        return FAILED_CLOCK;
    }
    do {
        slot->handle += MAX_CLOCKS;
    } while (slot->handle < MAX_CLOCKS);
    zoe_gpu_clock clock = slot->handle;
    slot->is_alive = true;
    slot->timebase = (zoe_gpu_timebase){0};
    zoe_clock_model_init(&slot->timebase.model, period_ns, counter_bits);
    zoe_mutex_unlock(&slot->mutex);
    return clock;
}

void zoe_gpu_clock_destroy(zoe_gpu_clock clock) {
    clock_slot *slot = lock_clock(clock);
    if (slot) {
        slot->is_alive = false;
        zoe_mutex_unlock(&slot->mutex);
    }
}

bool zoe_gpu_clock_due(zoe_gpu_clock clock) {
    clock_slot *slot = lock_clock(clock);
    if (!slot) {
        return false;
    }
    bool due = zoe_clock_model_is_pair_due(&slot->timebase.model, zoe_os_get_time_ns());
    zoe_mutex_unlock(&slot->mutex);
    return due;
}

void zoe_gpu_clock_pair(zoe_gpu_clock clock, uint64_t ticks, int64_t earliest_ns,
                        int64_t latest_ns) {
    if (earliest_ns < 0 || latest_ns < earliest_ns || latest_ns > INT64_MAX / 2) {
        zoe_gpu_mistake(0,
                        "zoe_gpu_clock_pair: earliest_ns and latest_ns must come from zoe_now_ns, "
                        "with earliest_ns <= latest_ns",
                        ZOE_STRLEN);
        return;
    }
    clock_slot *slot = lock_clock(clock);
    if (slot) {
        zoe_clock_model_add_pair(&slot->timebase.model, ticks, earliest_ns, latest_ns,
                                 zoe_os_get_time_ns());
        zoe_mutex_unlock(&slot->mutex);
    }
}

void zoe_gpu_clock_break(zoe_gpu_clock clock) {
    clock_slot *slot = lock_clock(clock);
    if (slot) {
        zoe_clock_model_add_discontinuity(&slot->timebase.model, zoe_os_get_time_ns());
        slot->timebase.window_mapping.is_known = false;
        zoe_mutex_unlock(&slot->mutex);
    }
}

zoe_gpu_timebase *zoe_clock_lock(zoe_gpu_clock clock) {
    clock_slot *slot = lock_clock(clock);
    return slot ? &slot->timebase : nullptr;
}

void zoe_clock_unlock(zoe_gpu_clock clock) {
    zoe_mutex_unlock(&slots[clock % MAX_CLOCKS]->mutex);
}
