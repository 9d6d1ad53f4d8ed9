#include "tool/analysis/frames/frame_stats.h"

#include <string.h>

#include "core/base/map.h"
#include "tool/analysis/scan/scan.h"

constexpr int PROGRESS_INTERVAL_FRAMES = 65536;
constexpr int MAX_BLOCKS = 4096;

bool zoe_frame_get_metric(const zoe_frame *frame, zoe_frame_metric metric, int64_t *value_ns) {
    switch (metric) {
    case ZOE_FRAME_METRIC_TIME:
        *value_ns = zoe_frame_get_time_ns(frame);
        break;
    case ZOE_FRAME_METRIC_CPU:
        *value_ns = zoe_frame_get_cpu_ns(frame);
        break;
    case ZOE_FRAME_METRIC_GPU_BUSY:
        *value_ns = frame->gpu_busy_ns;
        break;
    case ZOE_FRAME_METRIC_GPU_EXTENT:
        *value_ns = zoe_frame_get_gpu_extent_ns(frame);
        break;
    case ZOE_FRAME_METRIC_QUEUE_DELAY:
        *value_ns = frame->queue_delay_ns;
        break;
    default:
        *value_ns = zoe_frame_get_latency_ns(frame);
        break;
    }
    return zoe_frame_is_timed(frame) && (metric < ZOE_FRAME_METRIC_GPU_BUSY || frame->gpu_spans);
}

static void update_worst_frames(zoe_frame_summary *stats, const zoe_frame *frame) {
    uint32_t index = stats->worst_count;
    while (index &&
           zoe_frame_get_cost_ns(&stats->worst[index - 1]) < zoe_frame_get_cost_ns(frame)) {
        index--;
    }
    if (index < ZOE_WORST_FRAMES) {
        stats->worst_count = ZOE_MIN(stats->worst_count + 1, ZOE_WORST_FRAMES);
        memmove(&stats->worst[index + 1], &stats->worst[index],
                (stats->worst_count - index - 1) * sizeof *frame);
        stats->worst[index] = *frame;
    }
}

/* Consecutive timed frames. The block size doubles as needed, so one pass suffices for the results
 * that depend on the frame count or the median. */
typedef struct frame_block {
    int64_t longest_ns;
    zoe_frame sample;
} frame_block;

typedef struct downsampler {
    ZOE_ARRAY(frame_block) blocks;
    unsigned shift; /* a block has 2^shift frames */
    uint64_t count;
    uint64_t sample_index; /* the index of the frame that becomes the last block's `sample` */
} downsampler;

/* Samples are spread by a hash, since a fixed step could keep missing every other frame. */
static bool begin_block(downsampler *self, const zoe_frame *frame) {
    frame_block *blocks = self->blocks.items;
    if (self->blocks.count == MAX_BLOCKS) {
        self->shift++;
        self->blocks.count /= 2;
        for (size_t i = 0; i < self->blocks.count; i++) {
            blocks[i] =
                (frame_block){ZOE_MAX(blocks[2 * i].longest_ns, blocks[2 * i + 1].longest_ns),
                              blocks[2 * i + (zoe_hash_u64(self->count + i) & 1)].sample};
        }
    }
    self->sample_index = self->count + zoe_hash_u64(self->count) % (UINT64_C(1) << self->shift);
    return zoe_array_push(&self->blocks, ((frame_block){0, *frame}));
}

static bool add_to_downsampler(downsampler *self, const zoe_frame *frame) {
    if (self->count >> self->shift == self->blocks.count && !begin_block(self, frame)) {
        return false;
    }
    frame_block *last = &self->blocks.items[self->blocks.count - 1];
    last->longest_ns = ZOE_MAX(last->longest_ns, zoe_frame_get_time_ns(frame));
    if (self->count++ == self->sample_index) {
        last->sample = *frame;
    }
    return true;
}

static int64_t get_distance_to_medians(const zoe_frame_summary *stats, const zoe_frame *frame) {
    return llabs(zoe_frame_get_time_ns(frame) - stats->metrics[ZOE_FRAME_METRIC_TIME].p50_ns) +
           llabs(frame->gpu_busy_ns - stats->metrics[ZOE_FRAME_METRIC_GPU_BUSY].p50_ns);
}

