/* Runs the queries that use tool/analysis and may take seconds. One thread at a time may use an
 * executor. Set the first group of members, and zero the rest. */
#ifndef ZOE_TOOL_VIEWER_QUERIES_QUERY_EXECUTOR_H
#define ZOE_TOOL_VIEWER_QUERIES_QUERY_EXECUTOR_H

#include "tool/analysis/frames/explain.h"
#include "tool/viewer/queries/request.h"

typedef struct zoe_query_executor {
    const zoe_capture *capture;
    int64_t budget_ns;         /* the --budget option, or 0 */
    const char *baseline_path; /* the capture to compare with; nullptr or empty for none */
    zoe_progress progress;

    zoe_profile full_profile;
    uint64_t full_profile_size; /* the file's size when full_profile was computed, or 0 */
    zoe_baseline *frame_baseline;
    uint64_t frame_baseline_key;   /* zoe_make_track_key of its track */
    uint64_t frame_baseline_count; /* the track's frame count when it was computed */
} zoe_query_executor;

/* Frees the cached results. Call it before the capture closes. */
void zoe_query_executor_clear_cache(zoe_query_executor *executor);

/* The profile of the whole capture, valid until the next call. On failure it fails the request and
 * returns nullptr. */
const zoe_profile *zoe_query_executor_get_full_profile(zoe_query_executor *executor,
                                                       zoe_request *request);
/* These two are false if they fail the request or memory runs out. */
bool zoe_query_executor_get_scope(const zoe_query_executor *executor, zoe_request *request,
                                  zoe_scope *scope);
bool zoe_query_executor_get_frames(zoe_query_executor *executor, zoe_request *request,
                                   zoe_track track, zoe_scope *scope, zoe_frame_summary *stats);

/* Each writes the members of one JSON object. False if it fails the request or memory runs out. */
bool zoe_query_summary(zoe_query_executor *executor, zoe_request *request, zoe_json *json);
bool zoe_query_explanation(zoe_query_executor *executor, zoe_request *request, zoe_json *json);
bool zoe_query_profile(zoe_query_executor *executor, zoe_request *request, zoe_json *json);
bool zoe_query_selection(zoe_query_executor *executor, zoe_request *request, zoe_json *json);
bool zoe_query_samples(zoe_query_executor *executor, zoe_request *request, zoe_json *json);
bool zoe_query_links(zoe_query_executor *executor, zoe_request *request, zoe_json *json);
bool zoe_query_kind(zoe_query_executor *executor, zoe_request *request, zoe_json *json);
bool zoe_query_comparison(zoe_query_executor *executor, zoe_request *request, zoe_json *json);

#endif
