/* Runs a zoe_query_executor on a background thread, and caches the latest responses. It opens the
 * capture separately, so a long analysis never blocks the timeline or a live program. */
#ifndef ZOE_TOOL_VIEWER_SERVER_WORKER_H
#define ZOE_TOOL_VIEWER_SERVER_WORKER_H

#include "tool/viewer/queries/request.h"

constexpr size_t ZOE_QUERY_PATH_SIZE = 4096;

/* The files that a query reads. It owns no memory, so it can be copied. */
typedef struct zoe_query_input {
    char path[ZOE_QUERY_PATH_SIZE];
    char baseline[ZOE_QUERY_PATH_SIZE]; /* empty for none */
    bool growing;
    int64_t budget_ns;
    uint64_t generation; /* changes when either path names another file */
    uint64_t size;       /* of the capture, so far */
} zoe_query_input;

typedef struct zoe_worker zoe_worker;

/* Returns nullptr, and sets the last error, on failure. */
[[nodiscard]] zoe_worker *zoe_worker_start(void);
/* Cancels the running job and frees the worker. It accepts nullptr. */
void zoe_worker_stop(zoe_worker *worker);

/* Any thread may call it. Within 40 ms it replaces `out` with the response, an older response with
 * "stale": true, or {"pending": FRACTION_DONE}. Keep polling: a job that is not requested for 600
 * ms is cancelled when another is pending. */
void zoe_worker_request(zoe_worker *worker, const zoe_query_input *input,
                        const zoe_request *request, zoe_buffer *out);

#endif
