/* The viewed capture, and the queries that take milliseconds at any capture size. Threads may run
 * these queries concurrently while none modifies the model. */
#ifndef ZOE_TOOL_VIEWER_QUERIES_VIEW_MODEL_H
#define ZOE_TOOL_VIEWER_QUERIES_VIEW_MODEL_H

#include "tool/viewer/queries/overview.h"
#include "tool/viewer/queries/request.h"

#define ZOE_TILE_BITS 10 /* a tile of level L has 2^10 bins of 2^L ns */
#define ZOE_FRAME_BITS 9 /* a tile of the strip has 2^9 bins of 2^L frames */
#define ZOE_MAX_LEVEL 51
#define ZOE_MAX_NOTICES 4

typedef struct zoe_live_status {
    bool connected;
    bool dropped_oldest;
    uint64_t stream;                   /* the id of the last attached stream */
    char target[ZOE_METADATA_SIZE];    /* empty until a program is selected */
    char error[4 * ZOE_METADATA_SIZE]; /* the connection error, or empty */
} zoe_live_status;

typedef struct zoe_view_model {
    zoe_capture *capture;
    zoe_overview overview;
    uint64_t version; /* incremented on each change */
    const char *title;
    int64_t budget_ns;   /* the --budget option, or 0 */
    int64_t min_zone_ns; /* shorter zones and spans are not drawn */
    bool is_live;
    zoe_live_status live;
    char baseline[ZOE_METADATA_SIZE]; /* the name of the capture to compare with, or empty */
    uint32_t baseline_count;          /* how many times a baseline has been set */
    bool is_export;
    char notices[ZOE_MAX_NOTICES][512];
} zoe_view_model;

/* Each writes the members of one JSON object. False if it fails the request or memory runs out. */
bool zoe_query_capture(const zoe_view_model *model, zoe_request *request, zoe_json *json);
bool zoe_query_tile(const zoe_view_model *model, zoe_request *request, zoe_json *json);
bool zoe_query_frames(const zoe_view_model *model, zoe_request *request, zoe_json *json);
bool zoe_query_slow(const zoe_view_model *model, zoe_request *request, zoe_json *json);
bool zoe_query_find(const zoe_view_model *model, zoe_request *request, zoe_json *json);
bool zoe_query_texts(const zoe_view_model *model, zoe_request *request, zoe_json *json);
bool zoe_query_thumbnail(const zoe_view_model *model, zoe_request *request, zoe_json *json);
bool zoe_query_messages(const zoe_view_model *model, zoe_request *request, zoe_json *json);

#define ZOE_OUT_OF_MEMORY_MESSAGE "zoe ran out of memory."

#endif
