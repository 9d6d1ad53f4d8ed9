/* The frames of one imported process. They are collected first, since a trace has them in any order
 * and a capture numbers them by time. Zero-initialize the list. */
#ifndef ZOE_TOOL_FORMATS_COMMON_FRAMES_H
#define ZOE_TOOL_FORMATS_COMMON_FRAMES_H

#include "tool/formats/common/import.h"

#define ZOE_NO_FRAME_START INT64_MIN

typedef struct zoe_import_frame {
    int64_t start_ns; /* or ZOE_NO_FRAME_START: the previous frame's end */
    int64_t end_ns;
    uint64_t number; /* raised as needed, so that numbers grow with time */
    uint32_t thread;
} zoe_import_frame;

typedef ZOE_ARRAY(zoe_import_frame) zoe_import_frames;

void zoe_import_add_frame(zoe_import *import, zoe_import_frames *frames, zoe_import_frame frame);
/* Adds a frame that ends at `end_ns`, if `name` matches --frame-zone. */
void zoe_import_add_frame_marker(zoe_import *import, zoe_import_frames *frames, const char *name,
                                 uint32_t thread, int64_t end_ns);

/* Numbers the frames and adds their marks to the stream. */
void zoe_import_mark_frames(zoe_import_frames *frames, zoe_builder_stream *stream);

/* The number of the frame at `time_ns`, or an unused number if there is none. Call it after
 * zoe_import_mark_frames. */
uint64_t zoe_import_find_frame(const zoe_import_frames *frames, int64_t time_ns);

#endif
