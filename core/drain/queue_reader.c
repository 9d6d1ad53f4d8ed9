#include "core/drain/queue_reader.h"

#include <string.h>

#include "core/base/allocator.h"
#include "core/format/control.h"
#include "core/os/clock.h"

constexpr size_t MAX_RECORD_WORDS = 2 + ZOE_RECORD_FIELDS + ZOE_MAX_TEXT / 8;
constexpr uint64_t WORD_TICKS_MASK = UINT64_MAX >> ZOE_TAG_BITS;
/* About 20 s of ticks: how far an event may lie outside the time range of its drain pass. */
constexpr uint64_t MARGIN_TICKS = UINT64_C(1) << 36;
/* A batch ends at whichever limit it reaches first. A socket accepts BATCH_BYTES in one call. */
constexpr size_t BATCH_BYTES = (size_t)128 << 10;
constexpr size_t BATCH_CHUNKS = 8;
/* Far below the period after which an event word's timestamp wraps. */
constexpr int64_t MAX_RETENTION_NS = 1200 * ZOE_NS_PER_S;

static void release_consumed_blocks(zoe_queue_reader *queue_reader) {
    zoe_queue *queue = queue_reader->queue;
    for (size_t i = 0; i < queue_reader->consumed_count; i++) {
        uint32_t index = queue_reader->consumed_slots[i];
        zoe_slot_reader *reader = &queue_reader->readers[index];
        reader->has_consumed_blocks = false;
        if (reader->encoder_thread) {
            queue->slots[index].delivered = reader->encoder_thread->position;
        }
        zoe_queue_release_blocks(queue, &queue->slots[index], reader->block);
        if (!reader->encoder_thread) {
            zoe_queue_release_slot(queue, index);
        }
    }
    queue_reader->consumed_count = 0;
    atomic_fetch_add(&queue->header->progress, 1);
    zoe_queue_wake_waiters(queue);
}

static bool can_retain_blocks(const zoe_queue_reader *queue_reader, int64_t since_ns) {
    return !zoe_queue_is_nearly_full(queue_reader->queue) &&
           queue_reader->consumed_count < ZOE_MAX_THREADS / 2 &&
           queue_reader->calibration.timebase.ns - since_ns < MAX_RETENTION_NS;
}

/* Returns whether the batch's blocks may be reused. */
static bool deliver_batch(zoe_queue_reader *queue_reader) {
    zoe_queue_header *header = queue_reader->queue->header;
    int64_t since_ns = queue_reader->retained_since_ns;
    if (!since_ns) {
        header->chunks_sending = queue_reader->batch.chunks;
        header->lost_sending = queue_reader->batch.lost;
        since_ns = queue_reader->calibration.timebase.ns;
    }
    queue_reader->batch.weight = 0;
    if (!queue_reader->consumer.deliver(queue_reader->consumer.context) &&
        can_retain_blocks(queue_reader, since_ns)) {
        queue_reader->retained_since_ns = since_ns;
        return false;
    }
    queue_reader->retained_since_ns = 0;
    header->events = queue_reader->batch.events;
    header->chunks = queue_reader->batch.chunks;
    header->lost_delivered = queue_reader->batch.lost;
    return true;
}

static void add_chunk_to_batch(void *context, const zoe_encoded_chunk *encoded) {
    zoe_queue_reader *queue_reader = context;
    queue_reader->consumer.add_chunk(queue_reader->consumer.context, encoded);
    queue_reader->batch = (zoe_chunk_batch){
        queue_reader->batch.weight + ZOE_MAX(encoded->chunk.bytes.size, BATCH_BYTES / BATCH_CHUNKS),
        encoded->chunk.header.sequence + 1, zoe_count_events_after(encoded->directory),
        queue_reader->lost_counted};
    if (queue_reader->owns_queue &&
        (encoded->directory->ends_pass || queue_reader->batch.weight >= BATCH_BYTES) &&
        deliver_batch(queue_reader)) {
        release_consumed_blocks(queue_reader);
    }
}

bool zoe_queue_reader_init(zoe_queue_reader *queue_reader, zoe_queue *queue, bool owns_queue) {
    *queue_reader = (zoe_queue_reader){
        .queue = queue,
        .owns_queue = owns_queue,
        .encoder = zoe_encoder_create(0, 0, add_chunk_to_batch, queue_reader),
        .readers = zoe_allocate_zeroed(ZOE_MAX_THREADS + 1, sizeof *queue_reader->readers),
        .consumed_slots =
            zoe_allocate_zeroed(ZOE_MAX_THREADS, sizeof *queue_reader->consumed_slots),
        .record_words = zoe_allocate_zeroed(MAX_RECORD_WORDS, sizeof *queue_reader->record_words),
    };
    bool is_ready = queue_reader->encoder && queue_reader->readers &&
                    queue_reader->consumed_slots && queue_reader->record_words;
    if (!is_ready) {
        zoe_queue_reader_free(queue_reader);
    }
    return is_ready;
}

