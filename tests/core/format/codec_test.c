#include <stdio.h>
#include <string.h>

#include "core/file/indexer.h"
#include "core/format/control.h"
#include "core/format/definitions.h"
#include "tests/support/support.h"

static zoe_codec codec;
static zoe_buffer bytes, section;

static int free_buffers([[maybe_unused]] void **state) {
    zoe_codec_free(&codec);
    zoe_array_free(&bytes);
    zoe_array_free(&section);
    return 0;
}

static zoe_chunk parse_chunk_at(size_t offset) {
    zoe_chunk chunk;
    zoe_slice remaining = {bytes.items + offset, bytes.count - offset};
    assert_int_equal(zoe_chunk_parse(remaining, &chunk), ZOE_CHUNK_OK);
    return chunk;
}

static void header_bytes_match_the_specification([[maybe_unused]] void **state) {
    zoe_chunk_header header = {.type = ZOE_CHUNK_FILE, .stream = 0x0807060504030201, .sequence = 9};
    assert_true(zoe_chunk_write(&codec, &bytes, header, nullptr, 0));
    assert_int_equal(bytes.count, ZOE_CHUNK_HEADER_SIZE);
    assert_memory_equal(bytes.items, "\x89ZOE\1\0\1\0\0\0\0\0\1\2\3\4\5\6\7\10\11\0\0\0\0\0\0\0",
                        28);
    assert_int_equal(zoe_load_le(bytes.items + 28, 4), 0x24a509df);
}

static void high_entropy_sections_compress_to_their_entropy([[maybe_unused]] void **state) {
    static uint8_t nibbles[65536];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof nibbles; i++) {
        nibbles[i] = (uint8_t)zoe_test_generate_random(&seed, 16);
    }
    zoe_section high_entropy = {{nibbles, sizeof nibbles}, true};
    assert_true(zoe_chunk_write(&codec, &bytes, (zoe_chunk_header){0}, &high_entropy, 1));
    assert_in_range(bytes.count, sizeof nibbles / 2, sizeof nibbles / 2 + 256);
}

