/* Encodes events as the EVENTS chunks of one stream, for the drain and for tools that write
 * captures. It tracks each thread's open zones, so it also detects unbalanced ones.
 * One thread at a time may use an encoder. When memory runs out, events are counted as lost. */
#ifndef ZOE_CORE_ENCODER_ENCODER_H
#define ZOE_CORE_ENCODER_ENCODER_H

#include "core/format/definitions.h"
#include "core/format/events.h"

typedef struct zoe_encoder zoe_encoder;

/* One thread of the stream. The caller may set these members at any time. */
typedef struct zoe_encoder_thread {
    uint32_t os_thread;
    uint32_t name;
    uint64_t position;
} zoe_encoder_thread;

/* A finished chunk. Its memory is valid only during the call to the sink. */
typedef struct zoe_encoded_chunk {
    zoe_chunk chunk;
    const zoe_directory *directory;
    const zoe_section *sections; /* for zoe_events_open_uncompressed */
} zoe_encoded_chunk;

typedef void zoe_encoded_chunk_sink(void *context, const zoe_encoded_chunk *encoded);

/* A linear map from ticks to nanoseconds: the point (`ticks`, `ns`), and the slope `tick_scale`,
 * which has ZOE_TICK_SCALE_BITS fractional bits. */
typedef struct zoe_timebase {
    uint64_t ticks;
    int64_t ns;
    uint64_t tick_scale;
} zoe_timebase;

int64_t zoe_timebase_convert_ticks(const zoe_timebase *timebase, uint64_t ticks);

/* Ticks are nanoseconds until a timebase is set. Returns nullptr when memory runs out. */
[[nodiscard]] zoe_encoder *zoe_encoder_create(uint64_t stream, int64_t start_ns,
                                              zoe_encoded_chunk_sink *sink, void *context);
void zoe_encoder_destroy(zoe_encoder *encoder);

/* Sets the zoe_wait of `site`, before the site's first use. Frame marks store wait totals. */
void zoe_encoder_define_wait(zoe_encoder *encoder, uint32_t site, uint32_t wait);

/* Returns the state of `thread`, created on first use, or nullptr when memory runs out. */
zoe_encoder_thread *zoe_encoder_get_thread(zoe_encoder *encoder, uint32_t thread);
/* Writes a diagnostic for each zone that `thread` left open, and frees `thread`. */
void zoe_encoder_end_thread(zoe_encoder *encoder, zoe_encoder_thread *thread);

/* Add each thread's events in time order; an earlier `ticks` is clamped to the previous event's.
 * Every change of `thread` starts a run, so add a thread's events of one pass together.
 * `tag` is as in <zoe/detail/recording.h>: site << 1 to begin, | 1 to end. */
void zoe_encoder_add_zone_event(zoe_encoder *encoder, zoe_encoder_thread *thread, uint64_t ticks,
                                uint32_t tag);
void zoe_encoder_add_record(zoe_encoder *encoder, zoe_encoder_thread *thread, uint64_t ticks,
                            uint32_t type, const uint64_t *fields, size_t field_count,
                            zoe_slice text);
void zoe_encoder_add_lost_events(zoe_encoder *encoder, uint64_t events);

/* Ends a pass and writes a chunk, even an empty one. All events up to `end_ns` have been added. */
void zoe_encoder_end_pass(zoe_encoder *encoder, int64_t end_ns);

/* Returns the counts and the time that an END chunk would have now. */
struct zoe_stream_end zoe_encoder_get_progress(const zoe_encoder *encoder);

/* ---- For the drain ---- */

/* Whether a run or a loss is waiting to be written to a chunk. */
bool zoe_encoder_has_pending_data(const zoe_encoder *encoder);
/* Gives `thread` a run in this pass, even without events, so that its members are stored. */
void zoe_encoder_ensure_run(zoe_encoder *encoder, zoe_encoder_thread *thread);

/* Adds a record at the time of the last event of `thread`, or at the start of the pass if that is
 * later. */
void zoe_encoder_add_untimed_record(zoe_encoder *encoder, zoe_encoder_thread *thread, uint32_t type,
                                    const uint64_t *fields, size_t field_count, zoe_slice text);

/* Adds a GPU_SPAN record for each zoe_span_row, all in one chunk. `rows.size` is at most
 * ZOE_MAX_TEXT. */
void zoe_encoder_add_spans(zoe_encoder *encoder, zoe_encoder_thread *thread, uint64_t ticks,
                           const uint64_t shared_fields[ZOE_SPAN_FIELDS], zoe_slice rows);

/* Call it only between passes. */
void zoe_encoder_set_timebase(zoe_encoder *encoder, zoe_timebase timebase);

/* Encodes up to `count` zone events from `words`, advances `thread->position`, and returns the
 * number consumed. It stops at an event after `end_ticks`, and at any that needs
 * zoe_encoder_add_zone_event. */
size_t zoe_encoder_add_queue_words(zoe_encoder *encoder, zoe_encoder_thread *thread,
                                   const uint64_t *words, size_t count, uint64_t end_ticks);

/* `thread` ended `ended` zones and began `begun` zones while it was not recorded. If `were_lost` is
 * set, the ends of the begun zones will count as lost too. */
void zoe_encoder_add_unrecorded_zones(zoe_encoder *encoder, zoe_encoder_thread *thread,
                                      uint32_t ended, uint32_t begun, bool were_lost);

/* The fields of a fiber switch in the queue. A fiber has two clocks: the ticks during which it ran,
 * and the ticks during which it was suspended. */
enum {
    ZOE_SWITCH_FIBER, /* its name's definition in the high half, and its handle in the low */
    ZOE_SWITCH_SUSPENDED_COUNT, /* how many zones are suspended, recorded or not */
    ZOE_SWITCH_RAN_TICKS,
    ZOE_SWITCH_WAITED_TICKS,
    ZOE_SWITCH_FIELDS
};

/* A zone that is open on a fiber, with that fiber's clocks at its begin. */
typedef struct zoe_fiber_zone {
    uint64_t word; /* as in the queue, with the running clock; no site if it was not recorded */
    uint64_t waited_ticks;
} zoe_fiber_zone;

static inline uint32_t zoe_get_fiber_zone_site(zoe_fiber_zone zone) {
    return (zone.word >> 1) % ZOE_MAX_DEFINITIONS;
}

/* `thread` switches fibers. `resumed_zones` is an array of zoe_fiber_zone, outermost first. */
void zoe_encoder_add_fiber_switch(zoe_encoder *encoder, zoe_encoder_thread *thread, uint64_t ticks,
                                  const uint64_t fields[ZOE_SWITCH_FIELDS],
                                  zoe_slice resumed_zones);

/* Begins a new stream, in which the zones that are still open count as unrecorded. */
void zoe_encoder_restart(zoe_encoder *encoder, uint64_t stream, int64_t start_ns);
/* Restores the state that another encoder had after writing chunk `sequence`. `is_queue_released`
 * means that the events of all earlier chunks have left that encoder's queue. */
void zoe_encoder_restore_from_chunk(zoe_encoder *encoder, uint64_t sequence,
                                    const zoe_directory *directory, bool is_queue_released);
/* Advances the stream to sequence number `chunks` and event number `events`, leaving a gap. */
void zoe_encoder_skip_to_chunk(zoe_encoder *encoder, uint64_t chunks, uint64_t events);

#endif
