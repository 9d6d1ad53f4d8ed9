/* Classifies a frame as CPU-bound, GPU-bound or paced. */
#ifndef ZOE_CORE_FRAMES_VERDICT_H
#define ZOE_CORE_FRAMES_VERDICT_H

#include <stddef.h>

#include "core/frames/frame.h"

#define ZOE_RECENT_FRAMES 4

/* The recent frames of one frame loop. A zeroed history is empty. */
typedef struct zoe_pacing_history {
    zoe_frame recent[ZOE_RECENT_FRAMES]; /* indexed by number % ZOE_RECENT_FRAMES */
    int64_t interval_ns;                 /* the latest steady paced frame time, or 0 */
} zoe_pacing_history;

/* Also adds `frame` to `pacing`, which may be nullptr to classify it without history. */
zoe_bound zoe_classify_frame(const zoe_frame *frame, zoe_pacing_history *pacing);

#endif
