/* Finds the pages of the index, from the end of the file backwards, and rebuilds missing ones by
 * running the indexer over the chunks that they would have described. */
#include "tool/capture/file.h"

static constexpr size_t WINDOW_SIZE = 256 << 10;

typedef struct file_window {
    const zoe_capture_file *file;
    uint64_t offset;
    zoe_buffer bytes;
} file_window;

/* The bytes from `offset` on: at least `size`, unless `limit` or the end of the file comes
 * first. */
static zoe_slice read_file_window(file_window *window, uint64_t offset, size_t size,
                                  uint64_t limit) {
    size = ZOE_MIN(size, limit - offset);
    if (offset < window->offset || offset + size > window->offset + window->bytes.count) {
        window->offset = offset;
        zoe_file_read(window->file, offset, size, &window->bytes);
    }
    size_t skipped = offset - window->offset;
    size = ZOE_MIN(window->bytes.count - skipped, limit - offset);
    return size && window->bytes.items ? (zoe_slice){window->bytes.items + skipped, size}
                                       : zoe_slice_from_text(nullptr, 0);
}

static zoe_chunk_status read_chunk_at(file_window *window, uint64_t offset, uint64_t limit,
                                      zoe_chunk *chunk) {
    zoe_chunk_status status =
        zoe_chunk_parse(read_file_window(window, offset, ZOE_CHUNK_HEADER_SIZE, limit), chunk);
    if (status == ZOE_CHUNK_INCOMPLETE && chunk->bytes.size > ZOE_CHUNK_HEADER_SIZE) {
        /* Reading the next header too halves the reads of a scan. */
        size_t size = chunk->bytes.size + ZOE_CHUNK_HEADER_SIZE;
        status = zoe_chunk_parse(read_file_window(window, offset, size, limit), chunk);
    }
    return status;
}

/* The offset of the first complete header at or after `offset`, or else `limit`. */
static uint64_t find_next_header(file_window *window, uint64_t offset, uint64_t limit) {
    while (offset + ZOE_CHUNK_HEADER_SIZE <= limit) {
        zoe_slice bytes = read_file_window(window, offset, ZOE_CHUNK_HEADER_SIZE, limit);
        if (bytes.size <= 2 * ZOE_CHUNK_HEADER_SIZE) {
            bytes = read_file_window(window, offset, WINDOW_SIZE, limit);
        }
        if (bytes.size < ZOE_CHUNK_HEADER_SIZE) {
            break;
        }
        size_t header_offset = zoe_chunk_find(bytes);
        if (header_offset + ZOE_CHUNK_HEADER_SIZE <= bytes.size) {
            return offset + header_offset;
        }
        offset += bytes.size - ZOE_CHUNK_HEADER_SIZE + 1;
    }
    return limit;
}

/* A page stores its own offset, which rules out one that was moved or is embedded in a payload. */
static bool is_page(const zoe_chunk_header *header, uint64_t offset) {
    return header->type == ZOE_CHUNK_INDEX && header->sequence == offset && offset > 0;
}

/* The offset of the last page that starts before `end_offset`, or 0. */
static uint64_t find_previous_page(file_window *window, uint64_t end_offset, uint64_t file_size) {
    while (end_offset > 0) {
        uint64_t start_offset = end_offset - ZOE_MIN(end_offset, WINDOW_SIZE);
        uint64_t limit = ZOE_MIN(end_offset + ZOE_CHUNK_HEADER_SIZE - 1, file_size);
        uint64_t page_offset = 0;
        read_file_window(window, start_offset, limit - start_offset, limit);
        for (uint64_t offset = start_offset;
             (offset = find_next_header(window, offset, limit)) < end_offset; offset++) {
            zoe_chunk chunk;
            zoe_chunk_parse(read_file_window(window, offset, ZOE_CHUNK_HEADER_SIZE, limit), &chunk);
            page_offset = is_page(&chunk.header, offset) ? offset : page_offset;
        }
        if (page_offset) {
            return page_offset;
        }
        end_offset = start_offset;
    }
    return 0;
}

/* ---- Rebuilding ---- */

static void destroy_indexer(zoe_capture_file *file) {
    zoe_indexer_destroy(file->indexer);
    file->indexer = nullptr;
    file->last_page_is_open = false;
}

/* Adds the indexer's current page, replacing any earlier version of it. */
static void publish_rebuilt_page(zoe_capture *capture, bool close_page) {
    zoe_capture_file *file = capture->file;
    if (!file->indexer) {
        return;
    }
    if (file->last_page_is_open) {
        zoe_page_remove_last(capture);
    }
    size_t count = file->pages.count;
    zoe_buffer bytes = {0};
    zoe_chunk chunk;
    zoe_page_link link;
    if (zoe_indexer_write_page(file->indexer, (zoe_page_link){0}, &bytes) &&
        zoe_chunk_parse(zoe_buffer_to_slice(&bytes), &chunk) == ZOE_CHUNK_OK &&
        zoe_page_check(&file->codec, &chunk, &link)) {
        zoe_page_add(capture, &chunk, 0);
    } else {
        zoe_file_count_damage(file, file->position, 0, 0);
    }
    zoe_array_free(&bytes);
    file->last_page_is_open = !close_page && file->pages.count > count;
    if (close_page) {
        zoe_indexer_begin_next_page(file->indexer);
    }
}

