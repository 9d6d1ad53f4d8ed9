/* Definitions: the names and source locations that events refer to by id. Ids belong to one
 * stream and count from 1; 0 means none. A definition refers only to lower ids. */
#ifndef ZOE_CORE_FORMAT_DEFINITIONS_H
#define ZOE_CORE_FORMAT_DEFINITIONS_H

#include "core/base/array.h"
#include "core/format/chunk.h"
#include "core/format/interner.h"

#define ZOE_DEFINITION_ID_BITS 19
#define ZOE_MAX_DEFINITIONS (1u << ZOE_DEFINITION_ID_BITS)
/* Replaces every new name once the table is full. */
#define ZOE_OVERFLOW_NAME "(too many names)"
#define ZOE_DEFINITION_BYTES ((size_t)32 << 20)
#define ZOE_MAX_NAME 16384

/* A definition is an interned key: numbers[0] is the kind, and the rest are as listed. */
typedef enum zoe_definition_kind : uint32_t {
    ZOE_DEFINITION_TEXT = 1,  /* a file, a thread's name, a unit, a key */
    ZOE_DEFINITION_LOCATION,  /* function name; file (TEXT), line */
    ZOE_DEFINITION_SITE,      /* zone name; LOCATION, colour, zoe_wait */
    ZOE_DEFINITION_FRAME_SET, /* name; window ordinal, 1 if the program itself marks set 0 */
    ZOE_DEFINITION_PLOT,      /* name; unit (TEXT) */
    ZOE_DEFINITION_FACT,      /* value; key (TEXT), revision. The highest id of a key wins. */
    ZOE_DEFINITION_TRACK,     /* queue name; API (TEXT), device (TEXT), ordinal */
    ZOE_DEFINITION_STACK,     /* module; the caller (STACK), the function (LOCATION) */
    ZOE_DEFINITION_KINDS
} zoe_definition_kind;

static inline uint32_t zoe_get_definition_id(zoe_cursor *cursor) {
    return (uint32_t)zoe_get_bounded(cursor, ZOE_MAX_DEFINITIONS - 1);
}

/* A position in an arena of interned definitions. A zeroed cursor is at the start. */
typedef struct zoe_definition_cursor {
    size_t offset;
    uint32_t count; /* the definitions before it, which is also the id of the last of them */
} zoe_definition_cursor;

/* Reads one entry into `key` and advances `cursor`. `arena` may belong to another process, so it is
 * validated. Returns false at its end or at an invalid entry. */
bool zoe_definition_read_next(zoe_slice arena, zoe_definition_cursor *cursor,
                              zoe_interner_key *key);

/* Appends one chunk of definitions to `out`, starting at `cursor`, and advances `cursor`. Returns
 * false if none remain, or when memory runs out. */
bool zoe_definitions_write(zoe_codec *codec, zoe_buffer *out, uint64_t stream, zoe_slice arena,
                           zoe_definition_cursor *cursor);

typedef struct zoe_definition {
    uint32_t numbers[4]; /* all 0 for an id that is not known */
    uint32_t length;
    const char *text; /* NUL-terminated */
} zoe_definition;

/* The definitions of one stream, as a reader collects them. A zeroed one is empty. */
typedef struct zoe_dictionary {
    ZOE_ARRAY(zoe_definition) entries; /* by id */
    ZOE_ARRAY(char *) texts;
    size_t text_bytes;
} zoe_dictionary;

/* Chunks may be added in any order, and more than once. Returns false for a damaged chunk. */
bool zoe_dictionary_add(zoe_dictionary *dictionary, zoe_codec *codec, const zoe_chunk *chunk);
void zoe_dictionary_free(zoe_dictionary *dictionary);

/* Never returns nullptr: an `id` that is unknown, or not of `kind`, gives zeros and an empty text.
 * The text is valid until zoe_dictionary_free, and the entry until the next zoe_dictionary_add. */
const zoe_definition *zoe_dictionary_get(const zoe_dictionary *dictionary, uint32_t id,
                                         zoe_definition_kind kind);

typedef struct zoe_site_info {
    const char *name;
    const char *function;
    const char *file;
    uint32_t line;
    uint32_t color;
    uint32_t wait;
} zoe_site_info;

zoe_site_info zoe_dictionary_get_site(const zoe_dictionary *dictionary, uint32_t id);

#endif
