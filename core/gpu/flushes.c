/* Flush callbacks that zoe_stop runs. */
#include <zoe/gpu.h>

#include "core/base/array.h"
#include "core/client/emit.h"
#include "core/os/thread.h"

typedef struct flush_callback {
    zoe_gpu_flush flush;
    void *user;
} flush_callback;

static zoe_mutex mutex;
static ZOE_ARRAY(flush_callback) callbacks;

static void run_flush_callbacks(void) {
    zoe_mutex_lock(&mutex);
    for (size_t i = 0; i < callbacks.count; i++) {
        callbacks.items[i].flush(callbacks.items[i].user);
    }
    zoe_mutex_unlock(&mutex);
}

/* Drivers do not survive a fork, and the work in flight is the parent's to report. */
static void clear_callbacks_in_child(void) {
    mutex = (zoe_mutex){0};
    callbacks.count = 0;
}

bool zoe_gpu_flush_add(zoe_gpu_flush flush, void *user) {
    if (!flush) {
        return false;
    }
    zoe_add_stop_callback(run_flush_callbacks);
    zoe_add_fork_callback(clear_callbacks_in_child);
    zoe_mutex_lock(&mutex);
    bool added = zoe_array_push(&callbacks, (flush_callback){flush, user});
    zoe_mutex_unlock(&mutex);
    return added;
}

void zoe_gpu_flush_remove(zoe_gpu_flush flush, void *user) {
    zoe_mutex_lock(&mutex);
    for (size_t i = 0; i < callbacks.count; i++) {
        if (callbacks.items[i].flush == flush && callbacks.items[i].user == user) {
            zoe_array_remove(&callbacks, i, 1);
            break;
        }
    }
    zoe_mutex_unlock(&mutex);
}
