/* Saves and loads an aggregator, so that indexing can resume from any index page. */
#include <stdckdint.h>

#include "core/format/definitions.h"
#include "core/frames/aggregator_state.h"
#include "core/frames/table.h"
#include "core/os/assert.h"

enum {
    USES_GPU = 1,
    HAS_INTERVAL = 2
};

static bool get_flag(zoe_cursor *cursor) {
    return zoe_get_bounded(cursor, 1);
}

static void save_boundary(const zoe_frame_boundary *boundary, zoe_buffer *out) {
    zoe_put_varint(out, boundary->known);
    zoe_put_varint(out, boundary->thread);
    zoe_put_varint(out, (uint64_t)boundary->time_ns);
    zoe_put_varint(out, (uint64_t)boundary->pacing_ns);
    zoe_put_varint(out, (uint64_t)boundary->gpu_wait_ns);
}

static void load_boundary(zoe_frame_boundary *boundary, zoe_cursor *cursor) {
    boundary->known = get_flag(cursor);
    boundary->thread = zoe_get_u32(cursor);
    boundary->time_ns = zoe_get_time(cursor);
    boundary->pacing_ns = zoe_get_time(cursor);
    boundary->gpu_wait_ns = zoe_get_time(cursor);
}

static void save_pending_frame(const zoe_pending_frame *frame, zoe_buffer *out) {
    zoe_put_varint(out, frame->number);
    save_boundary(&frame->start, out);
    save_boundary(&frame->end, out);
    zoe_put_varint(out, frame->gpu.incomplete);
    zoe_put_varint(out, frame->gpu.submits);
    zoe_put_varint(out, frame->gpu.submits_done);
    zoe_put_varint(out, frame->gpu.spans);
    if (frame->gpu.spans > 0) {
        zoe_put_varint(out, (uint64_t)frame->gpu.start_ns);
        zoe_put_varint(out, (uint64_t)(frame->gpu.end_ns - frame->gpu.start_ns));
        zoe_put_varint(out, (uint64_t)frame->gpu.queue_delay_ns);
        zoe_interval_union_save(&frame->busy, out);
    }
}

static void load_pending_frame(zoe_pending_frame *frame, zoe_cursor *cursor) {
    frame->number = zoe_get_bounded(cursor, INT64_MAX);
    load_boundary(&frame->start, cursor);
    load_boundary(&frame->end, cursor);
    frame->gpu.incomplete = get_flag(cursor);
    frame->gpu.submits = zoe_get_varint(cursor);
    frame->gpu.submits_done = zoe_get_varint(cursor);
    frame->gpu.spans = zoe_get_bounded(cursor, INT64_MAX);
    if (frame->gpu.spans > 0) {
        frame->gpu.start_ns = zoe_get_time(cursor);
        int64_t extent_ns = zoe_get_time(cursor);
        cursor->failed |= ckd_add(&frame->gpu.end_ns, frame->gpu.start_ns, extent_ns) ||
                          frame->gpu.end_ns > ZOE_MAX_TIME_NS;
        frame->gpu.queue_delay_ns = zoe_get_time(cursor);
        zoe_interval_union_load(&frame->busy, cursor);
    }
}

static void load_set_state(zoe_frame_aggregator *aggregator, zoe_cursor *cursor) {
    zoe_frame_set_state *set_state =
        zoe_frame_aggregator_get_set(aggregator, zoe_get_varint(cursor));
    if (!set_state || set_state->pending.count > 0) {
        cursor->failed = true;
        return;
    }
    uint64_t min_number = set_state->next_number = zoe_get_varint(cursor);
    set_state->last_end_ns = zoe_get_time(cursor);
    for (uint64_t remaining = zoe_get_varint(cursor); remaining && !cursor->failed; remaining--) {
        if (!zoe_array_push(&set_state->pending, (zoe_pending_frame){0})) {
            cursor->failed = true;
            return;
        }
        zoe_pending_frame *frame = &set_state->pending.items[set_state->pending.count - 1];
        load_pending_frame(frame, cursor);
        cursor->failed |= frame->number < min_number;
        min_number = frame->number + 1;
    }
}

static void save_recent_frames(const zoe_pacing_history *pacing, zoe_buffer *out) {
    for (size_t i = 0; i < ZOE_RECENT_FRAMES; i++) {
        zoe_frame_write(out, &(zoe_frame){0}, &pacing->recent[i]);
    }
}

static void load_recent_frames(zoe_pacing_history *pacing, zoe_cursor *cursor) {
    for (size_t i = 0; i < ZOE_RECENT_FRAMES; i++) {
        zoe_frame_read(cursor, &pacing->recent[i]);
    }
}

