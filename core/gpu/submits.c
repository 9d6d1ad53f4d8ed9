/* Tracks, submits, GPU losses and GPU diagnostics. */
#include "core/gpu/submits.h"

#include "core/client/producer.h"
#include "core/os/clock.h"
#include "core/os/log.h"
#include "core/os/sanitizers.h"
#include "core/os/thread.h"

static_assert((int)ZOE_GPU_LOST_DROPPED == (int)ZOE_GPU_LOSS_DROPPED &&
                  (int)ZOE_GPU_LOST_INVALID == (int)ZOE_GPU_LOSS_INVALID &&
                  (int)ZOE_GPU_LOST_UNFINISHED == (int)ZOE_GPU_LOSS_UNFINISHED,
              "zoe_gpu_lost values are stored without conversion");

static thread_local struct {
    uint64_t explicit_frame; /* 1 + the frame, or 0 to follow the open one */
    uint32_t id;             /* cached to avoid a system call */
} this_thread;

static _Atomic uint64_t last_submit_id;

void zoe_gpu_set_frame(uint64_t frame) {
    uint64_t explicit_frame = frame + 1;
    this_thread.explicit_frame = explicit_frame;
    zoe_emit(ZOE_RECORD_GPU_FRAME, &explicit_frame, 1, (zoe_slice){0}, ZOE_SKIP_IF_PAUSED);
}

uint64_t zoe_gpu_frame(void) {
    return this_thread.explicit_frame ? this_thread.explicit_frame - 1 : zoe_frame_number();
}

static void clear_thread_id_in_child(void) {
    this_thread.id = 0;
}

static uint32_t get_cached_thread_id(void) {
    if (!this_thread.id) {
        zoe_add_fork_callback(clear_thread_id_in_child);
        this_thread.id = zoe_os_get_thread_id();
    }
    return this_thread.id;
}

zoe_gpu_track zoe_gpu_track_create(const zoe_gpu_track_desc *desc) {
    desc = desc ? desc : &(zoe_gpu_track_desc){0};
    uint32_t api = zoe_intern_text(desc->api, desc->api_length);
    uint32_t device = zoe_intern_text(desc->device, desc->device_length);
    return zoe_intern_definition(ZOE_DEFINITION_TRACK,
                                 zoe_slice_from_text(desc->name, desc->name_length), api, device,
                                 desc->ordinal);
}

bool zoe_gpu_submit_begin(zoe_gpu_submit *submit) {
    if (!submit) {
        return false;
    }
    uint64_t fields[ZOE_SUBMIT_FIELDS] = {
        [ZOE_SUBMIT_ID] = atomic_fetch_add_explicit(&last_submit_id, 1, memory_order_relaxed) + 1,
        [ZOE_SUBMIT_FRAME] = zoe_gpu_frame(),
    };
    bool recorded = zoe_emit(ZOE_RECORD_GPU_SUBMIT, fields, ZOE_SUBMIT_FIELDS, (zoe_slice){0},
                             ZOE_SKIP_IF_PAUSED);
    *submit = (zoe_gpu_submit){.id = recorded ? fields[ZOE_SUBMIT_ID] : 0,
                               .frame = fields[ZOE_SUBMIT_FRAME],
                               .time_ns = zoe_os_get_time_ns(),
                               .thread = get_cached_thread_id()};
    zoe_sanitizer_mark_initialized(submit, sizeof *submit);
    return recorded;
}

void zoe_gpu_submit_end_at(const zoe_gpu_submit *submit, uint64_t *ticks) {
    if (submit && submit->id) {
        uint64_t fields[ZOE_SUBMIT_FIELDS] = {[ZOE_SUBMIT_ID] = submit->id,
                                              [ZOE_SUBMIT_FRAME] = submit->frame};
        zoe_emit_inline(ZOE_RECORD_GPU_DONE, fields, ZOE_SUBMIT_FIELDS, (zoe_slice){0},
                        ZOE_EMIT_IF_PAUSED, ticks);
    }
}

void zoe_gpu_submit_end(const zoe_gpu_submit *submit) {
    zoe_gpu_submit_end_at(submit, &(uint64_t){0});
}

void zoe_gpu_lose(zoe_gpu_track track, const zoe_gpu_submit *submit, zoe_gpu_lost why,
                  uint64_t count) {
    if (!count || (submit && !submit->id)) {
        return;
    }
    bool is_known_reason = why == ZOE_GPU_LOST_DROPPED || why == ZOE_GPU_LOST_UNFINISHED;
    uint64_t fields[ZOE_GPU_LOSS_FIELDS] = {
        [ZOE_GPU_LOSS_KIND] = is_known_reason ? why : ZOE_GPU_LOST_INVALID,
        [ZOE_GPU_LOSS_COUNT] = count,
        [ZOE_GPU_LOSS_TRACK] = zoe_get_definition(track, ZOE_DEFINITION_TRACK) ? track : 0,
        [ZOE_GPU_LOSS_FRAME] = submit ? submit->frame + 1 : 0,
    };
    zoe_emit(ZOE_RECORD_GPU_LOSS, fields, ZOE_GPU_LOSS_FIELDS, (zoe_slice){0},
             submit ? ZOE_EMIT_IF_PAUSED : ZOE_SKIP_IF_PAUSED);
}

void zoe_gpu_mistake(zoe_site site, const char *text, size_t length) {
    zoe_slice message = zoe_truncate_utf8(zoe_slice_from_text(text, length), ZOE_MAX_NAME);
    const zoe_interner_entry *site_entry = zoe_get_definition(site, ZOE_DEFINITION_SITE);
    site = site_entry ? site : 0;
    zoe_emit_diagnostic(ZOE_DIAGNOSTIC_GPU_USAGE, site, message);

    /* Each message is logged once for each site, as long as the interner has capacity for it. */
    uint32_t id =
        zoe_intern_definition(ZOE_DEFINITION_TEXT, message, site, ZOE_DIAGNOSTIC_GPU_USAGE, 0);
    zoe_interner_entry *message_entry = zoe_get_definition(id, ZOE_DEFINITION_TEXT);
    if (!message_entry || atomic_exchange(&message_entry->counter, 1)) {
        return;
    }
    const zoe_interner_entry *location =
        site_entry ? zoe_get_definition(site_entry->numbers[1], ZOE_DEFINITION_LOCATION) : nullptr;
    const zoe_interner_entry *file =
        location ? zoe_get_definition(location->numbers[1], ZOE_DEFINITION_TEXT) : nullptr;
    if (file && file->length) {
        zoe_log("%s:%u: %s", file->text, location->numbers[2], message_entry->text);
    } else {
        zoe_log("%s", message_entry->text);
    }
}