void zoe_queue_reader_free(zoe_queue_reader *queue_reader) {
    zoe_encoder_destroy(queue_reader->encoder);
    zoe_deallocate(queue_reader->readers);
    zoe_deallocate(queue_reader->consumed_slots);
    zoe_deallocate(queue_reader->record_words);
    *queue_reader = (zoe_queue_reader){0};
}

void zoe_queue_reader_start(zoe_queue_reader *queue_reader, uint64_t stream, zoe_clock_pair start,
                            zoe_chunk_consumer consumer) {
    zoe_queue_header *header = queue_reader->queue->header;
    queue_reader->consumer = consumer;
    queue_reader->retained_since_ns = 0;
    zoe_calibration_start(&queue_reader->calibration, header->uses_counter, start);
    zoe_encoder_restart(queue_reader->encoder, stream, start.ns);
    if (queue_reader->owns_queue) {
        header->stream = stream;
        header->chunks = header->events = 0;
        header->chunks_sending = 0;
        header->pass_clocks[header->latest_pass_clock] = start;
    }
}

void zoe_queue_reader_read_definitions(zoe_queue_reader *queue_reader) {
    zoe_interner_key key;
    while (zoe_definition_read_next(zoe_queue_get_definitions(queue_reader->queue),
                                    &queue_reader->definitions, &key)) {
        if (key.numbers[0] == ZOE_DEFINITION_SITE) {
            zoe_encoder_define_wait(queue_reader->encoder, queue_reader->definitions.count,
                                    key.numbers[3]);
        }
    }
}

/* Restores the high bits of the timestamp in `word`, which wraps after an hour or two. A program
 * can be stopped for longer, but its events then lie just after the previous pass or just before
 * this one. */
static uint64_t extend_ticks(const zoe_queue_reader *queue_reader, uint64_t word) {
    uint64_t earliest = queue_reader->previous_ticks - MARGIN_TICKS;
    uint64_t after = ((word >> ZOE_TAG_BITS) - earliest) & WORD_TICKS_MASK;
    if (after < 2 * MARGIN_TICKS) {
        return earliest + after;
    }
    uint64_t latest = queue_reader->calibration.timebase.ticks + MARGIN_TICKS;
    return latest - ((latest - (word >> ZOE_TAG_BITS)) & WORD_TICKS_MASK);
}

/* A snapshot of a block. Once `next` is set, `used` is final. */
typedef struct block_view {
    const zoe_block *block;
    uint32_t next;
    uint32_t used;
} block_view;

static bool read_block_view(const zoe_queue *queue, uint32_t index, block_view *view) {
    if (index == 0 || index > queue->block_count) {
        return false;
    }
    view->block = &queue->blocks[index];
    view->next = ZOE_DETAIL_LOAD(&view->block->next);
    view->used = ZOE_DETAIL_LOAD(&view->block->used);
    return view->used <= ZOE_BLOCK_WORDS;
}

/* Returns the record's `words` words as one contiguous array, or nullptr if the chain ends early.
 */
static const uint64_t *read_record_words(zoe_queue_reader *queue_reader, block_view view,
                                         size_t offset, size_t words) {
    if (words <= view.used - offset) {
        return view.block->words + offset;
    }
    for (size_t copied = 0;; offset = 0) {
        size_t part_count = ZOE_MIN(words - copied, view.used - offset);
        memcpy(queue_reader->record_words + copied, view.block->words + offset,
               part_count * sizeof(uint64_t));
        copied += part_count;
        if (copied == words) {
            return queue_reader->record_words;
        }
        if (!part_count || !read_block_view(queue_reader->queue, view.next, &view)) {
            return nullptr;
        }
    }
}

