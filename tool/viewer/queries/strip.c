/* The frames of the strip, and the search for slow ones. */
#include "tool/viewer/queries/view_model.h"

static constexpr int64_t MAX_FRAME_NUMBER = (int64_t)1 << 60;
static constexpr size_t MAX_LISTED_FRAMES = 20000;

static const zoe_frame_series *find_requested_series(const zoe_view_model *model,
                                                     zoe_request *request) {
    zoe_track track;
    const zoe_frame_series *series = zoe_request_get_track(request, model->capture, &track)
                                         ? zoe_overview_find_series(&model->overview, track)
                                         : nullptr;
    if (!series) {
        zoe_request_fail(request, "That track has no frames.");
    }
    return series;
}

static void write_frame(const zoe_view_model *model, zoe_json *json, const zoe_frame *frame) {
    zoe_json_begin_array(json, nullptr);
    zoe_json_write_uint(json, nullptr, frame->number);
    zoe_json_write_int(json, nullptr, frame->start_ns - model->capture->start_ns);
    zoe_json_write_int(json, nullptr, zoe_frame_get_time_ns(frame));
    zoe_json_write_int(json, nullptr, zoe_frame_get_cpu_ns(frame));
    zoe_json_write_int(json, nullptr, frame->gpu_busy_ns);
    zoe_json_write_uint(json, nullptr, frame->verdict);
    zoe_json_write_uint(json, nullptr, frame->flags);
    zoe_json_write_int(json, nullptr, zoe_frame_get_latency_ns(frame));
    zoe_json_write_int(json, nullptr, zoe_frame_get_gpu_extent_ns(frame));
    zoe_json_end_array(json);
}

/* The slowest frame so far in the current bin. */
typedef struct frame_bin {
    unsigned level;
    bool used;
    zoe_frame slowest;
} frame_bin;

static void add_to_bin(const zoe_view_model *model, zoe_json *json, frame_bin *self,
                       const zoe_frame *frame) {
    bool is_same_bin =
        self->used && self->slowest.number >> self->level == frame->number >> self->level;
    if (self->used && !is_same_bin) {
        write_frame(model, json, &self->slowest);
    }
    if (!is_same_bin || zoe_frame_get_rank_ns(frame) > zoe_frame_get_rank_ns(&self->slowest)) {
        self->slowest = *frame;
    }
    self->used = true;
}

bool zoe_query_frames(const zoe_view_model *model, zoe_request *request, zoe_json *json) {
    const zoe_frame_series *series = find_requested_series(model, request);
    frame_bin current = {(unsigned)zoe_request_get_number(request, "level", 0, ZOE_MAX_LEVEL, 0)};
    unsigned bits = current.level + ZOE_FRAME_BITS;
    uint64_t index =
        (uint64_t)zoe_request_get_number(request, "index", 0, MAX_FRAME_NUMBER >> bits, 0);
    if (!series) {
        return false;
    }
    zoe_json_write_bool(json, "final", !model->is_live || series->last.number >> bits > index);
    zoe_json_begin_array(json, "frames");
    if (current.level >= series->shift) {
        for (size_t i = 0; i < series->slowest.count; i++) {
            if (series->slowest.items[i].number >> bits == index) {
                add_to_bin(model, json, &current, &series->slowest.items[i]);
            }
        }
    } else {
        zoe_frame_iterator iterator = {model->capture, series->track.stream, series->track.id,
                                       index << bits, (index + 1) << bits};
        zoe_frame frame;
        while (zoe_frame_iterator_next(&iterator, &frame)) {
            add_to_bin(model, json, &current, &frame);
        }
        zoe_frame_iterator_free(&iterator);
    }
    if (current.used) {
        write_frame(model, json, &current.slowest);
    }
    zoe_json_end_array(json);
    return true;
}

/* Finds the first slow frame, or with `find_last` the last, in the group of `slowest` and numbered
 * in [first, end). */
static bool search_group(const zoe_view_model *model, const zoe_frame_series *series,
                         const zoe_frame *slowest, uint64_t first, uint64_t end, bool find_last,
                         zoe_frame *found) {
    int64_t slow_ns = zoe_series_get_slow_threshold_ns(series, model->budget_ns);
    uint64_t group = slowest->number >> series->shift;
    first = ZOE_MAX(first, group << series->shift);
    end = ZOE_MIN(end, (group + 1) << series->shift);
    if (first >= end || zoe_frame_get_rank_ns(slowest) <= slow_ns) {
        return false;
    }
    zoe_frame_iterator iterator = {model->capture, series->track.stream, series->track.id, first,
                                   end};
    zoe_frame frame;
    bool has_match = false;
    while ((find_last || !has_match) && zoe_frame_iterator_next(&iterator, &frame)) {
        if (zoe_frame_get_rank_ns(&frame) > slow_ns) {
            *found = frame;
            has_match = true;
        }
    }
    zoe_frame_iterator_free(&iterator);
    return has_match;
}

/* With neither "after" nor "before", it lists the slowest frame of each group, for an export. */
bool zoe_query_slow(const zoe_view_model *model, zoe_request *request, zoe_json *json) {
    const zoe_frame_series *series = find_requested_series(model, request);
    bool backwards = zoe_request_get_text(request, "before");
    bool list_all = !backwards && !zoe_request_get_text(request, "after");
    uint64_t first =
        (uint64_t)(zoe_request_get_number(request, "after", -1, MAX_FRAME_NUMBER, -1) + 1);
    uint64_t end =
        (uint64_t)zoe_request_get_number(request, "before", 0, MAX_FRAME_NUMBER, MAX_FRAME_NUMBER);
    if (!series) {
        return false;
    }
    int64_t slow_ns = zoe_series_get_slow_threshold_ns(series, model->budget_ns);
    size_t count = series->slowest.count;
    zoe_json_begin_array(json, "frames");
    for (size_t i = 0, listed_count = 0;
         i < count && listed_count < (list_all ? MAX_LISTED_FRAMES : 1); i++) {
        const zoe_frame *slowest = &series->slowest.items[backwards ? count - 1 - i : i];
        zoe_frame frame = *slowest;
        if (list_all ? zoe_frame_get_rank_ns(slowest) > slow_ns
                     : search_group(model, series, slowest, first, end, backwards, &frame)) {
            write_frame(model, json, &frame);
            listed_count++;
        }
    }
    zoe_json_end_array(json);
    return true;
}
