/* The records of one pass are grouped by thread, so nothing here depends on their order: each fills
 * in part of a pending frame, and frames are classified when the pass ends. */
#include <stdckdint.h>
#include <string.h>

#include "core/base/allocator.h"
#include "core/format/definitions.h"
#include "core/frames/aggregator_state.h"
#include "core/frames/verdict.h"
#include "core/frames/windows.h"

static constexpr size_t MAX_PENDING_FRAMES = 32768;

zoe_frame_aggregator *zoe_frame_aggregator_create(zoe_frame_sink *sink, void *context) {
    zoe_frame_aggregator *aggregator = zoe_allocate_zeroed(1, sizeof *aggregator);
    if (aggregator) {
        aggregator->sink = sink;
        aggregator->context = context;
    }
    return aggregator;
}

void zoe_frame_aggregator_destroy(zoe_frame_aggregator *aggregator) {
    if (!aggregator) {
        return;
    }
    for (size_t i = 0; i < aggregator->sets.count; i++) {
        zoe_frame_set_state *set_state = &aggregator->sets.items[i];
        for (size_t k = 0; k < set_state->pending.count; k++) {
            zoe_array_free(&set_state->pending.items[k].busy.intervals);
        }
        zoe_array_free(&set_state->pending);
    }
    zoe_array_free(&aggregator->sets);
    zoe_array_free(&aggregator->holds);
    zoe_windows_free(aggregator);
    zoe_map_free(&aggregator->set_indices);
    zoe_deallocate(aggregator);
}

zoe_frame_set_state *zoe_frame_aggregator_get_set(zoe_frame_aggregator *aggregator, uint64_t set) {
    uint64_t index_plus_one = zoe_map_get(&aggregator->set_indices, set);
    if (!index_plus_one) {
        index_plus_one = aggregator->sets.count + 1;
        if (set >= ZOE_MAX_DEFINITIONS || !zoe_array_reserve(&aggregator->sets, index_plus_one) ||
            !zoe_map_put(&aggregator->set_indices, set, index_plus_one)) {
            return nullptr;
        }
        aggregator->sets.items[aggregator->sets.count++] =
            (zoe_frame_set_state){.set = (uint32_t)set};
    }
    return &aggregator->sets.items[index_plus_one - 1];
}

/* Returns frame `number`, created on first use, or nullptr if it is already final or cannot be
 * added. */
static zoe_pending_frame *get_pending_frame(zoe_frame_set_state *set_state, uint64_t number) {
    if (!set_state || number < set_state->next_number || number > INT64_MAX) {
        return nullptr;
    }
    size_t count = set_state->pending.count;
    size_t index = count && set_state->pending.items[count - 1].number <= number ? count - 1 : 0;
    ZOE_BISECT(index, count, set_state->pending.items[index].number < number);
    if (index == count || set_state->pending.items[index].number != number) {
        if (count - index > MAX_PENDING_FRAMES ||
            !zoe_array_reserve(&set_state->pending, count + 1)) {
            return nullptr;
        }
        zoe_pending_frame *inserted = &set_state->pending.items[index];
        if (set_state->pending.count++ > index) {
            memmove(inserted + 1, inserted, (count - index) * sizeof *inserted);
        }
        /* GCC zeroes the members separately several times faster than the entire struct. */
        inserted->number = number;
        inserted->start = inserted->end = (zoe_frame_boundary){0};
        inserted->gpu = (zoe_pending_work){0};
        inserted->busy = (zoe_interval_union){0};
    }
    return &set_state->pending.items[index];
}

static zoe_pending_frame *get_pending_main_frame(zoe_frame_aggregator *aggregator,
                                                 uint64_t number) {
    return get_pending_frame(zoe_frame_aggregator_get_set(aggregator, 0), number);
}

/* ---- Adding records ---- */

static int64_t clamp_time(uint64_t field) {
    return (int64_t)ZOE_MIN(field, (uint64_t)ZOE_MAX_TIME_NS);
}

