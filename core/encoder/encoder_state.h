/* The encoder's internal state. encoder.c builds runs and chunks, encoder_batch.c has the fast path
 * for zones, encoder_zones.c the slow path, encoder_fibers.c handles fibers, and encoder_spans.c
 * rows of GPU spans. */
#ifndef ZOE_CORE_ENCODER_ENCODER_STATE_H
#define ZOE_CORE_ENCODER_ENCODER_STATE_H

#include "core/base/map.h"
#include "core/encoder/encoder.h"

typedef struct zoe_level_state {
    zoe_open_zone zone;
    uint32_t index; /* among the zones of the current run */
    uint32_t frame; /* the value of `frame_marks` when it was first seen open, or 0 */
} zoe_level_state;

typedef struct zoe_resumed_zone {
    size_t level;
    int64_t start_ns;
    uint64_t earlier_ticks, waited_ticks;
} zoe_resumed_zone;

typedef struct zoe_encoder_thread_state {
    zoe_encoder_thread public_state;
    uint32_t thread;
    bool has_ended;
    /* Level 0 is a sentinel for the thread, so that every zone has a parent. */
    ZOE_ARRAY(zoe_level_state) stack;
    int64_t last_ns;
    uint32_t last_ended_site;
    uint32_t lost_begins; /* among the unrecorded zones */
    uint32_t frame_marks;
    size_t wait_level; /* of the outermost zone that waits for pacing or the GPU, or 0 */
    int64_t pacing_ns, gpu_wait_ns;
    ZOE_ARRAY(zoe_resumed_zone) resumed;
    bool is_suspending;
} zoe_encoder_thread_state;

struct zoe_encoder {
    uint64_t stream;
    uint64_t sequence;
    int64_t start_ns;
    zoe_timebase timebase;
    uint64_t max_run_ticks;
    zoe_encoded_chunk_sink *sink;
    void *context;
    zoe_map threads;
    ZOE_ARRAY(uint32_t) ended_threads; /* in the last restored pass */

    zoe_directory directory;
    zoe_buffer sections[ZOE_EVENT_SECTIONS]; /* the zone sections are preallocated */
    zoe_record_delta_state delta_state;
    zoe_codec codec;
    zoe_buffer chunk;

    zoe_encoder_thread_state *active_thread; /* whose run is open, or NULL */
    zoe_run run;
    bool run_is_timed;  /* `run_start_ticks` is known, so later events can join the run */
    int64_t longest_ns; /* of `run.longest`, or -1 */
    uint64_t run_start_ticks;
    uint64_t zone_ticks;   /* from the run's start to its last zone event */
    uint64_t latest_ticks; /* to its last event of any kind */

    /* By site: ZOE_WAIT_PACING, ZOE_WAIT_GPU or 0. Entry 0 is nonzero, so that the same test stops
     * a batch at a record. */
    uint8_t wait_kinds[ZOE_MAX_DEFINITIONS];
};

static inline zoe_level_state *zoe_encoder_get_top_level(zoe_encoder_thread_state *thread_state) {
    return &thread_state->stack.items[thread_state->stack.count - 1];
}

/* Extends the open run to at least `ticks` from its start. */
static inline void zoe_encoder_extend_run(zoe_encoder *encoder, uint64_t ticks) {
    if (ticks > encoder->latest_ticks) {
        encoder->latest_ticks = ticks;
        encoder->run.end_ns =
            encoder->run.start_ns +
            (int64_t)(ticks * encoder->timebase.tick_scale >> ZOE_TICK_SCALE_BITS);
    }
}

/* Finishes the chunk, unless it has capacity for `events` more events. */
void zoe_encoder_reserve_events(zoe_encoder *encoder, size_t events);
/* Ensures an open run of `thread_state` with capacity for one event, and extends it to `ticks`.
 * When memory runs out, returns false and counts the event as lost. */
bool zoe_encoder_advance(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state,
                         uint64_t ticks);
/* Like zoe_encoder_advance, at the time of the thread's last event, or at the start of the pass if
 * that is later. It counts no loss. */
bool zoe_encoder_advance_untimed(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state);
void zoe_encoder_close_run(zoe_encoder *encoder);
void zoe_encoder_remove_thread(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state);
/* Adds a record at the end of the open run. */
void zoe_encoder_put_record(zoe_encoder *encoder, uint32_t type, const uint64_t *fields,
                            size_t field_count, zoe_slice text);
/* Adds up to `count` words to the open run, and returns the number consumed. It stops at a word
 * that exceeds the stack's capacity, begins a wait, ends a wait, a slice or an unrecorded zone, or
 * has a long delta that leads past `latest_ticks` from the run's start. */
size_t zoe_encoder_add_zone_batch(zoe_encoder *encoder, const uint64_t *words, size_t count,
                                  uint64_t latest_ticks);
/* Sets `wait_level` after the stack was changed other than by a begin or an end. */
void zoe_encoder_update_wait_level(const zoe_encoder *encoder,
                                   zoe_encoder_thread_state *thread_state);
/* Call it just before the innermost zone ends. Adds a SLICE record if that zone is a slice. */
void zoe_encoder_end_slice(zoe_encoder *encoder, zoe_encoder_thread_state *thread_state);
/* Copy the thread's resumed zones to the directory when its run closes, and back from `run`. */
void zoe_encoder_save_resumed_zones(zoe_encoder *encoder,
                                    const zoe_encoder_thread_state *thread_state);
void zoe_encoder_restore_resumed_zones(zoe_encoder_thread_state *thread_state,
                                       const zoe_directory *directory, size_t run);

#endif
