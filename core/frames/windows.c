#include "core/frames/windows.h"

static constexpr size_t MAX_OPEN_INTERVALS = 1024;

static zoe_window_frames *find_window(const zoe_frame_aggregator *aggregator, uint32_t set) {
    for (size_t i = aggregator->windows.count; i-- > 0;) {
        if (aggregator->windows.items[i].set == set) {
            return &aggregator->windows.items[i];
        }
    }
    return nullptr;
}

/* Begins a frame of the window that presented at the start of `interval`, and moves that window to
 * the end of `windows`. If memory runs out, that frame will be untimed. */
static void begin_frame(zoe_frame_aggregator *aggregator, const zoe_pending_frame *interval) {
    zoe_window_frames *window = find_window(aggregator, interval->start.window_set);
    zoe_window_frames begun = {.set = interval->start.window_set};
    begun.open.number = interval->number - interval->start.window_offset;
    begun.open.start = interval->start;
    if (window) {
        begun.pacing = window->pacing;
    }
    if (window || aggregator->windows.count == ZOE_MAX_WINDOWS) {
        size_t index = window ? (size_t)(window - aggregator->windows.items) : 0;
        zoe_array_free(&aggregator->windows.items[index].open.busy.intervals);
        zoe_array_remove(&aggregator->windows, index, 1);
    }
    (void)zoe_array_push(&aggregator->windows, begun);
}

static void add_work(zoe_pending_frame *frame, const zoe_pending_frame *interval) {
    zoe_pending_work *total = &frame->gpu;
    const zoe_pending_work *work = &interval->gpu;
    total->incomplete |= work->incomplete;
    if (!work->spans) {
        return;
    }
    zoe_work_add_spans(total, work->spans, work->start_ns, work->end_ns, work->queue_delay_ns);
    total->incomplete |= !zoe_interval_union_add_all(&frame->busy, &interval->busy);
    /* The frame of a window that no longer presents stays open indefinitely. */
    if (frame->busy.intervals.count > MAX_OPEN_INTERVALS) {
        zoe_interval_union_compact(&frame->busy, MAX_OPEN_INTERVALS / 2);
    }
}

void zoe_windows_add_interval(zoe_frame_aggregator *aggregator, const zoe_pending_frame *interval,
                              bool follows_gap) {
    for (size_t i = 0; i < aggregator->windows.count; i++) {
        aggregator->windows.items[i].open.gpu.incomplete |= follows_gap && aggregator->uses_gpu;
    }
    if (interval->start.known && interval->start.window_offset <= interval->number) {
        begin_frame(aggregator, interval);
    }
    for (size_t i = 0; i < aggregator->windows.count; i++) {
        add_work(&aggregator->windows.items[i].open, interval);
    }
}

zoe_pacing_history *zoe_windows_end_frame(zoe_frame_aggregator *aggregator,
                                          zoe_pending_frame *interval) {
    zoe_frame_boundary end = interval->end;
    zoe_window_frames *window = find_window(aggregator, end.window_set);
    interval->number -= end.window_offset;
    if (window && window->open.start.known && window->open.number == interval->number) {
        zoe_array_free(&interval->busy.intervals);
        *interval = window->open;
        interval->end = end;
        window->open = (zoe_pending_frame){0};
    } else {
        interval->start.known = false;
    }
    return !end.window_set ? &aggregator->pacing : window ? &window->pacing : nullptr;
}

void zoe_windows_free(zoe_frame_aggregator *aggregator) {
    for (size_t i = 0; i < aggregator->windows.count; i++) {
        zoe_array_free(&aggregator->windows.items[i].open.busy.intervals);
    }
    zoe_array_free(&aggregator->windows);
}