static void add_mark(zoe_frame_aggregator *aggregator, uint32_t thread, const zoe_record *record) {
    zoe_frame_set_state *set_state =
        zoe_frame_aggregator_get_set(aggregator, record->fields[ZOE_MARK_SET]);
    uint64_t number = record->fields[ZOE_MARK_NUMBER];
    zoe_frame_boundary boundary = {true, thread, record->time_ns,
                                   clamp_time(record->fields[ZOE_MARK_PACING_NS]),
                                   clamp_time(record->fields[ZOE_MARK_GPU_WAIT_NS])};
    if (set_state && set_state->set == 0 &&
        record->fields[ZOE_MARK_WINDOW_SET] < ZOE_MAX_DEFINITIONS &&
        record->fields[ZOE_MARK_WINDOW_OFFSET] <= number) {
        boundary.window_set = (uint32_t)record->fields[ZOE_MARK_WINDOW_SET];
        boundary.window_offset = record->fields[ZOE_MARK_WINDOW_OFFSET];
    }
    if (record->type != ZOE_RECORD_FRAME_BEGIN) {
        zoe_pending_frame *ended = get_pending_frame(set_state, number);
        if (ended) {
            ended->end = boundary;
            if (!ended->start.known) {
                ended->start.time_ns = aggregator->contiguous_start_ns;
            }
        }
    }
    if (record->type != ZOE_RECORD_FRAME_END &&
        !ckd_add(&number, number, record->type == ZOE_RECORD_FRAME_MARK ? 1 : 0)) {
        zoe_pending_frame *begun = get_pending_frame(set_state, number);
        if (begun) {
            begun->start = boundary;
        }
    }
}

static void add_span(zoe_frame_aggregator *aggregator, const uint64_t *fields) {
    zoe_pending_frame *frame = aggregator->last_span_frame;
    if (fields[ZOE_SPAN_FLAGS] & ZOE_SPAN_UNMATCHED) {
        return;
    }
    if (ZOE_UNLIKELY(!frame || frame->number != fields[ZOE_SPAN_FRAME])) {
        frame = aggregator->last_span_frame =
            get_pending_main_frame(aggregator, fields[ZOE_SPAN_FRAME]);
    }
    if (!frame) {
        return;
    }
    int64_t start_ns = clamp_time(fields[ZOE_SPAN_START_NS]);
    int64_t end_ns = clamp_time((uint64_t)(start_ns + clamp_time(fields[ZOE_SPAN_DURATION_NS])));
    int64_t delay_ns = ZOE_MAX(start_ns - clamp_time(fields[ZOE_SPAN_SUBMIT_NS]), 0);
    zoe_work_add_spans(&frame->gpu, 1, start_ns, end_ns, delay_ns);
    if (!zoe_interval_union_add(&frame->busy, start_ns, end_ns)) {
        frame->gpu.incomplete = true;
    }
}

static void add_submit(zoe_frame_aggregator *aggregator, const zoe_record *record) {
    zoe_pending_frame *frame = get_pending_main_frame(aggregator, record->fields[ZOE_SUBMIT_FRAME]);
    if (frame) {
        frame->gpu.submits += record->type == ZOE_RECORD_GPU_SUBMIT;
        frame->gpu.submits_done += record->type == ZOE_RECORD_GPU_DONE;
    }
}

static void add_loss(zoe_frame_aggregator *aggregator, uint64_t frame_plus_one) {
    zoe_pending_frame *frame = get_pending_main_frame(aggregator, frame_plus_one - 1);
    if (frame) {
        frame->gpu.incomplete = true;
    }
}

static void set_hold(zoe_frame_aggregator *aggregator, uint32_t thread, uint64_t frame_plus_one) {
    for (size_t i = 0; i < aggregator->holds.count; i++) {
        if (aggregator->holds.items[i].thread == thread) {
            zoe_array_remove(&aggregator->holds, i, 1);
            break;
        }
    }
    if (frame_plus_one > 0 && aggregator->holds.count < ZOE_MAX_HOLDS) {
        (void)zoe_array_push(&aggregator->holds, (zoe_frame_hold){thread, frame_plus_one - 1});
    }
}