static void truncation_and_bit_flips_never_decode_to_wrong_bytes([[maybe_unused]] void **state) {
    const char *texts[] = {"abababababababababababababababababab", "", "last"};
    zoe_section sections[3];
    for (size_t i = 0; i < 3; i++) {
        sections[i] = (zoe_section){zoe_slice_from_text(texts[i], SIZE_MAX), i == 2};
    }
    assert_true(zoe_chunk_write(&codec, &bytes, (zoe_chunk_header){0}, sections, 3));
    zoe_chunk chunk = parse_chunk_at(0);
    for (size_t i = 0; i < 4; i++) {
        assert_int_equal(zoe_chunk_read(&codec, &chunk, i, &section), i < 3);
    }
    for (size_t size = 0; size < bytes.count; size++) {
        assert_int_equal(zoe_chunk_parse((zoe_slice){bytes.items, size}, &chunk),
                         ZOE_CHUNK_INCOMPLETE);
        assert_int_equal(chunk.bytes.size,
                         size < ZOE_CHUNK_HEADER_SIZE ? ZOE_CHUNK_HEADER_SIZE : bytes.count);
    }
    for (size_t bit = 0; bit < 8 * bytes.count; bit++) {
        bytes.items[bit / 8] ^= (uint8_t)(1 << bit % 8);
        bool in_header = bit / 8 < ZOE_CHUNK_HEADER_SIZE;
        assert_int_equal(zoe_chunk_parse(zoe_buffer_to_slice(&bytes), &chunk),
                         in_header ? ZOE_CHUNK_DAMAGED : ZOE_CHUNK_OK);
        for (size_t i = 0; i < 3 && !in_header; i++) {
            if (zoe_chunk_read(&codec, &chunk, i, &section)) {
                assert_int_equal(section.count, strlen(texts[i]));
                assert_memory_equal(section.items, texts[i], section.count);
            }
        }
        bytes.items[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

static void next_chunk_is_found_after_invalid_bytes([[maybe_unused]] void **state) {
    zoe_put_bytes(&bytes,
                  zoe_slice_from_text("junk \x89ZOE that only begins like a chunk", SIZE_MAX));
    size_t offset = bytes.count;
    assert_int_equal(zoe_chunk_find(zoe_buffer_to_slice(&bytes)), offset);
    assert_true(zoe_rejection_write(&codec, &bytes, "no"));
    assert_int_equal(zoe_chunk_find(zoe_buffer_to_slice(&bytes)), offset);
}

static void control_chunks_round_trip([[maybe_unused]] void **state) {
    static zoe_process process = {1, 2, 3, 4, -5, "program", "build", "host", "os", "cpu", "tsc"};
    static zoe_process process_read;
    zoe_stream_end end = {1, 2, 3, ZOE_END_KILLED, 11}, end_read;
    static zoe_hello hello = {ZOE_ROLE_RECORDER, 7, 8, "secret"}, hello_read;
    assert_true(zoe_process_write(&codec, &bytes, 7, &process) &&
                zoe_end_write(&codec, &bytes, 7, &end) && zoe_hello_write(&codec, &bytes, &hello));
    zoe_chunk first = parse_chunk_at(0), second = parse_chunk_at(first.bytes.size);
    zoe_chunk third = parse_chunk_at(first.bytes.size + second.bytes.size);
    assert_false(zoe_end_read(&codec, &first, &end_read));
    assert_true(zoe_process_read(&codec, &first, &process_read) &&
                zoe_end_read(&codec, &second, &end_read) &&
                zoe_hello_read(&codec, &third, &hello_read));
    assert_memory_equal(&process, &process_read, sizeof process);
    assert_memory_equal(&end, &end_read, sizeof end);
    assert_memory_equal(&hello, &hello_read, sizeof hello);
}

static void definitions_load_in_any_order_and_with_duplicates([[maybe_unused]] void **state) {
    enum {
        COUNT = 3000
    };
    zoe_interner interner;
    assert_true(zoe_interner_init(&interner, ZOE_DEFINITION_ID_BITS, ZOE_DEFINITION_BYTES));
    char name[200];
    for (uint32_t id = 1; id <= COUNT; id++) {
        snprintf(name, sizeof name, "%0150u", id);
        zoe_interner_key key = {{ZOE_DEFINITION_SITE, 0, id}, zoe_slice_from_text(name, SIZE_MAX)};
        assert_int_equal(zoe_interner_insert(&interner, &key), id);
    }
    size_t offsets[16] = {0}, chunks = 0;
    zoe_definition_cursor cursor = {0};
    zoe_slice arena = {interner.arena, interner.arena_used};
    while (zoe_definitions_write(&codec, &bytes, 1, arena, &cursor)) {
        offsets[++chunks] = bytes.count;
    }
    assert_true(chunks > 1);
    zoe_dictionary dictionary = {0};
    for (size_t i = 2 * chunks; i-- > 0;) {
        zoe_chunk chunk = parse_chunk_at(offsets[i % chunks]);
        assert_true(zoe_dictionary_add(&dictionary, &codec, &chunk));
    }
    assert_int_equal(dictionary.text_bytes, COUNT * 151);
    for (uint32_t id = 1; id <= COUNT; id++) {
        zoe_site_info site = zoe_dictionary_get_site(&dictionary, id);
        assert_string_equal(site.name, zoe_interner_get(&interner, id)->text);
        assert_int_equal(site.color, id);
    }
    assert_string_equal(zoe_dictionary_get_site(&dictionary, COUNT + 1).name, "");
    assert_string_equal(zoe_dictionary_get(&dictionary, 1, ZOE_DEFINITION_PLOT)->text, "");
    zoe_dictionary_free(&dictionary);
    zoe_interner_free(&interner);
}

static void index_offset_that_overflows_is_rejected([[maybe_unused]] void **state) {
    zoe_index_entry first = {.offset = 1000, .size = 100};
    for (uint64_t offset = 1099; offset <= 1100; offset++) {
        zoe_buffer_clear(&bytes);
        zoe_index_entry_write(&first, &(zoe_index_entry){.offset = offset}, &bytes);
        zoe_cursor cursor = zoe_cursor_from_slice(zoe_buffer_to_slice(&bytes));
        zoe_index_entry entry = first;
        zoe_index_entry_read(&cursor, &entry);
        assert_int_equal(cursor.failed, offset == 1099);
    }
}

static void event_count_that_overflows_is_rejected([[maybe_unused]] void **state) {
    for (uint32_t count = 1; count <= 2; count++) {
        zoe_run run = {.record_count = count};
        zoe_directory written = {.events_before = INT64_MAX, .lost = INT64_MAX, .runs = {&run, 1}};
        zoe_directory parsed = {0};
        zoe_buffer_clear(&bytes);
        zoe_directory_write(&written, &bytes);
        assert_int_equal(zoe_directory_parse(&parsed, zoe_buffer_to_slice(&bytes)), count == 1);
        zoe_directory_free(&parsed);
    }
}

static void sequence_number_that_overflows_is_rejected([[maybe_unused]] void **state) {
    assert_true(zoe_events_write_initial_chunk(&codec, &bytes, 1, 0));
    zoe_chunk chunk = parse_chunk_at(0);
    zoe_indexer *indexer = zoe_indexer_create();
    chunk.header.sequence = UINT64_MAX;
    assert_false(zoe_indexer_add(indexer, &chunk, 0));
    chunk.header.sequence = UINT64_MAX - 1;
    assert_true(zoe_indexer_add(indexer, &chunk, 0));
    zoe_indexer_destroy(indexer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(header_bytes_match_the_specification, free_buffers),
        cmocka_unit_test_teardown(high_entropy_sections_compress_to_their_entropy, free_buffers),
        cmocka_unit_test_teardown(truncation_and_bit_flips_never_decode_to_wrong_bytes,
                                  free_buffers),
        cmocka_unit_test_teardown(next_chunk_is_found_after_invalid_bytes, free_buffers),
        cmocka_unit_test_teardown(control_chunks_round_trip, free_buffers),
        cmocka_unit_test_teardown(definitions_load_in_any_order_and_with_duplicates, free_buffers),
        cmocka_unit_test_teardown(index_offset_that_overflows_is_rejected, free_buffers),
        cmocka_unit_test_teardown(event_count_that_overflows_is_rejected, free_buffers),
        cmocka_unit_test_teardown(sequence_number_that_overflows_is_rejected, free_buffers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
