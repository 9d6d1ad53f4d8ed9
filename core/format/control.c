/* Each of these chunks is one section of varints and texts. Readers ignore what follows the fields
 * that they know. */
#include "core/format/control.h"

#include <string.h>

static zoe_buffer *begin_body(zoe_codec *codec) {
    zoe_buffer_clear(&codec->scratch);
    return &codec->scratch;
}

static zoe_cursor open_body(zoe_codec *codec, const zoe_chunk *chunk, zoe_chunk_type type) {
    zoe_cursor cursor = zoe_chunk_read_scratch(codec, chunk);
    cursor.failed |= chunk->header.type != type;
    return cursor;
}

static void put_string(zoe_buffer *buffer, const char *string) {
    const char *end = memchr(string, '\0', ZOE_METADATA_SIZE);
    zoe_slice text = zoe_slice_from_text(string, end ? (size_t)(end - string) : ZOE_METADATA_SIZE);
    zoe_put_text(buffer, zoe_truncate_utf8(text, ZOE_METADATA_SIZE - 1));
}

static void get_string(zoe_cursor *cursor, char string[ZOE_METADATA_SIZE]) {
    zoe_slice text = zoe_truncate_utf8(zoe_get_text(cursor), ZOE_METADATA_SIZE - 1);
    memset(string, 0, ZOE_METADATA_SIZE);
    memcpy(string, text.data, text.size);
}

bool zoe_process_write(zoe_codec *codec, zoe_buffer *out, uint64_t stream,
                       const zoe_process *process) {
    zoe_buffer *body = begin_body(codec);
    zoe_put_varint(body, process->pid);
    zoe_put_varint(body, process->parent_pid);
    zoe_put_varint(body, process->cores);
    zoe_put_varint(body, (uint64_t)process->start_ns);
    zoe_put_signed(body, process->start_unix_ns);
    put_string(body, process->program);
    put_string(body, process->build);
    put_string(body, process->host);
    put_string(body, process->system);
    put_string(body, process->cpu);
    put_string(body, process->clock);
    zoe_chunk_header header = {.type = ZOE_CHUNK_PROCESS, .stream = stream};
    return zoe_chunk_write_scratch(codec, out, header);
}

bool zoe_process_read(zoe_codec *codec, const zoe_chunk *chunk, zoe_process *process) {
    zoe_cursor body = open_body(codec, chunk, ZOE_CHUNK_PROCESS);
    process->pid = zoe_get_u32(&body);
    process->parent_pid = zoe_get_u32(&body);
    process->cores = zoe_get_u32(&body);
    process->start_ns = zoe_get_time(&body);
    process->start_unix_ns = zoe_get_signed(&body);
    get_string(&body, process->program);
    get_string(&body, process->build);
    get_string(&body, process->host);
    get_string(&body, process->system);
    get_string(&body, process->cpu);
    get_string(&body, process->clock);
    return !body.failed;
}

bool zoe_end_write(zoe_codec *codec, zoe_buffer *out, uint64_t stream, const zoe_stream_end *end) {
    zoe_buffer *body = begin_body(codec);
    zoe_put_varint(body, end->events);
    zoe_put_varint(body, (uint64_t)end->time_ns);
    zoe_put_varint(body, end->reason);
    zoe_put_varint(body, end->code);
    zoe_chunk_header header = {.type = ZOE_CHUNK_END, .stream = stream, .sequence = end->chunks};
    return zoe_chunk_write_scratch(codec, out, header);
}

bool zoe_end_read(zoe_codec *codec, const zoe_chunk *chunk, zoe_stream_end *end) {
    zoe_cursor body = open_body(codec, chunk, ZOE_CHUNK_END);
    end->chunks = chunk->header.sequence;
    end->events = zoe_get_varint(&body);
    end->time_ns = zoe_get_time(&body);
    end->reason = zoe_get_u32(&body);
    end->code = zoe_get_u32(&body);
    return !body.failed;
}

bool zoe_hello_write(zoe_codec *codec, zoe_buffer *out, const zoe_hello *hello) {
    zoe_buffer *body = begin_body(codec);
    zoe_put_varint(body, hello->role);
    put_string(body, hello->token);
    zoe_chunk_header header = {.type = ZOE_CHUNK_HELLO,
                               .stream = hello->resume_stream,
                               .sequence = hello->resume_sequence};
    return zoe_chunk_write_scratch(codec, out, header);
}

bool zoe_hello_read(zoe_codec *codec, const zoe_chunk *chunk, zoe_hello *hello) {
    zoe_cursor body = open_body(codec, chunk, ZOE_CHUNK_HELLO);
    hello->resume_stream = chunk->header.stream;
    hello->resume_sequence = chunk->header.sequence;
    hello->role = zoe_get_u32(&body);
    get_string(&body, hello->token);
    return !body.failed;
}

bool zoe_rejection_write(zoe_codec *codec, zoe_buffer *out, const char *reason) {
    put_string(begin_body(codec), reason);
    return zoe_chunk_write_scratch(codec, out, (zoe_chunk_header){.type = ZOE_CHUNK_REJECTION});
}

bool zoe_rejection_read(zoe_codec *codec, const zoe_chunk *chunk, char reason[ZOE_METADATA_SIZE]) {
    zoe_cursor body = open_body(codec, chunk, ZOE_CHUNK_REJECTION);
    get_string(&body, reason);
    return !body.failed;
}