static void begin_chunk(zoe_frame_aggregator *aggregator, const zoe_directory *directory) {
    bool has_gap = directory->events_before != aggregator->next_event;
    if (has_gap || !aggregator->started) {
        aggregator->contiguous_start_ns = directory->start_ns;
    }
    zoe_frame_set_state *set_state =
        has_gap && aggregator->uses_gpu ? zoe_frame_aggregator_get_set(aggregator, 0) : nullptr;
    for (size_t i = 0; set_state && i < set_state->pending.count; i++) {
        zoe_pending_frame *frame = &set_state->pending.items[i];
        frame->gpu.incomplete |= !frame->end.known || frame->gpu.submits == 0;
    }
    if (has_gap) {
        aggregator->holds.count = 0;
    }
    aggregator->had_gap |= has_gap;
    aggregator->next_event = zoe_count_events_after(directory);
    aggregator->started = aggregator->in_chunk = true;
}

void zoe_frame_aggregator_add_record(zoe_frame_aggregator *aggregator,
                                     const zoe_directory *directory, const zoe_record *record) {
    if (!aggregator->in_chunk) {
        begin_chunk(aggregator, directory);
    }
    if (record->type == ZOE_RECORD_GPU_SPAN) {
        aggregator->uses_gpu = true;
        add_span(aggregator, record->fields);
        return;
    }
    aggregator->last_span_frame = nullptr;
    uint32_t thread = directory->runs.items[record->run].thread;
    switch (record->type) {
    case ZOE_RECORD_FRAME_MARK:
    case ZOE_RECORD_FRAME_BEGIN:
    case ZOE_RECORD_FRAME_END:
        add_mark(aggregator, thread, record);
        return;
    case ZOE_RECORD_GPU_SUBMIT:
    case ZOE_RECORD_GPU_DONE:
        add_submit(aggregator, record);
        break;
    case ZOE_RECORD_GPU_FRAME:
        set_hold(aggregator, thread, record->fields[0]);
        break;
    case ZOE_RECORD_GPU_LOSS:
        add_loss(aggregator, record->fields[ZOE_GPU_LOSS_FRAME]);
        break;
    default:
        return;
    }
    aggregator->uses_gpu = true;
}

/* ---- Finalizing frames ---- */

static int64_t clamp_duration(int64_t value, int64_t limit) {
    return value < 0 ? 0 : ZOE_MIN(value, limit);
}

static void deliver_frame(zoe_frame_aggregator *aggregator, zoe_frame_set_state *set_state,
                          zoe_pending_frame *pending) {
    zoe_pacing_history *pacing = set_state->set == 0 ? &aggregator->pacing : nullptr;
    bool is_window_frame = zoe_is_window_boundary(&pending->end);
    bool follows_gap = pending->number != set_state->next_number;
    set_state->next_number = pending->number + 1;
    if (is_window_frame) {
        zoe_windows_add_interval(aggregator, pending, follows_gap);
        pacing = zoe_windows_end_frame(aggregator, pending);
    }
    zoe_frame_boundary start = pending->start;
    zoe_frame_boundary end = pending->end;
    /* Wait times are cumulative totals of one thread, which are 0 at the start of the stream. */
    bool waits_known = start.known ? start.thread == end.thread
                                   : set_state->last_end_ns == 0 && !aggregator->had_gap;
    if (!start.known) {
        start.time_ns = ZOE_MAX(start.time_ns, set_state->last_end_ns);
    }
    zoe_frame frame = {
        .number = pending->number,
        .set = is_window_frame ? end.window_set : set_state->set,
        .thread = end.thread,
        .flags = (start.known ? 0u : ZOE_FRAME_UNTIMED) |
                 (pending->gpu.incomplete ? ZOE_FRAME_INCOMPLETE : 0u),
        .start_ns = ZOE_MIN(start.time_ns, end.time_ns),
        .end_ns = end.time_ns,
        .gpu_spans = pending->gpu.spans,
        .gpu_busy_ns = pending->gpu.spans ? zoe_interval_union_finish(&pending->busy) : 0,
        .gpu_start_ns = pending->gpu.start_ns,
        .gpu_end_ns = pending->gpu.end_ns,
        .queue_delay_ns = pending->gpu.queue_delay_ns,
    };
    frame.gpu_busy_ns = clamp_duration(frame.gpu_busy_ns, zoe_frame_get_gpu_extent_ns(&frame));
    if (waits_known) {
        frame.pacing_ns =
            clamp_duration(end.pacing_ns - start.pacing_ns, zoe_frame_get_cpu_ns(&frame));
        frame.gpu_wait_ns =
            clamp_duration(end.gpu_wait_ns - start.gpu_wait_ns, zoe_frame_get_cpu_ns(&frame));
    }
    frame.verdict = zoe_classify_frame(&frame, pacing);
    set_state->last_end_ns = frame.end_ns;
    aggregator->sink(aggregator->context, &frame);
}

