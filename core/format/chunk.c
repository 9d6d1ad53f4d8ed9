#include "core/format/chunk.h"

#include <string.h>

/* For its custom allocators, and the name of one parameter. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "core/base/allocator.h"
#include "core/base/array.h"

#if defined(ZOE_HIDDEN_ZSTD)
/* zstd calls these weak functions if any module defines them. One hidden reference to each has the
 * linker resolve them to NULL. */
__attribute__((weak, visibility("hidden"))) void ZSTD_trace_compress_begin(void),
    ZSTD_trace_compress_end(void), ZSTD_trace_decompress_begin(void),
    ZSTD_trace_decompress_end(void);
__attribute__((used)) static void (*const trace_functions[])(void) = {
    ZSTD_trace_compress_begin, ZSTD_trace_compress_end, ZSTD_trace_decompress_begin,
    ZSTD_trace_decompress_end};
#endif

static constexpr unsigned LAST_KNOWN_ZSTD = ZSTD_VERSION_MAJOR * 100 + ZSTD_VERSION_MINOR;

enum {
    VERSION_OFFSET = 4,
    TYPE_OFFSET = 6,
    SIZE_OFFSET = 8,
    STREAM_OFFSET = 12,
    SEQUENCE_OFFSET = 20,
    CHECKSUM_OFFSET = 28,
};

static const uint8_t sync_marker[4] = {0x89, 'Z', 'O', 'E'};

/* 32-bit FNV-1a. */
static uint32_t compute_header_checksum(const uint8_t *header) {
    uint32_t hash = 2166136261u;
    for (size_t i = 0; i < CHECKSUM_OFFSET; i++) {
        hash = (hash ^ header[i]) * 16777619u;
    }
    return hash;
}

zoe_chunk_status zoe_chunk_parse(zoe_slice bytes, zoe_chunk *chunk) {
    const uint8_t *start = bytes.data;
    *chunk = (zoe_chunk){.bytes = {start, ZOE_CHUNK_HEADER_SIZE}};
    if (bytes.size > 0 &&
        memcmp(start, sync_marker, ZOE_MIN(bytes.size, sizeof sync_marker)) != 0) {
        return ZOE_CHUNK_DAMAGED;
    }
    if (bytes.size < ZOE_CHUNK_HEADER_SIZE) {
        return ZOE_CHUNK_INCOMPLETE;
    }
    if (zoe_load_le(start + CHECKSUM_OFFSET, 4) != compute_header_checksum(start)) {
        return ZOE_CHUNK_DAMAGED;
    }
    chunk->header = (zoe_chunk_header){
        .version = (uint16_t)zoe_load_le(start + VERSION_OFFSET, 2),
        .type = (uint16_t)zoe_load_le(start + TYPE_OFFSET, 2),
        .size = (uint32_t)zoe_load_le(start + SIZE_OFFSET, 4),
        .stream = zoe_load_le(start + STREAM_OFFSET, 8),
        .sequence = zoe_load_le(start + SEQUENCE_OFFSET, 8),
    };
    if (chunk->header.version != ZOE_FORMAT_VERSION) {
        return ZOE_CHUNK_UNSUPPORTED_VERSION;
    }
    if (chunk->header.size > ZOE_MAX_CHUNK_SIZE) {
        return ZOE_CHUNK_DAMAGED;
    }
    chunk->bytes.size += chunk->header.size;
    return bytes.size < chunk->bytes.size ? ZOE_CHUNK_INCOMPLETE : ZOE_CHUNK_OK;
}

size_t zoe_chunk_find(zoe_slice bytes) {
    for (size_t offset = 0; offset < bytes.size; offset++) {
        const uint8_t *start = memchr(bytes.data + offset, sync_marker[0], bytes.size - offset);
        if (!start) {
            break;
        }
        offset = (size_t)(start - bytes.data);
        zoe_chunk chunk;
        if (zoe_chunk_parse((zoe_slice){start, bytes.size - offset}, &chunk) != ZOE_CHUNK_DAMAGED) {
            return offset;
        }
    }
    return bytes.size;
}

void zoe_codec_free(zoe_codec *codec) {
    ZSTD_freeCCtx(codec->compressor);
    ZSTD_freeDCtx(codec->decompressor);
    zoe_array_free(&codec->scratch);
    *codec = (zoe_codec){0};
}

static void configure_compressor(ZSTD_CCtx *compressor, bool is_high_entropy) {
    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
    /* One of these parameters is experimental, so a later library may give it another meaning. */
    if (is_high_entropy && ZSTD_versionNumber() / 100 <= LAST_KNOWN_ZSTD) {
        /* The target length is the stride of the match search, so the maximum skips the search.
         * That also disables Huffman coding of literals, so it is enabled explicitly. The value for
         * "enable" is 1 in every zstd version, under a name that has changed. */
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_strategy, ZSTD_fast);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_targetLength, ZSTD_TARGETLENGTH_MAX);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_hashLog, ZSTD_HASHLOG_MIN);
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode, 1);
    }
}

static void *allocate_for_zstd(void *, size_t size) {
    return zoe_allocate(size);
}

static void deallocate_for_zstd(void *, void *block) {
    zoe_deallocate(block);
}

