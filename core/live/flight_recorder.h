/* The flight recorder: selects the ranges of the stream to save. Only the drain thread may use it.
 * To initialize one, zero it, set `history` and initialize `writer`. */
#ifndef ZOE_CORE_LIVE_FLIGHT_RECORDER_H
#define ZOE_CORE_LIVE_FLIGHT_RECORDER_H

#include "core/live/async_writer.h"
#include "core/live/components.h"

typedef struct zoe_flight_recorder {
    zoe_chunk_history *history;
    zoe_async_writer writer;
    ZOE_ARRAY(char *) requested_paths; /* to be saved after this drain pass */

    int64_t median_ns;
    uint32_t frames_since_median;
    uint64_t open_frame;
    int64_t open_since_ns; /* 0 if no frame is known to be open, or it was saved already */

    /* The spike capture that is still collecting the frames after its spike. */
    bool is_collecting;
    zoe_save_job collected;
    zoe_history_cursor cursor;
    int64_t first_spike_ns, last_spike_ns;
    int64_t written_cost_ns; /* `collected.cost_ns` at the last early save */
} zoe_flight_recorder;

void zoe_flight_recorder_add_record(zoe_flight_recorder *recorder, const zoe_record *record);
/* Compares the newest of `frames` with the spike threshold. */
void zoe_flight_recorder_add_frame(zoe_flight_recorder *recorder, const zoe_live_frames *frames);
/* Call after each chunk is added to `history`. */
void zoe_flight_recorder_collect_chunks(zoe_flight_recorder *recorder);
/* See zoe_live_before_pass and zoe_live_after_pass. */
bool zoe_flight_recorder_before_pass(zoe_flight_recorder *recorder, int64_t now_ns);
void zoe_flight_recorder_after_pass(zoe_flight_recorder *recorder);
/* Saves what is pending, and frees everything. */
void zoe_flight_recorder_finish(zoe_flight_recorder *recorder);

#endif
