/* A query's name and parameters. page/data/queries.ts lists all queries. */
#ifndef ZOE_TOOL_VIEWER_QUERIES_REQUEST_H
#define ZOE_TOOL_VIEWER_QUERIES_REQUEST_H

#include "tool/viewer/queries/track.h"

/* It owns no memory, so it can be copied. `parameters` has consecutive NUL-terminated keys and
 * values. */
typedef struct zoe_request {
    char name[16];
    char parameters[ZOE_MAX_NAME + 512];
    size_t size;
    char error[ZOE_CAPTURE_ERROR_SIZE]; /* the first error's message, or empty */
} zoe_request;

void zoe_request_init(zoe_request *request, const char *name);
void zoe_request_add(zoe_request *request, const char *key, const char *value);
void zoe_request_add_number(zoe_request *request, const char *key, int64_t value);
bool zoe_requests_are_equal(const zoe_request *a, const zoe_request *b);

/* Returns nullptr if `key` is absent. */
const char *zoe_request_get_text(const zoe_request *request, const char *key);
/* Returns `default_value` if `key` is absent. A value outside [min, max] also fails the request. */
int64_t zoe_request_get_number(zoe_request *request, const char *key, int64_t min, int64_t max,
                               int64_t default_value);
/* Converts a parameter in ns since the capture's start to the capture's clock. */
int64_t zoe_request_get_time(zoe_request *request, const char *key, const zoe_capture *capture,
                             int64_t default_value);
/* Reads the parameter "track". If the capture has no such track, it fails the request and returns
 * false. */
bool zoe_request_get_track(zoe_request *request, const zoe_capture *capture, zoe_track *track);
/* The same for the parameters "track" and "frame". */
bool zoe_request_get_frame(zoe_request *request, const zoe_capture *capture, zoe_track *track,
                           zoe_frame *frame);

/* Stores `message` unless the request has failed already. It always returns false. */
bool zoe_request_fail(zoe_request *request, const char *message);

#endif