/* Returns the record's length in words, or 0 if it is malformed. */
static size_t encode_record(zoe_queue_reader *queue_reader, zoe_encoder_thread *encoder_thread,
                            block_view view, size_t offset, uint64_t ticks) {
    zoe_record_header header;
    if (offset + 2 > view.used) {
        return 0;
    }
    memcpy(&header, &view.block->words[offset + 1], sizeof header);
    size_t words = zoe_count_record_words(header);
    bool is_valid = header.field_count <= ZOE_RECORD_FIELDS && header.text_size <= ZOE_MAX_TEXT;
    const uint64_t *record =
        is_valid ? read_record_words(queue_reader, view, offset, words) : nullptr;
    if (!record) {
        return 0;
    }
    const uint64_t *fields = record + 2;
    zoe_slice text = {(const uint8_t *)(fields + header.field_count), header.text_size};
    if (header.type == ZOE_RECORD_SWITCH && header.field_count == ZOE_SWITCH_FIELDS) {
        zoe_encoder_add_fiber_switch(queue_reader->encoder, encoder_thread, ticks, fields, text);
    } else if (header.type == ZOE_RECORD_SPANS && header.field_count == ZOE_SPAN_FIELDS) {
        zoe_encoder_add_spans(queue_reader->encoder, encoder_thread, ticks, fields, text);
    } else if (zoe_is_zone_detail(header.type)) {
        zoe_encoder_add_untimed_record(queue_reader->encoder, encoder_thread, header.type, fields,
                                       header.field_count, text);
    } else if (header.type != ZOE_RECORD_SKIP) {
        zoe_encoder_add_record(queue_reader->encoder, encoder_thread, ticks, header.type, fields,
                               header.field_count, text);
    } else if (header.field_count == 3) {
        zoe_encoder_ensure_run(queue_reader->encoder, encoder_thread);
        zoe_encoder_add_unrecorded_zones(queue_reader->encoder, encoder_thread, (uint32_t)fields[0],
                                         (uint32_t)fields[1], fields[2]);
        zoe_encoder_ensure_run(queue_reader->encoder, encoder_thread);
    }
    return words;
}

static void mark_consumed(zoe_queue_reader *queue_reader, zoe_slot_reader *reader) {
    if (!reader->has_consumed_blocks) {
        reader->has_consumed_blocks = true;
        queue_reader->consumed_slots[queue_reader->consumed_count++] =
            (uint32_t)(reader - queue_reader->readers);
    }
}

/* False if it stopped at an event that is later than this pass's start. */
static bool encode_block(zoe_queue_reader *queue_reader, zoe_slot_reader *reader, block_view view) {
    zoe_encoder_thread *encoder_thread = reader->encoder_thread;
    uint64_t end_ticks = queue_reader->calibration.timebase.ticks;
    uint64_t first_word = view.block->first_word;
    while (encoder_thread->position - first_word < view.used) {
        size_t offset = encoder_thread->position - first_word;
        const uint64_t *words = view.block->words + offset;
        uint32_t tag = *words & ZOE_TAG_MASK;
        if (!tag || !zoe_encoder_add_queue_words(queue_reader->encoder, encoder_thread, words,
                                                 view.used - offset, end_ticks)) {
            uint64_t ticks = *words ? extend_ticks(queue_reader, *words) : end_ticks;
            size_t word_count = 1;
            if ((int64_t)(ticks - end_ticks) > 0) {
                return false;
            }
            if (tag) {
                zoe_encoder_add_zone_event(queue_reader->encoder, encoder_thread, ticks, tag);
            } else {
                word_count = encode_record(queue_reader, encoder_thread, view, offset, ticks);
            }
            if (!word_count) {
                zoe_encoder_add_lost_events(queue_reader->encoder, view.used - offset);
                word_count = view.used - offset;
            }
            encoder_thread->position += word_count;
        }
        mark_consumed(queue_reader, reader);
    }
    return true;
}

/* Whether the thread's chain was read to its end. */
static bool encode_chain(zoe_queue_reader *queue_reader, zoe_slot_reader *reader) {
    block_view view;
    for (uint32_t remaining = queue_reader->queue->block_count;
         remaining && read_block_view(queue_reader->queue, reader->block, &view); remaining--) {
        /* An event's site is defined before the event is published. */
        zoe_queue_reader_read_definitions(queue_reader);
        if (!encode_block(queue_reader, reader, view)) {
            return false;
        }
        if (!view.next) {
            return true;
        }
        reader->block = view.next;
        mark_consumed(queue_reader, reader);
    }
    return false;
}

/* Without memory for a thread's encoder state, counts its words as lost events and frees its
 * blocks, so that it does not wait. */
static void discard_chain(zoe_queue_reader *queue_reader, zoe_slot *slot) {
    uint32_t block = slot->first_block;
    for (block_view view; read_block_view(queue_reader->queue, block, &view); block = view.next) {
        uint64_t end = view.block->first_word + view.used;
        zoe_encoder_add_lost_events(queue_reader->encoder, end - ZOE_MIN(slot->delivered, end));
        slot->delivered = ZOE_MAX(slot->delivered, end);
        if (!view.next) {
            zoe_queue_release_blocks(queue_reader->queue, slot, block);
        }
    }
}

