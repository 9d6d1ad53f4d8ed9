#include "core/gpu/rows.h"

#include "core/client/client.h"

static constexpr uint32_t MAX_DEPTH = 64;
static constexpr size_t MAX_ROWS_PER_RECORD = 512;

/* The range allowed for the next span at one depth, in ticks from the batch's first begin. */
typedef struct depth_level {
    zoe_span_row *parent;
    uint64_t begin_ticks, end_ticks;
} depth_level;

/* Returns the maximum extent of the batch in ticks from `first->begin`. Returns 0 if a counter
 * wrap, a discontinuity or an unwritten timestamp is possible, or if the times might not fit in a
 * row. */
static uint64_t get_max_batch_ticks(const zoe_clock_model *model, const zoe_gpu_span *first,
                                    int64_t completed_ns) {
    uint64_t window_ns = (uint64_t)completed_ns - (uint64_t)first->submit->time_ns;
    uint64_t begin = first->begin & model->mask;
    if (window_ns > INT32_MAX || !begin || begin == model->mask ||
        (model->previous_mapping.is_known && first->submit->time_ns <= model->discontinuity_ns)) {
        return 0;
    }
    uint64_t ticks = (uint64_t)((double)window_ns / model->mapping.period_ns);
    return ticks < model->mask / 2 ? ZOE_MIN(ticks, model->mask - begin - 1) : 0;
}

static inline uint32_t convert_to_ns(uint64_t ticks, double period_ns) {
    return (uint32_t)(int64_t)((double)(int64_t)ticks * period_ns + 0.5);
}

static inline bool is_same_submit(const zoe_gpu_submit *a, const zoe_gpu_submit *b) {
    return a->id == b->id && a->frame == b->frame && a->thread == b->thread;
}

bool zoe_convert_batch_to_rows(zoe_gpu_timebase *timebase, const zoe_gpu_span *spans, size_t count,
                               int64_t completed_ns, zoe_well_nested_batch *batch) {
    if (!spans->submit || !spans->submit->id) {
        return false;
    }
    const zoe_gpu_submit *first = spans->submit;
    const uint64_t origin = spans->begin;
    const double period_ns = timebase->model.mapping.period_ns;
    depth_level levels[MAX_DEPTH + 1];
    levels[0] = (depth_level){&(zoe_span_row){0}, 0,
                              get_max_batch_ticks(&timebase->model, spans, completed_ns)};
    if (!levels[0].end_ticks) {
        return false;
    }
    uint32_t max_depth = 0;
    int64_t delay_ns = 0; /* the minimum delay after the first submit, as later submits imply */
    batch->has_one_submit = true;
    zoe_span_row *row = batch->rows;
    for (const zoe_gpu_span *span = spans; span < spans + count; span++, row++) {
        uint32_t depth = span->depth;
        if (depth > max_depth || depth == MAX_DEPTH || span->flags || span->bytes || span->text ||
            !zoe_find_definition(span->site, ZOE_DEFINITION_SITE)) {
            return false;
        }
        depth_level *level = &levels[depth];
        uint64_t begin_ticks = span->begin - origin;
        uint64_t end_ticks = span->end - origin;
        if (begin_ticks < level->begin_ticks || end_ticks < begin_ticks ||
            end_ticks > level->end_ticks) {
            return false;
        }
        uint32_t start_ns = convert_to_ns(begin_ticks, period_ns);
        uint32_t duration_ns = convert_to_ns(end_ticks, period_ns) - start_ns;
        uint64_t submit_ns = 0;
        if (span->submit != first) {
            submit_ns = span->submit && span->submit->id
                            ? (uint64_t)span->submit->time_ns - (uint64_t)first->time_ns
                            : UINT64_MAX;
            if (submit_ns > INT32_MAX) {
                return false;
            }
            delay_ns = ZOE_MAX(delay_ns, (int64_t)submit_ns - start_ns);
            if (!is_same_submit(span->submit, first)) {
                batch->has_one_submit = false;
            }
        }
        *row = (zoe_span_row){span->site,          start_ns,           duration_ns, 0, depth,
                              level->parent->site, (uint32_t)submit_ns};
        level->parent->children_ns += duration_ns;
        level->begin_ticks = end_ticks;
        level[1] = (depth_level){row, begin_ticks, end_ticks};
        max_depth = depth + 1;
    }
    zoe_gpu_submit earliest = {.time_ns = first->time_ns + delay_ns};
    if (earliest.time_ns + convert_to_ns(levels[0].begin_ticks, period_ns) > completed_ns) {
        return false;
    }
    zoe_gpu_span extent = {origin, origin + levels[0].begin_ticks, &earliest};
    zoe_convert_spans_to_cpu_time(timebase, &extent, 1, completed_ns, &batch->extent);
    return batch->extent.is_valid;
}

void zoe_write_rows(zoe_gpu_track track, const zoe_gpu_span *spans, size_t count,
                    const zoe_well_nested_batch *batch) {
    for (size_t first = 0, end; first < count; first = end) {
        const zoe_gpu_submit *submit = spans[first].submit;
        size_t limit = ZOE_MIN(first + MAX_ROWS_PER_RECORD, count);
        end = batch->has_one_submit ? limit : first + 1;
        while (end < limit && is_same_submit(spans[end].submit, submit)) {
            end++;
        }
        uint64_t shared[ZOE_SPAN_FIELDS] = {
            [ZOE_SPAN_TRACK] = track,
            [ZOE_SPAN_START_NS] = (uint64_t)batch->extent.start_ns,
            [ZOE_SPAN_FRAME] = submit->frame,
            [ZOE_SPAN_SUBMIT_ID] = submit->id,
            [ZOE_SPAN_SUBMIT_NS] = (uint64_t)spans->submit->time_ns,
            [ZOE_SPAN_SUBMIT_THREAD] = submit->thread,
            [ZOE_SPAN_ERROR_NS] = (uint64_t)batch->extent.error_ns,
            [ZOE_SPAN_FLAGS] = batch->extent.flags,
        };
        zoe_slice rows = {(const uint8_t *)&batch->rows[first],
                          (end - first) * sizeof *batch->rows};
        zoe_emit((zoe_record_type)ZOE_RECORD_SPANS, shared, ZOE_SPAN_FIELDS, rows,
                 ZOE_EMIT_IF_PAUSED);
    }
}
