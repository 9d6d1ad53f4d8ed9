/* Serializes frames, each as a delta from the previous one. docs/format-index.md has the layout. */
#ifndef ZOE_CORE_FRAMES_TABLE_H
#define ZOE_CORE_FRAMES_TABLE_H

#include "core/format/chunk.h"
#include "core/frames/frame.h"

/* `previous` starts zeroed. The set is not stored. */
void zoe_frame_write(zoe_buffer *out, const zoe_frame *previous, const zoe_frame *frame);
/* `frame` holds the previous frame, and receives the next. A value out of range sets
 * `source->failed`. */
void zoe_frame_read(zoe_cursor *source, zoe_frame *frame);

/* Stores `time_ns` as a signed delta from `*previous_ns`, and updates `*previous_ns`. */
static inline void zoe_put_time_delta(zoe_buffer *out, int64_t *previous_ns, int64_t time_ns) {
    zoe_put_signed(out, time_ns - *previous_ns);
    *previous_ns = time_ns;
}

static inline int64_t zoe_get_time_delta(zoe_cursor *cursor, int64_t *previous_ns) {
    return *previous_ns = zoe_get_time_from(cursor, *previous_ns);
}

#endif
