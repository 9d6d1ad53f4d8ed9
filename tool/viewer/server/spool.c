#include "tool/viewer/server/spool.h"

#include "core/base/array.h"
#include "core/os/assert.h"
#include "core/os/file.h"
#include "tool/capture/scratch.h"

static bool open_file(zoe_spool_file *file) {
    *file = (zoe_spool_file){zoe_scratch_create()};
    file->writer = zoe_is_valid_handle(file->handle) ? zoe_writer_create(file->handle) : nullptr;
    return file->writer;
}

static void close_file(zoe_spool_file *file) {
    if (file->writer) {
        zoe_writer_finish(file->writer);
    }
    zoe_os_close(file->handle);
    *file = (zoe_spool_file){ZOE_NO_HANDLE};
}

bool zoe_spool_init(zoe_spool *spool, uint64_t limit) {
    *spool = (zoe_spool){limit, .next = {ZOE_NO_HANDLE}};
    return open_file(&spool->current);
}

void zoe_spool_free(zoe_spool *spool) {
    close_file(&spool->current);
    close_file(&spool->next);
    zoe_array_free(&spool->preamble);
}

static bool write_chunk(zoe_spool_file *file, const zoe_chunk *chunk) {
    file->event_bytes += chunk->header.type == ZOE_CHUNK_EVENTS ? chunk->bytes.size : 0;
    return zoe_writer_add(file->writer, chunk);
}

static bool update_preamble(zoe_spool *spool, const zoe_chunk *chunk) {
    if (chunk->header.type == ZOE_CHUNK_PROCESS) {
        spool->preamble.count = 0;
        spool->process_size = chunk->bytes.size;
    } else if (chunk->header.type != ZOE_CHUNK_DEFINITIONS) {
        return true;
    } else if (chunk->header.sequence <= 1) { /* all definitions are being resent */
        spool->preamble.count = spool->process_size;
    }
    zoe_put_bytes(&spool->preamble, chunk->bytes);
    zoe_os_set_last_error(ZOE_OS_ERROR_NO_MEMORY);
    return !spool->preamble.failed;
}

static bool open_next_file(zoe_spool *spool) {
    zoe_slice remaining = zoe_buffer_to_slice(&spool->preamble);
    zoe_chunk chunk;
    bool written = open_file(&spool->next);
    while (written && zoe_chunk_parse(remaining, &chunk) == ZOE_CHUNK_OK) {
        written = write_chunk(&spool->next, &chunk);
        remaining =
            (zoe_slice){remaining.data + chunk.bytes.size, remaining.size - chunk.bytes.size};
    }
    return written;
}

bool zoe_spool_add(zoe_spool *spool, const zoe_chunk *chunk) {
    bool has_events = chunk->header.type == ZOE_CHUNK_EVENTS;
    if (has_events && !spool->next.writer && spool->current.event_bytes >= spool->limit / 2 &&
        !open_next_file(spool)) {
        return false;
    }
    return update_preamble(spool, chunk) && write_chunk(&spool->current, chunk) &&
           (!spool->next.writer || write_chunk(&spool->next, chunk));
}

bool zoe_spool_is_full(const zoe_spool *spool) {
    return spool->next.writer && spool->current.event_bytes >= spool->limit;
}

void zoe_spool_rotate(zoe_spool *spool) {
    ZOE_ASSERT(spool->next.writer);
    close_file(&spool->current);
    spool->current = spool->next;
    spool->next = (zoe_spool_file){ZOE_NO_HANDLE};
}
