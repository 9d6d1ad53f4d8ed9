#include "core/live/flight_recorder.h"

#include "core/base/allocator.h"
#include "core/client/client.h"
#include "core/live/flight_requests.h"
#include "core/os/assert.h"
#include "core/os/clock.h"

constexpr int64_t PRE_SPIKE_NS = 3 * ZOE_NS_PER_S;
constexpr int64_t POST_SPIKE_NS = ZOE_NS_PER_S;
constexpr int64_t MAX_BURST_NS = 30 * ZOE_NS_PER_S;
constexpr int64_t HANG_NS = 2 * ZOE_NS_PER_S;
/* The median frame time is recomputed after this many frames. */
constexpr int MEDIAN_INTERVAL_FRAMES = 16;

static void append_new_chunks(zoe_chunk_history *history, zoe_history_cursor *cursor,
                              zoe_save_job *job) {
    while (zoe_chunk_history_read_next(history, cursor, &job->chunks)) {
    }
}

static void submit_job(zoe_flight_recorder *recorder, zoe_history_cursor *cursor,
                       zoe_save_job job) {
    append_new_chunks(recorder->history, cursor, &job);
    if (!cursor->has_end) {
        zoe_chunk_history_write_detach(recorder->history, &job.chunks);
    }
    zoe_async_writer_add(&recorder->writer, job);
}

static zoe_history_cursor make_cursor(const zoe_flight_recorder *recorder, int64_t time_ns) {
    return (zoe_history_cursor){.sequence =
                                    zoe_chunk_history_find_sequence(recorder->history, time_ns)};
}

static void finish_collection(zoe_flight_recorder *recorder) {
    if (recorder->is_collecting) {
        recorder->is_collecting = false;
        submit_job(recorder, &recorder->cursor, recorder->collected);
    }
}

static void trigger_spike(zoe_flight_recorder *recorder, uint64_t frame, int64_t start_ns,
                          int64_t cost_ns) {
    if (!recorder->is_collecting) {
        recorder->is_collecting = true;
        recorder->collected = (zoe_save_job){ZOE_SAVE_SPIKE, frame};
        recorder->cursor = make_cursor(recorder, start_ns - PRE_SPIKE_NS);
        recorder->first_spike_ns = start_ns + cost_ns;
        recorder->written_cost_ns = 0;
    }
    recorder->collected.cost_ns = ZOE_MAX(recorder->collected.cost_ns, cost_ns);
    recorder->last_spike_ns = start_ns + cost_ns;
}

void zoe_flight_recorder_add_record(zoe_flight_recorder *recorder, const zoe_record *record) {
    if (record->fields[ZOE_MARK_SET] == ZOE_MAIN_FRAMES) {
        recorder->open_frame =
            record->fields[ZOE_MARK_NUMBER] + (record->type != ZOE_RECORD_FRAME_BEGIN);
        recorder->open_since_ns = record->type == ZOE_RECORD_FRAME_END ? 0 : record->time_ns;
    }
}

static int64_t compute_median_ns(const zoe_live_frames *frames) {
    int64_t times[4 * MEDIAN_INTERVAL_FRAMES];
    size_t count = ZOE_MIN(frames->count, ZOE_COUNT_OF(times));
    for (size_t i = 0; i < count; i++) {
        times[i] = frames->latest[frames->count - count + i].time_ns;
    }
    qsort(times, count, sizeof *times, zoe_compare_int64);
    return ZOE_MAX(times[count / 2], 1);
}

void zoe_flight_recorder_add_frame(zoe_flight_recorder *recorder, const zoe_live_frames *frames) {
    if (!zoe_flight_requests_have_threshold()) {
        return;
    }
    ZOE_ASSERT(frames->count > 0);
    const zoe_frame_stats *frame = &frames->latest[frames->count - 1];
    int64_t end_ns = frame->start_ns + frame->time_ns;
    if (zoe_frame_stats_get_cost_ns(frame) >
        zoe_flight_requests_get_threshold_ns(frame->start_ns, end_ns, recorder->median_ns)) {
        trigger_spike(recorder, frame->number, frame->start_ns, zoe_frame_stats_get_cost_ns(frame));
    }
    if (++recorder->frames_since_median == MEDIAN_INTERVAL_FRAMES) {
        recorder->frames_since_median = 0;
        recorder->median_ns = compute_median_ns(frames);
    }
}