void zoe_frame_aggregator_save(const zoe_frame_aggregator *aggregator, zoe_buffer *out) {
    ZOE_ASSERT(!aggregator->in_chunk);
    zoe_put_varint(out, aggregator->started);
    zoe_put_varint(out, aggregator->had_gap);
    int64_t interval_ns = aggregator->pacing.interval_ns;
    zoe_put_varint(out, (aggregator->uses_gpu ? USES_GPU : 0u) | (interval_ns ? HAS_INTERVAL : 0u));
    zoe_put_varint(out, aggregator->next_event);
    zoe_put_varint(out, (uint64_t)aggregator->contiguous_start_ns);
    save_recent_frames(&aggregator->pacing, out);
    if (interval_ns) {
        zoe_put_varint(out, (uint64_t)interval_ns);
    }
    zoe_put_varint(out, aggregator->holds.count);
    for (size_t i = 0; i < aggregator->holds.count; i++) {
        zoe_put_varint(out, aggregator->holds.items[i].thread);
        zoe_put_varint(out, aggregator->holds.items[i].number);
    }
    zoe_put_varint(out, aggregator->sets.count);
    for (size_t i = 0; i < aggregator->sets.count; i++) {
        const zoe_frame_set_state *set_state = &aggregator->sets.items[i];
        zoe_put_varint(out, set_state->set);
        zoe_put_varint(out, set_state->next_number);
        zoe_put_varint(out, (uint64_t)set_state->last_end_ns);
        zoe_put_varint(out, set_state->pending.count);
        for (size_t k = 0; k < set_state->pending.count; k++) {
            save_pending_frame(&set_state->pending.items[k], out);
        }
    }
}

void zoe_frame_aggregator_load(zoe_frame_aggregator *aggregator, zoe_cursor *cursor) {
    aggregator->started = get_flag(cursor);
    aggregator->had_gap = get_flag(cursor);
    uint64_t flags = zoe_get_bounded(cursor, USES_GPU | HAS_INTERVAL);
    aggregator->uses_gpu = flags & USES_GPU;
    aggregator->next_event = zoe_get_varint(cursor);
    aggregator->contiguous_start_ns = zoe_get_time(cursor);
    load_recent_frames(&aggregator->pacing, cursor);
    aggregator->pacing.interval_ns = flags & HAS_INTERVAL ? zoe_get_time(cursor) : 0;
    for (uint64_t remaining = zoe_get_bounded(cursor, ZOE_MAX_HOLDS); remaining && !cursor->failed;
         remaining--) {
        zoe_frame_hold hold = {.thread = zoe_get_u32(cursor)};
        hold.number = zoe_get_varint(cursor);
        cursor->failed |= !zoe_array_push(&aggregator->holds, hold);
    }
    for (uint64_t remaining = zoe_get_varint(cursor); remaining && !cursor->failed; remaining--) {
        load_set_state(aggregator, cursor);
    }
}

/* ---- Windows ---- */

/* Returns the pending main frames, and stores their number, which may be 0, in `count`. */
static zoe_pending_frame *get_intervals(const zoe_frame_aggregator *aggregator, size_t *count) {
    uint64_t index_plus_one = zoe_map_get(&aggregator->set_indices, 0);
    const zoe_frame_set_state *set_state =
        index_plus_one ? &aggregator->sets.items[index_plus_one - 1] : nullptr;
    *count = set_state ? set_state->pending.count : 0;
    return set_state ? set_state->pending.items : nullptr;
}

static void save_boundary_window(const zoe_frame_boundary *boundary, zoe_buffer *out) {
    zoe_put_varint(out, boundary->window_set);
    zoe_put_varint(out, boundary->window_offset);
}

static void load_boundary_window(zoe_frame_boundary *boundary, uint64_t number,
                                 zoe_cursor *cursor) {
    boundary->window_set = zoe_get_definition_id(cursor);
    boundary->window_offset = zoe_get_bounded(cursor, number);
}

bool zoe_frame_aggregator_has_windows(const zoe_frame_aggregator *aggregator) {
    size_t count;
    const zoe_pending_frame *intervals = get_intervals(aggregator, &count);
    bool has_windows = aggregator->windows.count > 0;
    for (size_t i = 0; !has_windows && i < count; i++) {
        has_windows = zoe_is_window_boundary(&intervals[i].start) ||
                      zoe_is_window_boundary(&intervals[i].end);
    }
    return has_windows;
}

void zoe_frame_aggregator_save_windows(const zoe_frame_aggregator *aggregator, zoe_buffer *out) {
    size_t count;
    const zoe_pending_frame *intervals = get_intervals(aggregator, &count);
    for (size_t i = 0; i < count; i++) {
        save_boundary_window(&intervals[i].start, out);
        save_boundary_window(&intervals[i].end, out);
    }
    zoe_put_varint(out, aggregator->windows.count);
    for (size_t i = 0; i < aggregator->windows.count; i++) {
        const zoe_window_frames *window = &aggregator->windows.items[i];
        zoe_put_varint(out, window->set);
        save_pending_frame(&window->open, out);
        save_recent_frames(&window->pacing, out);
        zoe_put_varint(out, (uint64_t)window->pacing.interval_ns);
    }
}

void zoe_frame_aggregator_load_windows(zoe_frame_aggregator *aggregator, zoe_cursor *cursor) {
    size_t count;
    zoe_pending_frame *intervals = get_intervals(aggregator, &count);
    for (size_t i = 0; i < count; i++) {
        load_boundary_window(&intervals[i].start, intervals[i].number, cursor);
        load_boundary_window(&intervals[i].end, intervals[i].number, cursor);
    }
    uint64_t window_count = zoe_get_bounded(cursor, ZOE_MAX_WINDOWS);
    if (aggregator->windows.count > 0 || !zoe_array_resize(&aggregator->windows, window_count)) {
        cursor->failed = true;
        return;
    }
    for (size_t i = 0; i < window_count; i++) {
        zoe_window_frames *window = &aggregator->windows.items[i];
        window->set = zoe_get_definition_id(cursor);
        load_pending_frame(&window->open, cursor);
        load_recent_frames(&window->pacing, cursor);
        window->pacing.interval_ns = zoe_get_time(cursor);
    }
}
