#include "tool/viewer/queries/query_executor.h"

#include <string.h>

#include "core/os/text.h"
#include "tool/analysis/stacks/flame.h"
#include "tool/report/json/json.h"
#include "tool/viewer/queries/view_model.h"

static constexpr size_t MAX_ROWS = 5000;
static constexpr int FLAME_RESOLUTION = 10000;

static void clear_full_profile(zoe_query_executor *executor) {
    zoe_profile_free(&executor->full_profile);
    executor->full_profile = (zoe_profile){0};
    executor->full_profile_size = 0;
}

void zoe_query_executor_clear_cache(zoe_query_executor *executor) {
    clear_full_profile(executor);
    zoe_baseline_destroy(executor->frame_baseline);
    executor->frame_baseline = nullptr;
}

static bool select_all(const zoe_query_executor *executor, const zoe_capture *capture,
                       zoe_request *request, zoe_scope *scope) {
    char error[ZOE_CAPTURE_ERROR_SIZE] = "Nothing has been recorded yet.";
    if (capture->streams.count == 0 ||
        !zoe_resolve_selection(capture, &(zoe_selection){0}, scope, error)) {
        return zoe_request_fail(request, error);
    }
    scope->progress = executor->progress;
    return true;
}

bool zoe_query_executor_get_scope(const zoe_query_executor *executor, zoe_request *request,
                                  zoe_scope *scope) {
    return select_all(executor, executor->capture, request, scope);
}

/* Selects the whole capture, with the frame set of `track`. */
static bool select_frames(const zoe_query_executor *executor, zoe_request *request, zoe_track track,
                          zoe_scope *scope) {
    const zoe_capture *capture = executor->capture;
    const zoe_capture_set *set =
        zoe_capture_find_set(&capture->streams.items[track.stream], track.id);
    zoe_frame last;
    if (track.kind != ZOE_TRACK_FRAMES || !set ||
        !zoe_capture_find_frame(capture, track.stream, track.id, set->last_number, &last)) {
        return zoe_request_fail(request, "That track has no frames.");
    }
    if (!zoe_query_executor_get_scope(executor, request, scope)) {
        return false;
    }
    scope->stream = track.stream;
    scope->set = track.id;
    scope->frame_thread = last.thread;
    return true;
}

static bool select_frame(const zoe_query_executor *executor, zoe_request *request, zoe_track *track,
                         zoe_scope *scope, zoe_frame *frame) {
    return zoe_request_get_frame(request, executor->capture, track, frame) &&
           select_frames(executor, request, *track, scope);
}

bool zoe_query_executor_get_frames(zoe_query_executor *executor, zoe_request *request,
                                   zoe_track track, zoe_scope *scope, zoe_frame_summary *stats) {
    int64_t budget_ns = executor->budget_ns ? executor->budget_ns : ZOE_DEFAULT_BUDGET_NS;
    return select_frames(executor, request, track, scope) &&
           zoe_analyze_frames(scope, budget_ns, stats);
}

bool zoe_query_summary(zoe_query_executor *executor, zoe_request *request, zoe_json *json) {
    zoe_track track;
    zoe_scope scope;
    zoe_frame_summary stats;
    if (!zoe_request_get_track(request, executor->capture, &track) ||
        !zoe_query_executor_get_frames(executor, request, track, &scope, &stats)) {
        return false;
    }
    zoe_json_write_frame_stats(json, "frames", &scope, &stats);
    return true;
}

/* In a growing capture, the baseline is recomputed each time the frame count has grown by a
 * quarter. */
static bool update_frame_baseline(zoe_query_executor *executor, zoe_request *request,
                                  zoe_track track) {
    uint64_t count =
        zoe_capture_find_set(&executor->capture->streams.items[track.stream], track.id)->count;
    if (executor->frame_baseline && executor->frame_baseline_key == zoe_make_track_key(track, 0) &&
        count <= executor->frame_baseline_count + executor->frame_baseline_count / 4) {
        return true;
    }
    zoe_scope scope;
    zoe_frame_summary stats;
    if (!zoe_query_executor_get_frames(executor, request, track, &scope, &stats)) {
        return false;
    }
    zoe_baseline_destroy(executor->frame_baseline);
    executor->frame_baseline = zoe_baseline_create(&scope, &stats);
    executor->frame_baseline_key = zoe_make_track_key(track, 0);
    executor->frame_baseline_count = count;
    return executor->frame_baseline;
}

bool zoe_query_explanation(zoe_query_executor *executor, zoe_request *request, zoe_json *json) {
    zoe_track track;
    zoe_scope scope;
    zoe_frame frame;
    if (!select_frame(executor, request, &track, &scope, &frame) ||
        !update_frame_baseline(executor, request, track)) {
        return false;
    }
    zoe_explanation explanation = {0};
    bool explained = zoe_explain_frame(&scope, executor->frame_baseline, &frame, &explanation);
    if (explained) {
        zoe_json_write_explanation(json, "explanation", &scope, &explanation);
    }
    zoe_explanation_free(&explanation);
    return explained;
}

