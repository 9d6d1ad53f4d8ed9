/* Encodes and decodes seeded random events, and compares them with a reference model. */
#include <string.h>
#include <zoe/zoe.h>

#include "core/encoder/encoder.h"
#include "core/format/definitions.h"
#include "tests/support/support.h"

enum {
    THREAD_COUNT = 5,
    MAX_DEPTH = 40
};

typedef struct expected_record {
    int64_t time_ns;
    uint64_t fields[ZOE_RECORD_FIELDS];
    size_t text_size;
} expected_record;

typedef struct thread_model {
    int64_t time_ns;
    zoe_zone open[MAX_DEPTH];
    uint32_t depth;
    ZOE_ARRAY(zoe_zone) ended;
    ZOE_ARRAY(expected_record) records;
    size_t zones_read, records_read;
} thread_model;

typedef struct codec_fixture {
    uint64_t random;
    zoe_encoder *encoder;
    thread_model threads[THREAD_COUNT];
    zoe_buffer chunks;
} codec_fixture;

static const char text[300] = "any bytes\0at all";

static void append_chunk(void *context, const zoe_encoded_chunk *encoded) {
    zoe_put_bytes(&((codec_fixture *)context)->chunks, encoded->chunk.bytes);
}

/* Small values are common, and each bit width up to `bits` occurs. */
static uint64_t generate_value(codec_fixture *fixture, uint64_t bits) {
    bits = zoe_test_generate_random(&fixture->random, 50) ? ZOE_MIN(bits, 12) : bits;
    return zoe_test_generate_random(
        &fixture->random, UINT64_MAX >> (63 - zoe_test_generate_random(&fixture->random, bits)));
}

static uint32_t generate_tag(codec_fixture *fixture, thread_model *thread) {
    uint64_t action = zoe_test_generate_random(&fixture->random, 9);
    uint32_t tag = thread->depth == MAX_DEPTH || (thread->depth && action >= 4);
    if (tag) {
        zoe_zone zone = thread->open[--thread->depth];
        zone.end_ns = thread->time_ns;
        assert_true(zoe_array_push(&thread->ended, zone));
        if (thread->depth) {
            thread->open[thread->depth - 1].children_ns += zone.end_ns - zone.start_ns;
        }
    }
    if (!tag || action == 4) {
        uint32_t site = 1 + (uint32_t)generate_value(fixture, ZOE_DEFINITION_ID_BITS - 1);
        thread->open[thread->depth] = (zoe_zone){thread->time_ns, 0, 0, site, thread->depth};
        thread->depth++;
        tag |= site << 1;
    }
    return tag;
}

static void write_event(codec_fixture *fixture, uint32_t number) {
    thread_model *thread = &fixture->threads[number];
    zoe_encoder_thread *encoder_thread = zoe_encoder_get_thread(fixture->encoder, number);
    thread->time_ns += (int64_t)generate_value(fixture, 38);
    uint64_t ticks = (uint64_t)thread->time_ns;
    if (zoe_test_generate_random(&fixture->random, 20) == 0) {
        expected_record record = {
            thread->time_ns, {0}, zoe_test_generate_random(&fixture->random, sizeof text)};
        size_t count = zoe_test_generate_random(&fixture->random, ZOE_RECORD_FIELDS + 1);
        for (size_t i = 0; i < count; i++) {
            record.fields[i] = generate_value(fixture, 64);
        }
        assert_true(zoe_array_push(&thread->records, record));
        zoe_encoder_add_record(fixture->encoder, encoder_thread, ticks, ZOE_RECORD_TYPES - 1,
                               record.fields, count, zoe_slice_from_text(text, record.text_size));
        return;
    }
    uint32_t tag = generate_tag(fixture, thread);
    uint64_t word = ticks << ZOE_TAG_BITS | tag;
    if (!zoe_encoder_add_queue_words(fixture->encoder, encoder_thread, &word, 1, ticks + 1000)) {
        zoe_encoder_add_zone_event(fixture->encoder, encoder_thread, ticks, tag);
    }
}

static void check_zones(codec_fixture *fixture, const zoe_events *events, const zoe_run *run) {
    thread_model *thread = &fixture->threads[run->thread];
    const zoe_zone *stack[MAX_DEPTH], *zone = events->zones.items + run->first_zone;
    const zoe_zone *end = zone + run->before_count + run->begun;
    int64_t longest_ns = 0;
    for (uint32_t depth = 0; zone <= end; zone++) {
        while (depth > (zone < end ? zone->depth : 0)) {
            const zoe_zone *closed = stack[--depth];
            if (closed->end_ns != ZOE_STILL_OPEN) {
                assert_true(thread->zones_read < thread->ended.count);
                assert_memory_equal(closed, &thread->ended.items[thread->zones_read++],
                                    sizeof *closed);
                longest_ns = ZOE_MAX(longest_ns, closed->end_ns - closed->start_ns);
            }
        }
        if (zone < end) {
            stack[depth++] = zone;
        }
    }
    assert_int_equal(run->longest.end_ns - run->longest.start_ns, longest_ns);
}

static void check_chunk(codec_fixture *fixture, zoe_events *events) {
    assert_true(zoe_events_read_zones(events));
    for (size_t i = 0; i < events->directory.runs.count; i++) {
        check_zones(fixture, events, &events->directory.runs.items[i]);
    }
    zoe_record_reader reader;
    zoe_record record;
    for (zoe_events_read_records(events, &reader); zoe_record_read_next(&reader, &record);) {
        thread_model *thread = &fixture->threads[events->directory.runs.items[record.run].thread];
        const expected_record *expected = &thread->records.items[thread->records_read++];
        assert_int_equal(record.time_ns, expected->time_ns);
        assert_memory_equal(record.fields, expected->fields, sizeof expected->fields);
        assert_int_equal(record.text.size, expected->text_size);
        assert_memory_equal(record.text.data, text, record.text.size);
    }
    assert_false(reader.cursor.failed);
}

