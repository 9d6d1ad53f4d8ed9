/* Fuzzes the capture reader alone, which is many times faster than the commands that use it.
 * Fragment G sets the step by which the file grows, or 0 for a static file. */
#include "core/os/file.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/game.h"

void fuzz_make_seeds(void) {
    for (uint8_t i = 0; i < 8; i++) {
        zoe_buffer seed = {0};
        fuzz_put_fragment(&seed, 'G', (zoe_slice){&(uint8_t){i & 4 ? 50 : 0}, 1});
        const char *path = zoe_game_write((zoe_game){i, 2 + i % 3, false, i & 1});
        if (i & 2) {
            /* A raw fragment, so that mutations break its checksums. */
            size_t size;
            char *bytes = zoe_test_read_file(path, &size);
            fuzz_put_fragment(&seed, 'R', zoe_slice_from_text(bytes, size));
            free(bytes);
        } else {
            fuzz_put_capture(&seed, path);
        }
        fuzz_add_seed(&seed);
    }
}

static void read_chunks(const zoe_capture *capture) {
    static zoe_chunk_loader loader;
    zoe_chunk_iterator iterator = {capture, ZOE_ALL_STREAMS};
    for (zoe_chunk_entry entry; zoe_chunk_iterator_next(&iterator, &entry);) {
        zoe_record_reader records;
        zoe_chunk_iterator_get_directory(&iterator);
        if (zoe_capture_load(capture, &entry, ZOE_LOAD_ZONES | ZOE_LOAD_RECORDS, &loader) &&
            zoe_events_read_records(&loader.events, &records)) {
            while (zoe_record_read_next(&records, &(zoe_record){0})) {
            }
        }
    }
    zoe_chunk_iterator_free(&iterator);
}

static void read_stream(const zoe_capture *capture, uint32_t index) {
    const zoe_capture_stream *stream = &capture->streams.items[index];
    for (size_t i = 0; i < stream->sets.count; i++) {
        zoe_frame_iterator iterator = {capture, index, stream->sets.items[i].set};
        while (zoe_frame_iterator_next(&iterator, &(zoe_frame){0})) {
        }
        zoe_frame_iterator_free(&iterator);
    }
    zoe_directory open = {0};
    zoe_capture_find_open_zones(capture, index, stream->start_ns / 2 + stream->end_ns / 2, &open);
    zoe_directory_free(&open);
}

static zoe_capture *open_growing_capture(zoe_slice input, size_t step) {
    zoe_buffer chunks = {0};
    fuzz_encode_chunks(input, &chunks);
    zoe_handle handle = fuzz_create_file(zoe_slice_from_text(nullptr, 0));
    zoe_capture *capture = fuzz_open_handle(handle, ZOE_CAPTURE_GROWING);
    for (size_t offset = 0; offset < chunks.count; offset += step) {
        assert_true(zoe_os_write(
            handle, (zoe_slice){chunks.items + offset, ZOE_MIN(step, chunks.count - offset)}));
        zoe_capture_refresh(capture);
    }
    zoe_os_close(handle);
    zoe_array_free(&chunks);
    return capture;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoe_slice input = {data, size}, step;
    if (!fuzz_read_fragment(&input, &(char){0}, &step) || step.size == 0) {
        return 0;
    }
    zoe_capture *capture = step.data[0]
                               ? open_growing_capture(input, 200 + 8 * (size_t)step.data[0])
                               : fuzz_open_capture(input);
    if (capture) {
        read_chunks(capture);
        for (uint32_t i = 0; i < capture->streams.count; i++) {
            read_stream(capture, i);
        }
        zoe_capture_get_integrity(capture);
    }
    zoe_capture_close(capture);
    return 0;
}
