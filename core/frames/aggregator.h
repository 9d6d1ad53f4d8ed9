/* Derives frame metrics. They are a pure function of a stream's EVENTS chunks, so the program's
 * statistics and a capture's index agree. It reads directories and records, never zones.
 * One thread at a time may use an aggregator. Its memory is bounded.
 *
 * FRAME_MARK n ends frame n and begins n + 1. FRAME_BEGIN n and FRAME_END n do one of those.
 * core/frames/windows.h has the rule for marks that are presents of several windows. */
#ifndef ZOE_CORE_FRAMES_AGGREGATOR_H
#define ZOE_CORE_FRAMES_AGGREGATOR_H

#include "core/format/events.h"
#include "core/frames/frame.h"

/* How long after its end a frame waits for GPU spans before it is final, but incomplete. */
#define ZOE_FRAME_TIMEOUT_NS INT64_C(2000000000)
/* How long a frame with no submit waits for one, in a stream that uses a GPU. */
#define ZOE_FRAME_GRACE_NS INT64_C(250000000)

/* The record types that an aggregator needs: ZOE_RECORD_FRAME_MARK to ZOE_RECORD_GPU_LOSS. */
#define ZOE_AGGREGATED_RECORDS \
    (ZOE_RECORD_BIT(ZOE_RECORD_GPU_LOSS + 1) - ZOE_RECORD_BIT(ZOE_RECORD_FRAME_MARK))

typedef struct zoe_frame_aggregator zoe_frame_aggregator;

/* Receives each final frame, valid only during the call. A set's frames are ordered by number. */
typedef void zoe_frame_sink(void *context, const zoe_frame *frame);

/* Returns nullptr when memory runs out. */
[[nodiscard]] zoe_frame_aggregator *zoe_frame_aggregator_create(zoe_frame_sink *sink,
                                                                void *context);
void zoe_frame_aggregator_destroy(zoe_frame_aggregator *aggregator);

/* For each of the stream's chunks in order, add its records and then end the chunk. */
void zoe_frame_aggregator_add_record(zoe_frame_aggregator *aggregator,
                                     const zoe_directory *directory, const zoe_record *record);
void zoe_frame_aggregator_end_chunk(zoe_frame_aggregator *aggregator,
                                    const zoe_directory *directory);

/* Call it at the end of the stream. It finalizes every frame that has ended. */
void zoe_frame_aggregator_finish(zoe_frame_aggregator *aggregator);

/* Call these between chunks. Saving appends the state from which a new aggregator resumes. Loading
 * validates all input, and sets `cursor->failed` on invalid bytes. */
void zoe_frame_aggregator_save(const zoe_frame_aggregator *aggregator, zoe_buffer *out);
void zoe_frame_aggregator_load(zoe_frame_aggregator *aggregator, zoe_cursor *cursor);
/* The state of several windows is stored separately, and loaded after the main state. */
bool zoe_frame_aggregator_has_windows(const zoe_frame_aggregator *aggregator);
void zoe_frame_aggregator_save_windows(const zoe_frame_aggregator *aggregator, zoe_buffer *out);
void zoe_frame_aggregator_load_windows(zoe_frame_aggregator *aggregator, zoe_cursor *cursor);

#endif
