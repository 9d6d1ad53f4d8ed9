/* The hash map, from 64-bit keys to nonzero 64-bit values. A zeroed one is empty.
 * To iterate, visit the `capacity` slots and skip those whose value is 0. */
#ifndef ZOE_BASE_MAP_H
#define ZOE_BASE_MAP_H

#include <stddef.h>
#include <stdint.h>

typedef struct zoe_map_slot {
    uint64_t key;
    uint64_t value;
} zoe_map_slot;

typedef struct zoe_map {
    zoe_map_slot *slots;
    size_t capacity; /* a power of two */
    size_t count;
} zoe_map;

static inline uint64_t zoe_hash_u64(uint64_t value) {
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15u;
    return value ^ value >> 32;
}

/* The slot that holds `key`, or the free one where it would go. The map must have slots. */
static inline zoe_map_slot *zoe_map_probe(const zoe_map *map, uint64_t key) {
    size_t mask = map->capacity - 1;
    size_t index = zoe_hash_u64(key) & mask;
    while (map->slots[index].value && map->slots[index].key != key) {
        index = (index + 1) & mask;
    }
    return &map->slots[index];
}

/* 0 when the key is absent. */
static inline uint64_t zoe_map_get(const zoe_map *map, uint64_t key) {
    return map->count ? zoe_map_probe(map, key)->value : 0;
}

/* False when memory runs out. */
bool zoe_map_put(zoe_map *map, uint64_t key, uint64_t value);
void zoe_map_remove(zoe_map *map, uint64_t key);
void zoe_map_clear(zoe_map *map);
void zoe_map_free(zoe_map *map);

static inline void *zoe_map_value_to_pointer(uint64_t value) {
    return (void *)(uintptr_t)value; /* NOLINT(performance-no-int-to-ptr): it was a pointer */
}

static inline void *zoe_map_get_pointer(const zoe_map *map, uint64_t key) {
    return zoe_map_value_to_pointer(zoe_map_get(map, key));
}

static inline bool zoe_map_put_pointer(zoe_map *map, uint64_t key, void *pointer) {
    return zoe_map_put(map, key, (uintptr_t)pointer);
}

#endif
