/* The components that live.c drives. Each accumulates in its struct on the drain thread, and
 * defines the public functions that read what it publishes. A zeroed component is initialized. */
#ifndef ZOE_CORE_LIVE_COMPONENTS_H
#define ZOE_CORE_LIVE_COMPONENTS_H

#include <zoe/stats.h>

#include "core/base/map.h"
#include "core/frames/frame.h"
#include "core/live/snapshot_buffer.h"
#include "core/server/chunk_history.h"
#include "core/statistics/histogram.h"
#include "core/statistics/zone_accumulator.h"

/* Marks the statistics as polled, and returns the time of the last zoe_stats_reset. Snapshots of
 * the window use that time as their generation, so a reset empties them immediately. */
int64_t zoe_live_mark_polled(void);
/* The text of a definition, or "". */
const char *zoe_live_get_text(uint64_t id, zoe_definition_kind kind);

static inline int64_t zoe_frame_stats_get_cost_ns(const zoe_frame_stats *frame) {
    return ZOE_MAX(frame->time_ns, frame->gpu_busy_ns);
}

/* ---- frames.c ---- */

typedef struct zoe_live_frames {
    zoe_frame_stats latest[2 * ZOE_STATS_MAX_FRAMES]; /* oldest first */
    size_t count;
    bool has_pending_data;
    uint64_t verdicts[ZOE_BOUNDS];
    zoe_histogram times, cpu_times, gpu_times;
} zoe_live_frames;

const zoe_frame_stats *zoe_live_frames_add(zoe_live_frames *frames, const zoe_frame *frame,
                                           int64_t window_ns);
void zoe_live_frames_reset(zoe_live_frames *frames);
void zoe_live_frames_publish(zoe_live_frames *frames, int64_t window_ns);
void zoe_live_frames_free(zoe_live_frames *frames);

/* ---- zones.c ---- */

typedef struct zoe_period_totals {
    uint64_t count;
    int64_t total_ns, self_ns, max_ns;
} zoe_period_totals;

/* All zones of one name. `sums`, `recursion` and `max_ns` cover the calls not yet in `periods`. */
typedef struct zoe_live_zone_row {
    zoe_zone_recursion recursion; /* first, so that a level's `recursion` converts to its row */
    zoe_zone_sums sums;
    int64_t max_ns;
    uint32_t site;
    zoe_period_totals periods[2];
} zoe_live_zone_row;

typedef struct zoe_zone_table {
    ZOE_ARRAY(zoe_live_zone_row *) rows; /* allocated one by one, since `levels` points to them */
    ZOE_ARRAY(zoe_live_zone_row *) row_by_site;
    zoe_interner names;             /* each id is 1 + an index into `rows` */
    zoe_live_zone_row fallback_row; /* for sites that could not get a row; never published */
    zoe_zone_level *levels;
    size_t span_depth; /* the number of open GPU spans in `levels` */
} zoe_zone_table;

typedef struct zoe_live_zones {
    zoe_zone_table tables[2];
    uint64_t frames[2];
    int64_t recent_start_ns;
} zoe_live_zones;

bool zoe_live_zones_are_requested(void);
void zoe_live_zones_add(zoe_live_zones *zones, zoe_events *events, int64_t window_ns);
void zoe_live_zones_add_record(zoe_live_zones *zones, zoe_events *events, const zoe_record *record,
                               int64_t window_ns);
void zoe_live_zones_reset(zoe_live_zones *zones);
void zoe_live_zones_publish(zoe_live_zones *zones, int64_t window_ns, int64_t now_ns);
void zoe_live_zones_free(zoe_live_zones *zones);

/* ---- plots.c ---- */

typedef struct zoe_live_plots {
    zoe_plot_stats rows[ZOE_STATS_MAX_PLOTS];
    int64_t latest_ns[ZOE_STATS_MAX_PLOTS];
    double sums[ZOE_STATS_MAX_PLOTS]; /* multiplied by SUM_SCALE */
    size_t count;
    zoe_map row_by_plot; /* 1 + the index */
} zoe_live_plots;

void zoe_live_plots_add_record(zoe_live_plots *plots, const zoe_record *record);
void zoe_live_plots_reset(zoe_live_plots *plots);
void zoe_live_plots_publish(zoe_live_plots *plots, int64_t window_ns);

/* ---- timeline.c ---- */

typedef struct zoe_live_timeline {
    zoe_frame_stats published, candidate;
    uint32_t candidate_thread;
    int64_t built_ns;
    bool matches_submit_time; /* with several windows, instead of the frame number */
    zoe_events events;
    ZOE_ARRAY(zoe_timeline_zone) zones;
} zoe_live_timeline;

void zoe_live_timeline_add_candidate(zoe_live_timeline *timeline, const zoe_frame_stats *frame,
                                     uint32_t thread);
void zoe_live_timeline_reset(zoe_live_timeline *timeline);
void zoe_live_timeline_publish(zoe_live_timeline *timeline, const zoe_chunk_history *history,
                               int64_t window_ns, bool skip_rate_limit);
void zoe_live_timeline_free(zoe_live_timeline *timeline);

#endif