static const ZSTD_customMem zstd_allocator = {allocate_for_zstd, deallocate_for_zstd};

static bool write_section(zoe_codec *codec, zoe_buffer *out, const zoe_section *section) {
    if (!codec->compressor) {
        codec->compressor = ZSTD_createCCtx_advanced(zstd_allocator);
    }
    if (!codec->compressor || section->bytes.size > ZOE_MAX_CHUNK_SIZE) {
        return false;
    }
    size_t bound = ZSTD_compressBound(section->bytes.size);
    uint8_t *destination = zoe_buffer_reserve(out, bound);
    if (!destination) {
        return false;
    }
    configure_compressor(codec->compressor, section->is_high_entropy);
    size_t size = ZSTD_compress2(codec->compressor, destination, bound, section->bytes.data,
                                 section->bytes.size);
    if (ZSTD_isError(size)) {
        return false;
    }
    out->count += size;
    return true;
}

bool zoe_chunk_write(zoe_codec *codec, zoe_buffer *out, zoe_chunk_header header,
                     const zoe_section *sections, size_t count) {
    size_t start = out->count;
    bool had_failed = out->failed;
    bool ok = zoe_buffer_reserve(out, ZOE_CHUNK_HEADER_SIZE) != nullptr;
    out->count += ZOE_CHUNK_HEADER_SIZE;
    for (size_t i = 0; ok && i < count; i++) {
        ok = write_section(codec, out, &sections[i]);
    }
    size_t size = out->count - start - ZOE_CHUNK_HEADER_SIZE;
    if (!ok || size > ZOE_MAX_CHUNK_SIZE) {
        out->count = start;
        out->failed = had_failed;
        return false;
    }
    uint8_t *header_bytes = out->items + start;
    memcpy(header_bytes, sync_marker, sizeof sync_marker);
    zoe_store_le(header_bytes + VERSION_OFFSET, ZOE_FORMAT_VERSION, 2);
    zoe_store_le(header_bytes + TYPE_OFFSET, header.type, 2);
    zoe_store_le(header_bytes + SIZE_OFFSET, size, 4);
    zoe_store_le(header_bytes + STREAM_OFFSET, header.stream, 8);
    zoe_store_le(header_bytes + SEQUENCE_OFFSET, header.sequence, 8);
    zoe_store_le(header_bytes + CHECKSUM_OFFSET, compute_header_checksum(header_bytes), 4);
    return true;
}

bool zoe_chunk_write_scratch(zoe_codec *codec, zoe_buffer *out, zoe_chunk_header header) {
    zoe_section section = {.bytes = zoe_buffer_to_slice(&codec->scratch)};
    return !codec->scratch.failed && zoe_chunk_write(codec, out, header, &section, 1);
}

/* One flipped bit could otherwise disable the checksum (RFC 8878, 3.1.1.1.1.5). This also rejects
 * skippable and legacy frames, which zstd would accept. */
static bool has_checksum(zoe_slice frame) {
    return frame.size > 4 && zoe_load_le(frame.data, 4) == ZSTD_MAGICNUMBER && (frame.data[4] & 4);
}

/* Returns zstd frame number `index` of the payload, or an empty slice if it does not exist. */
static zoe_slice find_frame(const zoe_chunk *chunk, size_t index) {
    zoe_cursor payload = zoe_cursor_from_slice(chunk->bytes);
    zoe_slice frame = zoe_get_bytes(&payload, ZOE_CHUNK_HEADER_SIZE);
    for (size_t i = 0; i <= index && frame.size > 0; i++) {
        zoe_slice remaining = {payload.position, zoe_cursor_get_remaining(&payload)};
        size_t size = has_checksum(remaining)
                          ? ZSTD_findFrameCompressedSize(remaining.data, remaining.size)
                          : 0;
        frame = zoe_get_bytes(&payload, ZSTD_isError(size) ? 0 : size);
    }
    return frame;
}

bool zoe_chunk_read(zoe_codec *codec, const zoe_chunk *chunk, size_t index, zoe_buffer *out) {
    zoe_buffer_clear(out);
    zoe_slice frame = find_frame(chunk, index);
    unsigned long long size = ZSTD_getFrameContentSize(frame.data, frame.size);
    if (frame.size == 0 || size > ZOE_MAX_CHUNK_SIZE) {
        return false;
    }
    if (!codec->decompressor) {
        codec->decompressor = ZSTD_createDCtx_advanced(zstd_allocator);
    }
    uint8_t *destination = codec->decompressor ? zoe_buffer_reserve(out, size) : nullptr;
    if (!destination || ZSTD_decompressDCtx(codec->decompressor, destination, size, frame.data,
                                            frame.size) != size) {
        return false;
    }
    out->count = size;
    return true;
}

zoe_cursor zoe_chunk_read_scratch(zoe_codec *codec, const zoe_chunk *chunk) {
    bool ok = zoe_chunk_read(codec, chunk, 0, &codec->scratch);
    zoe_cursor cursor = zoe_cursor_from_slice(ok ? zoe_buffer_to_slice(&codec->scratch)
                                                 : zoe_slice_from_text(nullptr, 0));
    cursor.failed = !ok;
    return cursor;
}
