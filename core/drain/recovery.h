/* Finishes the stream of a program that died, by running the drain over its queue.
 * One thread at a time may use it. Nothing in the queue is trusted. */
#ifndef ZOE_DRAIN_RECOVERY_H
#define ZOE_DRAIN_RECOVERY_H

#include "core/format/control.h"
#include "core/os/handle.h"

typedef struct zoe_recovery zoe_recovery;

typedef void zoe_chunk_sink(void *context, const zoe_chunk *chunk);

/* `queue` is the handle that came with the stream's PROCESS; it stays the caller's, and may be
 * closed at once. nullptr if it is not a queue of this version, or memory ran out. */
zoe_recovery *zoe_recovery_create(zoe_handle queue, uint64_t stream, const zoe_process *process);
void zoe_recovery_destroy(zoe_recovery *recovery);

/* Pass it every received chunk, so that it can resume after the last one. */
void zoe_recovery_track_chunk(zoe_recovery *recovery, const zoe_chunk *chunk);
/* Whether the program lost its connection and kept running, so that there is nothing to recover. */
bool zoe_recovery_is_disconnected(const zoe_recovery *recovery);

/* Once the connection has closed with no END: gives `sink` the definitions and events that never
 * arrived. Returns the stream's end, for the caller to add a reason to and write. */
zoe_stream_end zoe_recovery_finish(zoe_recovery *recovery, zoe_chunk_sink *sink, void *context);

#endif