static void commit_position(zoe_capture_file *file, uint64_t position) {
    file->position = file->stored_position = position;
    file->stored_pages = file->pages.count;
}

/* The page must describe the file from `stored_position` on. */
static void add_stored_page(zoe_capture *capture, const zoe_chunk *chunk,
                            const zoe_page_link *link) {
    zoe_capture_file *file = capture->file;
    while (file->pages.count > file->stored_pages) {
        zoe_page_remove_last(capture);
    }
    destroy_indexer(file);
    zoe_page_add(capture, chunk, link->offset);
    commit_position(file, link->offset + chunk->bytes.size);
    file->closed = link->is_last;
}

/* Indexes the chunk at `file->position`, and advances past it. False if it is damaged. */
static bool index_chunk(zoe_capture *capture, const zoe_chunk *chunk) {
    zoe_capture_file *file = capture->file;
    zoe_page_link link = {0};
    if (chunk->header.type == ZOE_CHUNK_INDEX) {
        if (!zoe_page_check(&file->codec, chunk, &link)) {
            return false;
        }
        if (is_page(&chunk->header, file->position) && link.offset == file->position &&
            link.start_offset == file->stored_position) {
            add_stored_page(capture, chunk, &link);
            return true;
        }
        if (link.is_last && file->indexer) {
            zoe_indexer_finish(file->indexer);
        }
        publish_rebuilt_page(capture, true);
        commit_position(file, file->position + chunk->bytes.size);
        file->closed = link.is_last;
        return true;
    }
    if (!file->indexer) {
        file->indexer = zoe_page_resume_indexer(file, file->pages.count);
        file->out_of_memory |= !file->indexer;
    }
    if (!file->indexer || !zoe_indexer_add(file->indexer, chunk, file->position)) {
        return false;
    }
    file->position += chunk->bytes.size;
    file->closed = false;
    if (zoe_indexer_is_page_full(file->indexer)) {
        publish_rebuilt_page(capture, true);
    }
    return true;
}

/* Stops early at a chunk that is truncated by the end of the file. */
static void scan_chunks(zoe_capture *capture, uint64_t limit) {
    zoe_capture_file *file = capture->file;
    file_window window = {.file = file};
    while (file->position < limit && !file->out_of_memory) {
        zoe_chunk chunk;
        zoe_chunk_status status = read_chunk_at(&window, file->position, limit, &chunk);
        if (status == ZOE_CHUNK_INCOMPLETE && limit == capture->file_size) {
            break;
        }
        if (status != ZOE_CHUNK_OK || !index_chunk(capture, &chunk)) {
            uint64_t next = find_next_header(&window, file->position + 1, limit);
            zoe_file_count_damage(file, file->position, next - file->position, 0);
            file->position = next;
        }
    }
    zoe_array_free(&window.bytes);
}

void zoe_chain_extend(zoe_capture *capture) {
    zoe_capture_file *file = capture->file;
    scan_chunks(capture, capture->file_size);
    if (file->mode == ZOE_CAPTURE_STATIC && !file->closed && !file->indexer) {
        file->indexer = zoe_page_resume_indexer(file, file->pages.count);
    }
    if (file->mode == ZOE_CAPTURE_STATIC && file->indexer) {
        zoe_indexer_finish(file->indexer);
    }
    publish_rebuilt_page(capture, false);
    if (file->mode == ZOE_CAPTURE_STATIC) {
        destroy_indexer(file);
    }
}

void zoe_chain_open(zoe_capture *capture) {
    zoe_capture_file *file = capture->file;
    uint64_t size = capture->file_size;
    file_window window = {.file = file};
    zoe_chunk chunk;
    ZOE_ARRAY(uint64_t) offsets = {0};
    for (uint64_t offset = find_previous_page(&window, size, size); offset > 0;) {
        zoe_cursor summary = {.failed = true};
        if (read_chunk_at(&window, offset, size, &chunk) == ZOE_CHUNK_OK &&
            is_page(&chunk.header, offset)) {
            summary = zoe_chunk_read_scratch(&file->codec, &chunk);
        }
        zoe_page_link link = zoe_page_link_read(&summary);
        bool linked =
            !summary.failed && link.previous_offset < offset && zoe_array_push(&offsets, offset);
        offset = linked ? link.previous_offset : find_previous_page(&window, offset, size);
    }
    for (size_t i = offsets.count; i-- > 0 && !file->out_of_memory;) {
        zoe_page_link link;
        if (read_chunk_at(&window, offsets.items[i], size, &chunk) != ZOE_CHUNK_OK ||
            !zoe_page_check(&file->codec, &chunk, &link) || link.offset != offsets.items[i] ||
            link.start_offset < file->position) {
            continue;
        }
        scan_chunks(capture, link.start_offset);
        publish_rebuilt_page(capture, true);
        commit_position(file, link.start_offset);
        add_stored_page(capture, &chunk, &link);
    }
    zoe_array_free(&offsets);
    zoe_array_free(&window.bytes);
    zoe_chain_extend(capture);
}
