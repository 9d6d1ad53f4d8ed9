#include "core/client/client.h"

constexpr size_t MAX_CALLBACKS = 16;

zoe_gate zoe_detail_gate;
zoe_client zoe_global_client;

static void (*_Atomic callbacks[ZOE_LIFECYCLE_EVENT_COUNT][MAX_CALLBACKS])(void);

bool zoe_is_running(void) {
    zoe_phase phase = atomic_load(&zoe_global_client.phase);
    return phase == ZOE_PHASE_RECORDING || phase == ZOE_PHASE_PAUSED;
}

bool zoe_is_recording(void) {
    return zoe_get_phase_for_event() == ZOE_PHASE_RECORDING;
}

static void add_callback(zoe_lifecycle_event event, void (*callback)(void)) {
    for (size_t i = 0; i < MAX_CALLBACKS; i++) {
        void (*existing)(void) = nullptr;
        if (atomic_compare_exchange_strong(&callbacks[event][i], &existing, callback) ||
            existing == callback) {
            return;
        }
    }
}

void zoe_add_stop_callback(void (*callback)(void)) {
    add_callback(ZOE_ON_STOP, callback);
}

void zoe_add_fork_callback(void (*callback)(void)) {
    add_callback(ZOE_ON_FORK, callback);
}

void zoe_add_restart_callback(void (*callback)(void)) {
    add_callback(ZOE_ON_RESTART, callback);
}

void zoe_run_callbacks(zoe_lifecycle_event event) {
    for (size_t i = 0; i < MAX_CALLBACKS; i++) {
        void (*callback)(void) = atomic_load(&callbacks[event][i]);
        if (callback) {
            callback();
        }
    }
}
