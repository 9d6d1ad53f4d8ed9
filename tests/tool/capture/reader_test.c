/* Opening captures: rejected files, and stored and rebuilt indexes. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "core/file/writer.h"
#include "core/os/file.h"
#include "tests/support/game.h"
#include "tests/support/script.h"

/* Enough chunks for three pages of the index. */
#define LONG_GAME {.seed = 1, .frames = 1000}

static void assert_rejected(const char *path, const char *cause, const char *remedy) {
    char error[ZOE_CAPTURE_ERROR_SIZE];
    assert_null(zoe_capture_open(path, ZOE_CAPTURE_STATIC, error));
    zoe_assert_contains(error, path);
    zoe_assert_contains(error, cause);
    zoe_assert_contains(error, remedy);
}

static const char *write_temporary_file(const void *bytes, size_t size) {
    const char *path = zoe_test_make_unique_path(".zoe");
    zoe_test_write_file(path, bytes, size);
    return path;
}

static void test_invalid_files_report_cause_and_remedy(void **state) {
    (void)state;
    assert_rejected(zoe_test_get_path("none.zoe"), "No such file", "zoe record");
    assert_rejected(write_temporary_file("", 0), "is empty", "record it again");
    assert_rejected(write_temporary_file("\177ELF, and more", 14), "not a Zoetrope capture",
                    "zoe record");
    assert_rejected(write_temporary_file("{\"traceEvents\":[]}", 18), "not a Zoetrope capture",
                    "zoe import");
    assert_rejected(TEST_BIN_DIR, "is a directory", "specify a capture");
    const char *pipe = zoe_test_get_path("pipe");
    assert_int_equal(mkfifo(pipe, 0600), 0);
    assert_rejected(pipe, "a pipe", "save it to a file");

    char *bytes = zoe_test_read_file(zoe_game_write((zoe_game){.frames = 2}), nullptr);
    assert_rejected(write_temporary_file(bytes, 10), "is truncated or damaged", "record it again");
    assert_rejected(write_temporary_file(bytes, 40), "is truncated or damaged", "record it again");
    free(bytes);

    const char *empty_path = zoe_test_make_unique_path(".zoe");
    zoe_handle handle = zoe_os_create_capture(empty_path, false);
    assert_true(zoe_writer_finish(zoe_writer_create(handle)));
    zoe_os_close(handle);
    assert_rejected(empty_path, "no program sent any data", "uses Zoetrope");
}

static void test_version_mismatch_reports_both_versions(void **state) {
    (void)state;
    uint8_t header[ZOE_CHUNK_HEADER_SIZE] = {0x89, 'Z', 'O', 'E', 9, 0, ZOE_CHUNK_FILE};
    uint32_t checksum = 2166136261u;
    for (size_t i = 0; i < 28; i++) {
        checksum = (checksum ^ header[i]) * 16777619u;
    }
    zoe_store_le(header + 28, checksum, 4);
    assert_rejected(write_temporary_file(header, sizeof header),
                    "version 9, and this zoe reads version 1", "a newer one");
}

/* Writes `count` streams, each of one chunk that holds `section`. */
static const char *write_streams(uint32_t count, zoe_chunk_header header, zoe_slice section) {
    zoe_buffer out = {0};
    zoe_codec codec = {0};
    for (; header.stream < count; header.stream++) {
        assert_true(zoe_chunk_write(&codec, &out, header, &(zoe_section){section}, 1));
    }
    const char *path = write_temporary_file(out.items, out.count);
    zoe_array_free(&out);
    zoe_codec_free(&codec);
    return path;
}

