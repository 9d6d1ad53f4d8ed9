/* Dispatches queries, for both the server and the export. */
#ifndef ZOE_TOOL_VIEWER_QUERIES_QUERIES_H
#define ZOE_TOOL_VIEWER_QUERIES_QUERIES_H

#include "tool/viewer/queries/query_executor.h"
#include "tool/viewer/queries/view_model.h"

/* Exactly one of the two functions is set. */
typedef struct zoe_query {
    const char *name;
    bool (*from_view_model)(const zoe_view_model *model, zoe_request *request, zoe_json *json);
    bool (*from_executor)(zoe_query_executor *executor, zoe_request *request, zoe_json *json);
    bool scans_capture; /* its cost is proportional to the capture's size */
} zoe_query;

/* If no query has the request's name, it fails the request and returns nullptr. */
const zoe_query *zoe_find_query(zoe_request *request);

/* Replaces `out` with the response, a JSON object. The query uses either `model` or `executor`.
 * False if the request has failed, now or earlier; the object then has only an "error" member. */
bool zoe_execute_query(const zoe_view_model *model, zoe_query_executor *executor,
                       zoe_request *request, zoe_buffer *out);
void zoe_write_error_response(const char *message, zoe_buffer *out);

#endif
