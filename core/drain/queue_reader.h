/* Passes events from the queue to the encoder. The drain thread runs it, and so does a recorder on
 * the queue of a program that died, so nothing in the queue is trusted. One thread at a time may
 * use it. */
#ifndef ZOE_CORE_DRAIN_QUEUE_READER_H
#define ZOE_CORE_DRAIN_QUEUE_READER_H

#include "core/drain/calibration.h"
#include "core/format/definitions.h"

typedef struct zoe_slot_reader {
    zoe_encoder_thread *encoder_thread; /* nullptr if unread, or after the thread exits */
    uint32_t block;
    bool has_consumed_blocks; /* it is listed in `consumed_slots` */
} zoe_slot_reader;

/* Receives the chunks. They are delivered in batches, since waking a reader costs as much as
 * encoding thousands of zones. A batch ends with its drain pass, or earlier. */
typedef struct zoe_chunk_consumer {
    zoe_encoded_chunk_sink *add_chunk;
    /* Sends the added chunks. It returns false if a stalled recorder lacks some; their blocks are
     * then retained until the queue is nearly full, so that the recorder finds them after a crash.
     * It is called only with `owns_queue`. */
    bool (*deliver)(void *context);
    void (*on_pass)(void *context); /* may add records as a pass begins; optional */
    void *context;
} zoe_chunk_consumer;

/* The stream's totals after the added chunks. They go to the queue's header after delivery. */
typedef struct zoe_chunk_batch {
    size_t weight; /* 0 while it is empty */
    uint64_t chunks, events, lost;
} zoe_chunk_batch;

typedef struct zoe_queue_reader {
    zoe_queue *queue;
    bool owns_queue; /* it frees blocks; a recorder only reads */
    zoe_encoder *encoder;
    zoe_calibration calibration;
    zoe_chunk_consumer consumer;
    zoe_chunk_batch batch;
    int64_t retained_since_ns; /* 0 unless blocks are retained for a stalled recorder */

    zoe_slot_reader *readers; /* by slot */
    uint32_t *consumed_slots; /* read from since the last batch was delivered */
    size_t consumed_count;
    zoe_definition_cursor definitions;
    uint64_t *record_words;  /* a copy of a record that spans blocks */
    uint32_t claimed_blocks; /* between the last two passes */
    uint64_t lost_counted;
    uint64_t previous_ticks; /* of the previous pass */
} zoe_queue_reader;

/* False when memory runs out. `*queue_reader` must not be moved afterwards. */
bool zoe_queue_reader_init(zoe_queue_reader *queue_reader, zoe_queue *queue, bool owns_queue);
void zoe_queue_reader_free(zoe_queue_reader *queue_reader);

/* Begins a stream. */
void zoe_queue_reader_start(zoe_queue_reader *queue_reader, uint64_t stream, zoe_clock_pair start,
                            zoe_chunk_consumer consumer);
/* Passes the queue's new definitions to the encoder. Each drain pass does so too. */
void zoe_queue_reader_read_definitions(zoe_queue_reader *queue_reader);
/* Encodes every event up to now. Returns whether it made a chunk, which `even_if_empty` forces. */
bool zoe_queue_reader_run_pass(zoe_queue_reader *queue_reader, bool even_if_empty);

#endif