static void test_exceeded_limits_are_rejected(void **state) {
    (void)state;
    /* This id alone makes the reader allocate a full table. */
    zoe_chunk_header last_name = {.type = ZOE_CHUNK_DEFINITIONS,
                                  .sequence = ZOE_MAX_DEFINITIONS - 1};
    assert_rejected(write_streams(1000, last_name, zoe_slice_from_text("\1\0\0\0\1a", 6)),
                    "limit of 512 MiB of names", "fewer programs");
    assert_rejected(write_streams(ZOE_CAPTURE_MAX_STREAMS + 1,
                                  (zoe_chunk_header){.type = ZOE_CHUNK_PROCESS},
                                  zoe_slice_from_text("", 0)),
                    "limit of 100,000 processes", "fewer programs");
}

typedef enum mutation {
    DROP_PAGES,
    DROP_ODD_PAGES,
    ADD_UNKNOWN_CHUNKS,
} mutation;

static const char *write_mutated_copy(const char *path, mutation kind) {
    size_t size, page_count = 0;
    char *bytes = zoe_test_read_file(path, &size);
    zoe_buffer out = {0};
    zoe_codec codec = {0};
    zoe_chunk chunk;
    for (size_t offset = 0; offset < size; offset += chunk.bytes.size) {
        assert_int_equal(
            zoe_chunk_parse(zoe_slice_from_text(bytes + offset, size - offset), &chunk),
            ZOE_CHUNK_OK);
        bool is_page = chunk.header.type == ZOE_CHUNK_INDEX;
        page_count += is_page;
        if (!is_page || kind == ADD_UNKNOWN_CHUNKS ||
            (kind == DROP_ODD_PAGES && page_count % 2 == 0)) {
            zoe_put_bytes(&out, chunk.bytes);
        }
        if (kind == ADD_UNKNOWN_CHUNKS && !is_page) {
            assert_true(zoe_chunk_write(&codec, &out, (zoe_chunk_header){.type = 999},
                                        &(zoe_section){zoe_slice_from_text("new", 3)}, 1));
        }
    }
    assert_true(page_count >= 3);
    const char *mutated_path = write_temporary_file(out.items, out.count);
    zoe_array_free(&out);
    zoe_codec_free(&codec);
    free(bytes);
    return mutated_path;
}

static void test_rebuilt_index_equals_stored_index(void **state) {
    (void)state;
    zoe_test_capture *original = zoe_test_load(zoe_game_write((zoe_game)LONG_GAME));
    assert_true(original->integrity.complete && !original->integrity.is_truncated);
    assert_int_equal(zoe_test_count_frames(original, ""), 1000);
    for (mutation kind = DROP_PAGES; kind <= ADD_UNKNOWN_CHUNKS; kind++) {
        zoe_test_capture *rebuilt = zoe_test_load(write_mutated_copy(original->path, kind));
        assert_true(rebuilt->integrity.complete);
        assert_int_equal(rebuilt->integrity.damaged_chunks + rebuilt->integrity.lost_events, 0);
        zoe_assert_same_lines(zoe_list_capture(original, ZOE_LIST_ALL, 0),
                              zoe_list_capture(rebuilt, ZOE_LIST_ALL, 0));
        zoe_test_free(rebuilt);
    }
    zoe_test_free(original);
}

static void test_queries_visit_only_matching_chunks(void **state) {
    (void)state;
    zoe_test_capture *original = zoe_test_load(zoe_game_write((zoe_game)LONG_GAME));
    for (uint64_t number = 1; number < 1000; number += 133) {
        zoe_frame frame;
        assert_true(zoe_capture_find_frame(original->reader, 0, 0, number, &frame));
        assert_int_equal(frame.start_ns, ZOE_GAME_START_NS + (int64_t)number * 1000000);
        assert_int_equal(frame.gpu_spans, 2);

        /* The frame's own pass, and those that hold GPU spans of that time. */
        zoe_chunk_iterator iterator = {original->reader, 0, frame.start_ns + 1, frame.start_ns + 1};
        zoe_chunk_entry entry;
        assert_true(zoe_chunk_iterator_next(&iterator, &entry));
        assert_int_equal(entry.sequence, number);
        while (zoe_chunk_iterator_next(&iterator, &entry)) {
            assert_int_equal(entry.sequence, number + 1);
        }
        zoe_chunk_iterator_free(&iterator);

        zoe_directory open = {0};
        assert_true(zoe_capture_find_open_zones(original->reader, 0, frame.start_ns + 1, &open));
        assert_int_equal(open.runs.count, number % 3 ? 3 : 2);
        zoe_directory_free(&open);
    }
    assert_false(zoe_capture_find_frame(original->reader, 0, 0, 1000, &(zoe_frame){0}));
    zoe_test_free(original);
}