static uint64_t get_lowest_held_frame(const zoe_frame_aggregator *aggregator) {
    uint64_t lowest = UINT64_MAX;
    for (size_t i = 0; i < aggregator->holds.count; i++) {
        lowest = ZOE_MIN(lowest, aggregator->holds.items[i].number);
    }
    return lowest;
}

/* Delivers the frames that are final at `now_ns`, and the first `forced_count` unconditionally. A
 * frame whose end was not recorded is dropped once a later frame has ended. */
static void finalize_frames(zoe_frame_aggregator *aggregator, zoe_frame_set_state *set_state,
                            int64_t now_ns, size_t forced_count) {
    bool has_gpu = set_state->set == 0 && aggregator->uses_gpu;
    uint64_t first_held_frame = get_lowest_held_frame(aggregator);
    size_t finalized_count = forced_count;
    for (size_t i = 0; i < set_state->pending.count; i++) {
        zoe_pending_frame *frame = &set_state->pending.items[i];
        if (!frame->end.known) {
            continue;
        }
        bool awaits_gpu =
            frame->gpu.submits > frame->gpu.submits_done || frame->number >= first_held_frame;
        /* The previous present may be on a thread that has not yet recorded its mark. */
        bool awaits_start = zoe_is_window_boundary(&frame->end) && !frame->start.known;
        int64_t timeout_ns = awaits_start              ? ZOE_FRAME_TIMEOUT_NS
                             : !has_gpu                ? 0
                             : awaits_gpu              ? ZOE_FRAME_TIMEOUT_NS
                             : frame->gpu.submits == 0 ? ZOE_FRAME_GRACE_NS
                                                       : 0;
        if (i >= forced_count &&
            (now_ns < 0 || (timeout_ns && now_ns - frame->end.time_ns < timeout_ns))) {
            break;
        }
        frame->gpu.incomplete |= has_gpu && awaits_gpu;
        deliver_frame(aggregator, set_state, frame);
        finalized_count = ZOE_MAX(finalized_count, i + 1);
    }
    for (size_t i = 0; i < finalized_count; i++) {
        zoe_array_free(&set_state->pending.items[i].busy.intervals);
    }
    zoe_array_remove(&set_state->pending, 0, finalized_count);

    /* In a program that marks no frames, one frame stays open indefinitely. */
    if (set_state->pending.count > 0 && !set_state->pending.items[0].end.known) {
        zoe_interval_union_fold(&set_state->pending.items[0].busy,
                                now_ns - 2 * ZOE_FRAME_TIMEOUT_NS);
    }
}

void zoe_frame_aggregator_end_chunk(zoe_frame_aggregator *aggregator,
                                    const zoe_directory *directory) {
    if (!aggregator->in_chunk) {
        begin_chunk(aggregator, directory);
    }
    aggregator->in_chunk = false;
    aggregator->last_span_frame = nullptr;
    for (size_t i = 0; aggregator->holds.count > 0 && i < directory->runs.count; i++) {
        if (directory->runs.items[i].flags & ZOE_RUN_THREAD_ENDED) {
            set_hold(aggregator, directory->runs.items[i].thread, 0);
        }
    }
    for (size_t i = 0; i < aggregator->sets.count; i++) {
        zoe_frame_set_state *set_state = &aggregator->sets.items[i];
        size_t excess =
            set_state->pending.count - ZOE_MIN(set_state->pending.count, MAX_PENDING_FRAMES);
        if (directory->ends_pass || excess > 0) {
            finalize_frames(aggregator, set_state, directory->ends_pass ? directory->end_ns : -1,
                            excess);
        }
    }
}

void zoe_frame_aggregator_finish(zoe_frame_aggregator *aggregator) {
    aggregator->holds.count = 0;
    for (size_t i = 0; i < aggregator->sets.count; i++) {
        zoe_frame_set_state *set_state = &aggregator->sets.items[i];
        finalize_frames(aggregator, set_state, -1, set_state->pending.count);
    }
}