static void summarize_blocks(const downsampler *self, zoe_frame_summary *stats) {
    size_t count = self->blocks.count;
    stats->graph_count = (uint32_t)ZOE_MIN(count, ZOE_GRAPH_POINTS);
    for (size_t i = 0; i < count; i++) {
        const frame_block *block = &self->blocks.items[i];
        int64_t *point = &stats->graph_ns[i * stats->graph_count / count];
        *point = ZOE_MAX(*point, block->longest_ns);
        uint32_t segment = (uint32_t)(i * ZOE_MIN(count, ZOE_BASELINE_FRAMES) / count);
        if (segment == stats->baseline_frame_count ||
            get_distance_to_medians(stats, &block->sample) <
                get_distance_to_medians(stats, &stats->baseline_frames[segment])) {
            stats->baseline_frames[segment] = block->sample;
            stats->baseline_frame_count = segment + 1;
        }
    }
}

static bool add_metrics(zoe_histogram histograms[ZOE_FRAME_METRICS], const zoe_frame *frame) {
    bool added =
        zoe_histogram_add(&histograms[ZOE_FRAME_METRIC_TIME], zoe_frame_get_time_ns(frame)) &&
        zoe_histogram_add(&histograms[ZOE_FRAME_METRIC_CPU], zoe_frame_get_cpu_ns(frame));
    for (zoe_frame_metric metric = ZOE_FRAME_METRIC_GPU_BUSY;
         frame->gpu_spans && metric < ZOE_FRAME_METRICS; metric++) {
        int64_t value_ns;
        zoe_frame_get_metric(frame, metric, &value_ns);
        added = added && zoe_histogram_add(&histograms[metric], value_ns);
    }
    return added;
}

bool zoe_analyze_frames(const zoe_scope *scope, int64_t budget_ns, zoe_frame_summary *stats) {
    const zoe_capture_stream *stream = zoe_scope_get_stream(scope, scope->stream);
    *stats = (zoe_frame_summary){.set = zoe_get_frame_set_name(stream, scope->set),
                                 .budget_ns = budget_ns};
    zoe_histogram histograms[ZOE_FRAME_METRICS] = {0};
    zoe_frame_iterator iterator = zoe_scope_iterate_frames(scope);
    downsampler frames = {0};
    zoe_frame frame;
    bool ok = true;
    uint64_t gaps_ns = 0, gap_count = 0;
    for (int64_t last_end_ns = INT64_MAX; ok && zoe_scope_next_frame(scope, &iterator, &frame);
         last_end_ns = frame.end_ns) {
        bool is_consecutive =
            frame.number == stats->last_number + 1 && frame.start_ns >= last_end_ns;
        stats->first_number = stats->count++ ? stats->first_number : frame.number;
        stats->last_number = frame.number;
        if (!zoe_frame_is_timed(&frame)) {
            continue;
        }
        if (is_consecutive) {
            gaps_ns += (uint64_t)(frame.start_ns - last_end_ns);
            gap_count++;
        }
        if (zoe_frame_get_time_ns(&frame) > histograms[ZOE_FRAME_METRIC_TIME].max) {
            stats->longest_number = frame.number;
        }
        ok = add_metrics(histograms, &frame) && add_to_downsampler(&frames, &frame);
        stats->verdicts[ZOE_MIN(frame.verdict, ZOE_BOUND_PACED)]++;
        stats->incomplete += (frame.flags & ZOE_FRAME_INCOMPLETE) != 0;
        stats->over_budget += budget_ns && zoe_frame_get_time_ns(&frame) > budget_ns;
        update_worst_frames(stats, &frame);
        if (stats->count % PROGRESS_INTERVAL_FRAMES == 0) {
            ok = ok && zoe_scan_report_progress(scope, frame.end_ns);
        }
    }
    zoe_frame_iterator_free(&iterator);
    stats->mean_gap_ns = (int64_t)(gaps_ns / ZOE_MAX(gap_count, 1));
    const zoe_histogram *times = &histograms[ZOE_FRAME_METRIC_TIME];
    stats->hitches = zoe_histogram_count_above(times, ZOE_HITCH_FACTOR *
                                                          zoe_histogram_get_percentile(times, 500));
    for (size_t i = 0; i < ZOE_FRAME_METRICS; i++) {
        stats->metrics[i] = zoe_summarize_times(&histograms[i]);
        zoe_histogram_free(&histograms[i]);
    }
    summarize_blocks(&frames, stats);
    zoe_array_free(&frames.blocks);
    return ok;
}
