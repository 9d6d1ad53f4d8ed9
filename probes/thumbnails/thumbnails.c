/* A ring buffer of images from the program's threads to the worker that compresses them. */

#include "core/client/emit.h"
#include "core/format/job_records.h"
#include "core/os/error_state.h"
#include "core/os/memory.h"
#include "core/os/thread.h"
#include "core/queue/stall_timer.h"
#include "probes/thumbnails/image.h"

static constexpr int SLOT_COUNT = 8;

typedef struct image_slot {
    uint64_t frame;
    zoe_image image;
} image_slot;

static struct {
    zoe_mutex lock; /* among callers, never held by the worker */
    image_slot *slots;
    bool has_worker;
    _Atomic uint32_t submitted;
    _Atomic uint32_t completed;
} ring;

static void count_as_dropped(const char *reason) {
    zoe_emit_diagnostic(ZOE_DIAGNOSTIC_THUMBNAIL_DROPPED, 0,
                        zoe_slice_from_text(reason, ZOE_STRLEN));
}

static void write_thumbnail(image_slot *current) {
    static uint8_t file[ZOE_MAX_TEXT];
    size_t size = zoe_image_compress(&current->image, file);
    uint64_t fields[ZOE_THUMBNAIL_FIELDS] = {[ZOE_THUMBNAIL_FRAME] = current->frame,
                                             [ZOE_THUMBNAIL_WIDTH] = current->image.width,
                                             [ZOE_THUMBNAIL_HEIGHT] = current->image.height};
    if (size) {
        zoe_emit(ZOE_RECORD_THUMBNAIL, fields, ZOE_THUMBNAIL_FIELDS, (zoe_slice){file, size},
                 ZOE_EMIT_IF_PAUSED);
    } else {
        count_as_dropped("out of memory for JPEG compression");
    }
}

static void run_worker([[maybe_unused]] void *unused) {
    for (uint32_t current = atomic_load(&ring.completed);;) {
        if (atomic_load(&ring.submitted) == current) {
            zoe_os_wait(&ring.submitted, current, ZOE_NS_PER_S);
            /* A process ends with its last thread, so this one must not outlive the program's. */
            if (atomic_load(&ring.submitted) == current && zoe_os_have_host_threads_exited()) {
                return;
            }
            continue;
        }
        write_thumbnail(&ring.slots[current % SLOT_COUNT]);
        atomic_store(&ring.completed, ++current);
        zoe_os_wake_all(&ring.completed);
    }
}

static void wait_for_worker(void) {
    uint32_t submitted = atomic_load(&ring.submitted);
    for (int64_t waited_ns = 0; waited_ns < ZOE_STALL_TIMEOUT_NS;) {
        uint32_t completed = atomic_load(&ring.completed);
        if ((int32_t)(completed - submitted) >= 0) {
            break;
        }
        int64_t started_ns = zoe_os_get_time_ns();
        zoe_os_wait(&ring.completed, completed, ZOE_WAIT_SLICE_NS);
        waited_ns += zoe_get_slice_duration_ns(started_ns);
    }
}

static void reset_worker(void) {
    ring.lock = (zoe_mutex){0};
    ring.has_worker = false;
    atomic_store(&ring.completed, atomic_load(&ring.submitted));
}

static bool start_worker(void) {
    zoe_add_fork_callback(reset_worker);
    zoe_add_stop_callback(wait_for_worker);
    ring.slots = ring.slots ? ring.slots : zoe_os_reserve(SLOT_COUNT * sizeof *ring.slots);
    zoe_os_thread *thread =
        ring.slots ? zoe_os_thread_start("thumbnails", run_worker, nullptr) : nullptr;
    if (thread) {
        zoe_os_thread_detach(thread);
    }
    ring.has_worker = thread;
    return ring.has_worker;
}

static zoe_status submit_thumbnail(const zoe_thumbnail_desc *desc) {
    uint32_t submitted = atomic_load(&ring.submitted);
    if (!ring.has_worker && !start_worker()) {
        count_as_dropped("cannot allocate the image buffer or start the worker thread");
        return ZOE_ERROR_SYSTEM;
    }
    if (submitted - atomic_load(&ring.completed) == SLOT_COUNT) {
        count_as_dropped("the compression queue is full");
        return ZOE_ERROR_TIMEOUT;
    }
    image_slot *current = &ring.slots[submitted % SLOT_COUNT];
    current->frame = zoe_frame_number() - desc->frames_ago;
    zoe_image_downscale(&current->image, desc);
    atomic_store(&ring.submitted, submitted + 1);
    zoe_os_wake_all(&ring.submitted);
    return ZOE_OK;
}

zoe_status zoe_thumbnail(const zoe_thumbnail_desc *desc) {
    if (!desc || !desc->pixels || !desc->width || !desc->height ||
        (desc->stride && desc->stride / 4 < desc->width) || desc->frames_ago > zoe_frame_number()) {
        return ZOE_ERROR_ARGUMENT;
    }
    if (!zoe_is_recording()) {
        return ZOE_OK;
    }
    ZOE_PRESERVE_LAST_ERROR();
    zoe_mutex_lock(&ring.lock);
    zoe_status status = submit_thumbnail(desc);
    zoe_mutex_unlock(&ring.lock);
    return status;
}
