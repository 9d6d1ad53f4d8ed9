#include <string.h>
#include <sys/mman.h>

#include "core/os/file.h"
#include "core/os/linux/descriptor.h"
#include "tests/fuzz/fuzz.h"

#define SEPARATOR "\xfe\xfd\xfc"
static constexpr size_t MAX_SECTIONS = 8;

void fuzz_put_fragment(zoe_buffer *input, char tag, zoe_slice bytes) {
    zoe_put_bytes(input, zoe_slice_from_text(SEPARATOR, SIZE_MAX));
    zoe_put_bytes(input, zoe_slice_from_text(&tag, 1));
    zoe_put_bytes(input, bytes);
}

bool fuzz_read_fragment(zoe_slice *input, char *tag, zoe_slice *bytes) {
    size_t header_size = strlen(SEPARATOR) + 1;
    if (input->size < header_size) {
        return false;
    }
    const uint8_t *start = input->data + header_size;
    size_t remaining = input->size - header_size;
    const uint8_t *next = memmem(start, remaining, SEPARATOR, strlen(SEPARATOR));
    *tag = (char)start[-1];
    *bytes = (zoe_slice){start, next ? (size_t)(next - start) : remaining};
    *input = (zoe_slice){start + bytes->size, remaining - bytes->size};
    return true;
}

void fuzz_put_chunks(zoe_buffer *input, zoe_slice chunks) {
    zoe_codec codec = {0};
    for (zoe_chunk chunk; zoe_chunk_parse(chunks, &chunk) == ZOE_CHUNK_OK;
         chunks = (zoe_slice){chunks.data + chunk.bytes.size, chunks.size - chunk.bytes.size}) {
        uint8_t header[4] = {(uint8_t)chunk.header.type, (uint8_t)chunk.header.stream};
        zoe_store_le(header + 2, chunk.header.sequence, 2);
        fuzz_put_fragment(input, 'C', (zoe_slice){header, sizeof header});
        for (size_t i = 0; zoe_chunk_read(&codec, &chunk, i, &codec.scratch); i++) {
            fuzz_put_fragment(input, 'S', zoe_buffer_to_slice(&codec.scratch));
        }
    }
    zoe_codec_free(&codec);
}

void fuzz_put_capture(zoe_buffer *input, const char *path) {
    size_t size;
    char *bytes = zoe_test_read_file(path, &size);
    fuzz_put_chunks(input, zoe_slice_from_text(bytes, size));
    free(bytes);
}

/* Consumes the S fragments that follow. An unmodified chunk compresses to its original size, so the
 * offsets in an index stay valid. */
static void encode_chunk(zoe_slice *input, const uint8_t header_bytes[4], zoe_buffer *chunks) {
    static zoe_codec codec;
    zoe_chunk_header header = {.type = header_bytes[0],
                               .stream = header_bytes[1],
                               .sequence = zoe_load_le(header_bytes + 2, 2)};
    zoe_section sections[MAX_SECTIONS];
    size_t count = 0;
    char tag;
    for (zoe_slice remaining = *input, bytes;
         count < MAX_SECTIONS && fuzz_read_fragment(&remaining, &tag, &bytes) && tag == 'S';
         *input = remaining, count++) {
        bool is_high_entropy = header.type == ZOE_CHUNK_EVENTS && count >= ZOE_SECTION_BEGIN_DELTAS;
        sections[count] = (zoe_section){bytes, is_high_entropy};
    }
    header.sequence = header.type == ZOE_CHUNK_INDEX ? chunks->count : header.sequence;
    assert_true(zoe_chunk_write(&codec, chunks, header, sections, count));
}

void fuzz_encode_chunks(zoe_slice input, zoe_buffer *chunks) {
    char tag;
    for (zoe_slice bytes; fuzz_read_fragment(&input, &tag, &bytes);) {
        if (tag == 'C' && bytes.size >= 4) {
            encode_chunk(&input, bytes.data, chunks);
        } else if (tag == 'M') {
            fuzz_replay_operations(bytes, chunks);
        } else if (tag == 'R') {
            zoe_put_bytes(chunks, bytes);
        }
    }
}

zoe_handle fuzz_create_file(zoe_slice bytes) {
    zoe_handle handle = zoe_linux_wrap_descriptor(memfd_create("fuzz", MFD_CLOEXEC));
    assert_true(zoe_is_valid_handle(handle) && zoe_os_write(handle, bytes));
    return handle;
}

zoe_capture *fuzz_open_handle(zoe_handle handle, zoe_capture_mode mode) {
    char path[32], error[ZOE_CAPTURE_ERROR_SIZE] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", zoe_linux_get_descriptor(handle));
    zoe_capture *capture = zoe_capture_open(path, mode, error);
    assert_true(capture || strchr(error, ';'));
    return capture;
}

zoe_capture *fuzz_open_capture(zoe_slice input) {
    zoe_buffer chunks = {0};
    fuzz_encode_chunks(input, &chunks);
    zoe_handle handle = fuzz_create_file(zoe_buffer_to_slice(&chunks));
    zoe_capture *capture = fuzz_open_handle(handle, ZOE_CAPTURE_STATIC);
    zoe_os_close(handle);
    zoe_array_free(&chunks);
    return capture;
}

void fuzz_assert_intact(zoe_handle handle) {
    zoe_capture *capture = fuzz_open_handle(handle, ZOE_CAPTURE_GROWING);
    assert_non_null(capture);
    zoe_chunk_iterator iterator = {capture, ZOE_ALL_STREAMS};
    zoe_chunk_loader loader = {0};
    for (zoe_chunk_entry entry; zoe_chunk_iterator_next(&iterator, &entry);) {
        zoe_record_reader records;
        assert_true(zoe_capture_load(capture, &entry, ZOE_LOAD_ZONES, &loader));
        assert_true(zoe_events_read_records(&loader.events, &records));
        while (zoe_record_read_next(&records, &(zoe_record){0})) {
        }
        assert_false(records.cursor.failed);
    }
    assert_int_equal(zoe_capture_get_integrity(capture).damaged_chunks, 0);
    zoe_chunk_loader_free(&loader);
    zoe_chunk_iterator_free(&iterator);
    zoe_capture_close(capture);
}

FILE *fuzz_open_null_stream(void) {
    static FILE *stream;
    stream = stream ? stream : fopen("/dev/null", "we");
    assert_non_null(stream);
    return stream;
}
