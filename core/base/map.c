#include "core/base/map.h"

#include <string.h>

#include "core/base/allocator.h"

static bool grow_map(zoe_map *map) {
    zoe_map grown = {.capacity = map->capacity ? map->capacity * 2 : 16, .count = map->count};
    grown.slots = zoe_allocate_zeroed(grown.capacity, sizeof *grown.slots);
    if (!grown.slots) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->slots[i].value) {
            *zoe_map_probe(&grown, map->slots[i].key) = map->slots[i];
        }
    }
    zoe_deallocate(map->slots);
    *map = grown;
    return true;
}

bool zoe_map_put(zoe_map *map, uint64_t key, uint64_t value) {
    if (map->count * 2 >= map->capacity && !grow_map(map)) {
        return false;
    }
    zoe_map_slot *slot = zoe_map_probe(map, key);
    map->count += !slot->value;
    *slot = (zoe_map_slot){key, value};
    return true;
}

void zoe_map_remove(zoe_map *map, uint64_t key) {
    if (!zoe_map_get(map, key)) {
        return;
    }
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(zoe_map_probe(map, key) - map->slots);
    /* Shift back the later entries of the cluster, so that no probe stops short at the hole. */
    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        if (((i - zoe_hash_u64(map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole].value = 0;
    map->count--;
}

void zoe_map_clear(zoe_map *map) {
    if (map->count) {
        memset(map->slots, 0, map->capacity * sizeof *map->slots);
        map->count = 0;
    }
}

void zoe_map_free(zoe_map *map) {
    zoe_deallocate(map->slots);
    *map = (zoe_map){0};
}
