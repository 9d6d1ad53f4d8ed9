/* The tracks of the timeline. The page identifies one by a name such as "t0.3". */
#ifndef ZOE_TOOL_VIEWER_QUERIES_TRACK_H
#define ZOE_TOOL_VIEWER_QUERIES_TRACK_H

#include "tool/capture/capture.h"
#include "tool/text/json.h"

/* Zones nested deeper than this are not drawn. */
#define ZOE_MAX_TRACK_DEPTH 512

typedef enum zoe_track_kind {
    ZOE_TRACK_FRAMES,
    ZOE_TRACK_THREAD,
    ZOE_TRACK_GPU,
    ZOE_TRACK_PLOT,
    ZOE_TRACK_MESSAGES,
} zoe_track_kind;

typedef struct zoe_track {
    uint32_t kind;
    uint32_t stream;
    uint32_t id; /* a frame set, a thread, a TRACK or PLOT definition, or 0 */
} zoe_track;

typedef struct zoe_track_name {
    char text[32];
} zoe_track_name;

zoe_track_name zoe_format_track_name(zoe_track track);
/* False unless `text` names a track in one of the capture's streams. */
bool zoe_parse_track(const zoe_capture *capture, const char *text, zoe_track *track);

static inline void zoe_json_write_track(zoe_json *json, const char *key, zoe_track track) {
    zoe_json_write_string(json, key, zoe_format_track_name(track).text);
}

/* A map key for one depth of a track. */
static inline uint64_t zoe_make_track_key(zoe_track track, uint32_t depth) {
    return (uint64_t)track.kind << 61 | (uint64_t)(track.stream & 0xfffff) << 41 |
           (uint64_t)depth << 32 | track.id;
}

#endif
