#include "core/drain/recovery.h"

#include "core/base/allocator.h"
#include "core/drain/queue_reader.h"

struct zoe_recovery {
    zoe_queue queue;
    zoe_queue_reader queue_reader;
    uint64_t stream;
    zoe_events events;
    uint32_t last_definitions; /* the first id of the last such chunk to arrive */
    zoe_chunk_sink *sink;
    void *context;
};

static void forward_chunk(void *context, const zoe_encoded_chunk *encoded) {
    zoe_recovery *recovery = context;
    recovery->sink(recovery->context, &encoded->chunk);
}

zoe_recovery *zoe_recovery_create(zoe_handle queue, uint64_t stream, const zoe_process *process) {
    zoe_recovery *recovery = zoe_allocate_zeroed(1, sizeof *recovery);
    if (!recovery || !zoe_queue_map(&recovery->queue, queue) ||
        !zoe_queue_reader_init(&recovery->queue_reader, &recovery->queue, false)) {
        zoe_recovery_destroy(recovery);
        return nullptr;
    }
    recovery->stream = stream;
    zoe_queue_reader_start(&recovery->queue_reader, stream, (zoe_clock_pair){0, process->start_ns},
                           (zoe_chunk_consumer){forward_chunk, .context = recovery});
    return recovery;
}

void zoe_recovery_destroy(zoe_recovery *recovery) {
    if (recovery) {
        zoe_queue_reader_free(&recovery->queue_reader);
        zoe_queue_unmap(&recovery->queue);
        zoe_events_free(&recovery->events);
        zoe_deallocate(recovery);
    }
}

void zoe_recovery_track_chunk(zoe_recovery *recovery, const zoe_chunk *chunk) {
    if (chunk->header.type == ZOE_CHUNK_DEFINITIONS) {
        recovery->last_definitions = (uint32_t)chunk->header.sequence;
    } else if (chunk->header.type == ZOE_CHUNK_EVENTS &&
               zoe_events_open(&recovery->events, chunk)) {
        zoe_encoder_restore_from_chunk(recovery->queue_reader.encoder, chunk->header.sequence,
                                       &recovery->events.directory,
                                       chunk->header.sequence <= recovery->queue.header->chunks);
    }
}

static void forward_definitions(zoe_recovery *recovery) {
    zoe_slice arena = zoe_queue_get_definitions(&recovery->queue);
    zoe_definition_cursor cursor = {0};
    zoe_interner_key key;
    while (cursor.count + 1 < recovery->last_definitions &&
           zoe_definition_read_next(arena, &cursor, &key)) {
    }
    zoe_buffer bytes = {0};
    zoe_chunk chunk;
    while (
        zoe_definitions_write(&recovery->events.codec, &bytes, recovery->stream, arena, &cursor) &&
        zoe_chunk_parse(zoe_buffer_to_slice(&bytes), &chunk) == ZOE_CHUNK_OK) {
        recovery->sink(recovery->context, &chunk);
        zoe_buffer_clear(&bytes);
    }
    zoe_array_free(&bytes);
}

bool zoe_recovery_is_disconnected(const zoe_recovery *recovery) {
    return atomic_load(&recovery->queue.header->disconnected_stream) == recovery->stream;
}

zoe_stream_end zoe_recovery_finish(zoe_recovery *recovery, zoe_chunk_sink *sink, void *context) {
    const zoe_queue_header *header = recovery->queue.header;
    zoe_queue_reader *queue_reader = &recovery->queue_reader;
    recovery->sink = sink;
    recovery->context = context;
    /* If the program has begun another stream, what is in the queue belongs to that one. */
    if (header->stream == recovery->stream) {
        forward_definitions(recovery);
        zoe_queue_reader_read_definitions(queue_reader);
        zoe_stream_end received = zoe_encoder_get_progress(queue_reader->encoder);
        if (received.chunks == 0 && header->chunks > 0) {
            /* An empty first chunk makes readers count the missing chunks as lost. */
            zoe_encoder_end_pass(queue_reader->encoder, received.time_ns);
        }
        zoe_encoder_skip_to_chunk(queue_reader->encoder, header->chunks,
                                  header->events & INT64_MAX);
        zoe_calibration_start(&queue_reader->calibration, header->uses_counter,
                              header->pass_clocks[header->latest_pass_clock % 2]);
        /* The program may have died between sending a batch and updating the header. */
        bool is_ahead =
            received.chunks > header->chunks && received.chunks == header->chunks_sending;
        queue_reader->lost_counted = is_ahead ? header->lost_sending : header->lost_delivered;
        zoe_queue_reader_run_pass(queue_reader, true);
    }
    return zoe_encoder_get_progress(queue_reader->encoder);
}
