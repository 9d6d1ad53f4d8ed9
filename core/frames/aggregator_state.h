/* The aggregator's internal state, shared by the files that update and save it. */
#ifndef ZOE_CORE_FRAMES_AGGREGATOR_STATE_H
#define ZOE_CORE_FRAMES_AGGREGATOR_STATE_H

#include "core/base/map.h"
#include "core/frames/aggregator.h"
#include "core/frames/interval_union.h"
#include "core/frames/verdict.h"

static constexpr size_t ZOE_MAX_HOLDS = 256;

/* A frame's start or end. */
typedef struct zoe_frame_boundary {
    bool known;
    uint32_t thread;
    int64_t time_ns;
    int64_t pacing_ns; /* the thread's cumulative totals */
    int64_t gpu_wait_ns;
    uint32_t window_set; /* ZOE_MARK_WINDOW_SET and ZOE_MARK_WINDOW_OFFSET */
    uint64_t window_offset;
} zoe_frame_boundary;

/* Whether `boundary` is a present in a process in which several windows have presented. */
static inline bool zoe_is_window_boundary(const zoe_frame_boundary *boundary) {
    return boundary->window_set || boundary->window_offset;
}

typedef struct zoe_pending_work {
    bool incomplete;
    uint64_t submits;
    uint64_t submits_done;
    uint64_t spans;
    int64_t start_ns;
    int64_t end_ns;
    int64_t queue_delay_ns;
} zoe_pending_work;

/* Adds `count` spans from `start_ns` to `end_ns`, of which the first had `queue_delay_ns`. */
static inline void zoe_work_add_spans(zoe_pending_work *work, uint64_t count, int64_t start_ns,
                                      int64_t end_ns, int64_t queue_delay_ns) {
    if (work->spans == 0 || start_ns < work->start_ns ||
        (start_ns == work->start_ns && queue_delay_ns > work->queue_delay_ns)) {
        work->start_ns = start_ns;
        work->queue_delay_ns = queue_delay_ns;
    }
    work->spans += count;
    work->end_ns = ZOE_MAX(work->end_ns, end_ns);
}

typedef struct zoe_pending_frame {
    uint64_t number;
    zoe_frame_boundary start; /* if it is unknown, its time is `contiguous_start_ns` */
    zoe_frame_boundary end;
    zoe_pending_work gpu;
    zoe_interval_union busy;
} zoe_pending_frame;

typedef struct zoe_frame_set_state {
    uint32_t set;
    uint64_t next_number; /* earlier frames are final */
    int64_t last_end_ns;
    ZOE_ARRAY(zoe_pending_frame) pending; /* by number */
} zoe_frame_set_state;

typedef struct zoe_window_frames {
    uint32_t set;
    zoe_pending_frame open;    /* since its last present, under its own number; it has no `end` */
    zoe_pacing_history pacing; /* set 0 uses the aggregator's */
} zoe_window_frames;

/* `thread` may still submit work for frame `number` or a later one, so those frames stay
 * pending. */
typedef struct zoe_frame_hold {
    uint32_t thread;
    uint64_t number;
} zoe_frame_hold;

struct zoe_frame_aggregator {
    zoe_frame_sink *sink;
    void *context;
    bool in_chunk;
    bool started;
    bool had_gap;
    bool uses_gpu;
    uint64_t next_event;
    int64_t contiguous_start_ns;
    ZOE_ARRAY(zoe_frame_set_state) sets;
    zoe_map set_indices;                /* 1 + the set's index */
    zoe_pending_frame *last_span_frame; /* if the last record was a span of this chunk */
    ZOE_ARRAY(zoe_frame_hold) holds;
    zoe_pacing_history pacing;            /* of the main frames */
    ZOE_ARRAY(zoe_window_frames) windows; /* the least recently presented first */
};

/* Returns the state of `set`, created on first use, or nullptr when memory runs out or `set` is out
 * of range. */
zoe_frame_set_state *zoe_frame_aggregator_get_set(zoe_frame_aggregator *aggregator, uint64_t set);

#endif
