/* The frame sets of a stream in which several windows presented. Set 0 holds the first window's
 * frames, and GPU spans are numbered by the presents of all windows, so a window's frame finds its
 * spans by their submit time. The rules of capture.h hold. */
#ifndef ZOE_CAPTURE_FRAME_SETS_H
#define ZOE_CAPTURE_FRAME_SETS_H

#include "tool/capture/capture.h"

/* Sets `main_set` and `first_window_name` from the stream's definitions and sets. */
void zoe_stream_select_main_set(zoe_capture_stream *stream);
/* Whether the set holds the frames of one of several windows. */
bool zoe_is_window_set(const zoe_capture_stream *stream, uint32_t set);
/* "" for set 0, unless that is one of several windows. */
const char *zoe_get_frame_set_name(const zoe_capture_stream *stream, uint32_t set);

typedef struct zoe_frame_range {
    uint64_t number;
    int64_t start_ns;
    int64_t end_ns;
} zoe_frame_range;

/* Finds the frames of GPU spans, fastest if they are roughly in time order. Zero-initialize it; one
 * thread may use it, on one capture. */
typedef struct zoe_span_frame_finder {
    zoe_frame_iterator iterator;
    ZOE_ARRAY(zoe_frame_range) frames; /* the most recent from `iterator` */
    int64_t start_ns;                  /* no frame from this time on is missing from `frames` */
} zoe_span_frame_finder;

/* Replaces `*frame`, the ZOE_SPAN_FRAME of a span that was submitted at `submit_ns`, with the
 * number of its frame in the stream's main set. False if no frame of that set was open then. */
bool zoe_find_span_frame(zoe_span_frame_finder *finder, const zoe_capture *capture, uint32_t stream,
                         int64_t submit_ns, uint64_t *frame);
void zoe_span_frame_finder_free(zoe_span_frame_finder *finder);

#endif