static void drain_slot(zoe_queue_reader *queue_reader, uint32_t index) {
    zoe_slot *slot = &queue_reader->queue->slots[index];
    zoe_slot_reader *reader = &queue_reader->readers[index];
    uint32_t state = atomic_load_explicit(&slot->state, memory_order_acquire);
    if (state == ZOE_SLOT_FREE || (!reader->encoder_thread && reader->has_consumed_blocks)) {
        return;
    }
    if (!reader->encoder_thread) {
        reader->encoder_thread = zoe_encoder_get_thread(queue_reader->encoder, slot->thread);
        if (!reader->encoder_thread) {
            if (queue_reader->owns_queue) {
                discard_chain(queue_reader, slot);
            }
            if (queue_reader->owns_queue && state == ZOE_SLOT_EXITED) {
                zoe_queue_release_slot(queue_reader->queue, index);
            }
            return;
        }
        reader->block = slot->first_block;
        reader->encoder_thread->os_thread = slot->os_thread;
        reader->encoder_thread->position =
            ZOE_MAX(reader->encoder_thread->position, slot->delivered);
    }
    uint32_t name = atomic_load_explicit(&slot->name, memory_order_acquire);
    bool is_renamed = reader->encoder_thread->name && reader->encoder_thread->name != name;
    reader->encoder_thread->name = name;
    if (encode_chain(queue_reader, reader) && state == ZOE_SLOT_EXITED) {
        zoe_encoder_end_thread(queue_reader->encoder, reader->encoder_thread);
        reader->encoder_thread = nullptr;
        mark_consumed(queue_reader, reader);
    } else if (is_renamed) {
        zoe_encoder_ensure_run(queue_reader->encoder, reader->encoder_thread);
    }
}

bool zoe_queue_reader_run_pass(zoe_queue_reader *queue_reader, bool even_if_empty) {
    zoe_queue_header *header = queue_reader->queue->header;
    zoe_clock_pair now = zoe_read_clock_pair(queue_reader->calibration.uses_counter);
    queue_reader->previous_ticks = queue_reader->calibration.timebase.ticks;
    zoe_calibration_add(&queue_reader->calibration, now);
    zoe_encoder_set_timebase(queue_reader->encoder, queue_reader->calibration.timebase);
    if (queue_reader->consumer.on_pass) {
        queue_reader->consumer.on_pass(queue_reader->consumer.context);
    }
    if (queue_reader->owns_queue) {
        queue_reader->claimed_blocks = atomic_exchange(&header->claimed_since_pass, 0);
    }

    uint32_t slot_count = atomic_load(&header->slots.high_water_mark);
    for (uint32_t index = 1; index <= ZOE_MIN(slot_count, ZOE_MAX_THREADS); index++) {
        drain_slot(queue_reader, index);
    }
    uint64_t lost = atomic_load(&header->lost);
    zoe_encoder_add_lost_events(queue_reader->encoder,
                                (lost - queue_reader->lost_counted) & INT64_MAX);
    queue_reader->lost_counted = lost;

    bool emits_chunk = even_if_empty || queue_reader->consumed_count ||
                       zoe_encoder_has_pending_data(queue_reader->encoder);
    if (emits_chunk) {
        zoe_encoder_end_pass(queue_reader->encoder, now.ns);
    }
    if (queue_reader->owns_queue && queue_reader->batch.weight) {
        deliver_batch(queue_reader);
    }
    if (queue_reader->owns_queue && zoe_encoder_has_pending_data(queue_reader->encoder)) {
        /* The chunk could not be allocated. Its events count as lost, so their blocks are freed.
         * After a crash, the recorder finds them in `lost` - `lost_delivered`. */
        uint64_t pending = zoe_encoder_get_progress(queue_reader->encoder).events - header->events;
        header->lost_delivered = lost - pending;
        release_consumed_blocks(queue_reader);
    }
    if (queue_reader->owns_queue && !queue_reader->retained_since_ns) {
        /* A recorder measures the counter's rate from this pair, so it is double-buffered against a
         * crash during the write. */
        uint64_t next_index = (header->latest_pass_clock + 1) % 2;
        header->pass_clocks[next_index] = now;
        __atomic_store_n(&header->latest_pass_clock, next_index, __ATOMIC_RELEASE);
    }
    return emits_chunk;
}
