/* Chunks, the unit of both the wire and the file. docs/format.md is the specification. */
#ifndef ZOE_CORE_FORMAT_CHUNK_H
#define ZOE_CORE_FORMAT_CHUNK_H

#include "core/base/bytes.h"

#define ZOE_FORMAT_VERSION 1
#define ZOE_CHUNK_HEADER_SIZE 32
/* Limits both a payload and any one section once it is decompressed. */
#define ZOE_MAX_CHUNK_SIZE ((size_t)16 << 20)
/* Times lie in [0, ZOE_MAX_TIME_NS], so sums and differences of a few cannot overflow. */
#define ZOE_MAX_TIME_NS ((INT64_C(1) << 61) - 1)

typedef enum zoe_chunk_type : uint16_t {
    ZOE_CHUNK_FILE = 1,    /* opens a file; no payload */
    ZOE_CHUNK_PROCESS,     /* opens a stream: control.h */
    ZOE_CHUNK_DEFINITIONS, /* definitions.h */
    ZOE_CHUNK_EVENTS,      /* events.h */
    ZOE_CHUNK_END,         /* closes a stream: control.h */
    ZOE_CHUNK_INDEX,       /* files only: core/file/ */
    ZOE_CHUNK_HELLO,       /* wire only, from the reader: control.h */
    ZOE_CHUNK_REJECTION,   /* wire only, to the reader: control.h */
} zoe_chunk_type;

typedef struct zoe_chunk_header {
    uint16_t version;
    uint16_t type;
    uint32_t size;   /* of the payload */
    uint64_t stream; /* random, and new with each start of a profiler */
    /* EVENTS: consecutive from 0. END: the number of EVENTS chunks. DEFINITIONS: the first id. */
    uint64_t sequence;
} zoe_chunk_header;

typedef struct zoe_chunk {
    zoe_chunk_header header;
    zoe_slice bytes; /* header and payload */
} zoe_chunk;

typedef enum zoe_chunk_status {
    ZOE_CHUNK_OK,
    ZOE_CHUNK_INCOMPLETE, /* more bytes are needed; `chunk->bytes.size` is the required total */
    ZOE_CHUNK_DAMAGED,    /* no valid header starts here */
    ZOE_CHUNK_UNSUPPORTED_VERSION, /* a valid header, but `chunk->header.version` is unsupported */
} zoe_chunk_status;

/* Parses the chunk at the start of `bytes`. A payload is validated when its sections are read. */
zoe_chunk_status zoe_chunk_parse(zoe_slice bytes, zoe_chunk *chunk);
/* Returns the first offset at which zoe_chunk_parse is not ZOE_CHUNK_DAMAGED, or `bytes.size`. */
size_t zoe_chunk_find(zoe_slice bytes);

/* The compression state of one thread. A zeroed one is ready. */
typedef struct zoe_codec {
    struct ZSTD_CCtx_s *compressor;
    struct ZSTD_DCtx_s *decompressor;
    zoe_buffer scratch; /* the body of a one-section chunk */
} zoe_codec;

void zoe_codec_free(zoe_codec *codec);

typedef struct zoe_section {
    zoe_slice bytes;
    bool is_high_entropy; /* it seldom repeats, so the match search is skipped */
} zoe_section;

/* Appends a chunk to `out`, with the type, stream and sequence of `header`. On failure, returns
 * false and leaves `out` unchanged. */
bool zoe_chunk_write(zoe_codec *codec, zoe_buffer *out, zoe_chunk_header header,
                     const zoe_section *sections, size_t count);
/* Like zoe_chunk_write, with `codec->scratch` as the only section. */
bool zoe_chunk_write_scratch(zoe_codec *codec, zoe_buffer *out, zoe_chunk_header header);

/* Decompresses section `index` into `out`. Returns false if the section is missing or damaged. */
[[nodiscard]] bool zoe_chunk_read(zoe_codec *codec, const zoe_chunk *chunk, size_t index,
                                  zoe_buffer *out);
/* Decompresses section 0 into `codec->scratch`, and returns a cursor over it, with `failed` set on
 * an error. */
zoe_cursor zoe_chunk_read_scratch(zoe_codec *codec, const zoe_chunk *chunk);

static inline int64_t zoe_get_time(zoe_cursor *cursor) {
    return (int64_t)zoe_get_bounded(cursor, ZOE_MAX_TIME_NS);
}

/* A time that is stored as a signed distance from another. */
static inline int64_t zoe_get_time_from(zoe_cursor *cursor, int64_t base_ns) {
    uint64_t time_ns = (uint64_t)base_ns + (uint64_t)zoe_get_signed(cursor);
    cursor->failed |= time_ns > ZOE_MAX_TIME_NS;
    return cursor->failed ? base_ns : (int64_t)time_ns;
}

#endif