const zoe_profile *zoe_query_executor_get_full_profile(zoe_query_executor *executor,
                                                       zoe_request *request) {
    zoe_scope scope;
    if (!zoe_query_executor_get_scope(executor, request, &scope)) {
        return nullptr;
    }
    if (executor->full_profile_size != executor->capture->file_size) {
        clear_full_profile(executor);
        if (!zoe_analyze_zones(&scope, ZOE_PROFILE_FULL, &executor->full_profile)) {
            zoe_request_fail(request, ZOE_OUT_OF_MEMORY_MESSAGE);
            return nullptr;
        }
        executor->full_profile_size = executor->capture->file_size;
    }
    return &executor->full_profile;
}

static uint64_t count_frames(const zoe_scope *scope) {
    zoe_frame_iterator iterator = zoe_scope_iterate_frames(scope);
    uint64_t count = 0;
    for (zoe_frame frame; zoe_scope_next_frame(scope, &iterator, &frame);) {
        count++;
    }
    zoe_frame_iterator_free(&iterator);
    return count;
}

/* With the parameter "text", it writes only the rows whose names contain it, and no tree. */
static void write_profile(zoe_json *json, const zoe_request *request, const zoe_scope *scope,
                          const zoe_profile *profile) {
    const char *filter = zoe_request_get_text(request, "text");
    uint64_t frames = count_frames(scope);
    size_t name_count = 0;
    zoe_json_begin_array(json, "zones");
    for (size_t i = 0; i < profile->rows.count; i++) {
        const zoe_zone_row *row = &profile->rows.items[i];
        if ((!filter || zoe_os_contains_ignoring_case(row->name, filter)) &&
            name_count++ < MAX_ROWS) {
            zoe_json_write_zone(json, nullptr, scope, row, frames);
        }
    }
    zoe_json_end_array(json);
    zoe_json_write_uint(json, "names", name_count);
    if (!filter) {
        zoe_json_write_tree(json, "tree", scope, profile, 0);
    }
    /* Corruption inside a chunk is detected only when the chunk is decoded. */
    zoe_json_write_uint(json, "damaged_chunks",
                        zoe_capture_get_integrity(scope->capture).damaged_chunks);
}

bool zoe_query_profile(zoe_query_executor *executor, zoe_request *request, zoe_json *json) {
    const zoe_profile *profile = zoe_query_executor_get_full_profile(executor, request);
    zoe_scope scope;
    if (!profile || !zoe_query_executor_get_scope(executor, request, &scope)) {
        return false;
    }
    write_profile(json, request, &scope, profile);
    return true;
}

/* The scope's patterns for one track. */
typedef struct track_patterns {
    char process[16];
    char thread[16];
} track_patterns;

static bool narrow_to_track(zoe_request *request, zoe_scope *scope, track_patterns *patterns) {
    zoe_track track;
    if (!zoe_request_get_track(request, scope->capture, &track)) {
        return false;
    }
    const zoe_capture_stream *stream = zoe_scope_get_stream(scope, track.stream);
    const zoe_capture_thread *thread = zoe_capture_find_thread(stream, track.id);
    snprintf(patterns->process, sizeof patterns->process, "%u", stream->process.pid);
    snprintf(patterns->thread, sizeof patterns->thread, "%u", thread ? thread->os_thread : 0);
    scope->process = patterns->process;
    scope->thread = track.kind == ZOE_TRACK_GPU
                        ? zoe_get_definition_text(stream, track.id, ZOE_DEFINITION_TRACK)
                        : patterns->thread;
    return true;
}

/* One frame of a track, or a range of time on one track or on all. */
static bool select_requested(const zoe_query_executor *executor, zoe_request *request,
                             zoe_scope *scope, track_patterns *patterns) {
    const zoe_capture *capture = executor->capture;
    zoe_scope full_scope;
    if (zoe_request_get_text(request, "frame")) {
        zoe_track track;
        zoe_frame frame;
        bool selected = select_frame(executor, request, &track, &full_scope, &frame);
        if (selected) {
            *scope = zoe_scope_from_frame(&full_scope, &frame);
        }
        return selected;
    }
    int64_t start_ns = zoe_request_get_time(request, "from", capture, -1);
    int64_t end_ns = zoe_request_get_time(request, "until", capture, ZOE_MAX_TIME_NS);
    if (!zoe_query_executor_get_scope(executor, request, &full_scope)) {
        return false;
    }
    *scope = zoe_scope_from_times(&full_scope, start_ns, ZOE_MAX(ZOE_MAX(start_ns, end_ns), 1));
    return !zoe_request_get_text(request, "track") || narrow_to_track(request, scope, patterns);
}

bool zoe_query_selection(zoe_query_executor *executor, zoe_request *request, zoe_json *json) {
    zoe_scope scope;
    track_patterns patterns;
    zoe_profile profile = {0};
    bool analyzed = select_requested(executor, request, &scope, &patterns) &&
                    zoe_analyze_zones(&scope, ZOE_PROFILE_FULL, &profile);
    if (analyzed) {
        write_profile(json, request, &scope, &profile);
    }
    zoe_profile_free(&profile);
    return analyzed;
}

