#include "tool/capture/stream_builder.h"

struct zoe_stream_builder {
    zoe_writer *writer;
    uint64_t stream;
    zoe_encoder *encoder;
    zoe_interner definitions;
    zoe_definition_cursor written;
    zoe_codec codec;
    zoe_buffer bytes;
    zoe_os_error error;
};

static void write_chunk(zoe_stream_builder *builder, const zoe_chunk *chunk) {
    if (!builder->error && !zoe_writer_add(builder->writer, chunk)) {
        builder->error = zoe_os_get_last_error();
    }
}

/* Writes the chunk in `builder->bytes`, if `is_encoded` is true. */
static void write_encoded_chunk(zoe_stream_builder *builder, bool is_encoded) {
    zoe_chunk chunk;
    if (is_encoded &&
        zoe_chunk_parse(zoe_buffer_to_slice(&builder->bytes), &chunk) == ZOE_CHUNK_OK) {
        write_chunk(builder, &chunk);
    } else if (!builder->error) {
        builder->error = ZOE_OS_ERROR_NO_MEMORY;
    }
    zoe_buffer_clear(&builder->bytes);
}

static void write_definitions(zoe_stream_builder *builder) {
    zoe_slice arena = {builder->definitions.arena, builder->definitions.arena_used};
    while (!builder->error && builder->written.offset < arena.size) {
        write_encoded_chunk(builder,
                            zoe_definitions_write(&builder->codec, &builder->bytes, builder->stream,
                                                  arena, &builder->written));
    }
}

static void write_events(void *context, const zoe_encoded_chunk *encoded) {
    write_definitions(context);
    write_chunk(context, &encoded->chunk);
}

static bool destroy_builder(zoe_stream_builder *builder) {
    zoe_os_error error = builder->error;
    zoe_encoder_destroy(builder->encoder);
    zoe_interner_free(&builder->definitions);
    zoe_codec_free(&builder->codec);
    zoe_array_free(&builder->bytes);
    free(builder);
    zoe_os_set_last_error(error);
    return !error;
}

zoe_stream_builder *zoe_stream_builder_create(zoe_writer *writer, uint64_t stream,
                                              const zoe_process *process) {
    zoe_stream_builder *builder = calloc(1, sizeof *builder);
    if (!builder) {
        return nullptr;
    }
    builder->writer = writer;
    builder->stream = stream;
    builder->encoder = zoe_encoder_create(stream, process->start_ns, write_events, builder);
    write_encoded_chunk(builder,
                        builder->encoder &&
                            zoe_interner_init(&builder->definitions, ZOE_DEFINITION_ID_BITS,
                                              ZOE_DEFINITION_BYTES) &&
                            zoe_process_write(&builder->codec, &builder->bytes, stream, process));
    if (builder->error) {
        destroy_builder(builder);
        return nullptr;
    }
    return builder;
}

zoe_encoder *zoe_stream_builder_get_encoder(zoe_stream_builder *builder) {
    return builder->encoder;
}

uint32_t zoe_insert_definition(zoe_interner *table, const zoe_interner_key *key) {
    zoe_interner_key truncated = *key;
    truncated.text = zoe_truncate_utf8(key->text, ZOE_MAX_NAME);
    zoe_interner_key overflow = {{ZOE_DEFINITION_SITE},
                                 zoe_slice_from_text(ZOE_OVERFLOW_NAME, SIZE_MAX)};
    size_t required_size = zoe_interner_get_entry_size(truncated.text.size) +
                           zoe_interner_get_entry_size(overflow.text.size);
    if (table->count + 2 < ZOE_MAX_DEFINITIONS &&
        table->arena_used + required_size <= table->arena_capacity) {
        return zoe_interner_insert(table, &truncated);
    }
    uint32_t id = zoe_interner_find(table, &truncated);
    return id || key->numbers[0] != ZOE_DEFINITION_SITE ? id
                                                        : zoe_interner_insert(table, &overflow);
}

void zoe_insert_definition_with_id(zoe_interner *table, uint32_t id, const zoe_interner_key *key) {
    while (table->count < id) {
        uint32_t next = table->count + 1;
        zoe_interner_key placeholder = {{ZOE_DEFINITION_TEXT, 0, 0, next},
                                        zoe_slice_from_text(nullptr, 0)};
        bool is_valid = next == id && key->numbers[0] && key->text.size <= ZOE_MAX_NAME;
        if ((!is_valid || zoe_interner_insert(table, key) != id) &&
            zoe_interner_insert(table, &placeholder) != next) {
            break;
        }
    }
}

static uint32_t register_wait_site(zoe_stream_builder *builder, uint32_t id) {
    const zoe_interner_entry *entry = zoe_interner_get(&builder->definitions, id);
    if (entry && entry->numbers[0] == ZOE_DEFINITION_SITE) {
        zoe_encoder_define_wait(builder->encoder, id, entry->numbers[3]);
    }
    return id;
}

uint32_t zoe_stream_builder_define(zoe_stream_builder *builder, zoe_definition_kind kind,
                                   zoe_slice text, uint32_t a, uint32_t b, uint32_t c) {
    zoe_interner_key key = {{kind, a, b, c}, text};
    return register_wait_site(builder, zoe_insert_definition(&builder->definitions, &key));
}

void zoe_stream_builder_copy_definition(zoe_stream_builder *builder, uint32_t id,
                                        const zoe_interner_key *key) {
    zoe_insert_definition_with_id(&builder->definitions, id, key);
    register_wait_site(builder, id);
}

void zoe_encoder_add_gap(zoe_encoder *encoder, int64_t end_ns, uint64_t events) {
    zoe_stream_end progress = zoe_encoder_get_progress(encoder);
    zoe_directory missing = {.end_ns = ZOE_MAX(end_ns, progress.time_ns),
                             .ends_pass = true,
                             .events_before = progress.events,
                             .events = ZOE_MIN(events, (INT64_MAX - progress.events) / 2)};
    zoe_encoder_restore_from_chunk(encoder, progress.chunks, &missing, true);
}

bool zoe_stream_builder_finish(zoe_stream_builder *builder, const zoe_stream_end *end) {
    write_definitions(builder);
    if (end) {
        zoe_stream_end final_end = zoe_encoder_get_progress(builder->encoder);
        final_end.reason = end->reason;
        final_end.code = end->code;
        write_encoded_chunk(
            builder, zoe_end_write(&builder->codec, &builder->bytes, builder->stream, &final_end));
    }
    return destroy_builder(builder);
}
