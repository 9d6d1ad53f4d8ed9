#include "tool/formats/common/source.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <zlib.h>

#include "core/os/assert.h"
#include "core/os/file_access.h"

static constexpr unsigned BLOCK_SIZE = 128u << 10;
/* Enough bytes to detect the format. */
static constexpr size_t PEEK_SIZE = 16;
static constexpr size_t STRIDE = 128;

bool zoe_source_open(zoe_source *source, zoe_import *import, zoe_handle handle) {
    /* zlib reads uncompressed input unchanged. */
    *source = (zoe_source){.import = import,
                           .file = gzdopen(zoe_os_export_handle(handle), "r"),
                           .line = 1,
                           .column = 1};
    if (!source->file) {
        zoe_os_close(handle);
        return zoe_import_check(import, ZOE_OS_ERROR_NO_MEMORY);
    }
    gzbuffer(source->file, BLOCK_SIZE / 2);
    return true;
}

void zoe_source_close(zoe_source *source) {
    gzclose(source->file);
    zoe_array_free(&source->block);
}

bool zoe_source_read(zoe_source *source, size_t min_size) {
    min_size = ZOE_MAX(min_size, BLOCK_SIZE);
    uint8_t *destination = zoe_buffer_reserve(&source->block, min_size);
    if (!destination) {
        return zoe_import_check(source->import, ZOE_OS_ERROR_NO_MEMORY);
    }
    int size = gzread(source->file, destination, (unsigned)min_size);
    int status;
    gzerror(source->file, &status);
    if (size < 0 && status == Z_ERRNO) {
        return zoe_import_reject(source->import, " cannot be read: %s; check the path",
                                 zoe_os_describe_last_error());
    }
    if (size < 0) {
        return zoe_import_check_memory(source->import, status != Z_MEM_ERROR) &&
               zoe_import_reject(source->import, " is a damaged gzip file; copy it again, or "
                                                 "import the part that zcat can decompress");
    }
    source->import->is_truncated |= size == 0 && status == Z_BUF_ERROR;
    source->block.count += (size_t)size;
    return size > 0;
}

/* Compilers vectorize the fixed-length inner loop. */
static size_t count_newlines(const uint8_t *bytes, size_t size) {
    size_t count = 0, offset = 0;
    for (; offset + STRIDE <= size; offset += STRIDE) {
        uint8_t stride_count = 0;
        for (size_t i = 0; i < STRIDE; i++) {
            stride_count = (uint8_t)(stride_count + (bytes[offset + i] == '\n'));
        }
        count += stride_count;
    }
    for (; offset < size; offset++) {
        count += bytes[offset] == '\n';
    }
    return count;
}

void zoe_source_consume(zoe_source *source, size_t size) {
    ZOE_ASSERT(size <= source->block.count);
    const uint8_t *bytes = source->block.items;
    size_t newline_count = count_newlines(bytes, size);
    source->line += newline_count;
    if (newline_count == 0) {
        source->column += size;
    } else {
        for (source->column = 1; bytes[size - source->column] != '\n'; source->column++) {
        }
    }
    zoe_array_remove(&source->block, 0, size);
}

zoe_slice zoe_source_peek(zoe_source *source) {
    zoe_buffer *block = &source->block;
    if (zoe_source_read(source, 0) && block->count >= 3 &&
        memcmp(block->items, "\xef\xbb\xbf", 3) == 0) {
        zoe_array_remove(block, 0, 3);
    }
    do {
        size_t space_count = 0;
        while (space_count < block->count && isspace(block->items[space_count])) {
            space_count++;
        }
        zoe_source_consume(source, space_count);
    } while (block->count < PEEK_SIZE && zoe_source_read(source, 0));
    return zoe_buffer_to_slice(block);
}

bool zoe_source_reject(zoe_source *source, size_t offset, const char *reason) {
    zoe_source_consume(source, ZOE_MIN(offset, source->block.count));
    return zoe_import_reject(source->import, ", line %" PRIu64 ", column %" PRIu64 ": %s",
                             source->line, source->column, reason);
}
