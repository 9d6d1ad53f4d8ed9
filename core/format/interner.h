/* The string interner. It gives each distinct pair of text and numbers an id, counting from 1.
 *
 * Entries never move and are never removed. Lookups need no lock, even during an insertion;
 * insertions need one among themselves. Memory is reserved up front, is touched only as it is
 * used, and does not come from malloc. */
#ifndef ZOE_CORE_FORMAT_INTERNER_H
#define ZOE_CORE_FORMAT_INTERNER_H

#include <stdatomic.h>
#include <string.h>

#include "core/base/bytes.h"
#include "core/base/map.h"

typedef struct zoe_interner_key {
    uint32_t numbers[4];
    zoe_slice text;
} zoe_interner_key;

typedef struct zoe_interner_entry {
    _Atomic uint64_t counter; /* starts at 0, for the owner's use */
    uint32_t id;
    uint32_t numbers[4];
    uint32_t length;
    char text[]; /* NUL-terminated */
} zoe_interner_entry;

typedef struct zoe_interner {
    uint8_t *arena; /* the entries, back to back in the order of their ids */
    size_t arena_used;
    size_t arena_capacity;
    uint32_t *offsets;       /* by id */
    _Atomic uint32_t *table; /* 1 + an offset, which saves a lookup one cache miss over an id */
    uint32_t id_bits;
    _Atomic uint32_t table_bits;
    _Atomic uint32_t count;
} zoe_interner;

/* Reserves memory for ids below 2^id_bits (10 to 24) and `arena_bytes` (under 4 GiB) of entries. */
bool zoe_interner_init(zoe_interner *interner, uint32_t id_bits, size_t arena_bytes);
void zoe_interner_free(zoe_interner *interner);

/* The id, or 0 when the key is absent. */
uint32_t zoe_interner_find(const zoe_interner *interner, const zoe_interner_key *key);
/* The id, new or old, or 0 when the interner is full. */
uint32_t zoe_interner_insert(zoe_interner *interner, const zoe_interner_key *key);

/* Reads whole words, of which the last two may overlap. */
static inline uint64_t zoe_hash_text(uint64_t seed, zoe_slice text) {
    uint64_t hash = zoe_hash_u64(seed) + text.size;
    uint64_t word = 0;
    if (text.size >= 8) {
        for (size_t offset = 0; offset + 8 < text.size; offset += 8) {
            memcpy(&word, text.data + offset, 8);
            hash = zoe_hash_u64(hash ^ word);
        }
        memcpy(&word, text.data + text.size - 8, 8);
    } else if (text.size >= 4) {
        uint32_t first, last;
        memcpy(&first, text.data, 4);
        memcpy(&last, text.data + text.size - 4, 4);
        word = first | (uint64_t)last << 32;
    } else {
        word = zoe_load_le(text.data, text.size);
    }
    return zoe_hash_u64(zoe_hash_u64(hash ^ word));
}

static inline zoe_interner_entry *zoe_interner_get_unchecked(const zoe_interner *interner,
                                                             uint32_t known_id) {
    return (zoe_interner_entry *)(interner->arena + interner->offsets[known_id]);
}

/* nullptr for an id that was never assigned. */
static inline zoe_interner_entry *zoe_interner_get(const zoe_interner *interner, uint32_t id) {
    if (id - 1 >= atomic_load_explicit(&interner->count, memory_order_acquire)) {
        return nullptr;
    }
    return zoe_interner_get_unchecked(interner, id);
}

/* The size in the arena of an entry with `length` bytes of text. */
static inline size_t zoe_interner_get_entry_size(size_t length) {
    return (offsetof(zoe_interner_entry, text) + length + 8) & ~(size_t)7;
}

#endif