void zoe_flight_recorder_collect_chunks(zoe_flight_recorder *recorder) {
    if (recorder->is_collecting) {
        append_new_chunks(recorder->history, &recorder->cursor, &recorder->collected);
    }
    if (recorder->is_collecting &&
        recorder->collected.chunks.count > 2 * recorder->history->max_bytes) {
        finish_collection(recorder);
    }
}

static bool is_hanging(const zoe_flight_recorder *recorder, int64_t now_ns) {
    int64_t open_ns = now_ns - recorder->open_since_ns;
    /* A program in zoe_stop is waiting for the drain, which is no hang. A hang is detected even
     * while `median_ns` is 0. */
    return atomic_load(&zoe_global_client.phase) == ZOE_PHASE_RECORDING &&
           recorder->open_since_ns && open_ns > HANG_NS && zoe_flight_requests_have_threshold() &&
           open_ns > zoe_flight_requests_get_threshold_ns(recorder->open_since_ns, now_ns,
                                                          ZOE_MAX(recorder->median_ns, 1));
}

static bool is_collection_complete(const zoe_flight_recorder *recorder, int64_t now_ns) {
    return recorder->is_collecting && (now_ns > recorder->last_spike_ns + POST_SPIKE_NS ||
                                       now_ns > recorder->first_spike_ns + MAX_BURST_NS);
}

/* A crash may follow a spike, so the spike is saved without waiting for POST_SPIKE_NS. */
static bool needs_early_save(const zoe_flight_recorder *recorder) {
    return recorder->is_collecting && !recorder->writer.pending.count &&
           recorder->collected.cost_ns - recorder->written_cost_ns > recorder->written_cost_ns / 4;
}

static void save_early(zoe_flight_recorder *recorder) {
    zoe_history_cursor cursor = recorder->cursor;
    zoe_save_job job = {ZOE_SAVE_SPIKE, recorder->collected.frame, recorder->collected.cost_ns};
    zoe_put_bytes(&job.chunks, zoe_buffer_to_slice(&recorder->collected.chunks));
    recorder->written_cost_ns = job.cost_ns;
    submit_job(recorder, &cursor, job);
}

bool zoe_flight_recorder_before_pass(zoe_flight_recorder *recorder, int64_t now_ns) {
    for (char *path; zoe_flight_requests_pop_save(&path);) {
        if (!zoe_array_push(&recorder->requested_paths, path)) {
            zoe_deallocate(path);
        }
    }
    /* No frame marks are recorded during a pause. */
    if (atomic_load(&zoe_global_client.phase) == ZOE_PHASE_PAUSED) {
        recorder->open_since_ns = 0;
    }
    return recorder->requested_paths.count || is_hanging(recorder, now_ns) ||
           needs_early_save(recorder) || is_collection_complete(recorder, now_ns);
}

void zoe_flight_recorder_after_pass(zoe_flight_recorder *recorder) {
    int64_t now_ns = recorder->history->progress.time_ns;
    for (size_t i = 0; i < recorder->requested_paths.count; i++) {
        zoe_history_cursor cursor = make_cursor(recorder, 0);
        submit_job(recorder, &cursor,
                   (zoe_save_job){ZOE_SAVE_REQUESTED, recorder->open_frame, INT64_MAX,
                                  recorder->requested_paths.items[i]});
    }
    recorder->requested_paths.count = 0;
    if (is_collection_complete(recorder, now_ns)) {
        finish_collection(recorder);
    } else if (needs_early_save(recorder)) {
        save_early(recorder);
    }
    /* A hang is saved at once, since the program may be about to be killed. */
    if (is_hanging(recorder, now_ns)) {
        zoe_history_cursor cursor = make_cursor(recorder, recorder->open_since_ns - PRE_SPIKE_NS);
        submit_job(
            recorder, &cursor,
            (zoe_save_job){ZOE_SAVE_HANG, recorder->open_frame, now_ns - recorder->open_since_ns});
        recorder->open_since_ns = 0;
    }
    zoe_async_writer_poll(&recorder->writer, false);
}

void zoe_flight_recorder_finish(zoe_flight_recorder *recorder) {
    finish_collection(recorder);
    zoe_async_writer_free(&recorder->writer);
    zoe_array_free(&recorder->requested_paths);
}
