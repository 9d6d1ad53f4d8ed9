/* A capture that is truncated, or has a bit flipped, at any offset. */
#include <stdio.h>
#include <string.h>

#include "tests/support/game.h"

#define CONTENT (ZOE_LIST_ZONES | ZOE_LIST_RECORDS | ZOE_LIST_SPANS)

typedef struct fixture {
    zoe_test_capture *capture;
    char *bytes;
    size_t size;
} fixture;

static fixture create_fixture(uint32_t frames) {
    fixture original = {zoe_test_load(zoe_game_write((zoe_game){.seed = 3, .frames = frames}))};
    original.bytes = zoe_test_read_file(original.capture->path, &original.size);
    return original;
}

static void free_fixture(fixture *original) {
    zoe_test_free(original->capture);
    free(original->bytes);
}

/* The events of the EVENTS chunks that have a byte in this range. */
static uint64_t count_events_in_range(const fixture *original, size_t start_offset,
                                      size_t end_offset) {
    uint64_t events = 0;
    zoe_chunk_iterator iterator = {original->capture->reader, ZOE_ALL_STREAMS};
    for (zoe_chunk_entry entry; zoe_chunk_iterator_next(&iterator, &entry);) {
        events += entry.offset < end_offset && entry.offset + entry.size > start_offset
                      ? entry.events
                      : 0;
    }
    zoe_chunk_iterator_free(&iterator);
    return events;
}

/* Removes the unfinished zones, and counts one event for each other zone and each record. */
static uint64_t filter_and_count_events(zoe_test_capture *capture) {
    size_t finished = 0;
    for (size_t i = 0; i < capture->zones.count; i++) {
        if (capture->zones.items[i].end_ns != ZOE_STILL_OPEN) {
            capture->zones.items[finished++] = capture->zones.items[i];
        }
    }
    capture->zones.count = finished;
    return finished + capture->records.count;
}

/* The capture has no spurious content, loses at most `damaged_events`, and reports any loss. */
static void check_damaged_capture(const fixture *original, const zoe_lines *expected_lines,
                                  const char *path, uint64_t damaged_events, bool is_truncated) {
    zoe_test_capture *damaged = zoe_test_load(path);
    uint64_t missing =
        filter_and_count_events(original->capture) - filter_and_count_events(damaged);
    zoe_lines lines = zoe_list_capture(damaged, CONTENT, 0);
    zoe_count_missing_lines(expected_lines, &lines);
    assert_in_range(missing, 0, damaged_events);
    char text[ZOE_CAPTURE_ERROR_SIZE];
    bool is_incomplete = zoe_capture_describe_integrity(damaged->reader, text, sizeof text);
    if (is_truncated) {
        zoe_assert_contains(text, "truncated");
    } else if (missing > 0) {
        assert_true(is_incomplete);
        assert_int_equal(damaged->integrity.lost_events, damaged_events);
    } else {
        zoe_assert_same_lines(zoe_list_capture(original->capture, ZOE_LIST_FRAMES, 0),
                              zoe_list_capture(damaged, ZOE_LIST_FRAMES, 0));
    }
    zoe_lines_free(&lines);
    zoe_test_free(damaged);
}

static const char *write_flipped(const fixture *original, size_t offset, size_t bit) {
    static const char *path;
    path = path ? path : zoe_test_get_path("flipped.zoe");
    uint8_t *byte = (uint8_t *)original->bytes + offset;
    *byte ^= (uint8_t)(1u << bit);
    zoe_test_write_file(path, original->bytes, original->size);
    *byte ^= (uint8_t)(1u << bit);
    return path;
}

static void test_truncation_at_every_offset_preserves_intact_chunks(void **state) {
    (void)state;
    fixture original = create_fixture(2);
    zoe_lines expected_lines = zoe_list_capture(original.capture, CONTENT, 0);
    const char *path = zoe_test_get_path("truncated.zoe");
    zoe_chunk process;
    zoe_chunk_parse(
        zoe_slice_from_text(original.bytes + ZOE_CHUNK_HEADER_SIZE, ZOE_CHUNK_HEADER_SIZE),
        &process);
    for (size_t size = ZOE_CHUNK_HEADER_SIZE + process.bytes.size; size < original.size; size++) {
        zoe_test_write_file(path, original.bytes, size);
        check_damaged_capture(&original, &expected_lines, path,
                              count_events_in_range(&original, size, SIZE_MAX), true);
    }
    zoe_lines_free(&expected_lines);
    free_fixture(&original);
}

static void flip_bits(uint32_t frames, size_t stride) {
    fixture original = create_fixture(frames);
    zoe_lines expected_lines = zoe_list_capture(original.capture, CONTENT, 0);
    uint64_t seed = 4;
    for (size_t offset = 0; offset < original.size; offset += stride) {
        check_damaged_capture(&original, &expected_lines,
                              write_flipped(&original, offset, zoe_test_generate_random(&seed, 8)),
                              count_events_in_range(&original, offset, offset + 1), false);
    }
    zoe_lines_free(&expected_lines);
    free_fixture(&original);
}

