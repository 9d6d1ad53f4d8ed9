#include "core/file/writer.h"

#include "core/base/allocator.h"
#include "core/file/indexer.h"
#include "core/os/file.h"

struct zoe_writer {
    zoe_handle handle;
    zoe_os_error error; /* of the first failed write */
    zoe_indexer *indexer;
    zoe_page_link link; /* of the next page; its offset is the size of the file */
    zoe_buffer page;
};

static void write_bytes(zoe_writer *writer, zoe_slice bytes) {
    if (!writer->error && !zoe_os_write(writer->handle, bytes)) {
        writer->error = zoe_os_get_last_error();
    }
    writer->link.offset += bytes.size;
}

/* Returns true for ZOE_OS_ERROR_NONE, and otherwise sets the last error. */
static bool check_error(zoe_os_error error) {
    if (error) {
        zoe_os_set_last_error(error);
    }
    return !error;
}

static void destroy_writer(zoe_writer *writer) {
    zoe_indexer_destroy(writer->indexer);
    zoe_array_free(&writer->page);
    zoe_deallocate(writer);
}

/* A page that fails to encode loses no data, since a reader rebuilds missing pages. */
static void write_page(zoe_writer *writer) {
    zoe_buffer_clear(&writer->page);
    if (zoe_indexer_write_page(writer->indexer, writer->link, &writer->page)) {
        writer->link.previous_offset = writer->link.offset;
        write_bytes(writer, zoe_buffer_to_slice(&writer->page));
    }
    writer->link.start_offset = writer->link.offset;
    zoe_indexer_begin_next_page(writer->indexer);
}

zoe_writer *zoe_writer_create(zoe_handle handle) {
    zoe_writer *writer = zoe_allocate_zeroed(1, sizeof *writer);
    if (!writer) {
        return nullptr;
    }
    writer->handle = handle;
    writer->indexer = zoe_indexer_create();
    zoe_codec codec = {0};
    zoe_chunk_header header = {.type = ZOE_CHUNK_FILE};
    if (!writer->indexer || !zoe_chunk_write(&codec, &writer->page, header, nullptr, 0)) {
        writer->error = ZOE_OS_ERROR_NO_MEMORY;
    }
    zoe_codec_free(&codec);
    write_bytes(writer, zoe_buffer_to_slice(&writer->page));
    zoe_os_error error = writer->error;
    if (error) {
        destroy_writer(writer);
    }
    return check_error(error) ? writer : nullptr;
}

bool zoe_writer_add(zoe_writer *writer, const zoe_chunk *chunk) {
    bool is_file_structure =
        chunk->header.type == ZOE_CHUNK_FILE || chunk->header.type == ZOE_CHUNK_INDEX;
    if (!writer->error && !is_file_structure && !zoe_indexer_is_duplicate(writer->indexer, chunk)) {
        uint64_t offset = writer->link.offset;
        write_bytes(writer, chunk->bytes);
        zoe_indexer_add(writer->indexer, chunk, offset);
        if (zoe_indexer_is_page_full(writer->indexer)) {
            write_page(writer);
        }
    }
    return check_error(writer->error);
}

bool zoe_writer_is_ok(const zoe_writer *writer) {
    return check_error(writer->error);
}

bool zoe_writer_finish(zoe_writer *writer) {
    zoe_indexer_finish(writer->indexer);
    writer->link.is_last = true;
    write_page(writer);
    zoe_os_error error = writer->error;
    destroy_writer(writer);
    return check_error(error);
}

bool zoe_writer_finish_with_result(zoe_writer *writer, bool succeeded) {
    zoe_os_error error = zoe_os_get_last_error();
    bool finished = writer && zoe_writer_finish(writer);
    if (!succeeded) {
        zoe_os_set_last_error(error);
    }
    return succeeded && finished;
}