static void every_event_round_trips_exactly([[maybe_unused]] void **state) {
    for (uint64_t seed = 1; seed <= 8; seed++) {
        codec_fixture fixture = {seed};
        fixture.encoder = zoe_encoder_create(seed, 0, append_chunk, &fixture);
        for (int burst = 0; burst < 60; burst++) {
            uint32_t thread = (uint32_t)zoe_test_generate_random(&fixture.random, THREAD_COUNT);
            for (uint64_t remaining = burst == 7 ? 150000 : generate_value(&fixture, 12); remaining;
                 remaining--) {
                write_event(&fixture, thread);
            }
            if (zoe_test_generate_random(&fixture.random, 4) == 0 || burst == 59) {
                zoe_encoder_end_pass(fixture.encoder, fixture.threads[thread].time_ns);
            }
        }
        zoe_encoder_destroy(fixture.encoder);

        zoe_events events = {0};
        zoe_chunk chunk;
        for (zoe_slice remaining = zoe_buffer_to_slice(&fixture.chunks); remaining.size;
             remaining = (zoe_slice){remaining.data + chunk.bytes.size,
                                     remaining.size - chunk.bytes.size}) {
            assert_int_equal(zoe_chunk_parse(remaining, &chunk), ZOE_CHUNK_OK);
            assert_true(zoe_events_open(&events, &chunk));
            check_chunk(&fixture, &events);
        }
        for (thread_model *thread = fixture.threads; thread != fixture.threads + THREAD_COUNT;
             thread++) {
            assert_int_equal(thread->zones_read, thread->ended.count);
            assert_int_equal(thread->records_read, thread->records.count);
            zoe_array_free(&thread->ended);
            zoe_array_free(&thread->records);
        }
        zoe_events_free(&events);
        zoe_array_free(&fixture.chunks);
    }
}

enum {
    WORD_COUNT = 100000,
    WAITING_SITE = 3
};

/* The events include extra ends, waits, negative deltas, and a wraparound of a word's counter
 * bits. */
static void generate_irregular_events(codec_fixture *fixture, uint64_t *ticks, uint64_t *words) {
    uint64_t now = (UINT64_C(1) << (64 - ZOE_TAG_BITS)) - 100000;
    for (size_t i = 0; i < WORD_COUNT; i++) {
        uint64_t action = zoe_test_generate_random(&fixture->random, 200);
        now += action ? generate_value(fixture, 14) : 0 - generate_value(fixture, 9);
        uint64_t site =
            action % 9 <= 4 ? 1 + generate_value(fixture, ZOE_DEFINITION_ID_BITS - 1) : 0;
        ticks[i] = now;
        words[i] = now << ZOE_TAG_BITS | site << 1 | (action % 9 >= 4);
    }
}

static zoe_buffer encode_in_batches(const uint64_t *ticks, const uint64_t *words,
                                    size_t max_batch_size) {
    codec_fixture fixture = {max_batch_size + 1};
    fixture.encoder = zoe_encoder_create(1, 0, append_chunk, &fixture);
    zoe_encoder_set_timebase(fixture.encoder, (zoe_timebase){ticks[0], 0, 109771000});
    zoe_encoder_define_wait(fixture.encoder, WAITING_SITE, ZOE_WAIT_GPU);
    zoe_encoder_thread *encoder_thread = zoe_encoder_get_thread(fixture.encoder, 1);
    for (size_t index = 0; index < WORD_COUNT;) {
        uint64_t end_ticks =
            ticks[index] + (max_batch_size ? zoe_test_generate_random(&fixture.random, 300000) : 0);
        size_t count =
            max_batch_size ? 1 + zoe_test_generate_random(&fixture.random, max_batch_size) : 0;
        size_t consumed_count =
            zoe_encoder_add_queue_words(fixture.encoder, encoder_thread, words + index,
                                        ZOE_MIN(count, WORD_COUNT - index), end_ticks);
        assert_true(!consumed_count || ticks[index + consumed_count - 1] <= end_ticks);
        if (!consumed_count) {
            zoe_encoder_add_zone_event(fixture.encoder, encoder_thread, ticks[index],
                                       words[index] & ZOE_TAG_MASK);
            encoder_thread->position++;
        }
        index += ZOE_MAX(consumed_count, 1);
    }
    zoe_encoder_add_record(fixture.encoder, encoder_thread, ticks[WORD_COUNT - 1],
                           ZOE_RECORD_FRAME_MARK, nullptr, 0, (zoe_slice){0});
    zoe_encoder_end_pass(fixture.encoder, 0);
    zoe_encoder_destroy(fixture.encoder);
    return fixture.chunks;
}

static void batches_encode_to_the_same_bytes_as_single_events([[maybe_unused]] void **state) {
    static uint64_t ticks[WORD_COUNT], words[WORD_COUNT];
    for (uint64_t seed = 1; seed <= 4; seed++) {
        generate_irregular_events(&(codec_fixture){seed}, ticks, words);
        zoe_buffer unbatched = encode_in_batches(ticks, words, 0);
        zoe_buffer batched = encode_in_batches(ticks, words, seed % 2 ? 5 : ZOE_BLOCK_WORDS);
        assert_int_equal(batched.count, unbatched.count);
        assert_memory_equal(batched.items, unbatched.items, unbatched.count);
        zoe_array_free(&unbatched);
        zoe_array_free(&batched);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_event_round_trips_exactly),
        cmocka_unit_test(batches_encode_to_the_same_bytes_as_single_events)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