static void test_bit_flip_in_every_byte_preserves_other_chunks(void **state) {
    (void)state;
    flip_bits(2, 1);
}

static void test_bit_flips_with_several_index_pages_preserve_other_chunks(void **state) {
    (void)state;
    flip_bits(900, 49999);
}

/* Checks a command's status and message, and returns its standard output. */
static char *run_and_check(const char *const *arguments, int status, const char *expected_message) {
    zoe_test_output output = zoe_test_run(arguments);
    if (output.status != status ||
        !(strstr(output.err, expected_message) || strstr(output.out, expected_message))) {
        fail_msg("zoe %s gave %d, and no '%s': %s", arguments[1], output.status, expected_message,
                 output.err);
    }
    free(output.err);
    return output.out;
}

#define RUN_AND_CHECK(status, remark, ...) \
    run_and_check((const char *const[]){ZOE_TEST_TOOL, __VA_ARGS__, nullptr}, status, remark)

static void assert_same_loss(const zoe_test_capture *damaged, const char *path,
                             size_t added_zones) {
    zoe_test_capture *copy = zoe_test_load(path);
    assert_int_equal(zoe_test_count_zones(copy, "update"),
                     zoe_test_count_zones(damaged, "update") + added_zones);
    assert_int_equal(copy->spans.count, damaged->spans.count);
    assert_int_equal(copy->integrity.lost_events, damaged->integrity.lost_events);
    assert_int_equal(copy->integrity.complete, damaged->integrity.complete);
    zoe_test_free(copy);
}

/* The folded export reads only the chunks that it needs: it must report damage that changes it. */
static void check_folded_export(const char *original_path, const char *path,
                                const char *expected_message) {
    char *intact = RUN_AND_CHECK(0, "", "export", original_path, "--format", "folded");
    zoe_test_output output = ZOE_TEST_RUN(ZOE_TEST_TOOL, "export", path, "--format", "folded");
    assert_int_equal(output.status, 0);
    if (strcmp(output.out, intact) != 0) {
        zoe_assert_contains(output.err, expected_message);
    }
    zoe_test_output_free(&output);
    free(intact);
}

static void check_commands(const char *original_path, const char *path,
                           const char *expected_message) {
    zoe_test_capture *damaged = zoe_test_load(path);
    size_t updates = zoe_test_count_zones(damaged, "update");
    const char *json = zoe_test_make_unique_path(".json");
    const char *copy = zoe_test_make_unique_path(".zoe");
    char expected[64];
    snprintf(expected, sizeof expected, "\"count\": %zu,", updates);

    free(RUN_AND_CHECK(0, expected_message, "report", path));
    free(RUN_AND_CHECK(0, expected, "report", path, "--json", "--name", "update"));
    free(RUN_AND_CHECK(2, expected_message, "diff", path, path));
    char *table = RUN_AND_CHECK(0, expected_message, "export", path, "--format", "csv");
    assert_int_equal(zoe_test_count_text(table, ",update,"), updates);
    free(table);
    check_folded_export(original_path, path, expected_message);
#ifdef HAS_VIEWER
    free(RUN_AND_CHECK(0, expected_message, "export", path, "--format", "html"));
#endif
    free(RUN_AND_CHECK(0, expected_message, "export", path, "-o", json));
    free(RUN_AND_CHECK(0, "imported", "import", json, "-o", copy));
    assert_same_loss(damaged, copy, 0);
    free(RUN_AND_CHECK(0, expected_message, "trim", path, "--from", "0", "-fo", copy));
    assert_same_loss(damaged, copy, 0);

    const char trace[] = "[{\"ph\":\"X\",\"name\":\"update\",\"ts\":0,\"dur\":1}]";
    zoe_test_write_file(json, trace, strlen(trace));
    free(RUN_AND_CHECK(0, expected_message, "import", json, "--add-to", path, "--at", "0", "-fo",
                       copy));
    assert_same_loss(damaged, copy, 1);
    zoe_test_free(damaged);
}

static void test_every_command_reads_intact_chunks(void **state) {
    (void)state;
    fixture original = create_fixture(30);
    zoe_chunk_iterator iterator = {original.capture->reader, 0};
    for (zoe_chunk_entry entry; zoe_chunk_iterator_next(&iterator, &entry);) {
        /* In the first, a middle and the last chunk; in a header, and in the last section. */
        if (entry.sequence % 15 == 0) {
            size_t offset = entry.offset + (entry.sequence == 15 ? 9 : entry.size - 1);
            check_commands(original.capture->path, write_flipped(&original, offset, 0), "damaged");
        }
    }
    zoe_chunk_iterator_free(&iterator);
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_write_file(path, original.bytes, original.size / 2);
    check_commands(original.capture->path, path, "truncated");
    free_fixture(&original);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_truncation_at_every_offset_preserves_intact_chunks),
        cmocka_unit_test(test_bit_flip_in_every_byte_preserves_other_chunks),
        cmocka_unit_test(test_bit_flips_with_several_index_pages_preserve_other_chunks),
        cmocka_unit_test(test_every_command_reads_intact_chunks),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