/* Parents precede their children. Nodes below 1 / FLAME_RESOLUTION of the total time are
 * omitted. */
static void write_flame(zoe_json *json, const zoe_flame *flame) {
    static const char *const kinds[] = {"root", "process", "thread", "zone", "function"};
    zoe_json_write_uint(json, "samples", flame->samples);
    zoe_json_begin_array(json, "nodes");
    for (uint32_t id = 1; id < flame->nodes.count; id++) {
        const zoe_flame_node *node = &flame->nodes.items[id];
        if (node->total_ns >= flame->nodes.items[0].total_ns / FLAME_RESOLUTION) {
            zoe_json_begin_object(json, nullptr);
            zoe_json_write_uint(json, "id", id);
            zoe_json_write_uint(json, "parent", node->parent);
            zoe_json_write_string(json, "kind", kinds[node->kind]);
            zoe_json_write_string(json, "name", node->name);
            zoe_json_write_string(json, "module", node->module);
            zoe_json_write_string(json, "file", node->file);
            zoe_json_write_uint(json, "line", node->line);
            zoe_json_write_int(json, "total_ns", node->total_ns);
            zoe_json_write_int(json, "self_ns", node->self_ns);
            zoe_json_end_object(json);
        }
    }
    zoe_json_end_array(json);
}

bool zoe_query_samples(zoe_query_executor *executor, zoe_request *request, zoe_json *json) {
    zoe_scope scope;
    track_patterns patterns;
    zoe_flame flame = {0};
    bool analyzed =
        select_requested(executor, request, &scope, &patterns) && zoe_analyze_flame(&scope, &flame);
    if (analyzed) {
        write_flame(json, &flame);
    }
    zoe_flame_free(&flame);
    return analyzed;
}

bool zoe_query_kind(zoe_query_executor *executor, zoe_request *request, zoe_json *json) {
    const char *name = zoe_request_get_text(request, "name");
    const char *kind = zoe_request_get_text(request, "kind");
    if (!name || !kind) {
        return zoe_request_fail(request, "The query needs 'kind' and 'name'.");
    }
    bool on_gpu = strcmp(kind, "gpu") == 0;
    const zoe_profile *profile = zoe_query_executor_get_full_profile(executor, request);
    zoe_scope scope;
    if (!profile || !zoe_query_executor_get_scope(executor, request, &scope)) {
        return false;
    }
    const zoe_zone_row *row = zoe_profile_find(profile, name, on_gpu ? ZOE_KIND_GPU : ZOE_KIND_CPU);
    if (!row || row->totals.count == 0) {
        return zoe_request_fail(request, "No zone of this name has finished.");
    }
    zoe_json_write_zone(json, "zone", &scope, row, 0);
    zoe_json_write_histogram(json, "histogram", &row->times);
    zoe_json_begin_object(json, "worst");
    zoe_json_write_track(json, "track",
                         (zoe_track){on_gpu ? ZOE_TRACK_GPU : ZOE_TRACK_THREAD, row->worst.stream,
                                     row->worst.track});
    zoe_json_write_int(json, "depth", -1);
    zoe_json_write_int(json, "start", row->worst.start_ns - executor->capture->start_ns);
    zoe_json_write_int(json, "duration", row->times.max);
    zoe_json_end_object(json);
    return true;
}

static void write_integrity(zoe_json *json, const char *key, const zoe_capture *capture) {
    char integrity[ZOE_CAPTURE_ERROR_SIZE];
    if (zoe_capture_describe_integrity(capture, integrity, sizeof integrity)) {
        zoe_json_write_string(json, key, integrity);
    }
}

bool zoe_query_comparison(zoe_query_executor *executor, zoe_request *request, zoe_json *json) {
    char error[ZOE_CAPTURE_ERROR_SIZE] = "Choose a capture to compare with.";
    zoe_capture *baseline =
        executor->baseline_path && *executor->baseline_path
            ? zoe_capture_open(executor->baseline_path, ZOE_CAPTURE_STATIC, error)
            : nullptr;
    if (!baseline) {
        return zoe_request_fail(request, error);
    }
    zoe_scope baseline_scope, capture_scope;
    zoe_comparison comparison = {0};
    bool compared = select_all(executor, baseline, request, &baseline_scope) &&
                    zoe_query_executor_get_scope(executor, request, &capture_scope) &&
                    zoe_compare_runs(&baseline_scope, 1, &capture_scope, 1, ZOE_DEFAULT_THRESHOLDS,
                                     &comparison) &&
                    (!comparison.rejection || zoe_request_fail(request, comparison.rejection));
    if (compared) {
        zoe_json_write_comparison(json, "comparison", &comparison);
        write_integrity(json, "baseline_fault", baseline);
        write_integrity(json, "capture_fault", executor->capture);
    }
    zoe_comparison_free(&comparison);
    zoe_capture_close(baseline);
    return compared;
}
