#include "core/server/chunk_history.h"

#include <string.h>

#include "core/base/allocator.h"

/* The approximate overhead of the array entry and the allocator for each chunk. */
constexpr size_t OVERHEAD_BYTES = 96;

static void evict_oldest_chunk(zoe_chunk_history *history) {
    zoe_retained_chunk *oldest = &history->chunks.items[history->oldest++];
    history->has_evicted = true;
    history->retained_bytes -= oldest->size + OVERHEAD_BYTES;
    zoe_deallocate(oldest->bytes);
    if (history->oldest * 2 >= history->chunks.count) {
        zoe_array_remove(&history->chunks, 0, history->oldest);
        history->oldest = 0;
    }
}

void zoe_chunk_history_add(zoe_chunk_history *history, const zoe_encoded_chunk *encoded) {
    const zoe_directory *directory = encoded->directory;
    zoe_slice bytes = encoded->chunk.bytes;
    history->progress.chunks = encoded->chunk.header.sequence + 1;
    history->progress.events = zoe_count_events_after(directory);
    history->progress.time_ns = directory->end_ns;

    while (history->retained_bytes && history->retained_bytes + bytes.size > history->max_bytes &&
           history->chunks.items[history->oldest].sequence < history->delivered) {
        evict_oldest_chunk(history);
    }
    zoe_retained_chunk retained = {zoe_allocate(bytes.size), bytes.size,
                                   encoded->chunk.header.sequence, directory->end_ns};
    if (!retained.bytes || !zoe_array_push(&history->chunks, retained)) {
        /* Readers detect the gap in the sequence numbers. */
        zoe_deallocate(retained.bytes);
        return;
    }
    memcpy(retained.bytes, bytes.data, bytes.size);
    history->retained_bytes += bytes.size + OVERHEAD_BYTES;
}

void zoe_chunk_history_free(zoe_chunk_history *history) {
    while (history->retained_bytes) {
        evict_oldest_chunk(history);
    }
    zoe_array_free(&history->chunks);
    zoe_codec_free(&history->codec);
}

const zoe_retained_chunk *zoe_chunk_history_find(const zoe_chunk_history *history,
                                                 uint64_t sequence, int64_t time_ns) {
    const zoe_retained_chunk *chunks = history->chunks.items;
    size_t index = history->oldest;
    ZOE_BISECT(index, history->chunks.count,
               chunks[index].sequence < sequence || chunks[index].end_ns < time_ns);
    return index < history->chunks.count ? &chunks[index] : nullptr;
}

uint64_t zoe_chunk_history_find_sequence(const zoe_chunk_history *history, int64_t time_ns) {
    const zoe_retained_chunk *retained = zoe_chunk_history_find(history, 0, time_ns);
    return retained ? retained->sequence : history->progress.chunks;
}

bool zoe_chunk_history_read_next(zoe_chunk_history *history, zoe_history_cursor *cursor,
                                 zoe_buffer *out) {
    if (!cursor->has_process) {
        cursor->has_process =
            zoe_process_write(&history->codec, out, history->stream, &history->process);
        return cursor->has_process;
    }
    if (cursor->has_end) {
        return false;
    }
    /* If they cannot be written now, the events that use them must wait too. */
    zoe_slice definitions = zoe_queue_get_definitions(history->queue);
    if (cursor->definitions.offset < definitions.size) {
        return zoe_definitions_write(&history->codec, out, history->stream, definitions,
                                     &cursor->definitions);
    }
    const zoe_retained_chunk *retained = zoe_chunk_history_find(history, cursor->sequence, 0);
    uint64_t next = retained ? retained->sequence : history->progress.chunks;
    if (cursor->from_start && cursor->sequence == 0 && next > 0) {
        cursor->sequence = zoe_events_write_initial_chunk(&history->codec, out, history->stream,
                                                          history->process.start_ns);
        return cursor->sequence;
    }
    if (retained) {
        if (retained->sequence > cursor->sequence &&
            retained == &history->chunks.items[history->oldest]) {
            retained = &history->chunks.items[history->chunks.count - 1];
        }
        zoe_put_bytes(out, (zoe_slice){retained->bytes, retained->size});
        cursor->sequence = out->failed ? cursor->sequence : retained->sequence + 1;
        return !out->failed;
    }
    cursor->has_end = history->has_ended &&
                      zoe_end_write(&history->codec, out, history->stream, &history->progress);
    return cursor->has_end;
}

bool zoe_chunk_history_write_detach(zoe_chunk_history *history, zoe_buffer *out) {
    zoe_stream_end end = history->progress;
    end.reason = history->has_ended ? ZOE_END_STOPPED : ZOE_END_DETACHED;
    return zoe_end_write(&history->codec, out, history->stream, &end);
}
