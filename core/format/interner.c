#include "core/format/interner.h"

#include <string.h>

#include "core/os/memory.h"
#include "core/os/sanitizers.h"

/* The table of 2^bits slots starts at slot 2^bits. When it grows, the old table stays valid for
 * concurrent readers, and the next size is built after it. */
enum {
    FIRST_TABLE_BITS = 10
};

static size_t get_reserved_bytes(uint32_t id_bits, size_t arena_bytes) {
    return (sizeof(uint32_t) * 5 << id_bits) + arena_bytes;
}

/* Includes all the smaller tables, which precede it. */
static size_t get_table_bytes(uint32_t bits) {
    return sizeof(uint32_t) * 2 << bits;
}

static inline uint32_t hash_key(const uint32_t numbers[4], zoe_slice text) {
    uint64_t first = numbers[0] | (uint64_t)numbers[1] << 32;
    uint64_t second = numbers[2] | (uint64_t)numbers[3] << 32;
    return (uint32_t)zoe_hash_text(zoe_hash_u64(first) ^ second, text);
}

static void insert_into_table(zoe_interner *interner, uint32_t bits, uint32_t id) {
    const zoe_interner_entry *entry = zoe_interner_get(interner, id);
    uint32_t size = 1u << bits;
    uint32_t index = hash_key(entry->numbers, zoe_slice_from_text(entry->text, entry->length));
    while (atomic_load(&interner->table[size + (index & (size - 1))])) {
        index++;
    }
    atomic_store_explicit(&interner->table[size + (index & (size - 1))], interner->offsets[id] + 1,
                          memory_order_release);
}

bool zoe_interner_init(zoe_interner *interner, uint32_t id_bits, size_t arena_bytes) {
    uint32_t *memory = zoe_os_reserve_addresses(get_reserved_bytes(id_bits, arena_bytes));
    if (!memory) {
        return false;
    }
    interner->offsets = memory;
    interner->table = (_Atomic uint32_t *)(memory + ((size_t)1 << id_bits));
    interner->arena = (uint8_t *)(memory + ((size_t)5 << id_bits));
    interner->arena_used = 0;
    interner->arena_capacity = arena_bytes;
    interner->id_bits = id_bits;
    atomic_store(&interner->count, 0);
    atomic_store(&interner->table_bits, FIRST_TABLE_BITS);
    if (!zoe_os_commit(interner->table, 0, get_table_bytes(FIRST_TABLE_BITS)) ||
        !zoe_os_commit(interner->offsets, 0, sizeof *interner->offsets)) {
        zoe_interner_free(interner);
        return false;
    }
    return true;
}

void zoe_interner_free(zoe_interner *interner) {
    zoe_os_release(interner->offsets,
                   get_reserved_bytes(interner->id_bits, interner->arena_capacity));
    memset(interner, 0, sizeof *interner);
}

uint32_t zoe_interner_find(const zoe_interner *interner, const zoe_interner_key *key) {
    uint32_t bits = atomic_load_explicit(&interner->table_bits, memory_order_acquire);
    if (bits == 0) {
        return 0;
    }
    uint32_t size = 1u << bits;
    for (uint32_t index = hash_key(key->numbers, key->text);; index++) {
        uint32_t slot = atomic_load_explicit(&interner->table[size + (index & (size - 1))],
                                             memory_order_acquire);
        if (!slot) {
            return 0;
        }
        const zoe_interner_entry *entry = (zoe_interner_entry *)(interner->arena + slot - 1);
        if (entry->length == key->text.size &&
            memcmp(entry->numbers, key->numbers, sizeof entry->numbers) == 0 &&
            (entry->length == 0 || memcmp(entry->text, key->text.data, entry->length) == 0)) {
            return entry->id;
        }
    }
}

uint32_t zoe_interner_insert(zoe_interner *interner, const zoe_interner_key *key) {
    uint32_t id = zoe_interner_find(interner, key);
    if (id || !interner->arena) {
        return id;
    }
    id = atomic_load(&interner->count) + 1;
    size_t size = zoe_interner_get_entry_size(key->text.size);
    uint32_t old_bits = atomic_load(&interner->table_bits);
    uint32_t bits = id >> (old_bits - 1) ? old_bits + 1 : old_bits;
    if (id >> interner->id_bits || size > interner->arena_capacity - interner->arena_used ||
        !zoe_os_commit(interner->arena, interner->arena_used, interner->arena_used + size) ||
        !zoe_os_commit(interner->offsets, id * sizeof id, (id + 1) * sizeof id) ||
        !zoe_os_commit(interner->table, get_table_bytes(old_bits), get_table_bytes(bits))) {
        return 0;
    }
    zoe_interner_entry *entry = (zoe_interner_entry *)(interner->arena + interner->arena_used);
    entry->id = id;
    memcpy(entry->numbers, key->numbers, sizeof entry->numbers);
    entry->length = (uint32_t)key->text.size;
    if (entry->length > 0) {
        memcpy(entry->text, key->text.data, entry->length);
    }
    zoe_sanitizer_mark_initialized(entry, size); /* <zoe/stats.h> returns the text */
    interner->offsets[id] = (uint32_t)interner->arena_used;
    interner->arena_used += size;
    atomic_store(&interner->count, id);

    for (uint32_t old_id = 1; bits != old_bits && old_id < id; old_id++) {
        insert_into_table(interner, bits, old_id);
    }
    insert_into_table(interner, bits, id);
    atomic_store(&interner->table_bits, bits);
    return id;
}
