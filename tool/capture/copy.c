#include "tool/capture/copy.h"

#include <string.h>

zoe_stream_builder *zoe_stream_builder_create_like(zoe_writer *writer,
                                                   const zoe_capture_stream *stream,
                                                   int64_t start_ns) {
    zoe_process process = stream->process;
    if (process.start_unix_ns) {
        process.start_unix_ns =
            (int64_t)((uint64_t)process.start_unix_ns + (uint64_t)(start_ns - process.start_ns));
    }
    process.start_ns = start_ns;
    zoe_stream_builder *builder = zoe_stream_builder_create(writer, stream->id, &process);
    for (uint32_t id = 1; builder && id < stream->dictionary.entries.count; id++) {
        const zoe_definition *entry = &stream->dictionary.entries.items[id];
        zoe_interner_key key = {.text = zoe_slice_from_text(entry->text, entry->length)};
        memcpy(key.numbers, entry->numbers, sizeof key.numbers);
        zoe_stream_builder_copy_definition(builder, id, &key);
    }
    return builder;
}

/* Events missing before a stream's first chunk count as earlier than the capture, not as lost. So
 * an empty chunk replaces a damaged first one. */
static bool begin_stream(const zoe_capture *capture, uint32_t index, zoe_writer *writer,
                         zoe_chunk_loader *loader) {
    const zoe_capture_stream *stream = &capture->streams.items[index];
    zoe_stream_builder *builder = zoe_stream_builder_create_like(writer, stream, stream->start_ns);
    zoe_chunk_iterator iterator = {capture, index};
    zoe_chunk_entry first;
    const zoe_directory *directory =
        builder && zoe_chunk_iterator_next(&iterator, &first) &&
                !zoe_capture_load(capture, &first, ZOE_LOAD_RECORDS | ZOE_LOAD_ZONES, loader)
            ? zoe_chunk_iterator_get_directory(&iterator)
            : nullptr;
    if (directory) {
        zoe_encoder_skip_to_chunk(zoe_stream_builder_get_encoder(builder), first.sequence,
                                  directory->events_before);
        zoe_encoder_end_pass(zoe_stream_builder_get_encoder(builder), first.start_ns);
    }
    zoe_chunk_iterator_free(&iterator);
    return builder && zoe_stream_builder_finish(builder, nullptr);
}

static bool end_stream(const zoe_capture_stream *stream, zoe_writer *writer, zoe_codec *codec) {
    zoe_buffer bytes = {0};
    zoe_chunk chunk;
    zoe_os_set_last_error(ZOE_OS_ERROR_NO_MEMORY);
    bool ok = zoe_end_write(codec, &bytes, stream->id, &stream->end) &&
              zoe_chunk_parse(zoe_buffer_to_slice(&bytes), &chunk) == ZOE_CHUNK_OK &&
              zoe_writer_add(writer, &chunk);
    zoe_array_free(&bytes);
    return ok;
}

bool zoe_capture_copy(const zoe_capture *capture, zoe_writer *writer) {
    zoe_chunk_loader loader = {0};
    zoe_chunk_iterator iterator = {capture, ZOE_ALL_STREAMS};
    bool ok = true;
    for (uint32_t i = 0; ok && i < capture->streams.count; i++) {
        ok = begin_stream(capture, i, writer, &loader);
    }
    for (zoe_chunk_entry entry; ok && zoe_chunk_iterator_next(&iterator, &entry);) {
        ok = !zoe_capture_load(capture, &entry, ZOE_LOAD_RECORDS | ZOE_LOAD_ZONES, &loader) ||
             zoe_writer_add(writer, &loader.events.chunk);
    }
    for (uint32_t i = 0; ok && i < capture->streams.count; i++) {
        const zoe_capture_stream *stream = &capture->streams.items[i];
        ok = !stream->ended || end_stream(stream, writer, &loader.events.codec);
    }
    zoe_chunk_iterator_free(&iterator);
    zoe_chunk_loader_free(&loader);
    return ok;
}
