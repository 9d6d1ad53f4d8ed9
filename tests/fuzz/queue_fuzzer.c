/* Fuzzes the recovery of a crashed program's queue. Fragments H, T and D fill the header, the
 * thread slots and the definitions, and each B the next block. The input's chunks are those that
 * were delivered before the crash. */
#include <string.h>

#include "core/drain/recovery.h"
#include "core/encoder/encoder.h"
#include "core/file/writer.h"
#include "core/format/definitions.h"
#include "core/format/span_rows.h"
#include "core/os/file.h"
#include "core/os/memory.h"
#include "core/queue/queue.h"
#include "tests/fuzz/fuzz.h"

static constexpr uint64_t STREAM = 1;
static constexpr uint32_t MIN_QUEUE_MIB = 1;

static void put_record(zoe_block *block, uint64_t ticks, uint8_t type, uint8_t field_count,
                       uint32_t text_size) {
    zoe_record_header header = {type, field_count, .text_size = text_size};
    block->words[block->used] = ticks << ZOE_TAG_BITS;
    memcpy(&block->words[block->used + 1], &header, sizeof header);
    for (size_t i = 2; i < zoe_count_record_words(header); i++) {
        block->words[block->used + i] = 1;
    }
    block->used += (uint32_t)zoe_count_record_words(header);
}

static void put_block(zoe_buffer *seed, uint64_t ticks, uint32_t next, uint64_t first_word) {
    zoe_block block = {.next = next, .first_word = first_word};
    static const uint32_t tags[] = {2, 2, ZOE_TAG_END, 2 | ZOE_TAG_END};
    for (size_t i = 0; i < ZOE_COUNT_OF(tags); i++) {
        block.words[block.used++] = (ticks + i) << ZOE_TAG_BITS | tags[i];
    }
    put_record(&block, ticks + 5, ZOE_RECORD_MESSAGE, 1, 5);
    put_record(&block, ticks + 6, ZOE_RECORD_FRAME_MARK, 2, 0);
    put_record(&block, ticks + 7, ZOE_RECORD_SWITCH, ZOE_SWITCH_FIELDS, sizeof(zoe_fiber_zone));
    put_record(&block, ticks + 8, ZOE_RECORD_SKIP, 3, 0);
    put_record(&block, ticks + 9, ZOE_RECORD_SPANS, ZOE_SPAN_FIELDS, 2 * sizeof(zoe_span_row));
    size_t size = offsetof(zoe_block, words) + block.used * sizeof *block.words;
    fuzz_put_fragment(seed, 'B', (zoe_slice){(const uint8_t *)&block, size});
}

static void put_delivered_chunk(void *seed, const zoe_encoded_chunk *encoded) {
    fuzz_put_chunks(seed, encoded->chunk.bytes);
}

void fuzz_make_seeds(void) {
    for (uint32_t delivered = 0; delivered < 2; delivered++) {
        zoe_buffer seed = {0};
        zoe_queue_header header = {.uses_counter = delivered, .stream = STREAM, .lost = 3};
        zoe_slot slots[] = {{ZOE_SLOT_LIVE, {0}, 1, 101, 0, 1},
                            {ZOE_SLOT_EXITED, {0}, 2, 102, 0, 3}};
        zoe_interner_entry site = {
            .numbers = {ZOE_DEFINITION_SITE, 0, 0, ZOE_WAIT_GPU * delivered}};
        header.slots.high_water_mark = ZOE_COUNT_OF(slots);
        header.definitions_size = zoe_interner_get_entry_size(0);
        fuzz_put_fragment(&seed, 'H', (zoe_slice){(const uint8_t *)&header, sizeof header});
        fuzz_put_fragment(&seed, 'T', (zoe_slice){(const uint8_t *)slots, sizeof slots});
        fuzz_put_fragment(&seed, 'D', (zoe_slice){(const uint8_t *)&site, sizeof site});
        put_block(&seed, 100, 2, 0);
        put_block(&seed, 200, 0, 47);
        put_block(&seed, 100, 0, 0);
        if (delivered) {
            zoe_encoder *encoder = zoe_encoder_create(STREAM, 0, put_delivered_chunk, &seed);
            zoe_encoder_add_zone_event(encoder, zoe_encoder_get_thread(encoder, 1), 50, 2);
            zoe_encoder_end_pass(encoder, 60);
            zoe_encoder_destroy(encoder);
        }
        fuzz_add_seed(&seed);
    }
}

static void copy_clamped(void *destination, size_t capacity, zoe_slice bytes) {
    memcpy(destination, bytes.data, ZOE_MIN(capacity, bytes.size));
}

static void fill_queue(const zoe_queue *queue, zoe_slice input) {
    uint64_t layout = queue->header->layout;
    size_t blocks = 0;
    char tag;
    for (zoe_slice bytes; fuzz_read_fragment(&input, &tag, &bytes);) {
        if (tag == 'H') {
            copy_clamped(queue->header, sizeof *queue->header, bytes);
        } else if (tag == 'T') {
            copy_clamped(queue->slots + 1, ZOE_MAX_THREADS * sizeof *queue->slots, bytes);
        } else if (tag == 'D') {
            copy_clamped(queue->definitions, ZOE_DEFINITION_BYTES, bytes);
        } else if (tag == 'B' && blocks < queue->block_count) {
            copy_clamped(&queue->blocks[++blocks], sizeof *queue->blocks, bytes);
        }
    }
    queue->header->layout = layout;
}

static void write_chunk(void *writer, const zoe_chunk *chunk) {
    assert_true(zoe_writer_add(writer, chunk));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoe_queue queue;
    zoe_handle queue_file = zoe_queue_create(&queue, MIN_QUEUE_MIB, false);
    assert_true(zoe_is_valid_handle(queue_file) && zoe_os_commit(queue.header, 0, queue.size));
    fill_queue(&queue, (zoe_slice){data, size});
    zoe_recovery *recovery = zoe_recovery_create(queue_file, STREAM, &(zoe_process){0});
    assert_non_null(recovery);

    zoe_buffer delivered = {0};
    fuzz_encode_chunks((zoe_slice){data, size}, &delivered);
    zoe_chunk chunk;
    for (zoe_slice remaining = zoe_buffer_to_slice(&delivered);
         zoe_chunk_parse(remaining, &chunk) == ZOE_CHUNK_OK;
         remaining =
             (zoe_slice){remaining.data + chunk.bytes.size, remaining.size - chunk.bytes.size}) {
        zoe_recovery_track_chunk(recovery, &chunk);
    }
    zoe_handle out = fuzz_create_file(zoe_slice_from_text(nullptr, 0));
    zoe_writer *writer = zoe_writer_create(out);
    zoe_recovery_finish(recovery, write_chunk, writer);
    assert_true(zoe_writer_finish(writer));
    /* Delivered chunks can hold values that no encoder writes, and the recovery propagates them. */
    if (delivered.count == 0) {
        fuzz_assert_intact(out);
    }
    zoe_os_close(out);
    zoe_array_free(&delivered);
    zoe_recovery_destroy(recovery);
    zoe_queue_unmap(&queue);
    zoe_os_close(queue_file);
    return 0;
}
