/* The chunks that a stream offers its readers: PROCESS, DEFINITIONS, the recent EVENTS and finally
 * END. Each reader has its own cursor. Only the drain thread may use it. */
#ifndef ZOE_CORE_SERVER_CHUNK_HISTORY_H
#define ZOE_CORE_SERVER_CHUNK_HISTORY_H

#include "core/encoder/encoder.h"
#include "core/format/control.h"
#include "core/format/definitions.h"
#include "core/queue/queue.h"

typedef struct zoe_retained_chunk {
    uint8_t *bytes;
    size_t size;
    uint64_t sequence;
    int64_t end_ns;
} zoe_retained_chunk;

typedef struct zoe_chunk_history {
    uint64_t stream;
    zoe_process process;
    const zoe_queue *queue;
    zoe_codec codec;
    ZOE_ARRAY(zoe_retained_chunk) chunks; /* from `oldest` on */
    size_t oldest;
    size_t retained_bytes;
    size_t max_bytes;
    uint64_t delivered;      /* chunks from this sequence on may exceed `max_bytes` */
    zoe_stream_end progress; /* the current contents of END */
    bool has_evicted;
    bool has_ended;
} zoe_chunk_history;

typedef struct zoe_history_cursor {
    bool from_start; /* the reader expects every event from the first */
    bool has_process;
    zoe_definition_cursor definitions;
    uint64_t sequence; /* of the next EVENTS */
    bool has_end;
} zoe_history_cursor;

/* Stores a copy of the chunk, and evicts the oldest chunks to stay within `max_bytes`. */
void zoe_chunk_history_add(zoe_chunk_history *history, const zoe_encoded_chunk *encoded);
void zoe_chunk_history_free(zoe_chunk_history *history);

/* The oldest retained chunk with at least this `sequence` and `end_ns` >= `time_ns`, or nullptr. */
const zoe_retained_chunk *zoe_chunk_history_find(const zoe_chunk_history *history,
                                                 uint64_t sequence, int64_t time_ns);
/* The sequence number of the oldest retained chunk with `end_ns` >= `time_ns`. */
uint64_t zoe_chunk_history_find_sequence(const zoe_chunk_history *history, int64_t time_ns);

/* Appends the next chunk at `cursor` to `out`. False if there is none yet. If that chunk was
 * evicted, the cursor skips to the newest. */
bool zoe_chunk_history_read_next(zoe_chunk_history *history, zoe_history_cursor *cursor,
                                 zoe_buffer *out);
/* Appends an END for a reader that detaches while the stream continues. */
bool zoe_chunk_history_write_detach(zoe_chunk_history *history, zoe_buffer *out);

#endif