static void test_frame_iterator_seeks_in_large_groups(void **state) {
    (void)state;
    const uint64_t frame_count = 30000;
    zoe_script *script = zoe_script_create();
    for (uint64_t i = 1; i <= frame_count; i++) {
        zoe_script_add_frame_mark(script, 1, nullptr, 100 * (int64_t)i);
    }
    zoe_test_capture *original = zoe_test_load(zoe_script_finish(script));
    for (uint64_t round = 0, seed = 1; round < 300; round++) {
        uint64_t next = 1 + zoe_test_generate_random(&seed, frame_count - 1);
        uint64_t end = next + 1 + zoe_test_generate_random(&seed, ZOE_MIN(frame_count - next, 300));
        zoe_frame_iterator iterator = {original->reader, 0, 0, next, end};
        if (round % 2) {
            iterator = (zoe_frame_iterator){original->reader, .start_ns = 100 * (int64_t)next + 1,
                                            .end_ns = 100 * (int64_t)end - 1};
        }
        for (zoe_frame frame; zoe_frame_iterator_next(&iterator, &frame); next++) {
            assert_int_equal(frame.number, next);
            assert_int_equal(frame.start_ns, 100 * next);
        }
        assert_int_equal(next, end);
        zoe_frame_iterator_free(&iterator);
    }
    zoe_test_free(original);
}

static void test_growing_file_converges_to_complete_file(void **state) {
    (void)state;
    size_t size;
    zoe_test_capture *original = zoe_test_load(zoe_game_write((zoe_game)LONG_GAME));
    char *bytes = zoe_test_read_file(original->path, &size);
    const char *path = write_temporary_file("", 0);
    char error[ZOE_CAPTURE_ERROR_SIZE];
    zoe_capture *growing = zoe_capture_open(path, ZOE_CAPTURE_GROWING, error);
    FILE *file = fopen(path, "a");
    assert_true(growing && file);
    uint64_t seed = 2, frame_count = 0;
    for (size_t offset = 0, step; offset < size; offset += step) {
        step = 1 + zoe_test_generate_random(&seed, 9000);
        step = ZOE_MIN(step, size - offset);
        assert_true(fwrite(bytes + offset, 1, step, file) == step && fflush(file) == 0);
        zoe_capture_refresh(growing);
        const zoe_capture_set *set =
            growing->streams.count ? zoe_capture_find_set(&growing->streams.items[0], 0) : nullptr;
        assert_true(set ? set->count >= frame_count && set->count == set->last_number + 1
                        : !frame_count);
        frame_count = set ? set->count : 0;
    }
    assert_int_equal(frame_count, 1000);
    assert_int_equal(growing->streams.items[0].zones, original->reader->streams.items[0].zones);
    assert_false(zoe_capture_describe_integrity(growing, error, sizeof error));
    fclose(file);
    free(bytes);
    zoe_capture_close(growing);
    zoe_test_free(original);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_invalid_files_report_cause_and_remedy),
        cmocka_unit_test(test_version_mismatch_reports_both_versions),
        cmocka_unit_test(test_exceeded_limits_are_rejected),
        cmocka_unit_test(test_rebuilt_index_equals_stored_index),
        cmocka_unit_test(test_queries_visit_only_matching_chunks),
        cmocka_unit_test(test_frame_iterator_seeks_in_large_groups),
        cmocka_unit_test(test_growing_file_converges_to_complete_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
